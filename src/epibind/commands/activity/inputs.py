"""Loading and checking the inputs of `activity`."""

from pathlib import Path

import polars as pl

from epibind.formats.matrix import MatrixFile
from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError
from epibind.runtime.progress import remark
from epibind.stats.design import Design
from epibind.study import Study

_OUR_COLUMNS = {"motif", "gene", "sites"}


def cohort_of(
    matrix: MatrixFile, samples: FilePath | pl.DataFrame | None, formula: str | None
) -> tuple[list[str], Design | None]:
    """The samples to use, in the sheet's order if there is one."""
    if clash := _OUR_COLUMNS & set(matrix.samples):
        raise InputError(f"a sample cannot be called {clash.pop()!r}. Rename it.", matrix.name)
    if samples is None:
        return matrix.samples, None
    if isinstance(samples, pl.DataFrame):
        sheet, path = samples.rename(lambda name: "_".join(name.lower().split())), None
    else:
        sheet, path = Study.read(samples, ["sample"]).cohort(matrix.samples), Path(samples)
    spelling = {name.lower(): name for name in matrix.samples}
    given = sheet["sample"].cast(pl.String)
    if unknown := [name for name in given if name.lower() not in spelling]:
        raise InputError(
            f"{len(unknown)} samples, such as {unknown[0]!r}, are not columns of the matrix "
            f"({', '.join(matrix.samples[:3])}, ...).",
            path,
        )
    sheet = sheet.with_columns(
        sample=pl.Series(
            [name if name in matrix.columns else spelling[name.lower()] for name in given]
        )
    )
    if len(repeated := sheet.filter(pl.col("sample").is_duplicated())):
        raise InputError(f"sample {repeated['sample'][0]!r} is listed twice. Remove one row.", path)
    if formula is None and not (
        formula := next((n for n in ("condition", "group") if n in sheet.columns), None)
    ):
        return sheet["sample"].to_list(), None
    design = Design.of(sheet, formula)
    design.contrasts()  # refuses an untestable design before the matrix is read
    if lacking := len(sheet) - len(design.samples):
        remark(f"{lacking} samples lack a term of the design, and are left out.")
    return design.samples, design

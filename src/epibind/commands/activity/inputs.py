"""Loading and checking the inputs of `activity`."""

import polars as pl

from epibind.commands.shared.inputs import path_of
from epibind.formats.frames import TableSource, load_frame
from epibind.formats.matrix import MatrixFile
from epibind.genome.contigs import first_few
from epibind.genome.placement import left_out
from epibind.runtime.errors import InputError
from epibind.stats.design import Design
from epibind.study import Study

_OUR_COLUMNS = {"motif", "gene", "sites"}


def cohort_of(
    matrix: MatrixFile, samples: TableSource | None, formula: str | None
) -> tuple[list[str], Design | None]:
    """Choose the samples to use, in the sheet's order if there is one."""
    if clash := _OUR_COLUMNS & set(matrix.samples):
        raise InputError(f"a sample cannot be called {clash.pop()!r}. Rename it.", matrix.name)
    if samples is None:
        return matrix.samples, None
    if (path := path_of(samples)) is not None:
        sheet = Study.read(path, ["sample"]).cohort(matrix.samples)
    else:
        sheet = load_frame(samples).rename(lambda name: "_".join(name.lower().split()) or "sample")
    if "sample" not in sheet.columns:
        raise InputError("The data frame of samples needs a column called sample.")
    found = {name: matrix.find(name) for name in sheet["sample"].cast(pl.String).fill_null("")}
    if unknown := [name for name, column in found.items() if column is None]:
        raise InputError(
            f"{len(unknown)} samples, such as {unknown[0]!r}, are not columns of the matrix "
            f"({first_few(matrix.samples)}).",
            path,
        )
    sheet = sheet.with_columns(pl.col("sample").cast(pl.String).replace(found))
    absent = len(set(matrix.samples) - set(found.values()))
    left_out(absent, len(matrix.samples), "samples", "are not in the sheet", matrix.name)
    if len(repeated := sheet.filter(pl.col("sample").is_duplicated())):
        raise InputError(f"sample {repeated['sample'][0]!r} is listed twice. Remove one row.", path)
    if formula is None and not (
        formula := next((n for n in ("condition", "group") if n in sheet.columns), None)
    ):
        return sheet["sample"].to_list(), None
    design = Design.of(sheet, formula)
    design.contrasts()  # refuses an untestable design before the matrix is read
    left_out(len(sheet) - len(design.samples), len(sheet), "samples", "lack a term of the design")
    return design.samples, design

"""`activity`: a factors by samples matrix from a cohort of methylation arrays."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from epibind.analysis.activity.activity import Activity, cohort_activity
from epibind.analysis.activity.composition import cell_fractions
from epibind.analysis.activity.edges import edge_batches, promoters_of
from epibind.analysis.activity.levels import spooled
from epibind.analysis.activity.links import link_motifs
from epibind.analysis.methylomes.probes import placed_probes
from epibind.commands.shared.arrays import IntervalsInput
from epibind.commands.shared.inputs import (
    GenomeInput,
    MotifsInput,
    load_genome,
    load_intervals,
    load_motifs,
    path_of,
    require_same_alphabet,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.manifest import manifest_of_places, read_manifest, read_mask
from epibind.formats.matrix import MatrixFile
from epibind.formats.sheet import read_sheet
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.alphabet import PLAIN
from epibind.genome.regions import placed_on
from epibind.runtime.errors import InputError, OptionError, require_range
from epibind.runtime.parallel import workers
from epibind.runtime.progress import announce, remark
from epibind.stats.design import Design

_OUR_COLUMNS = {"motif", "gene", "sites"}


def activity(
    motifs: MotifsInput,
    matrix: FilePath,
    *,
    genome: GenomeInput,
    manifest: FilePath | None = None,
    output: FilePath | None = None,
    samples: FilePath | pl.DataFrame | None = None,
    design: str | None = None,
    reference: FilePath | None = None,
    mask: FilePath | None = None,
    sex_chromosomes: bool = False,
    window: int = 100,
    p_value: float = 1e-4,
    tss: IntervalsInput | None = None,
    promoter: int = 1000,
    report: bool = True,
    threads: int | None = None,
) -> Activity:
    """Each motif's hypomethylation in each sample and, given a `design`, tests of it.

    Edge weights can be too many to hold, so `tss` needs an `output` folder.
    """
    require_range("window", window, 0, 5000)
    require_range("p-value", p_value, 1e-30, 1e-3)
    require_range("promoter", promoter, 0, 100_000)
    if design is not None and samples is None:
        raise OptionError("--design needs a --samples sheet that holds its terms.")
    if tss is not None and output is None:
        raise OptionError("Edge weights are written to the output folder. Give one.")
    inputs = {
        "motifs": motifs,
        "matrix": matrix,
        "genome": genome,
        "manifest": manifest,
        "samples": samples,
    }
    inputs |= {"reference": reference, "mask": mask, "tss": tss}
    parameters = {
        "design": design,
        "sex_chromosomes": sex_chromosomes,
        "window": window,
        "p_value": p_value,
        "promoter": promoter,
    }
    folder = None if output is None else FolderOutput(output, "activity", inputs, parameters)
    library, source = load_motifs(motifs), MatrixFile.open(matrix)
    for motif in library:
        require_same_alphabet(motif, PLAIN)
    names, plan = _cohort(source, samples, design)
    pure = None if reference is None else MatrixFile.open(reference)
    with workers(threads):
        masked, sequence = None if mask is None else read_mask(mask), load_genome(genome)
        announce("Placing the probes")
        probes, note = placed_probes(
            manifest_of_places(source) if manifest is None else read_manifest(manifest), sequence
        )
        remark(note)
        promoters, genes = None, None
        if tss is not None:
            promoters, genes = promoters_of(
                placed_on(sequence, load_intervals(tss), path_of(tss)), promoter
            )
        with spooled(source, names, probes, masked, sex_chromosomes) as levels:
            fractions = None if pure is None else cell_fractions(levels, pure)
            links = link_motifs(library, levels.probes, promoters, sequence, window, p_value)
            result = cohort_activity(library, levels, links, sequence, plan, fractions)
            if folder:
                edges = (
                    None
                    if genes is None
                    else edge_batches(levels, links.promoter_sites, result.motifs["motif"], genes)
                )
                _save(result, edges, folder, report)
    return result


def _cohort(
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
        rows = read_sheet(samples, ("sample",), ("array", "450k", "epic", "meth"))
        sheet, path = (
            pl.DataFrame([row.fields for row in rows], infer_schema_length=None),
            Path(samples),
        )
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


def _save(
    result: Activity, edges: Iterator[pl.DataFrame] | None, folder: FolderOutput, report: bool
) -> None:
    with folder.writing(result, report) as scratch:
        write_table(result.activity, scratch / "activity.tsv")
        write_table(result.motifs, scratch / "motifs.tsv")
        write_table(result.tests, scratch / "tests.tsv")
        if result.fractions is not None:
            names = pl.Series("sample", result.activity.columns[1:])
            write_table(names.to_frame().hstack(result.fractions), scratch / "cell_fractions.tsv")
        if edges is not None:
            announce("Writing edge weights")
            write_table(edges, scratch / "edges.parquet")

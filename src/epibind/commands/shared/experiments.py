"""From the rows of a sheet to experiments."""

from collections.abc import Sequence

from epibind.commands.shared.inputs import load_methylome
from epibind.formats.intervals import read_intervals
from epibind.formats.sheet import SheetRow, read_sheet
from epibind.formats.text import FilePath
from epibind.genome.experiment import Experiment
from epibind.genome.regions import placed_on
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import bulky

UNNAMED_FACTOR = "factor"
_PER_CONDITION = ("methylation", "array")
BINDING_ASSAYS = ("chip", "cut")
METHYLATION_ASSAYS = ("wgbs", "rrbs", "meth", "bisul")


def experiment_rows(
    sheet: FilePath, factor: str | None, required: Sequence[str] = ("condition",)
) -> list[SheetRow]:
    """A row without a methylome takes that of another row of its condition."""
    rows = read_sheet(sheet, required, BINDING_ASSAYS + METHYLATION_ASSAYS)
    if not any("peaks" in row.fields for row in rows):
        raise InputError("the sheet needs a column 'peaks' that names files of peaks.", sheet)
    spelling: dict[str, str] = {}
    for row in rows:
        if "peaks" in row.fields:
            row.fields.setdefault("factor", UNNAMED_FACTOR)
        for column in ("condition", "factor"):
            if name := row.fields.get(column):
                row.fields[column] = spelling.setdefault(f"{column}:{name.lower()}", name)
    shared = {
        (row.fields["condition"], column): row.fields[column]
        for row in rows
        for column in _PER_CONDITION
        if row.paths(column) and "condition" in row.fields
    }
    chosen = []
    for row in rows:
        if not row.fields.keys() & {"peaks", "factor"} and row.fields.keys() & set(_PER_CONDITION):
            continue
        row.path("peaks")
        for (condition, column), files in shared.items():
            if condition == row.fields.get("condition"):
                row.fields.setdefault(column, files)
        if factor is None or row.fields["factor"].lower() == factor.lower():
            chosen.append(row)
    if not chosen:
        raise rows[0].error(f"no row has peaks{f' for the factor {factor}' if factor else ''}.")
    return chosen


def load_experiments(rows: list[SheetRow], genome: Genome) -> list[Experiment]:
    """Each methylome is read once, however many rows share it."""
    peaks = [
        placed_on(genome, read_intervals(row.path("peaks")), str(row.path("peaks"))) for row in rows
    ]
    calls = [tuple(row.paths("methylation")) for row in rows]
    methylomes = {
        paths: bulky(load_methylome(paths, genome)) for paths in dict.fromkeys(calls) if paths
    }
    experiments: list[Experiment] = []
    for row, table, paths in zip(rows, peaks, calls, strict=True):
        factor, condition = row.fields["factor"], row.fields["condition"]
        name = row.fields.get("sample", condition)
        if any((other.factor, other.name) == (factor, name) for other in experiments):
            name = f"{name} (line {row.line})"
        experiments.append(Experiment(name, factor, condition, table, methylomes.get(paths)))
    return experiments

"""`explain`: whether methylation explains binding differences between two cell types."""

from epibind.analysis.methylation.differential import Explanation, explain_binding
from epibind.commands.shared.experiments import experiment_rows, load_experiments
from epibind.commands.shared.inputs import GenomeInput, MotifsInput, choose_motifs, load_genome
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.sheet import SheetRow
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.alphabet import METHYL
from epibind.runtime.errors import AlphabetMismatch, InputError, require_range
from epibind.runtime.parallel import workers


def explain(
    motifs: MotifsInput,
    sheet: FilePath,
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    motif: str | None = None,
    factor: str | None = None,
    conditions: str | tuple[str, str] | None = None,
    cutoff: float | None = None,
    report: bool = True,
    threads: int | None = None,
) -> Explanation:
    """Relate a methylated model's change in score between two cell types to the change in binding.

    Motifs of one name, such as the fold models of `evaluate`, are averaged.
    """
    require_range("cutoff", cutoff, 0.001, 1)
    inputs = {"motifs": motifs, "sheet": sheet, "genome": genome}
    parameters = {"motif": motif, "factor": factor, "conditions": conditions, "cutoff": cutoff}
    folder = None if output is None else FolderOutput(output, "explain", inputs, parameters)
    chosen = choose_motifs(motifs, motif)
    models = [model for model in chosen if model.name == chosen[0].name]
    if any(model.alphabet != METHYL for model in models):
        raise AlphabetMismatch(
            f"Motif {chosen[0].label} has the plain alphabet, so methylation cannot change its "
            "score. Give a model from `epibind discover --methylation`."
        )
    rows = _two_rows(experiment_rows(sheet, factor), conditions)
    with workers(threads):
        source = load_genome(genome)
        a, b = load_experiments(rows, source)
        result = explain_binding(models, a, b, source, cutoff)
    if folder:
        with folder.writing(result, report) as scratch:
            write_table(result.peaks, scratch / "peaks.tsv")
            write_table(result.tests, scratch / "tests.tsv")
    return result


def _two_rows(rows: list[SheetRow], conditions: str | tuple[str, str] | None) -> list[SheetRow]:
    sheet = rows[0].sheet
    if conditions is not None:
        names = conditions.split(",") if isinstance(conditions, str) else conditions
        rows = [
            row
            for name in names
            for row in rows
            if row.fields["condition"].lower() == name.strip().lower()
        ]
    if len(rows) != 2 or len({row.fields["condition"] for row in rows}) != 2:
        raise InputError(
            f"two rows are needed, one per cell type, not {len(rows)} with these conditions. "
            "Choose them with --factor and --conditions.",
            sheet,
        )
    if len({row.fields["factor"] for row in rows}) > 1:
        raise InputError("the two rows are of different factors. Give one factor's peaks.", sheet)
    for row in rows:
        if not row.paths("methylation"):
            raise row.error("this cell type needs a methylome, under 'methylation'.")
    return rows

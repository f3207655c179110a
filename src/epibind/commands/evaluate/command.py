"""`evaluate`: do methylation and dependencies improve a factor's model?"""

from dataclasses import dataclass
from pathlib import Path

from epibind.analysis.evaluation.run import Evaluation, cross_validate
from epibind.commands.shared.experiments import experiment_rows, load_experiments
from epibind.commands.shared.inputs import GenomeInput, MotifsInput, load_genome, load_motifs
from epibind.commands.shared.outputs import FolderOutput, file_stems
from epibind.formats.motifs.stored import read_stored, write_stored
from epibind.formats.sheet import SheetRow
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.regions import LONGEST_WINDOW, PEAK_LENGTH
from epibind.motifs.motif import Motif
from epibind.runtime.atomic import atomic_file
from epibind.runtime.errors import InputError, require_range
from epibind.runtime.parallel import workers


def evaluate(
    sheet: FilePath,
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    factor: str | None = None,
    motifs: MotifsInput | None = None,
    folds: int = 10,
    length: int = PEAK_LENGTH,
    report: bool = True,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Evaluation:
    """Cross-validate plain and methylated PWM and LSlim models on the sheet's experiments.

    With an `output` folder, each fold's models are kept there as it ends, for any later run.
    """
    require_range("folds", folds, 2, 100)
    require_range("length", length, 50, LONGEST_WINDOW)
    require_range("seed", seed, 0)
    inputs = {"sheet": sheet, "genome": genome, "motifs": motifs}
    parameters = {"factor": factor, "folds": folds, "length": length, "seed": seed}
    folder = None if output is None else FolderOutput(output, "evaluate", inputs, parameters)
    rows = experiment_rows(sheet, factor)
    outside = _outside_motifs(rows, motifs)
    with workers(threads, scheduler=scheduler):
        source = load_genome(genome)
        store = FoldFolder(folder.path / "folds") if folder else None
        experiments = load_experiments(rows, source)
        result = cross_validate(
            experiments, source, outside, store, length=length, folds=folds, seed=seed
        )
    if folder:
        _save(result, folder, report)
    return result


@dataclass(frozen=True)
class FoldFolder:
    path: Path

    def load(self, key: str) -> list[Motif] | None:
        try:
            return read_stored(self.path / f"{key}.json")
        except InputError:
            return None

    def save(self, key: str, motifs: list[Motif]) -> None:
        with atomic_file(self.path / f"{key}.json") as scratch:
            write_stored(motifs, scratch)


def _outside_motifs(rows: list[SheetRow], for_all: MotifsInput | None) -> dict[str, list[Motif]]:
    files: dict[str, dict[Path, None]] = {}
    for row in rows:
        files.setdefault(row.fields["factor"], {}).update(dict.fromkeys(row.paths("motifs")))
    shared = [] if for_all is None else load_motifs(for_all)
    return {
        factor: shared + [motif for path in paths for motif in load_motifs(path)]
        for factor, paths in files.items()
    }


def _save(result: Evaluation, folder: FolderOutput, report: bool) -> None:
    with folder.writing(result, report) as scratch:
        write_table(result.areas, scratch / "performance.tsv")
        write_table(result.comparisons, scratch / "comparisons.tsv")
        write_table(result.verdicts, scratch / "verdicts.tsv")
        (scratch / "models").mkdir()
        stems = file_stems(map(".".join, result.models))
        for stem, models in zip(stems, result.models.values(), strict=True):
            write_stored(models, scratch / "models" / f"{stem}.json")

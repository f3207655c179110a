"""Open every input of a study, so that a fault shows before any work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from epibind.commands.run.plan import Plan
from epibind.commands.run.reuse import RECORD_NAME
from epibind.commands.run.steps import Step
from epibind.commands.shared.inputs import load_intervals, load_motifs, open_calls
from epibind.formats.bigwig import BigWig, is_bigwig
from epibind.formats.matrix import MatrixFile
from epibind.formats.methylome import is_stored_methylome
from epibind.formats.reads import is_track, open_reads
from epibind.formats.sequences import holds_sequences
from epibind.formats.text import existing_file
from epibind.genome.placement import placed_on
from epibind.genome.reads import check_header
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError, OptionError
from epibind.study import Sample


def check_options(plan: Plan) -> None:
    """Refuse a missing file among the options, and a folder that is not a step's own."""
    for step in plan.steps:
        for name in ("genome", "gtf", "blacklist", "manifest"):
            if name in step.arguments:
                existing_file(step.arguments[name])
        if not (step.folder / RECORD_NAME).is_file() and (
            found := next(step.folder.glob("[!.]*"), None)
        ):
            raise OptionError(
                f"{found} is in the way, and epibind run did not write it. Move it, or choose another folder."
            )


def check_inputs(plan: Plan, steps: Iterable[Step], genome: Genome) -> None:
    """Check the files that these steps read."""
    steps = list(steps)
    unchecked = {path for step in steps for path in step.input_paths()}
    for library in {step.arguments["library"] for step in steps if "library" in step.arguments}:
        load_motifs(library)
    for sample in plan.study.samples:
        calls, matrix = plan.study.calls_of(sample), plan.study.matrix_of(sample)
        for column in ("peaks", "methylation", "array", "reads", "accessibility", "control"):
            names = sample.row.values(column)
            rows = {other.name for other in plan.study.samples} if column == "control" else set()
            for path in (sample.row.file_named(name) for name in names if name not in rows):
                if path not in unchecked:
                    continue
                unchecked.remove(path)
                with _blaming(sample):
                    if column == "peaks":
                        _check_peaks(path, genome)
                    elif path == matrix:
                        MatrixFile.open(path)
                    elif path in calls:
                        is_stored_methylome(path) or open_calls([path])
                    else:
                        _check_reads(path, genome)


def _check_peaks(path: Path, genome: Genome) -> None:
    if not holds_sequences(path):
        placed_on(genome, load_intervals(path), str(path), rows="peaks")


def _check_reads(path: Path, genome: Genome) -> None:
    if is_bigwig(path):
        BigWig.open(path)
    elif not is_track(path):
        check_header(open_reads(path, 0, True), genome.lengths)


@contextmanager
def _blaming(sample: Sample) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(str(error), sample.row.sheet, sample.row.line) from None

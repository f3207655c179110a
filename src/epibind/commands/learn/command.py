"""`learn`: from peaks to a model of the whole sequence."""

from typing import Annotated, Any

from epibind.analysis.learning.settings import LearningSettings
from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    SequenceSet,
    Threads,
    WithReport,
)
from epibind.runtime.options import Group
lazy from epibind.analysis.learning.result import Learning
lazy from epibind.analysis.learning.run import learn_model
lazy from epibind.commands.learn.inputs import load_examples
lazy from epibind.commands.shared.inputs import path_of, stem_of
lazy from epibind.commands.shared.known_library import load_library


@command("learn", Question.MOTIF)
def learn(
    peaks: SequenceSet,
    *,
    genome: Genome | None = None,
    background: SequenceSet | None = None,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    output: OutputFolder = None,
    factor: str | None = None,
    library: Motifs | None = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    **options: Annotated[Any, Group(LearningSettings)],
) -> "Learning":
    """Learn a model of the whole bound sequence, to score sequences and variants with.

    Args:
        peaks: Peaks with --genome, FASTA, or the reads of a selection experiment.
        genome: The genome of the peaks. With FASTA, it gives the negatives.
        background: Unbound sequences or intervals, in place of drawn negatives.
        factor: What to call the model; by default, the name of the peaks' file.
        library: The known motifs to name the learned ones by; by default, JASPAR's.

    Writes:
        model.json: The sequence model, for score, variants, triage and contributions.
        motifs.json: The motifs that were discovered on the way, if any were.
        summary.json: `held_out`, with the model's `auroc` and `average_precision`, those of its
            `baselines`, and `auroc_without` each of its parts; and `motifs`.
    """

    settings = LearningSettings(**options)
    given = load_examples(peaks, background, genome, methylation, alphabet, settings)
    return learn_model(
        given.peaks,
        settings,
        load_library(library, given.genome, factor),
        name=factor or stem_of(path_of(peaks) or "model"),
        background=given.background,
        genome=given.genome,
    )

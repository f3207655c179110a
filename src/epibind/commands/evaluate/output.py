"""What `evaluate` says and writes."""

from functools import partial

from epibind.analysis.evaluation.run import Evaluation
from epibind.commands.evaluate import text
from epibind.commands.shared.outputs import Content, Presentation, file_stems
from epibind.formats.motifs.stored import write_stored
from epibind.plotting.conclusion import Conclusion


def _conclusion(result: Evaluation) -> Conclusion:
    by_factor = text.factor_sentences(result).items()
    return Conclusion(
        text.headline(result),
        [f"{factor}: {' '.join(sentences)}" for factor, sentences in by_factor],
    )


def _model_files(result: Evaluation) -> dict[str, Content]:
    stems = file_stems(map(".".join, result.models))
    return {
        f"models/{stem}.json": partial(write_stored, models)
        for stem, models in zip(stems, result.models.values(), strict=True)
    }


OUTPUT = Presentation(
    Evaluation,
    conclusion=_conclusion,
    report="report:evaluation_report",
    files={
        "performance.tsv": lambda result: result.areas,
        "comparisons.tsv": lambda result: result.comparisons,
        "verdicts.tsv": lambda result: result.verdicts,
    },
    named_files=_model_files,
)

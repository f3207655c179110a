"""What `methyl-score benchmark` says and writes."""

from functools import partial

from epibind.analysis.methyl_score.benchmark import Benchmark
from epibind.commands.methyl_score_benchmark import text
from epibind.commands.shared.outputs import Content, Presentation
from epibind.formats.stored_json import TRAINED_SCORE


def _model_files(result: Benchmark) -> dict[str, Content]:
    return {
        f"model_{platform}.json" if index else "model.json": partial(
            TRAINED_SCORE.write, model.to_dict()
        )
        for index, (platform, model) in enumerate(result.models.items())
    }


OUTPUT = Presentation(
    Benchmark,
    conclusion=text.conclusion,
    report="report:benchmark_report",
    files={
        "auroc.tsv": lambda result: result.areas,
        "tests.tsv": lambda result: result.tests,
        "agreement.tsv": lambda result: result.agreement if len(result.agreement) else None,
        "model.json": lambda result: _model_files(result).get("model.json"),
    },
    named_files=_model_files,
)

"""What `activity` says and writes."""

import polars as pl

from epibind.analysis.activity.activity import Activity
from epibind.commands.activity import text
from epibind.commands.shared.outputs import Presentation


def _cell_fractions(result: Activity) -> pl.DataFrame | None:
    if result.fractions is None:
        return None
    return pl.Series("sample", result.activity.columns[1:]).to_frame().hstack(result.fractions)


OUTPUT = Presentation(
    Activity,
    conclusion=text.conclusion,
    report="report:activity_report",
    files={
        "activity.tsv": lambda result: result.activity,
        "motifs.tsv": lambda result: result.motifs,
        "tests.tsv": lambda result: result.tests,
        "cell_fractions.tsv": _cell_fractions,
    },
)

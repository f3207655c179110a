"""From areas per fold to tests between models, and from those to the paper's verdicts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.evaluation.folds import OUTSIDE
from epibind.stats.prentice import prentice_test

ALPHA = 0.05
UNKNOWN = "not assessable"
PAIRS = (
    ("pwm_methyl", "pwm_plain"),
    ("lslim_methyl", "lslim_plain"),
    ("lslim_plain", "pwm_plain"),
    ("lslim_methyl", "pwm_methyl"),
    ("lslim_methyl", "pwm_plain"),
    ("lslim_plain", "pwm_methyl"),
    ("lslim_methyl", OUTSIDE),
    ("lslim_plain", OUTSIDE),
)
_METHYLATION, _DEPENDENCIES = PAIRS[:2], PAIRS[2:4]
QUESTIONS = {
    "methylation": ("genomic", any, _METHYLATION),
    "methylation_matched": ("matched", any, _METHYLATION),
    "dependencies": ("genomic", any, _DEPENDENCIES),
    "dependencies_matched": ("matched", any, _DEPENDENCIES),
    "methylation_and_dependencies": ("genomic", all, (PAIRS[1], PAIRS[3])),
}
"""The test negatives, and which of which pairs must show a gain."""

_VERDICT_SCHEMA = dict.fromkeys(("factor", "question", "within", "across", "helps"), pl.String) | {
    "gain": pl.Float64,
    "steady": pl.Boolean,
}
_GROUP = ["factor", "setting", "training_negatives", "test_negatives"]
_CASE = [*_GROUP, "trained_on", "tested_on", "fold"]


def paired(areas: pl.DataFrame, model: str, baseline: str) -> pl.DataFrame:
    """Set the two models side by side, with the `difference` in each fold."""
    first, second = (areas.filter(model=name) for name in (model, baseline))
    both = first.join(second, _CASE, suffix="_baseline", maintain_order="left")
    return both.with_columns(difference=pl.col("auc_pr") - pl.col("auc_pr_baseline"))


def compare_models(areas: pl.DataFrame) -> pl.DataFrame:
    rows = [row for model, baseline in PAIRS for row in _comparisons(areas, model, baseline)]
    return pl.DataFrame(rows).sort("factor", maintain_order=True)


def _comparisons(areas: pl.DataFrame, model: str, baseline: str) -> Iterator[dict[str, Any]]:
    """As in the paper, a pair of data sets is a block and its folds are replicates."""
    for key, cases in paired(areas, model, baseline).group_by(_GROUP, maintain_order=True):
        values = np.concatenate([cases["auc_pr_baseline"], cases["auc_pr"]])
        blocks = cases.select(pl.struct("trained_on", "tested_on").rank("dense")).to_numpy().ravel()
        is_model = np.arange(len(values)) >= len(cases)
        resampled = np.subtract(cases["resampled"].to_list(), cases["resampled_baseline"].to_list())
        difference = cases["difference"].to_numpy()
        # Resampling biases an area a little, so the resamples give only the interval's shape.
        spread = resampled.mean(axis=0) - resampled.mean()
        low, high = difference.mean() + np.quantile(spread, [0.025, 0.975])
        yield dict(zip(_GROUP, key, strict=True)) | {
            "model": model,
            "baseline": baseline,
            "difference": difference.mean(),
            "low": low,
            "high": high,
            "better": (difference > 0).sum(),
            "worse": (difference < 0).sum(),
            "p_value": prentice_test(values, is_model, np.tile(blocks, 2), one_sided=True),
        }


def judge(comparisons: pl.DataFrame) -> pl.DataFrame:
    """A gain counts if it is significant with both training negatives, within and across."""
    rows = []
    for (factor,), of_factor in comparisons.group_by("factor", maintain_order=True):
        for question in QUESTIONS:
            within, across = (
                _answer(of_factor.filter(setting=s), question) for s in ("within", "across")
            )
            verdict = across if within == "yes" else within
            if verdict == "yes":  # it must be the same pair of models that gains in both
                verdict = _answer(of_factor, question)
            size = _size(of_factor.filter(setting="within"), question)
            rows.append((factor, question, within, across, verdict, *size))
    return pl.DataFrame(rows, _VERDICT_SCHEMA, orient="row")


def _size(comparisons: pl.DataFrame, question: str) -> tuple[float | None, bool | None]:
    """Give the deciding pair's mean gain, and whether its intervals all lie above zero.

    Prentice's test does not pair the models by fold, so it misses a gain that is smaller than the
    differences between folds, however steady it is.
    """
    sizes = [
        (bool((gains["low"] > 0).all()), float(gains["difference"].to_numpy().mean()))
        for gains in _gains(comparisons, question)
    ]
    if not sizes:
        return None, None
    is_steady, gain = max(sizes) if QUESTIONS[question][1] is any else min(sizes)
    return gain, is_steady


def _gains(comparisons: pl.DataFrame, question: str) -> list[pl.DataFrame]:
    """Give the comparisons of each pair of models that the question has, if it was tested."""
    test, _, pairs = QUESTIONS[question]
    by_pair = (
        comparisons.filter(test_negatives=test, model=model, baseline=baseline)
        for model, baseline in pairs
    )
    return [gains for gains in by_pair if len(gains)]


def _answer(comparisons: pl.DataFrame, question: str) -> str:
    significant = pl.col("p_value") < ALPHA
    if question == "methylation_matched":
        # Matched sets are small, and Prentice's test loses the gain among the folds' differences.
        significant = pl.col("low") > 0
    if not (gains := _gains(comparisons, question)):
        return UNKNOWN
    combine = QUESTIONS[question][1]
    return "yes" if combine(each.select(significant.all()).item() for each in gains) else "no"

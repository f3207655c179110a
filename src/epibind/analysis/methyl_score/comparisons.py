"""Paired tests between predictors, and the agreement of WGBS with an array."""

from itertools import pairwise

import numpy as np
import polars as pl
lazy from scipy.special import stdtr

from epibind.genome.methylome import Methylome
from epibind.runtime.jit import Array
from epibind.stats.delong import auroc_difference
from epibind.stats.estimates import mean_estimate

_PAIRS = (
    ("wgbs", "motif"),
    ("array", "motif"),
    ("array", "wgbs"),
    ("trained_wgbs", "motif"),
    ("trained_wgbs", "wgbs"),
    ("trained_array", "motif"),
    ("trained_array", "array"),
)
_DEPTHS = (1, 2, 3, 5, 10, 20, 30, 50, 2**31 - 1)
_TEST_SCHEMA = {
    **dict.fromkeys(("factor", "condition", "test", "predictor", "baseline"), pl.String),
    **dict.fromkeys(("difference", "p_value"), pl.Float64),
}
_AGREEMENT_SCHEMA = {
    "condition": pl.String,
    "least_depth": pl.Int64,
    "cpgs": pl.Int64,
    "correlation": pl.Float64,
    "mean_difference": pl.Float64,
}


def paired_tests(
    factor: str, condition: str, scores: dict[str, Array], bound: Array
) -> pl.DataFrame:
    kept = np.isfinite(list(scores.values())).all(axis=0)
    rows = []
    for first, second in _PAIRS:
        if (
            first in scores
            and second in scores
            and min(bound[kept].sum(), (~bound[kept]).sum()) > 4
        ):
            gain = auroc_difference(scores[first][kept], scores[second][kept], bound[kept])
            rows.append((factor, condition, "DeLong", first, second, gain.value, gain.p_value))
    return pl.DataFrame(rows, _TEST_SCHEMA, orient="row")


def across_datasets(areas: pl.DataFrame) -> pl.DataFrame:
    """The paper's paired t-test, where there are at least three factors or cell types."""
    wide = areas.filter(analysis="overall").pivot(
        "predictor", index=["factor", "condition"], values="auroc"
    )
    rows = []
    for first, second in _PAIRS:
        if {first, second} <= set(wide.columns) and len(
            gains := (wide[first] - wide[second]).drop_nulls()
        ) > 2:
            gain = mean_estimate(gains.to_numpy())
            p_value = 2 * stdtr(len(gains) - 1, -abs(gain.value) / max(gain.error, 1e-12))
            rows.append((None, None, "paired t", first, second, gain.value, p_value))
    return pl.DataFrame(rows, _TEST_SCHEMA, orient="row")


def agreement_by_depth(pairs: dict[str, dict[str, Methylome]]) -> pl.DataFrame:
    """At the CpGs that both platforms measure, in bins of WGBS depth."""
    rows = []
    for condition, methylomes in pairs.items():
        array, wgbs = methylomes["array"], methylomes["wgbs"]
        shared = wgbs.shared_with(array, wgbs.cutoff).table
        other = array.levels_at(shared["chrom"].cast(pl.String), shared["position"].to_numpy())
        levels, depths = shared["level"].to_numpy(), shared["depth"].fill_null(1).to_numpy()
        for least, beyond in pairwise(_DEPTHS):
            x, y = (values[(depths >= least) & (depths < beyond)] for values in (levels, other))
            if len(x) > 2 and x.std() > 0 and y.std() > 0:
                rows.append(
                    (condition, least, len(x), np.corrcoef(x, y)[0, 1], np.abs(x - y).mean())
                )
    return pl.DataFrame(rows, _AGREEMENT_SCHEMA, orient="row")

"""Events that differ between conditions in strength or position, and those shown to be alike."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
lazy from scipy.special import chdtrc

from epibind.analysis.peaks.fitting import OFFSETS
from epibind.analysis.peaks.normalization import Scaling
from epibind.runtime.jit import Array
from epibind.stats.dispersion import estimate_dispersions
from epibind.stats.enrichment import LEAST_P_VALUE
from epibind.stats.linear import q_values
from epibind.stats.negative_binomial import CountModel

FALLBACK_DISPERSION = 0.15
"""The one that MultiGPS always uses."""

SHARED_FOLD = 2.0
LEAST_SHIFT, LONGEST_SHIFT = 10, 200
_ONE_SIDED_95 = 1.645
_EVENTS_TO_ESTIMATE = 10
_LEAST_UNCHANGED = 0.5
"""At least this share of events is taken to be unchanged, so that none is called for its company."""

DIFFERENTIAL_SCHEMA = {
    "event": pl.Int64,
    **dict.fromkeys("ab", pl.String),
    **dict.fromkeys(
        ("log2_fold", "p_value", "q_value", "standard_error", "mean_reads"), pl.Float64
    ),
    **dict.fromkeys(("log2_copy_ratio", "log2_fold_by_background"), pl.Float64),
    "depends_on_normalization": pl.Boolean,
}


@dataclass(frozen=True, eq=False)
class Differences:
    pairs: pl.DataFrame
    any_p_value: Array
    note: str | None


def compare_conditions(
    counts: Array,
    conditions: list[str],
    design: Array,
    scaling: Scaling,
    *,
    fdr: float,
    dispersion: float | None = None,
    copies: Array | None = None,
    size_variances: Array | float = 0.0,
) -> Differences:
    """Test each pair of conditions, which are the design's first columns.

    `counts` and `copies` are by event and replicate. `size_variances` say by event how unsure the
    log of a replicate's size is there.
    """
    copies = np.ones(counts.shape) if copies is None else copies
    scale = max(counts.sum(), 1) / len(design)
    sizes = [
        copies * each * scale / each.mean()
        for each in (scaling.sizes, scaling.rival_sizes)
        if each is not None
    ]
    spread: Array | float = dispersion or FALLBACK_DISPERSION
    freedom, note = CountModel.freedom, None
    if dispersion is None and len(design) > design.shape[1] and len(counts) >= _EVENTS_TO_ESTIMATE:
        spread, freedom = estimate_dispersions(counts, sizes[0], design)
    elif dispersion is None:
        lacking = "events" if len(design) > design.shape[1] else "replicates"
        note = (
            f"There are too few {lacking} to measure how much replicates vary, so the dispersion "
            f"is fixed at {spread}. The differential p-values rest on that guess."
        )
    models = [CountModel(counts, each, design, spread + size_variances, freedom) for each in sizes]
    normalised, unit = counts * scaling.sizes.mean() / scaling.sizes, np.eye(design.shape[1])
    tables = []
    for a, b in combinations(range(len(conditions)), 2):
        weights = design[:, a] / design[:, a].sum() - design[:, b] / design[:, b].sum()
        table = _test_pair(models, unit[a] - unit[b], fdr).with_columns(
            event=np.arange(len(counts)),
            a=pl.lit(conditions[a]),
            b=pl.lit(conditions[b]),
            mean_reads=normalised[:, weights != 0].mean(axis=1).round(2),
            log2_copy_ratio=(np.log2(copies) @ weights).round(2) + 0.0,
        )
        tables.append(table.select(list(DIFFERENTIAL_SCHEMA)))
    overall = [model.likelihood_ratio(unit[1 : len(conditions)] - unit[0])[1] for model in models]
    return Differences(pl.concat(tables), np.max(overall, axis=0).clip(LEAST_P_VALUE), note)


def _test_pair(models: list[CountModel], contrast: Array, fdr: float) -> pl.DataFrame:
    """Keep the weaker evidence of the normalisations, and none if they differ in direction."""
    folds, errors = zip(*(model.log2_fold(contrast) for model in models), strict=True)
    p_values = [model.likelihood_ratio(contrast[None])[1].clip(LEAST_P_VALUE) for model in models]
    adjusted = [adaptive_q_values(each) for each in p_values]
    agree = folds[0] * folds[-1] >= 0
    q_value = np.where(agree, np.max(adjusted, axis=0), 1)
    return pl.DataFrame(
        {
            "log2_fold": folds[0],
            "p_value": np.where(agree, np.max(p_values, axis=0), 1),
            "q_value": q_value,
            "standard_error": errors[0],
            "depends_on_normalization": (np.min(adjusted, axis=0) <= fdr) & (q_value > fdr),
        }
    ).with_columns(log2_fold_by_background=folds[1] if folds[1:] else pl.lit(None, pl.Float64))


def adaptive_q_values(p_values: Array) -> Array:
    """Allow for the share of events that change, as Storey, Taylor and Siegmund (2004) do."""
    unchanged = 2 * ((p_values > 0.5).sum() + 1) / len(p_values)
    return np.maximum(np.clip(unchanged, _LEAST_UNCHANGED, 1) * q_values(p_values), p_values)


def specific_events(pairs: pl.DataFrame, bound: Array, conditions: list[str], fdr: float) -> Array:
    """Say by event and condition whether it is bound there, and more than in every other."""
    wins = np.zeros(bound.shape, int)
    for event, a, b, fold in pairs.filter(pl.col("q_value") <= fdr)[
        "event", "a", "b", "log2_fold"
    ].rows():
        wins[event, conditions.index(a if fold > 0 else b)] += 1
    return bound & (wins == len(conditions) - 1)


def shared_events(pairs: pl.DataFrame, bound: Array) -> Array:
    """Find the events bound everywhere, within `SHARED_FOLD` by two one-sided tests at 5%."""
    largest = pl.max_horizontal(pl.col("log2_fold", "log2_fold_by_background").abs())
    widest = largest + _ONE_SIDED_95 * pl.col("standard_error")
    alike = np.asarray(bound.all(axis=1))
    alike[pairs.filter(widest >= np.log2(SHARED_FOLD))["event"].to_numpy()] = False
    return alike


def shifted_events(
    events: pl.DataFrame, profiles: Array, bound: Array, specific: Array, fdr: float
) -> Array:
    """Find events that conditions place apart, and close ones specific to different conditions."""
    where_bound = profiles * bound[:, :, None]
    statistics = 2 * (where_bound.max(axis=2).sum(axis=1) - where_bound.sum(axis=1).max(axis=1))
    p_values = chdtrc(np.maximum(bound.sum(axis=1) - 1, 1), statistics.clip(0).astype(float))
    offsets = OFFSETS[profiles.argmax(axis=2)]
    distance = offsets.max(axis=1, where=bound, initial=-99) - offsets.min(
        axis=1, where=bound, initial=99
    )
    shifted = (q_values(p_values) <= fdr) & (distance >= LEAST_SHIFT)
    chroms, home = (
        events["chrom"].to_numpy(),
        np.where(specific.any(axis=1), specific.argmax(axis=1), -1),
    )
    close = (chroms[1:] == chroms[:-1]) & (np.diff(events["position"]) <= LONGEST_SHIFT)
    swapped = np.flatnonzero(
        close & (home[1:] != home[:-1]) & (np.minimum(home[1:], home[:-1]) >= 0)
    )
    shifted[swapped] = shifted[swapped + 1] = True
    return shifted

"""Events that differ between conditions in strength or position, and those shown to be alike."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import chdtrc

from epibind.analysis.peaks.fitting import OFFSETS
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.dispersion import estimate_dispersions
from epibind.stats.enrichment import LEAST_P_VALUE
from epibind.stats.linear import q_values
from epibind.stats.negative_binomial import CountModel, tmm_factors

FALLBACK_DISPERSION = 0.15
SHARED_FOLD = 2.0
LEAST_SHIFT, LONGEST_SHIFT = 10, 200
_ONE_SIDED_95 = 1.645
_EVENTS_TO_ESTIMATE = 10
_DOUBTFUL_FOLD, _UNTENABLE_FOLD = 1.5, 8
DIFFERENTIAL_SCHEMA = {
    "event": pl.Int64,
    **dict.fromkeys("ab", pl.String),
    **dict.fromkeys(
        ("log2_fold", "p_value", "q_value", "standard_error", "mean_reads"), pl.Float64
    ),
}


@dataclass(frozen=True, eq=False)
class Differences:
    pairs: pl.DataFrame
    any_p_value: Array
    sizes: Array
    dispersion: float
    """The median."""
    notes: list[str]


def design_matrix(groups: Array, covariates: list[Array]) -> Array:
    design = np.column_stack([groups[:, None] == np.unique(groups), *covariates]).astype(float)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        raise InputError(
            "The covariates determine the condition, or one another. Change the --design."
        )
    return design


def compare_conditions(
    counts: Array,
    conditions: list[str],
    design: Array,
    noise_rates: Array,
    by_background: bool,
    dispersion: float | None,
) -> Differences:
    """`counts` are by event and replicate, and the design's first columns are the conditions."""
    by_events = np.maximum(counts.sum(axis=0), 1) * tmm_factors(counts)
    by_noise = noise_rates * np.exp(np.log(by_events / noise_rates).mean())
    sizes, notes = (
        (by_noise, []) if by_background else _checked_sizes(by_events, by_noise, design, conditions)
    )
    spread: Array | float = dispersion or FALLBACK_DISPERSION
    if dispersion is None and len(design) > design.shape[1] and len(counts) >= _EVENTS_TO_ESTIMATE:
        spread = estimate_dispersions(counts, sizes, design)
    elif dispersion is None:
        lacking = "events" if len(design) > design.shape[1] else "replicates"
        notes.append(
            f"There are too few {lacking} to estimate the dispersion, so it is fixed at {spread}. "
            "The differential p-values rest on that guess."
        )
    model, unit = CountModel(counts, sizes, design, spread), np.eye(design.shape[1])
    tables = []
    for a, b in combinations(range(len(conditions)), 2):
        fold, error = model.log2_fold(unit[a] - unit[b])
        p_values = model.likelihood_ratio((unit[a] - unit[b])[None])[1].clip(LEAST_P_VALUE)
        means = (counts * sizes.mean() / sizes)[:, design[:, [a, b]].any(axis=1)].mean(axis=1)
        columns = (
            np.arange(len(counts)),
            conditions[a],
            conditions[b],
            fold,
            p_values,
            q_values(p_values),
            error,
            means.round(2),
        )
        tables.append(pl.DataFrame(dict(zip(DIFFERENTIAL_SCHEMA, columns, strict=True))))
    overall = model.likelihood_ratio(unit[1 : len(conditions)] - unit[0])[1].clip(LEAST_P_VALUE)
    return Differences(pl.concat(tables), overall, sizes, float(np.median(spread)), notes)


def _checked_sizes(
    by_events: Array, by_noise: Array, design: Array, conditions: list[str]
) -> tuple[Array, list[str]]:
    """TMM assumes that most events do not change; the background assumes equally good ChIPs."""
    log_ratios, members = np.log2(by_events / by_noise), design[:, : len(conditions)]
    means = log_ratios @ members / members.sum(axis=0)
    fold, scatter = 2 ** np.ptp(means), np.abs(log_ratios - members @ means).max()
    change = (
        f"against the background, most events are {fold:.1f} times as strong in "
        f"{conditions[means.argmax()]} as in {conditions[means.argmin()]}"
    )
    if fold >= _UNTENABLE_FOLD:
        return by_noise, [
            f"The background sets the normalisation, because TMM cannot hold: {change}. "
            "A knockout looks like this, and so does a failed ChIP."
        ]
    if fold < max(_DOUBTFUL_FOLD, 4**scatter):
        return by_events, []
    return by_events, [
        f"The normalisation is doubtful: {change}, and TMM takes that out. If it is a global "
        "change in binding, and not in ChIP quality, use --normalization background."
    ]


def specific_events(pairs: pl.DataFrame, bound: Array, conditions: list[str], fdr: float) -> Array:
    """By event and condition: bound there, and significantly more than in every other."""
    wins = np.zeros(bound.shape, int)
    for event, a, b, fold in pairs.filter(pl.col("q_value") <= fdr)[
        "event", "a", "b", "log2_fold"
    ].rows():
        wins[event, conditions.index(a if fold > 0 else b)] += 1
    return bound & (wins == len(conditions) - 1)


def shared_events(pairs: pl.DataFrame, bound: Array) -> Array:
    """Bound everywhere, with every pair within `SHARED_FOLD` by two one-sided tests at 5%."""
    widest = pl.col("log2_fold").abs() + _ONE_SIDED_95 * pl.col("standard_error")
    alike = np.asarray(bound.all(axis=1))
    alike[pairs.filter(widest >= np.log2(SHARED_FOLD))["event"].to_numpy()] = False
    return alike


def shifted_events(
    events: pl.DataFrame, profiles: Array, bound: Array, specific: Array, fdr: float
) -> Array:
    """An event that conditions place differently, or two close ones specific to different conditions."""
    own = profiles * bound[:, :, None]
    statistics = 2 * (own.max(axis=2).sum(axis=1) - own.sum(axis=1).max(axis=1))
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

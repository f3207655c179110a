"""Which factors' probes change more than other probes do.

A factor's measure, in each sample, is how much less methylated its probes are than others of the
same mean level and CpG density. A global shift moves both alike. Factors are then taken in order
of evidence, and the rest are adjusted for each that is significant, so that shared probes are
credited once.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
lazy from scipy.special import stdtr

from epibind.runtime.jit import Array
from epibind.stats.enrichment import LEAST_P_VALUE
from epibind.stats.linear import LinearContrast, q_values

FDR = 0.05
_MOST_LEADERS = 30
_GROUPS_FOR_A_NULL = 30
_NORMAL_MEDIAN = 0.6745


@dataclass(frozen=True, eq=False)
class Evidence:
    """Products of the motifs' probe indicators, centred within strata."""

    with_samples: Array
    with_motifs: Array
    clustering: Array
    """By motif: how many of its probes lie together, and so may change together by chance."""
    groups: Array


def compare_factors(evidence: Evidence, contrast: LinearContrast, scatter: float) -> pl.DataFrame:
    """`scatter` is the variance of the true effect between probes, whatever binds near them."""
    leaders: list[int] = []
    groups = evidence.groups
    while True:
        effects, errors = _adjusted(evidence, contrast, scatter, leaders)
        for leader in leaders:  # similar motifs cannot be told apart, so they share the credit
            similar = groups == groups[leader]
            others = [other for other in leaders if other != leader]
            effects[similar], errors[similar] = (
                part[similar] for part in _adjusted(evidence, contrast, scatter, others)
            )
        statistics = np.abs(effects / errors)
        if len(firsts := np.unique(groups, return_index=True)[1]) >= _GROUPS_FOR_A_NULL:
            # What still sways most factors at once is no finding about any one of them.
            inflation = max(float(np.median(statistics[firsts])) / _NORMAL_MEDIAN, 1)
            statistics, errors = statistics / inflation, errors * inflation
        p_values = np.maximum(2 * stdtr(contrast.freedom, -statistics), LEAST_P_VALUE)
        open_ = np.where(np.isin(groups, groups[leaders]), -1, statistics)
        best, adjusted = int(open_.argmax()), q_values(p_values)
        if open_[best] < 0 or adjusted[best] > FDR or len(leaders) == _MOST_LEADERS:
            return pl.DataFrame(
                {
                    "effect": effects,
                    "standard_error": errors,
                    "p_value": p_values,
                    "q_value": adjusted,
                }
            )
        leaders.append(best)


def _adjusted(
    evidence: Evidence, contrast: LinearContrast, scatter: float, given: list[int]
) -> tuple[Array, Array]:
    """Regress the probes on each factor and the given ones; return its effect and error."""
    gram = evidence.with_motifs
    overlap = gram[:, given] @ np.linalg.pinv(gram[np.ix_(given, given)])
    sizes = np.diag(gram) - (overlap * gram[:, given]).sum(axis=1)
    informative = sizes > 1e-3
    sizes = np.where(informative, sizes, 1)
    effects, variances = contrast.fit(
        overlap @ evidence.with_samples[given] - evidence.with_samples
    )
    errors = np.sqrt(variances / sizes**2 + scatter * evidence.clustering / sizes + 1e-18)
    return np.where(informative, effects / sizes, 0), errors

"""A methylome as untidy as a real one: continuous levels, neighbours that agree, and gaps."""

import numpy as np
import polars as pl
lazy from scipy.special import expit

from epibind.runtime.jit import Array

_OPEN_LOGIT, _CLOSED_LOGIT = -2.3, 2.0
"""These give mean levels of about 0.2 and 0.8."""

_SHARED_SPREAD, _SINGLE_SPREAD = 1.5, 1.3
"""Standard deviations of a level's logit: the part that neighbours share, and the CpG's alone."""

_AGREEMENT_REACH = 200
_COVERAGE_REACH = 300
_READS_PER_STRAND = 8
_GAP_BELOW = -1.4
"""No read maps where the coverage's drift falls below this: about a twentieth of the genome."""


def cpg_levels(positions: Array, is_open: Array, rng: np.random.Generator) -> Array:
    """Draw the share of molecules in which each CpG is methylated."""
    logits = np.where(is_open, _OPEN_LOGIT, _CLOSED_LOGIT)
    logits += _SHARED_SPREAD * _drift(positions, _AGREEMENT_REACH, rng)
    return expit(logits + rng.normal(0, _SINGLE_SPREAD, len(positions)))


def bisulfite_calls(
    chrom: str, positions: Array, levels: Array, rng: np.random.Generator
) -> pl.DataFrame:
    """Sequence both strands of the CpGs, at a depth that varies along the genome."""
    coverage = _drift(positions, _COVERAGE_REACH, rng)
    expected = np.where(coverage < _GAP_BELOW, 0, _READS_PER_STRAND * np.exp(0.4 * coverage))
    depth = rng.poisson(np.repeat(expected, 2))
    methylated = rng.binomial(depth, np.repeat(levels, 2))
    calls = {
        "chrom": chrom,
        "position": (positions[:, None] + [0, 1]).ravel(),
        "methylated": methylated,
        "unmethylated": depth - methylated,
    }
    return pl.DataFrame(calls).filter(depth > 0)


def _drift(positions: Array, reach: int, rng: np.random.Generator) -> Array:
    """Draw noise about 0 that is alike at positions closer than `reach`."""
    knots = np.arange(0, positions.max(initial=0) + 2 * reach, reach)
    return np.interp(positions, knots, rng.standard_normal(len(knots)))

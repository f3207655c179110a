"""What a site's probability of being bound is computed from."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from epibind.analysis.footprints.sites import BANDS, CONTEXT, FLANK, MOTIF, SiteCuts
from epibind.motifs.motif import count_letters
from epibind.runtime.jit import Array, kernel

_LETTER_FLANK = 8
"""Matrices are trimmed, so the letters beside a motif often matter too."""

MATCH_FLANK = 4
_MATCH_REACHES = np.array([0, 3, 25, CONTEXT - MATCH_FLANK])
"""The site itself; its other strand, if it is near a palindrome; and neighbours."""

_INNER_EDGES = (0, 12, 22, FLANK, -FLANK, -22, -12)
LATER_FEATURES = BANDS + len(_MATCH_REACHES) + 1
"""The last features, which the first stored format lacks."""

# Ridge penalties to start from: slight for summaries, and heavy for the many noisy details.
_MAIN, _SUMMARY, _BAND, _LETTER, _POSITION = 1, 3, 30, 200, 300


class Source(IntEnum):
    """What a feature is read from. Each is credited only with what it adds to those before it."""

    SEQUENCE = 0
    ACCESSIBILITY = 1
    SHAPE = 2


class FeatureBlock(NamedTuple):
    """Features that share a penalty."""

    values: Array
    source: Source
    penalty: float


def prior_features(sites: SiteCuts, typical_score: float, scale: float) -> Array:
    """Give each site's log depth and motif score. `scale` multiplies the counts."""
    scores = np.nan_to_num(sites.scores, nan=typical_score)
    return np.column_stack([np.log1p(scale * sites.ds), scores])


def letter_odds(sites: SiteCuts, bound: Array) -> Array:
    """Fit a matrix of log odds to the bound sites. Its last column, for N, is 0."""
    margin = CONTEXT - MATCH_FLANK
    counts = count_letters(sites.context[bound, margin:-margin], 4) + 2
    background = count_letters(sites.context, 4).sum(axis=0) + 1
    odds = np.log(counts / counts.sum(axis=1, keepdims=True) * background.sum() / background)
    return np.pad(odds, ((0, 0), (0, 1)))


def feature_blocks(
    sites: SiteCuts, flr: Array, typical_score: float, odds: Array, scale: float
) -> list[FeatureBlock]:
    """Compute all features, in the order in which stored models weigh them."""
    (depth, score), shape = prior_features(sites, typical_score, scale).T, np.arcsinh(flr)
    inner = np.add.reduceat(sites.counts, np.array(_INNER_EDGES) % sites.counts.shape[1], axis=1)
    in_motif = np.log(sites.expected[:, MOTIF].sum(axis=1) / sites.expected.sum(axis=1))
    counts = np.log1p(scale * np.column_stack([inner, sites.totals]))
    positions = np.log1p(scale * sites.counts) - np.log1p(scale * sites.by_bias)
    letters = sites.letters[:, FLANK - _LETTER_FLANK : _LETTER_FLANK - FLANK]
    bands = np.log1p(scale * sites.band_counts) - np.log1p(sites.band_expected)
    both_strands = np.array([odds, odds[::-1, [3, 2, 1, 0, 4]]])
    matches = _best_matches(np.ascontiguousarray(sites.context), both_strands, _MATCH_REACHES)
    return [
        FeatureBlock(shape[:, None], Source.SHAPE, _MAIN),
        FeatureBlock(depth[:, None], Source.ACCESSIBILITY, _MAIN),
        FeatureBlock(score[:, None], Source.SEQUENCE, _MAIN),
        FeatureBlock(depth[:, None] ** 2, Source.ACCESSIBILITY, _SUMMARY),
        FeatureBlock(score[:, None] ** 2, Source.SEQUENCE, _SUMMARY),
        FeatureBlock((score * depth)[:, None], Source.ACCESSIBILITY, _SUMMARY),
        FeatureBlock((score * shape)[:, None], Source.SHAPE, _SUMMARY),
        FeatureBlock(np.column_stack([in_motif, counts]), Source.SHAPE, _SUMMARY),
        FeatureBlock(np.log1p(scale * sites.sides), Source.ACCESSIBILITY, _SUMMARY),
        FeatureBlock(positions, Source.SHAPE, _POSITION),
        *(
            FeatureBlock(column[:, None] == np.arange(4), Source.SEQUENCE, _LETTER)
            for column in letters.T
        ),
        FeatureBlock(bands, Source.SHAPE, _BAND),
        FeatureBlock(matches, Source.SEQUENCE, _SUMMARY),
        FeatureBlock(sites.piled[:, None], Source.ACCESSIBILITY, _MAIN),
    ]


@kernel
def _best_matches(context: Array, odds: Array, reaches: Array) -> Array:
    """Score the site itself, and then the best match on either strand within each further reach."""
    best = np.full((len(context), len(reaches)), -np.inf)
    centre = reaches[-1]
    scores = np.empty(2 * centre + 1)
    for site in range(len(context)):
        for strand in range(2):
            for shift in range(len(scores)):
                total = 0.0
                for at in range(odds.shape[1]):
                    total += odds[strand, at, context[site, shift + at]]
                scores[shift] = total
            if strand == 0:
                best[site, 0] = scores[centre]
            for index in range(1, len(reaches)):
                for shift in range(centre - reaches[index], centre + reaches[index] + 1):
                    best[site, index] = max(best[site, index], scores[shift])
    return best

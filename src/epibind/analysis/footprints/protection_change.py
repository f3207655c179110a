"""How much more a motif is spared in some samples than in others, relative to its flanks.

Each sample is compared with all the others site by site, as Mantel and Haenszel compare strata,
so a site's own depth and shape cancel. The variance is that between blocks of regions.
"""

from typing import NamedTuple, Self

import numpy as np

from epibind.analysis.footprints.contrasts import Change
from epibind.analysis.footprints.cut_ratio import SITE_SCATTER
from epibind.analysis.footprints.library_sites import LibrarySites
from epibind.runtime.jit import Array

BLOCKS = 128
"""Regions are dealt into this many blocks, so that memory does not grow with the regions."""


class ProtectionSums(NamedTuple):
    """Sums over sites, which add up across partitions."""

    odds: Array
    """The two sides of the odds ratio: by reading, side, sample, motif and block.

    The first reading takes the cuts as they are, and the second without the excess background.
    """
    counting: Array
    """By sample and motif: the variance of the two sides' difference, from counting alone."""
    cuts: Array
    """By sample and motif: the cuts, weighted as the sites are."""

    @classmethod
    def zeros(cls, samples: int, motifs: int) -> Self:
        by_motif = np.zeros((2, samples, motifs))
        return cls(np.zeros((2, 2, samples, motifs, BLOCKS)), *by_motif)

    def add(self, terms: SiteTerms) -> None:
        motifs, blocks = np.divmod(terms.cells, BLOCKS)
        self.odds[..., motifs, blocks] += terms.odds
        self.counting[:] += terms.counting
        self.cuts[:] += terms.cuts

    def readings(self, contrasts: Array) -> list[list[Change]]:
        """Give each contrast's change with the excess background, and then without it.

        Background may be naked DNA, which fills footprints in, or chromatin that has them too.
        """
        return [self._changes(odds, contrasts) for odds in self.odds]

    def _changes(self, odds: Array, contrasts: Array) -> list[Change]:
        sums = odds.sum(axis=-1).clip(0) + 0.5  # half a cut keeps an empty side finite
        # Against the others, a sample stands out more than against the mean of all.
        others = 1 - self.cuts / np.maximum(self.cuts.sum(axis=0), 1e-9)
        deviations = others * np.log(sums[0] / sums[1])
        influences = others[..., None] * np.subtract(*(odds / sums[..., None]))
        counting = others * (self.counting + 0.5) / sums.mean(axis=0) ** 2
        blocks = np.count_nonzero(odds.any(axis=(0, 1)), axis=-1)
        changes = []
        for weights in contrasts:
            scatter = (np.tensordot(weights, influences, 1) ** 2).sum(axis=-1)
            variance = np.maximum(
                scatter * blocks / np.maximum(blocks - 1, 1), weights**2 @ counting
            )
            changes.append(Change(weights @ deviations, variance + 1e-12, blocks))
        return changes


class SiteTerms(NamedTuple):
    """One partition's part of `ProtectionSums`, with only the cells that hold a site."""

    cells: Array
    odds: Array
    counting: Array
    cuts: Array

    @classmethod
    def of(cls, sites: LibrarySites, blocks: Array, excess: Array, motifs: int) -> Self:
        """Sum the sites' terms, given each one's block and each sample's excess background."""
        cells, members = np.unique(sites.target * BLOCKS + blocks, return_inverse=True)
        totals = sites.cuts.sum(axis=(0, 1))
        # With half a cut on each side, as a site's first cuts say little about where they fall.
        inside = (sites.cuts[0].sum(axis=0) + 0.5) / (totals + 1)
        # Equal samples have a quarter of the site's binomial information for their contrast.
        damping = 1 / (1 + SITE_SCATTER**2 * totals * inside * (1 - inside) / 4)
        weights = damping / np.maximum(totals, 1)
        cleaned = sites.cuts - excess[:, None] * sites.exposure
        raw, cleaned = (_odds_sides(cuts, sites.odds) * weights for cuts in (sites.cuts, cleaned))
        return cls(
            cells,
            np.array([_summed(sides, members, len(cells)) for sides in (raw, cleaned)]),
            _summed(raw.mean(axis=0) * damping, sites.target, motifs),
            _summed(sites.cuts.sum(axis=0) * damping, sites.target, motifs),
        )


def _odds_sides(cuts: Array, odds: Array) -> Array:
    """Pair each sample's cuts outside the motif with the others' inside, and the reverse.

    The samples are first brought to one bias, by their `odds` of a cut inside.
    """
    inside, outside = cuts[0] * (odds.mean(axis=0) / odds), cuts[1]
    return np.array(
        [outside * (inside.sum(axis=0) - inside), inside * (outside.sum(axis=0) - outside)]
    )


def _summed(values: Array, groups: Array, size: int) -> Array:
    """Sum the last axis by group."""
    rows = values.reshape(int(np.prod(values.shape[:-1])), -1)
    return np.reshape([np.bincount(groups, row, size) for row in rows], (*values.shape[:-1], size))

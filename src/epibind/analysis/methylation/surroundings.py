"""The measured CpGs in and around matches."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from epibind.analysis.methylation.matches import Matches
from epibind.genome.alphabet import cpg_starts
from epibind.genome.methylome import MethylatedGenome, Methylome
from epibind.genome.sequences import Sequences
from epibind.genome.source import fetch_windows
from epibind.runtime.jit import Array

RINGS = (25, 60, 150, 500)
"""The outer limits of rings around a site, in bp: from a protein's reach to a CpG island's."""

_DEPTH_IF_UNKNOWN = 30
"""Levels that come without reads are taken as well measured."""


class NearbyCpGs(NamedTuple):
    """A row for each match and measured CpG near it."""

    match: Array
    offset: Array
    """Where the CpG starts, from the match's start and along its strand."""
    level: Array
    depth: Array


@dataclass(frozen=True, eq=False)
class Readings:
    """Each match's methylation. A level is NaN where there is no measured CpG."""

    levels: Array
    """By match and position."""
    depths: Array
    ring_sums: Array
    """By match and ring, the sum of the levels."""
    ring_counts: Array
    beside_offsets: Array
    """By match, the nearest CpG before the site and the nearest after it."""
    beside_levels: Array
    beside_depths: Array

    @classmethod
    def of(cls, matches: Matches, site: range) -> Self:
        """`site` has the positions at which a CpG counts as the site's; the rest surround it."""
        cpgs, count = _nearby_cpgs(matches), len(matches)
        levels, depths = np.full((2, count, matches.width - 1), np.nan)
        inside = (cpgs.offset >= 0) & (cpgs.offset < matches.width - 1)
        cells = cpgs.match[inside], cpgs.offset[inside]
        levels[cells], depths[cells] = cpgs.level[inside], cpgs.depth[inside]
        levels[~cpg_starts(matches.letters)] = np.nan

        distance = np.maximum(site.start - cpgs.offset, cpgs.offset - site.stop + 1)
        around = (distance > 0) & (distance <= RINGS[-1])
        rings = cpgs.match[around] * len(RINGS) + np.searchsorted(RINGS, distance[around])
        sums, counts = (
            np.bincount(rings, weights, count * len(RINGS)).reshape(count, len(RINGS))
            for weights in (cpgs.level[around], None)
        )

        near = np.flatnonzero((distance > 0) & (distance <= RINGS[0]))
        sides = 2 * cpgs.match[near] + (cpgs.offset[near] > site.start)
        order = np.lexsort((distance[near], sides))
        nearest = order[np.diff(sides[order], prepend=-1) > 0]
        beside = np.full((3, 2 * count), np.nan)
        beside[:, sides[nearest]] = [column[near[nearest]] for column in cpgs[1:]]
        return cls(levels, depths, sums, counts, *beside.reshape(3, count, 2))

    @classmethod
    def concatenate(cls, first: Self, second: Self) -> Self:
        pairs = zip(vars(first).values(), vars(second).values(), strict=True)
        return cls(*map(np.concatenate, pairs))

    def take(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def ring_levels(self) -> Array:
        """Give each ring's mean level, with the next wider ring's counted as one more CpG."""
        wider = np.full(len(self.levels), self.ring_sums.sum() / max(self.ring_counts.sum(), 1))
        levels = np.empty(self.ring_sums.shape)
        for ring in reversed(range(len(RINGS))):
            wider = (self.ring_sums[:, ring] + wider) / (self.ring_counts[:, ring] + 1)
            levels[:, ring] = wider
        return levels

    def nearest_beside(self, position: int) -> tuple[Array, Array]:
        """Give the level and depth of the CpG outside the site that is nearest to a position."""
        distances = np.nan_to_num(np.abs(self.beside_offsets - position), nan=np.inf)
        cells = np.arange(len(distances)), distances.argmin(axis=1)
        return self.beside_levels[cells], self.beside_depths[cells]


def _nearby_cpgs(matches: Matches) -> NearbyCpGs:
    genome, reach = matches.regions.genome, RINGS[-1]
    if isinstance(genome, MethylatedGenome):
        cpgs = _from_methylome(matches, genome.methylome)
    elif genome is None:
        cpgs = _from_letters(matches.regions.sequences.take(matches.rows), matches.starts)
    else:
        around = fetch_windows(genome, matches.windows(reach))
        cpgs = _from_letters(around, np.full(len(matches), reach))
    turned = matches.width - 2 - cpgs.offset
    return cpgs._replace(offset=np.where(matches.reverse[cpgs.match], turned, cpgs.offset))


def _from_methylome(matches: Matches, methylome: Methylome) -> NearbyCpGs:
    windows, reach = matches.windows(), RINGS[-1]
    starts = windows["start"].to_numpy()
    cpgs, match = methylome.measured(
        windows["chrom"], starts - reach, starts + matches.width + reach
    )
    depth = np.full(len(match), _DEPTH_IF_UNKNOWN) if cpgs.depth is None else cpgs.depth
    return NearbyCpGs(
        match, cpgs.position - starts[match], cpgs.level.astype(float), depth.astype(float)
    )


def _from_letters(sequences: Sequences, starts: Array) -> NearbyCpGs:
    """Read one sequence for each match, which starts at the given place in it."""
    places, levels = sequences.cpgs()
    match = np.searchsorted(sequences.bounds, places, side="right") - 1
    offsets = places - (sequences.starts + starts)[match]
    return NearbyCpGs(match, offsets, levels, np.full(len(places), _DEPTH_IF_UNKNOWN))

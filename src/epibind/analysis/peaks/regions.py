"""The regions that may hold an event, with their reads and the noise expected under each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from epibind.analysis.peaks.libraries import Channels, ChipLibrary
from epibind.analysis.peaks.mixture import Piles
from epibind.analysis.peaks.noise import Noise, Surroundings, control_levels, poisson_limit
from epibind.genome.axis import STRETCH_BITS, GenomeAxis
from epibind.genome.reads import ReadKind
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

MARGIN = 150
"""Events this far outside a region are fitted, as its neighbours, but not reported."""

_WINDOW, _WINDOW_P_VALUE = 150, 1e-4
_SHIFTS = {ReadKind.FORWARD: 40, ReadKind.REVERSE: -40}
"""Roughly how far a single read lies from its event."""

_LEAST_FOLD = 1.5
"""An event must also stand this high over the noise, which matters in deep libraries."""

_LONGEST = 1500
_READS_PER_PATCH = 25_000


class Patch(NamedTuple):
    """Some regions of one stretch: a partition of the work."""

    starts: Array
    ends: Array
    bounds: Array
    """Where each region's piles begin, and the last one's end."""
    piles: Piles

    @classmethod
    def empty(cls) -> Patch:
        """Make one region without reads, so that finding nothing needs no special case."""
        piles = Piles(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0), np.empty(0))
        return cls(np.array([0]), np.array([1]), np.array([0, 0]), piles)

    @property
    def owners(self) -> Array:
        """Each pile's region."""
        return np.repeat(np.arange(len(self.starts)), np.diff(self.bounds))

    def take(self, regions: Array) -> Patch:
        rows, owners = expand_ranges(self.bounds[regions], self.bounds[regions + 1])
        bounds = np.searchsorted(owners, np.arange(len(regions) + 1))
        piles = Piles(*(column[rows] for column in self.piles))
        return Patch(self.starts[regions], self.ends[regions], bounds, piles)


@dataclass(frozen=True, eq=False)
class RegionFinder:
    replicates: list[ChipLibrary]
    channels: Channels
    noise: Noise
    axis: GenomeAxis
    reach: int
    """How far from its event a read can lie."""

    def patches(self, stretch: int) -> list[Patch]:
        """Look for dense reads in each condition, in all together, and in short fragments alone."""
        conditions, short = self.channels.conditions, self.channels.kinds == ReadKind.SHORT_PAIR
        pools = [conditions == each for each in np.unique(conditions)]
        pools += [conditions >= 0, *(pool & short for pool in pools)]
        distinct = {tuple(np.flatnonzero(pool).tolist()) for pool in pools if pool.any()}
        spots = np.concatenate([self._dense_spots(stretch, list(pool)) for pool in distinct])
        starts, ends = self._regions(np.sort(spots).astype(np.int64) + (stretch << STRETCH_BITS))
        sizes = sum(
            each.reads.count(starts - self.reach, ends + self.reach) for each in self.replicates
        )
        # Deep reads share their bases, and so add little work.
        work = np.minimum(sizes, (ends - starts) * len(conditions)).cumsum()
        cuts = np.flatnonzero(np.diff(work // _READS_PER_PATCH)) + 1
        return [
            self._gather(stretch, *limits)
            for limits in zip(np.split(starts, cuts), np.split(ends, cuts), strict=True)
            if len(limits[0])
        ]

    def _dense_spots(self, stretch: int, pool: list[int]) -> Array:
        """Return the middles of runs of reads that are too close together for noise."""
        listed = self.channels.listed()
        shifted = []
        for replicate, kind in (listed[channel] for channel in pool):
            offsets, shift = (
                self.replicates[replicate].reads.offsets[stretch][kind],
                _SHIFTS.get(kind, 0),
            )
            shifted.append(offsets + shift if shift >= 0 else offsets - abs(shift))
        expected = self.noise.channel_rates[pool].sum() * _WINDOW
        most = max(poisson_limit(expected, _WINDOW_P_VALUE), int(_LEAST_FOLD * expected), 2)
        offsets = np.concatenate(shifted)
        offsets.sort()
        return offsets[np.flatnonzero(offsets[most:] - offsets[:-most] < _WINDOW) + most // 2]

    def _regions(self, spots: Array) -> tuple[Array, Array]:
        """Return disjoint regions around the spots, cut into equal pieces where they are long."""
        apart = np.diff(spots, prepend=-(2**62), append=2**62) > 2 * MARGIN
        contigs = self.axis.contigs_at(spots[apart[:-1]])
        starts = np.maximum(spots[apart[:-1]] - MARGIN, self.axis.starts[contigs])
        sizes = np.minimum(spots[apart[1:]] + MARGIN, self.axis.ends[contigs]) - starts
        counts = -(-sizes // _LONGEST)
        pieces, owners = expand_ranges(0 * counts, counts)
        first, last = (
            starts[owners] + sizes[owners] * at // counts[owners] for at in (pieces, pieces + 1)
        )
        return first, last

    def _gather(self, stretch: int, starts: Array, ends: Array) -> Patch:
        origin, slack = stretch << STRETCH_BITS, MARGIN + self.reach
        limits = np.array([starts - slack, ends + slack])
        surroundings = [
            None if each.control else Surroundings(each.reads, *limits) for each in self.replicates
        ]
        columns = []
        for channel, (number, kind) in enumerate(self.channels.listed()):
            replicate = self.replicates[number]
            offsets = replicate.reads.offsets[stretch][kind]
            rows, regions = expand_ranges(*offsets.searchsorted(limits.astype(np.uint32)))
            keys = regions << STRETCH_BITS | offsets[rows]
            firsts = np.flatnonzero(np.diff(keys, prepend=-1))
            places = origin + offsets[rows[firsts]].astype(np.int64)
            if around := surroundings[number]:
                levels = around.rates(regions[firsts], places) / self.noise.rates[number]
            else:
                assert replicate.control
                rates = self.noise.control_rates[number]
                levels = control_levels(replicate.control, rates, kind, places)
            piles = Piles(
                place=places,
                channel=np.full(len(places), channel, np.int32),
                height=np.diff(firsts, append=len(keys)).astype(float),
                noise=np.maximum(levels, 1) * self.noise.channel_rates[channel],
            )
            columns.append((keys[firsts], *piles))
        keys, *joined = map(np.concatenate, zip(*columns, strict=True))
        order = np.argsort(keys, kind="stable")
        bounds = np.searchsorted(keys[order] >> STRETCH_BITS, np.arange(len(starts) + 1))
        return Patch(starts, ends, bounds, Piles(*(column[order] for column in joined)))

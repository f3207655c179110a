"""The rate of background reads: across the genome, and under each candidate event."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy from scipy.special import pdtrc

from epibind.analysis.peaks.libraries import Channels, ChipLibrary, membership
from epibind.genome.axis import STRETCH_BITS, GenomeAxis
from epibind.genome.reads import ReadKind, Reads
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

_READS_PER_BIN = 40
"""Of all replicates together. With so many, an empty bin is one that cannot be mapped."""

_CONTROL_WINDOWS = (300, 1000, 10_000)
_STRAND_WINDOW = 100
_FLANK = 5000
_CELL, _CELLS_AROUND = 200, 10
"""A running median over these follows the edge of a plateau, and ignores a few events."""

_WINDOWS_TO_JUDGE = 200_000


@dataclass(frozen=True, eq=False)
class ReadableBases:
    """Where reads can stand: on contigs that hold any, and not within half a read of their ends."""

    starts: Array
    ends: Array

    @classmethod
    def of(cls, replicates: list[ChipLibrary], axis: GenomeAxis) -> Self:
        used = sum(each.reads.count(axis.starts, axis.ends) for each in replicates) > 0
        starts, ends = axis.starts[used], axis.ends[used]
        length = int(max(each.reads.mean_length() for each in replicates))
        margins = np.minimum(length, ends - starts - 1) // 2
        return cls(starts + margins, ends - margins)

    @property
    def total(self) -> int:
        return int((self.ends - self.starts).sum())

    def bins(self, size: int, most: int | None = None) -> tuple[Array, Array, Array]:
        """Return the starts, ends and readable bases of bins, which may span several contigs.

        With `most`, no stretch gives more than its share of that many.
        """
        parts = []
        cuts = np.flatnonzero(np.diff(self.starts >> STRETCH_BITS)) + 1
        for starts, ends in zip(
            np.split(self.starts, cuts), np.split(self.ends, cuts), strict=True
        ):
            through = (ends - starts).cumsum()
            count = max(through[-1] // size, 1)
            taken = min(count, most * through[-1] // self.total + 1) if most else count
            edges = np.arange(taken + 1) * through[-1] // count
            places = edges + (ends - through)[np.searchsorted(through, edges)]
            parts.append((places[:-1], places[1:], np.diff(edges)))
        starts, ends, bases = map(np.concatenate, zip(*parts, strict=True))
        return starts, ends, bases


class Noise(NamedTuple):
    """Rates are reads per base, outside enriched bins."""

    channel_rates: Array
    rates: Array
    """By replicate."""
    control_rates: Array
    """By replicate and kind of read."""
    mappable: float
    readable: ReadableBases
    bin_size: int


def poisson_limit(mean: float, p_value: float) -> int:
    """Return the least count, from 1, that is exceeded at most this often."""
    counts = np.arange(max(int(mean), 1), int(mean + 10 * np.sqrt(mean) + 20))
    return int(counts[np.argmax(pdtrc(counts, mean) <= p_value)])


def measure_noise(replicates: list[ChipLibrary], channels: Channels, axis: GenomeAxis) -> Noise:
    """Measure each library in the same quiet bins, so that their ratio is a scale, as in NCIS."""
    readable = ReadableBases.of(replicates, axis)
    starts, ends, bases = readable.bins(100_000)
    occupied = bases[sum(each.reads.count(starts, ends) for each in replicates) > 0].sum()
    total = sum(len(each.reads) for each in replicates)
    size = int(np.clip(_READS_PER_BIN * occupied / total, 200, 50_000))
    starts, ends, bases = readable.bins(size)
    counts = np.array(
        [replicates[at].reads.count(starts, ends, [kind]) for at, kind in channels.listed()],
        np.int32,
    )
    pooled = counts.sum(axis=0)
    mappable = pooled > 0 if pooled.any() else bases > 0
    densities = pooled / bases
    typical = float(np.median(densities[mappable])) * size
    quiet = mappable & (densities * size <= poisson_limit(typical, 1e-3))
    channel_rates = (counts[:, quiet].sum(axis=1) + 1) / bases[quiet].sum()
    by_control = {
        control: [
            control.count(starts[quiet], ends[quiet], [kind]).sum() + 0.5 for kind in ReadKind
        ]
        for control in {each.control for each in replicates if each.control}
    }
    in_controls = [
        by_control[each.control] if each.control else [0] * len(ReadKind) for each in replicates
    ]
    return Noise(
        channel_rates=channel_rates,
        rates=channel_rates @ membership(channels.replicates),
        control_rates=np.array(in_controls) / bases[quiet].sum(),
        mappable=float(bases[mappable].sum()),
        readable=readable,
        bin_size=size,
    )


def clumping(replicates: list[ChipLibrary], noise: Noise, width: int) -> float:
    """Estimate the squared coefficient of variation of the noise, between windows of this width.

    Two nearby windows share their reads binomially if noise is Poisson, however they are chosen.
    So pairs that may hold an event can be left out, and slow changes such as copy number cancel.
    """
    starts, ends, _ = noise.readable.bins(width, _WINDOWS_TO_JUDGE)
    counts = np.sum([each.reads.count(starts, ends) for each in replicates], axis=0)
    left, right = counts[:-3], counts[3:]
    quiet = left + right <= poisson_limit(2 * width * noise.rates.sum(), 1e-6)
    left, right = left[quiet], right[quiet]
    excess = ((left - right) ** 2 - left - right).sum()
    return max(float(excess / (2 * (left * right).sum() + 100)), 1e-6)


def control_levels(control: Reads, rates: Array, kind: ReadKind, places: Array) -> Array:
    """Return the control's density over its usual `rates`, in the highest of several windows.

    The narrowest window follows one strand, as a peak in the control does.
    """
    stranded = kind < ReadKind.SHORT_PAIR and not control.paired
    windows = [(_STRAND_WINDOW, [kind] if stranded else control.kinds)]
    windows += [(size, control.kinds) for size in _CONTROL_WINDOWS]
    levels = [
        _least_rate(control.count(places - size // 2, places + size // 2, kinds), size)
        / rates[kinds].sum()
        for size, kinds in windows
    ]
    return np.max(levels, axis=0)


class Surroundings:
    """Stands in for a control: a replicate's own reads around each of some windows."""

    def __init__(self, reads: Reads, starts: Array, ends: Array) -> None:
        sides = reads.count(starts - _FLANK, starts), reads.count(ends, ends + _FLANK)
        self._flanks = _least_rate(np.minimum(*sides), _FLANK)
        spare = _CELLS_AROUND + 1
        first, last = starts // _CELL - spare, ends // _CELL + spare + 1
        cells, _ = expand_ranges(first, last)
        counts = np.pad(reads.count(cells * _CELL, (cells + 1) * _CELL), spare)
        runs = sliding_window_view(counts, 2 * _CELLS_AROUND + 1)
        medians = np.partition(runs, _CELLS_AROUND, axis=1)[:, _CELLS_AROUND]
        # A plateau's edge may lie within a cell, which therefore takes its neighbours' level too.
        self._plateaus = _least_rate(sliding_window_view(medians, 3).max(axis=1), _CELL)
        self._shifts = (last - first).cumsum() - last

    def rates(self, windows: Array, places: Array) -> Array:
        """Return the higher of the window's quieter flank and the median around each place."""
        return np.maximum(
            self._flanks[windows], self._plateaus[places // _CELL + self._shifts[windows]]
        )


def _least_rate(counts: Array, size: int) -> Array:
    """Go one standard error low, as the largest of several noisy rates would run high."""
    return (counts - np.sqrt(counts)) / size

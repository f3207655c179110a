"""The stretches that may hold an event, with their reads and the noise expected under each."""

from typing import NamedTuple

import numpy as np

from epibind.analysis.peaks.libraries import Noise, Replicate, poisson_limit
from epibind.genome.reads import Reads
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

REACH = 300
"""How far from its event a read can lie."""

MARGIN = 150
"""Events this far outside a region are fitted, as its neighbours, but not reported."""

_WINDOW, _SHIFT = 150, 40
_WINDOW_P_VALUE = 1e-4
_LONGEST = 1500
_CONTROL_WINDOWS = (300, 1000, 10_000)
_STRAND_WINDOW = 100
_OWN_WINDOW = 10_000
_READS_PER_PATCH = 25_000


class PatchReads(NamedTuple):
    """Sorted by region and position."""

    bounds: Array
    position: Array
    sign: Array
    sample: Array
    noise: Array
    """Background reads per base and strand."""


class Patch(NamedTuple):
    """Some regions of one contig: a partition of the work."""

    chrom: str
    starts: Array
    ends: Array
    reads: PatchReads


def find_patches(
    replicates: list[Replicate], conditions: Array, noise: Noise, contig: tuple[str, int]
) -> list[Patch]:
    chrom, length = contig
    groups = [np.flatnonzero(conditions == each) for each in np.unique(conditions)]
    dense = [
        _dense_spots([replicates[at] for at in group], chrom, noise.rates[group].sum())
        for group in [*groups, *([np.arange(len(replicates))] if len(groups) > 1 else [])]
    ]
    starts, ends = _regions(np.sort(np.concatenate(dense)), length)
    sizes = np.sum([r.reads.count(chrom, starts - REACH, ends + REACH) for r in replicates], axis=0)
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // _READS_PER_PATCH)) + 1
    return [
        Patch(chrom, own_starts, own_ends, _gather(replicates, noise, chrom, own_starts, own_ends))
        for own_starts, own_ends in zip(np.split(starts, cuts), np.split(ends, cuts), strict=True)
        if len(own_starts)
    ]


def empty_patch(chrom: str) -> Patch:
    """One region without reads, so that finding nothing needs no special case."""
    columns = (np.empty(0, kind) for kind in ("i8", "i2", "i2", "f8"))
    return Patch(chrom, np.array([0]), np.array([1]), PatchReads(np.array([0, 0]), *columns))


def _dense_spots(replicates: list[Replicate], chrom: str, rate: float) -> Array:
    """The middles of runs of reads too close together for noise, once shifted towards their event."""
    shifted = [
        strand + np.int32(0 if replicate.reads.paired else shift)
        for replicate in replicates
        for strand, shift in zip(replicate.reads.on(chrom), (_SHIFT, -_SHIFT), strict=True)
    ]
    # An event must also stand half as high again as the noise, which matters in deep libraries.
    most = max(poisson_limit(rate * _WINDOW, _WINDOW_P_VALUE), int(1.5 * rate * _WINDOW), 2)
    positions = np.sort(np.concatenate(shifted))
    firsts = np.flatnonzero(positions[most:] - positions[:-most] < _WINDOW)
    return positions[firsts + most // 2].astype(np.int64)


def _regions(spots: Array, length: int) -> tuple[Array, Array]:
    """Disjoint, and cut into equal pieces where they are long."""
    apart = np.diff(spots, prepend=-(10**10), append=10**10) > 2 * MARGIN
    starts = (spots[apart[:-1]] - MARGIN).clip(0, length - 1)
    ends = (spots[apart[1:]] + MARGIN).clip(1, length)
    counts = np.maximum(-((starts - ends) // _LONGEST), 1)
    pieces, owners = expand_ranges(0 * counts, counts)
    first, last = (
        starts[owners] + (ends - starts)[owners] * at // counts[owners]
        for at in (pieces, pieces + 1)
    )
    return first, last


def _gather(
    replicates: list[Replicate], noise: Noise, chrom: str, starts: Array, ends: Array
) -> PatchReads:
    limits = (
        np.array([starts - MARGIN - REACH, ends + MARGIN + REACH])
        .clip(0, 2**31 - 1)
        .astype(np.int32)
    )
    columns = []
    for sample, replicate in enumerate(replicates):
        for strand, sign in zip(replicate.reads.on(chrom), (1, -1), strict=True):
            rows, regions = expand_ranges(*np.searchsorted(strand, limits))
            positions = strand[rows].astype(np.int64)
            if replicate.control is None:
                rates = _own_rates(replicate, chrom, starts, ends)[regions]
            else:
                scale = noise.rates[sample] / noise.control_rates[sample]
                own = replicate.control.on(chrom)[int(sign < 0)]
                rates = scale * _control_rates(replicate.control, chrom, own, positions)
            same = np.ones(len(rows), np.int16)
            columns.append(
                (
                    regions,
                    positions,
                    sign * same,
                    sample * same,
                    np.maximum(rates, noise.rates[sample]) / 2,
                )
            )
    regions, *joined = map(np.concatenate, zip(*columns, strict=True))
    order = np.argsort(regions << 32 | joined[0], kind="stable")
    bounds = np.append(0, np.bincount(regions, minlength=len(starts)).cumsum())
    return PatchReads(bounds, *(column[order] for column in joined))


def _control_rates(control: Reads, chrom: str, strand: Array, positions: Array) -> Array:
    """The highest of several windows. The narrowest follows one strand, as a peak in the control does."""
    first, last = np.searchsorted(
        strand, (positions + np.array([[-1], [1]]) * _STRAND_WINDOW // 2).astype(np.int32)
    )
    wider = [
        _least_rate(control.count(chrom, positions - size // 2, positions + size // 2), size)
        for size in _CONTROL_WINDOWS
    ]
    return np.max([2 * _least_rate(last - first, _STRAND_WINDOW), *wider], axis=0)


def _own_rates(replicate: Replicate, chrom: str, starts: Array, ends: Array) -> Array:
    """Without a control: the quieter of a region's two sides, which follows changes in copy number."""
    size = _OWN_WINDOW // 2
    sides = [
        replicate.reads.count(chrom, first, first + size)
        for first in (starts - REACH - size, ends + REACH)
    ]
    return _least_rate(np.minimum(*sides), size)


def _least_rate(counts: Array, size: int) -> Array:
    """One standard error low: the largest of several noisy rates would otherwise run high."""
    return (counts - np.sqrt(counts)) / size

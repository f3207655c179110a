"""Drop the copies that PCR made, and keep the reads that coincide by chance."""

from dataclasses import replace

import numpy as np

from epibind.analysis.peaks.noise import poisson_limit
from epibind.genome.axis import GenomeAxis
from epibind.genome.reads import ReadKind, Reads
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

_NEIGHBOURHOOD = 10
"""Even a ChIP-exo peak is as wide as this to either side, and a PCR tower is not."""

_DENSITY_REACH = 25
"""The density of reads is nearly even this far to either side, also within a ChIP-seq peak."""

_READS_TO_JUDGE = 50_000
_PLACES_PER_BASE = 1.6
"""Two strands, four fifths of which can be mapped."""


def without_duplicates(
    unflagged: Reads, flagged: Reads, axis: GenomeAxis, fixed_cap: int | None
) -> Reads:
    """Keep the flagged reads that chance explains, and then cap the reads on each base.

    A base keeps what chance allows plus as many reads as its neighbours hold, or else `fixed_cap`.
    """
    total = len(unflagged) + len(flagged)
    reads = _with_chance_duplicates(unflagged, flagged) if len(flagged) else unflagged
    if fixed_cap:
        limit, reach = fixed_cap, 0
    else:
        covered = (axis.ends - axis.starts)[reads.count(axis.starts, axis.ends) > 0].sum()
        limit = int(poisson_limit(len(reads) / covered / _PLACES_PER_BASE, 1e-7))
        reach = _NEIGHBOURHOOD
    offsets = [[_capped(part, limit, reach) for part in stretch] for stretch in reads.offsets]
    kept = sum(len(part) for stretch in offsets for part in stretch)
    return replace(reads, offsets=offsets, duplicates=total - kept)


def _with_chance_duplicates(unflagged: Reads, flagged: Reads) -> Reads:
    """Restore flagged reads in proportion to the chance that each is a molecule of its own.

    Where m molecules are expected per place, an occupied place has m / (1 - exp(-m)) of them, and
    `copies` times as many reads. All but one of each are flagged.
    """
    collisions = _collision_chances(unflagged.lengths)
    everything = [
        [np.sort(np.concatenate(parts)) for parts in zip(*stretches, strict=True)]
        for stretches in zip(unflagged.offsets, flagged.offsets, strict=True)
    ]
    total = len(unflagged) + len(flagged)
    step = -(-total // _READS_TO_JUDGE)
    sampled = [
        collisions[kind] * _densities(part, part[::step])
        for stretch in everything
        for kind, part in enumerate(stretch)
    ]
    copies = _copies_per_molecule(np.concatenate(sampled), len(unflagged) / total)
    offsets = [list(stretch) for stretch in unflagged.offsets]
    for stretch, kind in np.ndindex(len(offsets), len(ReadKind)):
        doubtful = flagged.offsets[stretch][kind]
        densities = collisions[kind] * _densities(everything[stretch][kind], doubtful)
        molecules = _molecules_if_occupied(densities / copies)
        chances = (molecules - 1) / (copies * molecules - 1)
        restored = np.diff(np.rint(chances.cumsum()), prepend=0) > 0
        offsets[stretch][kind] = np.sort(np.append(offsets[stretch][kind], doubtful[restored]))
    return replace(unflagged, offsets=offsets)


def _collision_chances(lengths: Array) -> Array:
    """Return by kind the chance that two reads on one base look like copies.

    Pairs must also agree in length and strand.
    """
    shares = lengths / np.maximum(lengths.sum(axis=1, keepdims=True), 1)
    chances = (shares**2).sum(axis=1) / 2
    chances[: ReadKind.SHORT_PAIR] = 1
    return chances


def _densities(offsets: Array, at: Array) -> Array:
    """Return the reads per base beside each of some offsets, leaving out its own base."""
    return (_within(offsets, at, _DENSITY_REACH) - _within(offsets, at, 0)) / (2 * _DENSITY_REACH)


def _within(offsets: Array, at: Array, reach: int) -> Array:
    return offsets.searchsorted(at + reach, "right") - offsets.searchsorted(at - reach)


def _molecules_if_occupied(expected: Array) -> Array:
    positive = np.maximum(expected, 1e-6)
    return positive / -np.expm1(-positive)


def _copies_per_molecule(densities: Array, unflagged_share: float) -> float:
    """Find by bisection the mean number of copies that predicts the share of unflagged reads."""
    low, high = 1.0, 1 / unflagged_share
    for _ in range(20):
        copies = (low + high) / 2
        if np.mean(1 / (copies * _molecules_if_occupied(densities / copies))) > unflagged_share:
            low = copies
        else:
            high = copies
    return high


def _capped(offsets: Array, limit: int, reach: int) -> Array:
    towers = np.unique(offsets[limit:][offsets[limit:] == offsets[:-limit]])
    if not len(towers):
        return offsets
    firsts, heights = offsets.searchsorted(towers), _within(offsets, towers, 0)
    allowed = np.minimum(heights, limit + _within(offsets, towers, reach) - heights)
    return np.delete(offsets, expand_ranges(firsts + allowed, firsts + heights)[0])

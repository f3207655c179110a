"""Replicates with their duplicates capped, and the rate of their background reads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import pdtrc

from epibind.genome.reads import Reads
from epibind.runtime.jit import Array, kernel

SWELL = 200
"""The width over which real noise rises and falls, such as that of open chromatin."""

_NEIGHBOURHOOD = 10
_READS_PER_BIN = 40


@dataclass(frozen=True, eq=False)
class Replicate:
    name: str
    condition: str
    reads: Reads
    control: Reads | None = None


class Noise(NamedTuple):
    """Reads per base, both strands together, outside enriched bins."""

    rates: Array
    control_rates: Array
    mappable: float
    clumping: float
    """The squared coefficient of variation of the noise from one `SWELL` to the next."""


def poisson_limit(mean: float, p_value: float) -> int:
    """The least count, from 1, that is exceeded at most this often."""
    counts = np.arange(1, int(mean + 10 * np.sqrt(mean) + 20))
    return int(counts[np.argmax(pdtrc(counts, mean) <= p_value)])


def without_duplicates(reads: Reads, lengths: Mapping[str, int], fixed: int | None) -> Reads:
    """A base keeps what chance allows plus as many reads as its neighbours hold, or a fixed number.

    A PCR tower stands alone, and a ChIP-exo peak does not.
    """
    covered = sum(lengths[chrom] for chrom in reads.contigs)
    limit, reach = (
        (fixed, 0) if fixed else (poisson_limit(len(reads) / covered / 1.6, 1e-7), _NEIGHBOURHOOD)
    )
    contigs = {
        chrom: (_capped(forward, limit, reach), _capped(reverse, limit, reach))
        for chrom, (forward, reverse) in reads.contigs.items()
    }
    return replace(reads, contigs=contigs)


def measure_noise(replicates: list[Replicate], lengths: Mapping[str, int]) -> Noise:
    """The ratio of a replicate's rate to its control's is the control's scale, as in NCIS."""
    libraries = [r.reads for r in replicates] + [r.control or r.reads for r in replicates]
    occupied = (
        sum(
            len(np.unique(np.concatenate(replicates[0].reads.on(c))[::10] >> 17))
            for c in replicates[0].reads.contigs
        )
        << 17
    )
    total = sum(len(replicate.reads) for replicate in replicates)
    size = int(np.clip(_READS_PER_BIN * min(occupied, sum(lengths.values())) / total, 200, 50_000))
    counts = np.hstack(
        [
            _binned(libraries, chrom, length, size)
            for chrom, length in lengths.items()
            if any(chrom in r.reads.contigs for r in replicates)
        ]
    )
    pooled = counts[: len(replicates)].sum(axis=0)
    mappable = pooled > 0
    quiet = mappable & (pooled <= poisson_limit(float(np.median(pooled[mappable])), 1e-3))
    rates = (counts[:, quiet].sum(axis=1) + 1) / (quiet.sum() * size)
    return Noise(
        rates[: len(replicates)],
        rates[len(replicates) :],
        float(mappable.sum() * size),
        _clumping(replicates, lengths, rates[: len(replicates)].sum()),
    )


def _clumping(replicates: list[Replicate], lengths: Mapping[str, int], rate: float) -> float:
    """Two nearby windows share their reads binomially if noise is Poisson, however they are chosen.

    So pairs that may hold an event can be left out, and slow changes such as copy number cancel.
    """
    chrom = max(lengths, key=lambda name: sum(len(r.reads.on(name)[0]) for r in replicates))
    counts = _binned([r.reads for r in replicates], chrom, lengths[chrom], SWELL).sum(axis=0)
    left, right = counts[:-3], counts[3:]
    quiet = left + right <= poisson_limit(2 * SWELL * rate, 1e-6)
    left, right = left[quiet], right[quiet]
    return max(
        float(((left - right) ** 2 - left - right).sum() / (2 * (left * right).sum() + 100)), 1e-6
    )


def _binned(libraries: list[Reads], chrom: str, length: int, size: int) -> Array:
    edges = np.arange(0, length + size, size)
    return np.array([reads.count(chrom, edges[:-1], edges[1:]) for reads in libraries], np.int32)


@kernel
def _capped(positions: Array, limit: int, reach: int) -> Array:
    kept, count, at, low, high = np.empty_like(positions), 0, 0, 0, 0
    while at < len(positions):
        position, end = positions[at], at
        while end < len(positions) and positions[end] == position:
            end += 1
        allowed = end - at
        if allowed > limit:
            while positions[low] < position - reach:
                low += 1
            while high < len(positions) and positions[high] <= position + reach:
                high += 1
            allowed = min(allowed, limit + high - low - allowed)
        kept[count : count + allowed] = position
        count, at = count + allowed, end
    return kept[:count]

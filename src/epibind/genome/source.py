"""Where sequence comes from, and fetching many windows of it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol, cast, runtime_checkable

import numpy as np
import polars as pl

from epibind.genome.alphabet import PLAIN, UNMETHYLATED, Alphabet
from epibind.genome.contigs import canonical
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked

CHUNK = 1 << 21
"""The letters that one partition of a genome holds."""

_WORTH_READING_ACROSS = 1 << 14
"""A shorter gap between two windows takes less time to read than another call would."""


@runtime_checkable
class Genome(Protocol):
    @property
    def lengths(self) -> Mapping[str, int]: ...

    @property
    def alphabet(self) -> Alphabet: ...

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        """Give a new array of the letters of a stretch that lies within the contig."""
        ...


@runtime_checkable
class GenomeWithLevels(Protocol):
    def fetch_with_levels(self, chrom: str, start: int, end: int) -> tuple[Array, Array]:
        """Give the letters of `Genome.fetch`, and their `Sequences.level_codes`."""
        ...


@dataclass(frozen=True, eq=False)
class MemoryGenome:
    contigs: Mapping[str, Array]
    alphabet: Alphabet = PLAIN

    @cached_property
    def lengths(self) -> dict[str, int]:
        return {name: len(letters) for name, letters in self.contigs.items()}

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        return self.contigs[chrom][start:end].copy()


def fetch_windows(genome: Genome, windows: pl.DataFrame, step: str | None = None) -> Sequences:
    """Fetch a sequence per row, with levels under a methylome. What the genome lacks reads N.

    Given the name of a `step`, its progress is shown.
    """
    starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
    if len(windows) == 1 and windows["chrom"][0] in genome.lengths:
        return _fetch_sorted(genome, (windows["chrom"].to_list(), np.zeros(1, int), starts, ends))
    fetched = _blank(genome, ends - starts)
    if not len(rows := np.flatnonzero(_known(windows["chrom"], genome))):
        return fetched
    chroms = windows["chrom"].gather(rows).cast(pl.String)
    names = chroms.unique(maintain_order=True)
    contigs = chroms.cast(pl.Enum(names)).to_physical().to_numpy()
    # Along the contigs laid end to end, so that many small ones share a partition.
    origins = np.cumsum([0, *(genome.lengths[name] for name in names)])
    order = np.lexsort((starts[rows], contigs))
    rows, contigs = rows[order], contigs[order]
    breaks = np.flatnonzero(np.diff((origins[contigs] + starts[rows]) // CHUNK)) + 1
    groups, listed = np.split(rows, breaks), names.to_list()
    partitions = (
        (listed[numbers[0] : numbers[-1] + 1], numbers - numbers[0], starts[group], ends[group])
        for group, numbers in zip(groups, np.split(contigs, breaks), strict=True)
    )
    parts = ordered_map(partial(_fetch_sorted, genome), partitions)
    if step:
        parts = tracked(parts, step, len(groups))
    for group, part in zip(groups, parts, strict=True):
        fetched.fill(group, part)
    return fetched


def _blank(genome: Genome, lengths: Array) -> Sequences:
    with_levels = isinstance(genome, GenomeWithLevels)
    return Sequences.blank(lengths, genome.alphabet, with_levels=with_levels)


def _known(chroms: pl.Series, genome: Genome) -> Array:
    known = [name for name in chroms.unique().to_list() if name in genome.lengths]
    return chroms.cast(pl.String).is_in(known).fill_null(False).to_numpy()


def _fetch_sorted(genome: Genome, partition: tuple[list[str], Array, Array, Array]) -> Sequences:
    """Windows that lie close together are read as one stretch."""
    names, contigs, starts, ends = partition
    apart = (starts[1:] - ends[:-1] > _WORTH_READING_ACROSS) | (contigs[1:] != contigs[:-1])
    firsts = np.append(0, np.flatnonzero(apart) + 1)
    lows, highs = starts[firsts], np.maximum.reduceat(ends, firsts)
    stretches = _blank(genome, highs - lows)
    shifts = stretches.starts - lows
    for contig, low, high, shift in np.column_stack(
        [contigs[firsts], lows, highs, shifts]
    ).tolist():
        first, last = max(low, 0), min(high, genome.lengths[names[contig]])
        if first >= last:
            continue
        span, stretch = slice(first + shift, last + shift), (names[contig], first, last)
        if stretches.level_codes is None:
            stretches.letters[span] = genome.fetch(*stretch)
        else:
            fetched = cast(GenomeWithLevels, genome).fetch_with_levels(*stretch)
            stretches.letters[span], stretches.level_codes[span] = fetched
    if len(firsts) == len(starts):
        return stretches
    shifts = np.repeat(shifts, np.diff(firsts, append=len(starts)))
    return stretches.stretches(starts + shifts, ends + shifts)


def fingerprint(genome: Genome) -> str:
    """Make a checksum of contig lengths and sampled sequence, blind to case, order and aliases."""
    contigs = sorted(genome.lengths, key=canonical)
    sampled = set(sorted(contigs, key=genome.lengths.__getitem__)[-50:])
    checksum = 0
    for chrom in contigs:
        length = genome.lengths[chrom]
        checksum = zlib.crc32(f"{canonical(chrom)}:{length}".encode(), checksum)
        for start in range(0, length, length // 8 + 1) if chrom in sampled else ():
            letters = genome.fetch(chrom, start, min(start + 1000, length))
            checksum = zlib.crc32(UNMETHYLATED[letters].tobytes(), checksum)
    return f"{checksum:08x}"

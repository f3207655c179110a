"""Where sequence comes from, and fetching many windows of it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Protocol, runtime_checkable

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


class Stretches(NamedTuple):
    """Stretches that lie within their contigs and are not empty, and where each is to go."""

    chroms: list[str]
    starts: Array
    ends: Array
    targets: Array


@runtime_checkable
class BulkGenome(Protocol):
    def fill(self, letters: Array, stretches: Stretches) -> None:
        """Put many stretches' letters at their targets, in far less time than `fetch` would."""
        ...


@runtime_checkable
class GenomeWithLevels(Protocol):
    @property
    def plain(self) -> Genome: ...

    def mark(self, letters: Array, stretches: Stretches) -> Array:
        """Write M and H into the plain stretches, and give their `Sequences.level_codes`."""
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
    if not len(rows := np.flatnonzero(_known(windows["chrom"], genome))):
        return _blank(genome, ends - starts)
    chroms = windows["chrom"].gather(rows).cast(pl.String)
    names = chroms.unique(maintain_order=True)
    contigs = chroms.cast(pl.Enum(names)).to_physical().to_numpy()
    # Along the contigs laid end to end, so that many small ones share a partition.
    origins = np.cumsum([0, *(genome.lengths[name] for name in names)])
    order = np.lexsort((starts[rows], contigs))
    rows, contigs = rows[order], contigs[order]
    places, listed = origins[contigs] + starts[rows], names.to_list()
    if places[-1] - places[0] < 2 * CHUNK and np.array_equal(rows, np.arange(len(windows))):
        return _fetch_sorted(genome, (listed, contigs, starts, ends))
    read = np.diff(places, prepend=places[0]).clip(0, (ends - starts)[rows] + _WORTH_READING_ACROSS)
    breaks = np.flatnonzero(np.diff(read.cumsum() // CHUNK)) + 1
    groups, fetched = np.split(rows, breaks), _blank(genome, ends - starts)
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
    stretches = Sequences.blank(highs - lows, genome.alphabet)
    shifts = stretches.starts - lows
    lengths = np.array([genome.lengths[name] for name in names])[contigs[firsts]]
    lows, highs = np.maximum(lows, 0, dtype=np.int64), np.minimum(highs, lengths)
    kept = lows < highs
    chroms = [names[contig] for contig in contigs[firsts][kept].tolist()]
    wanted = Stretches(chroms, lows[kept], highs[kept], (lows + shifts)[kept])
    if isinstance(genome, GenomeWithLevels):
        fill(genome.plain, stretches.letters, wanted)
        stretches = replace(stretches, level_codes=genome.mark(stretches.letters, wanted))
    else:
        fill(genome, stretches.letters, wanted)
    if len(firsts) == len(starts):
        return stretches
    shifts = np.repeat(shifts, np.diff(firsts, append=len(starts)))
    return stretches.stretches(starts + shifts, ends + shifts)


def fill(genome: Genome, letters: Array, stretches: Stretches) -> None:
    if isinstance(genome, BulkGenome):
        genome.fill(letters, stretches)
        return
    for chrom, (start, end, target) in zip(
        stretches.chroms, np.column_stack(stretches[1:]).tolist(), strict=True
    ):
        letters[target : target + end - start] = genome.fetch(chrom, start, end)


def fingerprint(genome: Genome) -> str:
    """Make a checksum of contig lengths and sampled sequence, blind to case, order and aliases."""
    lengths, aliases = genome.lengths, {chrom: canonical(chrom) for chrom in genome.lengths}
    contigs = sorted(lengths, key=aliases.__getitem__)
    sampled = set(sorted(contigs, key=lengths.__getitem__)[-50:])
    parts = []
    for chrom in contigs:
        length = lengths[chrom]
        parts.append(f"{aliases[chrom]}:{length}".encode())
        for start in range(0, length, length // 8 + 1) if chrom in sampled else ():
            letters = genome.fetch(chrom, start, min(start + 1000, length))
            parts.append(UNMETHYLATED[letters].tobytes())
    return f"{zlib.crc32(b''.join(parts)):08x}"

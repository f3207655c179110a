"""Where sequence comes from, and fetching many windows of it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol, runtime_checkable

import numpy as np
import polars as pl

from epibind.genome.alphabet import PLAIN, UNMETHYLATED, Alphabet, N
from epibind.genome.contigs import canonical
from epibind.genome.intervals import by_contig
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map

CHUNK = 1 << 21
"""The letters that one partition of a genome holds."""

_WORTH_READING_ACROSS = 1 << 16


@runtime_checkable
class Genome(Protocol):
    @property
    def lengths(self) -> Mapping[str, int]: ...

    @property
    def alphabet(self) -> Alphabet: ...

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        """A new array of the letters of a stretch that lies within the contig."""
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


def fetch_windows(genome: Genome, windows: pl.DataFrame) -> Sequences:
    """One sequence per row. Whatever the genome does not hold reads N."""
    starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
    if len(windows) == 1 and windows["chrom"][0] in genome.lengths:
        return _fetch_sorted(genome, (windows["chrom"][0], starts, ends))
    fetched = Sequences.blank(ends - starts, genome.alphabet)
    groups, partitions = [], []
    for chrom, rows in by_contig(windows):
        if chrom in genome.lengths:
            rows = rows[np.argsort(starts[rows], kind="stable")]
            for group in np.split(rows, np.flatnonzero(np.diff(starts[rows] // CHUNK)) + 1):
                groups.append(group)
                partitions.append((chrom, starts[group], ends[group]))
    parts = ordered_map(partial(_fetch_sorted, genome), partitions)
    for rows, part in zip(groups, parts, strict=True):
        fetched.fill(rows, part)
    return fetched


def _fetch_sorted(genome: Genome, partition: tuple[str, Array, Array]) -> Sequences:
    chrom, starts, ends = partition
    length, parts = genome.lengths[chrom], []
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > _WORTH_READING_ACROSS) + 1
    for near_starts, near_ends in zip(
        np.split(starts, breaks), np.split(ends, breaks), strict=True
    ):
        first, last = max(int(near_starts[0]), 0), min(int(near_ends.max()), length)
        letters = genome.fetch(chrom, first, last) if first < last else np.full(1, N, np.uint8)
        parts.append(
            Sequences.cut(letters, near_starts - first, near_ends - first, genome.alphabet)
        )
    return Sequences.concatenate(parts)


def fingerprint(genome: Genome) -> str:
    """A checksum of contig lengths and sampled sequence, blind to case, order and aliases."""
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

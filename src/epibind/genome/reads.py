"""Aligned reads, reduced to one position each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from epibind.genome.contigs import ContigNames
from epibind.genome.intervals import by_contig, overlap_counts
from epibind.runtime.errors import GenomeMismatch, InputError
from epibind.runtime.jit import Array

_LAST = np.iinfo(np.int32).max
_NONE = np.empty(0, np.int32)


class ReadSource(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def contig_lengths(self) -> Mapping[str, int]:
        """As its header states them, if it has one."""
        ...

    def batches(self) -> Iterator[pl.DataFrame]:
        """chrom, start, end, reverse and paired. A pair is one row: its fragment, on read 1's strand.

        A track of cuts has chrom, start, end and value instead.
        """
        ...


@dataclass(frozen=True, eq=False)
class Reads:
    contigs: Mapping[str, tuple[Array, Array]]
    """Sorted positions on the forward and the reverse strand."""
    paired: bool = False
    """Whether the positions are the middles of pairs."""
    elsewhere: int = 0
    """Reads on contigs that the genome lacks."""

    def __len__(self) -> int:
        return sum(len(strand) for strands in self.contigs.values() for strand in strands)

    def on(self, chrom: str) -> tuple[Array, Array]:
        return self.contigs.get(chrom, (_NONE, _NONE))

    def count(self, chrom: str, starts: Array, ends: Array) -> Array:
        limits = np.minimum(np.maximum([starts, ends], 0), _LAST).astype(np.int32)
        forward, reverse = self.on(chrom)
        before = forward.searchsorted(limits) + reverse.searchsorted(limits)
        return before[1] - before[0]


def check_header(source: ReadSource, lengths: Mapping[str, int]) -> None:
    """A genome may be a short excerpt of the one that the reads were aligned to, but not another."""
    names = ContigNames(lengths)
    shared = names.mapping(source.contig_lengths)
    if source.contig_lengths and not shared:
        raise names.none_shared(source.contig_lengths, source.name)
    for name, own in shared.items():
        stated = source.contig_lengths[name]
        if (
            stated != lengths[own] > stated / 2 and stated > 100_000
        ):  # mitochondria vary within builds
            raise GenomeMismatch(
                f"its {name} has {stated:,} bases, and the genome's has {lengths[own]:,}. Give the "
                "genome build that the reads were aligned to.",
                source.name,
            )


class Placement:
    """Sorts a source's rows by the genome's contigs, and then says whether they fit it.

    Without a genome, any contig will do.
    """

    def __init__(self, source: ReadSource, lengths: Mapping[str, int] | None) -> None:
        self._source, self._lengths, self._names = source, lengths, ContigNames(lengths or ())
        self._unknown: dict[str, int] = {}
        self._used = self._beyond = 0

    def rows(self, batch: pl.DataFrame, positions: Array) -> Iterator[tuple[str, Array]]:
        for name, rows in by_contig(batch):
            if (chrom := self._names.resolve(name) if self._lengths else name) is None:
                self._unknown[name] = self._unknown.get(name, 0) + len(rows)
                continue
            inside = rows[positions[rows] < self._lengths[chrom]] if self._lengths else rows
            self._used += len(inside)
            self._beyond += len(rows) - len(inside)
            yield chrom, inside

    def finish(self) -> int:
        """The number of rows on contigs that the genome lacks."""
        name, used, beyond = self._source.name, self._used, self._beyond
        if self._unknown and not used + beyond:
            raise self._names.none_shared(self._unknown, name)
        if not used + beyond:
            raise InputError(
                "it holds no usable read. Is it empty, unaligned, or all below --min-mapq?", name
            )
        if (beyond > max(used / 1000, 10) and not self._source.contig_lengths) or not used:
            raise GenomeMismatch(
                f"{beyond:,} reads lie past the end of their contig. Give the genome build that "
                "they were aligned to.",
                name,
            )
        return sum(self._unknown.values())


def collect_reads(
    sources: Iterable[ReadSource],
    lengths: Mapping[str, int],
    blacklist: pl.DataFrame | None,
    midpoints: bool,
) -> Reads:
    """Each read's 5' end or, with `midpoints`, each pair's middle, which lies nearer its event."""
    parts: dict[str, tuple[list[Array], list[Array]]] = {}
    paired = elsewhere = 0
    for source in sources:
        placement = Placement(source, lengths)
        for batch in source.batches():
            start, end, reverse, is_pair = (
                batch[name].to_numpy() for name in ("start", "end", "reverse", "paired")
            )
            positions = np.where(reverse, end - 1, start)
            if midpoints and is_pair.any():
                positions = np.where(is_pair, (start + end - reverse) // 2, positions)
            for chrom, rows in placement.rows(batch, positions):
                for strand, part in enumerate(parts.setdefault(chrom, ([], []))):
                    part.append(positions[rows[reverse[rows] == strand]].astype(np.int32))
                paired += int(is_pair[rows].sum())
        elsewhere += placement.finish()
    contigs = {}
    for chrom in list(parts):
        forward, reverse = (np.sort(np.concatenate(strand)) for strand in parts.pop(chrom))
        if blacklist is not None and len(own := blacklist.filter(chrom=chrom)):
            banned = own["start"].to_numpy(), own["end"].to_numpy()
            forward, reverse = (
                at[overlap_counts((at, at + 1), banned) == 0] for at in (forward, reverse)
            )
        contigs[chrom] = forward, reverse
    return Reads(contigs, midpoints and 2 * paired > len(Reads(contigs)), elsewhere)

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

_NONE = np.empty(0, np.int32)


class ReadSource(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def contig_lengths(self) -> Mapping[str, int]:
        """As its header states them, if it has one."""
        ...

    def batches(self) -> Iterator[pl.DataFrame]:
        """chrom, start, end, reverse and paired. A pair is one row: its fragment, on read 1's strand."""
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
        limits = np.array([starts, ends]).clip(0, np.iinfo(np.int32).max).astype(np.int32)
        first, last = np.sum([np.searchsorted(strand, limits) for strand in self.on(chrom)], axis=0)
        return last - first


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
        own_pairs, own_elsewhere = _collect(source, lengths, midpoints, parts)
        paired, elsewhere = paired + own_pairs, elsewhere + own_elsewhere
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


def _collect(
    source: ReadSource,
    lengths: Mapping[str, int],
    midpoints: bool,
    parts: dict[str, tuple[list[Array], list[Array]]],
) -> tuple[int, int]:
    names, unknown = ContigNames(lengths), dict[str, int]()
    used = beyond = paired = 0
    for batch in source.batches():
        start, end, reverse, is_pair = (
            batch[name].to_numpy() for name in ("start", "end", "reverse", "paired")
        )
        positions = np.where(reverse, end - 1, start)
        if midpoints and is_pair.any():
            positions = np.where(is_pair, (start + end - reverse) // 2, positions)
        for name, rows in by_contig(batch):
            if (chrom := names.resolve(name)) is None:
                unknown[name] = unknown.get(name, 0) + len(rows)
                continue
            inside = rows[positions[rows] < lengths[chrom]]
            for strand, part in enumerate(parts.setdefault(chrom, ([], []))):
                part.append(positions[inside[reverse[inside] == strand]].astype(np.int32))
            used, beyond, paired = (
                used + len(inside),
                beyond + len(rows) - len(inside),
                paired + is_pair[inside].sum(),
            )
    if unknown and not used + beyond:
        raise names.none_shared(unknown, source.name)
    if not used + beyond:
        raise InputError(
            "it holds no usable read. Is it empty, unaligned, or all below --min-mapq?", source.name
        )
    if (beyond > max(used / 1000, 10) and not source.contig_lengths) or not used:
        raise GenomeMismatch(
            f"{beyond:,} reads lie past the end of their contig. Give the genome build that they "
            "were aligned to.",
            source.name,
        )
    return int(paired), sum(unknown.values())

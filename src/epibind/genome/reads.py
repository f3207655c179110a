"""Aligned reads, reduced to one position each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise, starmap
from typing import Protocol

import numpy as np
import polars as pl

from epibind.genome.axis import STRETCH_BITS, GenomeAxis
from epibind.genome.contigs import ContigNames
from epibind.genome.intervals import by_contig, merged
from epibind.genome.placement import ContigTally, left_out
from epibind.runtime.errors import GenomeMismatch, InputError
from epibind.runtime.jit import Array, kernel


class ReadSource(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def contig_lengths(self) -> Mapping[str, int]:
        """As its header states them, if it has one."""
        ...

    def batches(self) -> Iterator[pl.DataFrame]:
        """chrom, start, end, reverse and paired. A pair is one row: its fragment, on read 1's strand.

        Alignments also have duplicate, their flag. A track of cuts has chrom, start, end and value.
        """
        ...


class ReadKind(IntEnum):
    """Reads of one kind share a distribution around the site that they come from."""

    FORWARD = 0
    REVERSE = 1
    SHORT_PAIR = 2
    NUCLEOSOMAL_PAIR = 3
    LONG_PAIR = 4


PAIR_LIMITS = (120, 250)
"""Fragments from the first length up can wrap a nucleosome, and from the second up, more."""

_LONGEST_COUNTED = 2000
"""Longer fragments are tallied with those of this length."""


@dataclass(frozen=True, eq=False)
class Reads:
    """A single read stands at its 5' end, and a pair at its middle."""

    offsets: list[list[Array]]
    """By stretch of the `GenomeAxis` and by kind, the sorted offsets, as uint32."""
    lengths: Array
    """By kind, how many of the reads or fragments in the files have each length."""
    elsewhere: int = 0
    """Reads on contigs that the genome lacks."""
    spiked: int = 0
    """Reads on the contigs of a spike-in."""
    blacklisted: int = 0
    outside_size_range: int = 0
    duplicates: int = 0
    """How many were dropped as such."""

    def __len__(self) -> int:
        return int(self.by_kind.sum())

    @cached_property
    def by_kind(self) -> Array:
        return np.array([[len(part) for part in stretch] for stretch in self.offsets]).sum(axis=0)

    @property
    def kinds(self) -> list[ReadKind]:
        return [kind for kind in ReadKind if self.by_kind[kind]]

    @property
    def paired(self) -> bool:
        return 2 * int(self.by_kind[ReadKind.SHORT_PAIR :].sum()) > len(self)

    def mean_length(self, kinds: Sequence[ReadKind] = tuple(ReadKind)) -> float:
        tally = self.lengths[list(kinds)].sum(axis=0)
        return float(tally @ np.arange(len(tally)) / max(tally.sum(), 1))

    def count(self, starts: Array, ends: Array, kinds: Iterable[ReadKind] | None = None) -> Array:
        """Count the reads between places, of any shape. Each window lies within one stretch."""
        counts, wanted = np.zeros(starts.size, np.int64), list(kinds or self.kinds)
        lows, highs = (np.array(each, np.int64).ravel() for each in (starts, ends))
        stretches = lows >> STRETCH_BITS
        firsts = np.flatnonzero(np.diff(stretches, prepend=-1))
        for first, last in pairwise([*firsts, len(counts)]):
            rows, stretch = slice(first, last), stretches[first]
            for kind in wanted:
                offsets, origin = self.offsets[stretch][kind], stretch << STRETCH_BITS
                _add_ranks(offsets, origin, highs[rows], 1, counts[rows])
                _add_ranks(offsets, origin, lows[rows], -1, counts[rows])
        return counts.reshape(starts.shape)


def check_header(source: ReadSource, lengths: Mapping[str, int]) -> None:
    """Refuse another genome than the reads were aligned to, though not a short excerpt of it."""
    if not source.contig_lengths:
        return
    for name, chrom in ContigNames(lengths).shared(source.contig_lengths, source.name).items():
        stated = source.contig_lengths[name]
        if (
            stated != lengths[chrom] > stated / 2 and stated > 100_000
        ):  # mitochondria vary within builds
            raise GenomeMismatch(
                f"its {name} has {stated:,} bases, and the genome's has {lengths[chrom]:,}. Give the "
                "genome build that the reads were aligned to.",
                source.name,
            )


class Placement:
    """Sorts a source's rows by the genome's contigs, and then says whether they fit it.

    Without a genome, any contig will do.
    """

    def __init__(
        self,
        source: ReadSource,
        lengths: Mapping[str, int] | None,
        numbers: Mapping[str, int] | None = None,
    ) -> None:
        self._source, self._lengths = source, lengths
        self._tally = ContigTally(lengths or (), source.name, "reads")
        self._used = self._beyond = 0
        self.numbers = dict(numbers or {})
        """Each contig's number. Those that were not given are numbered as they come."""

    def rows(self, batch: pl.DataFrame, positions: Array) -> Iterator[tuple[str, Array]]:
        """Yield each contig with the numbers of the rows that lie on it."""
        for name, rows in by_contig(batch):
            if (chrom := self._tally.resolve(name, len(rows)) if self._lengths else name) is None:
                continue
            inside = rows[positions[rows] < self._lengths[chrom]] if self._lengths else rows
            self._used += len(inside)
            self._beyond += len(rows) - len(inside)
            yield chrom, inside

    def contigs(self, batch: pl.DataFrame, positions: Array) -> Array:
        """Return the number of each row's contig, or -1 if the row lies on none."""
        runs = batch["chrom"].cast(pl.String).rle().struct.unnest()
        totals = runs.group_by("value", maintain_order=True).sum()
        found = np.array([*starmap(self._number_and_length, totals.rows())], np.int64)
        distinct = runs["value"].cast(pl.Enum(totals["value"])).to_physical().to_numpy()
        (numbers, lengths), sizes = found[distinct].T, runs["len"].to_numpy()
        contigs, outside = (
            numbers.astype(np.int32).repeat(sizes),
            positions >= lengths.repeat(sizes),
        )
        contigs[outside] = -1
        self._used += len(contigs) - int(outside.sum())
        self._beyond += int(outside.sum()) - int(sizes[numbers < 0].sum())
        return contigs

    def _number_and_length(self, name: str, rows: int) -> tuple[int, int]:
        if not self._lengths:
            return self.numbers.setdefault(name, len(self.numbers)), np.iinfo(np.int64).max
        if (chrom := self._tally.resolve(name, rows)) is None:
            return -1, -1
        return self.numbers.setdefault(chrom, len(self.numbers)), self._lengths[chrom]

    def finish(self) -> int:
        """Refuse a source that does not fit, or count its rows on contigs that the genome lacks."""
        name, used, beyond = self._source.name, self._used, self._beyond
        elsewhere = self._tally.finish()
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
        left_out(beyond, used + beyond, "reads", "lie past the end of their contig", name)
        return elsewhere


def on_contigs(batch: pl.DataFrame, patterns: Sequence[str]) -> pl.Series:
    """Say for each row whether its contig matches one of some shell patterns, such as `dm6_*`."""
    chroms = batch["chrom"].cast(pl.String)
    names = [name for name in chroms.unique() if any(fnmatchcase(name, each) for each in patterns)]
    return chroms.is_in(names)


def collect_reads(
    sources: Iterable[ReadSource],
    axis: GenomeAxis,
    *,
    blacklist: pl.DataFrame | None = None,
    exo: bool = False,
    size_range: tuple[int, int] | None = None,
    spike_in_contigs: Sequence[str] = (),
) -> tuple[Reads, Reads]:
    """Return the reads that are not flagged as duplicates, and those that are.

    With `exo`, flags are ignored, and a pair is read 1 alone. `size_range` holds the least and the
    greatest length of a pair.
    """
    cells = axis.stretches * len(ReadKind)
    parts: list[list[Array]] = [[np.empty(0, np.uint32)] for _ in range(2 * cells)]
    lengths = np.zeros((len(ReadKind), _LONGEST_COUNTED + 1), np.int64)
    banned = _banned_limits(blacklist, axis)
    elsewhere = spiked = blacklisted = outside_size_range = 0
    for source in sources:
        placement = Placement(source, axis.lengths, axis.numbers)
        for rows in source.batches():
            batch = rows.filter(~on_contigs(rows, spike_in_contigs)) if spike_in_contigs else rows
            spiked += len(rows) - len(batch)
            if batch.is_empty():
                continue
            positions, kinds, sizes = _reduced(batch, exo)
            contigs = placement.contigs(batch, positions)
            places, kept = axis.starts[contigs] + positions, contigs >= 0
            if size_range is not None:
                unfit = batch["paired"].to_numpy() & (sizes != sizes.clip(*size_range))
                outside_size_range += int((kept & unfit).sum())
                kept &= ~unfit
            if len(banned):
                listed = np.searchsorted(banned, places, "right") % 2 == 1
                blacklisted += int((kept & listed).sum())
                kept &= ~listed
            tallied = kinds * lengths.shape[1] + np.minimum(sizes, _LONGEST_COUNTED)
            lengths += np.bincount(tallied[kept], minlength=lengths.size).reshape(lengths.shape)
            keys = (places >> STRETCH_BITS) * len(ReadKind) + kinds
            if not exo and "duplicate" in batch.columns:
                keys[batch["duplicate"].to_numpy()] += cells
            _distribute(places.astype(np.uint32)[kept], keys[kept], parts)
        elsewhere += placement.finish()
    # From the end, so that each stretch's pieces are freed as they are joined.
    joined = [np.sort(np.concatenate(parts.pop())) for _ in range(2 * cells)][::-1]
    offsets = [joined[at : at + len(ReadKind)] for at in range(0, 2 * cells, len(ReadKind))]
    return (
        Reads(
            offsets[: axis.stretches],
            lengths,
            elsewhere=elsewhere,
            spiked=spiked,
            blacklisted=blacklisted,
            outside_size_range=outside_size_range,
        ),
        Reads(offsets[axis.stretches :], lengths),
    )


def _reduced(batch: pl.DataFrame, exo: bool) -> tuple[Array, Array, Array]:
    """Return each row's position, kind and length."""
    start, end, reverse, paired = (
        batch[name].to_numpy() for name in ("start", "end", "reverse", "paired")
    )
    positions, kinds, sizes = (
        np.where(reverse, end - 1, start),
        reverse.astype(np.int64),
        end - start,
    )
    if not exo and paired.any():
        # An even length has two middles. The strand picks one, which keeps them symmetrical.
        positions = np.where(paired, (start + end - reverse) // 2, positions)
        classes = ReadKind.SHORT_PAIR + np.searchsorted(PAIR_LIMITS, sizes, "right")
        kinds = np.where(paired, classes, kinds)
    return positions, kinds, sizes


def _banned_limits(blacklist: pl.DataFrame | None, axis: GenomeAxis) -> Array:
    """Return the places where banned intervals start and end, in turn."""
    if blacklist is None:
        return np.empty(0, np.int64)
    banned = merged(blacklist.filter(pl.col("chrom").is_in(axis.names.implode())))
    limits = [axis.places(banned["chrom"], banned[side].to_numpy()) for side in ("start", "end")]
    return np.sort(np.concatenate(limits))


def _distribute(values: Array, keys: Array, parts: list[list[Array]]) -> None:
    """Append to each key's part its values."""
    narrow = keys.astype(np.min_scalar_type(len(parts)))  # which NumPy sorts in linear time
    ordered, counts = values[np.argsort(narrow, kind="stable")], np.bincount(narrow)
    ends = counts.cumsum()
    for key in np.flatnonzero(counts):
        parts[key].append(ordered[ends[key] - counts[key] : ends[key]].copy())


@kernel
def _add_ranks(offsets: Array, origin: int, places: Array, sign: int, totals: Array) -> None:
    """Add, with a sign, the number of offsets before each place.

    Each search gallops from the last, so places in order cost far less than a binary search each.
    """
    low = 0
    for row in range(len(places)):
        wanted, step = places[row] - origin, 4
        if low and offsets[low - 1] >= wanted:
            low, step = 0, len(offsets)
        while low + step < len(offsets) and offsets[low + step] < wanted:
            low, step = low + step, 2 * step
        high = min(low + step, len(offsets))
        while low < high:
            middle = (low + high) >> 1
            before = offsets[middle] < wanted
            low, high = middle + 1 if before else low, high if before else middle
        totals[row] += sign * low

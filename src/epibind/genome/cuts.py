"""Where a nuclease cut, counted by base."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from epibind.genome.contigs import ContigNames, canonical
from epibind.genome.intervals import by_contig, merged
from epibind.genome.reads import Placement, ReadSource
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

FORWARD, REVERSE, EITHER = range(3)
_LAST = np.iinfo(np.int32).max
_DEPTH_BLOCK = 50_000
_MOST_BASES_PER_ROW = 1000


class Layer(NamedTuple):
    """One file's cuts on one strand."""

    strand: int
    contigs: Mapping[str, tuple[Array, Array]]
    """Sorted, distinct positions, and their counts."""
    shift: int = 0
    """To be added to the positions."""


@dataclass(frozen=True, eq=False)
class Cuts:
    layers: list[Layer]
    assay: str = "dnase"
    inset: tuple[int, int] = (0, 0)
    """How far into a forward and a reverse read, from its 5' base, its cut is counted."""

    @cached_property
    def total(self) -> int:
        return sum(int(counts.sum()) for _, _, counts in self.parts())

    @cached_property
    def contigs(self) -> list[str]:
        return list(dict.fromkeys(chrom for layer in self.layers for chrom in layer.contigs))

    @cached_property
    def depth(self) -> float:
        """Cuts per kb in the median stretch that has any: blind to towers and missing contigs."""
        blocks = [np.zeros(0)]
        for chrom in self.contigs:
            sums = self.binned(chrom, 0, self.extent(chrom), _DEPTH_BLOCK)
            if canonical(chrom) != "m" or len(self.contigs) == 1:
                blocks.append(sums[sums > 0])
        return float(np.median(np.concatenate(blocks))) * 1000 / _DEPTH_BLOCK

    def parts(self) -> Iterator[tuple[str, Array, Array]]:
        """Contig, positions and counts, layer by layer."""
        for layer in self.layers:
            for chrom, (positions, counts) in layer.contigs.items():
                yield chrom, positions + layer.shift, counts

    def extent(self, chrom: str) -> int:
        """Just past the contig's last cut."""
        own = [layer for layer in self.layers if chrom in layer.contigs]
        return max(max(int(layer.contigs[chrom][0][-1]) + layer.shift, 0) + 1 for layer in own)

    def binned(self, chrom: str, start: int, end: int, step: int) -> Array:
        edges = np.append(np.arange(start, end, step), end)
        return self._sums(chrom, edges[:-1], edges[1:])

    def count(self, windows: pl.DataFrame) -> Array:
        starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
        counts = np.zeros(len(windows), np.int64)
        for chrom, rows in by_contig(windows):
            counts[rows] = self._sums(chrom, starts[rows], ends[rows])
        return counts

    def listed(self, windows: pl.DataFrame) -> tuple[Array, Array, Array]:
        """The place, count and strand of each cut base, with windows laid out as `Sequences` are."""
        starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
        shifts = np.cumsum(ends - starts + 1) - ends - 1
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int8))]
        for chrom, rows in by_contig(windows):
            for layer, first, last in self._ranges(chrom, starts[rows], ends[rows]):
                (positions, counts), (at, owners) = layer.contigs[chrom], expand_ranges(first, last)
                places = positions[at] + (shifts[rows] + layer.shift)[owners]
                found.append((places, counts[at], np.full(len(at), layer.strand, np.int8)))
        places, counts, strands = map(np.concatenate, zip(*found, strict=True))
        return places, counts, strands

    def along(self, windows: pl.DataFrame) -> Array:
        """Counts by base, with windows laid out as `Sequences` are."""
        places, counts, _ = self.listed(windows)
        return np.bincount(places, counts, int((windows["end"] - windows["start"] + 1).sum()))

    def within(self, regions: pl.DataFrame) -> Self:
        """A copy that is smaller for holding nothing else."""
        regions, layers = merged(regions), []
        starts, ends = regions["start"].to_numpy(), regions["end"].to_numpy()
        for layer in self.layers:
            contigs, alone = {}, replace(self, layers=[layer])
            for chrom, rows in by_contig(regions):
                for _, first, last in alone._ranges(chrom, starts[rows], ends[rows]):
                    if len(at := expand_ranges(first, last)[0]):
                        contigs[chrom] = layer.contigs[chrom][0][at], layer.contigs[chrom][1][at]
            layers.append(layer._replace(contigs=contigs))
        return replace(self, layers=layers)

    def renamed(self, names: ContigNames) -> Self:
        layers = [
            layer._replace(
                contigs={names.resolve(chrom) or chrom: own for chrom, own in layer.contigs.items()}
            )
            for layer in self.layers
        ]
        return replace(self, layers=layers)

    def _sums(self, chrom: str, starts: Array, ends: Array) -> Array:
        sums = np.zeros(len(starts), np.int64)
        for layer, first, last in self._ranges(chrom, starts, ends):
            low = first.min()
            counts = layer.contigs[chrom][1][low : last.max()]
            running = np.zeros(len(counts) + 1, np.int64)
            counts.cumsum(out=running[1:])
            sums += running[last - low] - running[first - low]
        return sums

    def _ranges(
        self, chrom: str, starts: Array, ends: Array
    ) -> Iterator[tuple[Layer, Array, Array]]:
        limits = np.maximum([starts, ends], 0)
        for layer in self.layers:
            if own := layer.contigs.get(chrom):
                first, last = own[0].searchsorted(
                    np.minimum(limits - layer.shift, _LAST).astype(np.int32)
                )
                yield layer, first, last


def collect_cuts(source: ReadSource, lengths: Mapping[str, int] | None) -> Cuts:
    """The 5' base of each read, both ends of each pair, or a track's counts."""
    placement = Placement(source, lengths)
    parts: list[dict[str, list[tuple[Array, Array]]]] = [{}, {}, {}]
    for batch in source.batches():
        for strand, table in _ends(batch, source.name):
            positions = table["start"].to_numpy()
            counts = table["value"].to_numpy() if "value" in table.columns else np.zeros(0)
            for chrom, rows in placement.rows(table, positions):
                if len(rows):
                    own = positions[rows].astype(np.int32), counts[rows] if len(counts) else counts
                    parts[strand].setdefault(chrom, []).append(own)
    placement.finish()
    return Cuts(
        [
            Layer(strand, {chrom: _tallied(part.pop(chrom)) for chrom in list(part)})
            for strand, part in enumerate(parts)
            if part
        ]
    )


def _ends(batch: pl.DataFrame, name: str) -> Iterable[tuple[int, pl.DataFrame]]:
    start, end, paired = pl.col("start"), pl.col("end"), pl.col("paired")
    if "value" in batch.columns:
        if (batch["end"] - batch["start"]).sum() > _MOST_BASES_PER_ROW * (len(batch) + 10_000):
            raise InputError("its rows are too long to be cuts. Give counts by base.", name)
        return [(EITHER, batch.with_columns(start=pl.int_ranges(start, end)).explode("start"))]
    one_base = paired & (end - start == 1)  # a cut without a strand
    forward, reverse = (paired & ~one_base | ~paired & (pl.col("reverse") == on) for on in (0, 1))
    return [
        (FORWARD, batch.filter(forward).select("chrom", start)),
        (REVERSE, batch.filter(reverse).select("chrom", start=end - 1)),
        (EITHER, batch.filter(one_base).select("chrom", start)),
    ]


def _tallied(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    positions, values = map(np.concatenate, zip(*parts, strict=True))
    if len(values):
        distinct, owners = np.unique(positions, return_inverse=True)
        counts = np.bincount(owners, values).clip(0, _LAST).astype(np.int64)
    else:
        distinct, counts = np.unique(positions, return_counts=True)
    return distinct, counts.astype(np.min_scalar_type(-counts.max() - 1))  # mostly one byte

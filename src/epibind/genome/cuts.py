"""Where a nuclease cut, counted by base."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from epibind.genome.contigs import ContigNames, canonical
from epibind.genome.intervals import merged
from epibind.genome.reads import Placement, ReadSource
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map
from epibind.stats.ranges import expand_ranges

FORWARD, REVERSE, EITHER = range(3)
_LARGEST_COUNT = np.iinfo(np.int32).max
_WHOLE_WINDOW = 1 << 40
"""A step that no window exceeds."""

_DEPTH_BLOCK = 50_000
"""Long enough to hold cuts in a shallow sample, and to even out its peaks."""

_MOST_BASES_PER_ROW = 1000
"""A track of cuts has rows of a base or a few. Rows this long on average are coverage."""

_TALLIED_AT_ONCE = 1_000_000
"""Counting takes several times the memory of the cuts counted, so they go in pieces."""


class CutBatch(NamedTuple):
    """Some cuts of one strand, as they were read."""

    contigs: Array
    positions: Array
    values: Array | None = None
    """A track's counts; reads count once each."""


class Layer(NamedTuple):
    """One file's cuts on one strand.

    The contigs lie end to end on one axis, so that a query costs the same however many there are.
    """

    strand: int
    numbers: Mapping[str, int]
    """Each contig's number, in the order of the axis."""
    origins: Array
    """Where each contig starts on the axis, and where the last one ends."""
    places: Array
    """The cut bases on the axis, sorted and distinct."""
    counts: Array
    shift: int = 0
    """To be added to every position."""

    @classmethod
    def tally(cls, strand: int, numbers: Mapping[str, int], batches: list[CutBatch]) -> Self:
        """Count the cuts on each base of the numbered contigs. `batches` is emptied."""
        lasts = np.full(len(numbers), -1, batches[0].positions.dtype)
        for batch in batches:
            np.maximum.at(lasts, batch.contigs, batch.positions)
        origins = np.append(0, (lasts + np.int64(1)).cumsum())
        filled = sum(len(batch.positions) for batch in batches)
        places = np.empty(filled, np.uint32 if origins[-1] < 2**32 else np.int64)
        values = [batch.values for batch in batches if batch.values is not None]
        while batches:
            contigs, positions, _ = batches.pop()
            places[filled - len(positions) : filled] = origins[contigs] + positions
            filled -= len(positions)
        return cls(strand, numbers, origins, *_tallied(places, values))

    def rows_before(self, places: Array) -> Array:
        """Count the cut bases before each place on the axis."""
        return self.places.searchsorted(places.astype(self.places.dtype))

    def located(self, rows: Array) -> pl.DataFrame:
        """Give the `chrom` and the `position`, shift included, of these cut bases."""
        places = self.places[rows].astype(np.int64)
        contigs = self.origins.searchsorted(places, side="right") - 1
        chroms = pl.Series(list(self.numbers), dtype=pl.String).gather(contigs)
        return pl.DataFrame(
            {"chrom": chroms, "position": places - self.origins[contigs] + self.shift}
        )


@dataclass(frozen=True, eq=False)
class Cuts:
    """A sample's cuts. Windows are tables of chrom, start and end, and may reach off a contig."""

    layers: list[Layer]
    assay: str = "dnase"
    inset: tuple[int, int] = (0, 0)
    """How far into a forward and a reverse read, from its 5' base, its cut is counted."""

    @cached_property
    def total(self) -> int:
        return sum(int(layer.counts.sum()) for layer in self.layers)

    @cached_property
    def extents(self) -> dict[str, int]:
        """Give the position just past each contig's last cut."""
        extents: dict[str, int] = {}
        for layer in self.layers:
            ends = (np.diff(layer.origins) + layer.shift).tolist()
            for chrom, end in zip(layer.numbers, ends, strict=True):
                extents[chrom] = max(extents.get(chrom, 1), end)
        return extents

    @property
    def contigs(self) -> list[str]:
        return list(self.extents)

    def covers(self, intervals: pl.DataFrame) -> Array:
        """Say for each interval whether its contig has any cut."""
        return intervals["chrom"].is_in(self.contigs).to_numpy()

    def spans(self) -> pl.DataFrame:
        """List each contig up to its last cut, and say which are `mitochondrial`."""
        table = {
            "chrom": pl.Series(self.contigs, dtype=pl.String),
            "end": pl.Series(list(self.extents.values()), dtype=pl.Int64),
            "mitochondrial": pl.Series(
                [canonical(name) == "m" for name in self.extents], dtype=pl.Boolean
            ),
        }
        return pl.DataFrame(table).with_columns(start=pl.lit(0, pl.Int64))

    @cached_property
    def depth(self) -> float:
        """Give the cuts per kb in the median stretch that has any: blind to towers and gaps."""
        spans = self.spans()
        if len(spans) > 1:
            spans = spans.filter(~pl.col("mitochondrial"))
        sums, _ = self.binned(spans, _DEPTH_BLOCK)
        return float(np.median(sums[sums > 0])) * 1000 / _DEPTH_BLOCK

    def binned(self, windows: pl.DataFrame, step: int) -> tuple[Array, Array]:
        """Count the cuts in steps from each window's start. Also give the windows' bounds in that."""
        sizes = -((windows["start"] - windows["end"]).to_numpy() // step)
        bounds = np.append(0, sizes.cumsum())
        return self._summed(windows, bounds, step), bounds

    def count(self, windows: pl.DataFrame) -> Array:
        """Count the cuts in each window."""
        return self._summed(windows, np.arange(len(windows) + 1), _WHOLE_WINDOW).astype(np.int64)

    def along(self, windows: pl.DataFrame) -> Array:
        """Count the cuts by base, with windows laid out as `Sequences` are."""
        return self._summed(windows, _sequence_bounds(windows), 1)

    def listed(self, windows: pl.DataFrame) -> tuple[Array, Array, Array]:
        """Give the place (as in `along`), the count and the strand of each cut base."""
        slots = _sequence_bounds(windows)[:-1]
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int8))]
        for layer, first, last, starts in self._ranges(windows):
            rows, owners = expand_ranges(first, last)
            places = layer.places[rows] + (slots - starts)[owners]
            found.append((places, layer.counts[rows], np.full(len(rows), layer.strand, np.int8)))
        places, counts, strands = map(np.concatenate, zip(*found, strict=True))
        return places, counts, strands

    def within(self, regions: pl.DataFrame) -> Self:
        """Make a copy that is smaller for holding nothing else."""
        layers = []
        for layer, first, last, _ in self._ranges(merged(regions)):
            edges = np.zeros(len(layer.places) + 1, np.int8)
            np.add.at(edges, first, 1)
            np.add.at(edges, last, -1)
            kept = edges.cumsum(dtype=np.int8)[:-1] > 0
            layers.append(layer._replace(places=layer.places[kept], counts=layer.counts[kept]))
        return replace(self, layers=layers)

    def thinned(self, share: float, rng: np.random.Generator) -> Self:
        """Keep each cut with this probability."""
        layers = [
            layer._replace(counts=rng.binomial(layer.counts, share).astype(layer.counts.dtype))
            for layer in self.layers
        ]
        return replace(self, layers=layers)

    def renamed(self, names: ContigNames) -> Self:
        """Give the contigs these names, where they have one among them."""
        layers = [
            layer._replace(
                numbers={names.resolve(chrom) or chrom: at for chrom, at in layer.numbers.items()}
            )
            for layer in self.layers
        ]
        return replace(self, layers=layers)

    def _summed(self, windows: pl.DataFrame, bounds: Array, step: int) -> Array:
        sums = np.zeros(bounds[-1])
        for layer, first, last, starts in self._ranges(windows):
            _add_counts(sums, bounds, step, layer.places, layer.counts, first, last, starts)
        return sums

    def _ranges(self, windows: pl.DataFrame) -> Iterator[tuple[Layer, Array, Array, Array]]:
        """Yield for each layer the windows' first and last rows, and their starts on its axis."""
        chroms = windows["chrom"].cast(pl.String)
        distinct = chroms.unique(maintain_order=True)
        contigs, names = chroms.cast(pl.Enum(distinct)).to_physical().to_numpy(), distinct.to_list()
        edges = np.array([windows["start"].to_numpy(), windows["end"].to_numpy()], np.int64)
        for layer in self.layers:
            absent = len(layer.origins) - 1  # an empty contig at the axis's end
            numbers = np.array([layer.numbers.get(name, absent) for name in names], int)[contigs]
            low, high = layer.origins[numbers], layer.origins[np.minimum(numbers + 1, absent)]
            origin = low - layer.shift
            first, last = layer.rows_before((edges.clip(0) + origin).clip(low, high))
            yield layer, first, np.maximum(first, last), edges[0] + origin


def collect_cuts(source: ReadSource, lengths: Mapping[str, int] | None) -> Cuts:
    """Count the 5' base of each read, both ends of each pair, or a track's values."""
    placement = Placement(source, lengths)
    strands: dict[int, list[CutBatch]] = {FORWARD: [], REVERSE: [], EITHER: []}
    for batch in source.batches():
        for strand, table in _ends(batch, source.name):
            if table.is_empty():
                continue
            starts = table["start"].to_numpy()
            contigs = placement.contigs(table, starts)
            if (kept := contigs >= 0).any():
                cuts = CutBatch(
                    contigs.astype(np.min_scalar_type(len(placement.numbers)))[kept],
                    starts.astype(np.int32)[kept],
                    table["value"].to_numpy()[kept] if "value" in table.columns else None,
                )
                strands[strand].append(cuts)
    placement.finish()
    found = [(strand, parts) for strand, parts in strands.items() if parts]
    return Cuts([*ordered_map(partial(_layer, placement.numbers), found)])


def _layer(numbers: Mapping[str, int], found: tuple[int, list[CutBatch]]) -> Layer:
    return Layer.tally(found[0], numbers, found[1])


def _ends(batch: pl.DataFrame, name: str) -> Iterable[tuple[int, pl.DataFrame]]:
    start, end, paired = pl.col("start"), pl.col("end"), pl.col("paired")
    if "value" in batch.columns:
        if (batch["end"] - batch["start"]).sum() > _MOST_BASES_PER_ROW * (len(batch) + 10_000):
            raise InputError("its rows are too long to be cuts. Give counts by base.", name)
        return [(EITHER, batch.with_columns(start=pl.int_ranges(start, end)).explode("start"))]
    one_base = paired & (end - start == 1)  # a cut without a strand
    forward = pl.when(paired).then(~one_base).otherwise(~pl.col("reverse"))
    reverse = pl.when(paired).then(~one_base).otherwise(pl.col("reverse"))
    return [
        (FORWARD, batch.filter(forward).select("chrom", start)),
        (REVERSE, batch.filter(reverse).select("chrom", start=end - 1)),
        (EITHER, batch.filter(one_base).select("chrom", start)),
    ]


def _tallied(places: Array, values: list[Array]) -> tuple[Array, Array]:
    """Return the distinct places and their counts, which are the summed `values` if there are any."""
    if values:
        distinct, owners = np.unique(places, return_inverse=True)
        sums = np.bincount(owners, np.concatenate(values))
        return distinct, _narrowed(sums.clip(0, _LARGEST_COUNT).astype(np.int64))
    places.sort()
    tallies = []
    for piece in np.split(places, np.unique(places.searchsorted(places[::_TALLIED_AT_ONCE])))[1:]:
        firsts = np.flatnonzero(np.append(True, piece[1:] != piece[:-1]))
        tallies.append((piece[firsts], _narrowed(np.diff(firsts, append=len(piece)))))
    distinct, counts = map(np.concatenate, zip(*tallies, strict=True))
    return distinct, counts


def _narrowed(counts: Array) -> Array:
    return counts.astype(np.min_scalar_type(-counts.max() - 1))  # mostly one byte


def _sequence_bounds(windows: pl.DataFrame) -> Array:
    return np.append(0, (windows["end"] - windows["start"] + 1).to_numpy().cumsum(dtype=np.int64))


@kernel
def _add_counts(
    sums: Array,
    bounds: Array,
    step: int,
    places: Array,
    counts: Array,
    first: Array,
    last: Array,
    starts: Array,
) -> None:
    for window in range(len(first)):
        for row in range(first[window], last[window]):
            sums[bounds[window] + (places[row] - starts[window]) // step] += counts[row]

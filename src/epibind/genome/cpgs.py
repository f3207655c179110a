"""The measured CpGs of all contigs in one table, so that a query costs the same however many."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from epibind.genome.contigs import contig_numbers
from epibind.runtime.jit import Array, kernel

_PART = 1 << 21
"""Running sums over so many CpGs take little memory."""


class CpGs(NamedTuple):
    """Measured CpGs, sorted within each contig, with both strands pooled at the forward C."""

    position: Array
    level: Array
    depth: Array | None

    def take(self, rows: Array | slice) -> CpGs:
        depth = None if self.depth is None else self.depth[rows]
        return CpGs(self.position[rows], self.level[rows], depth)


@dataclass(frozen=True, eq=False)
class CpGTable(Mapping[str, CpGs]):
    """As a mapping, it gives each contig's part of the `cpgs`."""

    numbers: Mapping[str, int]
    bounds: Array
    """Each numbered contig's first row, and then the number of rows."""
    cpgs: CpGs

    @classmethod
    def of(cls, contigs: Mapping[str, CpGs]) -> Self:
        none = CpGs(np.zeros(0, np.int32), np.zeros(0, np.float32), None)
        position, level, depth = zip(*contigs.values() or [none], strict=True)
        cpgs = CpGs(
            np.concatenate(position, dtype=np.int32),
            np.concatenate(level),
            None if depth[0] is None else np.concatenate(depth),
        )
        bounds = np.cumsum([0, *(len(each.position) for each in contigs.values())])
        return cls({name: number for number, name in enumerate(contigs)}, bounds, cpgs)

    def __getitem__(self, chrom: str) -> CpGs:
        number = self.numbers[chrom]
        return self.cpgs.take(slice(self.bounds[number], self.bounds[number + 1]))

    def __contains__(self, chrom: object) -> bool:
        return chrom in self.numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def chroms(self) -> pl.Series:
        """The contig of each row."""
        names = pl.Series("chrom", list(self), pl.Enum(list(self)))
        return names.gather(np.arange(len(self), dtype=np.uint32).repeat(np.diff(self.bounds)))

    def renamed(self, aliases: Mapping[str, str]) -> Self:
        """Keep only the contigs that have an alias."""
        numbers = {aliases[name]: at for name, at in self.numbers.items() if name in aliases}
        if len(numbers) == len(self):
            return type(self)(numbers, self.bounds, self.cpgs)
        return self.of({alias: self[name] for name, alias in aliases.items()})

    def only(self, kept: Array) -> Self:
        """Keep the marked rows, and all contigs."""
        counts = (np.count_nonzero(kept[first:last]) for first, last in pairwise(self.bounds))
        return type(self)(self.numbers, np.cumsum([0, *counts]), self.cpgs.take(kept))

    def without_empty(self) -> Self:
        names = compress(self, np.diff(self.bounds))
        numbers = {name: number for number, name in enumerate(names)}
        return type(self)(numbers, np.unique(self.bounds), self.cpgs)

    def rows(self, chroms: pl.Series, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Find the first CpG whose C lies in each stretch, and the one after the last."""
        contigs = contig_numbers(chroms, self.numbers)
        known = contigs >= 0
        floors, ceilings = self.bounds[contigs] * known, self.bounds[contigs + 1] * known
        positions = self.cpgs.position.view()
        positions.flags.writeable = False  # as Polars gives them, so one kernel serves
        first = _first_from(positions, floors, ceilings, starts.astype(np.int64))
        return first, _first_from(positions, first, ceilings, ends.astype(np.int64))

    def overlapping(self, windows: pl.DataFrame, reach: int = 0) -> tuple[Array, Array]:
        """Give the `rows` of the CpGs that share a base with each widened window."""
        starts, ends = (windows[name].to_numpy().astype(np.int64) for name in ("start", "end"))
        return self.rows(windows["chrom"], starts - reach - 1, ends + reach)


def in_parts(first: Array, last: Array) -> Iterator[tuple[Array, slice]]:
    """Gather the ranges that lie near one another. Yield their numbers, and the rows they span."""
    parts = first // _PART
    for part in np.flatnonzero(np.bincount(parts)):
        ranges = np.flatnonzero(parts == part)
        yield ranges, slice(first[ranges].min(), last[ranges].max())


@kernel
def _first_from(positions: Array, floors: Array, ceilings: Array, wanted: Array) -> Array:
    """Search each range, by doubling steps from the last answer or the floor, then by halving."""
    found, last = floors.copy(), 0
    for at in range(len(wanted)):
        low, high, step = floors[at], ceilings[at], 1
        if low < last <= high and positions[last - 1] < wanted[at]:
            low = last
        while low + step <= high and positions[low + step - 1] < wanted[at]:
            low, step = low + step, 2 * step
        high = min(high, low + step - 1)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if positions[middle] < wanted[at] else (low, middle)
        found[at] = last = low
    return found

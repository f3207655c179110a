"""Each condition's normalised coverage by fragments: along the genome, and around the events."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from epibind.analysis.peaks.libraries import ChipLibrary
from epibind.analysis.peaks.shapes import ReadShapes
from epibind.genome.axis import STRETCH_BITS, GenomeAxis
from epibind.genome.reads import ReadKind
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.ranges import expand_ranges

HEAT_MAP_EDGES = np.arange(-1000, 1001, 20)
_HEAT_MAP_ROWS, _EVENTS_PER_ROW = 250, 12
"""A row of the heat map is the mean of up to so many events of similar rank."""

_FINE_STEP = 10
_READS_PER_COARSE_STEP, _LONGEST_STEP = 20, 1000
"""Away from dense reads, shorter steps would show only noise, and make the file ten times larger."""


@dataclass(frozen=True, eq=False)
class Coverage:
    """Values are the fragments that cover a base, per million reads of a typical replicate."""

    replicates: list[ChipLibrary]
    shapes: ReadShapes
    sizes: Array
    """By replicate, in any unit."""
    axis: GenomeAxis
    region_starts: Array
    region_ends: Array
    """The sorted regions of dense reads."""

    def steps(self, condition: str) -> Iterator[tuple[str, Array, Array, Array]]:
        """Yield each contig's starts, ends and values, finely around dense reads."""
        axis, names = self.axis, self.axis.names.to_list()
        work = ordered_map(partial(self._binned, condition), range(axis.stretches))
        for starts, ends, values in tracked(work, f"Writing {condition}'s track", axis.stretches):
            contigs = axis.contigs_at(starts)
            first, last = starts - axis.starts[contigs], ends - axis.starts[contigs]
            for low, high in pairwise([*np.flatnonzero(np.diff(contigs, prepend=-1)), len(starts)]):
                yield names[contigs[low]], first[low:high], last[low:high], values[low:high]

    def heat_map(self, conditions: list[str], places: Array) -> Array:
        """Return the coverage around places, by condition, row and bin, keeping their order."""
        rows = min(len(places), _HEAT_MAP_ROWS)
        per_row = min(len(places) // rows, _EVENTS_PER_ROW)
        chosen = places[np.linspace(0, len(places) - 1, rows * per_row).round().astype(int)]
        order = np.argsort(chosen)
        edges = chosen[order, None] + HEAT_MAP_EDGES
        values = np.array([self._mean(name, edges[:, :-1], edges[:, 1:]) for name in conditions])
        return values[:, np.argsort(order)].reshape(len(conditions), rows, per_row, -1).mean(axis=2)

    def _binned(self, condition: str, stretch: int) -> tuple[Array, Array, Array]:
        starts, ends = self._bins(stretch)
        return starts, ends, self._mean(condition, starts, ends)

    def _bins(self, stretch: int) -> tuple[Array, Array]:
        axis, reach = self.axis, self.shapes.reach
        limits = np.array([stretch, stretch + 1]) << STRETCH_BITS
        contigs, regions = (
            slice(*each.searchsorted(limits)) for each in (axis.starts, self.region_starts)
        )
        depth = (
            np.mean([len(each.reads) for each in self.replicates]) / (axis.ends - axis.starts).sum()
        )
        coarse = (
            int(np.clip(_READS_PER_COARSE_STEP / depth, _FINE_STEP, _LONGEST_STEP)) // _FINE_STEP
        )
        fine, _ = expand_ranges(
            (self.region_starts[regions] - reach) // _FINE_STEP,
            (self.region_ends[regions] + reach) // _FINE_STEP + 1,
        )
        first, last = axis.starts[contigs], axis.ends[contigs]
        regular = np.arange(first[0] // _FINE_STEP, last[-1] // _FINE_STEP, coarse)
        edges = np.sort(np.concatenate([fine * _FINE_STEP, regular * _FINE_STEP, first, last]))
        starts, ends = edges[:-1], edges[1:]
        owners = axis.contigs_at(starts)
        kept = (starts < ends) & (starts >= axis.starts[owners]) & (ends <= axis.ends[owners])
        return starts[kept], ends[kept]

    def _mean(self, condition: str, starts: Array, ends: Array) -> Array:
        """Count the fragments' middles in each bin, widened to a fragment if it is shorter."""
        members = [at for at, each in enumerate(self.replicates) if each.condition == condition]
        total = np.zeros(starts.shape)
        for channel, (number, kind) in enumerate(self.shapes.channels.listed()):
            if number in members:
                length, shift = self._fragment(channel, number, kind)
                widths = np.maximum(ends - starts, length)
                firsts = (starts + ends - widths) // 2 + shift
                reads = self.replicates[number].reads.count(firsts, firsts + widths, [kind])
                total += reads * length / widths
        depths = np.array([len(each.reads) for each in self.replicates])
        millions = self.sizes * np.exp(np.log(depths / self.sizes).mean()) / 1e6
        return total / millions[members].sum()

    def _fragment(self, channel: int, replicate: int, kind: ReadKind) -> tuple[int, int]:
        """Return the length of a channel's fragments, and how far its reads lie from their middles."""
        if kind >= ReadKind.SHORT_PAIR:
            return round(self.replicates[replicate].reads.mean_length([kind])), 0
        shifts = self.shapes.medians
        # One length for all replicates, or a narrow peak would stand lower in some.
        single = ~self.shapes.channels.paired
        length = 2 * np.average(np.abs(shifts[single]), weights=self.shapes.signal[single])
        return max(round(length), _FINE_STEP), int(shifts[channel])

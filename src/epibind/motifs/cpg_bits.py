"""What the methylation of a site's CpGs adds to its score."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class CpGBits:
    """Bits by the position at which a CpG starts, and by its level.

    A plain model already averages over the levels that its sites have. These bits say how a given
    level departs from that average, so an unmeasured CpG adds nothing.
    """

    table: Array
    """A row for each position but the last, with the bits at levels 0 and 1.

    Between those they are linear, which fits real sites better than expected odds over molecules.
    """

    @classmethod
    def from_list(cls, stored: list[list[float]], width: int) -> Self:
        """Raise ValueError for a table that does not fit a motif of this width."""
        table = np.array(stored, float)
        if table.shape != (width - 1, 2):
            raise ValueError("its CpG bits do not match its model")
        if not np.isfinite(table).all():
            raise ValueError("its CpG bits are not all numbers")
        return cls(table)

    @cached_property
    def positions(self) -> Array:
        """The positions at which methylation changes the score."""
        return np.flatnonzero(self.table.any(axis=1))

    @property
    def most_gain(self) -> float:
        """No site gains more bits than this."""
        return float(self.table.max(axis=1, initial=0).sum())

    def at(self, position: int, levels: Array) -> Array:
        unmethylated, methylated = self.table[position]
        return np.nan_to_num(unmethylated + (methylated - unmethylated) * levels)

    def of_sites(self, levels: Array) -> Array:
        """Sum the bits of each row of `Sequences.window_levels`."""
        return sum((self.at(at, levels[:, at]) for at in self.positions), np.zeros(len(levels)))

    def add_to_windows(self, scores: Array, places: Array, levels: Array) -> None:
        """Add the bits of the CpGs at `places` to scores by window start and strand."""
        for position in self.positions:
            bits = self.at(position, levels)
            for strand, offset in enumerate((position, len(self.table) - 1 - position)):
                inside = places >= offset
                scores[places[inside] - offset, strand] += bits[inside]

    def reverse_complement(self) -> Self:
        return type(self)(self.table[::-1])

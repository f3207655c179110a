"""Replicates, and the channels into which their reads fall."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from epibind.genome.reads import ReadKind, Reads
from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class ChipLibrary:
    """One replicate's reads."""

    name: str
    condition: str
    reads: Reads
    control: Reads | None = None
    spike_in: int | None = None
    """The reads from foreign chromatin, with their duplicates."""

    @property
    def spike_in_molecules(self) -> float:
        """The spike-in's reads, less as many duplicates as the rest of the library had."""
        return (self.spike_in or 0) * len(self.reads) / (len(self.reads) + self.reads.duplicates)


class Channels(NamedTuple):
    """A channel is one replicate's reads of one kind. Each array has an entry per channel."""

    replicates: Array
    kinds: Array
    conditions: Array

    @classmethod
    def of(cls, replicates: list[ChipLibrary], conditions: Array) -> Self:
        """List the channels that hold reads. `conditions` numbers each replicate's."""
        rows = [
            (number, kind, conditions[number])
            for number, replicate in enumerate(replicates)
            for kind in replicate.reads.kinds
        ]
        return cls(*np.array(rows, np.int64).T.copy())

    @property
    def paired(self) -> Array:
        return self.kinds >= ReadKind.SHORT_PAIR

    def listed(self) -> list[tuple[int, ReadKind]]:
        """Return each channel's replicate and kind."""
        return list(zip(self.replicates.tolist(), map(ReadKind, self.kinds), strict=True))


def membership(groups: Array) -> Array:
    """Return the matrix that sums a vector's entries by their groups, numbered from 0."""
    return (groups[:, None] == np.arange(groups.max() + 1)).astype(float)

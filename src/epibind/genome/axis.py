"""All contigs along one axis, so that a fragmented assembly costs no more than whole chromosomes."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from epibind.genome.contigs import contig_numbers
from epibind.runtime.jit import Array

STRETCH_BITS = 32
"""A place is the number of its stretch, followed by this many bits of offset within that."""

GAP = 1200
"""Contigs lie this far apart, beyond the reach of one another's reads."""

_LEAD_IN = 20_000
"""Room before a stretch's first contig, so that no window around a place leaves its stretch."""

_STRETCH_BASES = 32_000_000
"""Short contigs share a stretch of up to this size, which is a partition of the work."""


class GenomeAxis:
    """Gives every base one integer, its place. Places sort as the genome does."""

    def __init__(self, lengths: Mapping[str, int]) -> None:
        self.lengths = lengths
        self.names = pl.Series("chrom", list(lengths), pl.String)
        self.numbers = {name: number for number, name in enumerate(lengths)}
        origins, stretch, offset = [], 0, _LEAD_IN
        for length in lengths.values():
            if offset > _LEAD_IN and offset + length > _STRETCH_BASES:
                stretch, offset = stretch + 1, _LEAD_IN
            origins.append((stretch << STRETCH_BITS) + offset)
            offset += length + GAP
        self.stretches = stretch + 1
        self.starts = np.array(origins, np.int64)
        self.ends = self.starts + np.array(list(lengths.values()), np.int64)

    def contigs_at(self, places: Array) -> Array:
        """Return the number of each place's contig, or in a gap that of the nearer one."""
        return np.maximum(np.searchsorted(self.starts, places + GAP // 2, "right") - 1, 0)

    def locate(self, places: Array) -> pl.DataFrame:
        """Return the chrom and position of each place."""
        contigs = self.contigs_at(places)
        return pl.DataFrame(
            {"chrom": self.names.gather(contigs), "position": places - self.starts[contigs]}
        )

    def places(self, chroms: pl.Series, positions: Array) -> Array:
        """Return the places of positions, clipped to their contigs, which must be the genome's."""
        contigs = contig_numbers(chroms, self.numbers)
        return np.minimum(self.starts[contigs] + np.maximum(positions, 0), self.ends[contigs])

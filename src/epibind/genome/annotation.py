"""Labels for CpGs: their relation to an island, and their place in a gene."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from epibind.genome.contigs import ContigNames
from epibind.genome.intervals import overlaps_any
from epibind.genome.methylome import Methylome
from epibind.runtime.jit import Array

_ISLAND_REACH = {"island": 0, "shore": 2000, "shelf": 4000}
_ORDER = (
    *_ISLAND_REACH,
    "open_sea",
    "tss1500",
    "tss200",
    "5utr",
    "1stexon",
    "exonbnd",
    "body",
    "3utr",
    "intergenic",
)


@dataclass(frozen=True, eq=False)
class Annotation:
    """A CpG's primary label is the first whose intervals hold its C, or else `elsewhere`."""

    intervals: dict[str, pl.DataFrame]
    elsewhere: str | None

    @classmethod
    def of_islands(cls, islands: pl.DataFrame) -> Self:
        start, end = pl.col("start"), pl.col("end")
        widened = {
            label: islands.select("chrom", start - r, end + r) for label, r in _ISLAND_REACH.items()
        }
        return cls(widened, "open_sea")

    @classmethod
    def of_regions(cls, regions: pl.DataFrame) -> Self:
        """Labelled by their names, in order of appearance."""
        named = regions.with_columns(
            pl.col("name").replace(".", "region").str.to_lowercase().str.replace("'", "")
        )
        parts = named.partition_by("name", as_dict=True)
        return cls({str(label): part for (label,), part in parts.items()}, "intergenic")

    @classmethod
    def of_probes(cls, probes: pl.DataFrame, column: str) -> Self:
        """CpGs without a probe have no label."""
        places = probes.select("chrom", column, start="position", end=pl.col("position") + 1)
        parts = {
            str(label): part for (label,), part in places.partition_by(column, as_dict=True).items()
        }
        labels = sorted(parts, key=lambda label: (*_ORDER, label).index(label))
        return cls({label: parts[label] for label in labels}, None)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys([*self.intervals, *filter(None, [self.elsewhere])]))

    def only(self, methylome: Methylome, label: str) -> Methylome:
        """The CpGs whose primary label is this one."""
        names = ContigNames(methylome.contigs)
        intervals = {name: names.renamed(table) for name, table in self.intervals.items()}

        def keep(chroms: pl.Series, positions: Array) -> Array:
            cpgs = pl.DataFrame({"chrom": chroms, "start": positions, "end": positions + 1})
            labelled, kept = np.zeros(len(cpgs), bool), np.zeros(len(cpgs), bool)
            for name, table in intervals.items():
                inside = overlaps_any(cpgs, table)
                kept |= inside & ~labelled & (name == label)
                labelled |= inside
            return kept | (~labelled & (label == self.elsewhere))

        return methylome.restricted(keep, "Choosing CpGs")

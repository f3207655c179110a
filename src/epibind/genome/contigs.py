"""Contig names that differ only by convention: chr1 and 1, chrM and MT."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from epibind.runtime.errors import GenomeMismatch
from epibind.runtime.jit import Array


def canonical(name: str) -> str:
    """Reduce a name to what all conventions share. pandas may write contig 1 as 1.0."""
    bare = name.lower().removeprefix("chr").removesuffix(".0")
    return "m" if bare == "mt" else bare


class ContigNames:
    """Translates other files' contig names into one genome's."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)

    @cached_property
    def _by_canonical(self) -> dict[str, str]:
        return {canonical(name): name for name in reversed(self._names)}

    def resolve(self, name: str) -> str | None:
        return name if name in self._names else self._by_canonical.get(canonical(name))

    def mapping(self, names: Iterable[str]) -> dict[str, str]:
        return {name: chrom for name in names if (chrom := self.resolve(name))}

    def shared(
        self, names: Iterable[str], path: str | None, where: str = "genome"
    ) -> dict[str, str]:
        """Map the names that have a counterpart, and refuse names of which none has."""
        listed = list(names)
        if not (shared := self.mapping(listed)) and listed:
            raise GenomeMismatch(
                f"none of its contigs ({first_few(listed)}) is in the {where} "
                f"({first_few(self._names)}). Give the {where} that goes with these data.",
                path,
            )
        return shared

    def renamed(self, table: pl.DataFrame) -> pl.DataFrame:
        """Translate a table's contigs. Those without a counterpart keep their names."""
        found = self.mapping(table["chrom"].unique())
        changed = {name: chrom for name, chrom in found.items() if name != chrom}
        return table.with_columns(pl.col("chrom").replace(changed)) if changed else table


def contig_numbers(chroms: pl.Series, numbers: Mapping[str, int]) -> Array:
    """Look up each row's contig; -1 where it has no number."""
    runs = chroms.rle().struct.unnest().with_columns(pl.col("value").cast(pl.String).fill_null(""))
    distinct = runs["value"].unique()
    found = np.array([numbers.get(name, -1) for name in distinct.to_list()], np.int64)
    kinds = runs["value"].cast(pl.Enum(distinct)).to_physical().to_numpy()
    return found[kinds].repeat(runs["len"].to_numpy())


def first_few(names: Iterable[str], count: int = 3) -> str:
    """Join the first names for a message."""
    listed = list(islice(names, count + 1))
    return ", ".join(listed[:count]) + (", ..." if listed[count:] else "")

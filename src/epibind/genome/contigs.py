"""Contig names that differ only by convention: chr1 and 1, chrM and MT."""

from collections.abc import Iterable

import polars as pl

from epibind.runtime.errors import GenomeMismatch


def canonical(name: str) -> str:
    bare = name.lower().removeprefix("chr")
    return "m" if bare == "mt" else bare


class ContigNames:
    """Translates other files' contig names into one genome's."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_canonical = {canonical(name): name for name in reversed(self._names)}

    def resolve(self, name: str) -> str | None:
        return name if name in self._names else self._by_canonical.get(canonical(name))

    def mapping(self, names: Iterable[str]) -> dict[str, str]:
        return {name: own for name in names if (own := self.resolve(name))}

    def renamed(self, table: pl.DataFrame) -> pl.DataFrame:
        """Contigs without a counterpart keep their names."""
        changed = {
            name: own for name, own in self.mapping(table["chrom"].unique()).items() if name != own
        }
        return table.with_columns(pl.col("chrom").replace(changed)) if changed else table

    def none_shared(
        self, names: Iterable[str], path: str | None, where: str = "genome"
    ) -> GenomeMismatch:
        return GenomeMismatch(
            f"none of its contigs ({_some(names)}) is in the {where} ({_some(self._names)}). "
            f"Give the {where} that goes with these data.",
            path,
        )


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:3]) + (", ..." if len(listed) > 3 else "")

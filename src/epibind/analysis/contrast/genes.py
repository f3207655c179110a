"""From genes to promoters: by a list of names, or by expression in one tissue."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.jit import Array

LEAST_FOLD = 2
_LARGEST_LOGARITHM = 25
"""No expression level reaches 2 to this power, so a table with larger values is not of logs."""

_VERSION = re.compile(r"(?i)^(ens\w*\d|[nx][mr]_\d+)\.\d+\w*$")
_REPLICATE = r"([\W_]+|(?<=\D))(r|rep|replicate)?[\W_]*\d+"


class GeneChoice(NamedTuple):
    """How the foreground was chosen."""

    rule: str
    chosen: list[str]
    unknown: list[str]

    def summary(self) -> dict[str, Any]:
        return self._asdict() | {"unknown_count": len(self.unknown)}


class Genes:
    """One row per gene, with the columns name, chrom, strand, tss and aliases."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        aliases = table.with_row_index().explode("aliases").select("aliases", "index").drop_nulls()
        self._exact = {_key(alias): row for alias, row in aliases.reverse().iter_rows()}
        # Fly's Dl and dl are two genes, so another case serves only where one gene has the name.
        genes = Counter(key for key, _ in {(key.lower(), row) for key, row in self._exact.items()})
        self._any_case = {
            key.lower(): row for key, row in self._exact.items() if genes[key.lower()] == 1
        }

    def _row(self, name: str) -> int | None:
        return self._exact.get(_key(name), self._any_case.get(_key(name).lower()))

    def __contains__(self, name: object) -> bool:
        return self._row(str(name)) is not None

    def find(self, names: Iterable[str]) -> tuple[Array, list[str]]:
        """Give the rows of the known names, in the annotation's order, and the unknown names."""
        rows = {name: self._row(name) for name in names}
        known = np.array(sorted({row for row in rows.values() if row is not None}), np.int64)
        return known, [name for name, row in rows.items() if row is None]

    def promoters(self, rows: Array, upstream: int, downstream: int) -> pl.DataFrame:
        tss, forward = pl.col("tss"), pl.col("strand") != "-"
        start = pl.when(forward).then(tss - upstream).otherwise(tss + 1 - downstream)
        return self.table[rows].select(
            "name",
            "chrom",
            "strand",
            start=start.clip(0),
            end=start + upstream + downstream,
            anchor=tss - start.clip(0),
        )


def _key(name: str) -> str:
    """Drop the version of an Ensembl or RefSeq id."""
    return _VERSION.sub(r"\1", name.strip())


@dataclass(frozen=True, eq=False)
class Expression:
    genes: list[str]
    tissues: list[str]
    levels: Array
    """By gene and tissue; NaN where missing."""

    def selective(self, tissue: str, most: int, among: Container[str]) -> list[str]:
        """Rank the genes highest in this tissue by their fold over the others' geometric mean."""
        columns_here, levels = self._columns_of(tissue), self.levels
        finite = levels[np.isfinite(levels)]
        if finite.min(initial=0) >= 0 and finite.max(initial=0) > _LARGEST_LOGARITHM:
            levels = np.log2(levels + 1)
        here, elsewhere = (
            np.ma.masked_invalid(levels[:, columns]) for columns in (columns_here, ~columns_here)
        )
        level = here.mean(axis=1)
        folds = ((level > elsewhere.max(axis=1)) * (level - elsewhere.mean(axis=1))).filled(0)
        folds *= [gene in among for gene in self.genes]
        rows = np.argsort(-folds, kind="stable")[: min(most, (folds >= np.log2(LEAST_FOLD)).sum())]
        if not len(rows):
            raise InputError(f"No gene is {LEAST_FOLD} times as high in {tissue} as elsewhere.")
        return [self.genes[row] for row in rows]

    def _columns_of(self, tissue: str) -> Array:
        """Mark the tissue's column, and its replicates' such as liver_1 or Liver rep2."""
        words = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", tissue)))
        pattern = re.compile(rf"(?i)\W*{words}({_REPLICATE})?\W*")
        columns_here = np.array(
            [pattern.fullmatch(name) is not None for name in self.tissues], bool
        )
        if not columns_here.any():
            raise OptionError(
                f"No tissue is called {tissue!r}. Choose from: {', '.join(self.tissues)}."
            )
        if columns_here.all():
            raise InputError(f"The table has no tissue but {tissue} to compare it with.")
        return columns_here

"""From a formula and a table of samples to the contrasts to test."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.jit import Array
from epibind.stats.linear import LinearContrast

_GROUP_NAMES = ("condition", "group")
_LABELS = ("replicate", "pair", "donor", "patient", "subject", "batch", "plate", "slide")
"""Columns whose numbers name groups, and measure nothing."""

_REFERENCES = ("control", "ctrl", "normal", "healthy", "untreated", "wt", "no", "false")


@dataclass(frozen=True, eq=False)
class Design:
    table: pl.DataFrame
    """The sample, the tested term and the covariates, for the samples that have them all."""

    @classmethod
    def of(cls, sheet: pl.DataFrame, formula: str) -> Self:
        """Test the term before `~`; or else the one called condition or group; or else the first."""
        left, _, right = (
            "_".join(side.split())
            for side in re.sub(r"\s*([~+])\s*", r"\1", formula.strip().lower()).rpartition("~")
        )
        terms = [term for term in dict.fromkeys([left, *right.split("+")]) if term not in ("", "1")]
        columns = [name for name in sheet.columns if name != "sample"]
        if unknown := [term for term in terms if term not in columns] if terms else [formula]:
            raise OptionError(
                f"--design names {unknown[0]!r}. Join columns of the sheet with +: "
                f"{', '.join(columns)}."
            )
        tested = left or next((term for term in terms if term in _GROUP_NAMES), terms[0])
        table = sheet.select("sample", *dict.fromkeys([tested, *terms])).drop_nulls()
        return cls(table.with_columns(_typed(table[term]) for term in terms))

    @property
    def samples(self) -> list[str]:
        return self.table["sample"].to_list()

    @property
    def tested(self) -> pl.Series:
        return self.table[:, 1]

    @property
    def covariates(self) -> list[Array]:
        return [values for column in self.table[:, 2:] for values in _columns(column).values()]

    def contrasts(self, fractions: Array | None = None) -> list[LinearContrast]:
        """Return a trait's slope, or each group against the reference."""
        tested = _columns(self.tested)
        fixed = [np.ones(len(self.table)), *([] if fractions is None else fractions.T)]
        fixed += self.covariates
        contrasts = [
            LinearContrast(
                name,
                values,
                np.column_stack([*fixed, *(v for n, v in tested.items() if n != name)]),
            )
            for name, values in tested.items()
        ]
        if not contrasts or not all(contrast.estimable for contrast in contrasts):
            raise InputError(
                f"'{self.tested.name}' does not vary among the samples, or the covariates "
                "determine it. Change the --design."
            )
        if contrasts[0].freedom < 2:
            raise InputError(
                f"{len(self.table)} samples are too few for this design. Drop a covariate, or add "
                "replicates."
            )
        return contrasts


def condition_design(rows: Sequence[Mapping[str, str]], formula: str | None) -> Array:
    """Return a column for each condition, in order of appearance, and then the covariates.

    Each row holds a sample's fields, among them `sample` and `condition`.
    """
    conditions = np.array([row["condition"] for row in rows])
    columns = [conditions == name for name in dict.fromkeys(conditions)]
    if formula is not None:
        sheet = pl.DataFrame([dict(row) for row in rows], infer_schema_length=None)
        design = Design.of(sheet, f"condition ~ {formula.replace('~', '+')}")
        if len(design.samples) < len(rows):
            raise InputError("Every replicate needs a value for each term of the --design.")
        columns += design.covariates
    matrix = np.column_stack(columns).astype(float)
    if np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        raise InputError(
            "The covariates determine the condition, or one another. Change the --design."
        )
    return matrix


def _typed(column: pl.Series) -> pl.Series:
    """Read a column as numbers if all are, and else as groups, whatever their case."""
    text = column.cast(pl.String)
    numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    if not numbers.has_nulls() and column.name not in _LABELS:
        return numbers
    if (
        column.name not in _LABELS
        and numbers.n_unique() > 10
        and numbers.null_count() < len(numbers) / 2
    ):
        raise InputError(
            f"'{column.name}' holds numbers, and also {text.filter(numbers.is_null())[0]!r}. Fix "
            "or empty that cell."
        )
    return (
        text.to_frame().select(pl.first().first().over(pl.first().str.to_lowercase())).to_series()
    )


def _columns(column: pl.Series) -> dict[str, Array]:
    if column.dtype.is_numeric():
        return {column.name: column.to_numpy()}
    levels = sorted(
        column.unique(), key=lambda level: (level.lower() not in _REFERENCES, level.lower())
    )
    return {
        f"{level} vs {levels[0]}": (column == level).to_numpy().astype(float)
        for level in levels[1:]
    }

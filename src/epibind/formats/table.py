"""What every table of input offers, whether it is text, Parquet or a data frame."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import polars as pl

from epibind.formats.numbers import (
    EITHER_WAY,
    MINUS_SIGN,
    MISSING,
    count_in,
    has_decimal_comma,
    is_number,
    real_number,
    whole_number,
)
from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import ordered_map

SAMPLE_ROWS = 200
STRAND_SIGNS = ("+", "-", MINUS_SIGN)


@dataclass(frozen=True)
class Column:
    """One field of every row, and what it must hold."""

    index: int
    kind: type = str
    required: bool = True
    may_be_infinite: bool = False


Columns = Mapping[str, Column]


@dataclass(frozen=True, eq=False)
class Table(ABC):
    path: FilePath
    """What messages call it."""
    sample: list[list[str]]
    """The first rows, as text."""
    names: list[str]
    """The columns' names, or none. A column of row names is called ""."""
    preamble: str

    @abstractmethod
    def error(self, problem: str, line: int | None = None) -> InputError:
        """Word a problem of the table, or of one of its rows."""

    @abstractmethod
    def _pieces(self, columns: Columns, whole_rows: bool) -> Iterator[Any]:
        """Yield the table in at least one piece."""

    @abstractmethod
    def _first_piece(self, columns: Columns) -> Any:
        """Take some thousands of rows from the top."""

    @abstractmethod
    def _parse(self, columns: Columns, piece: Any) -> pl.DataFrame:
        """Give each row's `line` and the named columns, checked."""

    @cached_property
    def header(self) -> list[str]:
        """The names in lower case, without whatever joins their words."""
        return [squeezed(name) for name in self.names]

    @cached_property
    def shape(self) -> str:
        """A letter for what most of each column holds: number, strand or text; . for nothing."""
        widths = sorted(map(len, self.sample)) or [0]
        kinds = (Counter(map(kind_of, self.values(at))) for at in range(widths[len(widths) // 2]))
        return "".join(max(counts, key=counts.__getitem__, default=".") for counts in kinds)

    def find(self, *names: str) -> int | None:
        """Find the first of these columns that the header has, however it joins words."""
        wanted = (name for name in map(squeezed, names) if name in self.header)
        return next(map(self.header.index, wanted), None)

    def values(self, index: int) -> list[str]:
        """List what the first rows hold in a column, without missing values."""
        cells = (row[index] for row in self.sample if row[index:])
        return [cell for cell in cells if cell.lower() not in MISSING]

    def is_numeric(self, index: int) -> bool:
        """Tell whether most of the first rows' values in this column are numbers."""
        numbers = [is_number(value) for value in self.values(index)]
        return 2 * sum(numbers) > len(numbers) or (any(numbers) and len(numbers) <= 2)

    def holds_counts(self, index: int) -> bool:
        """Tell whether all of the first rows' values in this column are whole, and not negative."""
        return all(count_in(value) is not None for value in self.values(index))

    def read(self, columns: Columns) -> pl.DataFrame:
        return pl.concat(self.batches(columns))

    def head(self, columns: Columns) -> pl.DataFrame:
        """Read enough rows to tell layouts apart."""
        return self._parse(columns, self._first_piece(columns))

    def batches(self, columns: Columns, whole_rows: bool = False) -> Iterator[pl.DataFrame]:
        """Yield the named columns, and each row's `line`.

        Where values may be missing, `whole_rows` catches a file that ends in mid-row.
        """
        return ordered_map(partial(self._parse, columns), self._pieces(columns, whole_rows))

    def converted[Converted](
        self, columns: Columns, convert: Callable[[pl.DataFrame], Converted]
    ) -> Iterator[Converted]:
        """Yield what the workers make of each batch."""
        work = partial(self._parse_and_convert, columns, convert)
        return ordered_map(work, self._pieces(columns, whole_rows=False))

    def require(self, rows: pl.DataFrame, condition: pl.Expr, problem: str) -> None:
        """Refuse the first row that fails `condition`."""
        failed = rows.filter(~condition)
        if len(failed):
            raise self.error(problem, failed["line"][0])

    def _parse_and_convert[Converted](
        self, columns: Columns, convert: Callable[[pl.DataFrame], Converted], piece: Any
    ) -> Converted:
        return convert(self._parse(columns, piece))

    def _from_text(self, texts: pl.DataFrame, columns: Columns) -> pl.DataFrame:
        """Turn the columns of numbers from text, and name the first row that will not turn."""
        numbers = {name: column for name, column in columns.items() if column.kind is not str}
        decimal_comma = self._decimal_comma(texts, numbers)
        table = texts.with_columns(
            _number(pl.col(name), column, decimal_comma) for name, column in numbers.items()
        )
        for name, column in numbers.items():
            if not table[name].has_nulls():
                continue
            unread = texts.filter(table[name].is_null())
            place = f"column {column.index + 1} ({name})"
            absent = pl.col(name).fill_null("").str.to_lowercase().is_in(MISSING)
            if column.required:
                problem = f"{place} is missing. Is the row, or the file, cut short?"
                self.require(unread, ~absent, problem)
            kind = "a whole number" if column.kind is int else "a number"
            self.require(unread, absent, f"{place} must be {kind}.")
        return table

    def _decimal_comma(self, texts: pl.DataFrame, numbers: Columns) -> bool:
        """Judge by these rows and the first ones, and refuse a number that they leave in doubt."""
        reals = {name: column for name, column in numbers.items() if column.kind is float}
        first = [value for column in reals.values() for value in self.values(column.index)]
        cells = pl.concat([pl.Series(first, dtype=pl.String), *(texts[name] for name in reals)])
        if (decimal_comma := has_decimal_comma(cells)) is not None:
            return decimal_comma
        for name in reals:
            if len(doubtful := texts.filter(pl.col(name).str.contains(EITHER_WAY))):
                raise self.error(
                    f"the comma of {doubtful[name][0]} may mark decimals or thousands. Save the "
                    "numbers without commas.",
                    doubtful["line"][0],
                )
        return False


def kind_of(text: str) -> str:
    """Give the letter of `Table.shape` for one field."""
    if is_number(text):
        return "n"
    if text in STRAND_SIGNS:
        return "s"
    return "." if text.lower() in MISSING else "t"


def places_of(names: str, **later: int) -> dict[str, int]:
    """Number the columns named in a row of words, in which _ stands for one that is not read."""
    return {name: at for at, name in enumerate(names.split()) if name != "_"} | later


def squeezed(name: str) -> str:
    return re.sub(r"(?<=\w)[ _.-](?=\w)", "", name.lower().lstrip("#"))


def _number(text: pl.Expr, column: Column, decimal_comma: bool) -> pl.Expr:
    if column.kind is int:
        return whole_number(text).name.keep()
    value = real_number(text, decimal_comma)
    usable = value.is_not_nan() if column.may_be_infinite else value.is_finite()
    return pl.when(usable).then(value).name.keep()

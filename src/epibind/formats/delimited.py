"""Tables of text as people save them: any common separator, titles, comments and empty rows."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from epibind.formats.text import FilePath, decode_lines, line_chunks
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import ordered_map, read_ahead

MISSING = ("", ".", "na", "nan", "n/a", "null", "none", "#n/a")
SEPARATORS = ("\t", ",", ";", "|", " ")
_MINUS_SIGN = "\u2212"
_SAMPLE_BYTES = 1 << 18
_NOT_DATA = r"^(#|track\b|browser\b)"


@dataclass(frozen=True)
class Column:
    """One field of every row, and what it must hold."""

    index: int
    kind: type = str
    required: bool = True


@dataclass(frozen=True)
class DelimitedFile:
    path: FilePath
    separator: str
    first_line: int
    """The number of the first line of data."""
    sample: list[list[str]]
    """The first rows."""
    header: list[str]
    """Lower-case column names, or none."""
    preamble: str

    @classmethod
    def open(cls, path: FilePath, is_row: Callable[[list[str]], bool], expected: str) -> Self:
        """The data start at the first line that `is_row` accepts."""
        lines = []
        for chunk in line_chunks(path, _SAMPLE_BYTES):
            lines += decode_lines(chunk)
            if not lines[-1].startswith("#"):  # a VCF's metadata can run to megabytes
                break
        content = [(n, line) for n, line in enumerate(lines) if re.search(r"\w", line)]
        data = [(n, line) for n, line in content if not re.match(_NOT_DATA, line)]
        for rank, (number, line) in enumerate(data[:100]):
            for separator in SEPARATORS:
                fields = split_fields(line, separator)
                if not is_row(fields):
                    continue
                sample = [split_fields(row, separator) for _, row in data[rank : rank + 200]]
                if 2 * sum(map(is_row, sample[:9])) < len(sample[:9]) - 1:
                    continue
                above = [row for n, row in content if n < number]
                header = split_fields(above[-1].lstrip("# ").lower(), separator) if above else []
                if rank and any(map(is_number, header[1:])) and len(header) >= min(len(fields), 3):
                    raise InputError(f"expected {expected}.", path, data[rank - 1][0] + 1)
                header = header if len(header) >= min(len(fields), 3) else []
                return cls(path, separator, number + 1, sample, header, "\n".join(above))
        if not data:
            raise InputError(f"the file has no rows. Expected {expected}.", path)
        raise InputError(f"expected {expected}, not {data[0][1][:60]!r}.", path, data[0][0] + 1)

    def find(self, *names: str) -> int | None:
        """The index of the first of these columns that the header has."""
        return next((self.header.index(name) for name in names if name in self.header), None)

    def is_numeric(self, index: int) -> bool:
        """Whether most of the first rows hold a number in this column."""
        numbers = [is_number(row[index]) for row in self.sample if row[index:]]
        return 2 * sum(numbers) > len(numbers) or (any(numbers) and len(numbers) <= 2)

    def read(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        return pl.concat(self.batches(columns))

    def batches(
        self,
        columns: Mapping[str, Column],
        then: Callable[[pl.DataFrame], pl.DataFrame] | None = None,
    ) -> Iterator[pl.DataFrame]:
        """The named columns, and each row's `line`; workers pass each batch through `then`."""
        return ordered_map(partial(self._parse, columns, then), read_ahead(self._chunks()))

    def require(self, table: pl.DataFrame, condition: pl.Expr, problem: str) -> None:
        """Refuse the first row that fails `condition`."""
        failed = table.filter(~condition)
        if len(failed):
            raise InputError(problem, self.path, failed["line"][0])

    def _chunks(self) -> Iterator[tuple[int, bytes]]:
        line = 1
        for chunk in line_chunks(self.path):
            if line < self.first_line:
                *skipped, chunk = chunk.split(b"\n", self.first_line - line)
                line += len(skipped)
            yield line, chunk
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))

    def _parse(
        self,
        columns: Mapping[str, Column],
        then: Callable[[pl.DataFrame], pl.DataFrame] | None,
        chunk: tuple[int, bytes],
    ) -> pl.DataFrame:
        first_line, text = chunk
        separator = self.separator
        if separator == " ":
            text, separator = re.sub(rb"(?m)^[ \t]+", b"", text), "\t"
            text = text.replace(b" ", b"\t")
            while b"\t\t" in text:
                text = text.replace(b"\t\t", b"\t")
        indices = sorted({0, *(column.index for column in columns.values())})
        # A header of our own fixes the number of fields, whatever the chunk's first row holds.
        header = separator.join(map(str, range(indices[-1] + 1))).encode()
        try:
            fields = pl.read_csv(
                header + b"\n" + text,
                columns=indices,
                separator=separator,
                quote_char=None if separator == "\t" else '"',
                infer_schema=False,
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
                row_index_name="line",
                row_index_offset=first_line,
            )
        except pl.exceptions.PolarsError:
            raise InputError("a quotation mark is never closed. Remove it.", self.path) from None
        table = self._typed(fields, columns)
        return then(table) if then else table

    def _typed(self, fields: pl.DataFrame, columns: Mapping[str, Column]) -> pl.DataFrame:
        numbers = {name: column for name, column in columns.items() if column.kind is not str}
        trimmed = {
            name: pl.col(str(column.index)).str.strip_chars(' "')
            for name, column in columns.items()
        }
        # Clean numbers, the usual case, cost one cast.
        table = fields.select("line", **trimmed | {
            name: pl.col(str(column.index)).cast(column.kind, strict=False)
            for name, column in numbers.items()
        })  # fmt: skip
        if numbers and all(table[name].is_finite().all(ignore_nulls=False) for name in numbers):
            return table

        blank = pl.all_horizontal(pl.exclude("line").fill_null("").str.strip_chars(' "\t') == "")
        rows = fields.filter(~blank & ~pl.col("0").fill_null("").str.contains(_NOT_DATA))
        table = rows.select("line", **trimmed)
        for name, column in columns.items():
            absent = pl.col(name).fill_null("").str.to_lowercase().is_in(MISSING)
            place = f"column {column.index + 1} ({name})"
            if column.required and column.kind is not str:
                self.require(
                    table, ~absent, f"{place} is missing. Is the row, or the file, cut short?"
                )
            if column.kind is not str:
                value = _number(pl.col(name), column.kind)
                kind = "a whole number" if column.kind is int else "a number"
                self.require(table, absent | value.is_not_null(), f"{place} must be {kind}.")
                table = table.with_columns(value)
        return table


def _number(text: pl.Expr, kind: type) -> pl.Expr:
    """Also reads 1e+05 as R writes it, 1,234,567 and the decimal comma."""
    if kind is int:
        text = text.str.replace_all(r"[, '](\d{3})", "$1")
    value = text.str.replace_many([",", _MINUS_SIGN], [".", "-"]).cast(pl.Float64, strict=False)
    if kind is int:
        return pl.when(value == value.floor()).then(value).cast(pl.Int64, strict=False)
    return pl.when(value.is_finite()).then(value)


def split_fields(line: str, separator: str) -> list[str]:
    if separator in " \t":
        fields = line.split(None if separator == " " else separator)
    else:
        fields = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
    fields = [field.strip(' "') for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def is_number(text: str) -> bool:
    return (
        re.fullmatch(rf"[-+{_MINUS_SIGN}]?(\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?", text) is not None
    )

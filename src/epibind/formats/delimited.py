"""Tables of text as people save them: any common separator, titles, comments and empty rows."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.formats.text import FilePath, decode_lines, line_chunks
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import ordered_map, read_ahead

MISSING = ("", ".", "na", "nan", "n/a", "null", "none", "#n/a")
SEPARATORS = ("\t", ";", ",", "|", " ")
_MINUS_SIGN = "\u2212"
_SAMPLE_BYTES = 1 << 18
_NOT_DATA = r"^([#!]|track\b|browser\b)"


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
    names: list[str]
    """The columns' names, or none."""
    preamble: str

    @classmethod
    def open(
        cls,
        path: FilePath,
        is_row: Callable[[list[str]], bool],
        expected: str,
        *,
        any_header: bool = False,
    ) -> Self:
        """The data start at the first line that `is_row` accepts.

        Unless `any_header` will do, numbers in the line above make that a bad row, not a header.
        """
        lines = []
        for chunk in line_chunks(path, _SAMPLE_BYTES):
            lines += decode_lines(chunk)
            if not lines[-1].startswith(("#", "!")):  # VCF and GEO metadata can run to megabytes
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
                header = split_fields(above[-1].lstrip("# "), separator) if above else []
                numeric = any(map(is_number, header[1:])) and len(header) >= min(len(fields), 3)
                before = split_fields(data[rank - 1][1], separator)
                if rank and not any_header and (numeric or _named_alike(before, fields)):
                    raise InputError(f"expected {expected}.", path, data[rank - 1][0] + 1)
                header = header if len(header) >= min(len(fields) - any_header, 3) else []
                return cls(path, separator, number + 1, sample, header, "\n".join(above))
        if not data:
            raise InputError(f"the file has no rows. Expected {expected}.", path)
        raise InputError(f"expected {expected}, not {data[0][1][:60]!r}.", path, data[0][0] + 1)

    @cached_property
    def header(self) -> list[str]:
        return [name.lower() for name in self.names]

    def find(self, *names: str) -> int | None:
        """The index of the first of these columns that the header has, however it joins words."""
        header = [*map(_squeezed, self.header)]
        return next((header.index(name) for name in map(_squeezed, names) if name in header), None)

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
        whole_rows: bool = False,
    ) -> Iterator[pl.DataFrame]:
        """The named columns, and each row's `line`; workers pass each batch through `then`.

        Where values may be missing, `whole_rows` catches a file that ends in mid-row.
        """
        least = max(column.index for column in columns.values()) if whole_rows else 0
        return ordered_map(partial(self._parse, columns, then), read_ahead(self._chunks(least)))

    def require(self, table: pl.DataFrame, condition: pl.Expr, problem: str) -> None:
        """Refuse the first row that fails `condition`."""
        failed = table.filter(~condition)
        if len(failed):
            raise InputError(problem, self.path, failed["line"][0])

    def _chunks(self, least_separators: int) -> Iterator[tuple[int, bytes]]:
        line = 1
        for chunk in line_chunks(self.path):
            if line < self.first_line:
                *skipped, chunk = chunk.split(b"\n", self.first_line - line)
                line += len(skipped)
            yield line, chunk
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        last = chunk.rstrip(b"\n").rpartition(b"\n")[2].decode(errors="replace")
        if 0 < last.count(self.separator) < least_separators and not re.match(_NOT_DATA, last):
            raise InputError(
                "the last row is cut short. Is the file truncated?", self.path, line - 1
            )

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
        try:
            table = self._clean(text, separator, first_line, columns)
            if table is None:
                table = self._untidy(_fields(text, separator, first_line, columns, {}), columns)
        except pl.exceptions.PolarsError:
            raise InputError("a quotation mark is never closed. Remove it.", self.path) from None
        return then(table) if then else table

    def _clean(
        self, text: bytes, separator: str, line: int, columns: Mapping[str, Column]
    ) -> pl.DataFrame | None:
        """The usual case, parsed straight into numbers; None if any row needs a closer look."""
        numbers = {str(c.index): c for c in columns.values() if c.kind is not str}
        try:
            fields = _fields(
                text, separator, line, columns, {at: c.kind for at, c in numbers.items()}
            )
        except pl.exceptions.PolarsError:
            return None
        required = [at for at, column in numbers.items() if column.required]
        floats = [at for at, column in numbers.items() if column.kind is float]
        if any(fields[at].has_nulls() for at in required) or "0" in numbers:
            return None
        if floats and not np.isfinite(fields[floats].sum().to_numpy()).all():
            return None
        if not required:
            fields = _data_rows(fields)
        table = fields[["line", *(str(column.index) for column in columns.values())]]
        table.columns = ["line", *columns]
        padded = b" " in text or b'"' in text
        return table.with_columns(pl.col(pl.String).str.strip_chars(' "')) if padded else table

    def _untidy(self, fields: pl.DataFrame, columns: Mapping[str, Column]) -> pl.DataFrame:
        trimmed = {name: pl.col(str(c.index)).str.strip_chars(' "') for name, c in columns.items()}
        texts = _data_rows(fields).select("line", **trimmed)
        numbers = {name: column for name, column in columns.items() if column.kind is not str}
        table = texts.with_columns(_number(pl.col(name), c.kind) for name, c in numbers.items())
        for name, column in numbers.items():
            if table[name].has_nulls():
                unread, place = (
                    texts.filter(table[name].is_null()),
                    f"column {column.index + 1} ({name})",
                )
                absent = pl.col(name).fill_null("").str.to_lowercase().is_in(MISSING)
                if column.required:
                    self.require(
                        unread, ~absent, f"{place} is missing. Is the row, or the file, cut short?"
                    )
                kind = "a whole number" if column.kind is int else "a number"
                self.require(unread, absent, f"{place} must be {kind}.")
        return table


def _fields(
    text: bytes, separator: str, line: int, columns: Mapping[str, Column], kinds: dict[str, Any]
) -> pl.DataFrame:
    """Named by their index, and as text unless `kinds` says otherwise."""
    indices = sorted({0, *(column.index for column in columns.values())})
    # A header of our own fixes the number of fields, whatever the chunk's first row holds.
    header = separator.join(map(str, range(indices[-1] + 1))).encode()
    return pl.read_csv(
        header + b"\n" + text,
        columns=indices,
        separator=separator,
        quote_char=None if separator == "\t" else '"',
        infer_schema=False,
        schema_overrides=kinds,
        null_values=["NA", "null", "NaN", "nan"]
        if kinds and not any(c.required for c in columns.values() if c.kind is not str)
        else None,
        truncate_ragged_lines=True,
        encoding="utf8-lossy",
        row_index_name="line",
        row_index_offset=line,
    )


def _squeezed(name: str) -> str:
    return re.sub(r"(?<=\w)[ _.-](?=\w)", "", name)


def _named_alike(first: list[str], second: list[str]) -> bool:
    """Such as chr1 and chr2: a row that starts like the next is no title."""
    return len({re.sub(r"\d+", "0", "".join(row[:1])) for row in (first, second)}) == 1


def _data_rows(fields: pl.DataFrame) -> pl.DataFrame:
    texts = pl.col(pl.String).fill_null("").str.strip_chars(' "\t')
    return fields.filter(
        pl.any_horizontal(texts != ""), ~pl.col("0").fill_null("").str.contains(_NOT_DATA)
    )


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

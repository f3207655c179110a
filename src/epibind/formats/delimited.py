"""Tables of text as people save them: any common separator, titles, comments and empty rows."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.formats.numbers import MISSING as MISSING
from epibind.formats.numbers import is_number as is_number
from epibind.formats.table import SAMPLE_ROWS, Columns, Table
from epibind.formats.table import Column as Column
from epibind.formats.text import CHUNK_BYTES, FilePath, decode_lines, line_chunks
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import read_ahead

SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_BYTES = 1 << 18
_MOST_TITLES = 100
_NOT_DATA = r"^([#!]|track\b|browser\b|@[A-Z]{2}\b)"

RowTest = Callable[[list[str]], bool]


class NoRows(InputError):
    """The file holds only comments, or nothing."""


@dataclass(frozen=True, eq=False)
class DelimitedFile(Table):
    separator: str
    first_line: int
    """The number of the first line of data."""

    @classmethod
    def open(
        cls, path: FilePath, is_row: RowTest, expected: str, *, any_header: bool = False
    ) -> Self:
        """Find the data, which start at the first line that `is_row` accepts.

        Unless `any_header` will do, numbers in the line above make that a bad row, not a header.
        """
        content, data = _first_lines(path)
        if not data:
            raise NoRows(f"the file has no rows. Expected {expected}.", path)
        if (found := _first_row([line for _, line in data], is_row)) is None:
            raise InputError(f"expected {expected}, not {data[0][1][:60]!r}.", path, data[0][0] + 1)
        rank, separator = found
        sample = [split_fields(line, separator) for _, line in data[rank : rank + SAMPLE_ROWS]]
        first, number = sample[0], data[rank][0]
        above = [line for n, line in content if n < number]
        names = split_fields(above[-1].lstrip("# "), separator) if above else []
        if rank and not any_header and not _numbers_columns(names):
            numeric = any(map(is_number, names[1:])) and len(names) >= min(len(first), 3)
            if numeric or _named_alike(split_fields(data[rank - 1][1], separator), first):
                raise InputError(f"expected {expected}.", path, data[rank - 1][0] + 1)
        # R leaves the column of row names out of the header.
        if names and len(names) + 1 == max(map(len, sample)):
            names = ["", *names] if any_header or _has_row_names(sample) else names
        return cls(
            path=path,
            sample=sample,
            names=names if len(names) >= min(len(first), 3) else [],
            preamble="\n".join(above),
            separator=separator,
            first_line=number + 1,
        )

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(problem, self.path, line)

    def _pieces(self, columns: Columns, whole_rows: bool) -> Iterator[tuple[int, bytes]]:
        least = max(column.index for column in columns.values()) if whole_rows else 0
        return read_ahead(self._chunks(CHUNK_BYTES, least))

    def _first_piece(self, columns: Columns) -> tuple[int, bytes]:
        return next(chunk for chunk in self._chunks(_SAMPLE_BYTES, 0) if chunk[1])

    def _chunks(self, size: int, least_separators: int) -> Iterator[tuple[int, bytes]]:
        line = 1
        for chunk in line_chunks(self.path, size):
            if line < self.first_line:
                *skipped, chunk = chunk.split(b"\n", self.first_line - line)
                line += len(skipped)
            yield line, chunk
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        last = chunk.rstrip(b"\n").rpartition(b"\n")[2].decode(errors="replace")
        if 0 < last.count(self.separator) < least_separators and not re.match(_NOT_DATA, last):
            raise self.error("the last row is cut short. Is the file truncated?", line - 1)

    def _parse(self, columns: Columns, piece: tuple[int, bytes]) -> pl.DataFrame:
        first_line, text = piece
        separator = self.separator
        if separator == " ":
            text, separator = re.sub(rb"(?m)^[ \t]+", b"", text), "\t"
            text = text.replace(b" ", b"\t")
            while b"\t\t" in text:
                text = text.replace(b"\t\t", b"\t")
        try:
            if (table := _tidy(text, separator, first_line, columns)) is not None:
                return table
            fields = _data_rows(_fields(text, separator, first_line, columns, {}))
        except pl.exceptions.PolarsError:
            raise self.error("a quotation mark is never closed. Remove it.") from None
        trimmed = {name: pl.col(str(c.index)).str.strip_chars(' "') for name, c in columns.items()}
        return self._from_text(fields.select("line", **trimmed), columns)


def _first_lines(path: FilePath) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """Number the lines at the top that are not blank, and those of them that are not comments."""
    content: list[tuple[int, str]] = []
    data: list[tuple[int, str]] = []
    size = 0
    lines = (line for chunk in line_chunks(path, _SAMPLE_BYTES) for line in decode_lines(chunk))
    for number, line in enumerate(lines):
        if not re.search(r"\w", line):
            continue
        content.append((number, line))
        if not re.match(_NOT_DATA, line):
            data.append((number, line))
            size += len(line)
        if len(data) == _MOST_TITLES + SAMPLE_ROWS or (size > _SAMPLE_BYTES and len(data) > 2):
            break
    return content, data


def _first_row(lines: list[str], is_row: RowTest) -> tuple[int, str] | None:
    """Find the first of a run of rows, and their separator."""
    for rank, line in enumerate(lines[:_MOST_TITLES]):
        for separator in SEPARATORS:
            fields = split_fields(line, separator)
            if is_row(fields) and not _numbers_columns(fields):
                run = [is_row(split_fields(row, separator)) for row in lines[rank : rank + 9]]
                if 2 * sum(run) >= len(run) - 1:
                    return rank, separator
    return None


def _numbers_columns(fields: list[str]) -> bool:
    """Recognise the header that pandas gives columns without names: 0, 1, 2..."""
    numbers = fields[1:] if fields[:1] == [""] else fields
    return len(numbers) >= 3 and numbers == [str(at) for at in range(len(numbers))]


def _has_row_names(sample: list[list[str]]) -> bool:
    """Row names never repeat, as contigs do."""
    first = [row[0] for row in sample if row]
    return len(set(first)) == len(first) and not re.fullmatch(r"(?i)chr\w{1,4}", first[0])


def _named_alike(first: list[str], second: list[str]) -> bool:
    """A row that starts like the next, as chr1 does like chr2, is no title."""
    return len({re.sub(r"\d+", "0", "".join(row[:1])) for row in (first, second)}) == 1


def _tidy(text: bytes, separator: str, line: int, columns: Columns) -> pl.DataFrame | None:
    """Parse the usual case straight into numbers; None if any row needs a closer look."""
    numbers = {str(c.index): c for c in columns.values() if c.kind is not str}
    if "0" in numbers:  # a comment shows in the first field's text
        return None
    try:
        fields = _fields(text, separator, line, columns, {at: c.kind for at, c in numbers.items()})
    except pl.exceptions.PolarsError:
        return None
    required = [at for at, column in numbers.items() if column.required]
    finite = [at for at, c in numbers.items() if c.kind is float and not c.may_be_infinite]
    if any(fields[at].has_nulls() for at in required):
        return None
    if finite and not np.isfinite(fields[finite].sum().to_numpy()).all():
        return None
    if not required:
        fields = _data_rows(fields)
    named = (fields[str(column.index)].alias(name) for name, column in columns.items())
    table = pl.DataFrame([fields["line"], *named])
    padded = b" " in text or b'"' in text
    return table.with_columns(pl.col(pl.String).str.strip_chars(' "')) if padded else table


def _fields(
    text: bytes, separator: str, line: int, columns: Columns, kinds: dict[str, Any]
) -> pl.DataFrame:
    """Split rows into columns named by their index, as text unless `kinds` says otherwise."""
    indices = sorted({0, *(column.index for column in columns.values())})
    # A header of our own fixes the number of fields, whatever the chunk's first row holds.
    header = separator.join(map(str, range(indices[-1] + 1))).encode()
    all_optional = not any(c.required for c in columns.values() if c.kind is not str)
    return pl.read_csv(
        header + b"\n" + text,
        columns=indices,
        separator=separator,
        quote_char=None if separator == "\t" else '"',
        infer_schema=False,
        schema_overrides=kinds,
        null_values=["NA", "null", "NaN", "nan"] if kinds and all_optional else None,
        truncate_ragged_lines=True,
        encoding="utf8-lossy",
        row_index_name="line",
        row_index_offset=line,
    )


def _data_rows(fields: pl.DataFrame) -> pl.DataFrame:
    texts = pl.col(pl.String).fill_null("").str.strip_chars(' "\t')
    return fields.filter(
        pl.any_horizontal(texts != ""), ~pl.col("0").fill_null("").str.contains(_NOT_DATA)
    )


def split_fields(line: str, separator: str) -> list[str]:
    if separator in " \t":
        fields = line.split(None if separator == " " else separator)
    else:
        fields = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
    fields = [field.strip(' "') for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields

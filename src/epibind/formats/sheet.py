"""The sample sheet: one CSV or TSV layout for every command, with paths relative to itself."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from epibind.formats.delimited import MISSING, SEPARATORS, split_fields
from epibind.formats.sheet_dialects import (
    DIALECT_COLUMNS,
    column_name,
    columns_of,
    dialect_of,
    in_our_terms,
    our_name,
)
from epibind.formats.text import UNALIGNED, FilePath, read_lines, read_start, say_layout
from epibind.runtime.errors import InputError
from epibind.runtime.progress import remark
from epibind.runtime.record import note_input

_FILE_COLUMNS = {"reads", "peaks", "methylation", "accessibility"}
_MORE_FILES = {"control", "spike_in", "relaxed_peaks", "array", "motifs", "barcodes"}
_COLUMNS = _FILE_COLUMNS | {"sample", "condition", "replicate", "assay", "control", "factor"}
_MAY_BE_NONE = _FILE_COLUMNS | _MORE_FILES | {"factor", "assay", "replicate"}
"""Elsewhere "None" is a value: a treatment, say."""


@dataclass(frozen=True)
class SheetRow:
    sheet: Path
    line: int
    fields: dict[str, str]
    """Without the empty ones."""

    def error(self, problem: str) -> InputError:
        return InputError(problem, self.sheet, self.line)

    def values(self, column: str) -> list[str]:
        """A cell may list several, separated by semicolons."""
        return list(filter(None, map(str.strip, self.fields.get(column, "").split(";"))))

    def paths(self, column: str) -> list[Path]:
        return [*map(self.file_named, self.values(column))]

    def file_named(self, name: str) -> Path:
        if re.search(r"(?i)\.f(ast)?q(\.gz)?$", name) and name != self.fields.get("peaks"):
            raise self.error(f"{name} is {UNALIGNED}")
        if not _is_file(path := _named_in(self.sheet, name)):
            raise self.error(f"no such file: {path}. Paths count from the sheet's folder.")
        return path

    def path(self, column: str) -> Path:
        if len(paths := self.paths(column)) != 1:
            raise self.error(f"give exactly one file under '{column}'.")
        return paths[0]


class _Header(NamedTuple):
    at: int
    separator: str
    names: list[str]


def is_sheet(path: FilePath) -> bool:
    """Whether the file starts with a column of reads, peaks or methylation that names files."""
    lines = re.split("\r\n?|\n", read_start(path).decode(errors="replace"))
    return any(
        our_name(name) in _FILE_COLUMNS
        and (re.search(r"(?i)\.[a-z]\w*$", cell) or _is_file(_named_in(Path(path), cell)))
        for at, separator, names in _headers(lines)
        if _FILE_COLUMNS & set(map(our_name, names))
        for line in lines[at + 1 : at + 50]
        if not line.startswith("#")
        for name, cell in zip(names, split_fields(line, separator), strict=False)
    )


def read_sheet(path: FilePath, required: Sequence[str] = ()) -> list[SheetRow]:
    """Read the rows below a header that has the `required` columns."""
    lines = read_lines(path)
    at, separator, header = _header(lines, required, path)
    given: dict[int, dict[str, str]] = {}
    for number, line in _records(lines, at + 1):
        values = split_fields(line, separator)
        if any(values[len(header) :]):
            raise InputError(
                "this row has more fields than the header. Quote any that holds the separator.",
                path,
                number,
            )
        pairs = zip(header, values, strict=False)
        if fields := {
            name: _as_typed(value) for name, value in pairs if not _is_missing(name, value)
        }:
            given[number] = fields
    if not given:
        raise InputError("the sheet has no rows below its header.", path)
    translated = in_our_terms(header, list(given.values()))
    rows = [SheetRow(Path(path), *numbered) for numbered in zip(given, translated, strict=True)]
    say_layout(path, dialect_of(header))
    _account_for_columns(rows, header)
    return rows


def _as_typed(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from taking "+dox" for a formula."""
    return re.sub(r"^'(?=[-+=@])", "", cell)


def _is_missing(column: str, value: str) -> bool:
    word = value.strip("\t ;").lower()
    return word in MISSING and (word != "none" or our_name(column) in _MAY_BE_NONE)


def _account_for_columns(rows: list[SheetRow], header: list[str]) -> None:
    """Keep every file that the sheet names safe from the run's outputs; name foreign columns."""
    with_files = set()
    for row in rows:
        for column in row.fields:
            for name in row.values(column):
                if _is_file(path := _named_in(row.sheet, name)):
                    note_input(path)
                    with_files.add(column)
    known = _COLUMNS | _MORE_FILES | DIALECT_COLUMNS
    foreign = [name for name in header if name and our_name(name) not in known]
    if unread := [name for name in foreign if name in with_files]:
        remark(
            f"{rows[0].sheet}: the files under {', '.join(map(repr, unread))} are not read. To use "
            f"them, call the column one of {', '.join(sorted(_FILE_COLUMNS | _MORE_FILES))}."
        )
    if described := [name for name in foreign if name not in with_files]:
        say_layout(
            rows[0].sheet, f"having columns that only a --design uses: {', '.join(described)}"
        )


def _named_in(sheet: Path, name: str) -> Path:
    return sheet.parent / os.path.expanduser(name)  # noqa: PTH111 (which raises for ~nobody)


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (which raises for an overlong name)


def _records(lines: list[str], first: int) -> Iterator[tuple[int, str]]:
    """Numbered. A spreadsheet quotes a cell that holds line breaks, which become spaces here."""
    while first < len(lines):
        last = first
        if re.search(r'(^|[\t;,])"([^"]|"")*$', lines[first]) and lines[first].count('"') % 2:
            last = next(
                (at for at in range(first + 1, len(lines)) if lines[at].count('"') % 2), first
            )
        if not lines[first].startswith("#"):
            yield first + 1, " ".join(lines[first : last + 1])
        first = last + 1


def _headers(lines: list[str]) -> Iterator[_Header]:
    for at, line in enumerate(lines[:100]):
        for separator in SEPARATORS:
            names = split_fields(line.lstrip("#"), separator)
            yield _Header(at, separator, [*map(column_name, names)])


def _header(lines: list[str], required: Sequence[str], path: FilePath) -> _Header:
    """Of the lines that could be it, the one with most of our columns: a title may name some."""
    fitting = [header for header in _headers(lines) if set(required) <= columns_of(header.names)]
    if not fitting:
        raise InputError(f"the sheet needs a header with the columns {', '.join(required)}.", path)
    best = max(
        fitting,
        key=lambda header: (len(columns_of(header.names) & _COLUMNS), header.separator != " "),
    )
    if repeated := [name for name, count in Counter(best.names).items() if name and count > 1]:
        raise InputError(f"two columns are called '{repeated[0]}'. Remove one.", path, best.at + 1)
    return best

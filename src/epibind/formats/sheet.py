"""The sample sheet: one CSV or TSV layout for every command, with paths relative to itself."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from epibind.formats.delimited import MISSING, SEPARATORS, split_fields
from epibind.formats.sheet_dialects import column_name, columns_of, in_our_terms, our_name
from epibind.formats.text import UNALIGNED, FilePath, read_lines, read_start
from epibind.runtime.errors import InputError
from epibind.runtime.record import note_input

_FILE_COLUMNS = {"reads", "peaks", "methylation"}
_COLUMNS = _FILE_COLUMNS | {"sample", "condition", "replicate", "assay", "control", "factor"}


@dataclass(frozen=True)
class SheetRow:
    sheet: Path
    line: int
    fields: dict[str, str]
    """Without the empty ones."""

    def error(self, problem: str) -> InputError:
        return InputError(problem, self.sheet, self.line)

    def paths(self, column: str) -> list[Path]:
        """A cell may list several files, separated by semicolons."""
        names = list(filter(None, map(str.strip, self.fields.get(column, "").split(";"))))
        if raw := [name for name in names if re.search(r"(?i)\.f(ast)?q(\.gz)?$", name)]:
            raise self.error(f"{raw[0]} is {UNALIGNED}")
        paths = [_named_in(self.sheet, name) for name in names]
        if absent := [path for path in paths if not _is_file(path)]:
            raise self.error(f"no such file: {absent[0]}. Paths count from the sheet's folder.")
        for path in paths:
            note_input(path)
        return paths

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


def read_sheet(path: FilePath, required: Sequence[str], assays: Sequence[str]) -> list[SheetRow]:
    """The rows that name no assay, or one that starts as one of `assays` does."""
    lines = read_lines(path)
    at, separator, header = _header(lines, required, path)
    cells = {number: split_fields(line, separator) for number, line in _records(lines, at + 1)}
    given = {
        number: {
            name: value
            for name, value in zip(header, values, strict=False)
            if value.strip("\t ;").lower() not in MISSING
        }
        for number, values in cells.items()
    }
    given = {number: fields for number, fields in given.items() if fields}
    rows = []
    for number, fields in zip(given, in_our_terms(header, list(given.values())), strict=True):
        row = SheetRow(Path(path), number, fields)
        if not fields.get("assay", assays[0]).lower().startswith(tuple(assays)):
            continue
        if len(cells[number]) > len(header):
            raise row.error(
                "this row has more fields than the header. Quote any that holds the separator."
            )
        if empty := [name for name in required if name not in fields]:
            raise row.error(f"the '{empty[0]}' column is empty. Fill it in.")
        rows.append(row)
    if not rows:
        raise InputError(f"the sheet has no rows for the assays {', '.join(assays)}.", path)
    return rows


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
    fitting = [own for own in _headers(lines) if set(required) <= columns_of(own.names)]
    if not fitting:
        raise InputError(f"the sheet needs a header with the columns {', '.join(required)}.", path)
    best = max(
        fitting, key=lambda own: (len(columns_of(own.names) & _COLUMNS), own.separator != " ")
    )
    if repeated := [name for name, count in Counter(best.names).items() if name and count > 1]:
        raise InputError(f"two columns are called '{repeated[0]}'. Remove one.", path, best.at + 1)
    return best

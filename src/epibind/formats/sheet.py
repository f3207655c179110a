"""The sample sheet: one CSV or TSV layout for every command, with paths relative to itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from epibind.formats.delimited import MISSING, SEPARATORS, split_fields
from epibind.formats.text import FilePath, read_lines
from epibind.runtime.errors import InputError

_ALIASES = {
    "cell_type": "condition",
    "celltype": "condition",
    "tf": "factor",
    "methylome": "methylation",
}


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
        names = filter(None, map(str.strip, self.fields.get(column, "").split(";")))
        paths = [self.sheet.parent / Path(name).expanduser() for name in names]
        if absent := [path for path in paths if not path.is_file()]:
            raise self.error(f"no such file: {absent[0]}. Paths count from the sheet's folder.")
        return paths

    def path(self, column: str) -> Path:
        if len(paths := self.paths(column)) != 1:
            raise self.error(f"give exactly one file under '{column}'.")
        return paths[0]


def read_sheet(path: FilePath, required: Sequence[str], assays: Sequence[str]) -> list[SheetRow]:
    """The rows that name no assay, or one that starts as one of `assays` does."""
    lines = read_lines(path)
    at, separator, header = _header(lines, required, path)
    rows = []
    for number, line in enumerate(lines[at + 1 :], at + 2):
        values = split_fields(line, separator)
        fields = {
            name: value
            for name, value in zip(header, values, strict=False)
            if value.lower() not in MISSING
        }
        row = SheetRow(Path(path), number, fields)
        suits = fields.get("assay", assays[0]).lower().startswith(tuple(assays))
        if not fields or line.startswith("#") or not suits:
            continue
        if len(values) > len(header):
            raise row.error(
                "this row has more fields than the header. Quote any that holds the separator."
            )
        if empty := [name for name in required if name not in fields]:
            raise row.error(f"the '{empty[0]}' column is empty. Fill it in.")
        rows.append(row)
    if not rows:
        raise InputError(f"the sheet has no rows for the assays {', '.join(assays)}.", path)
    return rows


def _header(
    lines: list[str], required: Sequence[str], path: FilePath
) -> tuple[int, str, list[str]]:
    for at, line in enumerate(lines[:100]):
        for separator in SEPARATORS:
            names = [
                "_".join(name.lower().split()) for name in split_fields(line.lstrip("#"), separator)
            ]
            header = [_ALIASES.get(name, name) for name in names]
            if set(required) <= set(header):
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise InputError(
                        f"two columns are called '{repeated[0]}'. Remove one.", path, at + 1
                    )
                return at, separator, header
    raise InputError(f"the sheet needs a header with the columns {', '.join(required)}.", path)

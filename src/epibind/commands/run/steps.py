"""A step is one call of a public function, with all that is needed to repeat it."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from epibind.commands import declaration_of, function_named
from epibind.commands.declaration import Command
from epibind.commands.shared.execution import paths_in
from epibind.plotting.conclusion import Conclusion
from epibind.runtime.options import Input

SHEET_NAME = "sheet.csv"
Row = dict[str, str | Sequence[Path] | None]


class Status(StrEnum):
    PLANNED = "planned"
    DONE = "done"
    REUSED = "reused"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Requirement:
    """What an earlier step must have found for a later one to make sense."""

    path: Path
    least: int
    what: str

    def shortfall(self) -> str | None:
        if self.path.suffix == ".json":
            count = len(json.loads(self.path.read_bytes())["motifs"])
        else:
            count = self.path.read_bytes().count(b"\n")
        if count >= self.least:
            return None
        needed = f", and {self.least} are needed" if self.least > 1 else ""
        return f"There are {count or 'no'} {self.what}{needed}."


@dataclass(frozen=True, eq=False)
class Step:
    function: str
    folder: Path
    title: str
    """What it is done on, such as "CTCF in liver"."""
    arguments: dict[str, Any]
    factor: str | None = None
    condition: str | None = None
    rows: Sequence[Row] = ()
    """Its part of the study, as a sheet of its own: no other row can then make it run again."""
    requirements: Sequence[Requirement] = ()

    @property
    def command(self) -> Command:
        return declaration_of(function_named(self.function))

    @property
    def command_line(self) -> str:
        return shlex.join(self.command.command_line(self.arguments))

    def input_paths(self) -> Iterator[Path]:
        for option in self.command.options:
            if option.marker(Input):
                given = paths_in(self.arguments.get(option.name))
                yield from (path for path in given if path != self.folder / SHEET_NAME)
        for row in self.rows:
            yield from (
                path for cell in row.values() if not isinstance(cell, str) for path in cell or ()
            )

    def needs(self, other: Step) -> bool:
        paths = [*self.input_paths(), *(requirement.path for requirement in self.requirements)]
        return other is not self and any(path.parent == other.folder for path in paths)


@dataclass(frozen=True)
class StepOutcome:
    status: Status
    reason: str | None = None
    conclusion: Conclusion | None = None
    remarks: list[str] = field(default_factory=list)
    figure: str | None = None
    """The main one, as SVG."""

    @property
    def is_finished(self) -> bool:
        return self.status in (Status.DONE, Status.REUSED)

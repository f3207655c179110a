"""The record of a run: what it was given, and what it remarked on the way."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from epibind.runtime.errors import OptionError


@dataclass(eq=False)
class Record:
    command: str
    inputs: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    files_read: set[Path] = field(default_factory=set)
    files_replaced: set[Path] = field(default_factory=set)
    is_aside: bool = False
    """Whether its remarks are kept from the terminal, as those of a study's steps are."""

    def note_input(self, path: str | os.PathLike[str]) -> None:
        self.files_read.add(Path(path))
        _require_apart({Path(path)}, self.files_replaced)

    def note_outputs(self, paths: set[Path]) -> None:
        existing = {path for path in paths if path.is_file()}
        self.files_replaced |= existing
        _require_apart(self.files_read, existing)


def is_about_layout(remark: str) -> bool:
    """Tell the routine remarks, on what a file was read as, from those worth a look."""
    return ": read as " in remark


current_record: ContextVar[Record | None] = ContextVar("record", default=None)
origins: ContextVar[dict[int, Path] | None] = ContextVar("origins", default=None)


@contextmanager
def recording(record: Record) -> Iterator[Record]:
    token = current_record.set(record)
    try:
        yield record
    finally:
        current_record.reset(token)


@contextmanager
def standing_for(opened: object, path: Path) -> Iterator[None]:
    """Have records name an object, such as an opened genome, by the file that it came from."""
    token = origins.set({id(opened): path})
    try:
        yield
    finally:
        origins.reset(token)


def note_input(path: str | os.PathLike[str]) -> None:
    """Refuse a file that the current run would replace with a result."""
    if record := current_record.get():
        record.note_input(path)


def _require_apart(inputs: set[Path], outputs: set[Path]) -> None:
    by_inode = {_inode(path): path for path in outputs}
    for inode in by_inode.keys() & set(map(_inode, inputs if outputs else ())) - {None}:
        raise OptionError(
            f"The output {by_inode[inode]} is also an input. Choose another place for the output."
        )


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError, ValueError:
        return None
    return status.st_dev, status.st_ino

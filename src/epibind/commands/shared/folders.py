"""An output folder. A run replaces what an earlier run of its command wrote, and nothing else."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from epibind.formats.summary import FILE_NAME, earlier_run
from epibind.runtime.atomic import check_destination, move_files, scratch_folder
from epibind.runtime.errors import OptionError
from epibind.runtime.record import Record


class OutputDirectory(ExitStack):
    """Files gather in `scratch`, and appear together on `publish`."""

    def __init__(self, path: Path, record: Record) -> None:
        super().__init__()
        self.path, self.record = path, record
        self.is_wanted = True
        """A dry run turns this off."""
        check_destination(path, folder=True)
        self._ours = self._earlier_files()
        record.note_outputs(self._ours)

    @cached_property
    def scratch(self) -> Path:
        return self.enter_context(scratch_folder(self.path))

    def claim(self, names: Iterable[str]) -> None:
        """Refuse, before the work starts, if one of these files is an input or someone else's."""
        targets = {self.path / name for name in names}
        self.record.note_outputs(targets)
        for target in sorted(targets):
            check_destination(target, folder=False)
            if os.path.lexists(target) and target not in self._ours:
                raise OptionError(
                    f"{target} is in the way, and epibind {self.record.command} did not write it. "
                    "Move it, or choose another folder."
                )

    def publish(self) -> None:
        written = [file for file in self.scratch.rglob("*") if file.is_file()]
        names = [file.relative_to(self.scratch).as_posix() for file in written]
        self.path.mkdir(parents=True, exist_ok=True)
        with _locked(self.path):
            self._ours = self._earlier_files()  # another run may have ended in the meantime
            self.claim(names)
            move_files(self.scratch, self.path)
            for stale in self._ours - {self.path / name for name in names}:
                stale.unlink(missing_ok=True)
                for parent in stale.relative_to(self.path).parents[:-1]:
                    with suppress(OSError):  # which keeps any folder that still holds something
                        (self.path / parent).rmdir()

    def _earlier_files(self) -> set[Path]:
        command, files = earlier_run(self.path)
        if command not in (None, self.record.command):
            raise OptionError(
                f"{self.path} holds the results of epibind {command}. Choose another folder."
            )
        return files | {self.path / FILE_NAME} if command else set()


_current: ContextVar[OutputDirectory | None] = ContextVar("output folder", default=None)


@contextmanager
def writing_to(folder: OutputDirectory | None) -> Iterator[None]:
    token = _current.set(folder)
    try:
        yield
    finally:
        _current.reset(token)


def output_directory() -> OutputDirectory | None:
    """The running command's folder: to claim names early, or to write what it cannot hold."""
    return _current.get()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)

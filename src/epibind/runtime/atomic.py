"""Outputs appear under their final names only once they are complete."""

import errno
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from epibind.runtime.errors import OptionError

temporary: set[Path] = set()
"""What must not outlive the process."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_publishing = threading.Lock()


def check_destination(path: Path, *, folder: bool) -> None:
    """Refuse, before long work starts, a destination that cannot be written."""
    if path.exists():
        if path.is_dir() != folder:
            is_, needs = ("file", "folder") if folder else ("folder", "file")
            raise OptionError(f"The output {path} is a {is_}. Name a {needs} instead.")
        if _is_stream(path):
            return
    parent = _nearest_existing(path if folder else path.parent)
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise OptionError(f"Cannot write {path}: {parent} is not a writable folder.")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds."""
    if _is_stream(path):
        yield path
        return
    target = path.resolve()
    with atomic_folder(target.parent) as scratch:
        yield scratch / target.name


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block succeeds."""
    with scratch_folder(folder) as scratch:
        yield scratch
        move_files(scratch, folder)


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder from which files can be renamed into `folder`."""
    scratch = Path(tempfile.mkdtemp(prefix=".epibind-", dir=_nearest_existing(folder)))
    temporary.add(scratch)
    try:
        yield scratch
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OSError(
            error.errno,
            f"Could not write to {folder}: {os.strerror(error.errno)}. Make room, or choose "
            "another place.",
        ) from None
    finally:
        discard(scratch)


def discard(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
    temporary.discard(path)


def abandon_all() -> None:
    """For a process that is about to end abruptly: nothing more is published after this."""
    _publishing.acquire()
    for path in list(temporary):
        discard(path)


def move_files(scratch: Path, folder: Path) -> None:
    with _publishing:
        try:
            _move_files(scratch, folder)
        except KeyboardInterrupt, SystemExit:  # or old and new files would stand mixed
            _move_files(scratch, folder)
            raise


def _move_files(scratch: Path, folder: Path) -> None:
    """Folders first, since making one can fail on a full disk and renaming hardly can."""
    moves = {
        file: folder / file.relative_to(scratch)
        for file in sorted(scratch.rglob("*"))
        if file.is_file()
    }
    for parent in {target.parent for target in moves.values()}:
        parent.mkdir(parents=True, exist_ok=True)
    for file, target in moves.items():
        file.replace(target)


def _nearest_existing(path: Path) -> Path:
    path = path.absolute()
    return next(parent for parent in (path, *path.parents) if parent.exists())


def _is_stream(path: Path) -> bool:
    """Pipes and devices, such as /dev/null, are written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()

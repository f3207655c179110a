"""Outputs appear under their final names only once they are complete."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from epibind.runtime.errors import OptionError


def check_destination(path: Path, *, folder: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse, before long work starts, a destination that cannot or must not be written."""
    if path.exists():
        if path.is_dir() != folder:
            is_, needs = ("file", "folder") if folder else ("folder", "file")
            raise OptionError(f"The output {path} is a {is_}. Name a {needs} instead.")
        paths = [Path(given) for given in inputs if isinstance(given, str | os.PathLike)]
        if any(given.exists() and given.samefile(path) for given in paths):
            raise OptionError(f"The output {path} is also an input. Choose another name.")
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
    with tempfile.TemporaryDirectory(prefix=".epibind-", dir=_nearest_existing(folder)) as name:
        scratch = Path(name)
        yield scratch
        for file in sorted(scratch.rglob("*")):
            if file.is_file():
                target = folder / file.relative_to(scratch)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)


def _nearest_existing(path: Path) -> Path:
    path = path.absolute()
    return next(parent for parent in (path, *path.parents) if parent.exists())


def _is_stream(path: Path) -> bool:
    """Pipes and devices, such as /dev/null, are written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()

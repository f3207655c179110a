"""The one way that hot loops are compiled, and where their machine code is kept."""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Array = NDArray[Any]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, releasing the GIL so that threads run side by side.

    A kernel may call only kernels of its own file: Numba's cache misses changes elsewhere.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError, OSError):  # nowhere to write: compile in every process
        compiled._cache = _cache_for(function)
    return cast(Function, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, target_context: Any) -> object:
        """Numba would first import its whole compiler, which compiled code does not need."""
        with suppress(OSError):
            rtsys.initialize(target_context)
            return self._load_overload(signature, target_context)
        return None


def _cache_for(function: Callable[..., Any]) -> _Cache:
    """Numba tries the installation and then the home. Where both are read-only, use TMPDIR."""
    try:
        found = _Cache(function)
    except RuntimeError:
        numba.config.CACHE_DIR = str(_private_folder())
        found = _Cache(function)
    _adopt(Path(function.__code__.co_filename).parent / "__pycache__", Path(found.cache_path))
    return found


def _private_folder() -> Path:
    """Machine code is run as it is found, so nobody else may be able to have put it there."""
    folder = Path(tempfile.gettempdir()) / f"epibind-kernels-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(folder)
    return folder


@cache
def _adopt(installed: Path, writable: Path) -> None:
    """Take over what `epibind compile` left in an installation that is now read-only."""
    for file in installed.glob("*.nb[ic]") if installed != writable else ():
        if (
            not (copy := writable / file.name).exists()
            or copy.stat().st_mtime < file.stat().st_mtime
        ):
            with tempfile.NamedTemporaryFile(dir=writable, delete=False) as partial_copy:
                shutil.copyfile(file, partial_copy.name)
            Path(partial_copy.name).replace(copy)

"""Where kernels' machine code is kept."""

import hashlib
import os
import pickle
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from epibind.runtime.precompile import note_missing_kernel

type _Key = tuple[object, object, object]
"""Numba's: the arguments' types, the processor, and a hash of the function's code."""


class _FilePerSignature(IndexDataCacheFile):  # type: ignore[misc]
    """With Numba's own index, processes that compile at once can get each other's code."""

    def __init__(self, folder: str, name: str, source_stamp: object, installed: Path) -> None:
        super().__init__(folder, name, source_stamp)
        self._folders = Path(folder), installed

    def save(self, key: _Key, data: object) -> None:
        name, stamp = self._name_and_stamp(key)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(stamp + self._dump(data))

    def load(self, key: _Key) -> object:
        name, stamp = self._name_and_stamp(key)
        for folder in self._folders:
            with suppress(OSError):
                if (stored := (folder / name).read_bytes()).startswith(stamp):
                    return pickle.loads(stored.removeprefix(stamp))
        return None

    def _name_and_stamp(self, key: _Key) -> tuple[str, bytes]:
        number = int.from_bytes(_digest(key[:2])[:8])
        return self._data_name(number), _digest((key, self._source_stamp, self._version))


def _digest(value: object) -> bytes:
    return hashlib.sha256(repr(value).encode()).digest()


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # `epibind compile` may have filled an installation that is now read-only.
        installed = Path(function.__code__.co_filename).parent / "__pycache__"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _FilePerSignature(
            self.cache_path, self._impl.filename_base, stamp, installed
        )

    def load_overload(self, signature: object, target_context: Any) -> object:
        """Numba would first import its whole compiler, which compiled code does not need."""
        rtsys.initialize(target_context)
        if (compiled := self._load_overload(signature, target_context)) is None:
            note_missing_kernel()
        return compiled


def cache_for(function: Callable[..., Any]) -> FunctionCache:
    """Numba tries the installation and then the home. Where both are read-only, use TMPDIR."""
    try:
        return _Cache(function)
    except RuntimeError:
        numba.config.CACHE_DIR = str(_private_folder())
        return _Cache(function)


def _private_folder() -> Path:
    """Machine code is run as it is found, so nobody else may be able to have put it there."""
    folder = Path(tempfile.gettempdir()) / f"epibind-kernels-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(folder)
    return folder

"""Objects packed for a worker on another machine, with the broadcast ones packed apart."""

import io
import pickle
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from epibind.runtime.errors import EpibindError, InputError
from epibind.runtime.version import __version__

_opening = threading.RLock()


class Payload:
    """`key_of` names the objects that travel in payloads of their own."""

    def __init__(self, content: object, key_of: Callable[[object], str | None]) -> None:
        self.version, self.needs = __version__, set[str]()
        self._buffers: list[bytearray] = []

        def persistent_id(part: object) -> str | None:
            if key := None if part is content else key_of(part):
                self.needs.add(key)
            return key

        # Arrays stay outside the pickle, so that opening it copies none of them.
        packer = _Packer(data := io.BytesIO(), 5, buffer_callback=self._keep)
        packer.persistent_id = persistent_id  # type: ignore[method-assign]
        packer.dump(content)
        self._data = data.getvalue()

    def open(self, others: Mapping[str, Payload]) -> Any:
        """Once per worker: its threads share the content, as local threads would."""
        if self.version != __version__:
            raise EpibindError(
                f"A worker has epibind {__version__}, not {self.version}. Install the same there."
            )
        with _opening:
            if not hasattr(self, "_content"):
                unpacker = _Unpacker(io.BytesIO(self._data), buffers=self._buffers)
                unpacker.others = others
                self._content: Any = unpacker.load()
                if callable(self._content):  # unpacking it has loaded the libraries that it uses
                    threadpool_limits(1)
        return self._content

    def _keep(self, buffer: pickle.PickleBuffer) -> None:
        self._buffers.append(bytearray(buffer.raw()))

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("version", "needs", "_buffers", "_data")}


class _Packer(pickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        """A worker has another working directory, and perhaps another file system."""
        if isinstance(part, Path):
            return _visible if part.exists() else Path, (str(part.absolute()),)
        return NotImplemented


class _Unpacker(pickle.Unpickler):
    others: Mapping[str, Payload]

    def persistent_load(self, key: str) -> Any:
        return self.others[key].open(self.others)


def _visible(name: str) -> Path:
    if not Path(name).exists():
        raise InputError(
            "a worker cannot see this. Keep it on a file system that all machines share.", name
        )
    return Path(name)

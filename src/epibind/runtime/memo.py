"""Keep what is slow to decode, so that the later steps of a study need not decode it again."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path

from epibind.runtime.atomic import atomic_file, scratch_folder
from epibind.runtime.progress import remark
from epibind.runtime.record import Record, recording

current_memory: ContextVar[Path | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(folder: Path, *, is_made: bool = False) -> Iterator[Path]:
    """Remember on disk, since a study's reads need not fit in memory together.

    The files lie in a private, temporary folder beside `folder`, or in `folder` if it `is_made`.
    """
    with ExitStack() as stack:
        memory = folder if is_made else stack.enter_context(scratch_folder(folder))
        stack.callback(current_memory.reset, current_memory.set(memory))
        yield memory


def remembered[Value](key: object, compute: Callable[[], Value]) -> Value:
    """Return what `compute` does, with its remarks. The `key`'s repr must tell all cases apart."""
    if (memory := current_memory.get()) is None:
        return compute()
    path = memory / sha256(repr(key).encode(errors="replace")).hexdigest()
    if path.is_file():
        with path.open("rb") as file:
            value, remarks = pickle.load(file)
    else:
        with recording(Record("", is_aside=True)) as record:
            value, remarks = compute(), record.remarks
        with atomic_file(path) as scratch, scratch.open("wb") as file:
            pickle.dump((value, remarks), file, protocol=5)
    remark(*remarks)
    return value

"""Compile kernels before they are called, in other processes: Numba compiles one at a time."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import json
lazy import subprocess

KERNEL_LIST = Path(__file__).with_name("kernels.jsonl")
"""Rows of a kernel, its arguments' types and the commands that call it so, in order of use."""
MOST_COMPILERS = 4
"""Each takes about 300 MB."""

_on_missing_kernel: list[Callable[[], None]] = []


def listed_kernels(command: str | None = None) -> list[str]:
    rows = KERNEL_LIST.read_text().splitlines()
    return [row for row in rows if command is None or command in json.loads(row)[2]]


def compiler_of(rows: list[str]) -> subprocess.Popen[str]:
    """Start a process that compiles these rows' kernels, and prints a line after each."""
    words = [sys.executable, "-P", "-m", "epibind.runtime.signatures", *rows]
    return subprocess.Popen(
        words,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def note_missing_kernel() -> None:
    with suppress(IndexError, OSError):  # nobody waits for the news, or no process can start
        _on_missing_kernel.pop()()


@contextmanager
def compiling_ahead(command: str, spare_cores: int) -> Iterator[None]:
    """Once a kernel is found missing, spare cores compile the command's others, last first."""
    compilers: list[subprocess.Popen[str]] = []

    def start() -> None:
        rows = listed_kernels(command)[:0:-1]  # this process is at the first already
        count = min(spare_cores, MOST_COMPILERS, len(rows))
        compilers.extend(compiler_of(rows[first::count]) for first in range(count))

    _on_missing_kernel.append(start)
    try:
        yield
    finally:
        with suppress(ValueError):
            _on_missing_kernel.remove(start)
        for compiler in compilers:
            with compiler:
                compiler.kill()

"""Polars' threads do not survive a fork, and a child that used them would wait for ever."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from epibind.runtime.errors import EpibindError

_THREADS = Path("/proc/self/task")
_POLARS_THREAD = r"polars-\d|async-executor|tokio"
_had_threads = _lost_its_threads = False


def require_threads_alive() -> None:
    if _lost_its_threads:
        raise EpibindError(
            "This process was forked after Polars had been used, and would hang. Start the pool with "
            'multiprocessing.get_context("spawn"), or use threads.'
        )


def _polars_has_threads() -> bool:
    """It starts them at its first work. Only Linux tells; elsewhere, being loaded must count."""
    if "polars" not in sys.modules or not _THREADS.is_dir():
        return "polars" in sys.modules
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # it has just ended
            if re.match(_POLARS_THREAD, (thread / "comm").read_text()):
                return True
    return False


def _before_fork() -> None:
    global _had_threads
    _had_threads = _lost_its_threads or _polars_has_threads()


def _after_fork() -> None:
    global _lost_its_threads
    _lost_its_threads = _had_threads


os.register_at_fork(before=_before_fork, after_in_child=_after_fork)

"""Polars' threads do not survive a fork, and a child that used them would wait for ever."""

import os
import sys

from epibind.runtime.errors import EpibindError

_lost_its_threads = False


def require_threads_alive() -> None:
    if _lost_its_threads:
        raise EpibindError(
            "This process was forked after Polars was loaded, and would hang. Start the pool with "
            'multiprocessing.get_context("spawn"), or use threads.'
        )


def _note_fork() -> None:
    global _lost_its_threads
    _lost_its_threads = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)

"""Progress and messages, on standard error."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler

lazy from rich.console import Console
lazy from rich.progress import (
    BarColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from epibind.commands.options import MOST_THREADS
from epibind.runtime.errors import require_range
from epibind.runtime.progress import Listener, reporting_to

_MOST_REMARKS = 40
"""A screenful."""


@contextmanager
def running(threads: int | None, quiet: bool) -> Iterator[Callable[..., None]]:
    """Cap the libraries' threads and show progress. Yields a function that leaves lines."""
    require_range("threads", threads, 1, MOST_THREADS)
    # Both libraries read these once, when they are first imported.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if threads:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
    if not os.environ.get("EPIBIND_TRACEBACK"):
        os.environ["RUST_BACKTRACE"] = "0"
    # Without a writable home, Matplotlib copes, and need not say so.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    messages: list[str] = []
    remarks, logger = BufferingHandler(sys.maxsize), logging.getLogger("epibind")
    logger.setLevel(logging.INFO)
    logger.handlers = [remarks]
    urgent = logging.getLogger("epibind.now")
    urgent.handlers, urgent.propagate = [logging.NullHandler() if quiet else _Printer()], False
    with _progress(quiet) as listener, reporting_to(listener):
        yield lambda *lines: messages.extend(lines)
    said = list(dict.fromkeys(record.getMessage() for record in remarks.buffer))
    if len(said) > _MOST_REMARKS:
        said[_MOST_REMARKS:] = [f"{len(said) - _MOST_REMARKS:,} more remarks are in summary.json."]
    messages[:0] = said
    if messages and not quiet:
        print(*messages, sep="\n", file=sys.stderr)


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)  # which a progress bar redirects


@contextmanager
def _progress(quiet: bool) -> Iterator[Listener | None]:
    if quiet:
        yield None
    elif not sys.stderr.isatty():
        yield _step_logger()
    else:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
        )
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            bar.add_task("Starting", total=None)

            def show(step: str, done: float | None) -> None:
                if bar.tasks[0].description != step:
                    bar.remove_task(bar.task_ids[0])
                    bar.add_task(step, total=None if done is None else 1)
                bar.update(bar.task_ids[0], completed=done)

            yield show


def _step_logger() -> Listener:
    """For log files: one line as each step begins."""
    shown = set()

    def log(step: str, _: float | None) -> None:
        if step not in shown:
            shown.add(step)
            print(f"{step}...", file=sys.stderr, flush=True)

    return log

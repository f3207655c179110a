"""Analyses say what they are doing; whoever runs them decides whether to show it."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from epibind.runtime.record import current_record

Listener = Callable[[str, float | None], None]
"""Called with the current step and, where known, the share of it that is done."""

current_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """Send the progress of everything run inside the block to `listener`."""
    token = current_listener.set(listener)
    try:
        yield
    finally:
        current_listener.reset(token)


@contextmanager
def labelled(label: str) -> Iterator[None]:
    """Put `label` before the steps that are announced inside the block."""
    outer = current_listener.get()
    with reporting_to(outer and (lambda step, done: outer(f"{label}: {step}", done))):
        announce("Starting")
        yield


def tell(*lines: str) -> None:
    """Say something now, rather than with the remarks at the end."""
    logging.getLogger("epibind.now").info("\n".join(lines))


def announce(step: str, done: float | None = None) -> None:
    if listener := current_listener.get():
        listener(step, done)


def remark(*notes: str) -> None:
    """Say what was read or left out: on the terminal, in summary.json and in the report."""
    record = current_record.get()
    for note in notes:
        if record:
            if note in record.remarks:
                continue
            record.remarks.append(note)
        if not (record and record.is_aside):
            logging.getLogger("epibind").info(note)


def tracked[Item](items: Iterable[Item], step: str, total: int) -> Iterator[Item]:
    announce(step, 0.0)
    for count, item in enumerate(items, 1):
        announce(step, count / total)
        yield item

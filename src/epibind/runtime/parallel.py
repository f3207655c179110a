"""Run partitions of a job on an executor, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

from epibind.runtime.errors import require_range

Partition = TypeVar("Partition")
Result = TypeVar("Result")

# Workers start with an empty context, so a map nested in a partition runs serially.
_active: ContextVar[tuple[Executor | None, int]] = ContextVar("workers", default=(None, 0))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def workers(threads: int | None = None, executor: Executor | None = None) -> Iterator[None]:
    """Serve `ordered_map` from `executor`, or else from `threads` threads."""
    from threadpoolctl import threadpool_limits

    require_range("threads", threads, 1)
    if threads is None and executor is None and _active.get()[1]:
        yield
        return
    count = threads or usable_cores()
    with ExitStack() as stack:
        # Partitions are the unit of parallel work; threaded BLAS would also change sums' order.
        stack.enter_context(threadpool_limits(1))
        if executor is None and count > 1:
            executor = ThreadPoolExecutor(count)
            stack.callback(executor.shutdown, cancel_futures=True)
        stack.callback(_active.set, _active.get())
        _active.set((executor, count))
        yield


def ordered_map(
    function: Callable[[Partition], Result], partitions: Iterable[Partition]
) -> Iterator[Result]:
    """Like `map`, with a bounded number of partitions in flight."""
    executor, count = _active.get()
    if executor is None:
        yield from map(function, partitions)
        return
    partitions = iter(partitions)
    head = list(islice(partitions, 2))
    if len(head) == 1:  # kept in this thread, where it can map its own partitions
        yield function(head[0])
        return
    pending: deque[Future[Result]] = deque()
    try:
        for partition in chain(head, partitions):
            pending.append(executor.submit(function, partition))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def read_ahead(items: Iterator[Result]) -> Iterator[Result]:
    """Given a second thread, fetch each item while the one before is in use."""
    if _active.get()[0] is None:
        yield from items
        return
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = reader.submit(next, items, None)
            yield item


@contextmanager
def meanwhile(task: Callable[[], object]) -> Iterator[None]:
    """Given a second thread, run `task` beside the block, and else after it."""
    if _active.get()[0] is None:
        yield
        task()
        return
    with ThreadPoolExecutor(1) as helper:
        running = helper.submit(task)
        yield
        running.result()

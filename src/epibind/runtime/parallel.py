"""Run partitions of a job on an executor, with results in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any
from weakref import WeakValueDictionary

from threadpoolctl import threadpool_limits

from epibind.runtime.cluster import Cluster, connected
from epibind.runtime.forks import require_threads_alive
from epibind.runtime.memo import current_memory
from epibind.runtime.progress import current_listener
from epibind.runtime.record import current_record

# Workers start with an empty context, so a map nested in a partition runs serially.
_active: ContextVar[tuple[Executor | None, int]] = ContextVar("workers", default=(None, 0))
_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_broadcast: WeakValueDictionary[int, object] = WeakValueDictionary()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spare_cores() -> int:
    """Count the cores that the running job may use, besides this thread's."""
    return max(min(_active.get()[1], usable_cores()) - 1, 0)


@contextmanager
def workers(
    threads: int | None = None, executor: Executor | None = None, *, scheduler: str | None = None
) -> Iterator[None]:
    """Serve `ordered_map` from `executor`, or else from `threads` threads.

    Given the address of a Dask `scheduler`, its workers serve `cluster_map`.
    """
    require_threads_alive()
    count = threads or usable_cores()
    with ExitStack() as stack:
        if scheduler is not None:
            stack.callback(_cluster.set, _cluster.get())
            _cluster.set(stack.enter_context(connected(scheduler, _broadcast)))
        if threads is None and executor is None and _active.get()[1]:
            yield
            return
        # Partitions are the unit of parallel work; threaded BLAS would also change sums' order.
        stack.enter_context(threadpool_limits(1))
        if executor is None and count > 1:
            over = threading.Event()
            executor = ThreadPoolExecutor(
                count, initializer=_inherit, initargs=(_inherited() | {_abandoned: over},)
            )
            stack.callback(executor.shutdown, cancel_futures=True)
            stack.callback(over.set)
        stack.callback(_active.set, _active.get())
        _active.set((executor, count))
        yield


def _inherited() -> dict[ContextVar[Any], object]:
    """Return what a new thread takes over from this one."""
    return {current_record: current_record.get(), current_memory: current_memory.get()}


def _inherit(values: dict[ContextVar[Any], object]) -> None:
    for variable, value in values.items():
        variable.set(value)


def ordered_map[Partition, Result](
    function: Callable[[Partition], Result], partitions: Iterable[Partition]
) -> Iterator[Result]:
    """Like `map`, with a bounded number of partitions in flight."""
    executor, count = _active.get()
    if executor is None:
        for partition in partitions:
            stop_if_abandoned()
            yield function(partition)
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


def started[Result](task: Callable[[], Result]) -> Callable[[], Result]:
    """Give `task` to a worker if there is one, or else do it now. Return the way to its result."""
    if executor := _active.get()[0]:
        return executor.submit(task).result
    result = task()
    return lambda: result


def stop_if_abandoned() -> None:
    """After an error or Ctrl-C, end the partition that this thread is in the middle of."""
    if (over := _abandoned.get()) and over.is_set():
        raise CancelledError


def cluster_map[Partition, Result](
    function: Callable[[Partition], Result], partitions: Iterable[Partition]
) -> Iterator[Result]:
    """`ordered_map` for partitions that are worth sending to a cluster, if there is one.

    They must name their files by `Path`, which is made absolute on the way.
    """
    cluster = _cluster.get()
    return cluster.map(function, partitions) if cluster else ordered_map(function, partitions)


def is_on_cluster() -> bool:
    return _cluster.get() is not None


def broadcast[Result](part: Result) -> Result:
    """Have `part` sent to a cluster only once, however many partitions refer to it."""
    _broadcast[id(part)] = part
    return part


def _helper_thread() -> ThreadPoolExecutor:
    """Unlike a worker, it is the only one at its task, and so may announce its progress."""
    inherited = _inherited() | {current_listener: current_listener.get()}
    return ThreadPoolExecutor(1, initializer=_inherit, initargs=(inherited,))


def read_ahead[Result](items: Iterator[Result]) -> Iterator[Result]:
    """Given a second thread, fetch each item while the one before is in use."""
    if _active.get()[0] is None:
        yield from items
        return
    with _helper_thread() as reader:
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
    with _helper_thread() as helper:
        running = helper.submit(task)
        yield
        running.result()

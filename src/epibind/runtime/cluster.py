"""A Dask cluster as a place to run partitions."""

import logging
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

from epibind.runtime.errors import EpibindError, OptionError
from epibind.runtime.payloads import Payload
from epibind.runtime.progress import announce, remark
from epibind.runtime.record import Record, recording

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60
_POLL_SECONDS = 1


@contextmanager
def connected(address: str, broadcast: Mapping[int, object]) -> Iterator[Cluster]:
    """Fails at once, rather than after the inputs are read, unless a worker can run our code."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise OptionError(
            "--scheduler needs Dask. Install it with: pip install 'epibind[cluster]'"
        ) from None
    if not address.strip():
        raise OptionError("--scheduler is empty. Give an address such as tcp://host:8786.")
    announce("Connecting to the cluster")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise EpibindError(
            f"No Dask scheduler answers at {address}. Give the address that it printed when it "
            "started, such as tcp://host:8786."
        ) from None
    # Dask logs a traceback for each fault, which is then reported once more, in plain words.
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            cluster = Cluster(client, address, broadcast)
            cluster.require_worker()
            yield cluster
    finally:
        client.close()
        log.disabled = was_disabled


class Cluster:
    """A map's function is sent once per map, and each `broadcast` object (by id) once in all."""

    def __init__(self, client: Any, address: str, broadcast: Mapping[int, object]) -> None:
        self._client, self._address, self._broadcast = client, address, broadcast
        self._keys: dict[int, str] = {}
        self._sent: dict[str, dict[str, Any]] = {}
        """By key, the futures of an object's payload and of all those that it needs."""

    def require_worker(self) -> None:
        if not self._threads():
            announce("Waiting for a worker")
        # Tasks, not a head count, so that an adaptive cluster starts a worker for them. The first
        # is the standard library's: a worker that lacks epibind would die of one of ours.
        try:
            for trial in ((resolve_name, "epibind:__version__"), (_held, None)):
                self._client.submit(*trial, pure=False).result(FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise EpibindError(
                f"The scheduler at {self._address} had no free worker for {FIRST_WORKER_SECONDS} "
                f"s. Start one (dask worker {self._address}), or wait until its jobs are running."
            ) from None
        except Exception as error:
            cause = str(error).partition(".")[0]
            raise EpibindError(
                f"The cluster at {self._address} cannot run epibind ({cause}). Start the scheduler "
                "and its workers from the environment that epibind is installed in."
            ) from None

    def map(self, function: Callable[[Any], Any], partitions: Iterable[Any]) -> Iterator[Any]:
        """In order, with work in flight for as many threads as the cluster has by then."""
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        pending: deque[Any] = deque()
        try:
            key, payloads = self._send(function)
            for rank, partition in enumerate(partitions):
                payload = Payload([partition], self._key_of)
                task = _run, key, payload, payloads | self._needed_by(payload)
                pending.append(self._client.submit(*task, pure=False, priority=-rank))
                while len(pending) > 2 * self._threads() + 2:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        except KilledWorker:
            raise EpibindError(
                "One piece of work ended every worker that tried it. Give the workers more memory."
            ) from None
        except CancelledError, CommClosedError:
            raise self._lost() from None
        finally:
            pending.clear()  # Dask drops a task along with its last future

    def _result(self, future: Any) -> Any:
        """Waits on if all workers are gone, since their successors may be in a queue."""
        while True:
            try:
                result, remarks = future.result(_POLL_SECONDS)
                remark(*remarks)
                return result
            except TimeoutError:
                if future.status == "error":
                    raise
                if not self._threads():
                    announce("Waiting for a worker")

    def _threads(self) -> int:
        if self._client.status != "running":
            raise self._lost()
        try:
            return sum(self._client.nthreads().values())
        except OSError:
            raise self._lost() from None

    def _lost(self) -> EpibindError:
        return EpibindError(f"The scheduler at {self._address} has gone. Start it, and run again.")

    def _key_of(self, part: object) -> str | None:
        if id(part) not in self._broadcast:
            return None
        if id(part) not in self._keys:
            key, payloads = self._send(part)
            self._keys[id(part)], self._sent[key] = key, payloads
            weakref.finalize(part, self._keys.pop, id(part))
            weakref.finalize(part, self._sent.pop, key)
        return self._keys[id(part)]

    def _send(self, content: object) -> tuple[str, dict[str, Any]]:
        """As a task, which the scheduler can repeat. Scattered data would die with its worker."""
        key, payload = uuid4().hex, Payload(content, self._key_of)
        return key, {key: self._client.submit(_held, payload, pure=False)} | self._needed_by(
            payload
        )

    def _needed_by(self, payload: Payload) -> dict[str, Any]:
        return {key: future for need in payload.needs for key, future in self._sent[need].items()}


def _held(payload: Payload | None) -> Payload | None:
    return payload


def _run(function: str, partition: Payload, payloads: Mapping[str, Payload]) -> Any:
    """Return the partition's result, and the remarks that the worker made on the way."""
    with recording(Record("", is_aside=True)) as record:
        result = payloads[function].open(payloads)(*partition.open(payloads))
    return result, record.remarks

"""Where reading and scoring tasks run: local threads, or a Dask cluster that shares the file system."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, Protocol, TypeVar

from glyphaudit.model import Cancelled, UsageError
from glyphaudit.storage.extras import need
from glyphaudit.storage.stream import ticker

T = TypeVar("T")
R = TypeVar("R")

_THREADS = min(8, (os.cpu_count() or 1) + 1)
CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 10


class Executor(Protocol):
    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Results in the order of the items. Function, items and results must be picklable."""


class Threads:
    """Hashing and NumPy release the GIL, so a thread per large file keeps every core busy."""

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if len(items) < 2:
            return [function(item) for item in items]
        results: dict[int, R] = {}
        failures: list[BaseException] = []
        waiting: deque[tuple[int, T] | None] = deque(enumerate(items))
        outer = ticker.get()

        def tick(ref: str, size: int) -> None:
            if failures:
                raise Cancelled
            if outer:
                outer(ref, size)

        def work() -> None:
            ticker.set(tick)
            try:
                for position, item in iter(waiting.popleft, None):
                    results[position] = function(item)
            except BaseException as error:
                failures.append(error)

        # Daemons, which ThreadPoolExecutor's are not: quitting must not wait for a volume to be decoded.
        threads = [
            threading.Thread(target=copy_context().run, args=(work,), daemon=True)
            for _ in range(min(len(items), _THREADS))
        ]
        waiting.extend([None] * len(threads))
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        except BaseException as error:
            failures.append(error)
        if failures:
            raise failures[0]
        return [results[position] for position in range(len(items))]


class Cluster:
    """Dask runs a task again elsewhere when its worker dies."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        distributed = need("distributed", "dask", "--scheduler")
        # pure=False, or Dask would answer from its cache for a file that has since changed.
        futures = [self._client.submit(function, item, pure=False) for item in items]
        idle, tick = 0, ticker.get()
        try:
            while not all(future.done() for future in futures):
                try:
                    distributed.wait(futures, timeout=1)
                except TimeoutError:
                    idle = 0 if self._client.nthreads() else idle + 1
                if idle >= NO_WORKER_SECONDS:
                    raise UsageError(
                        f"The scheduler at {self._address} has no worker. Start one with `dask worker`."
                    )
                if tick:
                    tick(self._address, 0)
            return list(self._client.gather(futures))
        except (OSError, ImportError, distributed.KilledWorker, distributed.CancelledError) as error:
            raise UsageError(
                f"The cluster at {self._address} could not finish the work: {error}. "
                "Its workers need the same glyphaudit and the same files."
            ) from error


@contextmanager
def executor_for(address: str | None) -> Iterator[Executor]:
    if address is None:
        yield Threads()
        return
    distributed = need("distributed", "dask", "--scheduler")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error
    with client:
        yield Cluster(client, address)

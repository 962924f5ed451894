"""Where reading and scoring tasks run: local threads, or a Dask cluster that can reach the files."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeVar

from glyphaudit.model import Cancelled, Progress, UsageError
from glyphaudit.storage import progress
from glyphaudit.storage.extras import need

T = TypeVar("T")
R = TypeVar("R")

_THREADS = min(8, (os.cpu_count() or 1) + 1)
_MOST_TASKS = 256
"""The most tasks that a cluster is sent at once. With more items, a task takes several."""
CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 10


class Executor(Protocol):
    def map(self, function: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
        """Results in the order of the items. Function, items and results must be picklable.

        With a label, the items are counted as progress.
        """


class Threads:
    """Runs tasks on local threads. Hashing and NumPy release the GIL, so these keep every core busy."""

    def __init__(self, count: int = _THREADS) -> None:
        self._count = count

    def map(self, function: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
        with progress.step(label, len(items)) as advance:
            if len(items) < 2:
                return list(map(function, items))
            return _in_threads(function, items, advance, self._count)


def _in_threads(
    function: Callable[[T], R], items: Sequence[T], advance: Callable[[int], None], most: int
) -> list[R]:
    results: dict[int, R] = {}
    failures: dict[int, BaseException] = {}
    interrupted = threading.Event()
    waiting: deque[tuple[int, T] | None] = deque(enumerate(items))
    outer = progress.watcher.get() or progress.Watcher(lambda _: None)

    def listen(event: Progress) -> None:
        if interrupted.is_set():
            raise Cancelled
        outer.listener(event)

    def work() -> None:
        progress.watcher.set(replace(outer, listener=listen))
        while not failures and not interrupted.is_set() and (task := waiting.popleft()):
            position, item = task
            try:
                results[position] = function(item)
                advance(1)
            except BaseException as error:
                failures[position] = error

    # Daemons, which ThreadPoolExecutor's are not: quitting must not wait for a volume to be decoded.
    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(len(items), most))]
    waiting.extend([None] * len(threads))
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        interrupted.set()
    if failures:
        raise failures[min(failures)]
    return [results[position] for position in range(len(items))]


def _each(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return [function(item) for item in items]


class Cluster:
    """Runs tasks on a Dask cluster, which repeats a task elsewhere when its worker dies."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address

    def map(self, function: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
        if self._client.status == "closed":  # the workbench may ask for more once the audit has ended
            return Threads().map(function, items, label)
        distributed = need("distributed", "dask", "--scheduler")
        size = len(items) // _MOST_TASKS + 1
        # pure=False, or Dask would answer from its cache for a file that has since changed.
        futures = [
            self._client.submit(partial(_each, function, items[start : start + size]), pure=False)
            for start in range(0, len(items), size)
        ]
        try:
            self._wait(distributed, futures, f"{label or 'reading'} on {self._address}")
            return [result for future in futures for result in future.result()]
        except (OSError, ImportError, distributed.KilledWorker, distributed.CancelledError) as error:
            raise UsageError(
                f"The cluster at {self._address} could not finish the work: {error}. "
                "Its workers need the same glyphaudit and the same files."
            ) from error

    def _wait(self, distributed: Any, futures: list[Any], label: str) -> None:
        idle = 0
        with progress.step(label, len(futures)) as advance:
            while futures:
                try:
                    distributed.wait(futures, timeout=1)
                except TimeoutError:
                    idle = 0 if self._client.nthreads() else idle + 1
                if idle >= NO_WORKER_SECONDS:
                    raise UsageError(
                        f"The scheduler at {self._address} has no worker. Start one with `dask worker`."
                    )
                before, futures = len(futures), [future for future in futures if not future.done()]
                advance(before - len(futures))


@contextmanager
def executor_for(address: str | None) -> Iterator[Executor]:
    """Local threads, or with an address the Dask cluster there, for the length of the block."""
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

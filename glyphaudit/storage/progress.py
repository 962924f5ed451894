"""Tell a listener how far long work has come. With no listener, these functions do nothing."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeVar

from glyphaudit.model import Progress

T = TypeVar("T")

_PAUSE_SECONDS = 0.002
"""The least time between two events. An event for each small file would slow hashing by a tenth."""
_STALLED_SECONDS = 1


@dataclass(eq=False)
class _Step:
    label: str
    total: int
    done: int = 0
    moved: float = field(default_factory=monotonic)


@dataclass
class Watcher:
    listener: Callable[[Progress], None]
    """It may raise to stop the work."""
    steps: list[_Step] = field(default_factory=lambda: [_Step("starting", 0)])
    """The steps under way, the outermost first. The very first counts the bytes that are read."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    due: float = 0

    def advance(self, step: _Step, amount: int) -> None:
        with self.lock:
            step.done += amount
            step.moved = now = monotonic()
            if now >= self.due or not step.done:
                self.due = now + _PAUSE_SECONDS
                shown = self._shown(step, now)
                self.listener(Progress(shown.label, shown.done, shown.total))

    def _shown(self, advanced: _Step, now: float) -> _Step:
        """The step to show: the outermost that has advanced lately, or else the innermost."""
        steps = self.steps[1:]
        steps += [advanced] if advanced not in steps else []
        moving = (one for one in steps if 0 < one.done < one.total and now - one.moved < _STALLED_SECONDS)
        return next(moving, steps[-1])


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def told_to(listener: Callable[[Progress], None] | None) -> Iterator[None]:
    """Send progress to `listener` within the block. With None, the current listener stays."""
    token = watcher.set(Watcher(listener) if listener else watcher.get())
    try:
        yield
    finally:
        watcher.reset(token)


def expect_bytes(total: int) -> None:
    if own := watcher.get():
        own.steps[0] = _Step("reading", total)


def read(path: str, size: int) -> None:
    """Report that `size` more bytes of a file have been read."""
    if own := watcher.get():
        own.steps[0].label = path
        own.advance(own.steps[0], size)


@contextmanager
def step(label: str, total: int = 0) -> Iterator[Callable[[int], None]]:
    """Report the block as one step, and give the function that adds to its progress.

    A total of 0 is unknown.
    """
    if (own := watcher.get()) is None or not label:
        yield lambda _: None
        return
    started = _Step(label, total if total > 1 else 0)
    own.steps.append(started)
    try:
        own.advance(started, 0)
        yield lambda amount: own.advance(started, amount)
    finally:
        own.steps.remove(started)


def counted(items: Collection[T], label: str) -> Iterator[T]:
    """Iterate over the items, and report that as one step with progress."""
    with step(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)

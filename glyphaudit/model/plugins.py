"""Plug-ins: objects that other installed packages offer through entry points."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from glyphaudit.model import ReadError, UsageError

_origins: dict[int, str] = {}
"""By the `id` of each loaded plug-in: its name, with its package and version."""
_used: ContextVar[list[str] | None] = ContextVar("used_plugins", default=None)


@cache
def plugins(group: str) -> dict[str, object]:
    """The plug-ins of an entry point group, by name. They are loaded once."""
    from importlib.metadata import entry_points

    loaded: dict[str, object] = {}
    for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
        origin = f"{entry.name} ({entry.dist.name} {entry.dist.version})" if entry.dist else entry.name
        if entry.name in loaded:
            other = _origins[id(loaded[entry.name])]
            raise UsageError(f"The plug-ins {other} and {origin} have the same name. Uninstall one.")
        try:
            loaded[entry.name] = entry.load()
        except (Exception, SystemExit) as error:  # another package's code may raise anything
            if is_signal(error):
                raise
            raise UsageError(
                f"The plug-in {origin} cannot be loaded: {error!r}. Upgrade or uninstall its package."
            ) from error
        _origins[id(loaded[entry.name])] = origin
    return loaded


def is_signal(error: BaseException) -> bool:
    """Whether the error is the exit after a signal, whose code is 128 plus the signal's number."""
    return isinstance(error, SystemExit) and isinstance(error.code, int) and 128 < error.code < 192


def is_plugin(component: object) -> bool:
    return id(component) in _origins


@contextmanager
def blamed_on(plugin: str) -> Iterator[None]:
    """Turn an error or exit in the block into a UsageError that starts "The plug-in {plugin} failed"."""
    try:
        yield
    except (UsageError, ReadError):
        raise
    except (Exception, SystemExit) as error:  # another package's code may raise anything
        if is_signal(error):
            raise
        raise UsageError(f"The plug-in {plugin} failed: {error!r}. Tell its authors.") from error


@contextmanager
def recording_plugins() -> Iterator[list[str]]:
    """Yield a list that collects "name (package version)" for each plug-in that is used inside the block."""
    used: list[str] = []
    token = _used.set(used)
    try:
        yield used
    except SystemExit as stop:
        if is_signal(stop) or not _origins:
            raise
        suspects = " or ".join(used or _origins.values())
        raise UsageError(f"The plug-in {suspects} called sys.exit(), so nothing was decided.") from stop
    finally:
        _used.reset(token)


def note_use(component: object) -> None:
    """Record that a reader or metric was used. A built-in one is not recorded."""
    if origin := _origins.get(id(component)):
        note_used([origin])


def note_used(origins: list[str]) -> None:
    """Record plug-ins by name, such as those that another thread or machine has collected."""
    if (used := _used.get()) is not None:
        used += [origin for origin in origins if origin not in used]

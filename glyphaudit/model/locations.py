"""Paths that name a URL or a git revision, and how they are shown."""

import re
from pathlib import Path

_SCHEMES = "s3|gs|hf|https?"
_URL = re.compile(rf"(?:{_SCHEMES})://")
_GIT = re.compile(r"git:([^:]+):(.*)", re.DOTALL)
# A secret key may hold a slash, a port is no password, and hf:// marks a revision with @.
_USER = re.compile(rf"\b((?:{_SCHEMES})://?)(?:[^/\s?]*|[^/@\s:]+:(?!\d+/)[^@\s]*)@")
_QUERY = re.compile(r"\b(https?://?[^\s?]*)\?[^\s'\"]*")


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def revision_and_path(path: str) -> tuple[str, str] | None:
    """The two parts of git:REV:PATH; None for another path."""
    match = _GIT.fullmatch(path)
    return (match[1], match[2]) if match else None


def as_typed(path: Path | str) -> str:
    """The path as text. In a URL, the second slash of "://", which `Path` removes, is put back."""
    return re.sub(rf"^({_SCHEMES}):/(?!/)", r"\1://", str(path))


def is_elsewhere(path: Path | str) -> bool:
    """Whether a path names a URL or a git revision."""
    return is_url(as_typed(path)) or revision_and_path(str(path)) is not None


def without_credentials(text: str) -> str:
    """The text with each URL stripped of its user, password and query."""
    return _QUERY.sub(r"\1", _USER.sub(r"\1", text))


def shown(path: Path) -> str:
    """The path as text for a report or a message, without any password or token in a URL."""
    return without_credentials(as_typed(path))

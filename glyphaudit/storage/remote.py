"""Files behind URLs, through fsspec. Trouble with a server stops the audit, and fails no package."""

import errno
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast
from urllib.parse import quote, unquote

from msgspec import Struct, field

from glyphaudit.model import UsageError
from glyphaudit.model.locations import is_web, without_credentials
from glyphaudit.storage import progress
from glyphaudit.storage.extras import need

T = TypeVar("T")

_LIBRARIES = {"s3": "s3fs", "gs": "gcsfs", "hf": "huggingface_hub", "http": "aiohttp", "https": "aiohttp"}
_SECONDS = 30
"""How long a server may stay silent."""
_CHUNK = 2**20
_LOST = "the connection was lost. Try again"
_NO_CREDENTIALS = (
    "no credentials were found. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; "
    "for a public bucket, set FSSPEC_S3_ANON=true"
)
_DENIED = "access was denied. Check the credentials, and that they may read it"
_MISSING = "there is no such file or bucket"
_CAUSES = {
    "NoCredentialsError|PartialCredentialsError|ProfileNotFound": _NO_CREDENTIALS,
    "PermissionError|GatedRepoError": _DENIED,
    "FileExpired": "it changed during the audit. Try again once nothing writes to it",
    "SSLError": "the server's certificate was not accepted",
    ".*Timeout.*": "the server did not answer in time. Try again",
    "EndpointConnectionError|ClientConnectorError|ConnectError": "there is no connection to the server",
    ".*(Connection|Payload|Disconnected|IncompleteRead).*": _LOST,
    "FileNotFoundError": _MISSING,
}
"""Causes in words, by a pattern for the name of an error's class, so that no library has to be imported."""


def _cause(error: BaseException) -> str:
    """Why a request failed. A library's own message is never shown, since it may quote a credential."""
    chain = [error]
    while (earlier := chain[-1].__cause__) is not None and earlier not in chain:
        chain.append(earlier)
    for one in chain:
        if isinstance(status := getattr(one, "status", None), int) and status >= 400:
            return {401: _DENIED, 403: _DENIED, 404: _MISSING}.get(status, f"the server answered {status}")
        if isinstance(one, OSError) and one.errno in (errno.ENOSPC, errno.EDQUOT):
            return "there is no room for it here. Set TMPDIR to a larger disk"
    kinds = [kind.__name__ for one in chain for kind in type(one).__mro__]
    known = (cause for pattern, cause in _CAUSES.items() if any(re.fullmatch(pattern, k) for k in kinds))
    return next(known, f"the request failed with {type(chain[-1]).__name__}")


def _requested(url: str, request: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """The result of a request. Any failure becomes a UsageError that shows no credentials."""
    try:
        return request(*arguments, **options)
    except (UsageError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own
        cause = _cause(error)
    raise UsageError(f"{without_credentials(url)} cannot be read: {cause}.")


def _filesystem(url: str) -> Any:
    scheme = url.partition(":")[0]
    fsspec = need("fsspec", "remote", f"Reading {scheme}:// URLs")
    library = need(_LIBRARIES[scheme], "remote", f"Reading {scheme}:// URLs")
    options: dict[str, Any] = {"use_listings_cache": False}
    if scheme == "s3":
        options["config_kwargs"] = {"retries": {"total_max_attempts": 1}}  # s3fs itself tries five times
    elif is_web(url):
        timeout = library.ClientTimeout(connect=_SECONDS, sock_read=_SECONDS)
        options["client_kwargs"] = {"timeout": timeout, "trust_env": True}
    return _requested(url, fsspec.filesystem, scheme, **options)


class _Stream:
    """An object in a bucket, fetched as it is read. `receive` may give fewer bytes than it is asked for."""

    def __init__(self, url: str, size: int, receive: Callable[[int], bytes]) -> None:
        self._url, self._left, self._receive = url, size, receive

    def read(self, size: int) -> bytes:
        parts, wanted = [], min(size, self._left)
        while wanted:
            parts.append(_requested(self._url, self._receive, wanted))
            if not parts[-1]:
                raise UsageError(f"{self._url} cannot be read: {_LOST}.")
            wanted -= len(parts[-1])
            self._left -= len(parts[-1])
        return b"".join(parts)

    def readinto(self, buffer: memoryview) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _from_s3(url: str, filesystem: Any) -> Iterator[tuple[BinaryIO, int]]:
    """An S3 object's stream and size, in one request, where `open` makes one for the size and each block."""
    sync = need("fsspec.asyn", "remote", "Reading s3:// URLs").sync
    bucket, key, _ = filesystem.split_path(url)
    answer = _requested(url, filesystem.call_s3, "get_object", Bucket=bucket, Key=key, **filesystem.req_kw)
    body, size = answer["Body"], answer["ContentLength"]
    try:
        yield cast(BinaryIO, _Stream(url, size, partial(sync, filesystem.loop, body.read))), size
    finally:
        filesystem.loop.call_soon_threadsafe(body.close)


@contextmanager
def opened(url: str) -> Iterator[tuple[BinaryIO, int]]:
    """A URL's content as an open file, and its size in bytes."""
    filesystem = _filesystem(url)
    if url.startswith("s3://"):
        with _from_s3(url, filesystem) as file_and_size:
            yield file_and_size
    elif is_web(url):  # a web server need not tell the size, nor serve a part
        with tempfile.TemporaryFile() as copy:
            _requested(url, filesystem.get_file, url, copy)
            size = copy.tell()
            copy.seek(0)
            yield copy, size
    else:
        with _requested(url, filesystem.open, url, "rb") as file:
            size = _requested(url, getattr, file, "size")
            yield cast(BinaryIO, _Stream(url, size, file.read)), size


def download(url: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        opened(url) as (file, size),
        progress.step(f"fetching {without_credentials(url)}", size) as advance,
        target.open("wb") as copy,
    ):
        if size > shutil.disk_usage(target.parent).free:
            raise UsageError(f"There is no room to fetch {target.name}. Set TMPDIR to a larger disk.")
        while chunk := file.read(_CHUNK):
            advance(copy.write(chunk))


def is_file(url: str) -> bool:
    """Whether a URL is a file, and not a folder. Raises UsageError where it is neither."""
    return _is_file(url, _requested(url, _filesystem(url).info, url))


def _is_file(url: str, about: dict[str, Any]) -> bool:
    is_index = about.get("mimetype") == "text/html" and not re.search(r"\.html?(\?|$)", url)
    return about["type"] == "file" and not is_index


class Folder(Struct):
    """The files whose URLs start with `start`. It may also be the URL of one file, whose name is then ""."""

    start: str
    query: str = ""
    """What follows each URL of a web server, such as a token."""
    sizes: dict[str, int] = field(default_factory=dict)
    """The files that have been seen, by name. A size that the server does not tell is 0."""
    is_listed: bool = False
    """Whether `sizes` holds all of its files."""

    def __truediv__(self, name: str) -> "Folder":
        sizes = {n.removeprefix(f"{name}/"): s for n, s in self.sizes.items() if n.startswith(f"{name}/")}
        return Folder(f"{self.start}{self._escaped(name)}/", self.query, sizes, self.is_listed)

    def _escaped(self, name: str) -> str:
        return quote(name) if is_web(self.start) else name

    def url(self, name: str) -> str:
        return self.start + self._escaped(name) + self.query

    def below(self, folder: str = "", depth: int | None = None) -> list[str]:
        """The names of the files in a folder and its subfolders, in order."""
        if not self.start.endswith("/"):
            return []
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        if self.is_listed:
            inside = (name for name in self.sizes if name.startswith(prefix))
            return sorted(name for name in inside if depth is None or name[len(prefix) :].count("/") < depth)
        url, filesystem = self.start + self._escaped(prefix), _filesystem(self.start)
        if is_web(url):
            found = _requested(url, filesystem.find, url, depth, detail=True, on_error="raise")
        else:
            found = _requested(url, filesystem.find, url, depth, detail=True)
        top = filesystem._strip_protocol(url).rstrip("/") + "/"
        names = []
        for path, about in found.items():
            name = unquote(path.removeprefix(top)) if is_web(url) else path.removeprefix(top)
            # Consoles mark a folder with an empty object, and an index page also links to other places.
            if path.startswith(top) and _is_plain(name) and not (is_web(url) and re.search("[?#]", path)):
                names.append(prefix + name)
                self.sizes[names[-1]] = about["size"] or 0
        self.is_listed = not prefix and depth is None
        return sorted(names)

    def holds(self, name: str) -> bool:
        """Whether there is a file of this name."""
        if name not in self.sizes and name and not self.is_listed and self.start.endswith("/"):
            url = self.url(name)
            about = _requested(url, _about, url)
            if about is not None and _is_file(url, about):
                self.sizes[name] = about["size"] or 0
        return name in self.sizes

    def download(self, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        for name in progress.counted(self.below(), "fetching"):
            download(self.url(name), target / name)


def _about(url: str) -> dict[str, Any] | None:
    try:
        about: dict[str, Any] = _filesystem(url).info(url)
    except FileNotFoundError as error:
        if _cause(error) != _MISSING:  # fsspec gives this error for any failure of a web server
            raise
        return None
    return about


def _is_plain(name: str) -> bool:
    return not {"", ".", ".."} & set(name.split("/"))

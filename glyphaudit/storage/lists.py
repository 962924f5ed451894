"""Find other tools' checksum lists among a package's files, and verify them."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping

from msgspec import Struct, field

from glyphaudit.model import ReadError
from glyphaudit.storage import checksums, limits, stream
from glyphaudit.storage.checksums import Checksum
from glyphaudit.storage.files import Files, attempt
from glyphaudit.storage.listing import is_litter
from glyphaudit.storage.manifest import SUMS
from glyphaudit.storage.stream import Digest, Source

_MOST_UNNAMED = 200
"""The most files that are opened only to see whether they are checksum lists."""
_START_BYTES = 4096


class Lists(Struct):
    """What the lists say, and where the files differ."""

    entries: dict[str, list[Checksum]] = field(default_factory=dict)
    """Each list's entries, by the list's path."""
    elsewhere: dict[str, list[Checksum]] = field(default_factory=dict)
    """The lists that name no file of the package, such as the checksum of a dataset that was downloaded."""
    wrong: set[Checksum] = field(default_factory=set)
    """The entries whose file has another digest."""
    fault: ReadError | None = None
    is_bag: bool = False

    @property
    def checksums(self) -> list[Checksum]:
        return [one for listed in self.entries.values() for one in listed]


def find_lists(files: Files, paths: Collection[str]) -> Lists:
    """The checksum lists among these paths, without the top SHA256SUMS, which is read as a manifest."""
    lists = Lists(is_bag=checksums.BAG in paths)
    candidates = [path for path in paths if path != SUMS and checksums.may_be_list(path)]
    if lists.is_bag:  # a list in the payload is only content
        candidates = [path for path in paths if checksums.BAG_MANIFEST.fullmatch(path)]
    named = [path for path in candidates if checksums.is_named_as_list(path)]
    for path in dict.fromkeys([*named, *candidates[:_MOST_UNNAMED]]):
        is_empty = checksums.is_only_a_list_name(path) and path in files.present and not files.size(path)
        if is_empty and not lists.is_bag:
            lists.fault = lists.fault or ReadError("is empty: it lists no file", path)
        if not lists.is_bag and attempt(lambda ref: _starts_as_list(files, ref), path) is not True:
            continue
        try:
            with stream.naming(path):
                data = files.read(path, limits.IN_MEMORY_BYTES // 8, document=True)
                listed = checksums.read_list(path, data, files.present)
        except ReadError as error:
            if lists.is_bag or checksums.is_named_as_list(path):
                lists.fault = lists.fault or error
            continue
        entries = [one for one in listed if not is_litter(one.path)]
        # Results whose ids are hashes look like a list too, but name no file.
        if lists.is_bag or any(one.path in files.present for one in entries):
            lists.entries[path] = entries
        elif checksums.is_named_as_list(path):
            lists.elsewhere[path] = entries
    if lists.is_bag and not any(path.startswith("manifest-") for path in lists.entries):
        lists.fault = lists.fault or ReadError(
            "declares a BagIt bag, but the bag has no manifest-*.txt", checksums.BAG
        )
    return lists


def _starts_as_list(files: Files, ref: str) -> bool:
    with stream.opened(files.source(ref)) as file:
        return checksums.starts_as_list(file.read(_START_BYTES))


def _hashed(task: tuple[Source, Collection[str]]) -> tuple[Digest, dict[str, str]]:
    source, algorithms = task
    others = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms if name != "sha256"}
    with stream.opened(source) as file:
        while chunk := file.read(stream.CHUNK):
            for other in others.values():
                other.update(chunk)
        digest = file.digest()
    return digest, {"sha256": digest.sha256} | {name: other.hexdigest() for name, other in others.items()}


def digests_in(files: Files, algorithms: Mapping[str, Collection[str]]) -> dict[str, dict[str, str]]:
    """Each readable file's digests in the algorithms asked of it.

    The same pass notes its SHA-256, so that the bytes which are scored later must be these.
    """
    sources = [one for ref in algorithms if isinstance(one := attempt(files.source, ref), Source)]
    tasks = [(source, algorithms[source.ref]) for source in sources]
    found = {}
    for result in files.run(_hashed, tasks, [files.size(source.ref) for source in sources]):
        if not isinstance(result, ReadError):
            files.accept(result[0], document=True)
            found[result[0].ref] = result[1]
    return found


def verify(files: Files, lists: Lists) -> None:
    """Hash every listed file, and add the entries that do not match to `lists.wrong`."""
    algorithms = defaultdict(set)
    for one in lists.checksums:
        algorithms[one.path].add(one.algorithm)
    actual = digests_in(files, algorithms)
    readable = (one for one in lists.checksums if one.path in actual)
    lists.wrong |= {one for one in readable if actual[one.path][one.algorithm] != one.digest}


def as_expected(files: Files, lists: Lists) -> dict[str, str]:
    """The digest that each listed file must have, by path.

    For a file that matches every list, that is its own SHA-256. Otherwise it is the listed one, such as
    `md5:…`.
    """
    expected = {}
    for one in sorted(lists.checksums, key=lambda one: one in lists.wrong):
        if one.path in files.digests and one not in lists.wrong:
            expected[one.path] = files.digests[one.path].sha256
        else:
            expected[one.path] = f"{one.algorithm}:{one.digest}".removeprefix("sha256:")
    return expected

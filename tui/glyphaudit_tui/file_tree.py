"""A folder's files as a tree, with the files that differ only in a number folded into one pattern."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from glyphaudit.model.reading import FileReading

_NUMBER = re.compile(r"(\d+)")
_MOST_LISTED = 8
"""A folder's files of one type and role are folded whatever their names, if there are more than this."""


@dataclass(frozen=True)
class Node:
    path: str
    """The path of a file or a folder, or a pattern such as seed_*/test.csv."""
    files: Sequence[FileReading]
    label: str = ""
    """The path within the node above it."""
    guides: str = ""
    is_folder: bool = False


def _grouped(nodes: Iterable[Node], key: Callable[[str], object]) -> list[list[Node]]:
    """The nodes grouped by `key` of their path. Files that were read in different ways stay apart."""
    groups: dict[object, list[Node]] = {}
    for node in nodes:
        first = node.files[0]
        groups.setdefault((key(node.path), first.role, first.variants, first.reason), []).append(node)
    return list(groups.values())


def _files(nodes: Iterable[Node]) -> list[FileReading]:
    return [file for node in nodes for file in node.files]


def _pattern(nodes: list[Node]) -> str:
    pieces = zip(*(_NUMBER.split(node.path) for node in nodes), strict=True)
    return "".join(piece[0] if len(set(piece)) == 1 else "*" for piece in pieces)


def _any_name(path: str) -> str:
    return str(PurePosixPath(path).parent / f"*{PurePosixPath(path).suffix}")


def folded(files: Iterable[FileReading]) -> list[Node]:
    single = (Node(file.path, [file]) for file in files)
    alike = _grouped(single, lambda path: tuple(_NUMBER.split(path)[::2]))
    patterns = []
    for own in alike:
        may_be_two_variants = len(own) == 2 and not own[0].files[0].variants
        patterns += own if may_be_two_variants else [Node(_pattern(own), _files(own))]
    nodes = []
    for group in _grouped(patterns, _any_name):
        nodes += [Node(_any_name(group[0].path), _files(group))] if len(group) > _MOST_LISTED else group
    return nodes


def tree(files: Iterable[FileReading]) -> list[Node]:
    """The rows of the tree, each folder before its contents. They are by name, so a new role moves none."""
    return list(_below(folded(files), "", None))


def _shared_folder(nodes: list[Node]) -> str:
    parts = zip(*(node.path.split("/")[:-1] for node in nodes), strict=False)
    shared = ""
    for names in parts:
        if len(set(names)) > 1:
            break
        shared += f"{names[0]}/"
    return shared


def _below(nodes: list[Node], folder: str, indent: str | None) -> Iterator[Node]:
    """The rows under `folder`. A subfolder with one entry shares its row. `indent` is None at the top."""
    children: dict[str, list[Node]] = {}
    for node in sorted(nodes, key=lambda node: node.path):
        name, slash, _ = node.path.removeprefix(folder).partition("/")
        children.setdefault(name + slash if slash else f"{name}\0{id(node)}", []).append(node)
    ordered = [own for name, own in sorted(children.items(), key=lambda child: not child[0].endswith("/"))]
    for position, own in enumerate(ordered, 1):
        last = position == len(children)
        guides = "" if indent is None else indent + ("└ " if last else "├ ")
        path = own[0].path if len(own) == 1 else _shared_folder(own)
        yield Node(path, _files(own), path.removeprefix(folder), guides, is_folder=len(own) > 1)
        if len(own) > 1:
            yield from _below(own, path, "" if indent is None else indent + ("  " if last else "│ "))

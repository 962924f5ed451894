"""The files as a tree, each with what it was read as."""

import fnmatch
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model.words import count, listing
from glyphaudit_tui import command_line
from glyphaudit_tui.drawing.ink import hints, one_line, plain
from glyphaudit_tui.file_tree import Node, folded, tree
from glyphaudit_tui.pages import Action, Cell, Column, Menu, Offer, Page, Rerun, Sheet, View
from glyphaudit_tui.panes.reading import head
from glyphaudit_tui.state import State

_ROLES = {
    "v": ("results", "a variant: only the marked files are then audited"),
    "b": ("baseline", "the baseline: the variant that the others are compared with"),
    "t": ("truth", "the truth: labels, masks or references"),
    "m": ("metadata", "metadata: a table of the expected samples"),
    "r": ("report", "a report whose numbers are checked"),
    "s": ("results", "runs over seeds"),
    "x": ("not used", "not used"),
}
_HINTS = [("v", "variant"), ("b", "baseline"), ("t", "truth"), ("m", "metadata"), ("r", "report")]
_HINTS += [("x", "not used"), ("X", "reset")]
_EMPTY = """There are no results here. Start glyphaudit in a folder that holds tables,
arrays, masks, detections or evaluation logs.

  glyphaudit PATH      opens another folder, or a package
  glyphaudit demo      opens an example"""
_PEEK_BYTES, _PEEK_LINES, _NAMED = 8192, 6, 3


def _first_lines(path: str) -> list[str]:
    """The file's first few lines, or none if it is not text."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                start = file.read(_PEEK_BYTES)
            return [] if b"\0" in start else start.decode("utf-8-sig", "replace").splitlines()[:_PEEK_LINES]
    return []


def _read_as(state: State, node: Node) -> Text:
    first = node.files[0]
    if node.is_folder:
        return Text()
    if command_line.as_word(node.path) in command_line.values(state.arguments, "report"):
        return Text("report", "green")
    if first.role == "not used":
        return plain(": ".join(filter(None, (first.role, first.reason))), "dim")
    role = Text(first.role, "cyan" if first.role == "results" else "green")
    return role + plain(f" of {listing(first.variants, 4)}" if first.variants else "")


def _detail(state: State, node: Node) -> RenderableType:
    from glyphaudit_tui.panes.reading import columns

    first = node.files[0]
    names = [plain(listing([file.path for file in node.files], _NAMED), "bold")]
    why = [plain(first.reason, "dim")] if first.reason and not node.is_folder else []
    # A package's files are opened only by the audit, which keeps its paths inside the package.
    lines = _first_lines(first.path) if state.is_editable and not node.is_folder else []
    used = [Text(), columns.overview(state)] if first.role == "results" else []
    return Group(
        *names, *why, *(one_line(plain(line[:400].expandtabs(4).replace(",", ", "))) for line in lines), *used
    )


def _unfolded(state: State, node: Node) -> View | None:
    """A pattern's files, one by one."""
    if node.is_folder or len(node.files) == 1:
        return None
    nodes = [Node(file.path, [file], file.path) for file in node.files]
    return View("Files", lambda _: _page(state, nodes))


def _other_results(state: State, node: Node) -> list[str]:
    """The paths and patterns of all results but this node's. A pattern that also matches it is expanded."""
    own = {file.path for file in node.files}
    paths = []
    for other in folded(file for file in state.files if file.role == "results" and file.path not in own):
        takes_in = len(other.files) > 1 and bool(fnmatch.filter(own, other.path))
        paths += [file.path for file in other.files] if takes_in else [other.path]
    return paths


def _menu(state: State, node: Node) -> Menu:
    path, options = node.path.removesuffix("/"), command_line.split(state.arguments)[1]
    others = _other_results(state, node)
    offers = [
        Offer(words, Rerun(command_line.with_file_role(state.arguments, path, role, others), True), key)
        for key, (role, words) in _ROLES.items()
    ]
    for key in command_line.FILE_OPTIONS:
        options = command_line.with_values(options, key, [])
    offers.append(
        Offer("reset: read the whole folder", Rerun([*command_line.WHOLE_FOLDER, *options], True), "X")
    )
    if unfolded := _unfolded(state, node):
        offers.insert(0, Offer(f"list the {len(node.files):,} files", unfolded))
    offers.append(Offer("type a claim", Action("claim"), "c"))
    return Menu(f"Read {node.path} as", offers)


def page(state: State) -> Page:
    return _page(state, tree(state.files))


def _page(state: State, nodes: list[Node]) -> Page:
    if not nodes:
        return Page(head=[*head.lines(state), Text(_EMPTY)] if state.audit.finished else [])

    def row(flat: bool, i: int) -> list[Cell]:
        node = nodes[i]
        unused = all(file.role == "not used" for file in node.files[:50])
        name = plain(node.path if flat else node.label, "dim" if unused else "bold" if node.is_folder else "")
        files = Text(count(len(node.files), "file") if len(node.files) > 1 else "", "dim")
        return [Text.assemble(("" if flat else node.guides, "dim"), name), files, _read_as(state, node)]

    titles = [Column("file"), Column(kind="number"), Column("read as", "prose")]
    used = [i for i, node in enumerate(nodes) if any(file.role != "not used" for file in node.files)]
    flat = Sheet(titles, len(nodes), partial(row, True), used)
    return Page(
        Sheet(titles, len(nodes), partial(row, False), used, flat=flat),
        head=[head.summary(state), *head.lines(state), *([hints(_HINTS)] if state.folder else [])],
        detail=lambda i: _detail(state, nodes[i]),
        detail_lines=0,
        item=lambda i: (_menu if state.folder else _unfolded)(state, nodes[i]),
        start=next((i for i in used if not nodes[i].is_folder), 0),
    )

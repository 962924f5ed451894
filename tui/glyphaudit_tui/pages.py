"""What a pane hands to the screen. A pane has views, a view has pages, and a page holds a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from rich.console import RenderableType
from rich.text import Text

from glyphaudit.model import STAGES, Finding, Report, Stage
from glyphaudit.model.review import Entry

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence
    from glyphaudit.render.changes import Changes
    from glyphaudit_tui.review_session import ReviewSession

PaneName = Stage | Literal["summary"]
PANES: tuple[PaneName, ...] = ("summary", *STAGES)
Cell = str | Text | Callable[[int], Text]
"""A string that is still to be made safe, a `Text` that already is, or a function that draws at a width."""


@dataclass(frozen=True)
class Case:
    """A finished audit, with the review applied."""

    report: Report
    evidence: "Evidence"
    session: "ReviewSession"
    reasons: dict[str, str]
    changes: "Changes | None" = None
    """What changed since the earlier delivery, when the workbench was opened by `diff`."""

    def findings(self, pane: PaneName) -> list[Finding]:
        """The pane's findings: errors, then warnings, then notes."""
        order = ("error", "warning", "note")
        own = [finding for finding in self.report.findings if pane in (finding.stage, "summary")]
        return sorted(own, key=lambda finding: order.index(finding.severity))


@dataclass(frozen=True)
class Place:
    """Where the user is: a pane, one of its views, a page of that view and a row."""

    pane: PaneName
    view: str = ""
    page: int = 0
    row: int | None = None
    inner: "View | None" = None
    """What a row has opened. It is shown in place of the pane's own views."""
    back: "Place | None" = None
    """The row that opened it."""

    @property
    def trail(self) -> str:
        return f"{self.back.trail} › {self.view}" if self.back else self.view


@dataclass(frozen=True)
class Pick:
    """The samples to show when a row is opened: one, or all of a group's."""

    part: str
    samples: Sequence[int]
    variants: Sequence[str] = ()
    title: str = ""
    name: str | None = None
    """The id of the sample or group, with which `title` begins."""


@dataclass(frozen=True)
class Gap:
    """A claim's missing condition."""

    claim: str
    condition: str


@dataclass(frozen=True)
class View:
    name: str
    page: "Callable[[int], Page]"
    pages: int = 1


@dataclass(frozen=True)
class Rerun:
    """Another audit, as the words after `glyphaudit`."""

    arguments: Sequence[str]
    stays: bool = False
    """Whether the reader stays on this row. Otherwise the summary opens."""


@dataclass(frozen=True)
class Offer:
    """Something that can be done to a row."""

    words: str
    item: "Item"
    key: str = ""
    """The key that does it without opening the menu. It overrides that key's usual meaning."""


@dataclass(frozen=True)
class Menu:
    title: str
    offers: Sequence[Offer]


@dataclass(frozen=True)
class Action:
    """One of the application's own commands."""

    name: str


Item = Finding | Entry | Place | Pick | Gap | View | Rerun | Menu | Action


@dataclass(frozen=True)
class Column:
    title: Cell = ""
    kind: Literal["name", "number", "fixed", "prose", "plot"] = "name"
    """In a narrow table, prose is cut first, and then the middle of names. A plot takes only spare room."""
    least: int = 0
    """The least width of a plot, for which names are shortened if need be."""


@dataclass(frozen=True)
class Sheet:
    """A table whose rows are made when they are drawn."""

    columns: Sequence[Column]
    size: int
    row: Callable[[int], Sequence[Cell]]
    marked: Sequence[int] = ()
    """The rows that need attention, in order."""
    wrap: bool = False
    """The last column wraps. Every row is then laid out at once, so this is for short tables."""
    texts: Callable[[slice], Sequence[Sequence[str]]] | None = None
    """The text of many rows at once, by column, which a search of a long table reads in place of `row`."""
    flat: "Sheet | None" = None
    """For a tree: the same rows with full paths. Sorting and copying use these."""

    @classmethod
    def of(
        cls,
        columns: Sequence[Column],
        rows: Sequence[Sequence[Cell]],
        marked: Sequence[bool] = (),
        wrap: bool = False,
    ) -> "Sheet":
        return cls(columns, len(rows), rows.__getitem__, [i for i, flag in enumerate(marked) if flag], wrap)


@dataclass(frozen=True)
class Page:
    sheet: Sheet = field(default_factory=lambda: Sheet.of([], []))
    title: str | Text = ""
    head: Sequence[RenderableType] = ()
    """What is drawn above the table."""
    detail: Callable[[int], RenderableType] | None = None
    """About the row under the cursor: below the table, or beside it on a wide screen."""
    detail_lines: int = 4
    """The detail's least height below the table. With 0 it shows only in spare room, or after Tab."""
    item: Callable[[int], Item | None] = lambda _: None
    """What Enter and the review keys act on."""
    preview: Callable[[int], Pick | None] = lambda _: None
    """The sample to draw under the detail, on a wide screen."""
    broad: bool = False
    """Whether the table takes the whole width even of a wide screen, with the detail below it."""
    start: int = 0
    key: Text | None = None
    """The legend of the marks in the table."""
    copy: Callable[[int], str | None] = lambda _: None
    """What is copied in place of a row's cells."""
    cite: Callable[[int], str] = lambda _: ""
    """What a note about the row starts with, such as a report's path and line."""

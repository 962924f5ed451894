"""Text that scrolls when it must, and takes the focus only then."""

from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import ScrollableContainer
from textual.content import Content
from textual.widgets import Static

from glyphaudit.model import Finding
from glyphaudit.model.words import count
from glyphaudit_tui.drawing.ink import Fitted, badge, colour, cut, one_line, plain


class Box(ScrollableContainer, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "scroll_up"),
        Binding("down,j", "scroll_down"),
        Binding("pageup", "page_up"),
        Binding("pagedown,space", "page_down"),
        Binding("home,g", "scroll_home"),
        Binding("end,G", "scroll_end"),
    ]

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._text = Static()

    def compose(self) -> ComposeResult:
        yield self._text

    def show(self, *parts: RenderableType) -> None:
        self._text.update(Group(*parts))
        self.scroll_to(0, 0, animate=False, immediate=True)

    def allow_focus(self) -> bool:
        return self.show_vertical_scrollbar


class Frame(Box):
    """A box that fills its screen, and so always has the focus."""

    def allow_focus(self) -> bool:
        return True


class Detail(Box):
    enlarged = False

    def allow_focus(self) -> bool:
        return self.enlarged

    def watch_show_vertical_scrollbar(self) -> None:
        self.explain()

    def explain(self) -> None:
        more = "↓ more · " if self.show_vertical_scrollbar else ""
        self.border_subtitle = f"{more}tab back" if self.enlarged else "tab for more" if more else None


class FindingCard(Box):
    """A pane's finding above its evidence: in full, or folded to a line where room is short."""

    def present(self, findings: list[Finding], current: int, full: bool, position: str) -> None:
        self.display = bool(findings)
        if not findings:
            return
        from glyphaudit_tui.drawing import cards

        finding = findings[current]
        state = cards.state_of(finding)
        self.set_classes([colour(state), "full"] if full else [colour(state)])
        self.border_title = Content(f"{badge(state).plain} · {finding.rule}")
        self.border_subtitle = f"{position} · n next"
        hint = f"  n shows {count(len(findings), 'finding') if len(findings) > 1 else 'it'}"

        def folded(width: int) -> RenderableType:
            line = cut(Text.assemble(badge(state), " ", plain(finding.message)), width - len(hint))
            return one_line(line, (hint.rjust(width - line.cell_len), "dim"))

        self.show(cards.finding_card(finding) if full else Fitted(folded))

"""The lines that frame every screen: the verdict and the panes above, the keys below."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from rich.console import Group, RenderableType
from rich.style import Style
from rich.text import Text
from textual import events
from textual.widgets import Static

from glyphaudit.model import CheckResult, Claim, Finding, locations
from glyphaudit.render import phrases
from glyphaudit_tui.drawing.command import command
from glyphaudit_tui.drawing.ink import Fitted, colour, hints, one_line, plain, sign
from glyphaudit_tui.pages import PANES, PaneName
from glyphaudit_tui.panes.checks import state_of
from glyphaudit_tui.state import State
from glyphaudit_tui.threads import AuditRun

_BAR = 16
_FOLDERS = re.compile(r"[^\s/]*/(?:[^\s/]+/)+(?=[^\s/]+/[^\s/]+)")


def chip(word: str, style: str) -> tuple[str, str]:
    return f" {word} ", f"bold reverse {style}"


def _progress(run: AuditRun) -> Text:
    if (progress := run.progress) is None:
        return Text("starting")
    if (share := progress.share) is None:
        return plain(progress.label)
    filled = round(share * _BAR)
    return Text.assemble(
        ("█" * filled, "cyan"), ("░" * (_BAR - filled), "dim"), f" {share:.0%} ", plain(progress.label)
    )


def _shortened(lines: Sequence[str], width: int) -> Text:
    """The first of these lines that fits, if need be with each path cut to its last folder and name."""
    forms = [form for line in lines for form in (line, _FOLDERS.sub("…/", line))]
    return one_line(plain(next((form for form in forms if len(form) <= width), forms[-1]), "dim"))


class Banner(Static):
    def show(self, state: State) -> None:
        run, session = state.audit, state.session
        report, context = session.report, [locations.shown(run.request.path) if run.request.path else ""]
        if not run.finished:
            verdict = one_line(chip("AUDITING", "cyan"), " ", _progress(run))
        elif state.questions:
            verdict = one_line(chip("QUESTION", "yellow"), (" the files can be read in several ways", "bold"))
        elif run.error or report is None:
            verdict = one_line(chip("STOPPED", "red"), (" the audit could not run", "bold"))
        else:
            word, style = report.status.upper(), colour(report.status)
            if report.status == "pass" and report.kind == "files" and not report.claims:
                word, style = "NO VERDICT", "cyan"  # a pass would read as an answer to what nobody has asked
            verdict = Text.assemble(chip(word, style), " ")
            verdict += Text.assemble(chip("NOT SAVED", "red"), " ") if session.unsaved else Text()
            verdict += plain(report.summary, "bold")
            # Whose plan it is and who signed it matter more than where the reference data lies.
            context = [phrases.context_line(one) for one in (report, replace(report, data=None))]
        lines = 3 if report and report.review else 2
        below = (
            command(state.command, lines, "dim")
            if state.arguments and not state.is_package
            else Fitted(partial(_shortened, context))
        )
        self.update(Group(verdict, below))


class Clickable(Static):
    """Runs the action that the clicked text carries."""

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.app.run_action(action, self.screen)


class PaneBar(Clickable):
    def show(
        self,
        current: PaneName,
        checks: Sequence[CheckResult],
        findings: Sequence[Finding],
        claims: Sequence[Claim] = (),
    ) -> None:
        def draw(width: int) -> RenderableType:
            bar = one_line()
            for key, pane in enumerate(PANES):
                own, found = [c for c in checks if c.stage == pane], [f for f in findings if f.stage == pane]
                label = Text(f" {key} {pane.capitalize()} ", "bold reverse" if pane == current else "")
                if own:
                    state = state_of(own, found, claims)
                    kind = {"failed": "error", "warned": "warning"}.get(state)
                    n = sum(f.severity == kind and not f.waived for f in found)
                    word = f" {state}" if width >= 130 else ""
                    mark = f"{sign(state)}{n if 0 < n < 100 else ''}{word} "
                    label.append(mark, "" if pane == current else colour(state))
                label.stylize(Style(meta={"action": f"pane('{pane}')"}))
                bar.append(label).append(" " if width >= 100 else "")
            return bar

        self.update(Fitted(draw))


class KeyBar(Static):
    """The keys that matter here, as many as fit. A message takes their place until the next key."""

    _keys: Sequence[tuple[str, str]] = ()
    _last: Sequence[tuple[str, str]] = ()
    said = ""

    def offer(self, keys: Sequence[tuple[str, str]], last: Sequence[tuple[str, str]]) -> None:
        """Show as many of these keys as fit, and the `last` ones in any case."""
        if (keys, last) != (self._keys, self._last):
            self._keys, self._last = keys, last
            if not self.said:
                self.update(Fitted(self._draw))

    def say(self, message: str, state: str = "") -> None:
        if message or self.said:
            self.said = message
            told = (
                plain(f"{sign(state)} {message}", f"bold {colour(state)}")
                if state
                else plain(message, "bold")
            )
            self.update(Group(told) if message else Fitted(self._draw))

    def _draw(self, width: int) -> RenderableType:
        keys, last = list(self._keys), hints(self._last)
        while keys and hints(keys).cell_len + 2 + last.cell_len > width:
            keys.pop()
        first = hints(keys)
        return one_line(first, " " * (width - first.cell_len - last.cell_len), last)

"""Starting, waiting, failing and quitting."""

import subprocess
import sys
import threading
from functools import partialmethod
from pathlib import Path

import pytest
from glyphaudit_tui import launch
from glyphaudit_tui.app import Workbench

from glyphaudit import engine
from glyphaudit.model import Cancelled, Progress, Request, UsageError


@pytest.fixture
def screens(monkeypatch, as_user):
    """Makes `launch` wait for the audit, note the screen and quit."""
    seen = []

    async def read_and_quit(pilot):
        user = as_user(pilot)
        await user.settle()
        seen.append(user.words)
        await pilot.press("q")

    monkeypatch.setattr(
        Workbench, "run", partialmethod(Workbench.run, headless=True, auto_pilot=read_and_quit)
    )
    return seen


def test_the_first_screen_needs_no_heavy_library():
    code = "import sys, glyphaudit.cli, glyphaudit_tui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "scipy", "glyphaudit.engine"} & set(loaded.split())


def test_launch_returns_the_reviewed_report(screens, sound, cli):
    cli("review", sound, "--reject")
    assert launch(Request(path=sound), None).status == "fail"


@pytest.mark.parametrize("error", [UsageError("Give --score with [a] or b."), KeyError("oops")])
def test_what_stops_the_audit_is_shown_and_then_raised(screens, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(engine, "run", fail)
    with pytest.raises(type(error)):
        launch(Request(path=Path("anything")), None)
    assert error.args[0] in screens[0]


def test_a_review_inside_the_package_is_refused(sound):
    with pytest.raises(UsageError, match="inside the package"):
        launch(Request(path=sound), sound / "review.json")


async def test_keys_work_while_the_engine_does_and_quitting_cancels_it(bench, monkeypatch):
    release, cancelled = threading.Event(), threading.Event()

    def slow(_, listener):
        listener(Progress("masks[0].npy", 1, 4))
        release.wait(30)
        try:
            listener(Progress("masks[1].npy", 2, 4))
        except Cancelled:
            cancelled.set()
            raise

    monkeypatch.setattr(engine, "run", slow)
    async with bench(Path("anything"), wait=False) as user:
        while "25% masks[0].npy" not in user.screen:
            await user.pilot.pause(0.05)
        await user.pilot.press("3", "n", "a")
        assert user.place.pane == "pairing"
        assert "no finished audit" in user.screen
        await user.pilot.press("q")
    assert not user.app.state.audit.finished
    release.set()
    assert cancelled.wait(30)

import hashlib
import json
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest
from glyphaudit_tui.app import Workbench
from tables import write

from glyphaudit.cli import request_of
from glyphaudit.lab.broken import plant
from glyphaudit.model import Request
from glyphaudit.model.plan import Plan

CLIPBOARDS = ("TMUX", "WAYLAND_DISPLAY", "DISPLAY", "TERM_PROGRAM")


@pytest.fixture(autouse=True)
def _plain_surroundings(tmp_path, monkeypatch):
    for name in ("NO_COLOR", "COLORFGBG", "TEXTUAL_THEME", "TERM", *CLIPBOARDS):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setenv("GLYPHAUDIT_REVIEWER", "ada")
    monkeypatch.chdir(tmp_path)


class User:
    """Presses keys and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        await self.pilot.pause(0)
        while self.app.busy:
            assert self.app.return_code is None, "The workbench has crashed or quit."
            await self.pilot.pause(0.02)
        await self.pilot.pause()

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def fill(self, text):
        """Replace what the focused field holds, and confirm."""
        self.app.focused.value = text
        await self.press("enter")

    async def view(self, name):
        for _ in range(12):
            if self.place.view == name:
                return
            await self.press("right")
        raise AssertionError(f"{self.place.pane} has no view {name}")

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The screen without its frames and line breaks."""
        return " ".join(self.screen.replace("│", " ").replace("▌", " ").split())

    @property
    def place(self):
        return self.app.main.place

    @property
    def table(self):
        return self.app.main.body.table

    @property
    def report(self):
        return self.app.session.report


@pytest.fixture
def as_user():
    return User


@pytest.fixture
def workbench():
    """On a package, a plan of bare files, the words of a command, or with None the working folder."""

    def made(subject, review=None, earlier=None):
        if subject is None:
            return Workbench(Path(), review, (), request_of)
        if isinstance(subject, list):
            return Workbench(request_of(subject), review, subject, request_of, earlier)
        return Workbench(
            Request(bare=subject) if isinstance(subject, Plan) else Request(path=subject), review
        )

    return made


@pytest.fixture
def bench(workbench):
    """Opens a workbench and waits for the audit."""

    @asynccontextmanager
    async def opened(subject, review=None, size=(80, 24), wait=True, earlier=None):
        async with workbench(subject, review, earlier).run_test(size=size) as pilot:
            user = User(pilot)
            if wait:
                await user.settle()
            yield user

    return opened


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, whose name is the same in every run."""
    (tmp_path / "results").mkdir()
    monkeypatch.chdir(tmp_path / "results")


@pytest.fixture
def unknown_metric(folder):
    """Neither the baseline, nor the column, nor its direction follows from a name."""
    rng = np.random.default_rng(0)
    wobble = rng.normal(12, 3, 60)
    for name, gain in (("march", 0), ("april", 1)):
        own = (wobble - gain + rng.normal(0, 0.5, 60)).round(3)
        write(f"{name}.csv", id=range(60), wobble=own, flux=rng.uniform(0, 50, 60).round(2))


@pytest.fixture
def patients(folder):
    """The gain is certain over 600 slices, and open over their 12 patients."""
    rng, patient = np.random.default_rng(3), np.arange(600) // 50
    old = rng.uniform(0.4, 0.5, 600)
    new = old + 0.02 + np.linspace(-0.12, 0.12, 12)[patient] + rng.normal(0, 0.01, 600)
    for name, dice in (("baseline", old), ("ours", new)):
        write(f"{name}.csv", id=range(600), patient=patient, dice=dice.round(4))


@pytest.fixture
def sound(example):
    """A relative path, so that no folder of this machine is drawn."""
    return Path(example.name)


@pytest.fixture
def broken(example, tmp_path):
    shutil.move(plant(example, tmp_path / "planted"), tmp_path)
    return Path("broken-delivery")


@pytest.fixture
def unproven(sound):
    """The example as a sender who kept no records would have sealed it."""
    shutil.rmtree(sound / "records")
    (sound / "source_trace.json").unlink()
    manifest = json.loads((sound / "manifest.json").read_text())
    manifest["files"] = {
        role: entry | {"sha256": hashlib.sha256((sound / entry["path"]).read_bytes()).hexdigest()}
        for role, entry in manifest["files"].items()
        if (sound / entry["path"]).exists()
    }
    (sound / "manifest.json").write_text(json.dumps(manifest))
    return sound

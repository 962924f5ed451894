"""Over SSH several keys arrive at once. They must act as they do when typed one by one."""

import asyncio
import random
from pathlib import Path

import pytest
from glyphaudit_tui.screens.sample import SampleScreen
from textual import events
from textual.keys import _character_to_key

from glyphaudit.model import UsageError

SCREENS = {
    **{f"pane {pane}": [pane] for pane in "012345"},
    "search": ["/"],
    **{f"form {key}": [key] for key in "cdwueSo"},
    "help": ["?"],
    "palette": ["ctrl+p"],
    "paged palette": ["ctrl+p", "pagedown"],
    "themes": ["ctrl+p", *"theme", "enter"],
    "claim bar": ["C"],
    "detail": ["tab"],
    "sample": ["5", "right", "enter"],
}
PLAIN_SCREENS = {
    "questions": ["A"],
    "files": ["m"],
    "columns": ["M"],
    "roles": ["M", "enter"],
    "command": ["M", "right"],
    "claim bar": ["C", "tab", "tab"],
    "settle": ["s"],
    "plan": ["P"],
}
KEYS = [*"////012345nNfcdwu?tiz[],.OyYF<>", "left", "right", "up", "down", "tab", "pagedown", "pageup", "end"]
KEYS += ["ctrl+n", *["enter", "escape"] * 4]


async def burst(user, keys):
    for key in keys:
        event = events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None)
        user.app.post_message(event)
    # Only a frozen workbench comes near this limit.
    await asyncio.wait_for(user.settle(), 60)


async def survives(user, screens, more_keys):
    draw = random.Random(0)
    for screen, opening in screens.items():
        keys = draw.choices([*KEYS, *more_keys], k=10)
        if "palette" in screen:  # Enter could choose Quit
            keys = [key for key in keys if key != "enter"]
        await burst(user, [*opening, *keys, *["escape"] * 4, "1"])
        await burst(user, ["1"])  # an audit that ends in a question turns to it
        assert (user.app.screen, user.place.pane) == (user.app.main, "manifest"), (screen, keys)
        assert isinstance(user.app.state.audit.error, UsageError | None)


async def test_every_screen_of_a_package_survives_bursts_of_keys(bench, unproven):
    async with bench(["check", str(unproven)], Path("review.json")) as user:
        await survives(user, {**SCREENS, "attest": ["a"]}, "")


@pytest.mark.parametrize("files", ["patients", "unknown_metric"])
async def test_every_screen_of_a_folder_survives_bursts_of_keys(bench, files, request):
    request.getfixturevalue(files)
    async with bench(None) as user:
        await survives(user, PLAIN_SCREENS, "vbxXgsCAmMT")


async def test_a_burst_ends_where_the_same_keys_typed_slowly_do(bench, sound):
    async with bench(sound, Path("review.json")) as user:
        await burst(user, ["1", "/", "/"])
        assert (user.place.pane, user.table.needle) == ("manifest", "/")
        await burst(user, ["enter", "/", "escape", "2"])
        assert (user.place.pane, user.table.needle) == ("schema", "")
        await burst(user, ["c", "o", "k", "enter", "c", "n", "o", "enter", "3"])
        assert (user.place.pane, user.report.review.notes) == ("pairing", ("ada: ok", "ada: no"))
        await burst(user, ["5", "right", "enter", "enter", "enter"])
        assert isinstance(user.app.screen, SampleScreen)

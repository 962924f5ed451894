"""Over SSH several keys arrive at once. They must act as they do when typed one by one."""

import asyncio
import random
from pathlib import Path

from glyphaudit_tui.screens.sample import SampleScreen
from textual import events
from textual.keys import _character_to_key

SCREENS = {
    **{f"pane {pane}": [pane] for pane in "012345"},
    "search": ["/"],
    "form": ["d"],
    "help": ["?"],
    "palette": ["ctrl+p"],
    "sample": ["5", "right", "enter"],
}
KEYS = [*"////012345nNfcdwu?tiz[]", "left", "right", "up", "down", "tab", *["enter", "escape"] * 4]


async def burst(user, keys):
    for key in keys:
        event = events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None)
        user.app.post_message(event)
    # Only a frozen workbench comes near this limit.
    await asyncio.wait_for(user.settle(), 60)


async def test_every_screen_survives_bursts_of_keys(bench, sound):
    draw = random.Random(0)
    async with bench(sound, Path("review.json")) as user:
        for screen, opening in SCREENS.items():
            # Enter in the palette could choose Quit.
            keys = [key for key in draw.choices(KEYS, k=10) if (screen, key) != ("palette", "enter")]
            await burst(user, [*opening, *keys, *["escape"] * 4, "1"])
            assert (user.app.screen, user.place.pane) == (user.app.main, "manifest"), (screen, keys)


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

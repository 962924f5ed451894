"""No number is cut, whatever the room, and a search reads what the table shows."""

import re

import numpy as np
import pytest
from glyphaudit_tui.drawing.command import command
from glyphaudit_tui.drawing.ink import cut, squeeze
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from rich.text import Text
from tables import write

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
BESIDE_A_CUT = re.compile(r"\d[.,]?…|…[.,]?\d")


@given(
    st.lists(st.sampled_from(["0.6567", "-12", "1,024", "#7", "3e-05", "case_", "/", " ", "字"])),
    st.integers(1, 40),
)
def test_a_shortened_text_fits_and_keeps_only_whole_numbers(pieces, width):
    text = "_".join(pieces)
    for shorten in (cut, squeeze):
        short = shorten(Text(text), width)
        assert Text(short.plain.rstrip()).cell_len <= width
        assert set(NUMBER.findall(short.plain)) <= set(NUMBER.findall(text))
        assert not BESIDE_A_CUT.search(short.plain)


@pytest.mark.parametrize(("files", "options"), [(1000, 1), (2, 30)])
def test_a_long_command_keeps_its_lines_and_loses_files_before_options(files, options):
    words = [
        "glyphaudit compare",
        *(f"run_{n:04}.csv" for n in range(files)),
        *["--where age=12345"] * options,
    ]
    console = Console(width=78)
    with console.capture() as drawn:
        console.print(command(" ".join(words), 2))
    assert (len(drawn.get().splitlines()), "--where age=12345" in drawn.get()) == (2, True)
    assert not BESIDE_A_CUT.search(drawn.get())


@pytest.fixture
def wide(folder):
    """Five variants with long names and long numbers, of which one lacks a row and holds a stray one."""
    rng, names = np.random.default_rng(0), [f"resnet152_lr0.0003_seed{n}0{n}" for n in range(1, 6)]
    ids = [f"{1234567890123456 + n}" for n in range(2500)]
    for name in names:
        own = [*ids[:-1], "stray"] if name == names[-1] else ids
        write(f"{name}.csv", id=own, latency_ms=rng.uniform(1e5, 9e5, 2500))
    return ["compare", *(f"{name}.csv" for name in names), "--missing", "drop"]


async def test_no_view_cuts_a_number(bench, wide):
    async with bench(wide) as user:
        for pane in "012345":
            await user.press(pane)
            seen = set()
            while user.place.view not in seen:
                seen.add(user.place.view)
                assert not BESIDE_A_CUT.search(
                    re.sub(r"[\da-f]{8,}… ", "", user.screen) if pane == "1" else user.screen
                )
                if user.table.too_wide:
                    await user.press(">")
                    assert not BESIDE_A_CUT.search(user.screen), user.screen
                await user.press("right")


async def test_panning_leaves_no_part_of_a_number(bench, wide):
    async with bench(wide) as user:
        await user.press("3", "home")
        row = user.table.fitting.lines(0)[0].plain.rstrip()
        whole = set(NUMBER.findall(row))
        assert user.table.max_scroll_x > 5
        for left in range(user.table.max_scroll_x + 1):
            user.table.scroll_to(x=left, animate=False, immediate=True)
            shown = user.table.render_line(1).crop(0, user.table.scrollable_content_region.width).text
            assert user.table.scroll_offset.x == left
            assert set(NUMBER.findall(shown)) <= whole, shown
            assert shown.rstrip().endswith(("…", row[-8:])), shown


async def test_a_search_finds_every_row_that_shows_the_text(bench, wide):
    async with bench(wide) as user:
        for keys in (["3"], ["5"]):
            await user.press(*keys)
            await user.view("Rows" if keys == ["3"] else "Samples")
            sheet = user.table.sheet
            rows = [
                " ".join(str(cell) for cell in sheet.row(i) if not callable(cell)) for i in range(sheet.size)
            ]
            for needle in ("missing", "STRAY", "1234567890125", ".999"):
                user.table.narrow(needle, False)
                await user.settle()
                assert list(user.table.rows) == [i for i, row in enumerate(rows) if needle.lower() in row]
            assert user.table.rows

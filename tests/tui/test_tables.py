"""Sorting and copying, and what must stay in sight at 80 columns."""

import re
from pathlib import Path

import numpy as np
import pytest
from glyphaudit_tui.drawing.ink import cut
from glyphaudit_tui.widgets.order import order
from rich.text import Text
from tables import write


@pytest.mark.parametrize(
    "rising",
    [
        ["-0.5000 [-1, 0]", "3e-05", "+0.2000", "9", "1,024"],
        ["608 B", "9.4 kB", "829.6 kB", "1.2 MB"],
        ["#30 0.1000", "#2 0.9000"],
        ["2024-01-31", "2024-02-01", "seed_2", "Seed_10"],
    ],
)
def test_cells_sort_by_what_they_mean(rising):
    cells = [*rising[1:], "", rising[0]]
    assert [cells[i] for i in order(cells, False)] == [*rising, ""]
    assert [cells[i] for i in order(cells, True)] == [*rising[::-1], ""]


def test_a_digest_keeps_its_start_whatever_digits_it_holds():
    assert cut(Text("1234567890123" + "a" * 51), 9).plain == "12345678…"


@pytest.fixture
def pair(folder):
    rng = np.random.default_rng(0)
    dice = {name: rng.uniform(0.2, 0.9, 2500).round(4) for name in ("old", "new")}
    for name, own in dice.items():
        write(f"{name}.csv", id=[f"s{i}" for i in range(2500)], dice=own)
    return dice


async def test_a_sorted_table_still_searches_opens_and_copies_the_right_row(bench, pair):
    async with bench(["compare", "old.csv", "new.csv"]) as user:
        await user.press("3", ".", ".", "O")
        assert list(user.table.rows) == np.argsort(pair["new"], kind="stable").tolist()
        await user.press("O", "/", "s", "2", "4", "enter", "home")
        best = max((i for i in range(2500) if str(i).startswith("24")), key=pair["new"].__getitem__)
        await user.press("y")
        assert (user.app.clipboard, "▼ new" in user.screen) == (f"{pair['new'][best]:.4f}", True)
        await user.press("Y")
        assert user.app.clipboard.split() == [f"s{best}", *(f"{own[best]:.4f}" for own in pair.values())]
        await user.press("enter")
        assert user.app.screen.view.id == f"s{best}"
        await user.press("escape", "escape", "O")
        assert list(user.table.rows) == list(range(2500))


async def test_every_table_sorts_by_each_column_and_keeps_its_rows(bench, broken):
    async with bench(broken) as user:
        for pane in "012345":
            await user.press(pane)
            seen = set()
            while user.place.view not in seen:
                seen.add(user.place.view)
                for column in user.table.fitting.readable if user.table.rows else ():
                    user.table.column = column
                    user.table.action_sort()
                    await user.app.workers.wait_for_complete()
                    assert sorted(user.table.rows) == list(range(user.table.sheet.size))
                await user.press("right")


async def test_a_digest_and_a_finding_are_copied_whole(bench, broken):
    async with bench(broken) as user:
        await user.press("1", ",", "y")
        assert user.app.clipboard in {entry.actual for entry in user.report.files}
        await user.press("n", "F")
        finding = user.app.main.item
        assert all(part in user.app.clipboard for part in (finding.message, finding.rule, finding.remedy))


async def test_tmux_is_handed_the_text_too(bench, pair, monkeypatch):
    Path("../tmux").write_text('#!/bin/sh\n{ echo "$@"; /bin/cat; } > ../buffer')
    Path("../tmux").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("..").resolve()))
    monkeypatch.setenv("TMUX", "set")
    async with bench(["compare", "old.csv", "new.csv"]) as user:
        await user.press("3", "y")
    assert Path("../buffer").read_text() == "load-buffer -w -\ns0"


async def test_both_variants_are_in_sight_behind_long_names(bench, folder):
    names = ["resnet152_pretrained_frozen_baseline", "resnet152_pretrained_finetuned_ours"]
    ids = [f"a_long_name_of_a_scan_number_{i}" for i in range(40)]
    for shift, name in enumerate(names):
        write(
            f"{name}.csv",
            id=ids,
            site=["St Bartholomew's Hospital"] * 40,
            dice=np.arange(40) / 100 + shift / 4,
        )
    async with bench(["compare", *(f"{name}.csv" for name in names)]) as user:
        await user.press("3")
        assert re.search(r"baseline +\S*ours", user.screen)
        assert re.search(r"_5 +0\.0500 +0\.3000", user.screen)


async def test_a_sentence_is_whole_after_a_view_whose_head_scrolled(bench, sound):
    async with bench(sound, size=(80, 14)) as user:
        await user.press("5")
        assert user.app.main.body.head.show_vertical_scrollbar
        for width in range(66, 71):
            await user.pilot.resize_terminal(width, 14)
            await user.press("0")
            assert not user.app.main.body.head.show_vertical_scrollbar
            assert "Press d to decide." in user.words
            await user.press("5")


async def test_tab_gives_the_detail_most_of_a_small_screen(bench, broken):
    async with bench(broken) as user:
        await user.press("tab")
        assert user.app.main.body.detail.size.height >= 12
        await user.press("escape", "down")
        assert user.table.row == 1

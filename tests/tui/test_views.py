"""The views of leaderboards, suites, runs, texts, detections and traced reports."""

import numpy as np
import pandas as pd
import pytest
from glyphaudit_tui.app import Workbench

from glyphaudit.api import compare_request


def scores(levels, **axes):
    """0/1 scores that follow each model's level, with a row for every combination of the axes."""
    frame = pd.MultiIndex.from_product([levels, *axes.values()]).to_frame(index=False, name=["model", *axes])
    frame["accuracy"] = (np.random.default_rng(0).random(len(frame)) < frame.model.map(levels)).astype(int)
    return frame


def compared(frame, **options):
    frame.to_csv("r.csv", index=False)
    return compare_request([(None, "r.csv")], {"variant": "model", **options})


def leaderboard():
    return compared(scores({"tiny": 0.3, "[b]base": 0.55, "large": 0.75, "huge": 0.78}, id=range(200)))


def suite(levels=None):
    frame = scores(levels or {"A": 0.4, "B": 0.8}, task=["sums", "dates", "logic"], id=range(60))
    frame.loc[frame.task == "logic", "accuracy"] ^= 1
    return compared(frame, task_column="task", aggregate="mean")


def seeded():
    return compared(scores({"A": 0.5, "B": 0.7}, seed=range(4), id=range(50)))


SCREENS = {
    "ranking": (leaderboard, ""),
    "pairs": (leaderboard, "down enter"),
    "tasks": (suite, "5"),
    "by seed": (seeded, "4"),
}


@pytest.mark.parametrize("name", SCREENS)
def test_screen(name, snap_compare, as_user):
    request, keys = SCREENS[name]

    async def walk(pilot):
        user = as_user(pilot)
        await user.settle()
        await user.press(*keys.split())

    assert snap_compare(Workbench(request()), terminal_size=(80, 24), run_before=walk)


async def test_a_pair_that_the_report_leaves_out_opens(bench):
    frame = scores({f"m{i}": 0.2 + i / 100 for i in range(52)}, id=range(30))
    async with bench(compared(frame).bare) as user:
        await user.press("down", "down", "enter", "enter")
        candidate, baseline = user.app.main.body.page.title.split(" in ")[0].split(" - ")
        assert {baseline, candidate} not in [{c.baseline, c.candidate} for c in user.report.comparisons]
        means = frame.groupby("model").accuracy.mean()
        assert f"mean {means[candidate] - means[baseline]:+.4f}".replace("+0.0000", "0.0000") in user.words
        assert "99.99623%" in user.words
        await user.press("escape", "escape")
        assert (user.place.view, user.table.row) == ("Ranking", 2)


async def test_a_ranked_suite_opens_a_pair_then_a_task_then_a_sample(bench):
    async with bench(suite({"A": 0.2, "B": 0.5, "C": 0.9}).bare) as user:
        await user.press("enter", "end", "enter", "end")
        assert "C - A in accuracy" in user.words
        assert "! logic" in user.words
        await user.press("enter")
        assert "Ranking › Pairs › Tasks › Units" in user.words
        await user.press("enter")
        assert {name: own["accuracy"] for name, own in user.app.screen.view.variants.items()} == {
            "A": "1.0000",
            "C": "0.0000",
        }

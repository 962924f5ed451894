"""The views of leaderboards, suites, runs, texts, detections and traced reports."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import runs
from glyphaudit_tui.app import Workbench

from glyphaudit import engine
from glyphaudit.api import compare_request, seeds_request
from glyphaudit.model import Request
from glyphaudit.render import html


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


def training():
    tracked = [
        runs.tracked([*runs.curve(level, seed), level - 0.05], optimizer=name, seed=seed, lr=rate)
        for name, level, rate in (("adam", 0.7, 0.1), ("muon", 0.8, 0.3))
        for seed in (1, 2, 3)
    ]
    runs.mlflow_database(Path("mlflow.db"), tracked)
    return seeds_request(
        [(None, "mlflow.db")], {"variant": "optimizer", "score": "val/acc", "pick": "best:val/acc"}
    )


def transcripts():
    lines = {
        "ref": ["the cat sat on the mat", "turn left at the [bold]old mill", "good morning"],
        "old": ["the cat sat on a mat", "turn left at the [bold]old mill", "good morning"],
        "new": ["the cat sat on the mat", "turn at the \x1b[31mgold mill now", "good morning"],
    }
    for name, own in lines.items():
        Path(f"{name}.txt").write_text("\n".join(own) + "\n")
    return compare_request([(None, "old.txt"), (None, "new.txt")], {"truth": "ref.txt", "metric": "wer"})


def detections():
    dog, cat, nothing = [10, 10, 40, 40], [70, 20, 40, 36], [20, 56, 70, 20]
    truth = {
        "images": [{"id": 1, "width": 120, "height": 80, "file_name": "1.png"}],
        "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "cat"}],
        "annotations": [
            {"id": i, "image_id": 1, "category_id": i, "bbox": b} for i, b in ((1, dog), (2, cat))
        ],
    }
    found = {"a": [(1, dog), (2, cat)], "b": [(2, nothing), (1, [14, 10, 40, 40])]}
    Path("truth.json").write_text(json.dumps(truth))
    for name, own in found.items():
        results = [{"image_id": 1, "category_id": c, "bbox": box, "score": 0.9} for c, box in own]
        Path(f"{name}.json").write_text(json.dumps(results))
    return compare_request([(None, "a.json"), (None, "b.json")], {"truth": "truth.json"})


def traced():
    values = np.random.default_rng(0).uniform(0.5, 0.9, (4, 3)).round(5)
    frame = pd.DataFrame(values, ["unet", "segnet", "ours", "vit"], ["dice", "iou", "recall"])
    Path("results.json").write_text(frame.to_json(orient="index", indent=2))
    frame.loc["ours", "iou"] += 0.04
    rows = [f"| {name} | {' | '.join(f'{v:.3f}' for v in own)} |" for name, own in frame.iterrows()]
    Path("README.md").write_text(
        "\n".join(["# Results", "", "| model | dice | iou | recall |", "|-|-|-|-|", *rows])
    )
    return Request(path=Path(), trace=())


SCREENS = {
    "ranking": (leaderboard, ""),
    "pairs": (leaderboard, "down enter"),
    "tasks": (suite, "5"),
    "by seed": (seeded, "4"),
    "curves": (training, "4 right"),
    "settings": (training, "4 right right"),
    "words": (transcripts, "5 enter"),
    "boxes": (detections, "5 enter"),
    "report": (traced, ""),
    "numbers": (traced, "enter down"),
}


@pytest.mark.parametrize("name", SCREENS)
def test_screen(name, snap_compare, as_user):
    request, keys = SCREENS[name]

    async def walk(pilot):
        user = as_user(pilot)
        await user.settle()
        await user.press(*keys.split())

    assert snap_compare(Workbench(request()), terminal_size=(80, 24), run_before=walk)


async def test_runs_over_seeds_have_a_confusion_matrix(bench):
    frame = pd.MultiIndex.from_product([["A", "B"], range(3), range(40)]).to_frame(
        name=["model", "seed", "id"]
    )
    frame["label"] = np.where(frame.id < 20, "cat", "dog")
    frame["prediction"] = np.where(frame.id.isin([7]) | (frame.id < frame.seed), "dog", frame.label)
    frame.loc[(frame.seed == 2) & (frame.id == 30), "prediction"] = "fox"
    frame.loc[(frame.model == "B") & (frame.id > 35), "prediction"] = "cat"
    async with bench(compared(frame.reset_index(drop=True)).bare) as user:
        await user.press("5")
        await user.view("Confusion")
        assert "A · 7 mistakes, summed over 3 runs" in user.words
        assert "cat 0.90 54 6 · dog 0.98 · 59 1" in user.words
        await user.press("enter")
        assert user.app.screen.view.id == "7"


async def test_the_changed_samples_come_regressions_first_and_open(bench):
    frame = pd.MultiIndex.from_product([["old", "new"], range(40)]).to_frame(
        index=False, name=["model", "id"]
    )
    frame["label"] = np.where(frame.id % 2, "cat", "dog")
    wrong = np.where(frame.model == "old", frame.id < 6, frame.id.isin([5, 31]))
    frame["prediction"] = np.where(wrong, "fox", frame.label)
    async with bench(compared(frame, metric="macro_f1", baseline="old").bare) as user:
        await user.press("5")
        await user.view("Changed")
        assert [user.table.sheet.row(i)[0] for i in user.table.rows] == ["31", "0", "1", "2", "3", "4"]
        assert "1 worse ✓ 5 better" in user.words
        assert "31 1.0000 0.0000 -1.0000 cat cat → fox" in user.words
        await user.press("enter")
        assert user.app.screen.view.id == "31"


def test_the_page_marks_words_boxes_and_numbers():
    pages = (engine.run(request()) for request in (transcripts, detections, traced))
    words, boxes, numbers = (html.render(audit.report, audit.evidence) for audit in pages)
    assert 'turn <mark class="miss">left</mark> at' in words
    assert "\x1b" not in words
    assert '<g class="false-positive"><title>false positive: cat 0.9000</title>' in boxes
    assert 'title="0.832 should be 0.792: ours.iou (results.json)">0.832</mark>' in numbers
    assert '<mark class="value">0.7918</mark>' in numbers


def test_a_source_that_changed_since_the_audit_is_not_shown():
    audit = engine.run(traced())
    Path("results.json").write_text('{"ours": {"iou": 0.832}}')
    found = audit.evidence.source(audit.report.figures[0])
    assert (found.lines, found.note) == ({}, "not shown: it has changed since it was audited")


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
        assert "Ranking › Pairs › Tasks › Samples" in user.words
        await user.press("enter")
        assert {name: own["accuracy"] for name, own in user.app.screen.view.variants.items()} == {
            "A": "1.0000",
            "C": "0.0000",
        }

"""The samples that changed: named in each report, and listed in full as a frame and as CSV."""

import csv
import io
import pickle

import numpy as np
import pandas as pd
import pytest

import glyphaudit
from glyphaudit.model import UsageError
from glyphaudit.render import render
from tests.tables import scores

OLD = 2 + np.arange(40) / 10
NEW = OLD - 0.5
NEW[[3, 17, 30]] = OLD[[3, 17, 30]] + [0.25, 1.5, 0.75]
NEW[5] = OLD[5]


@pytest.fixture
def files(tmp_path):
    return scores(tmp_path / "old.csv", OLD, "loss"), scores(tmp_path / "new.csv", NEW, "loss")


def test_the_worst_regressions_follow_the_metrics_direction(files):
    report = glyphaudit.compare(*files, claim="mean better")
    [changes] = report.changes
    assert (changes.worse, changes.better, changes.same) == (3, 36, 1)
    assert [one.id for one in changes.worst] == ["s17", "s30", "s3"]
    for form in ("text", "markdown", "html"):
        text = render(report, form)
        assert "new is worse than old in loss on 3 of 40 samples" in text
        assert text.index("s17") < text.index("s30")


def test_the_frame_holds_each_sample_side_by_side(files):
    report = glyphaudit.compare(*files)
    frame = report.frame("samples")
    assert list(frame) == ["id", "old.loss", "new.loss", "new - old.loss"]
    assert frame["new - old.loss"].to_numpy() == pytest.approx(NEW - OLD)
    with pytest.raises(UsageError, match="not stored"):
        pickle.loads(pickle.dumps(report)).frame("samples")


def test_accuracy_stands_in_for_f1_and_a_missing_sample_is_blank():
    true = np.resize(["cat", "dog", "owl"], 30)
    old = pd.DataFrame({"id": range(30), "label": true, "prediction": true})
    new = old.assign(prediction=np.where(old["id"] == 7, "cat", true)).drop(2)
    old.loc[20, "prediction"] = "cat"
    report = glyphaudit.compare({"old": old, "new": new}, metric="macro_f1", missing="drop")
    assert [(one.metric, one.worst[0].id, one.better) for one in report.changes] == [("accuracy", "7", 1)]
    frame = report.frame("samples").set_index("id")
    assert frame.loc["7"].tolist() == ["dog", "dog", "cat", 1, 0, -1]
    assert np.isnan(frame.loc["2", "new.accuracy"])


def test_the_csv_holds_no_formula_and_keeps_numbers(cli, tmp_path):
    ids = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "-1.5", 'a,"b"\nc', "\x1b[31m", "é"]
    old = scores(tmp_path / "=old.csv", np.arange(8) / 10, ids=ids)
    new = scores(tmp_path / "new.csv", np.arange(8) / 20, ids=ids)
    header, *rows = csv.reader(io.StringIO(cli("compare", old, new, "--format", "csv").out))
    assert header == ["id", "'=old.score", "new.score", "new - =old.score"]
    assert [row[0] for row in rows] == [*(f"'{one}" for one in ids[:4]), *ids[4:6], "\\x1b[31m", "é"]
    assert [float(row[3]) for row in rows] == pytest.approx(-np.arange(8) / 20)

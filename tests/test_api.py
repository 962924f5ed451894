"""The Python API, and plug-ins from other packages."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import glyphaudit

RNG = np.random.default_rng(2)
IDS = pd.Index([f"{i:04}" for i in range(80)], name="case")
OLD = pd.Series(RNG.uniform(0.3, 0.6, 80), IDS, name="dice")
NEW = OLD + RNG.uniform(0.1, 0.2, 80)


def test_frames_series_and_files_give_one_result(tmp_path, compare):
    OLD.to_csv(tmp_path / "a.csv")
    NEW.to_csv(tmp_path / "b.csv")
    shell = compare(tmp_path / "a.csv", tmp_path / "b.csv", "--claim", "mean better")["comparisons"][0][
        "mean"
    ]
    for first, second in (
        (OLD, NEW[::-1]),
        (OLD.to_frame(), NEW.sample(frac=1, random_state=0).reset_index()),
        (tmp_path / "a.csv", NEW),
        (pa.table(OLD.reset_index()), NEW[::-1].to_frame().to_records()),
    ):
        report = glyphaudit.compare(first, second, claim="mean better")
        mean = report.comparisons[0].mean
        assert (report.status, [mean.low, mean.high]) == (
            "pass",
            pytest.approx([shell["low"], shell["high"]]),
        )


def test_named_variants_against_a_truth_in_memory():
    labels = pd.Series(np.arange(80) % 2, IDS)
    outputs = {
        name: 1 / (1 + np.exp(RNG.normal(size=80) - gain * labels))
        for name, gain in (("unet", 1), ("ours", 3))
    }
    expected = pytest.approx([roc_auc_score(labels, one) for one in outputs.values()])
    for variants, truth in (
        (outputs, labels),
        ({n: s.to_numpy() for n, s in outputs.items()}, labels.tolist()),
    ):
        frame = glyphaudit.compare(variants, truth=truth, metric="auroc").frame("scores")
        assert (frame["variant"].tolist(), frame["mean"].tolist()) == (["unet", "ours"], expected)
        assert (frame["interval.low"] < frame["mean"]).all()


def test_two_columns_of_one_frame():
    table = pd.DataFrame({"svm": OLD, "forest": NEW})
    assert (
        glyphaudit.compare(table.svm, table.forest, claim="mean better", lower_is_better=True).status
        == "fail"
    )


def test_seeds_from_a_frame():
    runs = pd.DataFrame(
        {"optimizer": ["sgd"] * 5 + ["adam"] * 5, "seed": [*range(5)] * 2, "val_acc": [*OLD[:5], *NEW[:5]]}
    )
    report = glyphaudit.seeds(
        runs, score="val_acc", variant="optimizer", baseline="sgd", expect_seeds=range(5)
    )
    assert report.frame("comparisons")["mean.estimate"].tolist() == pytest.approx([(NEW - OLD)[:5].mean()])
    assert (len(report.frame("claims")), "verdict" in report.frame("claims")) == (0, True)


def test_a_question_gives_its_answers_as_keywords():
    with pytest.raises(glyphaudit.Question, match="higher_is_better=True\n  lower_is_better=True") as asked:
        glyphaudit.compare(OLD.rename(None), NEW.rename(None), claim="mean better")
    assert (
        glyphaudit.compare(
            OLD.rename(None), NEW.rename(None), claim="mean better", **asked.value.choices[0]
        ).status
        == "pass"
    )
    assert "--missing drop" in glyphaudit.compare(OLD, NEW[1:]).findings[0].remedy
    for options, message in (
        ({"grop": "x"}, "no option grop"),
        ({"missing": "skip"}, "missing"),
        ({"task": "x"}, "has no effect"),
    ):
        with pytest.raises(glyphaudit.UsageError, match=message):
            glyphaudit.compare(OLD, NEW, **options)


def test_data_in_memory_is_hashed_and_a_notebook_gets_inert_html():
    reports = [glyphaudit.compare({"<script>": OLD, "b": new}) for new in (NEW, NEW, NEW * 0.99)]
    first, same, changed = ([entry.actual for entry in report.files] for report in reports)
    assert (first == same, first == changed, None in first) == (True, False, False)
    page = reports[0]._repr_html_()
    assert (page.startswith("<iframe sandbox"), "<script" in page, "PASS" in page) == (True, False, True)


MANUAL = Path(__file__).resolve().parents[1] / "docs/extending.md"
METRIC, READER = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)


def test_a_metric_is_one_file_and_a_format_is_one_file(tmp_path):
    (info := tmp_path / "extra-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n")
    entries = (
        "[glyphaudit.metrics]\nwape = own_metric:WAPE\n[glyphaudit.readers]\nfc = own_reader:FORECASTS\n"
    )
    (info / "entry_points.txt").write_text(entries)
    (tmp_path / "own_metric.py").write_text(METRIC)
    (tmp_path / "own_reader.py").write_text(READER)
    true = RNG.uniform(10, 20, 60)
    predicted = {"a": true + RNG.normal(0, 3, 60), "b": true + RNG.normal(0, 1, 60)}
    for name, values in predicted.items():
        (tmp_path / f"{name}.fc").write_text("".join(f"d{i}:{true[i]}:{values[i]}\n" for i in range(60)))

    def run(metric="wape"):
        command = [sys.executable, "-m", "glyphaudit", "compare", "a.fc", "b.fc", "--metric", metric]
        command += ["--claim", "mean better", "--format", "json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ)

    report = json.loads(run().stdout)
    expected = [abs(values - true).sum() / true.sum() for values in predicted.values()]
    assert (report["status"], [score["mean"] for score in report["scores"]]) == (
        "pass",
        pytest.approx(expected),
    )
    assert report["comparisons"][0]["mean"]["method"] == "jackknife"
    assert report["plugins"] == ["fc (extra 1.0)", "wape (extra 1.0)"]
    (tmp_path / "own_metric.py").write_text(METRIC.replace('name="wape"', 'name="mae"'))
    shadowed = run("mae")
    assert (shadowed.returncode, "Rename it" in shadowed.stderr) == (2, True)
    (tmp_path / "own_metric.py").write_text(METRIC.replace("range=NON_NEGATIVE", "range=(0, 0.1)"))
    clipped = run()
    assert (clipped.returncode, "outside the range that it declares" in clipped.stderr) == (2, True)
    (tmp_path / "own_metric.py").write_text(METRIC.replace("sums[:, 1]", "sums[:, 2]"))
    assert "The plug-in that computes wape failed: IndexError" in run().stderr
    (tmp_path / "own_metric.py").write_text(METRIC)
    (tmp_path / "own_reader.py").write_text(READER.replace('split(":")', "split(3)"))
    assert "The plug-in that reads a.fc failed: TypeError" in run().stderr
    (tmp_path / "own_reader.py").write_text(READER)
    (tmp_path / "b.fc").write_text("d0:1\nd1:1:2\n")
    assert [found["path"] for found in json.loads(run().stdout)["findings"]] == ["b.fc"]
    (tmp_path / "own_metric.py").write_text("import absent_library")
    failed = run()
    assert (failed.returncode, "wape (extra 1.0) cannot be loaded" in failed.stderr) == (2, True)


def test_rows_of_unequal_length_are_a_usage_error():
    with pytest.raises(glyphaudit.UsageError, match="differ in length"):
        glyphaudit.compare([["cat"], ["cat", "dog"]], truth=[["cat"], []])


def test_a_table_of_numbers_is_not_taken_for_class_scores():
    truth = np.arange(80) % 2
    right = pa.table({"id": np.arange(80), "prediction": truth})
    report = glyphaudit.compare(
        right, truth=pa.table({"id": np.arange(80), "label": truth}), metric="accuracy"
    )
    assert [score.mean for score in report.scores] == [1]


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        (np.ma.masked_array([0, 1, 1], [0, 0, 1]), "masked values"),
        (np.ma.masked_array(np.zeros(2, "i8,f8"), [(0, 0), (0, 1)]), "masked values"),
        ([OLD.to_frame(), NEW.to_frame()], "list of tables"),
    ],
)
def test_what_an_array_would_misread_is_refused(results, cause):
    with pytest.raises(glyphaudit.UsageError, match=cause):
        glyphaudit.compare(results, truth=[0, 1, 1])


def test_long_strings_are_hashed_by_their_text():
    def digest(word):
        labels = np.array([word * 20, "dog"] * 5, np.dtypes.StringDType())
        return {file.actual for file in glyphaudit.compare(labels, truth=["cat", "dog"] * 5).files}

    assert digest("cat") == digest("cat") != digest("cow")


def test_numpy_values_serve_as_options():
    given = {"higher_is_better": np.True_, "max_drop": np.float64(0.25), "metric": np.array(["dice"])}
    assert glyphaudit.compare(OLD, NEW, claim="mean better", **given).status == "pass"


def test_a_run_whose_scores_are_all_blank_is_an_error_and_no_question():
    report = glyphaudit.compare(OLD.to_frame(), (NEW * np.nan).to_frame(), claim="mean better")
    assert (report.status, [found.rule for found in report.findings]) == ("fail", ["pairing.rows"])


def test_a_masked_score_is_missing():
    effect = glyphaudit.stats.paired_effect([1, 2, 3], np.ma.masked_equal([2, 99, 4], 99))
    assert (effect.estimate, effect.reason) == (None, "1 score is NaN or infinite.")

"""Which columns of a table hold its ids, variants, truth and scores."""

import json

import numpy as np
import pandas as pd
import pytest
from tables import found, means, scores, write


def test_variants_may_be_columns_rows_or_several_files(tmp_path, compare):
    a, b = np.random.default_rng(0).random((2, 8))
    ids = list("stuvwxyz")
    wide = write(tmp_path / "wide.csv", id=ids, old=a, new=b)
    long = write(
        tmp_path / "long.csv", id=ids + ids[::-1], model=["new"] * 8 + ["old"] * 8, score=[*b, *a[::-1]]
    )
    for name, values in (("old", a), ("new", b)):
        for part in (slice(0, 3), slice(3, 8)):
            scores(tmp_path / f"{name}_{part.start}.csv", values[part], ids=ids[part])
    for report in (
        compare(wide, "--score", "old", "--score", "new"),
        compare(long, "--variant", "model"),
        compare(tmp_path / "old_*.csv", tmp_path / "new_*.csv"),
    ):
        [comparison] = report["comparisons"]
        assert (comparison["difference"], comparison["median"]["estimate"]) == (
            "new - old",
            pytest.approx(np.median(b - a)),
        )


def test_both_spellings_of_an_accent_are_one_id_and_one_label(tmp_path, compare):
    a = write(tmp_path / "a.csv", id=["é1", "b"], label=["é", "x"], pred=["e\u0301", "é"])
    b = write(tmp_path / "b.csv", id=["e\u03011", "b"], label=["é", "x"], pred=["x", "é"])
    report = compare(a, b)
    assert (found(report), means(report)["a", "accuracy"]) == ([], 0.5)


def test_an_unnamed_pandas_index_is_the_id(tmp_path, compare):
    frame = pd.DataFrame({"score": [0.1, 0.5, 0.9]})
    frame.to_csv(tmp_path / "a.csv")
    frame[::-1].to_csv(tmp_path / "b.csv")
    assert "identical scores" in found(compare(tmp_path / "a.csv", tmp_path / "b.csv"), "warning")[0][1]


@pytest.mark.parametrize(
    ("column", "name", "code"),
    [
        ("correct", "accuracy", 0),
        ("abs_error", "mae", 0),
        ("score", "dice", 0),
        ("score", "auroc", 2),
        ("correct", "error_rate", 2),
        ("correct", "auroc", 2),
        ("acc", "macro_accuracy", 2),
        ("val_loss", "accuracy", 2),
    ],
)
def test_a_column_is_not_renamed_to_another_metric(tmp_path, cli, column, name, code):
    path = scores(tmp_path / "a.csv", [0, 1, 1], column)
    assert cli("compare", path, "--score", column, "--metric", name).code == code


def test_a_truth_that_went_through_float32_is_the_same_truth(tmp_path, compare):
    true = np.array([274048.6269, 1.23456789, 7.5])
    a = write(tmp_path / "a.csv", id=list("xyz"), label=true, pred=true + 1)
    for saved, errors in ((true.astype(np.float32), 0), (true * 1.001, 1)):
        assert (
            len(found(compare(a, write(tmp_path / "b.csv", id=list("xyz"), label=saved, pred=true + 2))))
            == errors
        )


def test_a_correct_column_must_follow_from_the_predictions(tmp_path, compare):
    for predicted, named in ((list("xyxyyy"), [["e"]]), (["It is x", *"yxyxy"], [])):
        path = write(
            tmp_path / "a.csv", id=list("abcdef"), label=list("xyxyxy"), pred=predicted, correct=[1] * 6
        )
        assert [f["samples"] for f in compare(path, "--score", "correct")["findings"]] == named


def test_an_id_may_be_two_columns(tmp_path, cli, compare):
    path = write(tmp_path / "a.csv", data=list("xxyy"), id=[1, 2, 1, 2], score=[0.1, 0.2, 0.3, 0.6])
    assert "--id id+data" in cli("compare", path, "--by", "data").err
    report = compare(path, "--id", "data+id", "--by", "data")
    assert (found(report), [one["mean"]["estimate"] for one in report["slices"]]) == (
        [],
        pytest.approx([0.15, 0.45]),
    )


def test_pytorchs_ignore_index_is_no_class(tmp_path, cli, compare):
    np.savez(tmp_path / "m.npz", predictions=[0, 1, 1, 0, 1], label_ids=[0, -100, 1, 1, -100])
    assert "--ignore-label -100" in cli("compare", tmp_path / "m.npz").err
    report = compare(tmp_path / "m.npz", "--ignore-label", "-100")
    assert (means(report)["m", "accuracy"], found(report)) == (pytest.approx(2 / 3), [])


@pytest.mark.parametrize("name", ["word_errors", "wall_time", "hallucination_rate"])
def test_more_names_for_which_lower_is_better(tmp_path, compare, name):
    assert compare(scores(tmp_path / "a.csv", [0.1, 0.3], name))["scores"][0]["higher_is_better"] is False


def test_metadata_may_hold_only_the_groups_or_else_overrules_the_labels(tmp_path, compare):
    ids = list("wxyz")
    path = write(tmp_path / "a.csv", id=ids, label=[0, 1, 0, 1], pred=[0, 1, 1, 1])
    groups = write(tmp_path / "groups.csv", id=ids, patient=list("ppqq"))
    assert means(compare(path, "--metadata", groups, "--group", "patient"))["a", "accuracy"] == 0.75
    other = write(tmp_path / "labels.csv", id=ids, label=[0, 1, 1, 1])
    assert found(compare(path, "--metadata", other))[0][0] == "pairing.agreement"


def test_training_rows_are_not_audited_as_test_rows(tmp_path, compare):
    path = write(
        tmp_path / "a.csv", id=list("wxyz"), split=["train", "train", "test", "test"], score=[1, 1, 0, 1]
    )
    report = compare(path)
    assert (report["scores"][0]["mean"], report["reading"]["rows_set_aside"]) == (0.5, 2)
    assert compare(path, "--where", "split=test")["findings"] == []


def test_a_subset_may_be_one_sample(tmp_path, compare):
    metadata = write(tmp_path / "m.csv", id=list("xyz"), split=["test", "val", "val"], label=[1, 0, 1])
    path = write(tmp_path / "a.csv", id=list("xyz"), pred=[1, 1, 0])
    assert means(compare(path, "--metadata", metadata, "--where", "split=test"))["a", "accuracy"] == 1


def test_a_key_of_its_own_in_each_row_is_refused(tmp_path, compare):
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({f"s{row}": 1}) for row in range(5000)))
    assert "different columns" in found(compare(tmp_path / "a.jsonl"))[0][1]

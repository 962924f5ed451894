"""Choosing rows and columns for a sentence must never turn it into an easier claim."""

import numpy as np
import pandas as pd
import pytest

import glyphaudit
from glyphaudit.model import Question, UsageError

NOISE = np.random.default_rng(4).normal(0, 0.01, 4000)


def audit(tmp_path, table, claim, **options):
    pd.DataFrame(table).to_csv(tmp_path / "r.csv", index=False)
    return glyphaudit.compare(tmp_path / "r.csv", claim=claim, **options)


def rows(means, columns, n=5, counter="seed"):
    """`n` rows for each key of `means`, whose parts go under `columns`."""
    noise = iter(NOISE)
    return [
        {**dict(zip(columns, key, strict=True)), counter: i, "dice": mean + next(noise)}
        for key, mean in means.items()
        for i in range(n)
    ]


def wide(**means):
    return {"id": range(60)} | {
        title: mean + NOISE[60 * i : 60 * i + 60] for i, (title, mean) in enumerate(means.items())
    }


def test_a_claim_on_several_values_must_hold_on_each(tmp_path):
    means = {("ours", "kits"): 0.9, ("base", "kits"): 0.6, ("ours", "lits"): 0.65, ("base", "lits"): 0.7}
    table = rows(means, ["model", "site"], 50, "id")
    assert audit(tmp_path, table, "ours beats base on kits").status == "pass"
    assert audit(tmp_path, table, "ours beats base on kits, lits").status == "fail"


def test_a_value_for_which_the_variant_has_no_rows_is_not_passed_over(tmp_path):
    table = rows({("ours", "kits"): 0.9, ("base", "kits"): 0.6, ("base", "lits"): 0.7}, ["model", "dataset"])
    with pytest.raises(Question, match="lits"):
        audit(tmp_path, table, "ours has dice >= 0.8 on kits, lits")


@pytest.mark.parametrize(("lost", "claim"), [("lits", "ours beats base"), ("swin", "ours is best")])
def test_the_test_split_drops_no_task_and_no_rival(tmp_path, lost, claim):
    means = {("ours", "kits", "test"): 0.9, ("base", "kits", "test"): 0.6, ("ours", "kits", "val"): 0.9}
    if lost == "lits":
        means |= {("ours", "lits", "val"): 0.5, ("base", "lits", "val"): 0.7}
    else:
        means |= {("swin", "kits", "val"): 0.95}
    with pytest.raises(Question, match=lost):
        audit(tmp_path, rows(means, ["model", "dataset", "split"]), claim)


def test_rows_cannot_be_chosen_by_how_they_turned_out(tmp_path):
    dice = np.random.default_rng(0).uniform(0.4, 1, 200)
    table = {"id": range(200), "dice": dice, "grade": np.where(dice > 0.7, "good", "poor")}
    with pytest.raises(UsageError, match="restates"):
        audit(tmp_path, table, "r has dice >= 0.75 on good")


def test_a_split_in_the_claim_chooses_that_column(tmp_path):
    table = pd.DataFrame(rows({("ours",): 0.9, ("base",): 0.6}, ["model"]))
    table["val_dice"] = 1.5 - table["dice"]
    assert audit(tmp_path, table, "ours beats base in dice on validation").status == "fail"
    with pytest.raises(Question, match="val_dice"):
        audit(tmp_path, table, "ours beats base in dice")
    with pytest.raises(Question, match="train_dice"):
        audit(
            tmp_path,
            table.drop(columns="val_dice").rename(columns={"dice": "train_dice"}),
            "ours beats base in dice",
        )


def test_a_rival_counts_however_its_column_is_spelled(tmp_path):
    assert (
        audit(tmp_path, wide(ours_dice=0.8, base_dice=0.7, swin_dsc=0.9), "ours is best in dice").status
        == "fail"
    )
    table = wide(ours=80, base=70) | {"swin": [92, 93, 94] * 20}
    assert audit(tmp_path, table, "ours is best", higher_is_better=True).status == "fail"


@pytest.mark.parametrize("titles", [("ours_dice", "base_iou"), ("ours_train_dice", "base_test_dice")])
def test_columns_of_different_metrics_or_splits_are_not_compared(tmp_path, titles):
    with pytest.raises(UsageError, match="different metrics"):
        audit(tmp_path, wide(**dict(zip(titles, (0.9, 0.7), strict=True))), "ours beats base in dice")


def test_rows_that_are_metrics_are_no_samples(tmp_path):
    table = {
        "name": ["accuracy", "precision", "recall", "f1"],
        "ours": NOISE[:4] + 0.9,
        "base": NOISE[4:8] + 0.7,
    }
    with pytest.raises(Question, match="several metrics"):
        audit(tmp_path, table, "ours beats base", higher_is_better=True)


def test_numbered_values_say_what_their_column_counts(tmp_path):
    table = pd.DataFrame(rows({("ours",): 0.9, ("base",): 0.6}, ["model"], counter="which"))
    table["which"] = "split" + table["which"].astype(str)
    assert "5 folds each" in audit(tmp_path, table, "ours beats base").reading.summary[1]


def test_names_that_differ_only_in_case_are_not_told_apart(tmp_path):
    with pytest.raises(UsageError, match="spell them alike"):
        audit(tmp_path, rows({("ours",): 0.9, ("Ours",): 0.1, ("base",): 0.6}, ["model"]), "ours beats base")


def test_a_spreadsheet_with_a_column_for_each_run_may_hold_several_tasks(tmp_path):
    table = {"Method": ["ours", "base"] * 2, "Dataset": ["kits", "kits", "lits", "lits"]}
    table |= {f"Run {i}": np.array([0.9, 0.6, 0.5, 0.7]) + NOISE[4 * i : 4 * i + 4] for i in range(5)}
    assert audit(tmp_path, table, "ours beats base on kits", higher_is_better=True).status == "pass"
    assert audit(tmp_path, table, "ours beats base", higher_is_better=True).status == "fail"


def test_runs_on_different_data_sets_are_not_compared(tmp_path):
    table = rows({("ours", "mnist"): 0.9, ("base", "cifar"): 0.6}, ["model", "dataset"])
    assert audit(tmp_path, table, "ours beats base").status == "fail"


def test_one_figure_on_every_row_does_not_stand_for_the_predictions(tmp_path):
    table = {"id": range(200), "y_true": [0, 1] * 100, "y_pred": [0, 1, 1, 0] * 50, "accuracy": 0.95}
    assert audit(tmp_path, table, "r has accuracy >= 0.9").status == "fail"


@pytest.mark.parametrize(("title", "metric"), [("dice_drop", "dice"), ("latency_ms", "latency_s")])
def test_a_title_that_holds_the_metric_and_more_is_not_taken_for_it(tmp_path, title, metric):
    table = pd.DataFrame(rows({("ours",): 0.9, ("base",): 0.6}, ["model"])).rename(columns={"dice": title})
    with pytest.raises(UsageError, match=title):
        audit(tmp_path, table, f"ours has higher {metric} than base")


def test_a_negated_value_is_another_value(tmp_path):
    table = wide(dice=0.9) | {"habit": ["non-smoker", "former"] * 30}
    with pytest.raises(Question, match="no column"):
        audit(tmp_path, table, "r has dice > 0.8 on smoker")


def test_a_split_in_the_metric_is_not_taken_from_another(tmp_path):
    table = pd.DataFrame(rows({("ours",): 0.9, ("base",): 0.6}, ["model"])).rename(
        columns={"dice": "val_dice"}
    )
    with pytest.raises(UsageError, match="does not hold test_dice"):
        audit(tmp_path, table, "ours beats base in test_dice")


def test_a_name_that_covers_several_configurations_costs_a_question(tmp_path):
    means = {("sage", f"sage-{size}"): 0.8 for size in "abcd"} | {("mlp", "mlp-a"): 0.6}
    table = pd.DataFrame(rows(means, ["model", "trained"]))
    table["best_epoch"] = np.random.default_rng(0).integers(5, 30, len(table))
    with pytest.raises(Question, match='"trained"'):
        audit(tmp_path, table, "sage beats mlp")


def test_a_last_row_of_sums_is_no_sample(tmp_path):
    table = pd.DataFrame(wide(ours=0.9, base=0.6)).astype({"id": str})
    table.loc[60] = ["", table["ours"].sum(), table["base"].sum()]
    assert "60 samples" in audit(tmp_path, table, "ours has higher dice than base").reading.summary[1]


def test_an_error_may_fall_as_k_grows(tmp_path):
    table = pd.DataFrame(rows({("ours",): 0.9, ("base",): 0.6}, ["model"])).assign(
        top1_err=20.5, top5_err=5.5
    )
    assert audit(tmp_path, table, "ours beats base in dice").status == "pass"

"""Rows that come from one data set or one training, in the layouts of R's and Python's libraries."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glyphaudit
from glyphaudit import UsageError

BETTER = {"claim": "mean better"}
RNG = np.random.default_rng(3)
A, B = RNG.normal(0.8, 0.02, 20), RNG.normal(0.82, 0.02, 20)
REPEAT, FOLD = np.indices((4, 5)).reshape(2, -1) + 1


def pair(**columns):
    return {name: pd.DataFrame(columns | {"accuracy": scores}) for name, scores in (("a", A), ("b", B))}


def nadeau_bengio(differences, folds):
    n = len(differences)
    half = stats.t.ppf(0.975, n - 1) * np.sqrt(differences.var(ddof=1) * (1 / n + 1 / (folds - 1)))
    return pytest.approx([differences.mean() - half, differences.mean() + half])


def ends(report):
    return [report.comparisons[0].mean.low, report.comparisons[0].mean.high]


FOLDS = {
    "caret": {"Resample": [f"Fold{f}.Rep{r}" for r, f in zip(REPEAT, FOLD, strict=True)]},
    "tidymodels": {"id": [f"Repeat{r}" for r in REPEAT], "id2": [f"Fold{f}" for f in FOLD]},
    "mlr3": {"resampling_id": "repeated_cv", "iteration": range(1, 21)},
}


@pytest.mark.parametrize("library", FOLDS)
def test_folds_are_known_by_their_values_and_paired_by_them(library):
    runs = pair(**FOLDS[library])
    runs["b"] = runs["b"].sample(frac=1, random_state=0).reset_index(drop=True)
    for function in (glyphaudit.compare, glyphaudit.seeds):
        assert ends(function(runs, folds=5)) == nadeau_bengio(B - A, 5)


def test_carets_names_give_the_number_of_folds():
    assert ends(glyphaudit.compare(pair(**FOLDS["caret"]))) == nadeau_bengio(B - A, 5)
    with pytest.raises(UsageError, match="names 5 folds"):
        glyphaudit.seeds(pair(**FOLDS["caret"]), folds=10)


def test_folds_that_nothing_names_pair_in_their_first_order():
    wide = pd.DataFrame({"base": A, "ours": B})
    long = wide.melt(var_name="model", value_name="accuracy")
    timed = [one.assign(fit_time=RNG.random(20), score_time=RNG.random(20)) for one in pair().values()]
    merged = timed[0].merge(timed[1], left_index=True, right_index=True)
    for table in (wide, long, long.sort_values("accuracy"), merged):
        assert ends(glyphaudit.seeds(table, folds=5)) == nadeau_bengio(B - A, 5)
    with pytest.raises(UsageError, match="folds"):
        glyphaudit.compare(merged, score=["accuracy_x", "accuracy_y"])


REFUSED = {
    "resamples": [
        {"bootstrap": range(20)},
        {"boot_id": range(20)},
        {"Resample": [f"Resample{n:02}" for n in range(20)]},
        {"id": [f"Bootstrap{n:02}" for n in range(20)]},
        {"resampling_id": "subsampling", "iteration": range(1, 21)},
    ],
    "search": [{"number": range(20), "params_depth": RNG.integers(1, 9, 20), "state": "COMPLETE"}],
    "curve|counts the rows": [{"train_size": range(100, 2100, 100)}],
    "curve": [{"threshold": np.linspace(1, 0, 20)}],
}


@pytest.mark.parametrize("function", [glyphaudit.compare, glyphaudit.seeds])
@pytest.mark.parametrize(("cause", "columns"), [(cause, one) for cause in REFUSED for one in REFUSED[cause]])
def test_resamples_trials_and_sweeps_are_refused(function, cause, columns):
    with pytest.raises(UsageError, match=cause):
        function(pair(**columns), **BETTER)


@pytest.mark.parametrize("function", [glyphaudit.compare, glyphaudit.seeds])
def test_columns_that_only_look_like_those_change_nothing(function):
    runs = pair(bootstrap=np.arange(20) % 2 == 0, threshold=RNG.random(20))
    assert ends(function(runs)) == pytest.approx(ends(function(pair())))


def test_rounds_of_boosting_are_no_runs_even_where_the_curve_turns():
    curve = 0.4 + (np.linspace(-1, 0.9, 40) ** 2) / 5
    title = "valid binary_logloss-mean"
    runs = [pd.DataFrame({title: one, "valid binary_logloss-stdv": 0.01}) for one in (curve, curve - 0.01)]
    for function, options in (
        (glyphaudit.compare, {}),
        (glyphaudit.seeds, {}),
        (glyphaudit.seeds, {"folds": 5}),
    ):
        with pytest.raises(UsageError, match="steps of one training run"):
            function(*runs, score=title, lower_is_better=True, **options, **BETTER)


@pytest.mark.parametrize(
    "titles", [("rowIndex", "obs", "pred"), (".row", "y", ".pred_class"), ("row_ids", "truth", "response")]
)
def test_a_sample_that_each_repetition_predicts_counts_once(titles):
    truth = np.tile(RNG.choice(["no", "yes"], 100), 4)
    folds = np.concatenate([RNG.permutation(100) % 5 for _ in range(4)])
    counters = {"id": np.repeat([f"Repeat{n}" for n in range(4)], 100), "id2": [f"Fold{n}" for n in folds]}
    right = [RNG.random(400) < share for share in (0.7, 0.8)]
    columns = [
        (np.tile(np.arange(100), 4), truth, np.where(one, truth, np.where(truth == "no", "yes", "no")))
        for one in right
    ]
    runs = [pd.DataFrame(dict(zip(titles, own, strict=True)) | counters) for own in columns]
    for options in ({}, {"repeats": "mean"}):
        mean = glyphaudit.compare(*runs, **options).comparisons[0].mean
        assert (mean.n, mean.estimate) == (100, pytest.approx(right[1].mean() - right[0].mean()))


@pytest.mark.parametrize("suffixes", [("_x", "_y"), ("_old", "_new"), (".x", ".y")])
def test_a_merge_hides_no_patient(suffixes):
    old = pd.DataFrame(
        {"id": range(200), "patient": np.arange(200) // 20, "dice": RNG.normal(0.7, 0.02, 200)}
    )
    new = old.assign(
        dice=old["dice"] + np.repeat([0.1, -0.08, 0.1, -0.07, 0.09, -0.06, 0.1, -0.05, 0.08, 0], 20)
    )
    options = {"score": [f"dice{one}" for one in suffixes], "higher_is_better": True, **BETTER}
    merged = old.merge(new, on="id", suffixes=suffixes)
    assert glyphaudit.compare(merged, **options).claims[0].verdict == "inconclusive"
    assert glyphaudit.compare(merged, independent=True, **options).claims[0].verdict == "supported"


def test_merged_labels_must_agree_and_coordinates_need_not():
    table = pd.DataFrame({"id": range(20), "dice_x": A, "dice_y": B, "target_x": A, "target_y": FOLD})
    options = {"score": ["dice_x", "dice_y"]}
    assert glyphaudit.compare(table, **options).status == "pass"
    assert glyphaudit.compare(table.assign(label_x=FOLD, label_y=REPEAT), **options).status == "fail"


def test_merged_columns_that_have_a_role_or_differ_by_rounding_are_left_alone():
    truth = pd.DataFrame({"id": range(20), "label": FOLD % 2})
    table = truth.merge(truth.assign(label=REPEAT % 2), on="id")
    report = glyphaudit.compare(table, label="label_x", prediction="label_y")
    assert report.scores[0].mean == np.mean(FOLD % 2 == REPEAT % 2)
    values = pd.DataFrame(
        {"id": range(20), "y_true_x": A, "y_true_y": A.astype(np.float32), "pred": A + 0.001}
    )
    assert glyphaudit.compare(values, metric="mae").scores[0].mean == pytest.approx(0.001)
    assert glyphaudit.compare(pd.DataFrame({"y_true": FOLD, "y_pred": FOLD})).scores[0].mean == 1


@pytest.mark.parametrize("title", ["cv", "site", "Fold #"])
def test_folds_are_paired_by_a_column_that_names_them(title):
    wide = pd.DataFrame({title: FOLD[:5], "rf": A[:5], "xgb": B[:5]})
    long = pd.DataFrame({"model": np.repeat(["rf", "xgb"], 5), title: FOLD[:10], "acc": [*A[:5], *B[:5]]})
    for table in (wide, long.iloc[[0, 1, 2, 3, 4, 9, 7, 5, 8, 6]].reset_index(drop=True)):
        assert ends(glyphaudit.seeds(table, folds=5, baseline="rf")) == nadeau_bengio((B - A)[:5], 5)


def test_iterations_that_form_a_curve_are_no_runs():
    curve = 0.8 - np.exp(-np.arange(1, 41) / 10) / 10
    runs = [pd.DataFrame({"iteration": range(1, 41), "acc": one}) for one in (curve, curve + 0.01)]
    with pytest.raises(UsageError, match="points of a curve"):
        glyphaudit.seeds(*runs, id="iteration")


def test_resample_and_bootstrap_may_name_a_method():
    long = pd.DataFrame(
        {"seed": FOLD[:15], "resample": np.repeat(["none", "smote", "under"], 5), "f1": A[:15]}
    )
    wide = pd.DataFrame({"seed": range(20), "baseline": A, "bootstrap": B})
    assert glyphaudit.seeds(long, variant="resample", baseline="none").status == "pass"
    assert glyphaudit.seeds(wide).comparisons[0].mean.estimate == pytest.approx((B - A).mean())

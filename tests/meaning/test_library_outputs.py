"""What scikit-learn and pandas hand back, given as it is, in memory and as a CSV."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LinearRegression
from sklearn.metrics import classification_report, log_loss
from sklearn.model_selection import GridSearchCV, cross_validate, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import glyphaudit
from glyphaudit import Question, UsageError

BETTER = {"claim": "mean better"}
RNG = np.random.default_rng(0)
OLD = pd.DataFrame({"dice": RNG.uniform(0.5, 0.8, 200)})
NEW = OLD + RNG.normal(0.05, 0.03, (200, 1))


@pytest.fixture(params=["memory", "csv"])
def given(request, tmp_path):
    def saved(frame):
        frame.to_csv(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv")
        return path

    return saved if request.param == "csv" else lambda frame: frame


def verdict(report):
    return report.claims[0].verdict


def interval(report):
    mean = report.comparisons[0].mean
    return np.round([mean.estimate, mean.low, mean.high], 9).tolist()


def validated(scoring):
    """The tree is far worse."""
    models = {"linear": LinearRegression(), "tree": DecisionTreeRegressor(random_state=0)}
    data = load_diabetes(return_X_y=True)
    return {
        n: pd.DataFrame(cross_validate(model, *data, cv=10, scoring=scoring)) for n, model in models.items()
    }


@pytest.mark.parametrize("name", ["mse", "loss", "nll"])
def test_a_negated_loss_is_asked_about(given, name):
    runs = {n: given(frame) for n, frame in validated({name: "neg_mean_squared_error"}).items()}
    with pytest.raises(Question) as asked:
        glyphaudit.seeds(runs, folds=10, **BETTER)
    report = glyphaudit.seeds(runs, folds=10, **asked.value.choices[0], **BETTER)
    assert [found.rule for found in report.findings] == ["claims.verdict"]
    assert verdict(report) == "refuted"


def test_a_negated_bounded_loss_is_in_range():
    runs = pd.DataFrame({"seed": range(4), "A_brier": [-0.2, -0.21, -0.19, -0.2], "B_brier": -0.1})
    assert glyphaudit.seeds(runs, higher_is_better=True, **BETTER).status == "pass"


def test_an_impossible_score_of_one_run_supports_no_claim():
    runs = pd.DataFrame({"seed": range(40), "A_rmse": 0.5 + RNG.normal(0, 0.01, 40), "B_rmse": 0.5})
    runs.loc[:7, "B_rmse"] = -1
    report = glyphaudit.seeds(runs, **BETTER)
    assert verdict(report) == "inconclusive"
    assert "schema.measurements.failed" in [found.code for found in report.findings]


def test_the_rows_of_cross_validate_are_folds(given, tmp_path):
    frames = validated("r2")
    runs = {name: given(frame) for name, frame in frames.items()}
    for function in (glyphaudit.compare, glyphaudit.seeds):
        with pytest.raises(Question) as asked:
            function(runs, **BETTER)
        assert asked.value.choices[0] == {"folds": "10"}
    plain = pd.DataFrame({name: frame["test_score"] for name, frame in frames.items()})
    expected = interval(glyphaudit.seeds(plain.rename_axis("fold"), folds=10))
    stacked = pd.concat([frame.assign(model=name) for name, frame in frames.items()], ignore_index=True)
    stacked.to_csv(tmp_path / "stacked.csv", index=False)
    assert interval(glyphaudit.seeds(runs, folds=10)) == expected
    for table in (given(stacked), tmp_path / "stacked.csv"):
        assert interval(glyphaudit.seeds(table, folds=10, baseline="linear")) == expected


def test_a_search_is_refused_and_its_splits_are_folds(given):
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}, cv=5)
    results = pd.DataFrame(search.fit(*load_wine(return_X_y=True)).cv_results_)
    for function in (glyphaudit.seeds, glyphaudit.compare):
        with pytest.raises(UsageError, match="search of hyperparameters"):
            function(given(results), given(results), score="mean_test_score")
    splits = results.set_index("param_max_depth").filter(regex=r"split\d").T.add_prefix("depth")
    report = glyphaudit.seeds(given(splits))
    mean = report.comparisons[0].mean
    assert report.seeds[0].folds == 5
    assert mean.estimate == pytest.approx(np.diff(results["mean_test_score"])[0])


RUNS = pd.DataFrame(
    {"model": ["base"] * 2 + ["ours"] * 2, "seed": [0, 1] * 2, "acc": [0.8, 0.821, 0.75, 0.77]}
)


def test_a_pivot_knows_that_its_columns_are_seeds():
    pivot = RUNS.pivot(index="model", columns="seed", values="acc")
    assert verdict(glyphaudit.seeds(pivot, higher_is_better=True, **BETTER)) == "refuted"


def test_models_are_not_taken_for_seeds(given):
    pivot = RUNS.pivot(index="model", columns="seed", values="acc").rename_axis(columns=None)
    summary = RUNS.groupby("model")["acc"].agg(["mean", "std"])
    for table in (pivot, pivot.rename_axis(None), summary, summary.rename_axis(None)):
        with pytest.raises(UsageError, match="configurations, not runs"):
            glyphaudit.seeds(given(table), higher_is_better=True, **BETTER)


def test_seeds_takes_arrays_and_lists():
    report = glyphaudit.seeds(
        [0.8, 0.81, 0.79], np.array([0.85, 0.86, 0.87]), higher_is_better=True, **BETTER
    )
    assert (verdict(report), report.comparisons[0].mean.estimate) == ("supported", pytest.approx(0.06))
    with pytest.raises(UsageError, match="DataFrame"):
        glyphaudit.seeds(np.ones((3, 2)))


def test_row_numbers_beside_a_shuffled_index_are_asked_about(given):
    truth = pd.Series(np.arange(90) % 3, name="label")
    shuffled = truth.sample(frac=1, random_state=0)
    for predicted, true in ((truth, shuffled), (shuffled, truth)):
        pair = [given(predicted.rename("prediction")) for _ in "ab"]
        true = given(true)
        with pytest.raises(Question) as asked:
            glyphaudit.compare(*pair, truth=true)
        assert glyphaudit.compare(*pair, truth=true, **asked.value.choices[0]).scores[0].mean == 1


@pytest.mark.parametrize("names", [[0, 1, 2], ["barolo", "grignolino", "barbera"]])
def test_series_and_frames_of_predictions_follow_a_split_truth(given, names):
    features, classes = load_wine(return_X_y=True, as_frame=True)
    train, test, seen, truth = train_test_split(features, classes.map(names.__getitem__), random_state=0)
    model = GaussianNB().fit(train.iloc[:, :3], seen)
    labels, chances = model.predict(test.iloc[:, :3]), model.predict_proba(test.iloc[:, :3])
    report = glyphaudit.compare(given(pd.Series(labels, name="prediction")), truth=given(truth))
    assert (report.findings, report.scores[0].mean) == ((), pytest.approx((labels == truth).mean()))
    frame = given(pd.DataFrame(chances, columns=model.classes_))
    report = glyphaudit.compare(frame, truth=given(truth), metric="log_loss")
    assert report.scores[0].mean == pytest.approx(log_loss(truth, chances))


def test_samples_that_were_sorted_are_no_training_log_and_a_log_still_is(given):
    report = glyphaudit.compare(given(OLD), given(NEW.sort_values("dice")))
    assert interval(report) == interval(glyphaudit.compare(OLD, NEW))
    history = pd.Series(np.linspace(0.5, 0.9, 30) + RNG.normal(0, 0.02, 30), name="val_acc")
    for log in (history, history[::-1], history.sort_values(), history.add_prefix("epoch ")):
        with pytest.raises(UsageError, match=r"steps of one training run|a series of val_acc"):
            glyphaudit.compare(given(log), given(log + 0.01))


def test_the_levels_that_name_a_variant_or_a_seed_are_no_part_of_the_id():
    expected = interval(glyphaudit.compare(OLD, NEW))
    by_model = pd.concat({"old": OLD, "new": NEW}, names=["model", "case"])
    with_ids = pd.concat({"old": OLD.reset_index(names="id"), "new": NEW.reset_index(names="id")[::-1]})
    with_ids.index = pd.MultiIndex.from_product([["old", "new"], range(200)], names=["model", None])
    for table in (by_model, with_ids):
        assert interval(glyphaudit.compare(table, variant="model")) == expected
    seeded = [pd.concat({1: one, 2: one**2}, names=["seed", "case"]) for one in (OLD, NEW)]
    assert len(glyphaudit.compare(*seeded).scores[0].by_seed) == 2


def test_dates_bins_and_periods_are_the_text_that_pandas_writes(tmp_path):
    days = pd.date_range("2026-01-01", periods=200)
    extra = {"day": days, "age": pd.cut(np.arange(200), 3), "month": days.to_period("M")}
    OLD.assign(**extra).to_csv(tmp_path / "old.csv", index=False)
    report = glyphaudit.compare(tmp_path / "old.csv", NEW.assign(**extra), id="day", by="age", group="month")
    assert (report.status, report.comparisons[0].mean.n) == ("pass", 7)


def test_a_series_may_be_named_after_its_model_or_its_truth():
    named = glyphaudit.compare(
        OLD["dice"].rename("unet"), NEW["dice"].rename("swin"), metric="dice", **BETTER
    )
    errors = [one["dice"].rename("target") for one in (NEW, OLD)]
    assert (named.status, glyphaudit.compare(*errors, lower_is_better=True, **BETTER).status) == ("pass",) * 2


def test_a_direction_that_is_false_neither_turns_a_metric_nor_is_ignored(tmp_path):
    pair = [one["dice"].rename("score") for one in (OLD, NEW)]
    with pytest.raises(UsageError, match="lower_is_better"):
        glyphaudit.compare(*pair, higher_is_better=False)
    losses = [one.rename("loss") for one in pair]
    assert verdict(glyphaudit.compare(*losses, lower_is_better=False, **BETTER)) == "refuted"
    (tmp_path / "audit.toml").write_text("version = 1\nresults.higher_is_better = false\n")
    assert any("can only be true" in found.message for found in glyphaudit.audit(tmp_path).findings)


def test_options_take_pythons_own_values():
    old, new = (one.assign(ok=np.arange(200) % 2 == 0, k=np.arange(200) % 4) for one in (OLD, NEW))
    for where, kept in (({"ok": True}, 100), ({"k": [0, 1, 3]}, 150), ("k==0", 50)):
        report = glyphaudit.compare({1: old, 2: new}, where=where, baseline=2)
        assert (report.comparisons[0].n_units, report.comparisons[0].baseline) == (kept, "2")
    with pytest.raises(UsageError, match="metric"):
        glyphaudit.compare(OLD, NEW, metric=log_loss)


def test_scores_outside_their_bounds_get_no_interval():
    effect = glyphaudit.stats.paired_effect(OLD["dice"] * 100, NEW["dice"] * 100, bounds=(0, 1))
    assert (effect.low, "outside the bounds" in effect.reason) == (None, True)


def test_a_truth_without_ids_needs_one_order():
    truth = np.arange(90) % 3
    predicted = pd.Series(truth, name="prediction")
    for other in (predicted.sample(frac=1, random_state=0), predicted.drop(5)):
        with pytest.raises(UsageError, match="same ids in the same order"):
            glyphaudit.compare(other, predicted, truth=truth)


def test_summaries_are_no_samples(given):
    assert glyphaudit.compare(given(OLD.describe()), given(NEW.describe())).status == "fail"
    truth = RNG.integers(0, 5, 100)
    predicted = np.where(RNG.random(100) < 0.6, truth, RNG.integers(0, 5, 100))
    table = pd.DataFrame(classification_report(truth, predicted, output_dict=True)).T
    report = glyphaudit.compare(given(table), score="f1-score")
    assert (report.status, report.scores[0].mean) == ("pass", pytest.approx(table["f1-score"]["macro avg"]))


def classified(classes):
    truth = RNG.choice(classes, 120)
    predicted = np.where(RNG.random(120) < 0.7, truth, RNG.choice(classes, 120))
    return pd.DataFrame({"id": range(120), "label": truth, "pred": predicted}, dtype=object)


@pytest.mark.parametrize("classes", [["no", "yes"], [0, 1], ["cat", "dog", "owl"]])
@pytest.mark.parametrize("columns", [["pred"], ["label"], ["label", "pred"]])
def test_rs_na_is_a_blank(tmp_path, classes, columns):
    table, reports = classified(classes), []
    table.loc[:19, columns] = None
    for blank in ("", "NA"):
        table.to_csv(tmp_path / "r.csv", index=False, na_rep=blank)
        report = glyphaudit.compare(tmp_path / "r.csv")
        reports.append((report.status, report.scores[0].mean, [found.code for found in report.findings]))
    assert reports[0] == reports[1]
    assert reports[0][:2] == ("fail", pytest.approx((table["label"] == table["pred"])[20:].mean()))


def test_a_class_may_be_named_na():
    table = classified(["EU", "NA", "SA"])
    report = glyphaudit.compare(table)
    assert (report.status, report.scores[0].mean) == (
        "pass",
        pytest.approx((table["label"] == table["pred"]).mean()),
    )


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_rs_row_names_and_words_for_two_classes(tmp_path, delimiter):
    truth, chances = np.arange(60) % 2, RNG.random(60) * 0.6 + np.arange(60) % 2 * 0.4
    rows = [(f'"{n}"', f'"{["no", "yes"][truth[n]]}"', str(chances[n])) for n in range(60)]
    (tmp_path / "r.txt").write_text("\n".join(map(delimiter.join, [('"obs"', '"prob"'), *rows])))
    scores = {score.metric: score.mean for score in glyphaudit.compare(tmp_path / "r.txt").scores}
    assert scores["accuracy"] == pytest.approx(((chances > 0.5) == truth).mean())


def test_na_that_could_be_either_is_refused():
    with pytest.raises(UsageError, match="a class or a missing value"):
        glyphaudit.compare(classified(["no", "yes", "NA"]), missing="drop")


def test_a_variant_without_ids_needs_the_truth_and_the_others_in_one_order():
    ids, labels = RNG.permutation(1000)[:90], np.arange(90) % 3
    truth = pd.Series(labels, ids).sort_index()
    for plain in (labels, pd.Series(labels)):
        with pytest.raises(UsageError, match="same ids in the same order"):
            glyphaudit.compare(plain, pd.Series(labels, ids), truth=truth)


def test_samples_that_are_listed_by_class_are_no_training_log(given):
    names = [f"{kind}/{number:03}.png" for kind in ("benign", "malignant") for number in range(30)]
    scores = pd.Series(np.repeat([0.85, 0.65], 30) + RNG.normal(0, 0.02, 60), names, name="dice")
    assert glyphaudit.compare(given(scores)).status == "pass"


def test_a_trailing_comma_is_no_row_name(tmp_path):
    rows = "".join(f'"s{n}","{n / 10}",\n' for n in range(5))
    (tmp_path / "a.csv").write_text(f'"id","dice"\n{rows}')
    assert glyphaudit.compare(tmp_path / "a.csv").scores[0].mean == pytest.approx(0.2)


def test_init_takes_the_results_of_cross_validate_for_folds(tmp_path, cli):
    for name, frame in validated("r2").items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    cli("init", tmp_path, "--folds", "10", "--baseline", "linear", "--claim", "mean better")
    assert verdict(glyphaudit.audit(tmp_path)) == "refuted"

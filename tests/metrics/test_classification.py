"""Classes, scores and several labels a sample, from files as people write them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics
from tables import found, values, write

import glyphaudit
from glyphaudit.metrics import registry
from glyphaudit.predictions.labels import Classifications

RATES = {"precision": metrics.precision_score, "recall": metrics.recall_score, "f1": metrics.f1_score}
rng = np.random.default_rng(3)
TRUE = (rng.random(120) < 0.3).astype(int)
CHANCES = expit(rng.normal(2 * TRUE - 1)).round(3)
HARD = (CHANCES > 0.5).astype(int)


def asking(*names):
    return [word for name in names for word in ("--metric", name)]


def of_two_classes(true, hard, chances):
    return {name: score(true, hard) for name, score in RATES.items()} | {
        "specificity": metrics.recall_score(true, hard, pos_label=0),
        "mcc": metrics.matthews_corrcoef(true, hard),
        "auroc": metrics.roc_auc_score(true, chances),
        "average_precision": metrics.average_precision_score(true, chances),
        "brier": metrics.brier_score_loss(true, chances),
        "log_loss": metrics.log_loss(true, chances),
    }


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ((0, 1), ()),
        (("No", "Yes"), ()),
        (("malignant", "benign"), ("--positive", "benign")),
    ],
)
@pytest.mark.parametrize(
    "scores",
    [
        {"prob": CHANCES},
        {"prob": 1 - CHANCES},
        {"confidence": np.maximum(CHANCES, 1 - CHANCES)},
        {"y_score": np.log(CHANCES / (1 - CHANCES))},
        None,
    ],
    ids=["its own", "the other class's", "the predicted class's", "logits", "alone"],
)
def test_one_score_serves_every_metric_of_two_classes(tmp_path, compare, names, options, scores):
    names = np.array(names)
    columns = {"prob": CHANCES} if scores is None else {"pred": names[HARD], **scores}
    expected = of_two_classes(TRUE, HARD, CHANCES)
    report = compare(write(tmp_path / "m.csv", label=names[TRUE], **columns), *options, *asking(*expected))
    assert values(report) == pytest.approx(expected)


def test_the_predicted_classes_keep_their_own_threshold(tmp_path, compare):
    path = write(tmp_path / "m.csv", label=TRUE, pred=(CHANCES > 0.2).astype(int), prob=CHANCES)
    shown = values(compare(path))
    assert shown["accuracy"] == pytest.approx(metrics.accuracy_score(TRUE, CHANCES > 0.2))
    assert shown["auroc"] == pytest.approx(metrics.roc_auc_score(TRUE, CHANCES))
    assert len(shown) == 4


def test_a_column_that_is_not_the_models_score_is_left_alone(tmp_path, cli, compare):
    of_truth = np.where(TRUE, CHANCES, 1 - CHANCES)
    path = write(tmp_path / "m.csv", label=TRUE, pred=HARD, confidence=of_truth)
    assert "auroc" not in values(compare(path))
    assert "needs each class's score" in cli("compare", path, "--metric", "auroc").err
    path = write(tmp_path / "m.csv", label=TRUE, pred=HARD, prob=np.r_[np.nan, CHANCES[1:]])
    assert "auroc" not in values(compare(path))
    assert found(compare(path, "--metric", "auroc"))


def test_the_positive_class_is_never_guessed(tmp_path, cli, compare):
    names = np.array(["cat", "dog"])
    path = write(tmp_path / "m.csv", label=names[TRUE], pred=names[HARD])
    asked = cli("compare", path, "--metric", "f1")
    assert (asked.code, "--positive cat" in asked.err, "--metric macro_f1" in asked.err) == (2, True, True)
    assert 'no class "cow"' in cli("compare", path, "--positive", "cow").err
    assert "has no effect" in cli("compare", path, "--positive", "cat", "--metric", "accuracy").err
    shown = values(compare(path, "--positive", "cat"))
    assert shown["f1"] == pytest.approx(metrics.f1_score(TRUE, HARD, pos_label=0))


def test_averages_count_a_class_that_is_only_true_or_only_predicted(tmp_path, compare):
    true, predicted = rng.choice(list("abcd"), 200), rng.choice(list("abc?"), 200, p=[0.33, 0.33, 0.32, 0.02])
    expected = {
        f"{way}_{name}": score(true, predicted, average=way, zero_division=0)
        for name, score in RATES.items()
        for way in ("macro", "micro", "weighted")
    }
    report = compare(write(tmp_path / "m.csv", label=true, pred=predicted), *asking(*expected))
    assert values(report) == pytest.approx(expected)


def test_a_column_for_each_class_beside_the_predicted_one(tmp_path, compare):
    true, names = np.arange(90) % 3, np.array(["ant", "bee", "cow"])
    chances = softmax(rng.normal(size=(90, 3)) + np.eye(3)[true], 1)
    labels = {"label": names[true], "pred": names[chances.argmax(1)]}
    expected = {"log_loss": metrics.log_loss(true, chances), "brier": metrics.brier_score_loss(true, chances)}
    for scores in ({f"prob_{n}": chances[:, i] for i, n in enumerate(names)}, {"probs": chances.tolist()}):
        report = compare(write(tmp_path / "m.csv", **labels, **scores), *asking(*expected))
        assert values(report) == pytest.approx(expected)
        named = compare(tmp_path / "m.csv", "--prediction", "pred", *asking(*expected))
        assert values(named) == pytest.approx(expected)


def test_probabilities_that_do_not_sum_to_one_have_no_log_loss(tmp_path, cli):
    path = write(tmp_path / "m.csv", label=TRUE, p_0=0.99 - CHANCES / 100, p_1=0.98 + CHANCES / 100)
    assert "sum to 1" in cli("compare", path, "--prediction", "p_*", "--metric", "log_loss").err


@pytest.mark.parametrize("shift", [1, 0, -2])
def test_grades_are_ranked_but_never_cut(tmp_path, cli, compare, shift):
    grades = (CHANCES * 4.99).astype(int) + shift
    path = write(tmp_path / "m.csv", label=TRUE, pred=grades)
    expected = {"auroc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}
    assert values(compare(path, *asking(*expected))) == pytest.approx(
        {name: score(TRUE, grades) for name, score in expected.items()}
    )
    assert "--metric auroc" in cli("compare", path).err
    assert cli("compare", path, "--metric", "brier").code == 2


def test_the_interval_of_an_auroc_difference_is_delongs():
    rng = np.random.default_rng(0)
    true = (rng.random(600) < 0.3).astype(int)
    shared = rng.normal(size=600)
    scores = [expit(gain * true + shared + rng.normal(size=600)).round(2) for gain in (1, 1.5)]
    wins = [(np.sign(one[true == 1, None] - one[true == 0]) + 1) / 2 for one in scores]
    gain = wins[1] - wins[0]
    error = np.sqrt(sum(gain.mean(axis).var(ddof=1) / gain.shape[1 - axis] for axis in (0, 1)))
    ours = glyphaudit.compare(*scores, truth=true, metric="auroc").comparisons[0].mean
    assert ours.estimate == pytest.approx(gain.mean())
    assert (ours.high - ours.low) / 2 == pytest.approx(stats.norm.ppf(0.975) * error, rel=0.02)


def test_a_perfect_recall_on_a_few_positives_is_not_certain():
    true = (np.arange(1000) < 10).astype(int)
    predicted = (np.arange(1000) < 30).astype(int)
    assert glyphaudit.compare(predicted, truth=true, metric="recall").scores[0].interval.low < 0.75


def test_the_usual_mistakes_give_their_numbers():
    labels = Classifications(("0", "1"), TRUE, HARD, np.column_stack([1 - CHANCES, CHANCES]), positive=1)
    mistaken = dict(labels.mistakes())

    def value(name, mistake):
        statistics = registry.computed(name, labels).statistics(mistaken[mistake])
        return pytest.approx(statistics.aggregate(np.ones((1, len(TRUE))))[0])

    assert value("precision", "the truth and the predictions swapped") == metrics.precision_score(HARD, TRUE)
    assert value("auroc", "hard labels for scores") == metrics.roc_auc_score(TRUE, HARD)
    assert value("f1", "the other class as the positive one") == metrics.f1_score(TRUE, HARD, pos_label=0)


NAMES = np.array(["cat", "dog", "sea lion", "owl"])
SEVERAL = rng.random((80, 4)) < 0.35
SEVERAL[np.arange(80), np.arange(80) % 4] = True
EACH = expit(rng.normal(3 * SEVERAL - 1.5)).round(3)
EACH[np.arange(80), EACH.argmax(1)] = 0.99


def of_several_labels(scored):
    expected = {
        f"{way}_{name}": score(SEVERAL, EACH > 0.5, average=way)
        for name, score in RATES.items()
        for way in ("macro", "micro", "weighted")
    }
    expected["accuracy"] = metrics.accuracy_score(SEVERAL, EACH > 0.5)
    for way in ("micro", "macro"):
        expected[f"{way}_accuracy"] = 1 - metrics.hamming_loss(SEVERAL, EACH > 0.5)
    if scored:
        expected["auroc"] = metrics.roc_auc_score(SEVERAL, EACH)
        expected["average_precision"] = metrics.average_precision_score(SEVERAL, EACH)
        expected["brier"] = metrics.brier_score_loss(SEVERAL.ravel(), EACH.ravel())
        expected["log_loss"] = metrics.log_loss(SEVERAL.ravel(), EACH.ravel())
    return expected


@pytest.mark.parametrize(
    "cell",
    [
        lambda row: json.dumps(NAMES[row].tolist()),
        lambda row: str(NAMES[row].tolist()),
        lambda row: "|".join(NAMES[row]),
        lambda row: ", ".join(NAMES[row]),
        lambda row: str(np.flatnonzero(row).tolist()),
        lambda row: str(row.astype(int)),
        lambda row: str(row.astype(float).tolist()),
    ],
)
def test_several_labels_in_a_cell(tmp_path, compare, cell):
    path = write(
        tmp_path / "m.csv", id=range(80), labels=map(cell, SEVERAL), predictions=map(cell, EACH > 0.5)
    )
    assert values(compare(path, *asking(*of_several_labels(False)))) == pytest.approx(
        of_several_labels(False)
    )
    assert set(values(compare(path))) == {"accuracy", "micro_f1", "macro_f1"}


def test_several_labels_in_columns_and_arrays(tmp_path, compare):
    expected = of_several_labels(True)
    columns = [pd.DataFrame(SEVERAL * 1, columns="y_" + NAMES), pd.DataFrame(EACH, columns="p_" + NAMES)]
    pd.concat(columns, axis=1).to_csv(tmp_path / "m.csv", index=False)
    np.save(tmp_path / "true.npy", SEVERAL)
    np.save(tmp_path / "m.npy", np.log(EACH / (1 - EACH)))
    np.savez(tmp_path / "m.npz", labels=SEVERAL, probs=EACH)
    table = (tmp_path / "m.csv", "--label", "y_*", "--prediction", "p_*")
    for arguments in (table, (tmp_path / "m.npy", "--truth", tmp_path / "true.npy"), (tmp_path / "m.npz",)):
        assert values(compare(*arguments, *asking(*expected))) == pytest.approx(expected)
    assert values(compare(*table, "--positive", "owl", "--metric", "recall")) == pytest.approx(
        {"recall": metrics.recall_score(SEVERAL[:, 3], EACH[:, 3] > 0.5)}
    )


def test_a_comma_in_a_class_name_makes_no_two_labels(tmp_path, compare):
    names = np.array(["tench, Tinca tinca", "goldfish, Carassius auratus", "hen", "ostrich"])
    true = names[np.arange(40) % 4]
    assert "macro_accuracy" in values(
        compare(write(tmp_path / "m.csv", label=true, pred=[*true[:-1], "hen"]))
    )


@pytest.mark.parametrize("offset", [0, 1e9])
def test_fit_of_values_far_from_zero_and_with_ties(offset):
    true = rng.integers(0, 20, 70) + offset
    predicted = true + rng.integers(-5, 6, 70)
    expected = {
        "r2": metrics.r2_score(true, predicted),
        "pearson": stats.pearsonr(true, predicted).statistic,
        "spearman": stats.spearmanr(true, predicted).statistic,
    }
    report = glyphaudit.compare(predicted, truth=true, metric=list(expected))
    assert {score.metric: score.mean for score in report.scores} == pytest.approx(expected)


def test_a_constant_prediction_has_no_correlation():
    report = glyphaudit.compare(np.full(30, 0.1), truth=rng.normal(size=30), metric=["pearson", "spearman"])
    assert [score.mean for score in report.scores] == [None, None]


def test_a_perfect_ranking_of_a_few_positives_does_not_prove_a_high_auroc():
    true, scores = (np.arange(1000) < 10).astype(int), np.linspace(0.99, 0.01, 1000)
    report = glyphaudit.compare(scores, truth=true, metric="auroc", claim="mean >= 0.95")
    assert (report.scores[0].mean, report.claims[0].verdict) == (1, "inconclusive")

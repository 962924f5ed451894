"""Several labels a sample, where some were never measured or never occur."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import glyphaudit

RNG = np.random.default_rng(3)
TRUE = (RNG.random((300, 4)) < 0.35).astype(float)
MEASURED = RNG.random((300, 4)) < 0.7
WEAK, GOOD = ((gain * TRUE + (1 - gain) * RNG.random((300, 4))).round(3) for gain in (0.2, 0.4))
BLANKED = np.where(MEASURED, TRUE, np.nan)


def table(true, scores):
    columns = [f"{side}_{label}" for side in "yp" for label in "abcd"]
    return pd.DataFrame(np.hstack([true, scores]), columns=columns).assign(id=range(len(true)))


def audit(old, new, **options):
    return glyphaudit.compare({"old": old, "new": new}, label="y_*", prediction="p_*", **options)


@pytest.mark.parametrize(
    ("metric", "of_label"),
    [
        ("auroc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
        ("macro_f1", lambda true, scores: metrics.f1_score(true, scores > 0.5)),
        ("macro_specificity", lambda true, scores: metrics.recall_score(true, scores > 0.5, pos_label=0)),
    ],
)
def test_each_label_is_scored_on_its_measured_cells(metric, of_label):
    report = audit(table(BLANKED, WEAK), table(BLANKED, GOOD), metric=metric, claim="mean better")
    by_label = [of_label(TRUE[kept, one], WEAK[kept, one]) for one, kept in enumerate(MEASURED.T)]
    assert (report.status, report.scores[0].mean) == ("pass", pytest.approx(np.mean(by_label)))


def test_a_mean_of_decisions_counts_the_measured_cells_and_the_others_may_be_blank():
    report = audit(table(BLANKED, np.where(MEASURED, WEAK, np.nan)), table(BLANKED, GOOD), metric="brier")
    assert report.status == "pass"
    assert report.scores[0].mean == pytest.approx(((WEAK - TRUE) ** 2)[MEASURED].mean())


def test_a_cell_that_only_one_file_leaves_blank_is_a_disagreement():
    report = audit(table(BLANKED, WEAK), table(np.nan_to_num(BLANKED), GOOD), claim="mean better")
    assert "pairing.agreement.values" in [one.code for one in report.findings if one.severity == "error"]


def test_a_label_that_never_occurs_counts_as_in_scikit_learn():
    true, scores = TRUE * [1, 1, 1, 0], GOOD * [1, 1, 1, 0.1]
    report = audit(table(true, scores), table(true, scores / 1.1), metric="macro_f1")
    expected = metrics.f1_score(true, scores > 0.5, average="macro", zero_division=0)
    assert report.scores[0].mean == pytest.approx(expected)


def test_label_columns_that_are_shifted_by_one_are_an_error():
    report = audit(table(TRUE, np.roll(GOOD, 1, axis=1)), table(TRUE, WEAK), claim="mean better")
    assert [one.code for one in report.findings if one.severity == "error"] == ["pairing.coding.shifted"]

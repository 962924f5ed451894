"""Labels and predictions under titles that we do not know cost one question, with the right answer first."""

import numpy as np
import pandas as pd
import pytest

import glyphaudit
from glyphaudit.model import Question

RNG = np.random.default_rng(0)
TRUTH = (RNG.random(300) < 0.25).astype(int)
SCORE = np.clip(TRUTH * 0.5 + RNG.normal(0.25, 0.15, 300), 0, 1)
PRICE = RNG.normal(500, 100, 300)
WORDS = np.array(["stay", "leave"])


@pytest.mark.parametrize(
    ("columns", "claim", "answer"),
    [
        (
            {"churned": TRUTH, "churn_proba": SCORE, "churn_pred": SCORE.round()},
            "accuracy >= 0.8",
            "churn_pred",
        ),
        (
            {"churned": TRUTH, "churn_proba": SCORE, "churn_pred": SCORE.round()},
            "roc_auc >= 0.8",
            "churn_proba",
        ),
        ({"churned": WORDS[TRUTH], "said": WORDS[SCORE.round().astype(int)]}, "f1_macro >= 0.7", "said"),
        ({"churned": PRICE, "estimate": PRICE + RNG.normal(0, 10, 300)}, "rmse <= 20", "estimate"),
    ],
)
def test_the_first_answer_computes_the_metric(tmp_path, columns, claim, answer):
    pd.DataFrame({"id": range(300), **columns}).to_csv(tmp_path / "m.csv", index=False)
    with pytest.raises(Question) as asked:
        glyphaudit.compare(tmp_path / "m.csv", claim=f"m has {claim}")
    assert asked.value.choices[0] == {"label": "churned", "prediction": answer}
    assert (
        glyphaudit.compare(tmp_path / "m.csv", claim=f"m has {claim}", **asked.value.choices[0]).status
        == "pass"
    )


def test_unrelated_columns_that_agree_on_the_verdict_are_not_taken_for_the_metric(tmp_path):
    flags = RNG.integers(0, 2, (300, 2))
    pd.DataFrame({"id": range(300), "a": flags[:, 0], "b": flags[:, 1]}).to_csv(
        tmp_path / "m.csv", index=False
    )
    with pytest.raises(Question):
        glyphaudit.compare(tmp_path / "m.csv", claim="m has accuracy >= 0.2")


def test_a_table_with_the_same_ids_is_offered_as_the_truth(tmp_path):
    for name, noise in (("gbm", 30), ("ridge", 10)):
        guessed = PRICE + RNG.normal(0, noise, 300)
        pd.DataFrame({"id": range(300), "predicted_price": guessed}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    pd.DataFrame({"id": range(300), "sale_price": PRICE}).to_csv(tmp_path / "holdout.csv", index=False)
    with pytest.raises(Question) as asked:
        glyphaudit.compare(tmp_path, claim="ridge beats gbm in rmse")
    assert list(asked.value.choices) == [{"truth": str(tmp_path / "holdout.csv")}]

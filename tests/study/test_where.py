import pytest
from tables import write

import glyphaudit


@pytest.fixture
def results(tmp_path):
    return write(
        tmp_path / "r.csv",
        id=list("abcde"),
        age=[9, 18, 40, 100, None],
        income=[">50K", "<=50K", ">50K", "other", "other"],
        day=["2026-01-01", "2026-01-31 12:00", "2026-02-01", "2026-03-01", ""],
        dice=[0.01, 0.02, 0.04, 0.08, 0.16],
    )


@pytest.mark.parametrize(
    ("conditions", "total"),
    [
        (["age>=18"], 14),
        (["age > 18"], 12),
        (["age<40"], 3),
        (["age>9", "age<=40"], 6),
        (["age!=18", "age!=40"], 25),
        (["income=>50K"], 5),
        (["income!=<=50K"], 29),
        (["day<=2026-01-31"], 3),
    ],
)
def test_comparisons_keep_the_right_rows(results, compare, conditions, total):
    [score] = compare(results, *(word for one in conditions for word in ("--where", one)))["scores"]
    assert score["mean"] * score["n_samples"] == pytest.approx(total / 100)


def test_the_plans_form_is_a_keyword_too(results):
    assert glyphaudit.compare(results, where={"age>=": 18.5}).scores[0].n_samples == 2


@pytest.mark.parametrize(
    ("condition", "word"),
    [("income>5", "numbers"), ("age<", "numbers"), ("age>500", "No row"), ("x>1", '"x"')],
)
def test_a_condition_that_cannot_hold_is_refused(results, cli, condition, word):
    run = cli("compare", results, "--where", condition)
    assert (run.code, word in run.err) == (2, True)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"dice": [0.1, 0.9, 0.95]}, ("--where", "dice>0.5")),
        ({"quality": [0.1, 0.9, 0.95]}, ("--score", "quality", "--where", "quality>0.5")),
        ({"label": [0, 1, 1], "pred": [0, 1, 0]}, ("--where", "pred=1")),
    ],
)
def test_rows_are_not_chosen_by_their_result(tmp_path, cli, columns, options):
    outcome = cli("compare", write(tmp_path / "m.csv", id=list("abc"), **columns), *options)
    assert (outcome.code, "the very result" in outcome.err) == (2, True)

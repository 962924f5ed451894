import numpy as np
import pytest
from scipy import stats
from tables import write

RNG = np.random.default_rng(0)
A = RNG.uniform(0.7, 0.8, 15)
B = A + RNG.normal(0.0, 0.02, 15) + 0.012
SE = np.std(B - A, ddof=1) * np.sqrt(1 / 15 + 1 / 4)
LAYOUTS = {
    "numbered through": {"fold": range(15), "A_acc": A, "B_acc": B},
    "with a repetition": {"repeat": np.arange(15) // 5, "fold": np.arange(15) % 5, "A_acc": A, "B_acc": B},
    "long, by seed": {
        "model": np.repeat(["A", "B"], 15),
        "seed": np.arange(30) % 15 // 5,
        "fold": np.arange(30) % 5,
        "acc": [*A, *B],
    },
    "a column a fold": {"model": ["A", "B"]} | {f"fold{i}": [A[i], B[i]] for i in range(15)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_folds_get_the_corrected_interval(tmp_path, cli, layout):
    path = write(tmp_path / "cv.csv", **LAYOUTS[layout])
    claim = ["--claim", "mean better", "--higher-is-better"]
    run = cli("seeds", path, "--folds", 5, *claim, "--format", "json")
    unasked = cli("compare", path, *claim, "--format", "json")
    assert "--folds" in unasked.err or unasked.json["comparisons"] == run.json["comparisons"]
    mean = run.json["claims"][0]["tests"][0]["estimate"]
    assert (mean["low"], mean["high"]) == pytest.approx(stats.t.interval(0.95, 14, np.mean(B - A), SE))
    assert (run.code, mean["unit"], stats.ttest_rel(A, B).pvalue < 0.05) == (3, "fold", True)


def test_folds_give_no_interval_for_a_median(tmp_path, cli):
    path = write(tmp_path / "cv.csv", fold=range(15), A_acc=A, B_acc=B + 0.1)
    assert cli("seeds", path, "--folds", 5, "--claim", "mean better").code == 0
    assert cli("seeds", path, "--folds", 5, "--claim", "median better").code == 3


@pytest.mark.parametrize(("layout", "folds"), [("numbered through", 10), ("with a repetition", 15)])
def test_a_number_of_folds_that_does_not_fit_is_refused(tmp_path, cli, layout, folds):
    run = cli("seeds", write(tmp_path / "cv.csv", **LAYOUTS[layout]), "--folds", folds)
    assert (run.code, "--folds" in run.err) == (2, True)


def test_a_suite_of_folds_gets_the_correction_too(tmp_path, cli):
    scores = {"task": np.repeat(["p", "q"], 15), "A_acc": [*A, *A[::-1]], "B_acc": [*B, *B[::-1]]}
    options = ("--task-column", "task", "--aggregate", "mean", "--claim", "mean better", "--format", "json")
    runs = cli("seeds", write(tmp_path / "runs.csv", seed=[*range(15)] * 2, **scores), *options)
    folds = cli("seeds", write(tmp_path / "cv.csv", fold=[*range(15)] * 2, **scores), "--folds", 5, *options)
    plain, corrected = (one.json["claims"][0]["tests"][0]["estimate"]["se"] for one in (runs, folds))
    assert corrected == pytest.approx(plain * np.sqrt(1 + 15 / 4))

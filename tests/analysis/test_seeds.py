import numpy as np
import pytest
from tables import found, write

A = np.array([0.80, 0.78, 0.82, 0.79, 0.81])
B = A + np.array([0.01, 0.05, 0.01, 0.0, 0.03])


@pytest.fixture
def seeds(cli):
    return lambda *arguments: cli("seeds", *arguments, "--format", "json").json


def span(comparison):
    return [comparison["mean"][key] for key in ("estimate", "low", "high")]


def test_wide_and_long_tables_are_joined_by_seed(tmp_path, seeds):
    wide = write(tmp_path / "wide.csv", seed=range(5), A_acc=A, B_acc=B, diff=(B - A).round(3))
    long = write(
        tmp_path / "long.csv",
        config=["B"] * 5 + ["A"] * 5,
        seed=[4, 3, 2, 1, 0, *range(5)],
        acc=[*B[::-1], *A],
    )
    for path in (wide, long):
        report = seeds(path)
        [comparison] = report["comparisons"]
        assert (comparison["difference"], comparison["unit"], found(report)) == ("B - A", "seed", [])
        assert span(comparison) == pytest.approx([0.02, -0.0048, 0.0448], abs=1e-4)
        assert report["seeds"][0]["runs"]["B"] == pytest.approx(B)


def test_a_declared_family_widens_the_interval(tmp_path, seeds):
    [comparison] = seeds(write(tmp_path / "t.csv", seed=range(5), A=A, B=B), "--family", "5")["comparisons"]
    assert span(comparison)[1:] == pytest.approx([-0.0212, 0.0612], abs=1e-4)


def test_every_configuration_counts_even_when_one_is_chosen(tmp_path, seeds):
    path = write(tmp_path / "t.csv", seed=range(5), base=A, wd=B, lr=A[::-1], drop=B[::-1])
    report = seeds(path, "--candidate", "wd", "--higher-is-better", "--claim", "mean better")
    assert [(c["difference"], c["family"]) for c in report["comparisons"]] == [("wd - base", 3)]
    assert report["claims"][0]["tests"][0]["estimate"]["level"] == pytest.approx(1 - 0.05 / 3)


def test_a_negative_result_is_worded_and_is_no_failure(tmp_path, cli):
    outcome = cli("seeds", write(tmp_path / "t.csv", seed=range(5), A=A, B=B), "--margin", "0.01")
    text = " ".join(outcome.out.split())
    assert outcome.code == 0
    for words in (
        "nothing claimed",
        "absence of evidence",
        "excludes effects below -0.0048 and above +0.0448",
        "as large as the margin",
        "Without pairing",
    ):
        assert words in text


def test_one_configuration_gives_its_mean_and_the_best_run_lies_outside(tmp_path, seeds):
    runs = [0.80, 0.81, 0.80, 0.84, 0.82, 0.83, 0.80, 0.82, 0.81, 0.91]
    [score] = seeds(write(tmp_path / "t.csv", run=range(10), acc=runs))["scores"]
    assert (score["mean"], score["interval"]["high"] < 0.91) == (pytest.approx(0.824), True)


def test_summary_rows_are_checked_and_not_counted(tmp_path, seeds):
    def table(ddof):
        return write(
            tmp_path / "t.csv",
            seed=[*range(5), "Mean", "Std"],
            acc=[*A, A.mean(), round(A.std(ddof=ddof), 4)],
        )

    report = seeds(table(1))
    assert (report["scores"][0]["n_units"], found(report)) == (5, [])
    assert found(seeds(table(0)), "warning")[0][1].endswith("ddof 0")


def test_the_declared_seeds_must_all_be_there(tmp_path, seeds):
    path = write(tmp_path / "t.csv", seed=[1, 2, 3, 5, 9], A=A, B=B)
    assert [f["samples"] for f in seeds(path, "--expect-seeds", "1-5")["findings"]] == [["4"], ["9"]]


def test_several_metrics_are_a_choice(tmp_path, cli, seeds):
    path = write(tmp_path / "t.csv", seed=range(5), A_acc=A, B_acc=B, A_loss=1 - A, B_loss=1 - B)
    assert cli("seeds", path).code == 2
    [comparison] = seeds(path, "--score", "loss")["comparisons"]
    assert (comparison["difference"], comparison["higher_is_better"]) == ("B - A", False)


def test_configurations_on_two_scales_are_an_error(tmp_path, seeds):
    report = seeds(write(tmp_path / "t.csv", seed=range(5), A_acc=A, B_acc=A * 99), "--claim", "mean better")
    assert ("in percent" in found(report)[0][1], report["claims"][0]["verdict"]) == (True, "unverified")


def test_difference_columns_by_other_names_and_in_points(tmp_path, seeds):
    report = seeds(
        write(tmp_path / "t.csv", seed=range(5), A=A, B=B, improvement=B - A, delta_pp=(B - A) * 100)
    )
    assert (list(report["seeds"][0]["runs"]), report["findings"]) == (["A", "B"], [])


def test_a_setting_may_name_the_configurations(tmp_path, seeds):
    path = write(tmp_path / "t.csv", lr=[0.001] * 5 + [0.01] * 5, seed=[*range(5)] * 2, acc=[*A, *B])
    assert seeds(path, "--baseline", "0.001")["comparisons"][0]["difference"] == "0.01 - 0.001"


@pytest.mark.parametrize(
    ("titles", "higher"),
    [
        (("baseline loss", "new loss (val)"), False),
        (("ce_loss_acc", "focal_loss_acc"), True),
        (("old_dice_loss", "new_dice_loss"), False),
    ],
)
def test_the_last_metric_word_gives_the_direction(tmp_path, seeds, titles, higher):
    path = write(tmp_path / "t.csv", seed=range(5), **dict(zip(titles, (A, B), strict=True)))
    assert seeds(path)["comparisons"][0]["higher_is_better"] is higher


def test_a_model_may_be_called_diff_and_a_change_may_be_relative(tmp_path, seeds):
    path = write(tmp_path / "t.csv", seed=range(5), base=A, diff_net=B, gain=((B / A - 1) * 100).round(2))
    report = seeds(path)
    assert (list(report["seeds"][0]["runs"]), report["findings"]) == (["base", "diff_net"], [])


def test_a_column_for_each_seed_and_a_subset_of_rows(tmp_path, seeds):
    runs = {f"seed_{i}": [A[i], B[i]] for i in range(5)}
    turned = write(tmp_path / "t.csv", model=["A", "B"], **runs, mean=[A.mean(), B.mean()])
    two = write(tmp_path / "u.csv", data=["x"] * 5 + ["y"] * 5, seed=[*range(5)] * 2, A=[*B, *A], B=[*A, *B])
    for report in (seeds(turned), seeds(two, "--where", "data=y")):
        assert (span(report["comparisons"][0]), found(report)) == (
            pytest.approx([0.02, -0.0048, 0.0448], abs=1e-4),
            [],
        )


@pytest.mark.parametrize(
    ("title", "verdict"),
    [
        *((title, "inconclusive") for title in ("best_val_acc", "val/acc_best", "max_val_acc")),
        *((title, "supported") for title in ("val_acc", "test_acc_at_best_val", "best_model_test_acc")),
    ],
)
def test_a_logged_maximum_is_selection_on_the_score(tmp_path, seeds, title, verdict):
    runs = {"config": ["A"] * 5 + ["B"] * 5, "seed": [*range(5)] * 2, title: [*A, *(B + 0.1)]}
    report = seeds(write(tmp_path / "t.csv", **runs), "--higher-is-better", "--claim", "mean better")
    assert report["claims"][0]["verdict"] == verdict


def suite(path, rows=slice(None)):
    runs = {"model": (["A"] * 5 + ["B"] * 5) * 2, "task": ["p"] * 10 + ["q"] * 10, "seed": [*range(5)] * 4}
    runs["acc"] = [*A, *(B + 0.1)] * 2
    return write(path, **{title: column[rows] for title, column in runs.items()})


def test_seeds_that_start_again_for_each_task_need_no_option(tmp_path, cli):
    plain, given = (
        cli("seeds", suite(tmp_path / "t.csv"), *more, "--format", "json").json
        for more in ([], ["--task-column", "task"])
    )
    assert plain["comparisons"] == given["comparisons"] != []


@pytest.mark.parametrize("rows", [slice(15), slice(5, None)])
def test_a_configuration_that_lacks_a_task_supports_no_claim(tmp_path, seeds, rows):
    report = seeds(suite(tmp_path / "t.csv", rows), "--task-column", "task", "--claim", "mean better")
    assert {score["variant"] for score in report["scores"]} == {"A", "B"}
    assert report["status"] != "pass"


def test_runs_are_not_chosen_by_their_score(tmp_path, cli):
    outcome = cli("seeds", write(tmp_path / "t.csv", seed=range(5), acc=A), "--where", "acc>0.79")
    assert (outcome.code, "the very result" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("title", "step", "code"), [("iteration", 1, 0), ("iteration", 1000, 2), ("epoch", 1, 2)]
)
def test_only_iterations_that_count_the_runs_can_be_their_ids(tmp_path, cli, title, step, code):
    rows = [f"{n * step},0.7{n},0.8{n * n % 7}" for n in range(1, 6)]
    (tmp_path / "runs.csv").write_text("\n".join([f"{title},A_acc,B_acc", *rows]))
    assert cli("seeds", tmp_path / "runs.csv", "--id", title, "--claim", "mean better").code == code
    assert cli("seeds", tmp_path / "runs.csv", "--claim", "mean better").code == 2

import numpy as np
import pytest
from tables import found, means, pair, scores, wins, write

BASE = np.random.default_rng(0).uniform(0.3, 0.6, 40)
GAIN = BASE + np.random.default_rng(1).normal(0.1, 0.02, 40)


@pytest.mark.parametrize(
    ("claim", "options", "verdict", "code"),
    [
        ("mean >= 0.05", (), "supported", 0),
        ("mean >= 0.1", (), "inconclusive", 3),
        ("median >= 0,2", (), "refuted", 1),
        ("mean <= 0.2", (), "supported", 0),
        ("mean better", (), "supported", 0),
        ("mean better", ("--lower-is-better",), "refuted", 1),
        ("mean >= 0.05", ("--lower-is-better",), "supported", 0),
        ("median non-inferior 0.01", (), "supported", 0),
        ("mean non-inferior 0.05", ("--lower-is-better",), "refuted", 1),
        ("mean non-inferior 0.2", ("--lower-is-better",), "supported", 0),
        ("mean equivalent 0.2", (), "supported", 0),
        ("mean equivalent 0.1", (), "inconclusive", 3),
        ("mean equivalent 0.05", (), "refuted", 1),
    ],
)
def test_each_relation(tmp_path, cli, claim, options, verdict, code):
    outcome = cli("compare", *pair(tmp_path, BASE, GAIN), "--claim", claim, *options, "--format", "json")
    assert (outcome.json["claims"][0]["verdict"], outcome.code) == (verdict, code)


@pytest.mark.parametrize(
    "claim", ["better", "mean", "mean > 0", "mean better 1", "mean equivalent 0", "mean >= 1e999"]
)
def test_an_unreadable_claim_is_bad_usage(tmp_path, cli, claim):
    assert cli("compare", *pair(tmp_path, BASE, GAIN), "--claim", claim).code == 2


def test_a_median_claim_that_holds_only_for_the_mean(tmp_path, compare):
    gain = np.where(np.arange(40) < 12, 0.4, 0) + np.linspace(0, 0.01, 40)
    [(rule, message)] = found(compare(*pair(tmp_path, BASE, BASE + gain), "--claim", "median >= 0.05"))
    assert (rule, "holds only with the mean instead" in message) == ("claims.verdict", True)


def test_the_three_summaries_and_their_disagreement(tmp_path, compare):
    [comparison] = compare(*pair(tmp_path, [0.8, 0.6, 0.3], [0.9, 0.5, 0.4]))["comparisons"]
    three = (
        comparison["median"]["estimate"],
        comparison["difference_of_medians"],
        comparison["mean"]["estimate"],
    )
    assert three == pytest.approx((0.1, -0.1, 0.1 / 3))
    assert "disagree in sign" in comparison["notes"][0]


@pytest.mark.parametrize(("a", "b"), [([0.2], [0.9]), (BASE, np.float32(BASE + 0.3)), wins(4, 4, 0)])
def test_too_little_evidence_is_never_supported(tmp_path, cli, a, b):
    outcome = cli("compare", *pair(tmp_path, a, b), "--claim", "mean better", "--format", "json")
    assert (outcome.code, "NaN" in outcome.out, outcome.json["claims"][0]["observed"]) == (3, False, True)


def test_firmness_names_the_movers_and_the_convention_that_disagrees(tmp_path, compare):
    gain = np.repeat([0.3, 0.1, -0.05, 0.02], 10) + np.linspace(0, 0.01, 40)
    path = write(tmp_path / "t.csv", patient=np.repeat(list("pqrs"), 10), old=BASE, new=BASE + gain)
    [test] = compare(
        path, "--score", "old,new", "--group", "patient", "--higher-is-better", "--claim", "mean better"
    )["claims"][0]["tests"]
    assert (test["support"], test["influential"][0]["unit"]) == ("open", "p")
    assert [(other["convention"], other["support"]) for other in test["alternatives"]] == [
        ("per sample, ignoring groups", "for")
    ]


@pytest.mark.parametrize("policy", ["drop", "worst"])
@pytest.mark.parametrize("sides", [[0], [1], [0, 1]])
def test_gaps_never_become_a_supported_win(tmp_path, compare, policy, sides):
    both = [values.astype(float) for values in wins(200, 25, 0)]
    ties = np.flatnonzero(both[0] == both[1])
    for side in sides:
        both[side][ties[:100]] = np.nan
    report = compare(*pair(tmp_path, *both), "--missing", policy, "--claim", "mean better")
    # Rows that are blank in both variants favour neither, so dropping them leaves no gap.
    verdict = "supported" if (policy, sides) == ("drop", [0, 1]) else "inconclusive"
    assert (report["claims"][0]["verdict"], found(report)) == (verdict, [])


@pytest.mark.parametrize(("claim", "verdict"), [("mean better", "supported"), ("mean <= 0", "refuted")])
def test_a_verdict_that_survives_every_filling_stands(tmp_path, compare, claim, verdict):
    a, b = wins(200, 60, 0)
    files = scores(tmp_path / "a.csv", a[:-2]), scores(tmp_path / "b.csv", b)
    assert compare(*files, "--missing", "worst", "--claim", claim)["claims"][0]["verdict"] == verdict
    assert compare(*files, "--claim", claim)["claims"][0]["verdict"] == "unverified"


def test_a_metric_with_no_bounds_refuses_worst(tmp_path, cli):
    outcome = cli(
        "compare",
        scores(tmp_path / "a.csv", BASE[1:] * 9),
        scores(tmp_path / "b.csv", GAIN),
        "--missing",
        "worst",
    )
    assert (outcome.code, "bounds" in outcome.err) == (2, True)


def test_more_variants_are_ranked_with_corrected_intervals(tmp_path, compare):
    report = compare(
        *pair(tmp_path, BASE, GAIN), scores(tmp_path / "c.csv", BASE[::-1] - 0.01), "--claim", "mean better"
    )
    assert [score["rank"] for score in report["scores"]] == [2, 1, 3]
    assert [c["difference"] for c in report["comparisons"]] == ["b - a", "c - a", "c - b"]
    assert all(
        c["mean"]["level"] == pytest.approx(1 - 0.05 / 3) and c["holm_p"] >= c["mean"]["p"]
        for c in report["comparisons"]
    )
    assert [test["support"] for test in report["claims"][0]["tests"]] == ["for", "open"]


def test_row_order_never_chooses_a_claims_baseline(tmp_path, cli):
    path = write(tmp_path / "t.csv", id=[*range(40)] * 2, model=["x"] * 40 + ["y"] * 40, score=[*BASE, *GAIN])
    assert (
        "--baseline with x or y" in cli("compare", path, "--variant", "model", "--claim", "mean better").err
    )
    assert cli("compare", path, "--variant", "model", "--claim", "mean better", "--baseline", "y").code == 1


@pytest.mark.parametrize(
    ("name", "direction"),
    [
        ("loss", "lower"),
        ("testLoss", "lower"),
        ("mape", "lower"),
        ("neg_log_loss", "higher"),
    ],
)
def test_the_direction_follows_the_name_and_is_always_stated(tmp_path, compare, name, direction):
    report = compare(*pair(tmp_path, BASE, GAIN, name), "--claim", "mean better")
    [claim] = report["claims"]
    assert claim["verdict"] == ("refuted" if direction == "lower" else "supported")
    assert f"({direction} is better)" in claim["sentence"]


def test_a_long_tables_metric_column_names_the_score(tmp_path, compare):
    files = [
        write(tmp_path / f"{n}.csv", id=range(40), metric="wer", value=v)
        for n, v in (("a", BASE), ("b", GAIN))
    ]
    assert compare(*files, "--where", "metric=wer", "--claim", "mean better")["status"] == "fail"


def test_scores_on_two_scales_or_out_of_range_are_errors(tmp_path, compare):
    assert "in percent" in found(compare(*pair(tmp_path, BASE, BASE * 100, "dice")))[0][1]
    assert "outside its range" in found(compare(*pair(tmp_path, BASE, [1.7, *GAIN[1:]], "dice")))[0][1]


def test_variants_must_agree_on_the_truth_and_be_two_files(tmp_path, compare):
    a = write(tmp_path / "a.csv", id=list("xyz"), label=[0, 1, 1], pred=[0, 1, 0])
    b = write(tmp_path / "b.csv", id=list("xyz"), label=[0, 1, 0], pred=[1, 1, 0])
    assert [(f["rule"], f["samples"]) for f in compare(a, b)["findings"] if f["severity"] == "error"] == [
        ("pairing.agreement", ["z"])
    ]
    assert [rule for rule, _ in found(compare(a, a))] == ["pairing.distinct"]


def test_metadata_gives_the_expected_samples_and_their_groups(tmp_path, compare):
    files = pair(tmp_path, BASE, GAIN)
    metadata = write(tmp_path / "meta.csv", key=[f"s{i}" for i in range(42)], patient=np.arange(42) // 2)
    options = ("--metadata", metadata, "--metadata-id", "key", "--group", "patient")
    assert [message[:19] for _, message in found(compare(*files, *options))] == [
        "a has 2 ids missing",
        "b has 2 ids missing",
    ]
    report = compare(*files, *options, "--missing", "drop")
    assert (report["comparisons"][0]["n_units"], means(report)["a", "score"]) == (
        20,
        pytest.approx(BASE.mean()),
    )


def test_a_metric_that_is_no_mean_scores_a_missing_prediction_as_wrong(tmp_path, compare):
    path = write(tmp_path / "a.csv", id=list("wxyz"), label=[0, 1, 0, 1], pred=[0, 1, 1, None])
    [score] = compare(path, "--missing", "worst", "--metric", "macro_f1")["scores"]
    assert (score["mean"], score["note"]) == (0.5, "1 missing sample scored worst")


def test_pass_and_fail_get_one_verdict_on_either_scale(tmp_path, compare):
    a, b = wins(100, 5, 0)
    plain, scaled = (compare(*pair(tmp_path, a * k, b * k), "--claim", "mean better") for k in (1, 100))
    assert [report["claims"][0]["verdict"] for report in (plain, scaled)] == ["inconclusive"] * 2
    assert scaled["comparisons"][0]["mean"]["low"] == pytest.approx(
        100 * plain["comparisons"][0]["mean"]["low"]
    )
    assert scaled["scores"][0]["interval"]["high"] == pytest.approx(
        100 * plain["scores"][0]["interval"]["high"]
    )


def test_a_macro_number_over_classes_of_one_has_no_interval(tmp_path, compare):
    answers = np.array([f"answer {i}" for i in range(200)])
    files = [
        write(
            tmp_path / f"{name}.csv",
            id=range(200),
            label=answers,
            pred=np.where(right, answers, answers[::-1]),
        )
        for name, right in zip("ab", wins(200, 30, 18), strict=True)
    ]
    report = compare(*files, "--metric", "macro_accuracy", "--claim", "mean better")
    mean = report["comparisons"][0]["mean"]
    assert (report["claims"][0]["verdict"], mean["estimate"], mean["low"]) == (
        "inconclusive",
        pytest.approx(0.06),
        None,
    )


@pytest.mark.parametrize(
    ("a", "b", "short"),
    [
        ("xxxyyyzzz", "xxxyyz", [["y", "z"]]),
        ("xxxyyyzzz", "xyz", []),
        ("xyzz", "xxyz", []),
        ("xxyyz", "xxyyz", []),
    ],
)
def test_averaged_repeats_may_not_hide_lost_rows(tmp_path, compare, a, b, short):
    files = [
        scores(tmp_path / f"{n}.csv", np.arange(len(ids)), ids=list(ids)) for n, ids in (("a", a), ("b", b))
    ]
    report = compare(*files, "--repeats", "mean")
    assert [f["samples"] for f in report["findings"] if f["severity"] == "error"] == short


def test_missing_values_may_be_as_wrong_as_any_variants(tmp_path, compare):
    rng = np.random.default_rng(0)
    true, errors = rng.normal(10, 3, 120), rng.normal(0, 2, 120)
    whole = write(tmp_path / "a.csv", id=range(120), label=true, pred=true + rng.normal(0, 1.5, 120))
    kept = np.flatnonzero(abs(errors) < 0.5)
    picked = write(tmp_path / "b.csv", id=kept, label=true[kept], pred=(true + errors)[kept])
    report = compare(whole, picked, "--missing", "drop", "--metric", "rmse", "--claim", "mean better")
    assert report["claims"][0]["verdict"] == "inconclusive"


def test_a_claim_on_masks_that_pair_with_no_truth_is_unverified(tmp_path, compare):
    for folder, suffix in (("old", "pred"), ("new", "pred"), ("truth", "mask")):
        (tmp_path / folder).mkdir()
        for n in range(3):
            np.save(tmp_path / folder / f"case{n}_{suffix}.npy", np.eye(8, k=n, dtype=np.uint8))
    old, new, truth = (tmp_path / name for name in ("old", "new", "truth"))
    report = compare(old, new, "--truth", truth, "--claim", "new beats old")
    assert (report["status"], report["claims"][0]["verdict"]) == ("fail", "unverified")
    assert "no sample" in report["claims"][0]["unmeasured"]

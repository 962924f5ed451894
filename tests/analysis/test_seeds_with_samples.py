import numpy as np
import pandas as pd
import pytest
from logfiles import documents, lmeval
from PIL import Image
from tables import found, write

import glyphaudit
from glyphaudit import stats

CLAIM = ["--claim", "mean better"]
N = 150


def results(levels, seed=0):
    """A long table. `levels` gives each variant's mean Dice, by seed."""
    rng = np.random.default_rng(seed)
    ease = rng.normal(0, 0.05, N)
    frames = [
        pd.DataFrame(
            {"model": name, "seed": seed, "id": range(N), "dice": level + ease + rng.normal(0, 0.02, N)}
        )
        for name, own in levels.items()
        for seed, level in own.items()
    ]
    return pd.concat(frames, ignore_index=True)


LUCKY = results({"A": {0: 0.5, 1: 0.6, 2: 0.45}, "B": {0: 0.7, 1: 0.5, 2: 0.6}})
STEADY = results({"A": {0: 0.5, 1: 0.51, 2: 0.49}, "B": {0: 0.6, 1: 0.6, 2: 0.59}})


def verdict(frame, **options):
    return glyphaudit.compare(frame, variant="model", **{"claim": "mean better", **options}).claims[0]


def test_a_seed_column_gives_one_interval_over_both():
    claim = verdict(LUCKY.sample(frac=1, random_state=0))
    runs = stats.Runs.of_means(LUCKY.dice.to_numpy().reshape(6, N))
    expected = stats.runs_effect(runs, [0, 1, 2], [3, 4, 5], paired=True)
    [test] = claim.tests
    assert (test.estimate.low, test.estimate.high) == pytest.approx((expected.low, expected.high))
    assert claim.verdict == "inconclusive"
    assert "Seeds are the larger" in test.pooling
    assert "more samples would not" in test.follows
    assert verdict(STEADY).verdict == "supported"


def test_one_seed_is_about_these_trained_models():
    claim = verdict(LUCKY, where="seed=0")
    assert (claim.verdict, claim.tests[0].estimate.variation) == ("supported", None)
    assert "other training runs" in claim.not_covered[0]


@pytest.mark.parametrize("options", [{"claim": "median better"}, {"repeats": "mean"}, {"missing": "worst"}])
def test_no_option_averages_the_seeds_away(options):
    assert verdict(LUCKY.drop(index=[3]) if "missing" in options else LUCKY, **options).support == "open"


def test_seeds_in_a_named_column_or_in_paths(tmp_path, compare):
    expected = verdict(LUCKY).tests[0].estimate.low
    assert verdict(LUCKY.rename(columns={"seed": "init"}), seed="init").tests[0].estimate.low == expected
    for (model, seed), rows in LUCKY.groupby(["model", "seed"]):
        (tmp_path / model / f"run{seed}").mkdir(parents=True)
        rows[["id", "dice"]].to_csv(tmp_path / model / f"run{seed}" / "test.csv", index=False)
    (tmp_path / "A" / "README.md").write_text("notes")
    report = compare(tmp_path / "A", tmp_path / "B", "--seed-pattern", r"/run(\d+)/", *CLAIM)
    assert report["claims"][0]["tests"][0]["estimate"]["low"] == pytest.approx(expected)
    assert list(report["scores"][0]["by_seed"]) == ["0", "1", "2"]


def test_other_seeds_are_not_paired_and_an_absent_one_is_named():
    apart = STEADY.assign(seed=STEADY.seed + 10 * (STEADY.model == "B"))
    report = glyphaudit.compare(apart, variant="model")
    assert (report.comparisons[0].mean.variation.paired, report.findings) == (False, ())
    report = glyphaudit.compare(STEADY.query("model == 'A' or seed != 1"), variant="model")
    assert [finding.code for finding in report.findings] == ["pairing.rows.seeds"]


def test_a_fault_in_one_run_takes_away_the_verdict():
    claim = verdict(STEADY.drop(index=len(STEADY) - 1))
    assert claim.verdict == "unverified"
    assert "B seed 2" in next(c.detail for c in claim.conditions if c.name == "pairing")


def test_a_doubt_is_read_with_the_seeds():
    [doubt] = verdict(STEADY.assign(patient=STEADY.id // 10)).doubts
    assert (doubt.estimate.n, doubt.estimate.variation.seeds) == (15, 3)


def test_a_metric_that_is_not_a_mean():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=N)
    frames = [
        pd.DataFrame({"model": model, "seed": seed, "id": range(N), "label": truth}).assign(
            prediction=truth + rng.normal(0, sd, N)
        )
        for model, sd in (("A", 0.6), ("B", 0.3))
        for seed in range(4)
    ]
    rmse = [np.sqrt(np.mean((frame.label - frame.prediction) ** 2)) for frame in frames]
    claim = verdict(pd.concat(frames, ignore_index=True), metric="rmse")
    assert claim.tests[0].estimate.estimate == pytest.approx(np.mean(rmse[4:]) - np.mean(rmse[:4]))
    assert (claim.verdict, claim.tests[0].estimate.variation.seeds) == ("supported", 4)


def test_folders_of_masks_by_seed(tmp_path, compare, cli):
    for folder, width in {"truth": 8, "A/s1": 3, "A/s2": 4, "B/s1": 6, "B/s2": 7}.items():
        (tmp_path / folder).mkdir(parents=True)
        for case in range(6):
            mask = np.zeros((16, 16), np.uint8)
            mask[case : 8 + 2 * case, :width] = 255
            Image.fromarray(mask).save(tmp_path / folder / f"case{case}.png")
    arguments = [tmp_path / "A", tmp_path / "B", "--truth", tmp_path / "truth", "--seed-pattern", r"/s(\d)/"]
    report = compare(*arguments, "--metric", "iou")
    assert [score["by_seed"] for score in report["scores"]] == [
        {"1": 3 / 8, "2": 4 / 8},
        {"1": 6 / 8, "2": 7 / 8},
    ]
    assert found(report) == []
    assert "Each run" in cli("compare", *arguments, "--format", "html").out


@pytest.mark.parametrize(
    "option", [["--seed", "nothing"], ["--seed-pattern", r"nothing(\d)"], ["--seed-pattern", "("]]
)
def test_a_seed_option_that_finds_nothing_is_refused(tmp_path, cli, option):
    assert cli("compare", write(tmp_path / "a.csv", id=range(3), dice=[0.1, 0.2, 0.4]), *option).code == 2


def test_a_report_is_held_to_the_mean_over_seeds(tmp_path):
    LUCKY.to_csv(tmp_path / "results.csv", index=False)
    plan = 'version = 1\n[results]\nvariant = "model"\n[[variants]]\npath = "results.csv"\n'
    (tmp_path / "audit.toml").write_text(plan)
    a, b = LUCKY.groupby(["model", "seed"]).dice.mean().unstack().to_numpy()
    rows = f"| A | {a.mean():.3f} ± {a.std(ddof=1):.3f} |\n| B | {b.max():.3f} |\n"
    (tmp_path / "report.md").write_text(f"| model | dice |\n|---|---|\n{rows}")
    figures = glyphaudit.audit(tmp_path).figures
    assert [one.status for one in figures] == ["traced", "traced", "wrong"]
    assert "the best seed" in figures[2].slips
    for spread, status in ((b.std(), "untraced"), (b.std() * 1.7, "wrong")):
        (tmp_path / "report.md").write_text(
            f"| model | dice |\n|---|---|\n| B | {b.mean():.4f} ± {spread:.4f} |\n"
        )
        stated = glyphaudit.audit(tmp_path).figures[1]
        assert (stated.status, stated.recomputed) == (status, f"{b.std(ddof=1):.4f}")


@pytest.mark.parametrize("options", [[], ["--repeats", "mean"]])
def test_files_named_by_seed_need_no_option(tmp_path, cli, compare, options):
    for (model, seed), rows in LUCKY.groupby(["model", "seed"]):
        for word in ("seed", "try"):
            rows[["id", "dice"]].to_csv(tmp_path / f"{model}_{word}{seed}.csv", index=False)
    report = compare(tmp_path / "A_seed*.csv", tmp_path / "B_seed*.csv", *CLAIM, *options)
    assert report["claims"][0]["tests"][0]["estimate"]["low"] == pytest.approx(
        verdict(LUCKY).tests[0].estimate.low
    )
    assert "--seed 'path part 1'" in cli("compare", tmp_path / "A_try*.csv", tmp_path / "B_try*.csv").err


@pytest.mark.parametrize("option", ["--by", "--group"])
def test_seeds_are_no_property_of_the_samples(tmp_path, cli, option):
    path = write(tmp_path / "m.csv", id=list("abc") * 2, seed=[1] * 3 + [2] * 3, dice=np.arange(6) / 7)
    outcome = cli("compare", path, option, "seed")
    assert (outcome.code, f"Leave {option} out" in outcome.err) == (2, True)


def test_a_glob_may_name_a_folder_for_each_seed(tmp_path, compare):
    rng = np.random.default_rng(0)
    scores = {(name, seed): rng.random(60) < 0.5 for name in "ab" for seed in range(3)}
    for (name, seed), own in scores.items():
        lmeval(tmp_path / name / f"seed{seed}", {"task": documents(own)})
    report = compare(*(f"{name}={tmp_path / name}/seed*" for name in "ab"), "--seed-pattern", r"seed(\d)")
    assert report["scores"][1]["by_seed"] == pytest.approx({str(s): scores["b", s].mean() for s in range(3)})

"""Tables that support a claim at first sight, each beside honest ones that resemble it."""

import numpy as np
import pandas as pd
import pytest
from tables import found, write

BETTER = ("--claim", "mean better")
N = 300


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(4)


@pytest.fixture
def audit(compare):
    """The verdict, and the codes of the errors and warnings, for two tables with some columns in common."""

    def run(shared, first, second, *options, names=("a", "b")):
        n = len(next(iter(first.values())))
        own = zip(names, (first, second), strict=True)
        files = [write(f"{name}.csv", **({"id": range(n)} | shared | columns)) for name, columns in own]
        report = compare(*files, *options, *(() if "--claim" in options else BETTER))
        return report["claims"][0]["verdict"], [
            f["code"] for f in report["findings"] if f["severity"] != "note"
        ]

    return run


def batches(rng, gain_of_large=-0.08):
    """Many small rows gain, and a few large ones have a gain of their own."""
    sizes = np.where(np.arange(80) < 10, 900, 10) + rng.integers(0, 9, 80)
    old = rng.uniform(0.5, 0.7, 80)
    return sizes, old, old + np.where(sizes > 100, gain_of_large, 0.15) + rng.normal(0, 0.01, 80)


@pytest.mark.parametrize("size", ["n", "count", "support", "Batch Size", "num_tokens", "n_samples"])
def test_rows_of_unequal_size_are_weighed_too(audit, rng, size):
    sizes, old, new = batches(rng)
    tables = {size: sizes}, {"accuracy": old}, {"accuracy": new}
    assert audit(*tables) == ("inconclusive", ["schema.ratios.pooled"])
    assert audit(*tables, "--metric", "mean_accuracy") == ("supported", [])
    assert audit(*tables, "--metric", "pooled_accuracy")[0] != "supported"


def test_the_pooled_score_is_the_weighted_mean(compare, rng):
    sizes, old, _ = batches(rng)
    [score] = compare(write("a.csv", id=range(80), n=sizes, acc=old), "--metric", "pooled_acc")["scores"][-1:]
    assert score["mean"] == pytest.approx(np.average(old, weights=sizes))


def test_sizes_count_against_a_margin_and_for_one_variant(audit, compare, rng):
    sizes, old, new = batches(rng, 0.09)
    tables = {"n": sizes}, {"loss": old}, {"loss": new}
    assert audit(*tables, "--claim", "mean >= 0.11")[0] == "inconclusive"
    assert audit(*tables, "--claim", "mean >= 0.01") == ("supported", [])
    alone = write("c.csv", id=range(80), n=sizes, accuracy=np.where(sizes > 100, old - 0.2, old + 0.25))
    assert compare(alone, "--claim", "mean >= 0.6")["claims"][0]["verdict"] == "inconclusive"


def test_lengths_that_are_no_weights(audit, rng):
    sizes, old, new = batches(rng)
    assert audit({"num_tokens": sizes}, {"score": old}, {"score": new}) == ("supported", [])
    outputs = {"accuracy": old, "num_tokens": sizes}, {"accuracy": new, "num_tokens": sizes + 5}
    assert audit({}, *outputs) == ("supported", [])


LOW, HIGH = np.linspace(0.4, 0.6, N), np.linspace(0.6, 0.4, N) + 0.2


@pytest.mark.parametrize(
    ("column", "first", "second", "agree"),
    [
        ("Path", "data/img_{i}.png", "data/img_{next}.png", False),
        ("Path", "valid/patient{i}/frontal.jpg", "valid/patient{next}/frontal.jpg", False),
        ("audio_path", "corpus/val/{i}.wav", "corpus/test/{i}.wav", False),
        ("file", "b_{i}.png", "b_{next}.png", False),
        ("gold_answer", "{i}", "{next}", False),
        ("Path", "/home/ann/data/img_{i}.png", "D:\\data\\img_{i}.jpg", True),
        ("Path", "outputs/{i}.png", "outputs/{next}.png", True),
        ("Path", "weights/epoch_3.pt", "weights/epoch_9.pt", True),
        ("Path", "step {i} then stop", "step {next} then stop", True),
        ("Path", "a_seed0_{i}.png", "b_seed1_{i}.png", True),
        ("Path", "a_{i}.png", "b_{i}.png", True),
        ("file", "a_{i}.png", "b_{i}.png", True),
        ("image", "{i}-a.png", "{i}-b.png", True),
    ],
)
def test_a_path_must_name_the_same_sample(audit, column, first, second, agree):
    a, b = ({column: [text.format(i=i, next=i + 1) for i in range(N)]} for text in (first, second))
    expected = ("supported", []) if agree else ("unverified", ["pairing.agreement.values"])
    assert audit({}, a | {"dice": LOW}, b | {"dice": HIGH}) == expected


def test_file_names_may_hold_the_name_in_the_model_column(audit):
    a, b = ({"file": [f"{model}_{i}.png" for i in range(N)], "model": model} for model in ("unet", "swin"))
    assert audit({}, a | {"dice": LOW}, b | {"dice": HIGH}) == ("supported", [])


def test_each_attempt_may_have_a_path_of_its_own(compare):
    files = {"Path": [f"code/{i}.py" for i in range(N)], "passed": np.arange(N) % 4 > 0}
    assert found(compare(write("a.csv", id=np.arange(N) // 3, **files), "--metric", "pass@2")) == []


def sentences(rng):
    words = ["".join(letters) for letters in rng.choice(list("abcdefghij"), (500, 4))]
    return np.array([" ".join(own) for own in rng.choice(words, (N, 8))], object)


@pytest.mark.parametrize("column", ["text", "prompt"])
def test_unrelated_texts_are_other_samples(audit, rng, column):
    texts, others = sentences(rng), sentences(rng)

    def against(theirs, **shared):
        return audit(shared, {column: texts, "f1": LOW}, {column: theirs, "f1": HIGH})

    for theirs in (others, np.roll(texts, 1), np.where(np.arange(N) % 5, texts, others)):
        assert against(theirs) == ("inconclusive", ["pairing.agreement.texts"])
    reworded = [" ".join(a.split()[:4] + b.split()[4:]) for a, b in zip(texts, others, strict=True)]
    for theirs in (texts, "[INST] " + texts + " [/INST]", reworded):
        assert against(theirs) == ("supported", [])
    assert against(np.roll(reworded, 1))[0] == "inconclusive"
    assert against(others, question=sentences(rng)) == ("supported", [])


def gains_by(rng, groups, spread):
    old = rng.uniform(0.4, 0.5, len(groups))
    gains = 0.02 + np.linspace(-spread, spread, groups.max() + 1)
    return {"mae": old + gains[groups] + rng.normal(0, 0.1, len(groups)) + 1}, {"mae": old + 1}


@pytest.mark.parametrize(("column", "k"), [("group", 12), ("Site", 8), ("title", 20), ("lesion", 12)])
def test_a_column_whose_rows_move_together_is_a_group(audit, rng, column, k):
    groups = np.arange(600) % k
    tables = {column: groups}, *gains_by(rng, groups, 0.15)
    assert audit(*tables) == ("inconclusive", ["pairing.independence.undeclared"])
    assert audit(*tables, "--by", column)[0] == "inconclusive"
    assert audit(*tables, "--independent") == ("supported", [])
    assert audit({column: groups}, *gains_by(rng, groups, 0)) == ("supported", [])


def test_a_few_kinds_that_all_gain_are_no_groups(audit, rng):
    groups = np.arange(600) % 6
    old = rng.uniform(0.3, 0.5, 600)
    new = old + np.array([0.02, 0.03, 0.04, 0.05, 0.1, 0.3])[groups] + rng.normal(0, 0.01, 600)
    assert audit({"group": groups}, {"dice": old}, {"dice": new}) == ("supported", [])


def test_days_whose_errors_last_are_tested_in_blocks(audit, rng):
    days = pd.date_range("2024-01-01", periods=720)
    shared, seasons = {"id": days.astype(str)}, np.arange(720) // 90 * 3 % 8
    tables = shared, *gains_by(rng, seasons, 0.15)
    assert audit(*tables) == ("inconclusive", [])
    assert audit(*tables, "--group-pattern", r"\d{4}-\d\d") == ("inconclusive", [])
    assert audit(shared, *gains_by(rng, seasons, 0)) == ("supported", [])


def wrong_on(true, rows, k=3):
    return np.where(np.random.default_rng(0).permutation(len(true)) < rows, (true + 1) % k, true)


@pytest.mark.parametrize(
    ("n", "mistakes", "verdict"),
    [(60, 12, "supported"), (5000, 15, "supported"), (300, 60, "inconclusive"), (100, 30, "inconclusive")],
)
def test_perfect_labels_need_an_easy_test_set(audit, rng, n, mistakes, verdict):
    true = rng.integers(0, 3, n)
    outcome = audit({"label": true}, {"pred": wrong_on(true, mistakes)}, {"pred": true})
    assert outcome == (verdict, ["pairing.distinct.perfect"])


@pytest.mark.parametrize(("n", "verdict"), [(90, "supported"), (900, "inconclusive")])
def test_a_dummy_does_not_show_that_a_test_set_is_hard(audit, rng, n, verdict):
    true = rng.integers(0, 3, n)
    assert audit({"label": true}, {"pred": rng.integers(0, 3, n)}, {"pred": true})[0] == verdict


def test_perfect_probabilities_are_a_copy_only_if_they_are_labels(audit, rng):
    true, noise = rng.integers(0, 2, N), rng.uniform(0, 0.4, N)
    tables, options = (
        ({"label": true}, {"prob": abs(wrong_on(true, 80, 2) - noise)}),
        ("--metric", "accuracy"),
    )
    assert audit(*tables, {"prob": abs(true - noise)}, *options)[0] == "supported"
    cut = ({"prob": abs(side - noise), "pred": side} for side in (wrong_on(true, 80, 2), true))
    assert audit({"label": true}, *cut, "--prediction", "pred")[0] == "supported"
    assert audit(*tables, {"prob": true * 1.0}, *options)[0] == "inconclusive"


def test_a_perfect_transcript_is_a_copy(audit, rng):
    true = sentences(rng)
    tables = {"reference": true}, {"hypothesis": true + " um"}, {"hypothesis": true}
    assert audit(*tables, "--metric", "wer") == ("inconclusive", ["pairing.distinct.perfect"])


def test_perfect_masks_are_a_copy(compare, rng):
    true = np.zeros((8, 32, 32), np.uint8)
    for mask, (x, y) in zip(true, rng.integers(0, 12, (8, 2)), strict=True):
        mask[x : x + 14, y : y + 14] = 1
    for name, masks in (("truth", true), ("a", np.roll(true, 4, 1)), ("b", true)):
        np.save(name, masks)
    [claim] = compare("a.npy", "b.npy", "--truth", "truth.npy", *BETTER, "--basis", "observed")["claims"]
    assert (claim["support"], claim["verdict"]) == ("for", "inconclusive")
    true[0, 31, 31] = 1
    np.save("b", true)
    report = compare("a.npy", "b.npy", "--truth", "truth.npy", "--metric", "hd95")
    assert (report["scores"][-1]["mean"], found(report, "warning")) == (0, [])


@pytest.mark.parametrize("saved", [np.copy, np.float32, lambda true: true.round(3)])
def test_continuous_values_cannot_be_perfect(audit, rng, saved):
    true = rng.normal(20, 5, 20)
    tables = {"label": true}, {"pred": true + rng.normal(0, 2, 20)}
    assert audit(*tables, {"pred": saved(true)}) == ("inconclusive", ["pairing.distinct.perfect"])
    assert audit(*tables, {"pred": true + rng.normal(0, 0.002, 20)}) == ("supported", [])


def test_shuffled_labels_are_told_from_guesses(audit, rng):
    shares = [0.4, 0.25, 0.15, 0.1, 0.1]
    true = rng.choice(5, 1000, p=shares)
    good = np.where(rng.random(1000) < 0.7, true, rng.integers(0, 5, 1000))

    def against(baseline, name="a"):
        return audit({"label": true}, {"pred": baseline}, {"pred": good}, names=(name, "b"))

    for shuffled in (rng.permutation(true), rng.permutation(good), np.sort(rng.integers(0, 5, 1000))):
        assert against(shuffled) == ("inconclusive", ["pairing.chance.shuffled"])
        assert against(shuffled, "random_forest")[0] == "inconclusive"
        assert against(shuffled, "random") == ("supported", [])
    for guesses in (rng.choice(5, 1000, p=shares), rng.integers(0, 5, 1000)):
        assert against(guesses) == ("supported", [])


def test_shuffled_values_are_told_from_a_weak_model(audit, rng):
    true = rng.normal(50, 10, N)
    good, weak = true + rng.normal(0, 4, N), rng.normal(50, 2, N)
    shuffled = {"label": true}, {"pred": rng.permutation(good)}
    assert audit(*shuffled, {"pred": good}) == ("inconclusive", ["pairing.chance.shuffled"])
    assert audit(*shuffled, {"pred": weak}) == ("supported", [])
    assert audit({"label": true}, {"pred": weak}, {"pred": good}) == ("supported", [])


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ("v2", "v1", 2),
        ("model_v1.10", "model_v1.9", 2),
        ("eval_2026-03-01", "eval_2026-02-27", 2),
        ("v1", "v2", 0),
        ("v9", "v10", 0),
        ("resnet_v2", "vit_v1", 0),
        ("conv5", "conv3", 0),
        ("llama_70b", "llama_8b", 0),
    ],
)
def test_the_newest_version_is_not_taken_for_the_baseline(cli, first, second, code):
    files = write(f"{first}.csv", id=range(N), dice=LOW), write(f"{second}.csv", id=range(N), dice=HIGH)
    assert cli("compare", *files, *BETTER).code == code
    assert cli("compare", *files, *BETTER, "--baseline", first).code == 0


@pytest.mark.parametrize(
    ("column", "failed", "usual", "verdict"),
    [
        ("error", "RateLimitError: 429", "", "inconclusive"),
        ("response", "", "It is 4", "inconclusive"),
        ("error", "AssertionError", "", "supported"),
    ],
)
def test_calls_that_failed_are_no_wrong_answers(audit, column, failed, usual, verdict):
    right, lost = np.arange(N) % 4 > 0, np.arange(N) % 5 == 0
    first = {"correct": right & ~lost, column: np.where(lost, failed, usual)}
    assert audit({}, first, {"correct": right, column: usual})[0] == verdict


@pytest.mark.parametrize("column", ["horizon", "annotator", "num_negatives"])
def test_further_settings_must_be_equal(audit, column):
    outcome = audit({}, {"score": LOW, column: 1}, {"score": HIGH, column: 2})
    assert outcome == ("inconclusive", ["pairing.settings.differ"])


@pytest.mark.parametrize(("label", "prediction"), [("actual", "forecast"), ("observed", "predicted")])
def test_a_forecasters_titles_need_no_option(audit, rng, label, prediction):
    true = rng.normal(50, 10, N)
    tables = ({prediction: true + rng.normal(0, spread, N)} for spread in (5, 2))
    assert audit({label: true}, *tables) == ("supported", [])


def test_a_file_is_the_id_before_any_text(compare, rng):
    path = write("a.csv", audio_filepath=[f"{i}.wav" for i in range(N)], pred_text=sentences(rng), wer=LOW)
    assert compare(path)["scores"][0]["n_samples"] == N


def test_seed_tables_of_other_fields(cli, rng):
    scores = np.r_[rng.normal(0.5, 0.01, 10), rng.normal(0.7, 0.01, 10)]
    shared = {"framework": ["baseline"] * 10 + ["ours"] * 10, "model": "mlp", "accuracy": scores}
    folds = write("folds.csv", fold=[*range(10)] * 2, seed=range(20), **shared)
    assert cli("seeds", folds, "--folds", 10, *BETTER).code == 0
    games = write("games.csv", env=np.repeat(["ant", "hopper"] * 2, 5), seed=[*range(5)] * 4, **shared)
    assert "on each of (ant) and (hopper)" in " ".join(cli("seeds", games, *BETTER).out.split())
    frames = write("frames.csv", seed=[*range(10)] * 2, total_frames=np.repeat([100, 900], 10), **shared)
    assert cli("seeds", frames, *BETTER).code == 3

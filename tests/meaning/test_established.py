"""A verdict never rests on a guess: the metric, its direction and scale, the baseline, and the rows."""

import json
import shlex

import numpy as np
import pytest
from tables import found, means, pair, scores, write

RNG = np.random.default_rng(5)
N = 120
IDS = [f"s{i}" for i in range(N)]
LOW = RNG.uniform(0.2, 0.5, N)
HIGH = LOW + RNG.uniform(0.1, 0.3, N)
BETTER = ("--claim", "mean better")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def two(a, b, **shared):
    return write("a.csv", id=IDS, **shared, **a), write("b.csv", id=IDS, **shared, **b)


def offered(outcome):
    """The commands that a question prints, as arguments."""
    assert outcome.code == 2, outcome.out
    return [shlex.split(line)[1:] for line in outcome.err.splitlines() if line.startswith("  glyphaudit ")]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *(
            (name, 0)
            for name in ("val_acc", "Test Dice (%)", "metrics/mAP50-95(B)", "ndcg@10", "psnr_db", "reward")
        ),
        *((name, 1) for name in ("new_rmse", "latency_ms", "eval/loss", "hd95_mm", "WER", "val_loss_epoch")),
        *(
            (name, 2)
            for name in ("survival_time", "weight_loss", "match_length", "error_free", "dice_gap", "value")
        ),
    ],
)
def test_only_a_whole_registered_name_gives_the_direction(tmp_path, cli, name, code):
    assert cli("compare", *pair(tmp_path, LOW, HIGH, name), *BETTER).code == code


def test_an_open_direction_is_asked_for_only_by_a_claim_that_needs_it(tmp_path, cli, compare):
    files = pair(tmp_path, LOW, HIGH, "flagged")
    assert [cli(*answer).code for answer in offered(cli("compare", *files, *BETTER))] == [0, 1]
    assert cli("compare", *files, "--claim", "mean >= 0.05").code == 0
    assert [score["direction_known"] for score in compare(*files)["scores"]] == [False, False]
    assert cli("compare", *files, "--higher-is-better", "--lower-is-better").code == 2


def test_a_ranking_metric_beside_a_label_asks_for_the_prediction(cli):
    label = np.arange(N) % 2
    noise = np.arange(N) // 2 % 4
    files = two({"grade": 1 + noise + label}, {"grade": 1 + noise + 3 * label}, label=label)
    [answer] = offered(cli("compare", *files, "--metric", "auroc", *BETTER))
    assert (answer[-2:], cli(*answer).code) == (["--prediction", "grade"], 0)


def test_the_columns_of_a_wide_table_share_their_metric(cli):
    path = write("r.csv", id=IDS, lasso_mae=LOW, forest_mae=HIGH)
    assert cli("compare", path, "--score", "lasso_mae,forest_mae", *BETTER).code == 1
    assert cli("seeds", write("s.csv", seed=range(N), lasso_mae=LOW, forest_mae=HIGH), *BETTER).code == 1
    assert cli("seeds", write("s.csv", seed=range(N), lasso=LOW, forest=HIGH), *BETTER).code == 2


def test_a_metric_column_names_the_score_and_is_never_averaged_over(cli):
    files = [
        write(f"{name}.csv", id=IDS * 2, metric=["dice"] * N + ["hd95"] * N, value=np.tile(values, 2))
        for name, values in (("a", LOW), ("b", HIGH))
    ]
    assert [cli(*one).code for one in offered(cli("compare", *files, "--repeats", "mean", *BETTER))] == [0, 1]


def test_columns_that_fit_must_agree(cli):
    assert (
        cli("compare", *two({"dice": LOW, "iou": LOW / 2}, {"dice": HIGH, "iou": HIGH / 2}), *BETTER).code
        == 0
    )
    for other, values in (("recall", (HIGH, LOW)), ("hd95", (LOW, HIGH))):
        files = two({"dice": LOW, other: values[0]}, {"dice": HIGH, other: values[1]})
        assert [cli(*one).code for one in offered(cli("compare", *files, *BETTER))] == [0, 1]


def test_a_graded_answer_and_an_exact_match_that_disagree_are_a_question(cli):
    cities, right = [f"city {i}" for i in range(N)], np.arange(N) % 2
    wordy = {"prediction": [f"It is {city}." for city in cities[:-1]] + cities[-1:], "correct": right}
    terse = {
        "prediction": np.where(np.arange(N) % 4, "no idea", cities),
        "correct": 1 * (np.arange(N) % 4 == 0),
    }
    outcome = cli("compare", *two(wordy, terse, reference=cities), *BETTER)
    assert [cli(*one).code for one in offered(outcome)] == [1, 0]


def test_a_confidence_is_not_a_result(cli):
    true = np.array(["cat", "dog"])[np.arange(N) % 2]
    right, unsure = {"pred": true, "score": LOW}, {"pred": RNG.permutation(true), "score": HIGH}
    assert cli("compare", *two(right, unsure, **{"class": true}), *BETTER).code == 1
    assert cli("compare", *two(right, unsure), *BETTER).code == 2


@pytest.mark.parametrize(
    ("column", "metric"), [("score", "auroc"), ("flagged", "accuracy"), ("dice", "banana")]
)
def test_metric_never_relabels_a_mean(tmp_path, cli, column, metric):
    assert cli("compare", *pair(tmp_path, LOW, HIGH, column), "--metric", metric).code == 2


@pytest.mark.parametrize("name", ["wer", "dice", "score", "bleu"])
def test_percent_beside_fractions_is_an_error(tmp_path, compare, name):
    [(rule, message)] = found(compare(*pair(tmp_path, 100 * LOW, HIGH, name), *BETTER))
    assert (rule, "percent" in message) == ("schema.values", True)


def test_a_hundredfold_gain_is_honest_for_a_reward_and_a_doubt_for_an_unknown_score(tmp_path, cli):
    assert cli("compare", *pair(tmp_path, LOW, 100 * LOW, "episode_return"), *BETTER).code == 0
    files = pair(tmp_path, HIGH, 100 * LOW, "quality")
    assert cli("compare", *files, "--higher-is-better", *BETTER).code == 3


@pytest.mark.parametrize("claim", ["mean non-inferior 1", "mean equivalent 2", "mean >= -1", "mean >= 5"])
@pytest.mark.parametrize("name", ["dice", "wer", "score"])
def test_a_margin_as_wide_as_the_range_is_refused(tmp_path, cli, name, claim):
    outcome = cli("compare", *pair(tmp_path, HIGH, LOW, name), "--claim", claim)
    assert (outcome.code, "percentage points" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("first", "second", "asks"),
    [
        ("ours", "baseline", True),
        ("results_new", "results_old", True),
        ("proposed", "unet", True),
        ("vit", "resnet_baseline", True),
        ("bert-large", "bert-base", False),
        ("b", "a", False),
    ],
)
def test_names_that_contradict_the_order_are_a_question(cli, first, second, asks):
    files = scores(f"{first}.csv", LOW, "dice"), scores(f"{second}.csv", HIGH, "dice")
    assert cli("compare", *files).code == 0
    if asks:
        assert [cli(*one).code for one in offered(cli("compare", *files, *BETTER))] == [0, 1]
    else:
        assert cli("compare", *files, *BETTER).code == 0


@pytest.mark.parametrize(
    ("counter", "unit", "runs"),
    [
        ("epoch", "seed", 1),
        ("Step", "seed", 1),
        ("global_step", "seed", 1),
        ("fold", "fold", N),
        ("seed", "seed", N),
    ],
)
def test_steps_folds_and_runs_are_not_test_samples(compare, counter, unit, runs):
    files = [write(f"{name}.csv", **{counter: range(N)}, val_acc=v) for name, v in (("a", LOW), ("b", HIGH))]
    folds = ("--folds", 5) if counter == "fold" else ()
    for given in ((), ("--id", counter) if runs > 1 else ("--step", counter)):
        report = compare(*files, *given, *folds, *BETTER)
        assert report["claims"][0]["tests"][0]["estimate"]["unit"] == unit
        assert [len(own) for own in report["seeds"][0]["runs"].values()] == [runs, runs]


@pytest.mark.parametrize(
    "columns",
    [
        lambda v: {"id": IDS, "epoch": range(N), "acc": v},
        lambda v: {"frames": range(N), "reward": np.sort(v) + RNG.normal(0, 0.02, N)},
        lambda v: {"timestamp": [f"T{i}" for i in range(N)], "acc": np.sort(v)},
        lambda v: {"loss": 1 - v, "val_accuracy": v},
    ],
)
def test_a_training_log_is_known_by_its_shape_too(cli, columns):
    outcome = cli("compare", write("a.csv", **columns(LOW)), write("b.csv", **columns(HIGH)), *BETTER)
    is_asked = outcome.code == 2 and ("--step" in outcome.err or "--pick" in outcome.err)
    assert is_asked or (outcome.code, "1 run each" in outcome.out) == (3, True)


@pytest.mark.parametrize("others", [("left", "top"), ("rank", "docid"), ("output",), ("sentiment_pred",)])
def test_a_score_beside_a_box_a_rank_or_a_class_is_the_models_own(cli, others):
    beside = dict.fromkeys(others, np.arange(N) % 3)
    assert cli("compare", *two(beside | {"score": LOW}, beside | {"score": HIGH}), *BETTER).code == 2


def test_a_fold_or_a_number_of_steps_beside_an_id_is_only_a_column(cli):
    files = two(
        {"success": LOW > 0.4}, {"success": HIGH > 0.4}, fold=np.arange(N) % 5, steps=RNG.integers(9, 99, N)
    )
    assert cli("compare", *files, *BETTER).code == 0


def test_checkpoints_are_not_averaged_away(cli):
    files = [
        write(f"{name}.csv", id=IDS * 2, epoch=np.repeat([1, 2], N), dice=np.tile(values, 2))
        for name, values in (("a", LOW), ("b", HIGH))
    ]
    answers = offered(cli("compare", *files, "--repeats", "mean", *BETTER))
    assert [answer[-1] for answer in answers] == ["epoch=2", "epoch=1"]


def test_a_detectors_confidence_is_never_its_score(tmp_path, cli):
    for name, confidence in (("a", LOW), ("b", HIGH)):
        boxes = [
            {"image_id": i // 2, "category_id": 1, "bbox": [1, 2, 3, 4], "score": c}
            for i, c in enumerate(confidence)
        ]
        (tmp_path / f"{name}.json").write_text(json.dumps(boxes))
    outcome = cli("compare", "a.json", "b.json", "--repeats", "mean", *BETTER)
    assert (outcome.code, "--truth" in outcome.err, "--repeats" in outcome.err) == (2, True, False)


def test_folds_and_bookkeeping_are_not_seed_results(cli):
    assert (
        cli("seeds", write("f.csv", fold=range(N), A_acc=LOW, B_acc=HIGH), "--id", "fold", *BETTER).code == 2
    )
    export = {"run_id": IDS, "experiment_id": 1, "metrics.acc": HIGH, "params.batch_size": 32}
    assert cli("seeds", write("runs.csv", **export), *BETTER).code == 2


@pytest.mark.parametrize(
    ("column", "first", "second", "agree"),
    [
        ("split", "test", "val", False),
        ("dataset", "kits", "lits", False),
        ("filename", "city_{}.png", "road_{}.png", False),
        ("question", "What is {}?", "Who is {}?", False),
        ("patient_id", "p{}", "q{}", False),
        ("subset", "test", "val", False),
        ("split", "val", "Validation", True),
        ("user", "ann", "bob", True),
        ("filename", "/data/{}.png", "C:\\runs\\{}.jpg", True),
        ("model", "unet", "swin", True),
        ("output_path", "a/{}_unet.png", "b/{}_swin.png", True),
    ],
)
def test_columns_that_describe_a_sample_must_agree(compare, column, first, second, agree):
    a, b = ({column: [text.format(i) for i in range(N)]} for text in (first, second))
    report = compare(*two(a | {"dice": LOW}, b | {"dice": HIGH}), *BETTER)
    assert [rule for rule, _ in found(report)] == ([] if agree else ["pairing.agreement"])


@pytest.mark.parametrize(
    "options",
    [
        "--task x",
        "--filter x",
        "--id-pattern x",
        "--metadata-id id",
        "--records x",
        "--label dice --score dice",
        "--empty skip",
        "--threshold 0.5",
        "--basis observed",
        "--differs shots",
        "--group id --independent",
        "--id id --id dice",
        "--missing drop --missing worst",
    ],
)
def test_an_idle_or_repeated_option_is_refused(tmp_path, cli, options):
    assert cli("compare", *pair(tmp_path, LOW, HIGH, "dice"), *options.split()).code == 2


def test_class_repeats(compare):
    true = np.random.default_rng(0).integers(0, 4, (8, 6, 6))
    np.save("true.npy", true)
    np.save("a.npy", np.where(true == 2, 0, true))
    report = compare("a.npy", "--truth", "true.npy", "--metric", "dice", "--class", "1", "--class", "2")
    assert means(report) == {("a", "dice"): 0.5, ("a", "dice_1"): 1, ("a", "dice_2"): 0}


def test_a_few_steady_gains_need_a_smaller_drop_or_the_observed_basis(tmp_path, cli):
    files = pair(tmp_path, LOW[:12], LOW[:12] + RNG.uniform(0.02, 0.04, 12), "dice")
    options = ((), ("--max-drop", "0.02"), ("--basis", "observed"))
    assert [cli("compare", *files, *BETTER, *given).code for given in options] == [3, 0, 0]
    assert "The median claim is supported" in " ".join(cli("compare", *files, *BETTER).out.split())


@pytest.mark.parametrize(
    ("column", "section", "relaxed"),
    [
        ("pass@1", "[results]\nlower_is_better = true", "declared better"),
        ("wer", "[results]\nhigher_is_better = true", "declared better"),
        ("flagged", '[results]\nscore = "flagged"\nmetric = "accuracy"', "declared to be"),
        ("dice", "[samples]\nindependent = true", "independent"),
        ("dice", '[samples]\ngroup = "id"', "separates samples"),
        ("dice", "max_drop = 0.01", "drops by more"),
    ],
)
def test_a_senders_plan_cannot_settle_meaning_in_its_favour(tmp_path, cli, column, section, relaxed):
    two({column: LOW}, {column: HIGH}, patient=np.arange(N) // 2)
    variants = "".join(f'[[variants]]\npath = "{name}.csv"\n' for name in "ab")
    (tmp_path / "audit.toml").write_text(
        f'version = 1\n{variants}[[claims]]\nclaim = "mean better"\n{section}'
    )
    outcome = cli("check", ".", "--format", "json")
    assert (outcome.code != 0, relaxed in " ".join(outcome.json["relaxed"])) == (True, True)


def test_a_plan_is_asked_in_its_own_keys(tmp_path, cli):
    pair(tmp_path, LOW, HIGH, "flagged")
    variants = "".join(f'[[variants]]\npath = "{name}.csv"\n' for name in "ab")
    (tmp_path / "audit.toml").write_text(f'version = 1\n{variants}[[claims]]\nclaim = "mean better"\n')
    assert "higher_is_better = true under [results] in audit.toml" in cli("check", ".", "--headless").err

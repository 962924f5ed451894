"""Folders: which files are the results, whose they are, and what their paths say of splits and runs."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

BEATS = "ours beats base"
LEVELS = {"base": 0.7, "ours": 0.8}


@pytest.fixture(autouse=True)
def _in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def audit(cli):
    def run(claim=BEATS, *options, given=("r",)):
        return cli("compare", *given, "--claim", claim, *options, "--format", "json")

    return run


def noise(path, size=None, scale=0.02):
    return np.random.default_rng(list(str(path).encode())).normal(0, scale, size)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))


def samples(path, level, first=0, size=40, titles=("id", "dice"), **further):
    ids = [f"c{number}" for number in range(first, first + size)]
    write(path, pd.DataFrame({titles[0]: ids, titles[1]: (level + noise(path, size)).round(4), **further}))


def record(path, level, title="accuracy"):
    write(path, {title: round(level + noise(path, scale=0.004), 4)})


def log(path, **levels):
    curves = {name: level - 0.2 / np.arange(1, 7) + noise(path, 6, 0.003) for name, level in levels.items()}
    write(path, pd.DataFrame({"epoch": range(6), **curves}))


def verdict(outcome):
    return outcome.json["claims"][0]["verdict"]


def codes(outcome):
    return {finding["code"] for finding in outcome.json["findings"] if finding["severity"] != "note"}


def read_as(outcome):
    return " | ".join(outcome.json["reading"]["summary"])


def answers(outcome):
    """The options of each command that a question offers."""
    assert outcome.code == 2
    lines = [line for line in outcome.err.splitlines() if line.strip().startswith("glyphaudit compare")]
    return [shlex.split(line)[1:] for line in lines]


def two_sets(first, second, other_titles=("case", "dice")):
    """ours wins on the first set, which is the larger, and loses on the second."""
    for name, level in LEVELS.items():
        samples(f"r/{name}/{first}.csv", level, size=60)
        samples(f"r/{name}/{second}.csv", 1.5 - level, first=100, titles=other_titles)


def test_test_files_come_before_larger_validation_files(audit):
    two_sets("val", "test")
    assert (verdict(audit()), verdict(audit(f"{BEATS} on val"))) == ("refuted", "supported")


def test_a_second_set_of_results_costs_a_question(audit, cli):
    two_sets("kits", "lits")
    assert [verdict(cli(*answer)) for answer in answers(audit())] == ["supported", "refuted"]


@pytest.mark.parametrize(("first", "second"), [("test", "test_ood"), ("val", "holdout")])
def test_splits_of_unknown_name_are_not_pooled(audit, cli, first, second):
    two_sets(first, second, ("id", "dice"))
    assert [verdict(cli(*answer)) for answer in answers(audit())] == ["supported", "refuted"]
    assert verdict(audit(f"{BEATS} on {second}")) == "refuted"


def test_each_run_writes_a_file_for_each_split(audit):
    for name, level in LEVELS.items():
        for seed in range(5):
            record(f"r/{name}/seed{seed}/eval_results.json", level, "eval_accuracy")
            record(f"r/{name}/seed{seed}/test_results.json", 1.5 - level, "test_accuracy")
    assert verdict(audit(f"{BEATS} in accuracy on test")) == "refuted"


@pytest.mark.parametrize(
    ("ours", "base", "code"), [("val", "test", 1), ("train", "train", 3), ("val", "validation", 0)]
)
def test_the_splits_that_the_paths_name(audit, ours, base, code):
    samples(f"r/ours_{ours}.csv", 0.8)
    samples(f"r/base_{base}.csv", 0.7)
    assert audit().code == code


def test_splits_may_be_what_is_compared(audit):
    samples("val.csv", 0.8)
    samples("test.csv", 0.7)
    assert audit("val beats test", given=("test.csv", "val.csv")).code == 0


def test_the_folder_above_names_no_split(audit):
    for name, level in LEVELS.items():
        samples(f"test_run/{name}_val.csv", level)
    assert "another split" in audit(f"{BEATS} on test", given=["test_run"]).err


@pytest.mark.parametrize(("ours", "base", "code"), [("mnist", "cifar", 2), ("predictions", "scores", 0)])
def test_files_that_may_be_of_other_data(audit, ours, base, code):
    samples(f"r/ours/{ours}.csv", 0.8)
    samples(f"r/base/{base}.csv", 0.7)
    assert audit().code == code


@pytest.mark.parametrize(
    ("rival", "content"),
    [
        ("swin.json", {f"c{number}": 0.9 + number / 1000 for number in range(40)}),
        ("swin.csv", ""),
        ("swin.csv", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"),
    ],
)
def test_best_passes_over_no_rival(audit, rival, content):
    for name, level in LEVELS.items():
        samples(f"r/{name}.csv", level)
    write(f"r/{rival}", content)
    assert (audit().code, audit("ours is best").code in (1, 2)) == (0, True)


@pytest.mark.parametrize(
    "layout", ["r/{name}_{size}.csv", "r/{group}{name}/{size}.csv"], ids=["grid", "depths"]
)
def test_best_counts_every_variant(audit, layout):
    for name, level in (LEVELS | {"swin": 0.9}).items():
        for size in ("small", "large"):
            samples(layout.format(name=name, size=size, group="" if name == "ours" else "others/"), level)
    assert (verdict(audit()), verdict(audit("ours is best"))) == ("supported", "refuted")


@pytest.mark.parametrize(
    ("layout", "numbers", "rows"),
    [
        ("r/{name}/checkpoint-{n}/eval.json", range(500, 3000, 500), "1 run each"),
        ("r/{name}/epoch_{n}.json", range(30), "1 run each"),
        ("r/{name}/cv{n}/m.json", range(5), "5 folds each"),
        ("r/{name}/{n}/m.json", (7, 42, 99, 1337, 2024), "5 runs each"),
        ("r/2026-01-0{n}_{name}_seed{n}/m.json", range(1, 6), "5 runs each"),
        ("r/{name}/2026-01-0{n}/10-11-1{n}/m.json", range(1, 6), "5 runs each"),
        ("r/{name}/case_{n}.json", range(5), "5 samples"),
        ("r/{name}/seed{k}/case_{m}.json", range(50), "2 seeds · 25 samples"),
    ],
)
def test_what_the_number_in_a_path_counts(audit, layout, numbers, rows):
    for name, level in LEVELS.items():
        for n in numbers:
            record(layout.format(name=name, n=n, k=n % 2, m=n // 2), level)
    assert rows in read_as(audit())


def test_a_number_of_unknown_meaning_is_a_question_that_can_be_answered(audit, cli):
    for name, level in LEVELS.items():
        for n in range(100, 600, 100):
            record(f"r/{name}_{n}.json", level)
    readings = [read_as(cli(*answer)) for answer in answers(audit()) if "--step" not in answer]
    expected = ["5 runs each", "5 folds each", "5 samples"]
    assert [rows in line for rows, line in zip(expected, readings, strict=True)] == [True] * 3
    assert "1 run each" in read_as(audit(BEATS, "--step", "path part 1", "--pick", "last"))


@pytest.mark.parametrize(("word", "rows"), [("seed", "6 runs each"), ("epoch_", "1 run each")])
def test_json_keys_count_as_paths_do(audit, word, rows):
    keyed = {
        name: {f"{word}{n}": {"acc": level + noise(f"{name}{n}")} for n in range(6)}
        for name, level in LEVELS.items()
    }
    write("r.json", keyed)
    assert rows in read_as(audit(given=["r.json"]))


def test_configurations_name_the_variant_and_the_seed(audit):
    for number, (name, seed) in enumerate((name, seed) for name in LEVELS for seed in range(5)):
        record(f"r/{number}/metrics.json", LEVELS[name])
        write(f"r/{number}/config.json", {"model": name, "seed": seed})
    outcome = audit()
    assert (verdict(outcome), "5 runs each" in read_as(outcome)) == ("supported", True)
    assert {file["role"] for file in outcome.json["reading"]["files"]} == {"results", "settings"}


def test_a_plan_reads_a_folder_as_compare_does(audit, cli):
    for name, level in LEVELS.items():
        for task, own in (("cifar", level), ("svhn", 1.5 - level)):
            for seed in range(5):
                record(f"p/r/{task}/{name}/seed{seed}.json", own)
    expected = audit(given=["p/r"]).json["reading"]["summary"][1]
    assert "2 tasks · 5 runs each" in expected
    cli("init", "p", "--claim", BEATS)
    assert expected in read_as(cli("check", "p", "--format", "json"))
    write("p/audit.toml", f'version=1\n[[variants]]\nname="all"\npath="r"\n[[claims]]\nclaim="{BEATS}"\n')
    assert expected in read_as(cli("check", "p", "--format", "json"))


@pytest.mark.parametrize("result", [record, samples])
def test_a_run_folder_without_its_result(audit, result):
    for name, level in LEVELS.items():
        for seed in range(5):
            result(f"r/{name}/seed_{seed}/result.{'json' if result is record else 'csv'}", level)
    assert verdict(audit()) == "supported"
    write("r/ours/seed_5/train.log", "Traceback")
    outcome = audit()
    assert (outcome.code, verdict(outcome)) == (1, "unverified")


@pytest.mark.parametrize(
    ("title", "ours", "base", "code"),
    [
        ("model", "base", "ours", 1),
        ("arch", "base", "ours", 1),
        ("model", "base", "base", 0),
        ("model", "ours", "base", 0),
    ],
)
def test_a_column_that_contradicts_the_name_of_its_file(audit, title, ours, base, code):
    samples("r/ours.csv", 0.8, **{title: ours})
    samples("r/base.csv", 0.7, **{title: base})
    assert ("pairing.agreement.names" in codes(audit())) == bool(code)


@pytest.mark.parametrize(
    ("stated", "warns"),
    [({"test_dice": 0.6}, True), ({"dice": 80}, False), ({"dice": 0.8}, False), ({"val_dice": 0.6}, False)],
)
def test_a_summary_beside_the_samples(audit, stated, warns):
    for name, level in LEVELS.items():
        samples(f"r/{name}/scores.csv", level)
    write("r/ours/metrics.json", stated)
    assert ("schema.derived.summary-beside" in codes(audit())) == warns


@pytest.mark.parametrize(
    ("stated", "verdict"), [(0.6, "inconclusive"), (60, "inconclusive"), (0.85, "supported")]
)
def test_a_summary_that_differs_matters_only_if_it_would_change_the_verdict(audit, stated, verdict):
    for name, level in LEVELS.items():
        samples(f"r/{name}/scores.csv", level, size=80)
    write("r/ours/metrics.json", {"test_dice": stated})
    assert audit().json["claims"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    "layout", ["r/{variant}/{data}.csv", "r/{data}/{variant}.csv", "r/{variant}_{data}.csv"]
)
def test_data_sets_in_files_of_their_own_with_different_ids(audit, layout):
    for variant, levels in (("base", (0.7, 0.7)), ("ours", (0.85, 0.65))):
        for first, data, level in zip((0, 100), ("kits", "lits"), levels, strict=True):
            samples(layout.format(variant=variant, data=data), level, first, size=60)
    assert audit(f"{BEATS} on kits, lits").json["claims"][0]["verdict"] == "refuted"
    assert codes(audit()) == {"claims.slices.worse"}


def test_a_file_of_a_variants_worst_rows_is_no_rival(audit):
    for name, level in LEVELS.items():
        samples(f"r/{name}.csv", level, size=80)
    write("r/ours_worst.csv", pd.read_csv("r/ours.csv").nsmallest(10, "dice"))
    assert audit("ours is best").json["status"] == "pass"


def test_rows_come_before_a_summary_of_them(audit):
    actual = np.linspace(1, 5, 50)
    wide = {
        "id": range(50),
        "actual": actual,
        "base": actual + noise("b", 50, 1),
        "ours": actual + noise("o", 50),
    }
    write("r/predictions.csv", pd.DataFrame(wide))
    write("r/comparison.csv", "model,rmse\nbase,1\nours,0.02\n")
    assert "50 samples" in read_as(audit(f"{BEATS} in rmse"))


def test_a_logs_split(audit, cli):
    for name, level in LEVELS.items():
        for seed in range(5):
            log(f"r/{name}/seed{seed}/history.csv", accuracy=level, val_accuracy=1.5 - level)
    assert verdict(audit(f"{BEATS} in accuracy on val")) == "refuted"
    assert audit(f"{BEATS} in accuracy on test").code == 2
    assert [verdict(cli(*one)) for one in answers(audit(f"{BEATS} in accuracy"))] == ["refuted", "supported"]


def test_training_scores_count_only_where_the_claim_names_them(audit):
    for name, level in LEVELS.items():
        for seed in range(5):
            log(f"r/{name}/seed{seed}/log.csv", train_acc=level)
    assert [audit(f"{BEATS}{end}").code for end in ("", " in acc", " in train_acc")] == [2, 2, 0]


def long_log():
    rows = [
        (name, task, seed, epoch, own - 0.2 / (epoch + 1) + noise(f"{name}{task}{seed}{epoch}", scale=0.003))
        for name, level in LEVELS.items()
        for task, own in (("cifar", level), ("svhn", 1.5 - level))
        for seed in range(5)
        for epoch in range(6)
    ]
    return pd.DataFrame(rows, columns=["model", "dataset", "seed", "epoch", "val_acc"])


@pytest.mark.parametrize("layout", ["long", "wide", "by seed", "by epoch"])
def test_a_log_in_any_layout(audit, layout):
    table = long_log()
    if layout == "wide":
        table = table.pivot_table("val_acc", ["dataset", "seed", "epoch"], "model").add_suffix("_val_acc")
        table = table.reset_index()
    column = layout.removeprefix("by ")
    for value, rows in table.groupby(column) if column in table else [(None, table)]:
        write(
            "r/log.csv" if value is None else f"r/{column}_{value}/log.csv",
            rows.drop(columns=column, errors="ignore"),
        )
    outcome = audit(f"{BEATS} in val_acc")
    assert (verdict(outcome), "2 tasks · 5 runs each" in read_as(outcome)) == ("refuted", True)
    assert "not used" not in read_as(outcome)


def test_a_long_log_as_the_variant_of_a_plan(cli):
    write("p/log.csv", long_log())
    plan = f'[results]\npick="last"\n[[variants]]\nname="all"\npath="log.csv"\n[[claims]]\nclaim="{BEATS}"\n'
    write("p/audit.toml", f"version=1\n{plan}")
    assert verdict(cli("check", "p", "--format", "json")) == "refuted"


def test_read_as_names_only_the_columns_of_its_metric(audit):
    for name, level in LEVELS.items():
        samples(f"r/{name}.csv", level, hd95=10 - 5 * level + noise(name, 40))
    assert "dice, higher is better" in read_as(audit(f"{BEATS} in dice", "--claim", f"{BEATS} in hd95"))


@pytest.mark.parametrize("excerpt", ["rows", "columns"])
def test_an_excerpt_of_the_results_adds_nothing(audit, excerpt):
    for name, level in LEVELS.items():
        samples(f"r/{name}/scored.csv", level, answer=[f"{name} says {n}" for n in range(40)])
        whole = pd.read_csv(f"r/{name}/scored.csv")
        write(
            f"r/{name}/part.csv", whole[["dice", "id"]][:5] if excerpt == "rows" else whole[["id", "answer"]]
        )
    outcome = audit(f"{BEATS} in dice")
    assert (outcome.code, "2 of 4 files" in read_as(outcome)) == (0, True)


def test_on_settles_which_of_a_variants_files_is_meant(audit):
    for name, level in (("base_kits", 0.7), ("ours_kits", 0.8), ("base_lits", 0.9), ("ours_small_kits", 0.6)):
        samples(f"r/{name}.csv", level)
    assert verdict(audit(f"{BEATS} on kits")) == "supported"


@pytest.mark.parametrize("full_length", [30, None])
def test_an_episodes_length_is_no_step(audit, full_length):
    rng = np.random.default_rng(0)
    rows = [
        (
            agent,
            seed,
            episode,
            rng.normal(level, 1),
            rng.integers(5, 30) if rng.random() < 0.3 else full_length,
        )
        for agent, level in (("base", 20), ("ours", 25))
        for seed in range(5)
        for episode in range(50)
    ]
    write("r.csv", pd.DataFrame(rows, columns=["agent", "seed", "episode", "reward", "steps"]))
    report = audit(given=["r.csv"]).json
    assert "5 seeds · 50 samples by episode" in report["reading"]["summary"][1]


@pytest.mark.parametrize(("result", "read"), [("m.json", "3 runs each"), ("t.csv", "3 seeds · 40 samples")])
def test_run_folders_that_only_their_configurations_explain(audit, result, read):
    folders = iter(["calm-sun", "bold-sky", "dark-elm", "fair-owl", "keen-fox", "pale-oak"])
    for name, level in LEVELS.items():
        for seed, folder in zip(range(3), folders, strict=False):
            (record if result == "m.json" else samples)(f"r/{folder}/{result}", level)
            write(f"r/{folder}/config.json", {"model": name, "seed": seed})
    outcome = audit()
    assert (read in outcome.json["reading"]["summary"][1], outcome.code in (0, 3)) == (True, True)


@pytest.mark.parametrize(("options", "code"), [(["--positive", "Correct"], 0), ([], 2)])
def test_grades_in_words_of_which_one_reads_as_true(audit, options, code):
    for name, solved in (("base", 30), ("ours", 80)):
        grades = np.random.default_rng(solved).permutation(["Correct"] * solved + ["Wrong"] * (100 - solved))
        write(f"r/{name}.csv", pd.DataFrame({"id": range(100), "grade": grades}))
    assert audit(BEATS, "--score", "grade", *options).code == code


def test_a_metric_in_camel_case_keeps_its_direction(audit):
    for name, level in LEVELS.items():
        samples(f"r/{name}.csv", level, size=80, titles=("id", "eval/meanReward"))
    assert audit().code == 0


def test_columns_that_a_pattern_names_are_used(cli):
    flags = np.random.default_rng(0).integers(0, 2, (100, 4))
    write("r.csv", pd.DataFrame(flags, columns=["y_a", "y_b", "p_a", "p_b"]))
    outcome = cli("compare", "r.csv", "--label", "y_*", "--prediction", "p_*", "--format", "json")
    roles = {column["name"]: column["role"] for column in outcome.json["reading"]["columns"]}
    assert roles == {"y_a": "label", "y_b": "label", "p_a": "prediction", "p_b": "prediction"}


def test_a_summary_is_set_against_its_own_seeds_rows(audit):
    for name, level in LEVELS.items():
        for seed in range(3):
            samples(f"r/{name}/seed{seed}/scores.csv", level)
    write("r/ours/seed1/metrics.json", {"dice": 0.3})
    [found] = [one for one in audit().json["findings"] if one["code"] == "schema.derived.summary-beside"]
    assert "r/ours/seed1/scores.csv gives" in found["message"]


def test_folders_of_masks_with_the_same_names_are_variants(cli):
    from PIL import Image

    for folder in ("truth", "r/base/preds", "r/ours/preds"):
        Path(folder).mkdir(parents=True)
        for case in range(6):
            mask = np.zeros((16, 16), np.uint8)
            mask[case : case + 6, 2 : 6 + len(folder) % 4] = 255
            Image.fromarray(mask).save(f"{folder}/case{case}.png")
    outcome = cli("compare", "r", "--truth", "truth", "--format", "json")
    assert outcome.json["reading"]["variants"] == ["base", "ours"]

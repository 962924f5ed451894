"""Inspect logs."""

import json
import math

import pytest
from logfiles import codes, inspect_log, save_eval, stated
from tables import found, means


@pytest.fixture
def audit(tmp_path, compare):
    """The report on some logs, followed by options."""

    def run(*given):
        logs = [one for one in given if isinstance(one, dict)]
        paths = [save_eval(tmp_path / f"{n}.eval", log) for n, log in enumerate(logs)]
        return compare(*paths, *given[len(logs) :])

    return run


def test_epochs_group_by_sample_in_every_container(tmp_path, compare):
    log = inspect_log("m", ["CIPN", "CCII"], 3.5 / 8)
    (tmp_path / "log.json").write_text(json.dumps(log))
    for path in (
        tmp_path / "log.json",
        save_eval(tmp_path / "a.eval", log),
        save_eval(tmp_path / "z.eval", log, True),
    ):
        report = compare(path)
        assert [report["scores"][0][key] for key in ("mean", "n_samples", "n_units")] == [3.5 / 8, 8, 4]
        assert codes(report) == []


def test_errored_samples_stay_in_the_count(audit):
    logs = inspect_log("a", ["CCII"], 0.5), inspect_log("b", ["CC!!"], 1.0)
    assert "100.00% on 2 samples, but 50.00% on all 4" in found(audit(*logs))[0][1]
    assert means(audit(*logs, "--missing", "worst"))["b", "judge"] == 0.5


def test_a_sample_keeps_its_weight_when_an_errored_epoch_is_dropped(audit):
    log = inspect_log("a", ["CCCCCCII", "!!!!!CII"], 0.75)
    assert means(audit(log, "--missing", "drop"))["a", "judge"] == 0.75


@pytest.mark.parametrize(("headline", "errors"), [(2 / 3, []), (0.5, ["schema.log.headline"])])
def test_a_mean_of_groups_is_checked_and_explained(audit, headline, errors):
    log = inspect_log("a", ["CCII"], 0.5)
    for sample in log["samples"]:
        sample["metadata"] = {"topic": sample["id"] > 0}
    params = {"metric": {"name": "accuracy"}, "group_key": "topic", "all": "groups"}
    log["results"]["scores"][0]["metrics"] = {"all": {"value": headline, "params": params}}
    report = audit(log)
    assert (codes(report), codes(report, "note")) == (errors, ["schema.log.grouped"])


def test_a_headline_is_checked(audit):
    assert codes(audit(inspect_log("a", ["CCII"], 0.75))) == ["schema.log.headline"]


def test_grades_give_the_direction(audit):
    report = audit(inspect_log("a", ["I" * 12], 0), inspect_log("b", ["C" * 12], 1), "--claim", "mean better")
    assert report["status"] == "pass"


def test_a_target_is_compared_by_its_text_when_choices_are_shuffled(audit):
    def log(name, choices, target):
        own = inspect_log(name, ["CI"], 0.5)
        return own | {"samples": [s | {"choices": choices, "target": target} for s in own["samples"]]}

    base = log("a", ["cat", "dog"], "A")
    assert found(audit(base, log("b", ["dog", "cat"], "B"))) == []
    assert found(audit(base, log("c", ["cat", "dog"], "B")))[0][0] == "pairing.agreement"


def reduced(model, grades, headline, reducer, by_sample=()):
    log = inspect_log(model, grades, headline)
    log["results"]["scores"][0]["reducer"] = reducer
    samples = [{"sample_id": i, "value": value} for i, value in enumerate(by_sample)]
    return log | {"reductions": [{"scorer": "judge", "reducer": reducer, "samples": samples}]}


@pytest.mark.parametrize(
    ("reducer", "score"),
    [
        ("max", 3 / 4),
        ("min", 1 / 4),
        ("mode", 2 / 4),
        ("majority", 2 / 4),
        ("median", 2 / 4),
        ("at_least_3", 1 / 4),
        ("pass_at_2", (2 + 2 / 3) / 4),
        ("pass_k_2", (1 + 1 / 3) / 4),
    ],
)
def test_epochs_are_reduced_as_the_log_says(audit, reducer, score):
    for headline, errors in ((score, []), (0.9, ["schema.log.headline"])):
        report = audit(reduced("m", ["CCCI", "CCII", "CIII"], headline, reducer))
        assert (means(report), codes(report)) == ({("m", f"judge_{reducer}"): pytest.approx(score)}, errors)


def test_votes_are_counted_on_the_grades(audit):
    """I and N both score 0, but are different votes."""
    grades = ["CC", "IC", "NC"]
    assert means(audit(reduced("m", grades, 1.0, "mode"))) == {("m", "judge_mode"): 1}
    assert codes(audit(reduced("m", grades, 1.0, "majority"))) == ["pairing.rows.missing"]


FRACTIONS = [[0.2, 0.6, 0.9, 0.4], [0.7, 0.8, 1.0, 0.1]]


def test_a_threshold_is_read_from_the_reduced_scores(audit):
    report = audit(reduced("m", FRACTIONS, 0.5, "at_least_2", [0, 1, 1, 0]))
    assert (means(report), codes(report)) == ({("m", "judge_at_least_2"): 0.5}, [])
    # No threshold passes the first sample and fails the second, or passes a wrong answer.
    assert codes(audit(reduced("m", FRACTIONS, 0.5, "at_least_2", [1, 0, 1, 0]))) == ["schema.log.headline"]
    assert codes(audit(reduced("m", ["CI", "CI"], 1.0, "at_least_2", [1, 1]))) == ["schema.log.headline"]


def test_thresholds_and_epochs_that_favour_a_variant_are_settings(audit):
    strict = reduced("a", FRACTIONS, 0.25, "at_least_2", [0, 0, 1, 0])
    report = audit(strict, reduced("b", FRACTIONS, 0.5, "at_least_2", [0, 1, 1, 0]))
    assert [one["name"] for one in report["settings"]] == ["judge_at_least_2_threshold"]
    report = audit(reduced("a", ["CI"] * 2, 0.5, "max"), reduced("b", ["CI", "CI", "CC"], 1, "max"))
    assert [(one["name"], one["values"]) for one in report["settings"]] == [("epochs", {"a": "2", "b": "3"})]


def test_the_tasks_own_reducer_or_conversion(audit):
    assert means(audit(reduced("m", ["CI", "CC"], 1.0, "last", "CC"))) == {("m", "judge_last"): 1}
    assert means(audit(reduced("m", ["CI", "CC"], 0, "collect", [["C", "C"], ["I", "C"]]))) == {
        ("m", "judge"): 0.75
    }
    report = audit(reduced("m", [["good", "bad"], ["good", "good"]], 0.75, "mean", [1, 0.5]))
    assert (means(report), codes(report)) == ({("m", "judge"): 0.75}, [])


def with_scorers(log, results, **scorers):
    for scorer, values in scorers.items():
        for sample, value in zip(log["samples"], values, strict=True):
            sample["scores"][scorer] = {"value": value}
    log["results"]["scores"] += results
    return log


def test_scorers_that_share_a_key_stay_apart(audit):
    by_key = {"value": 0.9, "params": {"key": "correct", "agg": {"name": "mean"}}}
    log = with_scorers(
        inspect_log("m", ["CI"], 0.5),
        [
            stated("correct", 1.0, scorer="one"),
            {"name": "two", "scorer": "two", "metrics": {"aggregate": by_key}},
        ],
        one=[{"correct": 1, "cited": 1}, {"correct": 1, "cited": None}],
        two=[{"correct": 0}, {"correct": 0}],
    )
    report = audit(log)
    assert {m: v for (_, m), v in means(report).items()} == {
        "judge": 0.5,
        "one_correct": 1,
        "cited": 1,
        "two_correct": 0,
    }
    assert [f["subject"] for f in report["findings"] if f["severity"] == "error"] == ["two_correct"]


def test_categories_and_lists_block_no_other_scorer(tmp_path, audit, cli):
    log = with_scorers(
        inspect_log("m", ["CI"], 0.5),
        [stated("kind", 0.5, "refusal")],
        kind=["refusal", "answer"],
        letter=["C", "D"],
        parts=[[1, 0], [1, 1]],
        broken=[math.nan, math.nan],
    )
    report = audit(log)
    assert (means(report), codes(report)) == ({("m", "judge"): 0.5}, [])
    assert "kind has categories" in cli("compare", tmp_path / "0.eval", "--metric", "kind").err


def test_a_scorer_that_failed_on_some_samples_is_named(audit):
    log = with_scorers(inspect_log("m", ["CI"], 0.5), [], grader=["C", math.nan])
    assert "Its grader is 100.00% on 1 sample, but 50.00% on all 2" in found(audit(log))[0][1]
    assert codes(audit(log, "--metric", "judge")) == []


def test_an_unreadable_grade_counts_as_wrong_with_a_warning(audit):
    report = audit(inspect_log("m", [["C", "oops"]], 0.5))
    assert (means(report), codes(report)) == ({("m", "judge"): 0.5}, ["schema.log.unreadable-score"])


def test_perplexity_is_recomputed_from_the_tokens(audit):
    log = inspect_log("m", [[1.0, 3.0]], None)
    for sample, tokens in zip(log["samples"], (3, 1), strict=True):
        score = sample["scores"]["judge"]
        score["metadata"] = {"num_tokens": tokens, "sum_log_probs": -tokens * score["value"]}
    for headline, errors in ((math.exp(1.5), []), (2.0, ["schema.log.headline"])):
        log["results"]["scores"] = [stated("judge", headline, "perplexity_per_token")]
        report = audit(log)
        expected = {("m", "perplexity_per_token"): math.exp(1.5), ("m", "perplexity_per_seq"): math.exp(2)}
        assert (means(report), codes(report)) == (pytest.approx(expected), errors)


def test_invalidated_samples_are_missing(audit):
    log = inspect_log("m", ["CCCI"], 0.75)
    log["samples"][0]["invalidation"] = log["samples"][1]["invalidation"] = {"reason": "leak"}
    assert codes(audit(log)) == ["schema.log.invalidated", "pairing.rows.missing"]
    assert means(audit(log, "--missing", "drop")) == {("m", "judge"): 0.5}


def test_early_stopping_is_a_warning_and_samples_count_alike(audit):
    log = inspect_log("m", ["CI", "C ", "C "], 0.5)
    assert codes(audit(log)) == ["schema.log.incomplete"]
    log["results"]["early_stopping"] = {"early_stops": [{"id": 1, "epoch": 2}, {"id": 1, "epoch": 3}]}
    report = audit(log)
    assert (means(report), codes(report)) == ({("m", "judge"): 0.5}, ["schema.log.stopped-early"])


def test_a_limit_is_a_warning(audit):
    log = inspect_log("m", ["CI", "CI"], 0.5)
    log["eval"]["dataset"] = {"samples": 50}
    assert "limited to 2 of the 50 samples" in found(audit(log), "warning")[0][1]


def test_different_numbers_of_epochs_are_paired_by_sample(audit):
    report = audit(inspect_log("a", ["CII", "CCI"], 0.5), inspect_log("b", ["CCI"], 2 / 3))
    [comparison] = report["comparisons"]
    assert (codes(report), comparison["n_samples"], comparison["mean"]["estimate"]) == (
        [],
        3,
        pytest.approx(1 / 6),
    )

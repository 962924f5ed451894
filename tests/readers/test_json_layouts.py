"""A record in each file, lists of ids by outcome, and entries that lack their records."""

import json

import pytest
from tables import found, means, write

SCORES = {"q1": 0.5, "q2": 0.25, "q10": 1.0, "q11": 0.25}


def dump(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("{id}.json", lambda one, score: {"score": score}),
        ("{id}/result.json", lambda one, score: {"run_id": "r7", "score": score, "note": "x"}),
        ("out_{id}.json", lambda one, score: {"sample_id": one, "score": score, "chat": [{"role": "user"}]}),
        ("{id}.json", lambda one, score: {"model": "m", "metrics": {"score": score}}),
        ("shard_{id}.json", lambda one, score: {one: score}),
        ("shard_{id}.json", lambda one, score: {"run_id": one, "rows": [{"id": one, "score": score}]}),
    ],
)
def test_a_folder_may_hold_a_file_for_each_sample(tmp_path, compare, name, record):
    for one, score in SCORES.items():
        dump(tmp_path / "b" / name.format(id=one), record(one, score))
    table = write(tmp_path / "a.csv", id=list(SCORES), score=list(SCORES.values()))
    report = compare(table, tmp_path / "b", "--metric", "score")
    [comparison] = report["comparisons"]
    assert (found(report), comparison["n_samples"], comparison["median"]["estimate"]) == ([], 4, 0)


def test_a_bad_record_is_named_by_its_file(tmp_path, compare):
    for one, score in (SCORES | {"q2": "n.a"}).items():
        dump(tmp_path / "b" / f"{one}.json", {"score": score})
    assert "b/q2.json, which is not a number" in found(compare(tmp_path / "b"))[0][1]


HARNESS = {
    "total_instances": 5,
    "resolved_instances": 2,
    "completed_ids": ["a", "b", "c"],
    "incomplete_ids": ["e"],
    "empty_patch_ids": ["d"],
    "submitted_ids": ["a", "b", "c", "d", "of another data set"],
    "resolved_ids": ["a", "c"],
    "unresolved_ids": ["b"],
    "error_ids": [],
    "unremoved_images": ["sweb.eval"],
    "schema_version": 2,
}


@pytest.mark.parametrize(
    ("document", "mean"),
    [
        (HARNESS, 0.5),
        ({"no_generation": ["d"], "generated": ["a", "b", "c"], "resolved": ["a"]}, 0.25),
        ({"passed": [], "failed": ["a", "b"]}, 0),
        ({"correct": [0, 1], "incorrect": [2, 3, 4]}, 0.4),
        ({"id": [7, 8, 9, 10], "correct": [0, 1, 1, 1]}, 0.75),
        ({"id": [7, 8, 9, 10], "passed": [0, 1, 1, 1], "failed": [1, 0, 0, 0], "score": [0, 1, 1, 1]}, 0.75),
    ],
)
def test_lists_of_ids_by_outcome(tmp_path, compare, document, mean):
    report = compare(dump(tmp_path / "a.json", document))
    assert (next(iter(means(report).values())), found(report)) == (pytest.approx(mean), [])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"resolved_instances": 3}, '"resolved_instances" is 3, and its lists hold 2'),
        ({"incomplete_ids": []}, '"total_instances" is 5, and its lists hold 4'),
        ({"unresolved_ids": ["a", "b"]}, "lists a as both resolved and unresolved"),
    ],
)
def test_lists_that_contradict_themselves(tmp_path, compare, change, words):
    assert words in found(compare(dump(tmp_path / "a.json", HARNESS | change)))[0][1]


def test_a_list_of_successes_needs_the_list_of_samples(tmp_path, cli, compare):
    path = dump(tmp_path / "a.json", {"no_generation": ["d"], "no_logs": [], "resolved": ["a", "b"]})
    outcome = cli("compare", path)
    assert (outcome.code, "--metadata" in outcome.err) == (2, True)
    report = compare(path, "--metadata", write(tmp_path / "all.csv", instance_id=list("abcdefgh")))
    assert (means(report), found(report)) == ({("a", "resolved"): 0.25}, [])


@pytest.mark.parametrize("gap", [{}, {"cases": None}])
def test_entries_that_lack_their_records_are_named(tmp_path, compare, gap):
    cases = [{"id": one, "score": score} for one, score in SCORES.items()]
    path = dump(tmp_path / "a.json", {"models": [{"name": "crashed", **gap}, {"name": "m", "cases": cases}]})
    report = compare(path, "--records", "models[].cases[]", "--variant", "name")
    assert (means(report), found(report)) == ({("m", "score"): 0.5}, [])
    assert '(crashed) with no "cases"' in found(report, "warning")[0][1]
    assert 'has no "case"' in found(compare(path, "--records", "models[].case[]"))[0][1]


def test_a_sample_that_lacks_its_record_is_missing(tmp_path, compare):
    rows = [{"id": one, "runs": [{"score": score}]} for one, score in SCORES.items()]
    report = compare(dump(tmp_path / "a.json", [*rows, {"id": "q12"}]), "--records", "[].runs[]")
    assert "1 id with a blank result" in found(report)[0][1]


def test_init_takes_a_folder_of_records_for_one_variant(tmp_path, cli):
    for name, step in (("base", 2), ("ours", 3)):
        for row in range(20):
            dump(tmp_path / name / f"s{row}.json", {"correct": row % step > 0})
    assert "variants base and ours · 20 samples by id" in cli("init", tmp_path).out
    assert means(cli("check", tmp_path, "--format", "json").json) == {
        ("base", "correct"): 0.5,
        ("ours", "correct"): 0.65,
    }

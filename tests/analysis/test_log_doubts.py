"""Failed measurements, copied items and unequal settings in evaluation logs."""

import numpy as np
import pytest
from logfiles import codes, documents, inspect_log, lmeval, save_eval
from tables import found, wins

CLAIM = ("--claim", "mean better")
FAILED, COPIES, SETTINGS = "schema.measurements.failed", "pairing.copies.items", "pairing.settings.differ"
PINNED = "schema.damage.pinned"


def outcome(report):
    return report["claims"][0]["verdict"] == "supported", codes(report)


def unparsed(scores, rows):
    return [
        row | {"filtered_resps": ["[invalid]"]} if row["doc_id"] in rows else row for row in documents(scores)
    ]


@pytest.mark.parametrize(
    ("in_baseline", "in_candidate", "expected"),
    [
        (range(28), (), (False, [FAILED])),
        (range(6), (), (True, [])),  # the gain stands however they would have scored
        (range(3), (), (True, [])),  # too few to be unequal
        (range(30, 55), range(30, 55), (True, [])),
        (range(3), range(30, 55), (True, [])),  # they only hold the candidate back
    ],
)
def test_unparsed_answers(tmp_path, compare, in_baseline, in_candidate, expected):
    a, b = wins(80, 30, 0)
    won_first = np.lexsort((a, a == b))
    in_baseline, in_candidate = won_first[list(in_baseline)], won_first[list(in_candidate)]
    base = lmeval(tmp_path / "a", {"t": unparsed(a, in_baseline)})
    assert (
        outcome(compare(base, lmeval(tmp_path / "b", {"t": unparsed(b, in_candidate)}), *CLAIM)) == expected
    )


def test_failures_do_not_refute_a_claim_either(tmp_path, compare):
    tasks = {"a": documents([1] * 20), "b": unparsed([0] * 20, range(20))}
    report = compare(*(lmeval(tmp_path / name, {"t": rows}) for name, rows in tasks.items()), *CLAIM)
    assert report["claims"][0]["verdict"] == "inconclusive"
    assert '20 have the unparsed answer "[invalid]"' in found(report, "warning")[0][1]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"output": {"choices": [{"stop_reason": "max_tokens"}]}}, "15 were cut off at max_tokens"),
        ({"scores": {"judge": {"value": "I", "reason": "invalid_response_format"}}}, "could not parse"),
        ({"scores": {"judge": {"value": "N", "reason": "no_response"}}}, "15 have an empty response"),
    ],
)
def test_inspects_failures(tmp_path, compare, change, says):
    base = inspect_log("a", ["I" * 15 + "C" * 15], 0.5)
    base["samples"][:15] = [sample | change for sample in base["samples"][:15]]
    paths = (
        save_eval(tmp_path / "a.eval", base),
        save_eval(tmp_path / "b.eval", inspect_log("b", ["C" * 30], 1)),
    )
    report = compare(*paths, *CLAIM)
    assert outcome(report) == (False, [FAILED, PINNED])
    assert says in found(report, "warning")[0][1]


def test_a_cut_output_that_scored_is_no_failure(tmp_path, compare):
    base = inspect_log("a", ["C" * 15 + "I" * 15], 0.5)
    base["samples"][:15] = [
        s | {"output": {"choices": [{"stop_reason": "max_tokens"}]}} for s in base["samples"][:15]
    ]
    paths = (
        save_eval(tmp_path / "a.eval", base),
        save_eval(tmp_path / "b.eval", inspect_log("b", ["C" * 30], 1)),
    )
    assert FAILED not in codes(compare(*paths, *CLAIM), "warning", "note")


@pytest.mark.parametrize("own_ids", [False, True])
@pytest.mark.parametrize(("won", "expected"), [(5, (False, [COPIES])), (20, (True, []))])
def test_copied_items_count_once(tmp_path, compare, won, expected, own_ids):
    folders, copied = [], np.flatnonzero(np.subtract(*wins(40, won, 0)))[:5]
    for name, scores in zip("ab", wins(40, won, 0), strict=True):
        rows = documents(scores)
        rows += [rows[one] | {"doc_id": 40 + i} for i, one in enumerate(copied)]
        if own_ids:
            rows = [
                r | {"doc": r["doc"] | {"idx": r["doc_id"]}, "arguments": [r["doc"]["question"]]}
                for r in rows
            ]
        folders.append(lmeval(tmp_path / name, {"t": rows}))
    report = compare(*folders, *CLAIM)
    assert (outcome(report), COPIES in codes(report, "warning", "note")) == (expected, True)


def test_agent_tasks_that_share_an_input_are_no_copies(tmp_path, compare):
    for files, expected in ((range(4), []), ([0, 0, 1, 2], [COPIES])):
        log = inspect_log("a", ["CICI", "CICI"], 0.5)
        log["samples"] = [s | {"input": "Find the flag.", "files": [files[s["id"]]]} for s in log["samples"]]
        assert codes(compare(save_eval(tmp_path / "a.eval", log))) == expected


def two_runs(tmp_path, first, second, prompts="p"):
    a, b = wins(60, 25, 0)
    rows = [row | {"prompt_hash": f"{prompts}{row['doc_id']}"} for row in documents(b)]
    return lmeval(tmp_path / "a", dict.fromkeys("tu", documents(a)), **first), lmeval(
        tmp_path / "b", dict.fromkeys("tu", rows), **second
    )


def generation(**given):
    return {"config": {"generation_kwargs": given}}


@pytest.mark.parametrize(
    ("key", "first", "second", "prompts"),
    [
        ("num_fewshot", {}, {"config": {"num_fewshot": 5}}, "other"),
        ("chat_template", {}, {"chat_template": "<user>"}, "other"),
        ("system_instruction", {}, {"system_instruction": "Think."}, "other"),
        ("prompt", {}, {}, "other"),
        ("prompt", *({"chat_template": "<u>", "config": {"doc_to_text": text}} for text in "QR"), "other"),
        ("max_gen_toks", generation(), generation(max_gen_toks=4096), "p"),
        ("temperature", generation(temperature=0.2), generation(temperature=0.9), "p"),
    ],
)
def test_a_setting_that_differs_is_one_doubt(tmp_path, compare, key, first, second, prompts):
    folders = two_runs(tmp_path, first, second, prompts)
    report = compare(*folders, *CLAIM)
    assert outcome(report) == (False, [SETTINGS])
    assert [(one["name"], one["parts"]) for one in report["settings"]] == [(key, ["t", "u"])]
    assert outcome(compare(*folders, *CLAIM, "--differs", key)) == (True, [])


@pytest.mark.parametrize(
    ("first", "second", "prompts"),
    [
        ({"chat_template": "<user>"}, {"chat_template": "[INST]"}, "other"),
        (generation(), generation(max_gen_toks=256, temperature=0.0), "p"),
        ({"config": {"doc_to_text": "question"}}, {"config": {"doc_to_text": "{{question}}"}}, "p"),
    ],
)
def test_settings_that_come_to_the_same_raise_nothing(tmp_path, compare, first, second, prompts):
    assert outcome(compare(*two_runs(tmp_path, first, second, prompts), *CLAIM)) == (True, [])


def test_inspects_settings(tmp_path, compare):
    a, b = inspect_log("a", ["I" * 14 + "C"], 1 / 15), inspect_log("b", ["I" + "C" * 14], 14 / 15)
    a["plan"] = {"steps": [{"solver": "generate", "params": {}}], "config": {"max_connections": 3}}
    b["plan"] = {"steps": [{"solver": "generate", "params": {"tool_calls": "loop"}, "params_passed": {}}]}
    a["eval"]["task_args"], b["eval"]["task_args"] = {"fewshot": 0, "seed": 1}, {"fewshot": 5, "seed": 2}
    b["eval"]["model_generate_config"] = {"max_tokens": 4096}
    paths = save_eval(tmp_path / "a.eval", a), save_eval(tmp_path / "b.eval", b)
    report = compare(*paths, *CLAIM)
    assert [one["name"] for one in report["settings"]] == ["max_tokens", "fewshot"]
    assert outcome(compare(*paths, *CLAIM, "--differs", "max_tokens", "--differs", "fewshot")) == (
        True,
        [],
    )

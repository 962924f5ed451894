"""A lead that rests on damage is never supported, and a weak model is not taken for a damaged one."""

import numpy as np
import pandas as pd
import pytest
from damaged import DAMAGES, KINDS, with_outputs

import glyphaudit
from glyphaudit.model import UsageError

RNG = np.random.default_rng
SCATTER = RNG(0)


def codes(report, *severities):
    return [one.code for one in report.findings if one.severity in (severities or ("error", "warning"))]


def outcome(report):
    return report.claims[0].verdict, codes(report)


def tables(a, b, claim="mean better", **options):
    frames = {name: pd.DataFrame(own).rename_axis("id").reset_index() for name, own in (("a", a), ("b", b))}
    return glyphaudit.compare(frames, claim=claim, **options)


@pytest.mark.parametrize("name", KINDS)
def test_damage_never_turns_another_outcome_into_a_pass(tmp_path, name):
    kind, rng = KINDS[name], RNG(list(KINDS).index(name))
    truths, sides = kind.results(rng, 200, (0.22, 0.26))
    assert kind.audit(tmp_path, truths, *sides).status != "pass"
    flattered = 0
    for damage, side in ((damage, side) for damage in DAMAGES for side in (0, 1)):
        if (rows := DAMAGES[damage](rng, kind, sides[side])) is None:
            continue
        try:
            report = kind.audit(tmp_path, truths, *(rows if one == side else sides[one] for one in (0, 1)))
        except UsageError:
            continue  # An empty file is in no format.
        assert report.status != "pass", (damage, side)
        flattered += report.claims[0].support == "for"
    assert flattered, "the damage never made the candidate look better"


@pytest.mark.parametrize("name", KINDS)
def test_a_weak_baseline_in_a_file_sorted_by_difficulty_raises_nothing(tmp_path, name):
    kind, rising = KINDS[name], np.linspace(0.1, 1, 200)
    truths, sides = kind.results(RNG(1), 200, (0.7 * rising, 0.3 * rising))
    report = kind.audit(tmp_path, truths, *sides)
    assert (report.status, report.findings) == ("pass", ())


@pytest.mark.parametrize("name", ["scores", "labels", "text", "detections"])
def test_a_lead_that_survives_without_the_damage_stands(tmp_path, name):
    kind = KINDS[name]
    truths, (a, b) = kind.results(RNG(2), 200, (0.4, 0.1))
    report = kind.audit(tmp_path, truths, with_outputs(a, lambda _: kind.blank, slice(160, None)), b)
    [finding] = report.findings
    assert (report.status, finding.severity, finding.rule) == ("pass", "note", "schema.damage")
    assert 40 <= len(finding.samples) < 45


def test_several_blocks_are_left_out_together_in_the_order_of_the_ids():
    rng = RNG(3)
    a, b = rng.uniform(0.7, 0.9, (2, 300))
    a[40:70] = a[200:240] = 0
    order = rng.permutation(300)
    frames = {name: pd.DataFrame({"id": order, "dice": own[order]}) for name, own in (("a", a), ("b", b))}
    report = glyphaudit.compare(frames, claim="mean better")
    assert outcome(report) == ("inconclusive", ["schema.damage.block"])
    assert report.claims[0].doubts[0].estimate.n == 230


@pytest.mark.parametrize("layout", ["sorted by score", "a hard subset", "bursts", "whole patients"])
def test_honest_runs_of_zeros_raise_nothing(layout):
    rng, rows, shared = RNG(4), np.arange(600), {}
    a, b = rng.uniform(0.5, 0.8, 600), rng.uniform(0.7, 0.9, 600)
    if layout == "sorted by score":
        a = np.sort(a * (rng.random(600) > 0.3))
    elif layout == "a hard subset":
        a, b = (
            1.0 * (rng.random(600) < 0.6 * (rows < 540)),
            1.0 * (rng.random(600) < 0.9 - 0.6 * (rows >= 540)),
        )
    elif layout == "bursts":
        a *= np.repeat(rng.random(100) > 0.3, 6)
    else:
        a[rows // 20 == 7], shared = 0, {"patient": rows // 20}
    report = tables({"dice": a, **shared}, {"dice": b, **shared}, group="patient" if shared else None)
    assert "schema.damage.block" not in codes(report, "warning", "note")


@pytest.mark.parametrize(
    ("name", "off", "expected"),
    [
        ("old", 30, ("inconclusive", ["schema.damage.pinned"])),
        ("old", 29, ("supported", ["schema.damage.pinned"])),
        ("random", 30, ("supported", [])),
    ],
)
def test_a_score_that_is_pinned_at_a_bound(name, off, expected):
    sides = {name: np.zeros(60), "new": 1.0 * (RNG(0).permutation(60) < off)}
    frames = {one: pd.DataFrame({"id": range(60), "accuracy": own}) for one, own in sides.items()}
    assert outcome(glyphaudit.compare(frames, claim="mean better")) == expected


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("stock-text", lambda i, text: text if i % 3 else f"Request {i * 7919} failed: try again later"),
        ("special-tokens", lambda i, text: text + " <pad>" * (i % 5)),
        ("frame", lambda i, text: f"Here is the translation: {text}"),
    ],
)
def test_text_that_is_no_output(tmp_path, code, change):
    truths, (a, b) = KINDS["text"].results(RNG(5), 200, (0.2, 0.24))
    report = KINDS["text"].audit(tmp_path, truths, [(i, true, change(i, text)) for i, true, text in a], b)
    assert (report.claims[0].support, *outcome(report)) == ("for", "inconclusive", [f"schema.damage.{code}"])


def test_accents_match_however_they_are_encoded(tmp_path):
    truths = [f"caf\u00e9 num\u00e9ro {i} est ferm\u00e9" for i in range(20)]
    rows = [(i, text, text.replace("\u00e9", "e\u0301")) for i, text in enumerate(truths)]
    path = KINDS["text"].write(tmp_path / "a", rows)
    report = glyphaudit.compare(path, truth=KINDS["text"].write_truth(tmp_path / "t", truths), metric="wer")
    assert report.scores[0].mean == 0


@pytest.mark.parametrize(("rival_drops_words", "verdict"), [(True, "inconclusive"), (False, "supported")])
def test_outputs_with_the_references_lengths(tmp_path, rival_drops_words, verdict):
    truths, (a, b) = KINDS["text"].results(RNG(6), 200, (0.4, 0.2))
    a = [(i, true, text.rsplit(" ", i % 3 * rival_drops_words)[0]) for i, true, text in a]
    assert KINDS["text"].audit(tmp_path, truths, a, b).claims[0].verdict == verdict


@pytest.mark.parametrize(("adjusted", "verdict"), [(True, "inconclusive"), (False, "supported")])
def test_alarms_that_were_widened_to_the_true_segments(adjusted, verdict):
    rng, true = RNG(7), np.arange(2000) % 200 < 25
    weak, good = (rng.random(2000) < np.where(true, recall, 0.02) for recall in (0.3, 0.8))
    good[true] = np.repeat(np.arange(10) % 4 > 0, 25) if adjusted else good[true]
    sides = ({"label": 1 * true, "pred": 1 * own} for own in (weak, good))
    assert tables(*sides, metric="f1").claims[0].verdict == verdict


@pytest.mark.parametrize(
    ("name", "code", "change"),
    [
        ("labels", "unpredicted-class", lambda label: min(label, 2)),
        ("labels", "stock-text", lambda label: "server busy" if SCATTER.random() < 0.3 else label),
        ("masks", "unpredicted-class", lambda mask: mask * (mask < 3)),
        ("detections", "unpredicted-class", lambda own: [one for one in own if one[0] < 3]),
        (
            "detections",
            "unscored",
            lambda own: [(c + 50 * bool(box[0] % 1 < 0.4), box, s) for c, box, s in own],
        ),
    ],
)
def test_input_that_was_not_scored(tmp_path, name, code, change):
    truths, (a, b) = KINDS[name].results(RNG(8), 300, (0.15, 0.17))
    report = KINDS[name].audit(tmp_path, truths, with_outputs(a, change), b)
    assert (report.claims[0].support, *outcome(report)) == ("for", "inconclusive", [f"schema.damage.{code}"])


def test_masks_whose_classes_are_one_too_low(tmp_path):
    kind = KINDS["masks"]
    truths, (a, b) = kind.results(RNG(9), 30, (0.2, 0.2))
    np.save(truth := tmp_path / "true.npy", truths)
    lowered = with_outputs(a, lambda mask: mask.clip(1) - 1)
    paths = [kind.write(tmp_path / name, rows) for name, rows in (("a", lowered), ("b", b))]
    report = glyphaudit.compare(*paths, truth=truth, metric="dice", ignore_label=0)
    [error] = [one for one in report.findings if one.severity != "note"]
    assert (error.code, "one too low" in error.message) == ("pairing.coding.off-by-one", True)


def test_files_that_were_both_appended_to_count_each_sample_once():
    rng = RNG(10)
    a = 1 * (rng.random(80) < 0.5)
    b = np.where(rng.permutation(80) < 20, np.arange(80) % 4 > 0, a)
    once, twice = (tables({"correct": np.tile(a, k)}, {"correct": np.tile(b, k)}) for k in (1, 2))
    assert twice.claims[0].doubts[0].estimate == once.claims[0].tests[0].estimate


@pytest.mark.parametrize(("gain_when_unseen", "verdict"), [(0, "inconclusive"), (0.15, "supported")])
def test_a_claim_is_tested_without_the_patients_of_another_split(gain_when_unseen, verdict):
    rng, patient = RNG(11), np.r_[np.arange(200), np.arange(100)]
    shared = {"patient": patient, "split": np.repeat(["test", "train"], [200, 100])}
    a, b = rng.uniform(0.4, 0.7, (2, 300))
    b += np.where(patient < 100, 0.25, gain_when_unseen)
    report = tables({"dice": a, **shared}, {"dice": b, **shared}, where="split=test")
    assert (report.claims[0].verdict, report.claims[0].doubts[0].estimate.n) == (verdict, 100)


@pytest.mark.parametrize(
    ("lower", "upper"), [("val_iou", "val_dice"), ("MAE", "RMSE"), ("hits@1", "hits@10"), ("top1", "top5")]
)
def test_columns_that_contradict_each_other(lower, upper):
    small = RNG(12).uniform(0.3, 0.6, 40)
    sound, swapped = {lower: small, upper: small + 0.1}, {lower: small + 0.1, upper: small}
    assert codes(tables(sound, swapped, None, score=lower)) == ["schema.possible.exceeds"]
    assert codes(tables(sound, {lower: small + 0.01, upper: small + 0.01}, None, score=lower)) == []


@pytest.mark.parametrize(("judge", "expected"), [("acme/large", ["pairing.judge.contestant"]), ("other", [])])
def test_a_judge_that_is_a_contestant(judge, expected):
    a, b = RNG(13).integers(1, 11, (2, 40))
    sides = ({"score": own, "model": model, "judge": judge} for own, model in ((a, "small"), (b, "large")))
    assert codes(tables(*sides, None)) == expected


@pytest.mark.parametrize(("climb", "expected"), [(0.15, ["seeds.trend.climbs"]), (0, [])])
def test_scores_that_climb_over_the_folds(climb, expected):
    a, b = RNG(14).normal(0.8, 0.01, (2, 10))
    folds = pd.DataFrame(
        {"fold": range(10), "base_acc": a, "ours_acc": b + climb * (1 - 0.7 ** np.arange(10))}
    )
    assert codes(glyphaudit.seeds(folds, folds=10)) == expected


def test_results_on_training_rows_alone_support_nothing():
    a, b = RNG(15).uniform(0.4, 0.6, (2, 60))
    sides = ({"dice": own, "split": "train"} for own in (a, b + 0.3))
    assert outcome(tables(*sides)) == ("inconclusive", ["pairing.leakage.training-rows"])


@pytest.mark.parametrize(("share", "verdict"), [(0.03, "inconclusive"), (0.2, "supported")])
def test_graded_choices_far_below_chance(share, verdict):
    rng = RNG(16)
    true = rng.choice(list("ABCD"), 400)
    sides = ({"label": true, "correct": 1 * (rng.random(400) < own)} for own in (share, 0.6))
    assert tables(*sides, score="correct").claims[0].verdict == verdict


def test_a_sentence_finds_the_broken_variant_among_several():
    ours, other = RNG(17).uniform(0.3, 0.6, (2, 60))
    sides = {"other": other, "ours": ours + 0.3, "idle": np.zeros(60)}
    frames = {name: pd.DataFrame({"id": range(60), "dice": own}) for name, own in sides.items()}
    claims = ("ours beats other", "ours beats idle", "ours is best")
    verdicts = [glyphaudit.compare(frames, claim=one).claims[0].verdict for one in claims]
    assert verdicts == ["supported", "inconclusive", "inconclusive"]


@pytest.mark.parametrize("tail", ["smoothed", "a few got through"])
def test_a_block_need_not_be_exact(tail):
    rng = RNG(18)
    a, b = rng.uniform(0.7, 0.9, (2, 300))
    a[200:] *= 1e-6 if tail == "smoothed" else rng.random(100) < 0.06
    assert outcome(tables({"dice": a}, {"dice": b})) == ("inconclusive", ["schema.damage.block"])


def test_training_runs_that_score_exactly_zero():
    old, new = RNG(19).normal(0.8, 0.01, (2, 10))
    old[::2] = 0
    report = glyphaudit.seeds(
        pd.DataFrame({"seed": range(10), "old_acc": old, "new_acc": new}), claim="mean better"
    )
    assert outcome(report) == ("inconclusive", ["schema.damage.failed-runs"])

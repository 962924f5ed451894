"""nnU-Net's summary.json."""

import json

import pytest
from logfiles import codes
from logfiles import nnunet_summary as summary
from tables import found, means


@pytest.fixture
def audit(tmp_path, compare):
    def run(*given):
        paths = []
        for name, document in zip("ab", (one for one in given if isinstance(one, dict)), strict=False):
            paths.append(tmp_path / f"{name}.json")
            paths[-1].write_text(json.dumps(document))
        return compare(*paths, *given[len(paths) :])

    return run


def cases(missed):
    return [{"1": (90 - missed - i, 5, missed + i), "(1, 2)": (50 - missed, i, missed)} for i in range(30)]


def test_two_summaries_need_no_options(audit):
    a, b = summary(cases(30)), summary(cases(2))
    report = audit(a, b, "--claim", "mean better")
    assert (report["status"], report["claims"][0]["tests"][0]["comparison"]["metric"]) == ("pass", "dice")
    assert means(report)["a", "dice"] == pytest.approx(a["foreground_mean"]["Dice"])
    assert means(report)["b", "dice_1+2"] == pytest.approx(b["mean"]["(1, 2)"]["Dice"])
    assert means(audit(a, b, "--class", "1"))["a", "dice"] == pytest.approx(a["mean"]["1"]["Dice"])


def test_scores_must_follow_from_their_counts(audit):
    edited = summary(cases(30))
    true_dice = edited["foreground_mean"]["Dice"]
    edited["metric_per_case"][3]["metrics"]["1"]["Dice"] = edited["foreground_mean"]["Dice"] = 0.99
    report = audit(edited)
    assert (codes(report), report["findings"][0]["samples"]) == (["schema.log.counts"], ["case_3"])
    assert means(report)["a", "dice"] == pytest.approx(true_dice)


def test_the_headline_must_follow_from_the_cases(audit):
    edited = summary(cases(30))
    del edited["metric_per_case"][-1]
    assert set(codes(audit(edited))) == {"schema.log.headline"}


def test_the_variants_must_share_their_truth(audit):
    other = [{"1": (80, 5 + i, 20), "(1, 2)": case["(1, 2)"]} for i, case in enumerate(cases(2))]
    report = audit(summary(cases(30)), summary(other), "--claim", "mean better")
    assert (codes(report), report["claims"][0]["verdict"]) == (
        ["pairing.agreement.true-sizes"],
        "inconclusive",
    )


def test_an_absent_label_is_skipped_and_a_false_positive_is_not(audit):
    right, empty, invented = (9, 1, 1), (0, 0, 0), (0, 7, 0)
    a, b = (
        [{"0": (1, 1, 1), "1": right, "2": right}, {"0": (1, 1, 1), "1": right, "2": last}]
        for last in (empty, invented)
    )
    report = audit(summary(a), summary(b))
    assert (codes(report), means(report)["a", "dice"], means(report)["b", "dice"]) == (
        [],
        pytest.approx(0.9),
        pytest.approx(0.675),
    )
    assert next(
        c["mean"]["estimate"] for c in report["comparisons"] if c["metric"] == "dice_2"
    ) == pytest.approx(-0.45)
    assert means(audit(summary(a), "--empty", "one"))["a", "dice_2"] == pytest.approx(0.95)


def test_counts_must_be_counts(audit):
    assert "not a count" in found(audit(summary([{"1": (5, -1, 0)}])))[0][1]


def test_other_metrics_in_that_layout_are_read_as_records(audit):
    document = summary(cases(30))
    for i, case in enumerate(document["metric_per_case"]):
        case["hd95"] = i
    report = audit(document, "--records", "metric_per_case[]", "--id", "reference_file", "--score", "hd95")
    assert means(report) == {("a", "hd95"): 14.5}

"""Each form of a claim: how it is read, what it tests and how it is worded."""

import numpy as np
import pandas as pd
import pytest

import glyphaudit
from glyphaudit import Question, UsageError, stats
from glyphaudit.model import parse_relation

RNG = np.random.default_rng(5)
DICE = RNG.uniform(0.5, 0.8, 400)
GAIN = RNG.normal(0.04, 0.01, 400)


def claim_on(a, b, claim, metric="dice", **options):
    runs = {name: pd.DataFrame({"id": range(len(s)), metric: s}) for name, s in (("a", a), ("b", b))}
    return glyphaudit.compare(runs, claim=claim, baseline="a", **options).claims[0]


@pytest.mark.parametrize(
    "text",
    [
        *("mean better", "mean better 0.02", "median higher", "p99.9 lower 5% relative", "mean >= 0"),
        *("mean non-inferior 1 point", "mean equivalent 2.5 points", "own p95 <= 200", "own mean >= 95%"),
    ],
)
def test_a_relation_is_written_as_it_is_read(text):
    assert str(parse_relation(text)) == text


@pytest.mark.parametrize(
    "text", ["mean better 0", "mean higher -1", "p0 lower", "p100 lower", "own mean better", "mean >= 5 %%"]
)
def test_a_senseless_relation_is_refused(text):
    with pytest.raises(UsageError, match="The claim"):
        parse_relation(text)


@pytest.mark.parametrize("scale", [1, 100])
def test_points_follow_the_scale_of_the_files(scale):
    a, b = scale * DICE, scale * (DICE + GAIN)
    held, failed = claim_on(a, b, "mean better 3 points"), claim_on(a, b, "mean better 5 points")
    assert (held.verdict, failed.verdict) == ("supported", "refuted")
    assert held.tests[0].bounds == (pytest.approx(0.03 * scale), None)
    assert held.sentence.startswith("b is better than a in dice (higher is better) by at least 3 points")


def test_a_percentage_of_a_share_is_a_question_whose_answers_differ():
    with pytest.raises(Question) as asked:
        claim_on(DICE, DICE + GAIN, "mean better 5%")
    verdicts = [claim_on(DICE, DICE + GAIN, one["claim"]).verdict for one in asked.value.choices]
    assert verdicts == ["refuted", "supported"]


def test_points_are_refused_where_the_metric_is_no_share():
    with pytest.raises(UsageError, match="not known to be a fraction or a percentage"):
        claim_on(DICE, DICE + GAIN, "mean lower 2 points", "latency")


def test_higher_and_lower_need_no_direction():
    verdicts = [claim_on(DICE, DICE + GAIN, f"mean {way}", "zorp").verdict for way in ("higher", "lower")]
    assert verdicts == ["supported", "refuted"]


def test_an_own_score_in_percent_is_put_on_the_scale_of_the_files():
    frame = pd.DataFrame({"id": range(400), "dice": DICE})
    [claim] = glyphaudit.compare({"a": frame}, claim="own mean >= 60%").claims
    assert (claim.verdict, claim.sentence) == ("supported", "The mean dice of a is at least 60% (0.6).")


def test_a_relative_margin_scales_the_baseline():
    [test] = claim_on([10, 20, 30, 40, 50], [12, 22, 35, 44, 57], "mean better 5%", "reward").tests
    edge, found = test.bounds[0], test.estimate
    assert found.estimate == pytest.approx(4)
    assert [found.estimate - edge, found.low - edge, found.high - edge] == pytest.approx(
        [2.5, 0.690, 4.310], abs=1e-3
    )
    assert "The ratio b / a is 1.1333 [1.08" in test.follows
    assert ", 1.19" in test.follows


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("mean equivalent 8%", "supported"),
        ("mean equivalent 4%", "refuted"),
        ("mean better 4%", "supported"),
        ("mean better 8%", "refuted"),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_relative_margin_is_a_share_of_the_size_of_the_baseline(claim, verdict, sign):
    a = sign * 1000 * DICE
    assert claim_on(a, a + 1000 * GAIN, claim, "reward").verdict == verdict


def test_a_share_of_a_baseline_near_zero_is_not_tested():
    a = 1000 * (DICE - DICE.mean()) + 0.1
    claim = claim_on(a, a + 1000 * GAIN, "mean better 5%", "reward")
    assert claim.verdict == "inconclusive"
    assert "may be zero" in claim.tests[0].follows


def test_a_percentile_lies_between_order_statistics():
    found = stats.percentile_interval(RNG.permutation(100) + 1, 0.95)
    assert (found.estimate, found.low, found.high) == (pytest.approx(95.05), 90, 100)


@pytest.mark.parametrize(("quantile", "needed"), [(0.95, 72), (0.99, 368), (0.05, 72)])
def test_a_percentile_says_how_many_samples_it_needs(quantile, needed):
    assert f"at least {needed} samples" in stats.percentile_interval(DICE[: needed - 1], quantile).reason
    assert stats.percentile_interval(DICE[:needed], quantile).low is not None


def test_a_difference_of_percentiles_combines_the_two_intervals():
    a = RNG.permutation(100) + 1
    found = stats.percentile_effect(a, a + 10, 0.95, paired=False)
    assert [found.low, found.high] == pytest.approx([2.929, 17.071], abs=1e-3)


def test_a_claim_about_a_percentile_is_not_about_the_mean():
    a = RNG.normal(100, 2, 400)
    b = np.where(np.arange(400) % 10 == 3, 140, 80) + RNG.normal(0, 2, 400)
    verdicts = [claim_on(a, b, f"{statistic} lower", "latency").verdict for statistic in ("mean", "p95")]
    assert verdicts == ["supported", "refuted"]


@pytest.mark.parametrize("scale", [1, 100])
def test_a_percentage_of_an_unknown_metric_is_a_question_only_where_that_matters(scale):
    a, b = scale * DICE, scale * (DICE + GAIN)
    assert claim_on(a, b, "mean higher 2%", "zorp").verdict == "supported"
    with pytest.raises(Question, match="may be a proportion") as asked:
        claim_on(a, b, "mean higher 5%", "zorp")
    verdicts = [claim_on(a, b, one["claim"], "zorp").verdict for one in asked.value.choices]
    assert verdicts == ["refuted", "supported"]


def leaderboard(gains):
    """Each variant's gain is exactly so many standard errors of its difference from "base"."""
    rng, frames = np.random.default_rng(8), {"base": 100 * DICE}
    for name, gain in gains.items():
        noise = rng.normal(size=400)
        frames[name] = 100 * DICE + (noise - noise.mean()) / noise.std(ddof=1) + gain / 20
    return pd.concat(
        pd.DataFrame({"model": name, "id": range(400), "reward": s}) for name, s in frames.items()
    )


def test_a_named_pair_is_not_corrected_but_says_what_would_undo_it():
    table = leaderboard({"ours": 2.4, "second": 1, "third": 0.5, "weak": -3})
    [claim] = glyphaudit.compare(table, claim="ours beats base").claims
    [test] = claim.tests
    assert (claim.verdict, test.estimate.level) == ("supported", 0.95)
    assert f"p = {3 * test.estimate.p:.2g}, since 3 variants outscore base" in test.follows
    [clear] = glyphaudit.compare(leaderboard({"ours": 5, "second": 1}), claim="ours beats base").claims
    assert "chosen" not in clear.tests[0].follows


def test_the_best_variant_beats_each_other_one():
    table = leaderboard({"ours": 9, "second": 1, "weak": -3})
    [claim] = glyphaudit.compare(table, claim="ours is best").claims
    assert (claim.verdict, [test.estimate.level for test in claim.tests]) == ("supported", [0.95] * 3)
    assert claim.sentence.startswith("ours is better than each of base, second and weak in reward")


def test_a_percentage_in_a_sentence_is_asked_about_in_its_words():
    with pytest.raises(Question) as asked:
        claim_on(DICE, DICE + GAIN, "b beats a in dice by 5%")
    wordings = [one["claim"] for one in asked.value.choices]
    assert wordings == ["b beats a in dice by 5 points", "b beats a in dice by 5% relative"]

"""What every registered metric must do."""

import re
from pathlib import Path

import numpy as np
import pytest
from references import MASKS, REFERENCES, column

from glyphaudit import engine
from glyphaudit.api import compare_request
from glyphaudit.metrics import registry

each_metric = pytest.mark.parametrize("name", REFERENCES)
each_metric_of_tables = pytest.mark.parametrize(
    "name", [name for name, (layout, _) in REFERENCES.items() if not layout.writes_files]
)


def samples_for(name):
    made = REFERENCES[name][0].make(np.random.default_rng(7))
    return [sample | {"id": f"s{number:03}"} for number, sample in enumerate(made)]


@pytest.fixture
def audit(tmp_path_factory):
    def run(name, samples, unit=1.0, change=None, **further):
        variants, options = REFERENCES[name][0].write(tmp_path_factory.mktemp("run"), samples, unit)
        if change:
            variants["b"] = change(variants["b"])
        return engine.run(
            compare_request(
                list(variants.items()), options | further | {"metric": name, "claim": "mean better"}
            )
        )

    return run


def numbers(audited, name):
    """Each variant's value and interval, then the difference's."""
    report = audited.report
    estimates = [s.interval for s in report.scores if s.metric == name] + [report.claims[0].tests[0].estimate]
    return [value for one in estimates for value in (one.estimate, one.low, one.high)]


def test_every_computed_metric_has_a_reference():
    for metric in registry.everything():
        if metric.statistics:
            pattern = metric.pattern or re.escape(metric.name)
            assert any(re.fullmatch(pattern, name) for name in REFERENCES), metric.name


def test_a_name_means_one_direction_and_one_range():
    for metric in registry.everything():
        for name in () if metric.pattern else (metric.name, *metric.aliases):
            meanings = {(one.name, one.higher_is_better, one.range) for one in registry.named(name)}
            assert meanings == {(metric.name, metric.higher_is_better, metric.range)}, name


@each_metric
def test_the_value_the_direction_and_the_range(audit, name):
    samples = samples_for(name)
    audited, reference = audit(name, samples), REFERENCES[name][1]
    values = [score.mean for score in audited.report.scores if score.metric == name]
    expected = [reference(column(samples, "true"), column(samples, variant)) for variant in "ab"]
    assert values == pytest.approx(expected, rel=1e-9, abs=1e-12)
    metric = audited.evidence.study.tasks[0].scores["a"][name].metric
    assert (values[1] > values[0]) == metric.higher_is_better
    own = numbers(audited, name)
    assert None not in own
    assert all(metric.range[0] <= value <= metric.range[1] for value in own[:6])


@each_metric
def test_the_order_of_the_rows_changes_nothing(audit, name):
    samples = samples_for(name)
    shuffled = [samples[row] for row in np.random.default_rng(1).permutation(len(samples))]
    assert numbers(audit(name, shuffled), name) == pytest.approx(numbers(audit(name, samples), name))


@each_metric_of_tables
def test_the_order_of_one_variants_rows_changes_nothing(audit, name):
    samples = samples_for(name)
    shuffled = audit(name, samples, change=lambda frame: frame.sample(frac=1, random_state=1))
    assert numbers(shuffled, name) == pytest.approx(numbers(audit(name, samples), name))


@each_metric_of_tables
def test_an_absent_sample_is_not_scored(audit, name):
    samples = samples_for(name)
    absent = audit(name, samples, change=lambda frame: frame[frame["id"] != "s003"]).report
    rest = samples[:3] + samples[4:]
    assert absent.status == "fail"
    assert [score.mean for score in absent.scores if score.metric == name][1] == pytest.approx(
        REFERENCES[name][1](column(rest, "true"), column(rest, "b"))
    )


@each_metric
def test_a_weight_of_two_is_a_repeated_row_and_a_group_left_out_a_weight_of_zero(audit, name):
    samples = samples_for(name)
    scores = audit(name, samples).evidence.study.tasks[0].scores["a"][name]
    everyone, groups = np.ones(len(samples), bool), np.arange(len(samples)) % 7
    repeated = samples + [sample | {"id": f"t{sample['id']}"} for sample in samples[:9]]
    doubled = scores.aggregate(1.0 + (np.arange(len(samples)) < 9)[None])[0]
    assert doubled == pytest.approx(numbers(audit(name, repeated), name)[0])
    if scores.values is None:
        left_out = [scores.value(groups != group) for group in range(7)]
        assert scores.without_each(groups, 7, everyone) == pytest.approx(left_out)


@pytest.mark.parametrize("name", [name for name, (layout, _) in REFERENCES.items() if layout.has_unit])
def test_a_change_of_unit_keeps_the_verdict(audit, name):
    claims = [audit(name, samples_for(name), unit).report.claims[0] for unit in (1, 1e-7, 1e7)]
    assert [claim.verdict for claim in claims] == ["supported"] * 3


UNBOUNDED = {"perplexity", "ece"}
"""Nothing bounds the likelihood of a text left out, and calibration's bounds are only approximate."""
WITH_GAPS = [
    name
    for name, (layout, _) in REFERENCES.items()
    if (not layout.writes_files or layout is MASKS) and name not in UNBOUNDED
]


@pytest.mark.parametrize("name", WITH_GAPS)
def test_the_bounds_for_missing_samples_hold_the_whole_difference(audit, name):
    def without_three(variant):
        if not isinstance(variant, Path):
            return variant[variant["id"] >= "s003"]
        np.savez(variant, **{key: values[3:] for key, values in np.load(variant).items()})
        return variant

    samples = samples_for(name)
    whole = audit(name, samples).report.claims[0].tests[0].estimate.estimate
    report = audit(name, samples, change=without_three, missing="drop").report
    [(low, high)] = [one.filled for one in report.comparisons if one.metric == name]
    assert low - 1e-9 <= whole <= high + 1e-9
    assert low < high

"""Every kind of mistake, planted and resealed, is named once; honest packages raise no error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mistakes import MISTAKES, miss, plant
from packages import Package, Shape, errors, honest, varied

import glyphaudit


@pytest.mark.parametrize("kind", MISTAKES)
@settings(max_examples=3)
@given(seed=st.integers(0, 9999))
def test_a_planted_mistake_is_named_with_its_rule_samples_and_cause(tmp_path_factory, kind, seed):
    package = Package(tmp_path_factory.mktemp("package"), varied(seed))
    expect = plant(package, kind)
    assert miss(glyphaudit.audit(package.root), expect) is None


@given(seed=st.integers(0, 9999))
def test_an_honest_package_raises_no_error(tmp_path_factory, seed):
    assert errors(glyphaudit.audit(Package(tmp_path_factory.mktemp("package"), honest(seed)).root)) == []


def test_the_order_finding_gives_the_corrected_score(tmp_path):
    package = Package(tmp_path)
    right = package.by_scene("corrupt").mean()
    package.export("corrupt", package.masks("corrupt")[::-1])
    package.seal()
    [finding] = errors(glyphaudit.audit(package.root))
    assert f"would be {right:.4f}, not {package.by_scene('corrupt').mean():.4f}" in finding.message


def test_a_useless_model_gets_a_note_that_the_probe_could_not_tell(tmp_path):
    report = glyphaudit.audit(Package(tmp_path, Shape(models=("good", "empty"))).root)
    assert [f.severity for f in report.findings if f.rule == "pairing.order"] == ["note"]


def test_the_broken_demo_shows_one_error_for_each_planted_mistake(cli):
    outcome = cli("demo", "--broken", "--format", "json")
    found = [finding["rule"] for finding in outcome.json["findings"] if finding["severity"] == "error"]
    assert outcome.code == 1
    assert found == [
        "schema.boxes",
        "pairing.order",
        "seeds.difference",
        "claims.selection",
        "claims.figures",
    ]

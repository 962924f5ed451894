"""A package's own plan: it may be wrong, and it may not relax the audit."""

import json
import re

import pytest
from packages import Package, Shape, errors, rules, sha256

import glyphaudit


def seal_plan(example, text):
    (example / "audit.toml").write_text(text, "utf-8")
    manifest = json.loads((example / "manifest.json").read_text())
    manifest["files"]["plan"]["sha256"] = sha256(example / "audit.toml")
    (example / "manifest.json").write_text(json.dumps(manifest))


WEAKENINGS = {
    "a looser level": ('id = "R1"', 'id = "R1"\nlevel = 0.5'),
    "basis": ('id = "R1"', 'id = "R1"\nbasis = "observed"'),
    "a looser method": ('id = "R1"', 'id = "R1"\ninterval = "bootstrap"'),
    "a skipped rule": ("version = 1", 'version = 1\nskip = ["pairing.order", "claims.plan"]'),
    "no groups": ('group = "scene_id"', ""),
    "a looser alpha": ("family = 1", "alpha = 0.4"),
}


@pytest.mark.parametrize("name", WEAKENINGS)
def test_a_relaxed_plan_is_unproven_until_the_recipient_adopts_it(package, name):
    package.replace("audit.toml", *WEAKENINGS[name])
    (package.root / "report.md").write_text("# Report")
    package.replace("model_card.json", '"results"', '"other results"')
    package.seal()
    report = glyphaudit.audit(package.root)
    assert (report.status, len(report.relaxed) > 0, "relaxes" in report.summary) == ("unproven", True, True)
    assert glyphaudit.audit(package.root, plan=package.root / "audit.toml").status == "pass"


def test_dropped_rows_cap_the_status(package):
    package.replace("audit.toml", 'weight = "group"', 'weight = "group"\nwhere = {label = ["0", "1"]}')
    (package.root / "report.md").write_text("# Report")
    package.replace("model_card.json", '"results"', '"other results"')
    package.seal()
    report = glyphaudit.audit(package.root)
    assert (report.status, report.relaxed) == ("unproven", ("only rows with label = 0 or 1 are audited",))


@pytest.mark.parametrize("plan", ['skip = ["pairing.order"]\n{rest}', "", "{no_inputs}"])
def test_the_own_plan_never_silences_an_error(package, cli, plan):
    package.export("clean", package.masks("clean")[::-1])
    rest = (package.root / "audit.toml").read_text().removeprefix("version = 1")
    no_inputs = "\n".join(line for line in rest.splitlines() if not line.startswith("inputs"))
    (package.root / "audit.toml").write_text("version = 1\n" + plan.format(rest=rest, no_inputs=no_inputs))
    package.seal()
    assert cli("check", package.root, "--fail-on", "error").code == 1


def test_a_plan_with_no_claim_is_unproven(package, cli):
    text = (package.root / "audit.toml").read_text()
    (package.root / "audit.toml").write_text(text.partition("[[claims]]")[0])
    package.seal()
    outcome = cli("check", package.root)
    assert (outcome.code, "nothing claimed" in outcome.out) == (3, True)


def test_a_misspelt_key_is_an_error_in_the_package_and_bad_usage_in_yours(package, cli):
    package.replace("audit.toml", "group =", "gruop =")
    package.seal()
    assert "gruop" in errors(glyphaudit.audit(package.root))[0].message
    assert cli("check", package.root, "--plan", package.root / "audit.toml").code == 2


def test_the_report_may_not_promise_more_than_the_plan_tests(package):
    package.replace("report.md", "## Protocol", "R1: corruption costs at least 0.5 IoU.\n## Protocol")
    package.seal()
    assert rules(glyphaudit.audit(package.root)) == ["claims.wording"]


@pytest.mark.parametrize(
    ("left_out", "words"),
    [
        (('id = "R2"',), "the report's claim R2"),
        (('id = "R2"', "linear_"), "the predictions artifacts/linear"),
    ],
)
def test_a_plan_cannot_quietly_leave_out_a_claim_or_a_model(example, left_out, words):
    sections = re.split(r"(?m)^(?=\[\[)", (example / "audit.toml").read_text("utf-8"))
    kept = (
        section
        for section in sections
        if not (section.startswith("[[") and any(part in section for part in left_out))
    )
    seal_plan(example, "".join(kept))
    report = glyphaudit.audit(example)
    assert (report.status, words in " ".join(report.relaxed)) == ("unproven", True)


@pytest.mark.parametrize(
    "hiding", ['[results]\nmetric = "bbox_iou"', '[report]\naliases = {mask_iou = "clean"}']
)
def test_a_plan_cannot_hide_a_wrong_number(package, hiding):
    package.replace("report.md", f"{package.by_scene('clean').median():.4f}", "0.1234")
    package.replace("audit.toml", "[truth]", f"{hiding}\n[truth]")
    (package.root / "audit.toml").write_text(
        (package.root / "audit.toml").read_text().replace('"mask_iou"', '"bbox_iou"')
    )
    package.seal()
    assert rules(glyphaudit.audit(package.root)) == ["claims.figures"]


def test_the_plan_may_not_test_another_metric_than_the_report_claims(package):
    package.replace(
        "report.md", "## Protocol", "R1: the median drop in bbox_iou is at least 0.05.\n## Protocol"
    )
    package.seal()
    assert rules(glyphaudit.audit(package.root)) == ["claims.wording"]


def test_a_plan_cannot_ignore_the_index_beside_its_arrays(example):
    plan = (example / "audit.toml").read_text("utf-8")
    seal_plan(example, re.sub(r"(?m)^index = .*", "", plan))
    assert glyphaudit.audit(example).relaxed == (
        "it pairs rows by position, not by artifacts/test_index.npy",
    )


def test_a_claim_may_not_take_the_id_that_another_gets_by_default(package):
    package.replace("audit.toml", 'id = "R1"', 'id = "C2"')
    plan = package.root / "audit.toml"
    plan.write_text(plan.read_text() + '\n[[claims]]\nclaim = "mean better"\n')
    package.seal()
    assert '"C2" is used twice' in errors(glyphaudit.audit(package.root))[0].message


def test_a_plan_cannot_leave_out_the_inputs_under_any_names(tmp_path):
    package = Package(tmp_path, Shape(names=("day", "night")))
    plan = package.root / "audit.toml"
    plan.write_text(re.sub(r"(?m)^inputs = .*", "", plan.read_text()))
    package.seal()
    report = glyphaudit.audit(package.root)
    assert (report.status, "listed inputs" in report.relaxed[0]) == ("unproven", True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [('version = "1"', "with no quotes"), ("", "needs the line"), ("version = 2", "has version 2")],
)
def test_a_plans_wrong_version_is_named(package, line, cause):
    package.replace("audit.toml", "version = 1", line)
    package.seal()
    assert cause in errors(glyphaudit.audit(package.root))[0].message

"""What holds for every rule: stable codes and keys, and a report that does not depend on which rules ran."""

import json
import re
from pathlib import Path

import pytest
from mistakes import MISTAKES, plant
from packages import errors

import glyphaudit
from glyphaudit.checks import RULES
from glyphaudit.render import sarif

RECORD = "records/load_record.json"


def found(report, rule):
    return [finding for finding in report.findings if finding.rule == rule]


def evidence(report, name):
    return next(condition for condition in report.claims[0].conditions if condition.name == name)


@pytest.mark.parametrize("kind", MISTAKES)
def test_every_finding_has_a_code_under_its_rule_and_a_key_of_its_own(package, kind):
    plant(package, kind)
    findings = glyphaudit.audit(package.root).findings
    assert findings
    for finding in findings:
        rule, _, cause = finding.code.rpartition(".")
        assert (rule, bool(cause)) == (finding.rule, True)
        assert finding.rule in {one.id for one in RULES}
    assert len({finding.key for finding in findings}) == len(findings)


def test_every_rule_in_the_source_runs_and_every_code_has_a_rule():
    source = "".join(path.read_text() for path in Path(glyphaudit.__file__).parent.rglob("*.py"))
    ids = {one.id for one in RULES}
    assert len(re.findall(r"^@(?:doubt_)?rule\(", source, re.MULTILINE)) == len(ids)
    # A finding that is filed under no rule is never reported.
    assert set(
        re.findall(r'"((?:manifest|schema|pairing|seeds|claims)\.[a-z-]+)\.[a-z-]+"', source)
    ) - ids == {"manifest.json"}  # its signature file


def test_skipping_rules_keeps_the_claims_and_the_census(package, tmp_path_factory):
    text = (package.root / "audit.toml").read_text()
    plan = tmp_path_factory.mktemp("plan") / "audit.toml"
    plan.write_text(
        text.replace("version = 1", 'version = 1\nskip = ["claims.verdict", "pairing.leakage"]', 1)
    )
    whole, skipping = glyphaudit.audit(package.root), glyphaudit.audit(package.root, plan=plan)
    assert next(check.outcome for check in skipping.checks if check.rule == "claims.verdict") == "skipped"
    assert whole.claims
    assert whole.census
    assert [one.tests for one in skipping.claims] == [one.tests for one in whole.claims]
    assert (skipping.claims[0].verdict, skipping.census) == (whole.claims[0].verdict, whole.census)


def test_a_fingerprint_survives_a_change_in_the_message(package):
    def warning_without(*items):
        with package.edit("source_trace.json") as trace:
            trace |= dict.fromkeys(items, "")
        package.relist()
        results = json.loads(sarif.render(glyphaudit.audit(package.root)))["runs"][0]["results"]
        return next(result for result in results if result["ruleId"] == "claims.trace")

    first, second = warning_without("code"), warning_without("command")
    assert first["message"] != second["message"]
    assert first["partialFingerprints"] == second["partialFingerprints"]


@pytest.mark.parametrize(
    ("key", "value", "code"),
    [
        ("strict_keys", False, "claims.load.not-strict"),
        ("eval_mode", False, "claims.load.not-strict"),
        ("outputs_match", False, "claims.load.not-strict"),
        ("checkpoint_sha256", "0" * 64, "claims.load.checkpoint"),
    ],
)
def test_a_bad_load_record_fails_the_checkpoint_condition(package, key, value, code):
    with package.edit(RECORD) as record:
        record[key] = value
    package.relist()
    report = glyphaudit.audit(package.root)
    [error] = errors(report)
    assert (error.rule, error.code, error.contradicts) == ("claims.load", code, "checkpoint")
    condition = evidence(report, "checkpoint")
    assert (condition.evidence, condition.finding) == ("failed", error.key)


def test_a_load_record_of_other_outputs_shows_nothing(package):
    with package.edit(RECORD) as record:
        record["outputs"] = dict.fromkeys(record["outputs"], "0" * 64)
    package.relist()
    report = glyphaudit.audit(package.root)
    assert [(f.code, f.severity) for f in found(report, "claims.load")] == [("claims.load.stale", "warning")]
    assert evidence(report, "checkpoint").evidence == "missing"


@pytest.mark.parametrize(
    "tick", ["- [x] checkpoint", "| condition | state |\n|---|---|\n| checkpoint | verified |"]
)
def test_a_ticked_condition_needs_its_evidence(package, tick):
    with (package.root / "report.md").open("a") as report:
        report.write(f"\n\n{tick}\n")
    package.relist()
    assert found(glyphaudit.audit(package.root), "claims.checklist") == []
    (package.root / RECORD).unlink()
    package.relist()
    [warning] = found(glyphaudit.audit(package.root), "claims.checklist")
    assert (warning.code, warning.severity) == ("claims.checklist.unshown", "warning")
    assert "calls checkpoint verified" in warning.message

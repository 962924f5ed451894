"""What follows from a waiver or an attestation is what the audit would have said with that knowledge."""

import shutil

import numpy as np
import pytest
from packages import Package, Shape
from tables import write

import glyphaudit
from glyphaudit.handoff import review as reviews

CHECKLIST = "\n## Checklist\n\n- [x] checkpoint\n- [x] selection\n"


def warnings_of(report, rule):
    return [one["message"] for one in report["findings"] if one["rule"] == rule]


def test_the_checklist_warning_shrinks_and_goes_with_each_attestation(cli, tmp_path):
    package, record = Package(tmp_path, Shape(scenes=20)), tmp_path / "review.json"
    shutil.rmtree(package.root / "records")
    (package.root / "source_trace.json").unlink()
    with (package.root / "report.md").open("a") as report:
        report.write(CHECKLIST)
    package.relist()

    def after_attesting(condition):
        cli("review", package.root, "--review", record, "--attest", condition, "--reason", "I watched")
        return cli("check", package.root, "--review", record, "--format", "json")

    [before] = warnings_of(cli("check", package.root, "--format", "json").json, "claims.checklist")
    assert "calls checkpoint and selection verified" in before
    [half] = warnings_of(after_attesting("checkpoint").json, "claims.checklist")
    assert "calls selection verified" in half
    whole = after_attesting("selection")
    assert (whole.code, warnings_of(whole.json, "claims.checklist")) == (0, [])
    assert len(whole.json["findings"]) == len(glyphaudit.audit(package.root).findings) - 1


@pytest.mark.parametrize(("gain", "verdict"), [(0.02, "supported"), (-0.02, "refuted")])
def test_waiving_a_doubt_gives_what_its_option_gives_and_withdrawing_undoes_it(tmp_path, gain, verdict):
    rng, patient = np.random.default_rng(3), np.arange(600) // 50
    old = rng.uniform(0.4, 0.5, 600)
    new = old + gain + np.linspace(-0.12, 0.12, 12)[patient] + rng.normal(0, 0.01, 600)
    files = [
        write(tmp_path / name, id=range(600), patient=patient, score=values)
        for name, values in (("a.csv", old), ("b.csv", new))
    ]
    doubted = glyphaudit.compare(*files, claim="mean better")
    settled = glyphaudit.compare(*files, claim="mean better", independent=True)
    [doubt] = doubted.findings
    record = reviews.waive(reviews.begin(doubted), doubt, "ada", "one slice says nothing about the next")
    waived = reviews.apply(doubted, record)
    assert (doubted.claims[0].verdict, waived.claims[0].verdict) == ("inconclusive", verdict)
    assert (waived.status, waived.summary, waived.checks) == (settled.status, settled.summary, settled.checks)
    assert waived.findings[1:] == settled.findings
    assert reviews.apply(doubted, reviews.withdraw(record, record.waivers[0], "ada")) == doubted

"""JUnit and SARIF, read back by other people's parsers."""

import json
from pathlib import Path
from urllib.parse import unquote

import pytest
from junitparser import Failure, JUnitXml
from msgspec.structs import replace
from sarif.loader import load_sarif_file

from glyphaudit.model import ReviewSummary
from glyphaudit.model.verdict import conclude
from glyphaudit.render import junit, sarif


def failures(report):
    suites = JUnitXml.fromstring(junit.render(report).encode())
    found = {
        case.name: r for suite in suites for case in suite for r in case.result if isinstance(r, Failure)
    }
    assert suites.failures == len(found)
    return found


@pytest.fixture
def records(tmp_path):
    def read(report):
        (tmp_path / "audit.sarif").write_text(sarif.render(report))
        return load_sarif_file(str(tmp_path / "audit.sarif")).get_records()

    return read


def test_a_pass_is_green(sound, records):
    assert (failures(sound.report), records(sound.report)) == ({}, [])


def test_every_error_and_unproven_claim_shows(broken, records):
    rules = {finding.rule for finding in broken.report.findings if finding.severity == "error"}
    assert {name.partition(":")[0] for name in failures(broken.report)} == rules | {"claim R1", "claim R2"}
    found = records(broken.report)
    assert {record["Code"] for record in found if record["Severity"] == "error"} == rules
    assert sum("is unverified" in record["Description"] for record in found) == 2


@pytest.mark.parametrize(
    ("change", "kind", "level"),
    [
        (lambda r: {"claims": (replace(r.claims[0], support="against"),)}, "refuted", "error"),
        (lambda r: {"claims": (replace(r.claims[0], support="open"),)}, "unproven", "warning"),
        (lambda r: {"claims": ()}, "unproven", "warning"),
        (lambda r: {"relaxed": ("it skips a rule",)}, "unproven", "warning"),
        (lambda r: {"review": ReviewSummary(reviewer="the reviewer", decision="rejected")}, "fail", "error"),
    ],
)
def test_nothing_short_of_a_pass_is_green(sound, records, change, kind, level):
    report = conclude(replace(sound.report, **change(sound.report)))
    assert [failure.type for failure in failures(report).values()] == [kind]
    assert [record["Severity"] for record in records(report)] == [level]


def test_a_wrong_number_is_located_from_the_repository_root(cli, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    with (example / "report.md").open("a") as report:
        report.write("\n## Mine\n\n| model | accuracy |\n|---|---|\n| cnn_clean | 0.123 |\n")
    cli("check", "./delivery", "--format", "sarif", "--output", "audit.sarif")
    [record] = [r for r in load_sarif_file("audit.sarif").get_records() if r["Code"] == "claims.figures"]
    assert record["Location"] == "delivery/report.md"
    assert "0.123" in Path(record["Location"]).read_text().splitlines()[int(record["Line"]) - 1]


@pytest.mark.parametrize(
    ("subject", "path", "uri"),
    [
        (".", "a b#.csv", "a%20b%23.csv"),
        ("out/sent.zip", "report.md", "out/sent.zip"),
        ("delivery", "data:masks.npy", "data/masks.npy"),
        ("delivery", "../../elsewhere", "delivery/audit.toml"),
        ("delivery", None, "delivery/audit.toml"),
        ("/checkout/delivery", "report.md", "file:///checkout/delivery/report.md"),
    ],
)
def test_every_result_has_a_usable_location(broken, records, subject, path, uri):
    finding = replace(broken.report.findings[0], path=path)
    report = replace(broken.report, subject=subject, data="data", findings=(finding,))
    assert records(report)[0]["Location"] == uri


def test_text_from_files_stays_text(hostile, records):
    audit, text = hostile
    assert text in failures(audit.report)[f"claim {text}"].message
    messages = [r["message"]["text"] for r in json.loads(sarif.render(audit.report))["runs"][0]["results"]]
    assert any("\\[e\\](f)" in message for message in messages)
    assert not any("[e](f)" in message or "\x1b" in message for message in messages)
    assert all(Path(unquote(r["Location"].removeprefix("file://"))).is_file() for r in records(audit.report))

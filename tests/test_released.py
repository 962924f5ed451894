"""What released versions stored still gives its results. The files lie beside the outside cases."""

import json
from pathlib import Path

import pytest

GLYPHLAB = ("../../cases/glyphlab-1.1/delivery", "--review", "glyphlab-review.json")


@pytest.fixture
def check(cli, cases, monkeypatch):
    monkeypatch.chdir(cases.parent / "released" / "a37f242")
    return lambda *arguments: cli("check", *arguments, "--format", "json")


def keys(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, prefix)}
    if isinstance(value, dict):
        return {
            key for name, item in value.items() for key in (prefix + name, *keys(item, f"{prefix}{name}."))
        }
    return set()


def test_a_signed_package_is_verified(check):
    outcome = check("package", "--allowed-signers", "allowed_signers")
    assert (outcome.code, outcome.json["signature"]["state"]) == (0, "verified")


def test_a_rejection_stands(check):
    outcome = check("package", "--review", "package-review.json")
    review = outcome.json["review"]
    assert (outcome.code, review["void"], review["decision"]) == (1, False, "rejected")


def test_attestations_waivers_and_notes_count(check):
    outcome = check(*GLYPHLAB)
    report = outcome.json
    assert outcome.code == 0
    assert [one["evidence"] for one in report["claims"][0]["conditions"]].count("attested") == 2
    assert len([one for one in report["findings"] if one["waived"]]) == 5
    assert report["review"]["notes"] == ["reviewer: Stored by release 0.1.0"]


def test_the_json_report_keeps_every_key(check):
    stored = json.loads(Path("glyphlab-report.json").read_text("utf-8"))
    assert keys(stored) - keys(check(*GLYPHLAB).json) == set()

import json
import tomllib
from pathlib import Path

import msgspec
import pytest
from jsonschema import Draft202012Validator

from glyphaudit.model.review import Attestation, Decision, Review
from glyphaudit.render import render

REPO = Path(__file__).resolve().parents[2]


def validator(document):
    schema = json.loads((REPO / f"docs/schemas/{document}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize("path", ["delivery/audit.toml", "glyphaudit/delivery_format/builtin.toml"])
def test_real_plans_validate_and_a_misspelt_key_does_not(path):
    plan = tomllib.loads((REPO / path).read_text())
    validator("plan").validate(plan)
    assert not validator("plan").is_valid(plan | {"claim": []})


def test_real_reports_validate(sound, broken, hostile):
    for audit in (sound, broken, hostile[0]):
        validator("report").validate(json.loads(render(audit.report, "json")))


def test_a_review_validates(sound):
    by = {"reviewer": "the reviewer", "at": "2026-01-01T00:00:00Z"}
    review = Review(
        schema_version=2,
        subject="delivery",
        plan_sha256=sound.report.plan_sha256,
        digests={entry.path: entry.actual for entry in sound.report.files},
        attestations=(Attestation(claim="R1", condition="selection", reason="Saw the log.", **by),),
        decisions=(Decision(outcome="accepted", **by),),
    )
    validator("review").validate(json.loads(msgspec.json.encode(review)))

"""Whatever the input, the parsers that we wrote give a result, a finding or a clear message."""

import json

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from packages import Package, Shape

import glyphaudit
from glyphaudit.model import ReadError, Relation, UsageError, parse_relation
from glyphaudit.render import render
from glyphaudit.storage import limits
from glyphaudit.storage.manifest import read_sums
from glyphaudit.storage.parsing import toml_object
from glyphaudit.tracing import stated

STATUSES = ("pass", "fail", "unproven")


def made_of(*pieces, most=12):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=most).map("".join)


WORDS = (
    "",
    "clean",
    "corrupt",
    "index",
    "label",
    "scene_id",
    "view_id",
    "mask_iou",
    "seeds",
    "A",
    "mean better",
    "../x",
    "*",
    "(",
    "data:masks.npy",
    "report.md",
    "seed_repeats.csv",
    "a\0b",
)
scalars = st.sampled_from(WORDS) | st.integers(-2, 10**20) | st.floats() | st.booleans()
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2),
    max_leaves=4,
)
figures = made_of(
    "0", "1", "9" * 40, ".", ",", "%", "−", "-", "e", "e99", "±", "[", "]", " ", "0.5", ";", most=9
)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return Package(tmp_path_factory.mktemp("fuzzed"), Shape(scenes=6, size=12))


def outcome(package, path, content):
    """The status once this file is replaced and sealed in, or the usage error."""
    target = package.root / path
    original = target.read_bytes()
    target.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
    try:
        if path != "manifest.json":
            package.relist()
        report = glyphaudit.audit(package.root)
        assert json.loads(render(report, "json"))["status"].upper() in render(report, "text")
        return report.status
    except UsageError as error:
        assert str(error)  # noqa: PT017
        return "usage"
    finally:
        target.write_bytes(original)
        package.relist()


def mutate(document, data):
    """Replace or remove one value, at any depth."""
    key = data.draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
    if isinstance(document[key], dict | list) and document[key] and data.draw(st.integers(0, 9)):
        mutate(document[key], data)
    elif data.draw(st.integers(0, 3)):
        document[key] = data.draw(values)
    else:
        del document[key]
    return document


@settings(max_examples=300)
@given(made_of("mean", "median", " ", ">=", "<=", "better", "equivalent", "-", "0", ".5", "e", "999", most=6))
def test_claims(text):
    try:
        relation = parse_relation(text)
    except UsageError as error:
        assert "claim" in str(error)  # noqa: PT017
    else:
        assert isinstance(parse_relation(str(relation)), Relation)


@settings(max_examples=500)
@given(figures)
def test_numbers(text):
    cell = stated.parse_cell(text)
    for figure in (*filter(None, [cell and cell.point]), *(figure for _, figure in stated.in_prose(text))):
        assert figure.fits(figure.value / (100 if figure.percent else 1)) or abs(figure.value) > 1e14
        assert figure.like(0.25)


labels = made_of(
    "clean ",
    "corrupt ",
    "− ",
    "median ",
    "medians ",
    "sd ",
    "se ",
    "n ",
    "mask_iou ",
    "bbox_iou ",
    "CI ",
    "low ",
    "99% ",
    "pooled ",
    "B ",
    "11",
    "D ",
    most=4,
)


@settings(max_examples=60)
@given(row=labels, column=labels, figure=figures | st.sampled_from(["0.5", "0.5 ± 0.1", "[0.1, 0.2]", "3"]))
def test_reports(package, row, column, figure):
    assert (
        outcome(package, "report.md", f"{row} = {figure}\n\n| | {column} |\n|-|-|\n| {row} | {figure} |\n")
        in STATUSES
    )


@settings(max_examples=80)
@given(data=st.data())
def test_plans(package, data):
    plan = mutate(toml_object((package.root / "audit.toml").read_bytes()), data)
    assert outcome(package, "audit.toml", tomli_w.dumps(plan)) in (*STATUSES, "usage")


@pytest.mark.parametrize(
    "path",
    [
        "manifest.json",
        "model_card.json",
        "source_trace.json",
        "records/training_log.json",
        "artifacts/clean_predictions.json",
    ],
)
@given(data=st.data())
def test_json_files(package, path, data):
    document = mutate(json.loads((package.root / path).read_text()), data)
    assert outcome(package, path, json.dumps(document)) in STATUSES


@pytest.mark.parametrize("path", ["artifacts/clean_masks.npy", "seed_repeats.csv"])
@given(
    position=st.integers(0, 140),
    patch=st.binary(max_size=3) | st.sampled_from([b",", b"\n", b'"', b";", b"-", b"9"]),
)
def test_damaged_bytes(package, path, position, patch):
    original = (package.root / path).read_bytes()
    assert outcome(package, path, original[:position] + patch + original[position + 1 :]) in (
        *STATUSES,
        "usage",
    )


@settings(max_examples=200)
@given(made_of("a" * 64, "  ", " *", "\\", "\n", "SHA256 (", ") = ", "x.csv"))
def test_sha256sums(text):
    try:
        assert all(
            len(entry.sha256) == 64 for entry in read_sums(text.encode(errors="replace")).files.values()
        )
    except ReadError as error:
        assert error.cause  # noqa: PT017


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("model_card.json", '{"a":' * 200 + "1" + "}" * 200),
        ("manifest.json", "[" * 10**5),
        ("report.md", "x" * (limits.DOCUMENT_BYTES + 1)),
    ],
    ids=["card", "manifest", "report"],
)
def test_input_past_a_limit_is_refused(tmp_path, path, content):
    package = Package(tmp_path, Shape(scenes=3))
    (package.root / path).write_text(content)
    if path != "manifest.json":
        package.relist()
    assert any("past a limit" in finding.message for finding in glyphaudit.audit(package.root).findings)


SENTENCES = made_of(
    *("clean ", "corrupt ", "− ", "beats ", "worse than ", "a higher mask_iou than ", "equivalent to "),
    *("by ", "margin ", "at least ", "0,05 ", "1e9", "5 points", "0%", ". ", "\n", "threshold .5"),
    *("\n\n<table>", "<tr>", "<td>", "<th>", "</tr>", "<![", "Δ", "gain", "\n\nTable 1: ", "\n\n### R1\n"),
    most=25,
)


@given(text=SENTENCES)
def test_claim_sentences_and_html(package, text):
    assert outcome(package, "report.md", f"R1: {text}") in STATUSES

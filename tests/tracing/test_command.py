"""The trace command, and the metrics that it recomputes from predictions."""

import json

import numpy as np
import pytest
from sklearn import metrics
from tables import write

TABLE = "# Net\n\n| Model | Accuracy |\n|-|-|\n| Ours | {} |\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ours.json").write_text('{"accuracy": 0.7512}')
    return tmp_path


@pytest.mark.parametrize(("stated", "code"), [("75.12", 0), ("57.12", 1), ("n/a", 3)])
def test_exit_codes(cli, folder, stated, code):
    (folder / "README.md").write_text(TABLE.format(stated))
    assert cli("trace", folder).code == code


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "junit", "sarif"])
def test_every_format_names_the_wrong_number_and_its_source(cli, folder, form):
    (folder / "README.md").write_text(TABLE.format("57.12"))
    out = " ".join(cli("trace", folder, "--format", form).out.split())
    assert all(text in out for text in ("57.12", "75.12", "ours.json", "swapped digits"))


def test_sarif_puts_it_at_its_line(cli, folder, monkeypatch):
    (folder / "README.md").write_text(TABLE.format("57.12"))
    monkeypatch.chdir(folder)
    [result] = json.loads(cli("trace", "--format", "sarif").out)["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"]) == (
        "error",
        "README.md",
        5,
    )


def test_bad_usage_is_named_and_no_input_is_overwritten(cli, folder):
    (folder / "README.md").write_text(TABLE.format("75.12"))
    for arguments, says in (
        ([folder / "absent"], "no folder"),
        ([folder, "--report", "absent.md"], "no report"),
        ([folder, "--report", "ours.json"], "not a report"),
        ([folder, "--output", folder / "README.md"], "Choose another name"),
    ):
        result = cli("trace", *arguments)
        assert (result.code, says in result.err) == (2, True)
    assert (folder / "README.md").read_text() == TABLE.format("75.12")


def test_its_own_output_is_neither_a_report_nor_a_source(cli, folder):
    (folder / "README.md").write_text(TABLE.format("57.12") + "\nWe also saw 0.123456.")
    before = cli("trace", folder, "--format", "json").json["figures"]
    for form, name in (("json", "out.json"), ("markdown", "out.md"), ("json", "out.json")):
        assert cli("trace", folder, "--format", form, "--output", folder / name).code == 1
    assert cli("trace", folder, "--format", "json").json["figures"] == before


def test_check_offers_trace_and_init_for_a_folder_with_no_plan(cli, folder, monkeypatch):
    monkeypatch.chdir(folder)
    result = cli("check", "--headless")
    assert (result.code, "glyphaudit trace" in result.err, "glyphaudit init" in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("title", "score", "causes"),
    [
        ("Weighted F1", lambda t, p: metrics.f1_score(t, p, average="weighted"), None),
        (
            "Weighted F1",
            lambda t, p: metrics.f1_score(p, t, average="weighted"),
            ["the truth and the predictions swapped"],
        ),
        (
            "Macro F1",
            lambda t, p: metrics.f1_score(t, p, average="weighted"),
            ["another metric's value (weighted_f1)"],
        ),
    ],
)
@pytest.mark.parametrize("command", ["trace", "check"])
def test_a_stated_metric_is_recomputed_from_predictions(cli, tmp_path, command, title, score, causes):
    rng = np.random.default_rng(0)
    true = rng.choice(3, 300, p=[0.7, 0.2, 0.1])
    predicted = np.where(rng.random(300) < 0.6, true, rng.choice(3, 300))
    write(tmp_path / "forest.csv", id=range(300), y_true=true, y_pred=predicted)
    (tmp_path / "audit.toml").write_text('version = 1\n[[variants]]\npath = "forest.csv"\n')
    (tmp_path / "report.md").write_text(
        f"| Model | {title} |\n|-|-|\n| Forest | {score(true, predicted):.4f} |"
    )
    [number] = cli(command, tmp_path, "--format", "json").json["figures"]
    assert (number["status"], number["slips"]) == (("wrong", causes) if causes else ("traced", []))


def test_an_eight_bit_overflow_is_named(cli, tmp_path):
    true, predicted = np.random.default_rng(0).integers(0, 256, (2, 200), np.uint8)
    write(tmp_path / "net.csv", id=range(200), y_true=true, y_pred=predicted)
    (tmp_path / "audit.toml").write_text(
        'version = 1\n[results]\nmetric = "mae"\n[[variants]]\npath = "net.csv"\n'
    )
    (tmp_path / "report.md").write_text(
        f"| Model | MAE |\n|-|-|\n| net | {np.abs(predicted - true).mean():.3f} |"
    )
    assert cli("check", tmp_path, "--format", "json").json["figures"][0]["slips"] == ["an 8-bit overflow"]

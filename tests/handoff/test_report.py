import errno
import json
import os
import re

import pytest

from glyphaudit.handoff.report.blocks import Draft, ReportSection


def audit(cli, folder):
    assert cli("pack", folder, "--reseal").code == 0
    return cli("check", folder, "--format", "json").json


def assert_traces(report):
    assert [finding["message"] for finding in report["findings"]] == []
    assert {figure["status"] for figure in report["figures"]} == {"traced"}


def test_the_shipped_example_is_current_and_clean(cli, example):
    assert "up to date" in cli("report", example).out
    assert_traces(cli("check", example, "--format", "json").json)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"names": ("lr 0.001", "lr=1e-3 50%"), "metric": "top-1.5"},
        {"names": ("0.5", "0.75"), "metric": "0.25", "group": "1.5"},
        {"names": ("mean", "median"), "metric": "n", "group": "samples"},
        {"names": ("a-b", "a_b"), "metric": "a b", "group": "val"},
        {"names": ("s1", "g1", "verbatim"), "metric": "interval"},
        {"names": ("score", "site"), "claim": "median >= 0.125"},
        {"names": ("🙂", "→"), "metric": "%", "claim": "mean non-inferior 0.02"},
        {"names": ("<b>|x|</b> -->", "[a](b) @c `d` ```"), "metric": "$x$ <!--"},
        {"names": ("v0.csv abcdef0123456789", "checkpoint abcdef0123456789")},
        {"scale": 1e-7},
        {"scale": 1e9},
        {"claim": None, "names": ("alone",)},
    ],
)
def test_what_it_writes_traces_for_any_names(cli, scored, options):
    folder = scored(**options)
    (folder / "model_card.json").write_text('{"validity_scope": "Widths of 0.37 mm to 12.5%."}')
    assert cli("report", folder).code == 0
    assert "up to date" in cli("report", folder).out
    report = audit(cli, folder)
    report["findings"] = [finding for finding in report["findings"] if finding["rule"] != "schema.card"]
    assert_traces(report)


def test_its_numbers_are_tied_so_a_changed_one_is_caught(cli, scored):
    folder = scored()
    cli("report", folder)
    path = folder / "report.md"
    path.write_text(re.sub(r"(?m)^(\|.*)$", lambda row: row[0].replace("0.", "7."), path.read_text()))
    figures = cli("check", folder, "--format", "json").json["figures"]
    assert {figure["status"] for figure in figures if "7." in figure["text"]} == {"wrong"}


def test_it_refreshes_the_numbers_and_keeps_the_authors_text(cli, scored):
    folder = scored()
    own = "\ufeff# Mine\r\n\r\n## Results\r\n\r\nMy words.  \r\n\r\n## Limitations\r\n\r\nNo final newline"
    path = folder / "report.md"
    path.write_bytes(own.encode())
    cli("report", folder)
    first = path.read_bytes()
    (folder / "v1.csv").write_text((folder / "v1.csv").read_text().replace("s0,g0,0.3", "s0,g0,0.9"))
    assert cli("report", folder).code == 0
    text = path.read_bytes().decode()
    assert path.read_bytes() != first
    lines = iter(text.split("\r\n"))
    assert all(line in lines for line in own.split("\r\n"))
    assert (text.count("## Results"), text.count("## Limitations")) == (1, 1)
    assert text.count("\n") == text.count("\r\n")
    assert not list(folder.glob("*~"))
    assert_traces(audit(cli, folder))


def test_text_typed_inside_a_block_is_saved(cli, scored):
    folder = scored()
    cli("report", folder)
    path = folder / "report.md"
    for words in ("First thought.", "Second thought."):
        path.write_text(path.read_text().replace("### Scores", f"### Scores\n\n{words}"))
        assert "kept in report.md" in cli("report", folder).out
    assert "First thought." in (folder / "report.md~").read_text()
    assert "Second thought." in (folder / "report.md.1~").read_text()


@pytest.mark.parametrize(
    "text",
    [
        b"<!-- glyphaudit:begin results -->\n\nMine.\n",
        b"<!-- glyphaudit:end results -->\n",
        b"<!-- glyphaudit:begin results -->\n<!-- glyphaudit:end card -->\n",
        b"<!-- glyphaudit:begin results -->\n<!-- glyphaudit:end results -->\n" * 2,
        b"```\nnever closed\n",
        b"Latin-1: \xe9\n",
    ],
)
def test_a_report_that_cannot_be_updated_safely_is_left_alone(cli, scored, text):
    folder = scored()
    (folder / "report.md").write_bytes(text)
    assert cli("report", folder).code in (1, 2)
    assert (folder / "report.md").read_bytes() == text


def test_markers_in_code_and_front_matter_are_the_authors():
    own = "---\nresults: here\n---\n```\n<!-- glyphaudit:begin results -->\n```\n"
    text = Draft(own).filled([ReportSection("results", "Results", "result", "Body.")])
    assert text.startswith(own + "\n## Results\n")


def test_files_with_errors_get_no_numbers(cli, scored):
    folder = scored()
    (folder / "v1.csv").write_text("".join((folder / "v1.csv").read_text().splitlines(True)[:-3]))
    outcome = cli("report", folder)
    assert (outcome.code, "pairing.rows" in outcome.err, (folder / "report.md").exists()) == (1, True, False)


def test_without_the_data_it_asks_for_it(cli, example, tmp_path):
    (tmp_path / "data").rename(tmp_path / "moved")
    assert "--data" in cli("report", example).err
    assert cli("report", example, "--data", tmp_path / "moved").code == 0


def test_a_refuted_claim_and_the_authors_wrong_number_are_told(cli, scored):
    folder = scored(claim="mean <= 0")
    (folder / "report.md").write_text("| model | score |\n|---|---|\n| new | 0.999 |\n")
    outcome = cli("report", folder)
    assert (outcome.code, "states 0.999" in outcome.out) == (1, True)
    assert "is refuted" in (folder / "report.md").read_text()


def test_the_card_gets_its_own_checkpoints_variants(cli, example):
    path, report = example / "model_card.json", (example / "report.md").read_text()
    card = json.loads(path.read_text())
    card["evaluation"] |= {"checkpoint_sha256": "0" * 64, "remark": "mine"}
    card["evaluation"]["measured"][0]["value"] = 0.1234
    path.write_text(json.dumps(card).replace('"threshold": 0.5', '"threshold": 0.500'))
    outcome = cli("report", example)
    assert (outcome.code, "--reseal" in outcome.out) == (0, True)
    evaluation = json.loads(path.read_text())["evaluation"]
    assert (evaluation["checkpoint_sha256"], evaluation["split"]) == (card["checkpoint_sha256"], "test")
    assert {entry["variant"] for entry in evaluation["measured"]} == {"clean", "corrupt"}
    assert (evaluation["remark"], "0.500" in path.read_text()) == ("mine", True)
    assert (example / "report.md").read_text() == report


def test_a_card_for_another_checkpoint_is_not_filled(cli, example):
    path = example / "model_card.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"checkpoint_sha256": "0" * 64}))
    assert "manifest.card" in cli("report", example).err


def test_a_deleted_report_is_written_afresh(cli, example):
    (example / "report.md").unlink()
    assert cli("report", example).code == 0
    assert_traces(audit(cli, example))


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_stopped_run_loses_nothing(cli, scored, monkeypatch, snapshot, fault):
    folder = scored()
    (folder / "report.md").write_text("Mine.\n")
    (folder / "model_card.json").write_text("{}")
    before, faults = snapshot(folder), iter([None, fault])

    def fsync(_):
        if error := next(faults):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    assert cli("report", folder).code in (2, 130)
    assert snapshot(folder) == before

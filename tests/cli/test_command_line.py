import os
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from tables import pair, scores

import glyphaudit
from glyphaudit.checks import RULES

REPO = Path(__file__).resolve().parents[2]


def process(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def loaded_by(*arguments):
    code = (
        f"import sys; from glyphaudit.cli import run; run({list(arguments)}); print(*sys.modules, "
        "file=sys.stderr)"
    )
    return set(process("-c", code, cwd=REPO).stderr.split())


def test_help_and_a_headless_audit_load_only_what_they_need():
    assert loaded_by("--help") & {"typer", "numpy", "pandas", "scipy", "torch", "textual"} == {"typer"}
    assert loaded_by("check", "--headless") & {"numpy", "scipy.stats", "torch", "textual"} == {"numpy"}


def test_the_same_input_gives_the_same_bytes_and_the_python_report(example):
    outputs = {
        process(
            "-m", "glyphaudit", example, "--format", "json", env=os.environ | {"PYTHONHASHSEED": seed}
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1
    assert msgspec.json.decode(outputs.pop(), type=glyphaudit.Report) == glyphaudit.audit(example)


def test_the_path_defaults_to_here_then_delivery(example, cli, monkeypatch, tmp_path_factory):
    for folder, code in ((example, 0), (example.parent, 0), (tmp_path_factory.mktemp("empty"), 2)):
        monkeypatch.chdir(folder)
        assert cli().code == code
    assert cli("demo").out.split()[0] == "PASS"


@pytest.mark.parametrize(
    "arguments",
    [
        ("nowhere",),
        ("check", "README.md"),
        ("check", "docs"),
        ("compare", "nowhere.csv"),
        ("--format", "yaml"),
        ("compare", "a", "--where", "x"),
    ],
)
def test_what_cannot_run_exits_2_with_a_message(cli, monkeypatch, arguments):
    monkeypatch.chdir(REPO)
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out, "Traceback" in outcome.err, bool(outcome.err)) == (2, "", False, True)


def test_a_bug_of_ours_is_2_and_an_interrupt_130(example, cli, monkeypatch):
    monkeypatch.delenv("GLYPHAUDIT_DEBUG")
    for error, code in ((ZeroDivisionError, 2), (KeyboardInterrupt, 130), (EOFError, 2)):

        def fail(*_, error=error):
            raise error

        monkeypatch.setattr("glyphaudit.engine.run", fail)
        assert cli(example).code == code


def test_fail_on(tmp_path, cli):
    files = (*pair(tmp_path, [0.1, 0.5, 0.3], [0.1, 0.5, 0.3]), "--claim", "mean better")
    assert [
        cli("compare", *files, "--fail-on", level).code for level in ("warning", "unproven", "error")
    ] == [1, 3, 0]


def test_an_audit_writes_nothing_into_a_read_only_package(example, cli):
    def state():
        return {path: path.stat().st_mtime_ns for path in example.parent.rglob("*")}

    for path in example.parent.rglob("*"):
        path.chmod(0o555)
    before = state()
    assert (cli(example).code, state()) == (0, before)


def test_output_goes_to_a_file_but_never_over_an_input(tmp_path, cli):
    files = pair(tmp_path, [0, 1], [1, 1])
    outcome = cli("compare", *files, "--output", tmp_path / "out.txt")
    assert (outcome.out, "PASS" in (tmp_path / "out.txt").read_text()) == ("", True)
    assert (cli("compare", *files, "--output", files[0]).code, files[0].read_text()[:8]) == (2, "id,score")


def test_a_closed_pipe_keeps_the_exit_code():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run(
        [sys.executable, "-m", "glyphaudit", "demo", "--broken"],
        stdout=write,
        stderr=subprocess.PIPE,
        check=False,
    )
    os.close(write)
    assert (done.returncode, done.stderr) == (1, b"")


def test_markup_and_escape_codes_stay_text(tmp_path, cli):
    a = scores(tmp_path / "run[bold].csv", [0, 1, 1], ids=["x", "dice[/val]", "\x1b[2Jgone"])
    out = cli("compare", a, scores(tmp_path / "b.csv", [1], ids=["x"])).out
    assert ("run[bold]" in out, "dice[/val]" in out, "\\x1b[2Jgone" in out, "\x1b" in out) == (
        True,
        True,
        True,
        False,
    )


def test_explain_and_the_rule_reference_come_from_the_rules(cli):
    assert [line.split()[0] for line in cli("explain").out.splitlines()] == [rule.id for rule in RULES]
    assert "Arrays carry no ids" in cli("explain", "pairing.order").out
    assert "pairing.order" in cli("explain", "pairing.ordre").err
    reference = cli("explain", "--markdown").out
    assert [line for line in reference.splitlines() if line.startswith("###")] == [
        f"### `{rule.id}`" for rule in RULES
    ]


def test_a_rule_runs_after_its_prerequisites():
    ids = [rule.id for rule in RULES]
    assert all(ids.index(needed) < ids.index(rule.id) for rule in RULES for needed in rule.after)


def test_saving_the_example_replaces_nothing(cli, tmp_path):
    (tmp_path / "results").mkdir()
    (own := tmp_path / "results/README.md").write_text("mine")
    refused = cli("demo", "--save", tmp_path)
    assert (refused.code, "new or empty folder" in refused.err, own.read_text()) == (2, True, "mine")
    assert cli("demo", "--save", tmp_path / "new", "--broken").code == 2
    assert not (tmp_path / "new").exists()

"""The GitHub Action's audit step, run as the runner would run it, and the pre-commit hook."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

REPO = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((REPO / "action.yml").read_text())


@pytest.fixture
def step(tmp_path):
    def run(**given):
        audit = ACTION["runs"]["steps"][-1]
        values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
        values |= {f"inputs.{name}": value for name, value in given.items()}
        values["steps.install.outputs.program"] = str(Path(sys.executable).with_name("glyphaudit"))
        env = {name: values[expression.strip("${} ")] for name, expression in audit["env"].items()}
        env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
        command = ["bash", "-eo", "pipefail", "-c", audit["run"]]
        code = subprocess.run(command, cwd=tmp_path, env=os.environ | env).returncode
        outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
        return code, outputs, (tmp_path / "summary").read_text()

    return run


def test_no_expression_reaches_a_shell():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_a_failing_audit_still_writes_its_summary_and_reports(step, example):
    (example / "src/README.md").write_text("changed")
    example.rename(example.with_name("-a $(b)"))
    (example.parent / "data").rename(example.parent / "my data")
    code, outputs, summary = step(path="-a $(b)", data="my data", formats="junit")
    assert (code, outputs["status"], "has changed since" in summary) == (1, "fail", True)
    assert {path.name for path in Path(outputs["reports"]).iterdir()} == {"audit.md", "audit.xml"}


def test_an_audit_that_cannot_run_says_so(step):
    code, outputs, summary = step(path="absent")
    assert (code, "status" in outputs, "could not run" in summary) == (2, False, True)


def test_the_hook_audits_the_default_package(cli, example, monkeypatch):
    hook, _ = yaml.safe_load((REPO / ".pre-commit-hooks.yaml").read_text())
    monkeypatch.chdir(example.parent)
    assert cli(*hook["entry"].split()[1:]).code == 0


def test_the_action_and_the_hook_can_trace(step, cli, tmp_path, monkeypatch):
    (tmp_path / "ours.json").write_text('{"accuracy": 0.7512}')
    for name, stated in (("right one.md", "75.1"), ("wrong.md", "81.3")):
        (tmp_path / name).write_text(f"| Model | Accuracy |\n|-|-|\n| Ours | {stated} |\n")
    code, outputs, summary = step(command="trace", report="right one.md\n")
    assert (code, outputs["status"], "1 of 1 number traced" in summary) == (0, "pass", True)
    _, hook = yaml.safe_load((REPO / ".pre-commit-hooks.yaml").read_text())
    monkeypatch.chdir(tmp_path)
    assert cli(*hook["entry"].split()[1:]).code == 1

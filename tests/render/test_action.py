"""The GitHub Action's audit step, run as the runner would run it, and the pre-commit hook."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

REPO = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((REPO / "action.yml").read_text())


class GitHub(BaseHTTPRequestHandler):
    """The issue comments of GitHub's REST API, for pull request 7, as a workflow's token sees them."""

    def answer(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def handle_any(self):
        url, comments = urlsplit(self.path), self.server.comments
        route = (self.command, url.path.removeprefix("/repos/owner/repo/issues"))
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        token = self.headers["Authorization"]
        if token not in ("Bearer may-write", "Bearer may-read"):
            return self.answer(401, {"message": "Bad credentials"})
        if url.path == "/user" or (self.command != "GET" and token == "Bearer may-read"):
            return self.answer(403, {"message": "Resource not accessible by integration"})
        if route == ("GET", "/7/comments"):
            query = {"per_page": "30", "page": "1"} | dict(parse_qsl(url.query))
            size, page = min(100, int(query["per_page"])), int(query["page"])
            return self.answer(200, comments[size * (page - 1) : size * page])
        if not 0 < len(given.get("body", "")) <= 65536:
            return self.answer(422, {"message": "Validation Failed"})
        if route == ("POST", "/7/comments"):
            comments.append(
                {"id": len(comments), "user": {"login": "github-actions[bot]", "type": "Bot"}} | given
            )
            return self.answer(201, comments[-1])
        for comment in comments:
            if route == ("PATCH", f"/comments/{comment['id']}"):
                comment.update(given)
                return self.answer(200, comment)
        return self.answer(404, {"message": "Not Found"})

    do_GET = do_POST = do_PATCH = handle_any

    def log_message(self, *_):
        pass


@pytest.fixture
def github(tmp_path, monkeypatch):
    """The comments of the pull request."""
    (tmp_path / "event.json").write_text('{"pull_request": {"number": 7}}')
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.comments = []
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GITHUB_REPOSITORY", "owner/repo")
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.comments
        server.shutdown()


def run_step(step_id, folder, values):
    step = next(step for step in ACTION["runs"]["steps"] if step["id"] == step_id)
    env = {name: values[expression.strip("${} ")] for name, expression in step["env"].items()}
    env |= {"RUNNER_TEMP": str(folder), "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=os.environ | env).returncode


@pytest.fixture
def step(tmp_path):
    """Runs the audit step, and the comment step if that is asked for."""

    def run(**given):
        values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
        values |= {f"inputs.{name}": value for name, value in given.items()}
        values["steps.install.outputs.program"] = str(Path(sys.executable).with_name("glyphaudit"))
        values |= {"steps.python.outputs.python-path": sys.executable, "github.action_path": str(REPO)}
        (tmp_path / "outputs").write_text("")
        code = run_step("audit", tmp_path, values)
        outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
        if "comment" in given:
            assert (
                run_step("comment", tmp_path, values | {"steps.audit.outputs.reports": outputs["reports"]})
                == 0
            )
        return code, outputs, (tmp_path / "summary").read_text()

    return run


def test_the_gate_keeps_one_comment_up_to_date(step, github, tmp_path, capfd):
    def write(name, worse):
        rows = (f"case{n},{0.7 + n % 7 / 50 - worse.get(n, 0):.3f}\n" for n in range(30))
        (tmp_path / name).write_text("id,dice\n" + "".join(rows))

    gate = {"command": "compare", "path": "old=a.csv\nnew=b c.csv\n", "basis": "observed"}
    gate |= {
        "claim": "mean non-inferior 0.01\n",
        "options": "--id=id",
        "comment": "true",
        "token": "may-write",
    }
    write("a.csv", {})
    write("b c.csv", {4: 0.3, 17: 0.2})
    github += [
        {"id": n, "user": {"login": "someone", "type": "User"}, "body": "A remark"} for n in range(120)
    ]
    assert step(**gate)[0] == 1
    failed = github[120]["body"]
    assert [part in failed for part in ("FAIL", "0.7567", "case4", "case17")] == [True] * 4

    github[0]["body"] = failed  # pasted, with its marker
    write("b c.csv", {})
    assert step(**gate)[0] == 0
    assert (len(github), "PASS" in github[120]["body"], github[0]["body"]) == (121, True, failed)

    assert step(**gate | {"path": "absent.csv"})[0] == 2
    assert (len(github), "could not run" in github[120]["body"]) == (121, True)
    assert step(**gate | {"comment": "another audit", "token": "may-read"})[0] == 0
    assert (len(github), "::warning::GitHub refused" in capfd.readouterr().out) == (121, True)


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

"""git:REV:PATH, and the regression gate that rests on it."""

import hashlib
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from tables import scores

MANUAL = (Path(__file__).resolve().parents[2] / "docs/ci.md").read_text("utf-8")
GATE = (*shlex.split(re.search(r"^glyphaudit compare (old=git:.*)", MANUAL, re.M)[1]), "--fail-on", "warning")


def git(*words):
    who = ("-c", "user.name=tester", "-c", "user.email=tester@example.com")
    subprocess.run(["git", *who, *words], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-m", "results")


def write(folder, drop=0.0):
    folder.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"case{number},{0.7 + number % 7 / 50 - drop:.3f}\n" for number in range(30))
    (folder / "test.csv").write_text("id,dice\n" + rows)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    write(tmp_path / "repository/results")
    monkeypatch.chdir(tmp_path / "repository")
    git("init", "-b", "main")
    commit()
    return tmp_path / "repository"


@pytest.mark.parametrize(("drop", "code"), [(0, 0), (0.005, 0), (-0.05, 0), (0.03, 1)])
def test_the_gate(repository, cli, drop, code):
    write(repository / "results", drop)
    outcome = cli("compare", *GATE, "--format", "json")
    assert (outcome.code, outcome.json["claims"][0]["verdict"]) == (code, "refuted" if code else "supported")


def test_the_gate_in_a_clone_that_has_no_main_of_its_own(repository, cli, monkeypatch):
    git("checkout", "-b", "change")
    git("clone", ".", "../clone")
    monkeypatch.chdir("../clone")
    assert cli("compare", *GATE).code == 0


def test_a_path_starts_here_or_else_at_the_top(repository, compare, monkeypatch):
    write(repository / "sub/results", 0.2)
    write(repository / "other", 0.4)
    (repository / "sub/link.csv").symlink_to("../other/test.csv")
    (repository / ".gitattributes").write_text("*.csv export-ignore\n")
    commit()
    monkeypatch.chdir("sub")
    paths = ("results", "../results/*.csv", "other/test.csv", "link.csv")
    means = [compare(f"git:HEAD:{path}")["scores"][0]["mean"] for path in paths]
    assert [round(means[1] - mean, 6) for mean in means] == [0.2, 0, 0.4, 0.4]


def test_a_file_in_git_lfs_is_read_from_the_local_store(repository, compare):
    content = scores(repository / "big.csv", [0.25, 0.75]).read_bytes()
    oid = hashlib.sha256(content).hexdigest()
    (store := repository / ".git/lfs/objects" / oid[:2] / oid[2:4]).mkdir(parents=True)
    (store / oid).write_bytes(content)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
    (repository / "big.csv").write_text(pointer)
    commit()
    assert compare("git:HEAD:big.csv")["scores"][0]["mean"] == 0.5


def test_a_package_at_a_revision(example, cli, monkeypatch):
    monkeypatch.chdir(example.parent)
    git("init", "-b", "main")
    commit()
    (example / "report.md").write_text("changed")
    assert cli("check", "git:main:delivery", "--data", "git:main:data").code == 0
    changes = cli("diff", "git:main:delivery", "delivery", "--data", "data", "--format", "json").json
    assert [change["name"] for change in changes["files"]] == ["report.md"]


def test_what_git_lacks_exits_2_with_the_cause(repository, cli, monkeypatch):
    for path, cause in (
        ("git:nowhere:results", 'no revision "nowhere"'),
        ("git:--all:results", 'no revision "--all"'),
        ("git:main:absent", "holds no absent"),
        ("git:main:../outside", "holds no ../outside"),
    ):
        outcome = cli("compare", path)
        assert (outcome.code, cause in outcome.err) == (2, True), outcome.err
    monkeypatch.chdir("..")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repository.parents[1]))
    assert "not a git repository" in cli("compare", "git:main:results").err

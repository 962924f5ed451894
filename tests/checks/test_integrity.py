"""Files that are changed, missing, unreadable or out of bounds."""

import json
import os
import shutil

import numpy as np
import pytest
from packages import errors, rules, sha256

import glyphaudit
from glyphaudit.storage.stream import Source, digest


def test_one_changed_byte_in_any_file_fails_and_names_it(example, cli):
    listed = [
        entry["path"] for entry in json.loads((example / "manifest.json").read_text())["files"].values()
    ]
    paths = {name: example / name for name in listed} | {
        f"data:{p.name}": p for p in (example.parent / "data").iterdir()
    }
    for name, path in paths.items():
        original = path.read_bytes()
        middle = len(original) // 2
        path.write_bytes(original[:middle] + bytes([original[middle] ^ 1]) + original[middle + 1 :])
        outcome = cli("check", example, "--format", "json")
        assert outcome.code == 1
        assert next(f["path"] for f in outcome.json["findings"] if f["severity"] == "error") == name
        path.write_bytes(original)


@pytest.mark.parametrize("decoy", [False, True])
def test_without_its_data_the_audit_is_blocked_and_asks_for_it(package, tmp_path, decoy):
    moved = package.data.rename(tmp_path / "elsewhere")
    if decoy:
        package.data.mkdir()
        (package.data / "metadata.csv").write_text("index\n1\n")
    report = glyphaudit.audit(package.root)
    assert (report.status, report.data, report.claims[0].verdict, errors(report)) == (
        "unproven",
        None,
        "unverified",
        [],
    )
    assert any("--data" in finding.remedy for finding in report.findings)
    assert next(check.outcome for check in report.checks if check.rule == "pairing.rows") == "blocked"
    assert glyphaudit.audit(package.root, data=moved).status == "pass"


def test_one_bad_file_blocks_only_what_depends_on_it(example):
    (example / "artifacts/corrupt_masks.npy").write_bytes(b"\x93NUMPY")
    report = glyphaudit.audit(example)
    assert [claim.verdict for claim in report.claims] == ["unverified", "supported"]
    assert "clean" in {score.variant for score in report.scores}
    assert len(errors(report)) == 1


@pytest.mark.parametrize("path", ["../secret.txt", "/etc/hostname", "C:\\secret.txt", "a/../../secret.txt"])
def test_a_path_that_leaves_the_package_is_not_opened(package, tmp_path, path):
    (tmp_path / "secret.txt").write_text("secret")
    with package.edit("manifest.json") as manifest:
        manifest["files"]["extra"] = {"path": path, "sha256": sha256(tmp_path / "secret.txt")}
    report = glyphaudit.audit(package.root)
    assert rules(report) == ["manifest.outside"]
    assert [entry.actual for entry in report.files if entry.status == "outside"] == [None]


def test_a_pipe_in_place_of_a_file_is_named_and_not_waited_for(package):
    (package.root / "models/model.pt").unlink()
    os.mkfifo(package.root / "models/model.pt")
    assert "not a regular file" in errors(glyphaudit.audit(package.root))[0].message


def test_sha256sums_is_a_manifest_and_none_at_all_is_a_warning(tmp_path):
    for name, wins in (("a", 5), ("b", 35)):
        (tmp_path / f"{name}.csv").write_text(
            "id,correct\n" + "".join(f"{i},{int(17 * i % 40 < wins)}\n" for i in range(40))
        )
    plan = (
        'version = 1\n[[variants]]\npath = "a.csv"\n[[variants]]\npath = "b.csv"\n[[claims]]\nclaim = '
        '"mean better"\n'
    )
    (tmp_path / "audit.toml").write_text(plan)
    report = glyphaudit.audit(tmp_path)
    assert (report.status, rules(report, "warning")) == ("pass", ["manifest.readable"])
    (tmp_path / "SHA256SUMS").write_text(
        "".join(f"{sha256(p)} *./{p.name}\n" for p in sorted(tmp_path.iterdir()))
    )
    assert glyphaudit.audit(tmp_path).findings == ()
    (tmp_path / "b.csv").write_text("id,correct\n1,1\n")
    assert [finding.path for finding in errors(glyphaudit.audit(tmp_path))] == ["b.csv"]


def test_included_data_is_listed_even_when_another_copy_is_used(package):
    shutil.copytree(package.data, package.root / "data")
    assert glyphaudit.audit(package.root, data=package.data).findings == ()


@pytest.mark.parametrize("content", [b"", b"1234", b"123456"])
def test_a_file_that_changes_size_after_its_listing_is_hashed_unsealed_request(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    assert digest(Source("a", str(tmp_path / "a"), size=5)).sha256 == sha256(tmp_path / "a")


def test_an_unreadable_manifest_is_not_blamed_on_the_data(example):
    (example / "manifest.json").write_text("{")
    report = glyphaudit.audit(example)
    assert (rules(report), rules(report, "warning")) == (["manifest.readable"], [])


def test_an_unreadable_file_with_two_roles_is_one_finding(compare, tmp_path):
    cut, whole = tmp_path / "a.npy", tmp_path / "b.npy"
    np.save(whole, np.zeros((4, 8, 8), np.uint8))
    cut.write_bytes(whole.read_bytes()[:-9])
    (finding,) = compare(cut, whole, "--truth", cut)["findings"]
    assert "is cut off" in finding["message"]

import errno
import hashlib
import json
import os
import shutil
import subprocess
import zipfile

import pytest

from glyphaudit import engine
from glyphaudit.handoff.pack.packer import PackOptions, pack
from glyphaudit.model import UsageError


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def names(archive):
    with zipfile.ZipFile(archive) as zipped:
        return set(zipped.namelist())


def sha256sum(folder):
    if not shutil.which("sha256sum"):
        pytest.skip("sha256sum is not installed")
    result = subprocess.run(["sha256sum", "--strict", "-c", "SHA256SUMS"], cwd=folder, capture_output=True)
    assert result.returncode == 0, result
    return {line.removesuffix(": OK").removeprefix("./") for line in result.stdout.decode().splitlines()}


def test_the_same_files_give_the_same_bytes(cli, scored, tmp_path):
    first = scored()
    second = shutil.copytree(first, tmp_path / "elsewhere")
    os.utime(second / "v0.csv", (1e9, 1e9))
    (second / "v1.csv").chmod(0o700)
    (second / ".DS_Store").write_text("litter")
    archives = [tmp_path / f"{n}.zip" for n in range(3)]
    for folder, archive in zip((first, second, first), archives, strict=True):
        assert cli("pack", folder, "-o", archive).code == 0
    assert len({archive.read_bytes() for archive in archives}) == 1


def test_included_data_lets_the_archive_audit_alone(cli, example, tmp_path):
    before, archive = manifest(example), tmp_path / "a" / "b" / "c" / "out.zip"
    archive.parent.mkdir(parents=True)
    assert cli("pack", example, "--include-data", "-o", archive).code == 0
    assert manifest(example) == before
    assert "data/masks.npy" not in sha256sum(example)
    shutil.rmtree(tmp_path / "data")
    assert cli("check", archive, "--fail-on", "warning").code == 0
    shutil.unpack_archive(archive, tmp_path / "opened")
    assert sha256sum(tmp_path / "opened") == names(archive) - {"SHA256SUMS"}
    assert cli("pack", tmp_path / "opened", "-o", tmp_path / "again.zip").code == 0
    assert (tmp_path / "again.zip").read_bytes() == archive.read_bytes()


def test_changes_are_listed_and_need_reseal(cli, example, snapshot):
    document = manifest(example) | {"course": "kept"}
    document["files"]["clean"]["note"] = "kept too"
    (example / "manifest.json").write_text(json.dumps(document))
    (example / "src/README.md").write_text("new")
    (example / "report.md").unlink()
    (example / "clean").write_text("named like a role")
    (example.parent / "data/labels.npy").unlink()
    before, refused = snapshot(example), cli("pack", example)
    assert (refused.code, snapshot(example)) == (1, before)
    for words in (
        "changed  src/README.md",
        "removed  report.md",
        "added    clean",
        "removed  data:labels.npy",
    ):
        assert words in refused.err
    assert cli("pack", example, "--reseal").code == 0
    after = manifest(example)
    assert (after["course"], after["files"]["clean"]) == ("kept", document["files"]["clean"])
    assert cli("check", example).code == 0


def test_a_first_manifest_has_the_roles_and_inputs_of_the_format(cli, example):
    (example / "manifest.json").unlink()
    assert cli("pack", example).code == 0
    document = manifest(example)
    assert document["files"].keys() >= {
        "clean",
        "corrupt_masks",
        "report",
        "model_card",
        "results/seed_repeats.csv",  # the plain role is for the only file of its kind
        "plan",
    }
    assert document["inputs"].keys() >= {"metadata.csv", "masks.npy", "images.npy", "corrupted_test.npy"}
    assert cli("check", example, "--fail-on", "warning").code == 0


def test_a_senders_own_sums_count_as_a_manifest(cli, scored):
    folder = scored()
    lines = [f"{hashlib.sha256(p.read_bytes()).hexdigest()}  ./{p.name}\n" for p in folder.iterdir()]
    (folder / "SHA256SUMS").write_text("".join(lines))
    with (folder / "audit.toml").open("a") as plan:
        plan.write("# edited\n")
    assert "changed  audit.toml" in cli("pack", folder).err
    (folder / "SHA256SUMS").write_text("nonsense")
    assert "damaged  SHA256SUMS" in cli("pack", folder).err
    assert cli("pack", folder, "--reseal").code == 0


def test_an_unreadable_manifest_is_never_overwritten(cli, scored):
    folder = scored()
    (folder / "manifest.json").write_text('{"name": "something else"}')
    assert cli("pack", folder, "--reseal", "--allow-failing").code == 2


def test_a_failing_package_needs_the_flag_and_records_it(cli, scored):
    folder = scored(claim="mean <= 0")
    refused = cli("pack", folder)
    assert (refused.code, "refuted" in refused.err, (folder / "manifest.json").exists()) == (1, True, False)
    assert cli("pack", folder, "--allow-failing").code == 0
    assert "refuted" in manifest(folder)["packed_failing"][0]
    assert "packed this while it failed" in cli("check", folder).out
    plan = folder / "audit.toml"
    plan.write_text(plan.read_text().replace("<=", ">="))
    assert cli("pack", folder, "--reseal").code == 0
    assert "packed_failing" not in manifest(folder)


def test_it_says_when_the_recipient_will_see_unproven(cli, scored):
    outcome = cli("pack", scored(claim=None))
    assert (outcome.code, "will see UNPROVEN" in outcome.out) == (0, True)


def test_an_archive_never_holds_itself_or_an_earlier_one(cli, scored):
    folder = scored()
    for name in ("one.zip", "one.zip", "two.zip"):
        assert cli("pack", folder, "-o", folder / name).code == 0
    assert (folder / "one.zip").read_bytes() == (folder / "two.zip").read_bytes()
    (folder / "mine.zip").write_text("the author's")
    assert cli("pack", folder, "--reseal", "-o", folder / "mine.zip").code == 2


def test_awkward_names_and_inner_links_survive(cli, scored, tmp_path):
    folder = scored()
    for name in ("-", " lead", "*star", "árvíz <b>&|.txt"):
        (folder / name).write_text(name)
    (folder / "link.txt").symlink_to("-")
    assert cli("pack", folder, "-o", tmp_path / "out.zip").code == 0
    assert len(sha256sum(folder)) == 9
    assert cli("check", tmp_path / "out.zip", "--fail-on", "warning").code == 0


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: (folder / "out").symlink_to(folder.parent / "private.txt"),
        lambda folder: (folder / "dangling").symlink_to("nowhere"),
        lambda folder: (folder / "loop").symlink_to("."),
        lambda folder: (folder / "SHA256SUMS").symlink_to(folder.parent / "private.txt"),
        lambda folder: os.mkfifo(folder / "pipe"),
        lambda folder: (folder / "back\\slash").touch(),
        lambda folder: (folder / "new\nline").touch(),
        lambda folder: (folder / "c:drive").touch(),
    ],
)
def test_what_cannot_travel_is_refused(cli, scored, tmp_path, make):
    folder = scored()
    (tmp_path / "private.txt").write_text("private")
    make(folder)
    assert cli("pack", folder, "--reseal", "--allow-failing", "-o", tmp_path / "out.zip").code == 2
    assert not (tmp_path / "out.zip").exists()


def test_only_audited_bytes_are_zipped(scored, tmp_path):
    folder = scored()

    def audit_then_edit(request):
        audit = engine.run(request)
        (folder / "v1.csv").write_text("other")
        return audit

    with pytest.raises(UsageError, match=r"v1\.csv has changed since it was audited"):
        pack(PackOptions(folder=folder, output=tmp_path / "out.zip"), audit_then_edit)
    assert [path.name for path in tmp_path.iterdir()] == ["results"]


@pytest.mark.parametrize("step", [1, 2, 3, "zip"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_stopped_run_leaves_everything_as_it_was(cli, scored, tmp_path, monkeypatch, snapshot, step, fault):
    folder, archive = scored(), tmp_path / "out.zip"
    cli("pack", folder, "-o", archive)
    (folder / "notes.txt").write_text("new")
    (folder / "manifest.json.sig").write_text("old")
    before, calls = snapshot(tmp_path), []

    def stop(*_):
        calls.append(None)
        if step in (len(calls), "zip"):
            raise fault

    if step == "zip":
        monkeypatch.setattr(zipfile._ZipWriteFile, "write", lambda _, data: b"s59" in data and stop())
    else:
        monkeypatch.setattr(os, "fsync", stop)
    outcome = cli("pack", folder, "--reseal", "-o", archive)
    if isinstance(fault, OSError):
        assert (outcome.code, "cannot be written: No space left" in outcome.err) == (2, True)
    else:
        assert outcome.code == 130
    assert snapshot(tmp_path) == before


def test_a_textbook_package_keeps_its_verdict(cli, cases, tmp_path):
    folder = shutil.copytree(cases / "glyphlab-1.1", tmp_path / "case", copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    assert cli("report", folder / "delivery").code == 0
    assert (
        cli("pack", folder / "delivery", "--reseal", "--include-data", "-o", tmp_path / "out.zip").code == 0
    )
    assert cli("check", tmp_path / "out.zip").code == 3

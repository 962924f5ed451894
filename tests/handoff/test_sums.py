"""SHA256SUMS as sha256sum writes it."""

import hashlib
import shutil
import subprocess

import pytest

ODD = ["back\\slash.txt", "new\nline.txt", "return\r.txt", "not\\n a newline", " leading space", "*star"]


def statuses(cli, folder):
    return {one["path"]: one["status"] for one in cli("check", folder, "--format", "json").json["files"]}


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="sha256sum is not installed")
@pytest.mark.parametrize("options", [[], ["--tag"], ["--binary"]])
def test_escaped_names_are_checked(cli, scored, options):
    folder = scored()
    for name in ODD:
        (folder / name).write_text(name)
    names = [path.name for path in folder.iterdir()]
    sums = subprocess.run(["sha256sum", *options, "--", *names], cwd=folder, capture_output=True, check=True)
    (folder / "SHA256SUMS").write_bytes(sums.stdout)
    assert statuses(cli, folder) == dict.fromkeys(names, "ok") | {"SHA256SUMS": "unchecked"}
    (folder / ODD[0]).write_text("changed")
    assert statuses(cli, folder)[ODD[0]] == "changed"


def test_an_escaped_windows_separator_is_a_folder(cli, scored):
    folder = scored()
    (folder / "logs").mkdir()
    (folder / "logs/a.txt").write_bytes(b"")
    (folder / "SHA256SUMS").write_text(f"\\{hashlib.sha256().hexdigest()} *logs\\\\a.txt\n")
    assert statuses(cli, folder)["logs/a.txt"] == "ok"

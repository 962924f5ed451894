"""Checksum lists as other tools write them, and the causes of a mismatch."""

import hashlib
import shutil
import subprocess

import bagit
import pytest

FILES = ("results/old.csv", "results/new.csv")
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"a" * 64 + b"\nsize 9\n"


def write_list(name, command):
    with open(name, "wb") as file:  # noqa: PTH123
        subprocess.run([*command.split(), *FILES], stdout=file, check=True)


def found(cli, path=".", *options):
    report = cli("check", path, *options, "--format", "json").json
    return [(one["code"], one["message"]) for one in report["findings"] if one["severity"] != "note"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("MD5SUMS", "md5sum"),
        ("checklist.chk", "md5sum -b"),
        ("release.txt", "sha1sum --tag"),
        ("SHA512SUMS", "sha512sum"),
        ("B2SUMS", "b2sum"),
        ("digests", "b2sum --tag"),
        ("files.sha256", "sha256sum"),
    ],
)
def test_each_list_is_verified(results, cli, name, command):
    write_list(name, command)
    assert found(cli) == []
    assert ("tampering" in cli("check", ".", "-v").out) == command.startswith(("md5", "sha1"))
    (results / "new.csv").write_text("id,score\n")
    assert found(cli) == [("manifest.changed.file", "results/new.csv has changed since it was sealed")]


def test_a_list_in_a_subfolder_and_a_digest_alone(results, cli):
    old, new = (hashlib.md5((results / name).read_bytes()).hexdigest() for name in ("old.csv", "new.csv"))
    (results / "checklist.chk").write_text(f"{old.upper()} *old.csv\r\n", encoding="utf-8-sig")
    (results / "new.csv.md5").write_text(new + "\n")
    assert found(cli) == []
    (results / "new.csv.md5").write_text(old)
    assert [code for code, _ in found(cli)] == ["manifest.changed.file"]


@pytest.mark.parametrize(("name", "command"), [("SHA256SUMS", "sha256sum"), ("MD5SUMS", "md5sum")])
def test_the_cause_is_named(results, cli, name, command):
    old, new = results / "old.csv", results / "new.csv"
    old.write_bytes(old.read_bytes().replace(b"\r\n", b"\n"))
    new.write_bytes(new.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    write_list(name, command)
    original = new.read_bytes()
    for content, cause in ((original.replace(b"\r", b""), "are LF and were CRLF"), (LFS, "Git LFS pointer")):
        new.write_bytes(content)
        assert [cause in message for _, message in found(cli)] == [True]
    new.write_bytes(original)
    new.rename(results / "new {2}.csv")
    old.write_bytes(old.read_bytes().replace(b"\n", b"\r\n"))
    assert [message for _, message in found(cli)] == [
        "results/new.csv is listed, but has been renamed to results/new {2}.csv",
        "results/old.csv differs only in its line endings, which are CRLF and were LF",
    ]


def test_a_list_as_editors_and_failed_exports_leave_it(results, cli):
    write_list("MD5SUMS", "md5sum")
    listed = results.parent / "MD5SUMS"
    written = listed.read_bytes()
    (results / "new.csv").write_text("id,score\n")
    for ending in (b"\r", b"\r\n", b"  \n\n"):
        listed.write_bytes(written.replace(b"\n", ending))
        assert [code for code, _ in found(cli)] == ["manifest.changed.file"]
    listed.write_text("")
    assert found(cli) == [("manifest.readable.broken", "MD5SUMS is empty: it lists no file")]


def test_results_whose_ids_are_hashes_are_no_list(results, cli):
    (results / "labels.txt").write_text("".join(f"{number:032x} cat\n" for number in range(9)))
    write_list("MD5SUMS", "md5sum")
    assert found(cli) == [("manifest.unlisted.other", "results/labels.txt is not listed")]


def test_a_bag(results, cli, tmp_path):
    (results / ".DS_Store").write_text("litter")
    (results / "MD5SUMS").write_text("0" * 32 + "  old.csv\n")  # only content
    bagit.make_bag(str(results), checksums=["md5", "sha512"])
    assert found(cli, shutil.make_archive(tmp_path / "sent", "gztar", tmp_path, "results")) == []
    (results / "data/extra.csv").write_text("x")
    (results / "bag-info.txt").write_text("Source-Organization: another\n")
    (results / "data/old.csv").unlink()
    assert not bagit.Bag(str(results)).is_valid()
    assert [message for _, message in found(cli, results)] == [
        "data/old.csv is listed, but is missing",
        "bag-info.txt has changed since it was sealed",
        "data/extra.csv is in the bag, but not listed",
    ]


def test_a_bag_that_holds_a_package(example, cli, tmp_path):
    bagit.make_bag(str(example), checksums=["sha1"])
    assert cli("check", example, "--data", tmp_path / "data").code == 0
    (example / "tagmanifest-sha1.txt").unlink()
    listed = example / "manifest-sha1.txt"
    listed.write_text("0" * 40 + listed.read_text()[40:])
    assert [code for code, _ in found(cli, example, "--data", tmp_path / "data")] == ["manifest.changed.sums"]


def test_a_list_of_files_that_lie_elsewhere_fails_nothing(example, cli):
    (example / "manifest.json").unlink()
    (example / "SHA256SUMS").unlink(missing_ok=True)
    (example / "checksums.txt").write_text("a" * 32 + "  ../../downloads/images.tar\n")
    codes = {code for code, _ in found(cli, example)}
    assert "manifest.changed.absent" in codes
    assert not codes & {"manifest.missing.file", "manifest.outside.path"}

import gzip
import io
import shutil
import stat
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from glyphaudit.model import ReadError, UsageError
from glyphaudit.storage import limits
from glyphaudit.storage.archive import unpack

pytestmark = pytest.mark.filterwarnings("ignore:Duplicate name")


def zipped(names, content=b"text", **attributes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            info = zipfile.ZipInfo(name)
            for key, value in attributes.items():
                setattr(info, key, value)
            archive.writestr(info, content)
    return "package.zip", buffer.getvalue()


def tarred(names, content=b"text", **attributes):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name in names:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            for key, value in attributes.items():
                setattr(info, key, value)
            archive.addfile(info, io.BytesIO(content))
    return "package.tar.gz", gzip.compress(buffer.getvalue())


@pytest.fixture
def opened(tmp_path):
    """Unpacks deep inside the test's folder, so that an escape would still land within it."""
    target = tmp_path / "a" / "b" / "target"
    target.mkdir(parents=True)

    def run(name, data):
        (tmp_path / name).write_bytes(data)
        try:
            unpack(tmp_path / name, target)
        finally:
            assert [p.name for p in tmp_path.rglob("*") if p.is_file() and target not in p.parents] == [name]
        return target

    return run


@pytest.mark.parametrize("form", ["zip", "gztar", "tar"])
def test_a_package_with_its_data_beside_it_opens(cli, example, tmp_path_factory, form):
    archive = shutil.make_archive(tmp_path_factory.mktemp("inbox") / "sent", form, example.parent)
    assert cli("check", archive, "--fail-on", "warning").code == 0


@pytest.mark.parametrize("make", [zipped, tarred])
@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["../out"], "leads out of the package"),
        (["in/../../out"], "leads out of the package"),
        (["..\\out"], "leads out of the package"),
        (["{tmp}/out"], "leads out of the package"),
        (["C:\\out"], "leads out of the package"),
        (["same", "same"], "twice"),
        (["in/same", "./in\\same"], "twice"),
        (["both", "both/below"], "as a file and as a folder"),
        (["both/below", "both"], "as a file and as a folder"),
        (["d/" * 200 + "deep"], "levels of folders"),
    ],
)
def test_bad_names_are_refused(opened, tmp_path, make, names, words):
    with pytest.raises(ReadError, match=words):
        opened(*make([name.format(tmp=tmp_path) for name in names]))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE])
def test_tar_links_and_devices_are_refused(opened, kind):
    with pytest.raises(ReadError, match="link or a device"):
        opened(*tarred(["entry"], b"", type=kind, linkname="../out"))


def test_zip_links_and_unbounded_methods_are_refused(opened):
    with pytest.raises(ReadError, match="link or a device"):
        opened(*zipped(["entry"], external_attr=stat.S_IFLNK << 16))
    with pytest.raises(ReadError, match="another method"):
        opened(*zipped(["entry"], compress_type=zipfile.ZIP_BZIP2))


def test_an_encrypted_zip_is_refused(opened):
    name, data = zipped(["entry"])
    flags = data.index(b"PK\x01\x02") + 8
    with pytest.raises(ReadError, match="is encrypted"):
        opened(name, data[:flags] + b"\x01" + data[flags + 1 :])


@pytest.mark.parametrize("make", [zipped, tarred])
@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("ARCHIVE_BYTES", 9, "once expanded"),
        ("ARCHIVE_ENTRIES", 2, "entries"),
        ("ARCHIVE_RATIO", 0, "expanded"),
    ],
)
def test_expansion_past_a_limit_is_refused(opened, monkeypatch, make, limit, value, words):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ReadError, match=f"past a limit.*{words}"):
        opened(*make("abc", bytes(2**19)))


def test_a_huge_tar_header_is_refused(opened):
    with pytest.raises(ReadError, match="a header"):
        opened(*tarred(["entry"], pax_headers={"comment": "x" * 2**21}))


@pytest.mark.parametrize("make", [zipped, tarred])
@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[: len(d) // 2], lambda d: d[:-6], lambda d: d[::-1]]
)
def test_a_damaged_archive_is_refused(opened, make, damage):
    name, data = make(["entry"])
    with pytest.raises(ReadError, match="damaged or cut off"):
        opened(name, damage(data))


def test_utf8_names_are_read_without_their_flag(opened):
    name, data = zipped(["XX.txt"])
    assert (opened(name, data.replace(b"XX", "é".encode())) / "é.txt").is_file()


def test_a_full_disk_is_not_the_packages_fault(opened, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(UsageError, match="no room"):
        opened(*zipped(["large"], bytes(2**21)))


def test_a_refusal_is_one_error_finding(cli, tmp_path):
    name, data = zipped(["manifest.json", "../out"])
    (tmp_path / name).write_bytes(data)
    outcome = cli("check", tmp_path / name, "--format", "json")
    assert (outcome.code, [f["rule"] for f in outcome.json["findings"]]) == (1, ["manifest.readable"])

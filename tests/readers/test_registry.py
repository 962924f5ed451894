"""A format is one file, in this package or in another."""

import subprocess
import sys

import pandas as pd
import pytest
from tables import means

from glyphaudit.model.plugins import plugins, recording_plugins
from glyphaudit.readers import registry
from glyphaudit.readers.registry import read_table
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files

PLUGIN = """
from glyphaudit.readers.registry import Reader
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

def read(file):
    ids, scores = zip(*(line.split("=") for line in file.data.decode().splitlines()[1:]))
    return [Table.of({"id": Texts(ids), "score": Texts(scores)})]

READER = Reader("pairs", (".pairs", ".txt"), read, matches=lambda file: file.data.startswith(b"PAIRS"))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        info = tmp_path / "site/pairs_format-1.2.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Name: pairs-format\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text("[glyphaudit.readers]\npairs = pairs_format:READER\n")
        (tmp_path / "site/pairs_format.py").write_text(source)
        (tmp_path / "a.pairs").write_text("PAIRS\nx=1\ny=0.5")
        monkeypatch.syspath_prepend(tmp_path / "site")
        plugins.cache_clear()

    yield install
    sys.modules.pop("pairs_format", None)
    plugins.cache_clear()


def test_a_plugin_adds_a_format(tmp_path, install, compare):
    install(PLUGIN)
    assert means(compare(tmp_path / "a.pairs")) == {("a", "score"): 0.75}


def test_only_a_plugin_that_read_a_file_is_recorded(tmp_path, install):
    install(PLUGIN)
    (tmp_path / "b.txt").write_text("id,score\nx,1\n")
    files = Files(tmp_path, Threads())
    with recording_plugins() as used:
        assert (len(read_table(files, "b.txt")), used) == (1, [])
        assert (len(read_table(files, "a.pairs")), used) == (2, ["pairs (pairs-format 1.2)"])
    assert files.used == {"a.pairs", "b.txt"}


@pytest.mark.parametrize(
    ("source", "words"), [("import absent_module", "pairs-format 1.2"), ("READER = 1", "pairs is not a")]
)
def test_a_broken_plugin_is_named(tmp_path, install, cli, source, words):
    install(source)
    outcome = cli("compare", tmp_path / "a.pairs")
    assert (outcome.code, words in " ".join(outcome.err.split())) == (2, True)


def test_a_small_audit_does_not_import_pandas(tmp_path):
    frame = pd.DataFrame(
        {"id": list("wxyz"), "site": list("ppqq"), "label": [0, 1] * 2, "pred": [0, 1, 1, 1]}
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.assign(pred=1).to_parquet(tmp_path / "b.parquet")
    frame.assign(pred=0).to_json(tmp_path / "c.jsonl", orient="records", lines=True)
    command = [sys.executable, "-X", "importtime", "-c", "from glyphaudit.cli import main; main()", "compare"]
    arguments = ["a.csv", "b.parquet", "c.jsonl", "--by", "site"]
    result = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)
    imported = result.stderr.split()
    assert ("0.75" in result.stdout, "pyarrow" in imported, "pandas" in imported) == (True, True, False)


def test_each_built_in_reader_is_listed_with_its_own_suffixes():
    assert {entry: registry.built_in(entry).suffixes for entry in registry.BUILT_IN} == registry.BUILT_IN

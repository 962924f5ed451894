"""A plug-in that calls sys.exit() does not choose the audit's exit code."""

import os
import subprocess
import sys

import pytest

READER = """
import sys
from glyphaudit.readers.registry import Reader
READER = Reader("quits", (".quits",), lambda file: sys.exit(0))
"""
IN_PYTHON = """
import glyphaudit
try:
    glyphaudit.compare("a.quits")
except glyphaudit.UsageError as error:
    raise SystemExit(str(error))
"""


@pytest.mark.parametrize("source", ["import sys; sys.exit()", READER], ids=["loading", "reading"])
def test_it_is_named_and_nothing_passes(tmp_path, source):
    (info := tmp_path / "quits-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: quits\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[glyphaudit.readers]\nquits = quits:READER\n")
    (tmp_path / "quits.py").write_text(source)
    (tmp_path / "a.quits").write_text("?")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    for words, code in ((["-m", "glyphaudit", "compare", "a.quits"], 2), (["-c", IN_PYTHON], 1)):
        done = subprocess.run([sys.executable, *words], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (done.returncode, "The plug-in" in done.stderr) == (code, True), done.stderr

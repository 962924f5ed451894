import os
import re
import subprocess
import sys

import pytest

from glyphaudit.cli import COMMANDS


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_help_shows_no_python_type(cli, command):
    shown = cli(*command, "--help").out
    assert "Usage: glyphaudit" in shown
    assert not re.findall(r"<[\w\[\]|]+>|\{[A-Z]+\}", shown)


def test_help_into_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "glyphaudit", "--help"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_help_describes_the_arguments(cli):
    assert "OLD: The earlier package." in cli("diff", "--help").out

"""An audit imports only what its input needs, and can be stopped while it does."""

import signal
import subprocess
import sys

import pytest

COMMAND = (
    "import sys; from glyphaudit.cli import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
)


def loaded_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_a_small_comparison_loads_nothing_for_other_kinds_of_result(tmp_path):
    for name, gain in (("a", 0), ("b", 0.1)):
        rows = (f"s{row},{row * (7 if gain else 11) % 31 / 40 + gain}\n" for row in range(40))
        (tmp_path / f"{name}.csv").write_text("id,dice\n" + "".join(rows))
    loaded = loaded_by("compare", str(tmp_path / "a.csv"), str(tmp_path / "b.csv"), "--claim", "b beats a")
    assert "glyphaudit.analysis.judging" in loaded
    assert not loaded & {"pandas", "scipy.stats", "markdown_it", "jinja2", "yaml", "textual"}
    unneeded = (
        "evidence.gather",
        "predictions.chance",
        "predictions.detections.matching",
        "predictions.masks.counting",
        "readers.lmeval.samples",
        "tracing",
    )
    assert not loaded & {f"glyphaudit.{name}" for name in unneeded}


SIGNAL_IN_FINALISER = """
import signal, sys, time
import glyphaudit.cli.app
class Finalised:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))
def work(arguments):
    Finalised()
    for _ in range(2000):
        time.sleep(0.01)
    return 0
glyphaudit.cli.app.exit_code_of = work
glyphaudit.cli.main()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_arrives_in_a_finaliser_still_stops_the_command(number):
    done = subprocess.run(
        [sys.executable, "-c", SIGNAL_IN_FINALISER, str(int(number))],
        capture_output=True,
        check=False,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (128 + number, b"")

"""The command line. This module imports next to nothing, so that Ctrl-C is handled from the start."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glyphaudit.model import Request

COMMANDS = (
    "check",
    "demo",
    "compare",
    "seeds",
    "trace",
    "review",
    "init",
    "report",
    "pack",
    "diff",
    "explain",
    "schema",
    "lab",
)
"""The commands. `check` is the function `check` in cli/check.py, and so on."""
_STOP_SIGNALS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code."""
    try:
        from glyphaudit.cli.app import exit_code_of

        return exit_code_of(arguments)
    except KeyboardInterrupt:
        return 130


def request_of(arguments: Sequence[str]) -> "Request":
    """The request that `check`, `compare`, `seeds` or `trace` would run with these arguments.

    The workbench builds its audits with this, so the command that it shows is the one that it ran.
    """
    from glyphaudit.cli.app import job_of

    return job_of(arguments).request


def _stop(number: int, _: object) -> None:
    """Unwind as Ctrl-C does, so that partial and temporary files are removed."""
    for one in _STOP_SIGNALS:
        signal.signal(one, signal.SIG_IGN)  # a closing terminal signals twice, which would cut that short
    sys.exit(128 + number)


def _repeat_lost_signal(lost: "sys.UnraisableHookArgs") -> None:
    """Send a signal again if it arrived in a finaliser, where Python prints its exception and carries on.

    Every import ends in such a finaliser, so this happens most during start-up.
    """
    from threading import Timer

    error = lost.exc_value
    if isinstance(error, KeyboardInterrupt):
        number = int(signal.SIGINT)
    elif isinstance(error, SystemExit) and error.code in [128 + one for one in _STOP_SIGNALS]:
        number = int(error.code or 0) - 128
        signal.signal(number, _stop)
    else:
        sys.__unraisablehook__(lost)
        return
    Timer(0.01, signal.raise_signal, [number]).start()  # sent at once, it would be lost in this function


def main() -> None:
    for one in _STOP_SIGNALS:
        if signal.getsignal(one) != signal.SIG_IGN:  # nohup has asked us to carry on
            signal.signal(one, _stop)
    sys.unraisablehook = _repeat_lost_signal
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # an audit multiplies only small matrices
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so that NumPy reuses what Arrow frees
    sys.exit(run(sys.argv[1:]))

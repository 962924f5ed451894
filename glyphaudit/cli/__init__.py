"""The command line. Each command imports its heavy libraries only when it runs."""

import atexit
import gc
import os
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from glyphaudit import __version__
from glyphaudit.cli.session import Job
from glyphaudit.model import Question, Request, UsageError
from glyphaudit.model.options import answers
from glyphaudit.model.words import visible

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
"""Each is the command of that name in the module of that name."""
_STOP_SIGNALS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]


_SETTINGS: dict[str, Any] = {"help_option_names": ["-h", "--help"], "max_content_width": 110}


def _command(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"glyphaudit.cli.{name}"), name)
    return command


class _Overview(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name)


@click.group(cls=_Overview, epilog="Exit codes: 0 pass, 1 fail, 2 the audit could not run, 3 unproven.")
@click.version_option(__version__, message="glyphaudit %(version)s", help="Print the version.")
def _overview() -> None:
    """Do these files support this sentence?

    With no command, `glyphaudit [PATH]` is `glyphaudit check [PATH]`: it opens a package, or a folder of
    plain results.
    """


def _refuse_repeats(command: click.Command, words: Sequence[str]) -> None:
    """An option that takes one value would otherwise keep the last that it is given."""
    _, _, given = command.make_parser(click.Context(command, resilient_parsing=True)).parse_args(list(words))
    for option, times in Counter(given).items():
        is_switch = isinstance(option, click.Option) and option.is_flag and not option.secondary_opts
        if times > 1 and not (option.multiple or is_switch):
            names = "/".join(option.opts + option.secondary_opts)
            raise UsageError(f"{names} is given {times} times. Give it once.")


def _invoke(name: str, words: Sequence[str], **settings: Any) -> Job | int | None:
    """Not through click's `main`, which would turn some errors into exit code 1. That means a finding."""
    command = _command(name)
    with command.make_context(f"glyphaudit {name}", list(words), **settings) as context:
        _refuse_repeats(command, words)
        outcome: Job | int | None = command.invoke(context)
    return outcome


def request_of(arguments: Sequence[str]) -> Request:
    """The audit that `compare`, `seeds` or `trace` would run with these words, so that the command which
    the workbench shows is the one that it runs.
    """
    try:
        job = _invoke(arguments[0], arguments[1:], help_option_names=[])
    except click.UsageError as error:
        raise UsageError(error.format_message()) from error
    assert isinstance(job, Job)
    if job.display.format or job.display.output or job.display.review or job.tui:
        raise UsageError("--format, --output, --review and --tui have no effect here.")
    return job.request


def _perform(arguments: list[str]) -> int:
    try:
        if arguments[0] not in COMMANDS:
            _overview.make_context("glyphaudit", arguments, **_SETTINGS)  # prints the help or the version
        outcome = _invoke(arguments[0], arguments[1:], **_SETTINGS)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.UsageError as error:
        error.show()
        return 2
    return outcome.perform(arguments) if isinstance(outcome, Job) else outcome or 0


def _complain(message: str) -> None:
    print(f"glyphaudit: {visible(message)}", file=sys.stderr)


def run(arguments: list[str]) -> int:
    """The exit code. A bug of ours is 2, so that no crash can pass for a finding."""
    if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help", "--version"):
        arguments = ["check", *arguments]
    try:
        return _perform(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    except Question as question:
        _complain(str(question))
        for command in answers(arguments, question) if arguments[0] in ("compare", "seeds", "init") else ():
            print(f"  {visible(command)}", file=sys.stderr)
    except UsageError as error:
        _complain(str(error))
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        _complain("There is not enough memory for these files.")
    except OSError as error:
        _complain(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except Exception as error:
        if os.environ.get("GLYPHAUDIT_DEBUG"):
            raise
        _complain(
            f"This is a bug of ours, and nothing was decided: {error!r}. GLYPHAUDIT_DEBUG=1 shows where."
        )
    return 2


def _leave(codes: list[int]) -> None:
    """End without freeing the audit object by object, which takes a tenth of a large run."""
    if codes:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(codes[0])


def _stop(number: int, _: object) -> None:
    """Unwind as Ctrl-C does, so that partial and temporary files are removed."""
    for one in _STOP_SIGNALS:
        signal.signal(one, signal.SIG_IGN)  # a closing terminal signals twice, which would cut that short
    sys.exit(128 + number)


def main() -> None:
    for one in _STOP_SIGNALS:
        if signal.getsignal(one) != signal.SIG_IGN:  # nohup has asked us to carry on
            signal.signal(one, _stop)
    # An audit makes few cycles and multiplies only small matrices: the defaults would cost it time.
    gc.set_threshold(200_000, 20, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so that NumPy reuses what Arrow frees
    codes: list[int] = []
    atexit.register(_leave, codes)  # registered first, so it runs after every other clean-up
    codes.append(run(sys.argv[1:]))
    sys.exit(codes[0])

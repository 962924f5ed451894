"""The command line. Each command imports its heavy libraries only when it runs."""

import atexit
import gc
import io
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import wraps
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from glyphaudit import __version__
from glyphaudit.model import Question, Request, UsageError
from glyphaudit.model.options import answers
from glyphaudit.model.words import visible

if TYPE_CHECKING:
    from glyphaudit.cli.session import Job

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
"""Each is the function of that name in the module of that name."""
_STOP_SIGNALS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]


def _guarded(command: Callable[..., "Job | None"], take: Callable[["Job"], None]) -> Callable[..., None]:
    """Hands on the job that a command returns. typer would turn the errors into 1, which means a finding."""

    @wraps(command)
    def guarded(**arguments: object) -> None:
        try:
            if job := command(**arguments):
                take(job)
        except (EOFError, BrokenPipeError) as error:
            raise RuntimeError(repr(error)) from error

    return guarded


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An option that takes one value would otherwise keep the last that it is given."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            repeatable = option.multiple or (getattr(option, "is_flag", False) and not option.secondary_opts)
            if times > 1 and not repeatable:
                raise UsageError(
                    f"{'/'.join(option.opts + option.secondary_opts)} is given {times} times. Give it once."
                )
        return super().parse_args(ctx, args)


def _version(asked: bool) -> None:
    if asked:
        print(f"glyphaudit {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Do these files support this sentence?

    With no command, `glyphaudit [PATH]` is `glyphaudit check [PATH]`: it opens a package, or a folder of
    plain results.
    """


def _app(commands: Sequence[str], take: Callable[["Job"], None]) -> typer.Typer:
    """Only the command that will run is built, since typer spends milliseconds on each option."""
    app = typer.Typer(
        callback=_options,
        epilog="Exit codes: 0 pass, 1 fail, 2 the audit could not run, 3 unproven.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in commands:
        command = getattr(import_module(f"glyphaudit.cli.{name}"), name)
        app.command(name, cls=_Command)(_guarded(command, take))
    return app


def request_of(arguments: Sequence[str]) -> Request:
    """The audit that `compare`, `seeds` or `trace` would run with these words, so that the command which
    the workbench shows is the one that it runs.
    """
    jobs: list[Job] = []
    with suppress(SystemExit), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        _app(arguments[:1], jobs.append)(list(arguments), prog_name="glyphaudit")
    if not jobs:
        raise UsageError(
            said.getvalue().rpartition("Error: ")[2].strip() or "These options ask for no audit."
        )
    if jobs[0].form or jobs[0].output or jobs[0].review or jobs[0].tui:
        raise UsageError("--format, --output, --review and --tui have no effect here.")
    return jobs[0].request


def _complain(message: str) -> None:
    print(f"glyphaudit: {visible(message)}", file=sys.stderr)


def run(arguments: list[str]) -> int:
    """The exit code. A bug of ours is 2, so that no crash can pass for a finding."""
    if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help", "--version"):
        arguments = ["check", *arguments]
    try:
        commands = arguments[:1] if arguments[0] in COMMANDS else COMMANDS
        _app(commands, lambda job: job.perform(arguments))(arguments, prog_name="glyphaudit")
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

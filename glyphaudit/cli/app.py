"""The Typer application, and the exit code of each way in which a command can end."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from glyphaudit import __version__
from glyphaudit.cli import COMMANDS
from glyphaudit.cli.groups import with_groups
from glyphaudit.cli.options import NO_VALUE, switch
from glyphaudit.cli.session import Job
from glyphaudit.model import Question, UsageError
from glyphaudit.model.command_line import answers
from glyphaudit.model.events import PlanQuestion
from glyphaudit.model.locations import without_credentials
from glyphaudit.model.plugins import is_signal
from glyphaudit.model.words import visible

_HELP = ("-h", "--help")


def _without_type(help_option: TyperOption | None) -> TyperOption | None:
    """Typer's own --help option, changed so that the help does not list it as taking a `<bool>`."""
    if help_option:
        help_option.metavar = NO_VALUE
    return help_option


class _Overview(TyperGroup):
    def get_help_option(self, ctx: Any) -> TyperOption | None:
        return _without_type(super().get_help_option(ctx))


class _Command(TyperCommand):
    """A command whose help shows no Python types, and which takes an option with one value only once."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        # Typer's panel of arguments always shows their types, so they are described after the summary.
        summary, *details = (self.help or "").split("\n\n")
        arguments = [f"{one.metavar}: {one.help}" for one in self.params if isinstance(one, TyperArgument)]
        self.help = "\n\n".join([summary, *arguments, *details])

    def get_help_option(self, ctx: Any) -> TyperOption | None:
        return _without_type(super().get_help_option(ctx))

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        # Typer writes a required argument as {FILES}, which reads as a choice.
        return [piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Of two values for one option, Typer would silently keep the last.
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, TyperOption) and not option.multiple:
                is_switch = option.is_flag and not option.secondary_opts
                if not is_switch:
                    names = "/".join(option.opts + option.secondary_opts)
                    raise UsageError(f"{names} is given {times} times. Give it once.")
        return super().parse_args(ctx, args)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"glyphaudit {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, switch("--version", "Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Test whether a model's result files support a claim, such as "B beats A in dice".

    Start with `glyphaudit demo`, or with `glyphaudit compare a.csv b.csv --claim "b beats a"` on files of
    your own. `glyphaudit PATH` is short for `glyphaudit check PATH`.
    """


def _application(first_word: str) -> typer.Typer:
    """The application with only the command that is asked for, or with all of them for the overview."""
    app = typer.Typer(
        cls=_Overview,
        callback=_overview,
        add_completion=False,
        rich_markup_mode="markdown",
        epilog="Exit codes: 0 pass, 1 fail, 2 the audit could not run, 3 unproven (nothing is wrong, but the "
        "evidence is not enough).",
    )
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        function = getattr(import_module(f"glyphaudit.cli.{name}"), name)
        app.command(name, cls=_Command)(with_groups(function))
    return app


def _invoke(arguments: Sequence[str], help_options: Sequence[str]) -> Job | int | None:
    """Parse the arguments, call the command, and return what it returns.

    Calling the Typer application itself would turn some crashes into exit code 1, which means a finding.
    """
    group = typer.main.get_command(_application(arguments[0]))
    with group.make_context("glyphaudit", list(arguments), help_option_names=list(help_options)) as context:
        outcome: Job | int | None = group.invoke(context)
    return outcome


def job_of(arguments: Sequence[str]) -> Job:
    """The audit that a command line in the workbench asks for. It is not run."""
    try:
        job = _invoke(arguments, help_options=())
    except typer.TyperException as error:
        raise UsageError(error.format_message()) from error
    assert isinstance(job, Job)
    if job.display.format or job.display.output or job.display.review or "--tui" in arguments:
        raise UsageError("--format, --output, --review and --tui have no effect here.")
    return job


def _complain(message: str) -> None:
    print(f"glyphaudit: {visible(without_credentials(message))}", file=sys.stderr)


def _ask(question: Question, arguments: list[str]) -> None:
    _complain(question.lines[0])
    for line in question.lines[1:]:
        print(visible(without_credentials(line)), file=sys.stderr)
    if arguments[0] in ("check", "compare", "seeds", "init") and not isinstance(question, PlanQuestion):
        for command in answers(list(map(without_credentials, arguments)), question):
            print(f"  {visible(command)}", file=sys.stderr)


def exit_code_of(arguments: list[str]) -> int:
    """Run a command line, and return its exit code. A crash gives 2, so that it cannot pass for a finding."""
    if not arguments or arguments[0] not in (*COMMANDS, *_HELP, "--version"):
        arguments = ["check", *arguments]
    try:
        outcome = _invoke(arguments, _HELP)
        return outcome.perform(arguments) if isinstance(outcome, Job) else outcome or 0
    except typer.Exit as stop:
        return stop.exit_code
    except SystemExit as stop:
        if is_signal(stop):
            raise
        if isinstance(stop.__context__, BrokenPipeError) and not set(_HELP).isdisjoint(arguments):
            return 0  # how Rich ends `--help | head`
        _complain("A library or a plug-in ended the program early, so nothing was decided.")
    except typer.TyperException as error:
        _complain(error.format_message())
        print(f"`glyphaudit {arguments[0]} --help` lists the options.", file=sys.stderr)
    except Question as question:
        _ask(question, arguments)
    except UsageError as error:
        _complain(str(error))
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

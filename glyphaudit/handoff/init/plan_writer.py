"""Write a plan for a folder, and try it."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import tomli_w

from glyphaudit.delivery_format.plans import builtin_text, plan_for_artifacts
from glyphaudit.engine import run
from glyphaudit.handoff.init.plan_text import InitOptions, choose_baseline, claim_entries, plan_text
from glyphaudit.handoff.init.survey import survey
from glyphaudit.model import Question, Report, Request, UsageError, parse_relation
from glyphaudit.model.options import flag
from glyphaudit.storage import atomic
from glyphaudit.storage.locate import MARKERS
from glyphaudit.storage.roles import PLAN


@dataclass(frozen=True)
class WrittenPlan:
    files: dict[str, str]
    """What each file is taken to be."""
    next_steps: list[str]


def write_plan(folder: Path, options: InitOptions, force: bool) -> WrittenPlan:
    """Where the files leave a choice that an option can make, this raises the Question and writes nothing."""
    target = folder / PLAN
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if target.exists() and not force:
        raise UsageError(f"{target} exists. Edit it, or replace it with --force.")
    if {"higher_is_better", "lower_is_better"} <= options.given.keys():
        raise UsageError("Give either --higher-is-better or --lower-is-better.")
    for claim in options.claims:
        parse_relation(claim)
    files, content = _for_delivery(folder, options) or _for_results(folder, options)
    old, backup = target.read_bytes() if target.exists() else None, None
    if old is not None and old != content.encode():
        atomic.write(backup := atomic.backup_path(target), old)

    def undo() -> None:
        if backup:
            backup.replace(target)
        elif old is None:
            target.unlink()

    atomic.write(target, content.encode())
    try:
        steps = _next_steps(run(Request(path=folder, sealed=False)).report, folder)
    except UsageError as error:
        if question := _answerable(error, options):
            undo()
            raise question from None
        steps = [f"It leaves a choice to you: {error}"]
    except (KeyboardInterrupt, SystemExit):
        undo()
        raise
    return WrittenPlan(files, [f"The old plan is kept in {backup}.", *steps] if backup else steps)


def _answerable(error: UsageError, options: InitOptions) -> Question | None:
    """The engine words a question for the plan. Its cause is the same question, worded for the shell."""
    question, keys = error.__cause__, {"baseline", "metric", *options.keys}
    if not isinstance(question, Question) or not question.choices:
        return None
    # An answer that was given already did not reach the file that is asked about.
    is_open = all(one.keys() <= keys and not one.items() <= options.given.items() for one in question.choices)
    return question if is_open else None


def _for_delivery(folder: Path, options: InitOptions) -> tuple[dict[str, str], str] | None:
    """The files and the plan of a delivery in format 1.1, which fixes what its files mean."""
    if (folder / MARKERS[-1]).exists():
        files = {MARKERS[-1]: "a delivery in format 1.1, so the plan starts from the built-in one"}
        content, baseline = builtin_text().partition("\n")[2], options.baseline or "corrupt"
    else:
        paths = (p for p in sorted(folder.glob("artifacts/*.json")) if b'"mask_file"' in p.read_bytes())
        own = plan_for_artifacts(path.relative_to(folder).as_posix() for path in paths)
        if not own.variants:
            return None
        files = {str(v.path): f'the variant "{v.name}", in format 1.1' for v in own.variants}
        content = tomli_w.dumps(msgspec.to_builtins(own))
        baseline = choose_baseline([variant.name or "" for variant in own.variants], options) or ""
    if options.given:
        raise UsageError(f"{flag(min(options.given))} has no effect on a delivery in format 1.1.")
    return files, content + claim_entries(replace(options, metric=options.metric or "mask_iou"), baseline)


def _for_results(folder: Path, options: InitOptions) -> tuple[dict[str, str], str]:
    if inner := [path.parents[1] for path in folder.glob(f"*/{MARKERS[-1]}")]:
        raise UsageError(
            f"{inner[0]} is a delivery of its own. Run `glyphaudit check {inner[0]}`, or init that folder."
        )
    found = survey(folder)
    if not (found.variants or found.seeds or found.runs):
        raise UsageError(
            f"{folder} holds no results that glyphaudit reads: tables, arrays, masks, "
            "or evaluation or training logs."
        )
    content = plan_text(found, folder, options)
    return found.files, content


def _next_steps(report: Report, folder: Path) -> list[str]:
    steps = [f"Inferred: {'; '.join(report.inferred)}."] if report.inferred else []
    steps.append(f"A trial audit gives {report.status.upper()}: {report.summary}.")
    if any(finding.rule == "pairing.rows" for finding in report.findings):
        steps.append(
            f"If a file above is not a variant's results, delete its [[variants]] entry from {PLAN}."
        )
    claim = "" if report.claims else "Add your claim to it. "
    sealing = f"`glyphaudit report {folder}` and `glyphaudit pack {folder}`"
    return [*steps, f"{claim}Next: `glyphaudit check {folder}`, or {sealing}."]

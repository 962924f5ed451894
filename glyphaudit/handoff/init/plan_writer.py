"""Write a plan for a folder, and try it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from glyphaudit.api import compare_request
from glyphaudit.delivery_format.plans import builtin_text, plan_for_artifacts
from glyphaudit.engine import run
from glyphaudit.handoff.init.plan_text import plan_text
from glyphaudit.meaning import baseline
from glyphaudit.model import Question, Report, Request, UsageError
from glyphaudit.model.options import flag
from glyphaudit.model.plan import names
from glyphaudit.model.sentence import parse_sentence
from glyphaudit.model.words import listing
from glyphaudit.storage import atomic
from glyphaudit.storage.files import walk
from glyphaudit.storage.locate import MARKERS
from glyphaudit.storage.roles import PLAN, kind_of

_TABLE_RULE = re.compile(rb"\|\s*:?-+:?\s*\|")
_NOT_A_REPORT = re.compile(r"(?i)(.*/)?(readme|licen[cs]e|source|changelog|contributing|notice)[^/]*")


def write_plan(folder: Path, options: Mapping[str, Any], force: bool) -> list[str]:
    """The lines that tell what was written. Where the files leave a choice, it asks and writes nothing."""
    target = folder / PLAN
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if target.exists() and not force:
        raise UsageError(f"{target} exists. Edit it, or replace it with --force.")
    options = {key: value for key, value in options.items() if value not in (None, False)}
    content = _for_delivery(folder, options) or _for_results(folder, options)
    old, backup = target.read_bytes() if target.exists() else None, None
    if old is not None and old != content.encode():
        atomic.write(backup := atomic.backup_path(target), old)
    atomic.write(target, content.encode())
    try:
        steps = _next_steps(run(Request(path=folder, sealed=False)).report, folder)
    except BaseException:  # also Ctrl-C
        if backup:
            backup.replace(target)
        elif old is None:
            target.unlink()
        raise
    return [*steps, f"The old plan is kept in {backup}."] if backup else steps


def _for_results(folder: Path, options: Mapping[str, Any]) -> str:
    if inner := [path.parents[1] for path in folder.glob(f"*/{MARKERS[-1]}")]:
        raise UsageError(
            f"{inner[0]} is a delivery of its own. Run `glyphaudit check {inner[0]}`, or init that folder."
        )
    return plan_text(run(compare_request([(None, folder)], options)), folder, _report(folder))


def _report(folder: Path) -> str | None:
    """The one Markdown file, or else a README with a table. None where a file's name marks the report."""
    present = [path for path, _ in walk(str(folder))]
    if "report" in map(kind_of, present):
        return None
    pages = [path for path in present if path.lower().endswith(".md") and not kind_of(path)]
    if reports := [path for path in pages if not _NOT_A_REPORT.fullmatch(path)]:
        return reports[0] if len(reports) == 1 else None
    has_table = "README.md" in pages and _TABLE_RULE.search((folder / "README.md").read_bytes())
    return "README.md" if has_table else None


def _for_delivery(folder: Path, options: Mapping[str, Any]) -> str | None:
    """The plan of a delivery in format 1.1, which fixes what its files mean; None for any other folder."""
    if (folder / MARKERS[-1]).exists():
        content, variants = builtin_text().partition("\n")[2], ["corrupt", "clean"]
        first = options.get("baseline", "corrupt")
    else:
        paths = (p for p in sorted(folder.glob("artifacts/*.json")) if b'"mask_file"' in p.read_bytes())
        own = plan_for_artifacts(path.relative_to(folder).as_posix() for path in paths)
        if not own.variants:
            return None
        content, variants = tomli_w.dumps(msgspec.to_builtins(own)), [one.name or "" for one in own.variants]
        first = options.get("baseline") or baseline.named(variants)
    if idle := options.keys() - {"claim", "baseline", "metric"}:
        raise UsageError(f"{flag(min(idle).rstrip('_'))} has no effect on a delivery in format 1.1.")
    for number, claim in enumerate(names(options.get("claim", ())), 1):
        entry = {"id": f"C{number}", "claim": claim}
        if not (sentence := parse_sentence(claim)) and len(variants) > 1:
            entry["baseline"] = first or _ask_for_baseline(variants)
        if not (sentence and sentence.metric):
            entry["metric"] = names(options.get("metric", "mask_iou"))[0]
        content += f"\n[[claims]]\n{tomli_w.dumps(entry)}"
    return content


def _ask_for_baseline(variants: list[str]) -> str:
    raise Question(
        f"Which variant is the claim measured against? Give --baseline with {listing(variants, 40, 'or')}.",
        [{"baseline": name} for name in variants],
    )


def _next_steps(report: Report, folder: Path) -> list[str]:
    read_as = [f"{'Read as' if i == 0 else '':<9}{line}" for i, line in enumerate(report.reading.summary)]
    claim = "" if report.claims else "Add your claim to it. "
    return [
        *read_as,
        "",
        f"Wrote {folder / PLAN}. A trial audit gives {report.status.upper()}: {report.summary}.",
        f"{claim}Next: `glyphaudit check {folder}`, or "
        f"`glyphaudit report {folder}` and `glyphaudit pack {folder}`.",
    ]

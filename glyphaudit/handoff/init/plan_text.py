"""The text of a plan that asks for the same audit as a command line did."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from msgspec import structs

from glyphaudit.engine import Audit
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Plan, Variant, names
from glyphaudit.model.sentence import forms
from glyphaudit.model.words import visible
from glyphaudit.study.load import Study

_PATH_KEYS = ("path", "metadata", "normalise", "recipe")


def plan_text(audit: Audit, folder: Path = Path(), report: str | None = None) -> str:
    """The audit.toml for `folder`, with the reading as a comment. `report` names a written report in it.

    Raises UsageError if a file of the audit lies outside the folder.
    """
    study, reading = audit.evidence.study, audit.report.reading
    document = _within(msgspec.to_builtins(_with_files(study)), folder)
    if report and "report" not in document:
        document["report"] = {"path": report}
    lines = ["# The plan for this folder's audit. Each option of `glyphaudit compare` is a key here too."]
    lines += [
        f"# {'Read as:' if i == 0 else ' ' * 8} {visible(line)}" for i, line in enumerate(reading.summary[1:])
    ]
    lines += _sections(document)
    if "claims" not in document:
        lines += [
            "",
            "# A claim has one of these forms:",
            *(f"#   {visible(form)}" for form in forms(reading.variants, reading.metrics)),
        ]
        lines += ["# [[claims]]", '# claim = "..."']
    return "\n".join([*lines, ""])


def _with_files(study: Study) -> Plan:
    """The given plan, with each variant's own files in place of a folder, and ids for the claims."""
    plan, found = study.written_plan, study.surveyed
    experiment = plan.seeds[0].name if plan.seeds else None  # the folder may hold further tables of seeds
    claims = zip(plan.claims, plan.claim_ids, strict=True)
    plan = structs.replace(
        plan, claims=tuple(structs.replace(one, id=name, seeds=experiment) for one, name in claims)
    )
    if found is None:
        return plan
    samples = structs.replace(plan.samples, metadata=found.samples.metadata, split=found.samples.split)
    first = next((task.baseline for task in study.tasks), None)  # a plan's first variant is its baseline
    variants = tuple(
        _without_folder(spec, study) for spec in sorted(found.variants, key=lambda one: one.name != first)
    )
    return structs.replace(plan, variants=variants, truth=found.truth, samples=samples)


def _without_folder(spec: Variant, study: Study) -> Variant:
    """A whole folder that holds one table is saved as that table, since the plan will lie there too."""
    results = [one.path for one in study.reading.files if one.role == "results"]
    is_whole = spec.path == study.written_plan.variants[0].path and len(study.written_plan.variants) == 1
    return structs.replace(spec, path=results[0]) if is_whole and len(results) == 1 else spec


def _within(value: Any, folder: Path, is_path: bool = False) -> Any:
    """The document with every path taken from the folder."""
    if isinstance(value, dict):
        return {
            key: _within(one, folder, is_path or key in _PATH_KEYS)
            for key, one in value.items()
            if one not in ({}, (), [])
        }
    if isinstance(value, list | tuple):
        return [_within(one, folder, is_path) for one in value]
    if not is_path:
        return value
    relative = os.path.relpath(value, folder)
    if relative.split(os.sep)[0] == ".." or ":" in names(value)[0].partition("/")[0]:  # noqa: PTH206
        raise UsageError(
            f"{value} lies outside {folder}, and a plan can name only files within its folder. "
            "Copy it there, or run init on a folder that holds both."
        )
    return Path(relative).as_posix()


def _sections(document: dict[str, Any]) -> Iterator[str]:
    for name, content in document.items():
        if isinstance(content, dict):
            yield from ("", f"[{name}]", *_keys(content))
        elif isinstance(content, list) and isinstance(content[0], dict):
            for entry in content:
                yield from ("", f"[[{name}]]", *_keys(entry))
        else:
            yield from _keys({name: content})


def _keys(table: dict[str, Any], above: str = "") -> Iterator[str]:
    """A line for each key. A table inside is written as dotted keys, so that it stays under its heading."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _keys(value, f"{key}.")
        else:
            line = tomli_w.dumps({key: value}).strip()
            yield above + re.sub(r"\[\n\s*(.*),\n\]", r"[\1]", line)

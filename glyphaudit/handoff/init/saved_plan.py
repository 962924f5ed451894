"""Keep a command's options as a plan for the working folder."""

import os

import msgspec
import tomli_w
from msgspec.structs import replace

from glyphaudit.model import Report, UsageError
from glyphaudit.model.plan import Plan


def plan_bytes(plan: Plan, report: Report) -> bytes:
    """`report` is the plan's audit. Raises UsageError if a file of it could not be named in a plan."""
    for path in (entry.path for entry in report.files):
        if os.path.isabs(path) or os.path.normpath(path).startswith(f"..{os.sep}"):  # noqa: PTH117
            raise UsageError(
                f"A plan names files by their path within the working folder, and {path} is not so."
            )
    if plan.seeds:  # the folder may hold further tables of seeds
        plan = replace(plan, claims=tuple(replace(one, seeds=plan.seeds[0].name) for one in plan.claims))
    sections = {key: value for key, value in msgspec.to_builtins(plan).items() if value}
    return f"# The plan for this folder's audit.\n{tomli_w.dumps(sections)}".encode()

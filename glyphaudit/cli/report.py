from pathlib import Path

from glyphaudit.cli import options, sending, session
from glyphaudit.model.verdict import errors


def report(folder: options.Folder = Path(), data: options.Data = None, plan: options.PlanFile = None) -> int:
    """Write report.md and the model card from recomputed numbers.

    Run it again to refresh the numbers: your own text is kept. It exits 1 if the files hold errors, a claim
    is refuted, or a number in your own text is wrong.
    """
    from glyphaudit.handoff.report.writer import write_report
    from glyphaudit.handoff.unsealed import unsealed_request

    with sending.refusals(), session.working("writing the report"):
        written = write_report(folder, data, plan, session.audited)
        after = session.audited(unsealed_request(folder, data, plan)).report
    lines = [f"Wrote {path}." for path in written.changed] or ["The report is up to date."]
    lines += [*written.notes, f"{after.status.upper()}: {after.summary}."]
    if wrong := errors(after):
        lines += ["These errors are in your own text or claims, which are never rewritten:"]
        lines += [f"  {finding}" for finding in wrong]
    elif written.sealed and written.changed:
        lines.append(f"The manifest is now out of date. Seal it again: glyphaudit pack {folder} --reseal")
    elif not written.sealed:
        lines.append(f"Add your own text outside the marked blocks, then seal it: glyphaudit pack {folder}")
    sending.say(lines)
    return 1 if wrong else 0

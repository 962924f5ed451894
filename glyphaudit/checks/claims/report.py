"""Does the written report follow from the files?"""

import re

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, note, warning
from glyphaudit.checks.rule import rule
from glyphaudit.model import TracedNumber
from glyphaudit.model.verdict import missing_conditions, unshown_message
from glyphaudit.model.words import count, listing

SECTIONS = {
    "question": r"question|claim|kérdés|állítás",
    "protocol": r"protocol|method|protokoll|módszer",
    "model card reference": r"model ?card|modellkártya",
    "raw table": r"result|raw|eredmény|nyers",
    "condition checklist": r"condition|checklist|feltétel",
    "limitations": r"limit|korlát",
    "extensions not run": r"extension|not run|future work|kiterjesztés",
}
_CONDITIONS = {
    "checkpoint": r"checkpoint",
    "pairing": r"pairing|párosít",
    "selection": r"selection|választás",
    "metric": r"metric|metrika",
    "scope": r"scope|adathatár|érvényesség",
}
_VERIFIED = re.compile(
    r"verified|checked|passed|ok|yes|done|recomputed|recorded|ellenőrzött|igazolt|[✓✔✅]\ufe0f?", re.I
)
_NO_REPORT = "there is no report"


@rule(
    "claims.figures",
    "Stated numbers follow from the files",
    remedy="Correct the number, or name in its label the statistic that it is. "
    'A table about other data says so in its heading: "validation", "subset" or "external". '
    "`glyphaudit report` writes correct numbers.",
    idle="no report or card states a number",
    needs=("variants", "seeds", "documents"),
)
def numbers(facts: Facts) -> Steps:
    """A number that its table's labels or the plan tie to a quantity must equal it at the precision
    written; if not, the finding names each likely cause that would give it. Other numbers are matched by
    value where chance is unlikely, and are wrong where the rest of their row and column point to another
    value. Those that match nothing are listed for the reviewer. Averages, differences, bold marks and row
    labels are checked within their table. Some findings are questions, and the audit does not pass until they
    are answered or waived: a row of results that matches no variant while a variant has no row, and a number
    that its words or its column only suggest to be another value.
    """
    if not facts.traced and not facts.remarks:
        return
    from glyphaudit.tracing import findings
    from glyphaudit.tracing.outcome import Cause

    untraced: dict[str, list[TracedNumber]] = {}
    checked = sum(stated.status != "untraced" for stated, _ in facts.traced)
    yield Outcome(examined=checked)
    for stated, found in facts.traced:
        if stated.status == "wrong":
            if Cause.BEST_SEED not in found.causes or "seeds.best" in facts.study.plan.skip:
                yield Outcome(findings=(findings.wrong_number(stated),))
        elif found.is_unconfirmed:
            continue  # its table has one remark for all such numbers
        elif stated.caution:
            yield Outcome(findings=(findings.doubtful_number(stated),))
        elif stated.status == "untraced" and stated.quantity:
            yield Outcome(waits_for="some numbers rest on results that have an error")
        elif stated.status == "untraced":
            untraced.setdefault(stated.path, []).append(stated)
    yield Outcome(findings=tuple(findings.of_remark(path, remark) for path, remark in facts.remarks))
    for path, listed in untraced.items():
        yield Outcome(reason=None if checked else "no stated number could be traced")
        yield note(
            "claims.figures.untraced",
            f"{path} has {count(len(listed), 'untraced number')}: "
            f"{listing(f'{f.text} (line {f.line})' for f in listed)}",
            path=path,
            line=listed[0].line,
            remedy="They match nothing that was recomputed. Read them yourself, "
            "or say in the plan what each one means.",
        )


@rule(
    "claims.sections",
    "The report has its sections",
    remedy="Add the sections; `glyphaudit report` writes the outline.",
    idle=_NO_REPORT,
    needs=("documents",),
)
def sections(facts: Facts) -> Steps:
    """A report holds the question, protocol, model card reference, raw table, condition checklist,
    limitations and extensions not run. An absent one is a warning.
    """
    if facts.study.origin == "options":
        yield Outcome(reason="only a package's report has a fixed outline")
        return
    for path, document in facts.reports.items():
        expected = [
            name for name in SECTIONS if name != "model card reference" or facts.study.documents.card_paths
        ]
        yield Outcome(examined=len(expected))
        if absent := [
            name
            for name in expected
            if not any(re.search(SECTIONS[name], h, re.I) for h in document.headings)
        ]:
            yield warning(
                "claims.sections.missing", f"{path} has no section for the {listing(absent, 10)}", path=path
            )
    if facts.checkpoint_digests and not facts.reports and not facts.package.kinds["report"]:
        yield warning("claims.sections.no-report", "The package has no report.md")
    cards = facts.study.documents.card_paths
    unread = [path for path in facts.files.present if path.lower().endswith(".md") and path not in cards]
    if unread and not facts.reports and not facts.package.kinds["report"]:
        yield warning(
            "claims.sections.unread",
            f"No report was read, so the numbers in {listing(unread, 3)} are not checked",
            path=unread[0],
            remedy="Name it in the plan: [report] path.",
        )


@rule(
    "claims.checklist",
    'The checklist says "verified" only where something shows it',
    remedy="Add the evidence to the package, or mark the condition as unverified.",
    idle="the report has no checklist",
    needs=("documents", "variants"),
)
def checklist(facts: Facts) -> Steps:
    """A tick in a table is not evidence. A condition that the report calls verified, and that nothing in the
    package shows, is a warning.
    """
    missing = missing_conditions(facts.claims)
    for path, document in facts.reports.items():
        rows = [
            (cells[0].line, cells[0].text)
            for table in document.tables
            for cells in table.rows[1:]
            if any(_VERIFIED.fullmatch(cell.text) for cell in cells[1:])
        ]
        rows += [(line, text) for line, text in document.prose if text.lower().startswith("[x]")]
        ticked = {
            name: line
            for line, label in rows
            for name, words in _CONDITIONS.items()
            if re.search(words, label, re.I)
        }
        yield Outcome(examined=len(ticked))
        if unshown := {name: line for name, line in ticked.items() if name in missing}:
            yield warning(
                "claims.checklist.unshown",
                unshown_message(path, unshown),
                path=path,
                lacks=tuple(unshown),
                line=min(unshown.values()),
            )

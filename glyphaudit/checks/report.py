"""Does the written report follow from the files?"""

import re

from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.model import TracedFigure
from glyphaudit.model.words import count, listing, slip_hint
from glyphaudit.tracing.slips import BEST_SEED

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


def wrong_figure(sheet: Sheet, code: str, figure: TracedFigure) -> None:
    sheet.error(
        code,
        f"{figure.path} line {figure.line} states {figure.text}, "
        f"but {figure.quantity} is {figure.recomputed}{slip_hint(figure.slips)}",
        path=figure.path,
        line=figure.line,
        expected=figure.recomputed,
        found=figure.text,
        subject=f"{figure.text} for {figure.quantity}",
    )


@rule(
    "claims.figures",
    "Stated figures follow from the files",
    remedy="Correct the figure, or name in its label the statistic that it is. "
    'A table about other data says so in its heading: "validation", "subset" or "external". '
    "`glyphaudit report` writes right figures.",
    idle="no report or card states a figure",
    needs=("variants", "seeds", "papers"),
)
def figures(context: Context, sheet: Sheet) -> None:
    """A figure that its table's labels or the plan tie to a quantity must equal it at the precision
    written; if not, the finding names each usual slip that would give it. Other figures are matched by
    value, and those that match nothing are listed for the reviewer.
    """
    untraced: dict[str, list[TracedFigure]] = {}
    for figure in context.traced:
        sheet.examined += figure.status != "untraced"
        if figure.status == "wrong":
            if BEST_SEED not in figure.slips or "seeds.best" in context.study.plan.skip:
                wrong_figure(sheet, "claims.figures.wrong", figure)
        elif figure.caution:
            traced = f", which is {figure.quantity}" if figure.status == "traced" else ""
            message = f"{figure.path} line {figure.line} states {figure.text}{traced}, but {figure.caution}"
            sheet.warn(
                "claims.figures.caution",
                message + slip_hint(figure.slips),
                path=figure.path,
                line=figure.line,
                subject=figure.text,
            )
        elif figure.status == "untraced" and figure.quantity:
            sheet.waits_for = "some figures rest on results that have an error"
        elif figure.status == "untraced":
            untraced.setdefault(figure.path, []).append(figure)
    for path, found in untraced.items():
        sheet.reason = sheet.reason if sheet.examined else "no stated figure could be traced"
        sheet.note(
            "claims.figures.untraced",
            f"{path} has {count(len(found), 'untraced figure')}: "
            f"{listing(f'{f.text} (line {f.line})' for f in found)}",
            path=path,
            line=found[0].line,
            remedy="They match nothing that was recomputed. Read them yourself, or tie them in the plan.",
        )


@rule(
    "claims.sections",
    "The report has its sections",
    remedy="Add the sections; `glyphaudit report` writes the outline.",
    idle=_NO_REPORT,
    needs=("papers",),
)
def sections(context: Context, sheet: Sheet) -> None:
    """A report holds the question, protocol, model card reference, raw table, condition checklist,
    limitations and extensions not run. An absent one is a warning.
    """
    for path, document in context.documents.items():
        due = [name for name in SECTIONS if name != "model card reference" or context.study.papers.card_paths]
        sheet.examined += len(due)
        if absent := [
            name for name in due if not any(re.search(SECTIONS[name], h, re.I) for h in document.headings)
        ]:
            sheet.warn(
                "claims.sections.missing", f"{path} has no section for the {listing(absent, 10)}", path=path
            )
    if context.checkpoint_digests and not context.documents and not context.package.kinds["report"]:
        sheet.warn("claims.sections.no-report", "The package has no report.md")
    cards = context.study.papers.card_paths
    unread = [path for path in context.files.present if path.lower().endswith(".md") and path not in cards]
    if unread and not context.documents and not context.package.kinds["report"]:
        sheet.warn(
            "claims.sections.unread",
            f"No report was read, so the figures in {listing(unread, 3)} are not checked",
            path=unread[0],
            remedy="Name it in the plan: [report] path.",
        )


@rule(
    "claims.checklist",
    'The checklist says "verified" only where something shows it',
    remedy="Add the evidence to the package, or mark the condition as unverified.",
    idle="the report has no checklist",
    needs=("papers", "variants"),
)
def checklist(context: Context, sheet: Sheet) -> None:
    """A tick in a table is not evidence. A condition that the report calls verified, and that nothing in the
    package shows, is a warning.
    """
    missing = {
        c.name for claim in context.claims if claim.tests for c in claim.conditions if c.evidence == "missing"
    }
    for path, document in context.documents.items():
        rows = [
            (line, cells[0])
            for t in document.tables
            for line, cells in t.rows[1:]
            if any(map(_VERIFIED.fullmatch, cells[1:]))
        ]
        rows += [(line, text) for line, text in document.prose if text.lower().startswith("[x]")]
        ticked = {
            name: line
            for line, label in rows
            for name, words in _CONDITIONS.items()
            if re.search(words, label, re.I)
        }
        sheet.examined += len(ticked)
        if unshown := {name: line for name, line in ticked.items() if name in missing}:
            message = f"{path} calls {listing(unshown)} verified, but nothing in the package shows that"
            sheet.warn("claims.checklist.unshown", message, path=path, line=min(unshown.values()))

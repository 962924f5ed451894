"""Write Markdown that will pass an audit, by running the tracer on each piece first.

Names come from the sender's files, and can look like numbers or like the words that label them.
No wording is safe for all of them, so each piece is tried and, if need be, reworded.
"""

from collections.abc import Iterable, Sequence

from glyphaudit.analysis.results import analyse
from glyphaudit.checks import RULES
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.rule import run_rule
from glyphaudit.model.words import visible
from glyphaudit.readers.card import read_card
from glyphaudit.render import markup
from glyphaudit.study.load import Study
from glyphaudit.tracing.audit import audit_tracer
from glyphaudit.tracing.documents import markdown

_DRAFT = "\0draft"
_TEXT_RULES = [rule for rule in RULES if rule.id in ("claims.wording", "claims.trace")]
_UNTIED = " (verbatim)"
"""The tracer does not know this word, so it matches the row's numbers by value and not by label."""
_UNTIED_NOTE = "An audit could misread the label of a row marked (verbatim), so it checks that row by value."


def _quoted(lines: Sequence[str]) -> str:
    """The lines as a code block, which the tracer skips. Each is indented, so none can close the block."""
    return "\n".join(["```text", *(f"    {visible(line)}" for line in lines), "```"])


class Validator:
    def __init__(self, study: Study) -> None:
        self.study, self.analysis = study, analyse(study)
        self.tracer = audit_tracer(self.analysis)

    def _objections(self, text: str) -> set[int]:
        """The lines, counted from 0, that an audit would remark on."""
        document = markdown.read(text)
        facts = Facts(self.study, self.analysis, reports={_DRAFT: document})
        traced = self.tracer.report(_DRAFT, document)
        lines = {number.line for number in traced.numbers if number.status != "traced" or number.caution}
        lines |= {remark.line for remark in traced.remarks}
        for rule in _TEXT_RULES:
            lines |= {f.line for f in run_rule(rule, facts)[1].findings if f.path == _DRAFT and f.line}
        return {line - 1 for line in lines}

    def accepts_card(self, content: bytes) -> bool:
        traced = self.tracer.card(read_card("card.json", content))
        return all(number.status == "traced" for number in traced.numbers)

    def sentences(self, given: Iterable[str]) -> str:
        """The sentences as a Markdown list. Those that an audit would object to follow in a code block."""
        lines = list(dict.fromkeys(given))
        items = [f"- {markup.escape(line)}" for line in lines]
        refused = self._objections("\n".join(items))
        kept = "\n".join(item for place, item in enumerate(items) if place not in refused)
        quoted = _quoted([lines[place] for place in sorted(refused)]) if refused else ""
        return "\n\n".join(filter(None, [kept, quoted]))

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], names: int = 1) -> str:
        """A Markdown table whose first `names` columns hold text, and the rest numbers.

        Empty columns are left out, and rows that the tracer would refuse follow in a code block.
        """
        columns = [i for i in range(len(header)) if any(row[i] for row in rows)]

        def written(shown: Sequence[Sequence[str]]) -> str:
            cells = ([markup.escape(row[i]) if i < names else row[i] for i in columns] for row in shown)
            return markup.grid([markup.escape(header[i]) for i in columns], cells, names) if shown else ""

        def refused(shown: Sequence[Sequence[str]]) -> set[int]:
            return {line - 2 for line in self._objections(written(shown))}

        if not (failed := refused(rows)):
            return written(rows)
        untied = [[row[0] + _UNTIED, *row[1:]] if i in failed else row for i, row in enumerate(rows)]
        failed = refused(untied)
        aside = [" | ".join(row[i] for i in columns) for row in (header, *(rows[i] for i in sorted(failed)))]
        kept = written([row for i, row in enumerate(untied) if i not in failed])
        is_marked = any(row is not rows[i] for i, row in enumerate(untied) if i not in failed)
        pieces = [kept, _UNTIED_NOTE if is_marked else "", _quoted(aside) if failed else ""]
        return "\n\n".join(filter(None, pieces))

"""Marked blocks in a Markdown file. Every character outside them is the author's, and is kept."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from glyphaudit.model import ReadError
from glyphaudit.tracing.documents import markdown

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKER = re.compile(r"<!-- glyphaudit:(begin|end) (\w+)(?: (\w+))?[^>]*-->")


@dataclass(frozen=True)
class ReportSection:
    name: str
    heading: str
    pattern: str
    """Matches the heading of an author's own section of this kind."""
    body: str = ""
    prompt: str = ""
    """Written once, outside the block, for the author to replace."""
    always: bool = False
    """Whether the block also goes into a section that the author has written."""


@dataclass(frozen=True)
class _Block:
    begin: int
    end: int
    checksum: str | None


def _checksum(text: str) -> str:
    """A short hash of a block that ignores spacing and table rules, which editors and formatters change."""
    words = re.sub(r"\s+|-{2,}", "", text)
    return hashlib.sha256(words.encode()).hexdigest()[:8]


def _marked(section: ReportSection) -> str:
    return (
        f"<!-- glyphaudit:begin {section.name} {_checksum(section.body)} (rewritten by glyphaudit report) -->"
        f"\n\n{section.body}\n\n<!-- glyphaudit:end {section.name} -->\n"
    )


class Draft:
    """A report's text, with its marked blocks and headings found. Raises ReadError for unpaired markers."""

    def __init__(self, text: str) -> None:
        self.lines: list[str] = _LINE.findall(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        tokens = markdown.tokens(text)
        code = {line for t in tokens if t.type in ("fence", "code_block") and t.map for line in range(*t.map)}
        self.blocks = dict(self._blocks(code))
        own = {line for block in self.blocks.values() for line in range(block.begin, block.end)}
        self.headings = [
            (token.map[0], int(token.tag[1]), tokens[place + 1].content)
            for place, token in enumerate(tokens)
            if token.type == "heading_open" and token.map and not token.level and token.map[0] not in own
        ]

    def _blocks(self, code: set[int]) -> Iterator[tuple[str, _Block]]:
        markers = [
            (line, match)
            for line, text in enumerate(self.lines)
            if line not in code and (match := _MARKER.fullmatch(text.strip()))
        ]
        seen = set()
        for place in range(0, len(markers), 2):
            (begin, first), (end, last) = markers[place], markers[min(place + 1, len(markers) - 1)]
            if (first[1], last[1]) != ("begin", "end") or first[2] != last[2] or first[2] in seen:
                raise ReadError(f"has a glyphaudit marker at line {begin + 1} that is unpaired or repeated")
            seen.add(first[2])
            yield first[2], _Block(begin, end, first[3])

    @property
    def edited(self) -> list[str]:
        """The blocks that are no longer as they were written."""
        return [
            name
            for name, block in self.blocks.items()
            if block.checksum != _checksum("".join(self.lines[block.begin + 1 : block.end]))
        ]

    def _span(self, section: ReportSection) -> tuple[int, int] | None:
        """The section's first line and the line after its last, or None if the report has no such section."""
        found = [h for h in self.headings if re.search(section.pattern, h[2], re.IGNORECASE)]
        if not found:
            block = self.blocks.get(section.name)
            return (block.begin, block.end + 1) if block else None
        # The document's title counts only if no other heading matches.
        start, level, _ = min(found, key=lambda heading: heading[1] == 1)
        ends = (line for line, other, _ in self.headings if line > start and other <= level)
        return start, next(ends, len(self.lines))

    def _spliced(self, start: int, end: int, text: str) -> "Draft":
        before, after = "".join(self.lines[:start]), "".join(self.lines[end:])
        if start == end and before:
            # New text needs a blank line on either side, or it would join a paragraph.
            if self.lines[start - 1].strip():
                text = "\n" + text
            if not before.endswith(("\n", "\r")):
                text = "\n" + text
            if after:
                text += "\n"
        return Draft(before + text.replace("\n", self.newline) + after)

    def _with(self, section: ReportSection, later: Sequence[ReportSection]) -> "Draft":
        if block := self.blocks.get(section.name):
            return self._spliced(block.begin, block.end + 1, _marked(section))
        if span := self._span(section):
            if not section.always:
                return self
            draft = self._spliced(span[1], span[1], _marked(section))
        else:
            starts = {line for line, level, _ in self.headings if level == 2}
            following = (found[0] for found in map(self._span, later) if found and found[0] in starts)
            place = next(following, len(self.lines))
            parts = [f"## {section.heading}\n", section.prompt, _marked(section) if section.body else ""]
            draft = self._spliced(place, place, "\n".join(filter(None, parts)))
        if section.body and section.name not in draft.blocks:
            raise ReadError("has a code block that is never closed")
        return draft

    def filled(self, sections: Sequence[ReportSection]) -> str:
        """The text with its blocks rewritten, and with each missing section added in its place."""
        draft = self
        for place, section in enumerate(sections):
            draft = draft._with(section, sections[place + 1 :])
        return "".join(draft.lines)

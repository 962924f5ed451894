"""Headings, pipe tables, HTML tables and prose in Markdown."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from glyphaudit.readers.card import FRONT_MATTER
from glyphaudit.tracing.documents import aligned
from glyphaudit.tracing.documents.html import HtmlReader, StyledText
from glyphaudit.tracing.documents.structure import Cell, Document, limit_cells, split_lines

_TAG = re.compile(r"<(/?)(\w+)")
_PIPE = re.compile(r"(?<!\\)\|")
_PIPE_TABLE = re.compile(r"^\|.*\n\|[-:| ]+\n(?:\|.*\n?)+", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_UNDER_HEADER = re.compile(r"^[-:|> \t]+$", re.MULTILINE)
_ONE_TILDE = re.compile(r"(?<![~\\\w])~([^~\s](?:[^~\n]{0,200}[^~\s])?)(?<![-–/(])~(?![~\w])")
"""GitHub strikes out between single tildes too."""
_QUOTED = re.compile(r"(?:    .*\n)+")
"""How `glyphaudit report` sets apart what no label can name without doubt."""
_MARKUP = re.compile(r"[*_`<\[\\&~]")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


@cache
def _block_parser() -> MarkdownIt:
    """A Markdown parser that leaves inline markup unparsed, since most cells of a table have none."""
    return MarkdownIt("commonmark").enable("table").disable("inline")


def tokens(content: str) -> list[Token]:
    """The tokens of the document's blocks. Front matter is blanked, so that line numbers hold."""
    return _block_parser().parse(FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), content))


def _styled(source: str) -> StyledText:
    if not _MARKUP.search(source):
        return StyledText(source)
    styled = StyledText()
    for child in _parser().parseInline(_ONE_TILDE.sub(r"~~\1~~", source))[0].children or ():
        if child.type in ("text", "code_inline"):
            styled.add(child.content)
        elif child.type in ("softbreak", "hardbreak"):
            styled.add("\n")
        elif child.type == "html_inline" and (tag := _TAG.match(child.content)):
            (styled.close if tag[1] else styled.open)(tag[2].lower())
        elif child.nesting:
            (styled.open if child.nesting > 0 else styled.close)(child.tag)
    return styled


def _cell_offsets(line: str) -> list[int]:
    offsets = [pipe.end() for pipe in _PIPE.finditer(line)]
    return offsets if line.lstrip(" \t>").startswith("|") else [0, *offsets]


class _MarkdownReader:
    def __init__(self, content: str) -> None:
        self.document = Document(split_lines(content))
        self.html = HtmlReader(self.document)
        self.rows: list[list[Cell]] = []
        self.offsets: list[int] = []
        self.line = 0

    def take(self, token: Token, previous: Token) -> None:
        if token.type in ("html_block", "fence") and (table := _PIPE_TABLE.search(token.content)):
            self._embedded(token, table)
        elif token.type == "html_block":
            self.html.read(token.content, self.line)
        elif token.type == "code_block" and re.match(r"\s*</?t[rdh]\b", token.content):
            self.html.read(token.content, self.line)  # the indented rest of an HTML table, after a blank line
        elif token.type in ("fence", "code_block"):
            self._aligned(token)
        elif token.type == "tr_open":
            self.rows.append([])
            self.offsets = _cell_offsets(self.document.lines[self.line - 1])
        elif token.type == "table_close":
            self.document.add_table(self.rows, caption=self.document.lead_in(self.rows[0][0].line))
            self.rows = []
        elif token.type == "inline":
            self._inline(_styled(token.content), previous)

    def _aligned(self, token: Token) -> None:
        if token.info == "text" and _QUOTED.fullmatch(token.content):
            return
        first = self.line + (token.type == "fence")
        lines = self.document.lines[first - 1 : first - 1 + token.content.count("\n")]
        for rows in aligned.tables(list(enumerate(lines, first))):
            self.document.add_table(rows, caption=self.document.lead_in(self.line))

    def _embedded(self, token: Token, table: re.Match[str]) -> None:
        """A pipe table that a program printed, in a code block or straight after a tag."""
        before, first_line = token.content[: table.start()], self.line + (token.type == "fence")
        if token.type == "html_block":
            self.html.read(before, first_line)
        if before.rfind("<!--") <= before.rfind("-->"):
            self.read(table[0], first_line + before.count("\n"))

    def read(self, content: str, first_line: int = 1) -> None:
        blocks = tokens(content)
        for previous, token in zip([*blocks[:1], *blocks], blocks, strict=False):
            self.line = token.map[0] + first_line if token.map else self.line
            self.take(token, previous)

    def _inline(self, content: StyledText, parent: Token) -> None:
        if parent.type in ("th_open", "td_open"):
            offset = self.offsets[min(len(self.rows[-1]), len(self.offsets) - 1)]
            self.rows[-1].append(Cell(content.plain, self.line, offset, content.bold))
        elif parent.type == "heading_open":
            self.document.add_heading(int(parent.tag[1]), content.plain, self.line)
        else:
            self._caption_below(content.plain)
            self.document.prose += enumerate(content.text.split("\n"), self.line)

    def _caption_below(self, text: str) -> None:
        if self.document.tables and re.match(r"Table \d", text):
            table = self.document.tables[-1]
            if not table.caption and self.line - table.rows[-1][0].line <= 4:
                table.caption = text


def _table_cells(block: str) -> int:
    """How many cells the tables have once short rows are filled, counted before they are parsed."""
    rules = [*_UNDER_HEADER.finditer(block)]
    ends = [*(rule.start() for rule in rules[1:]), len(block)]
    return sum(
        max(0, rule[0].count("|") - 1) * block.count("\n", rule.end(), end)
        for rule, end in zip(rules, ends, strict=False)
    )


def read(content: str) -> Document:
    reader = _MarkdownReader(content)
    limit_cells(sum(map(_table_cells, _BLANK_LINE.split("\n".join(reader.document.lines)))))
    reader.read(content)
    reader.html.finish()
    return reader.document

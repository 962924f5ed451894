"""Sections, `tabular` environments and prose in LaTeX. Macros that a document defines are not expanded."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from pylatexenc import latexwalker, macrospec
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexwalker import (
    LatexCharsNode,
    LatexEnvironmentNode,
    LatexMacroNode,
    LatexSpecialsNode,
)

from glyphaudit.model import ReadError
from glyphaudit.tracing.documents.structure import (
    Cell,
    Document,
    MergedCell,
    split_lines,
    subscript,
    superscript,
    unmerge,
)

Node = Any
"""pylatexenc has no type annotations."""

_TABULARS = {"tabular": "[{", "longtable": "[{", "tabular*": "{[{", "tabularx": "{[{", "tabulary": "{[{"}
_TABULARS |= dict.fromkeys(("tblr", "longtblr", "talltblr", "booktabs", "longtabs", "talltabs"), "[{")
_TABULARS |= {"NiceTabular": "[{[", "NiceTabular*": "{[{[", "NiceTabularX": "{[{[", "xltabular": "{[{"}
_ANY_TABLE = re.compile(rf"\\begin\{{(?:document|{'|'.join(map(re.escape, _TABULARS))})\}}")
_SECTIONS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_RULES = {"toprule": "[", "midrule": "[", "bottomrule": "[", "hline": "", "specialrule": "{{{", "Xhline": "{"}
_SILENT = _RULES | {
    **dict.fromkeys(("cline", "label", "ref", "eqref", "autoref", "cref", "Cref", "url", "input"), "{"),
    **dict.fromkeys(("phantom", "hphantom", "vphantom", "tnote", "sout", "noalign"), "{"),
    **dict.fromkeys(("color", "rowcolor", "cellcolor", "footnote", "usepackage", "documentclass"), "[{"),
    **dict.fromkeys(("cite", "citep", "citet", "includegraphics", "vspace", "hspace"), "*[[{"),
    **dict.fromkeys(("newcommand", "renewcommand"), "*{[[{"),
    **{"addlinespace": "[", "setlength": "{{", "definecolor": "{{{", "rule": "[{{", "fontsize": "{{"},
    **dict.fromkeys(("SetCell", "SetRow", "RowStyle", "tabularnote", "arrayrulecolor"), "[{"),
    **dict.fromkeys(("st", "xout", "cancel", "deleted", "todo"), "[{"),
}
"""Macros that print nothing of interest, with their arguments as pylatexenc spells them."""
_WRAPPERS = {
    **{"multicolumn": "{{{", "multirow": "[{[{[{", "resizebox": "*{{{", "scalebox": "{[{", "href": "{{"},
    **{"textcolor": "[{{", "colorbox": "[{{", "rotatebox": "[{{", "parbox": "[{{", "adjustbox": "{{"},
    **{"raisebox": "{[[{", "makebox": "[[{", "framebox": "[[{", "fcolorbox": "{{{", "Block": "[{{"},
    **dict.fromkeys(("makecell", "shortstack", "thead", "caption", "num"), "*[{"),
}
"""Macros that print their last argument."""
_SPANS = {
    "SetCell": {"multicolumn": r"\bc ?= ?(\d{1,4})", "multirow": r"\br ?= ?(\d{1,4})"},
    "Block": {"multicolumn": r"\{\d*-(\d{1,4})\}", "multirow": r"\{(\d{1,4})-\d*\}"},
}
"""How tabularray and nicematrix merge cells. Both leave an empty cell at each position that is covered."""
_BOLD = re.compile(r"\\(?:textbf|mathbf|bf|bfseries|boldsymbol|bm)\b")
_TRIMMED_RULE = re.compile(r"\\cmidrule\s*(?:\[[^\]\n]*\])?(?:\([^)\n]*\))?\s*\{[^}\n]*\}")
_LENGTH = re.compile(r"\s*-?[\d.]+\s*(?:pt|em|ex|mm|cm|in|bp|\\[a-z]*(?:width|height|skip))\s*")
_CONDITIONAL = re.compile(
    r"\\[\\%]|%.*|\\(?:newif|let)\s*\\\w+(?:[\s=]*\\if(?:false|true))?"
    r"|\\(?P<word>if(?!f\b|thenelse)[a-zA-Z]*(?![a-zA-Z{])|iffalse|else\b|fi\b|end\{document\})"
)
_BARE_PERCENT = re.compile(r"(?<=\d)%(?=[^\n&%]{0,20}(?:&[^\n]*)?\\\\[ \t]*$)", re.MULTILINE)
"""A program wrote 12.5% in a table's row. LaTeX would not print the rest of the row, but it is stated."""
_SCRIPT = re.compile(r"([_^])\x02([^\x02\x03]*)\x03")


@cache
def _context() -> Any:
    context = latexwalker.get_default_latex_context_db()
    context.add_context_category(
        "tables",
        prepend=True,
        macros=[macrospec.MacroSpec(name, spec) for name, spec in (_SILENT | _WRAPPERS).items()],
        environments=[macrospec.EnvironmentSpec(name, spec) for name, spec in _TABULARS.items()],
    )
    return context


@cache
def _symbol(name: str) -> str:
    """What a macro with no arguments prints: ± for pm, and nothing for one that is unknown."""
    return " " if name in ("\\", "newline") else str(LatexNodes2Text().latex_to_text(f"\\{name}{{}}{{}}{{}}"))


def _arguments(node: Node) -> list[Node]:
    return [one for one in getattr(node.nodeargd, "argnlist", None) or () if one is not None]


def _macro(node: Node) -> str:
    return str(node.macroname) if isinstance(node, LatexMacroNode) else ""


def _marked(node: Node) -> str:
    """A node's text, with control characters in place of braces so that subscripts can be found."""
    if isinstance(node, LatexCharsNode):
        return str(node.chars).replace("％", "%")
    if isinstance(node, LatexSpecialsNode):
        return {"~": " ", "&": " ", "--": "–", "---": "—"}.get(node.specials_chars, "")
    if name := _macro(node):
        if name in _SILENT:
            return ""
        arguments = _arguments(node)
        return _marked(arguments[-1]) if arguments and name != "\\" else _symbol(name)
    if node.len < 30 and _LENGTH.fullmatch(node.latex_verbatim()[1:-1]):
        return ""  # an argument of a macro that the document defines
    return "\x02" + "".join(map(_marked, getattr(node, "nodelist", None) or ())) + "\x03"


def _text(nodes: list[Node]) -> str:
    marked = "".join(map(_marked, nodes))
    marked = re.sub("(?<![_^])\x02([^\x02\x03]*)\x03", r"\1", marked)
    marked = re.sub("\x02\x02([^\x02\x03]*)\x03\x03", "\x02\\1\x03", marked)

    def script(match: re.Match[str]) -> str:
        before = re.sub("[\x02\x03]", "", marked[max(0, match.start() - 20) : match.start()])
        return (subscript if match[1] == "_" else superscript)(before, match[2])

    return re.sub("[\x02\x03]", "", _SCRIPT.sub(script, marked))


def _span(nodes: list[Node], name: str) -> int:
    for node in nodes:
        if _macro(node) in _SPANS and (span := re.search(_SPANS[_macro(node)][name], node.latex_verbatim())):
            return int(span[1])
        if _macro(node) in ("multicolumn", "multirow") and (arguments := _arguments(node)):
            if _macro(node) != name:
                return _span(getattr(arguments[-1], "nodelist", []), name)
            counts = [text for one in arguments[:2] if (text := _text([one]).strip()).isdecimal()]
            return int(counts[0][:5]) if counts else 1
    return 1


def _split(nodes: list[Node]) -> Iterator[list[list[Node]]]:
    """The nodes of each cell of each row."""
    row: list[list[Node]] = [[]]
    for node in nodes:
        if _macro(node) in ("\\", "tabularnewline"):
            yield row
            row = [[]]
        elif isinstance(node, LatexSpecialsNode) and node.specials_chars == "&":
            row.append([])
        else:
            row[-1].append(node)
    yield row


def _without_covered(row: list[list[Node]]) -> Iterator[list[Node]]:
    """The cells of a row, less the empty ones that stand under a merged cell on their left."""
    covered = 0
    for cell in row:
        if covered:
            covered -= 1
            continue
        if any(_macro(node) in _SPANS for node in cell):
            covered = max(0, _span(cell, "multicolumn") - 1)
        yield cell


def _holds_table(node: Node) -> bool:
    return bool(_ANY_TABLE.search(node.latex_verbatim()))


class _LatexReader:
    def __init__(self, content: str) -> None:
        self.document = Document(split_lines(content))
        self.starts = [0, *accumulate(len(line) + 1 for line in self.document.lines)]
        self.prose: dict[int, str] = {}

    def _line(self, position: int) -> int:
        return bisect_right(self.starts, position)

    def walk(self, nodes: list[Node], caption: str = "") -> None:
        captions = [" ".join(_text([node]).split()) for node in nodes if _macro(node) == "caption"]
        caption = captions[0] if len(captions) == 1 else caption
        for node in nodes:
            if isinstance(node, LatexEnvironmentNode) and node.environmentname in _TABULARS:
                self._table(node.nodelist, caption)
            elif _macro(node) in _SECTIONS:
                self.document.add_heading(_SECTIONS[_macro(node)], _text([node]), self._line(node.pos))
            elif isinstance(node, LatexEnvironmentNode):
                if node.environmentname not in ("tikzpicture", "lstlisting", "comment", "thebibliography"):
                    self.walk(node.nodelist, caption)
            elif _macro(node) not in _SILENT and _holds_table(node):
                self.walk(_arguments(node)[-1:] if _macro(node) else getattr(node, "nodelist", []), caption)
            else:
                for line, text in enumerate(_text([node]).split("\n"), self._line(node.pos)):
                    self.prose[line] = self.prose.get(line, "") + text

    def _cell(self, nodes: list[Node], row_start: int) -> MergedCell:
        printed = [node for node in nodes if _text([node]).strip()]
        position = row_start
        if printed:
            source = printed[0].latex_verbatim()
            position = printed[0].pos + len(source) - len(source.lstrip())
        line = self._line(position)
        bold = any(_BOLD.search(node.latex_verbatim()) for node in nodes)
        cell = Cell(" ".join(_text(nodes).split()), line, position - self.starts[line - 1], bold)
        return MergedCell(cell, _span(nodes, "multicolumn"), _span(nodes, "multirow"))

    def _table(self, nodes: list[Node], caption: str) -> None:
        rows: list[list[MergedCell]] = []
        ruled: list[int] = []
        for row in _split(nodes):
            start = next((cell[-1].pos + cell[-1].len for cell in row if cell), 0)
            cells = [self._cell(cell, start) for cell in _without_covered(row)]
            if any(merged.cell.text for merged in cells):
                if rows and any(_macro(node) in _RULES for node in row[0]):
                    ruled.append(len(rows))
                rows.append(cells)
        grid = unmerge(rows, placeholders=True)
        merged_header = bool(grid) and any(cell.copy for row in grid[:2] for cell in row)
        self.document.add_table(grid, ruled[0] if merged_header and ruled and ruled[0] <= 3 else 1, caption)


def _printed(source: str) -> str:
    """The source with spaces in place of text that LaTeX does not print, so that positions hold."""
    pieces: list[str] = []
    done = depth = 0
    for match in _CONDITIONAL.finditer(source):
        word = match["word"] or ""
        if not depth and word == "end{document}":
            return "".join([*pieces, source[done : match.end()]])
        if not depth and word == "iffalse":
            pieces.append(source[done : match.start()])
            done, depth = match.start(), 1
        elif depth == 1 and word in ("else", "fi"):
            pieces.append(re.sub(".", " ", source[done : match.end()]))
            done, depth = match.end(), 0
        elif depth:
            depth += word.startswith("if") - (word == "fi")
    return "".join([*pieces, source[done:]])


def read(content: str) -> Document:
    reader = _LatexReader(content)
    source = _BARE_PERCENT.sub("％", _printed("\n".join(reader.document.lines)))
    # The parser knows no arguments in round brackets.
    source = _TRIMMED_RULE.sub(lambda rule: re.sub(".", " ", rule[0]), source)
    try:
        nodes, _, _ = latexwalker.LatexWalker(source, _context(), tolerant_parsing=True).get_latex_nodes()
        reader.walk(nodes)
    except (latexwalker.LatexWalkerError, RecursionError) as error:
        raise ReadError("is not LaTeX that can be parsed", remedy="Check that its braces match.") from error
    document = reader.document
    document.prose = sorted(document.prose + [item for item in reader.prose.items() if item[1].strip()])
    return document

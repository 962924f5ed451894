"""Reports in each format give the same cells, each at its place in the file."""

import pytest

from glyphaudit.tracing.documents import read_document
from glyphaudit.tracing.layout import of_table
from glyphaudit.tracing.stated import in_cell, parse, parse_cell

HTML = """<h2>Results</h2>
<table>
<caption>Test set</caption>
<thead><tr><th rowspan="2">Model<th colspan="2">ARC</tr>
<tr><th>acc<th>F1</tr></thead>

<tr><td rowspan=2>Net &amp; co</td><td><b>0.91</b><sub>0.02</sub></td><td>0.85<sup>1</sup></td></tr>
<td>
  0.71</td><td>0.65</td></tr>
</table>"""
LATEX = r"""\section{Results}
\begin{table*}[t]\caption{Test set}\centering\resizebox{\linewidth}{!}{%
\begin{tabular}{@{}lcc@{}}\toprule
\multirow{2}{*}{Model} & \multicolumn{2}{c}{ARC} \\ \cmidrule(lr){2-3}
 & acc & F1 \\
\midrule % old & 0.11 & 0.12 \\
\multirow{2}*{Net \& co~\citep[p. 3]{x}} & \cellcolor{gray!20}$\mathbf{0.91}_{\pm 0.02}$ & 0.85$^{1}$ \\[2pt]
\addlinespace
 & \textcolor{red}{0.71} & \best{0.65} \\
\bottomrule\end{tabular}}\label{tab:1}\end{table*}"""
PIPES = """## Results

Test set


| Model | ARC | |
|---|---|---|
| | acc | F1 |
| [Net & co](http://x.org/0.91) | **0.91**<sub>0.02</sub> | 0.85<sup>1</sup> |
| Net & co | ~~0.5~~ 0.71 | `0.65` |"""


@pytest.mark.parametrize(
    ("path", "content", "lines"),
    [("a.html", HTML, (7, 9)), ("a.md", HTML, (7, 9)), ("a.tex", LATEX, (7, 9)), ("a.md", PIPES, (9, 10))],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_merged_cells_and_markup(path, content, lines, newline):
    [table] = read_document(path, content.replace("\n", newline)).tables
    layout = of_table(table)
    assert (table.heading, table.caption, layout.rows) == ("Results", "Test set", ["Net & co"] * 2)
    assert [
        (layout.columns[n.column].label.removesuffix(" sd"), n.written.text, n.cell.line, n.cell.bold)
        for n in layout.numbers
    ] == [
        ("ARC acc", "0.91", lines[0], True),
        ("ARC acc", "0.02", lines[0], True),
        ("ARC F1", "0.85", lines[0], False),
        ("ARC acc", "0.71", lines[1], False),
        ("ARC F1", "0.65", lines[1], False),
    ]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("68.4(7.1)", [68.4, 7.1]),
        ("89.0 (+12.3)", [89.0, 12.3]),
        ("0,91 ± 0,02", [0.91, 0.02]),
        ("70.5-69.7", [70.5, 69.7]),
        ("−0.5 [−0.7, −0.1]", [-0.5, -0.7, -0.1]),
        (r"$1.5 \times 10^{-3}$", [0.0015]),
        ("12 345", [12345]),
        ("$-$0.5", [-0.5]),
        ("🥇 91.2%", [91.2]),
        ("12.5 ms", [12.5]),
        ("ResNet-50", []),
        ("5-shot", []),
        ("2024-01-02", []),
        ("5.1.10", []),
        ("<0.001", []),
    ],
)
def test_the_numbers_of_a_cell(text, values):
    assert [number.value for _, number in in_cell(text)] == pytest.approx(values)


@pytest.mark.parametrize("text", [r"$1.5 \times 10^{-3}$", "12 345", "$-$0.5", r"\textbf{91.2}\%", "0{,}91"])
def test_a_cell_is_the_same_number_with_a_plan_and_without(text):
    point, [(_, alone)] = parse_cell(text).point, in_cell(text)
    assert (point.value, point.decimals, point.percent) == (alone.value, alone.decimals, alone.percent)


@pytest.mark.parametrize(
    ("text", "value", "fits"),
    [
        ("3.0e-08", 3.04e-8, True),
        ("3.0e-08", 1.5e-7, False),
        ("0.00000003", 0.0, False),
        ("0.012345612", 0.01234567, True),
        ("0.13", 0.125, True),
        ("0.12", 0.125, True),
    ],
)
def test_float32_noise_never_hides_a_small_number(text, value, fits):
    assert (parse(text).fits(value), parse(text).equals(value)) == (fits, fits)


def test_a_table_that_a_program_printed_is_read_and_a_commented_one_is_not():
    table = "| a | b |\n|---|---|\n| c | 0.5 |\n"
    assert [
        t.line for t in read_document("a.md", f"x\n\n```\nlog\n{table}```\n\n<!--\n{table}-->").tables
    ] == [5]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.tex", r"\begin{tabular}{ll} a & \multicolumn{99999999}{c}{b \\ c & 0.5"),
        ("a.tex", r"\section \multirow \begin{tabular} \caption"),
        ("a.html", "<td>1</td><table><td colspan=99999999999>a<tr><![x<td rowspan=-1>0.5"),
        ("a.csv", ""),
    ],
)
def test_broken_markup_gives_no_huge_table(path, content):
    assert all(len(table.rows[0]) < 1000 for table in read_document(path, content).tables)

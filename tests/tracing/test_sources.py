"""The forms in which reports and results arrive, and the definitions that a label may mean."""

import json
import zipfile

import numpy as np
import pytest
from sklearn import metrics
from tables import write

import glyphaudit

NAMES, FIELDS = ["alder", "birch", "cedar", "elm"], ["accuracy", "precision", "recall"]
SCORES = np.random.default_rng(3).uniform(60, 95, (4, 3)).round(4)
RESULTS = {
    name: dict(zip(FIELDS, own, strict=True)) for name, own in zip(NAMES, SCORES.tolist(), strict=True)
}
ROWS = [["Model", *FIELDS], *([name, *(f"{v:.2f}" for v in own.values())] for name, own in RESULTS.items())]
WRONG = [*ROWS[:3], [*ROWS[3][:2], "12.34", ROWS[3][3]], ROWS[4]]


def pipes(rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], ["-"] * len(rows[0]), *rows[1:]])


def aligned(rows):
    return "\n".join(f"{row[0]:<8}" + "".join(f"{cell:>11}" for cell in row[1:]) for row in rows) + "\n"


def outcome(root, **options):
    found = glyphaudit.trace(root, **options).figures
    return len(found), [(one.text, one.status, one.recomputed) for one in found if one.status != "traced"]


def notebook(*outputs):
    return json.dumps(
        {"cells": [{"cell_type": "code", "source": code, "outputs": [one]} for code, one in outputs]}
    )


def steps(own):
    return [{"epoch": epoch, **{k: v * epoch / 90 for k, v in own.items()}} for epoch in range(1, 91)]


def sites(name):
    """Their plain mean is another than their weighted one."""
    offsets = {30: 7.0, 70: -3.0, 400: 1.0, 100: -4.0}
    return [
        f"{name},s{n},{n},{','.join(str(v + d) for v in RESULTS[name].values())}" for n, d in offsets.items()
    ]


SOURCES = {
    "yaml": {"out.yaml": "".join(f"{n}: !!python/object:Run {own}\n" for n, own in RESULTS.items())},
    "json lines": {f"{n}.log.json": "\n".join(map(json.dumps, steps(own))) for n, own in RESULTS.items()},
    "log": {
        f"{n}.log": "".join(
            f"2026-01-02 10:00:00 INFO epoch {s['epoch']} loss=0.{s['epoch']}1\n" for s in steps(own)
        )
        + "\r\n".join(f"\x1b[1mTest {key}:\x1b[0m {value}%" for key, value in own.items())
        for n, own in RESULTS.items()
    },
    "one log": {"all.txt": "".join(f"== {n} ==\n{own}\n" for n, own in RESULTS.items())},
    "printed table": {"run.out": "done\n\n" + aligned([["", *FIELDS], *ROWS[1:]])},
    "notebook stream": {
        "a.ipynb": notebook(*(("", {"text": [f"{n}\n", str(own)]}) for n, own in RESULTS.items()))
    },
    "notebook values": {
        f"{n}.ipynb": notebook(
            *((key, {"data": {"text/plain": f"np.float64({v})"}}) for key, v in own.items())
        )
        for n, own in RESULTS.items()
    },
    "weighted": {
        "by_site.csv": "\n".join([f"model,site,k,{','.join(FIELDS)}", *(r for n in NAMES for r in sites(n))])
    },
    "long table": {
        "all.csv": "\n".join(
            ",".join(r) for r in [ROWS[0], *([f"m{i}", "1.5", "2.5", str(i)] for i in range(5001)), *ROWS[1:]]
        )
    },
}


@pytest.mark.parametrize("form", SOURCES)
def test_every_source_confirms_the_table_and_names_a_changed_cell(tmp_path, form):
    for name, text in SOURCES[form].items():
        (tmp_path / name).write_text(text)
    (tmp_path / "README.md").write_text(pipes(ROWS))
    assert outcome(tmp_path) == (12, [])
    (tmp_path / "README.md").write_text(pipes(WRONG))
    assert outcome(tmp_path) == (12, [("12.34", "wrong", ROWS[3][2])])


def latex(rows, name="tabular", cell="{}"):
    body = "".join(" & ".join([row[0], *map(cell.format, row[1:])]) + " \\\\\n" for row in rows[1:])
    return f"\\begin{{{name}}}{{lrrr}}\n{' & '.join(rows[0])} \\\\\n{body}\\end{{{name}}}\n"


def word(rows, path):
    cells = ("".join(f"<w:tc><w:p><w:r><w:t>{cell}</w:t></w:r></w:p></w:tc>" for cell in row) for row in rows)
    table = "".join(f"<w:tr>{row}</w:tr>" for row in cells)
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "word/document.xml",
            f"<w:document {namespace}><w:body><w:tbl>{table}</w:tbl></w:body></w:document>",
        )


def pdf(rows, path):
    pypdf = pytest.importorskip("pypdf")
    name, entries = pypdf.generic.NameObject, pypdf.generic.DictionaryObject
    writer, text = pypdf.PdfWriter(), pypdf.generic.DecodedStreamObject()
    page = writer.add_blank_page(600, 800)
    font = entries({name("/Subtype"): name("/Type1"), name("/BaseFont"): name("/Helvetica")})
    page[name("/Resources")] = entries({name("/Font"): entries({name("/F"): font})})
    cells = [(50 + 90 * x, 700 - 16 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    text.set_data("\n".join(f"BT /F 11 Tf {x} {y} Td ({cell}) Tj ET" for x, y, cell in cells).encode())
    page.replace_contents(text)
    writer.write(path)


def text_of(render):
    return lambda rows, path: path.write_text(render(rows))


OLD = [ROWS[0], *([row[0], "11.11", *row[2:]] for row in ROWS[1:])]
REPORTS = {
    "fence.md": text_of(lambda rows: f"```\n{aligned(rows)}```\n"),
    "ruled.md": text_of(
        lambda rows: "```\n" + "\n+---+\n".join(f"| {' | '.join(row)} |" for row in rows) + "\n```"
    ),
    "struck.md": text_of(
        lambda rows: pipes([rows[0], *([r[0], f"~11.11~ {r[1]}", *r[2:]] for r in rows[1:])])
    ),
    "tblr.tex": text_of(lambda rows: latex(rows, "tblr", "\\SetCell{{bg=gray9}} {}")),
    "nice.tex": text_of(lambda rows: latex(rows, "NiceTabular", "\\Block{{1-1}}{{{}}}")),
    "length.tex": text_of(lambda rows: latex(rows, cell="\\lift{{0.5pt}}{{\\raisebox{{1.5ex}}{{{}}}}}")),
    "percent.tex": text_of(lambda rows: latex(rows, cell="{}%")),
    "hidden.tex": text_of(
        lambda rows: (
            "% \\iffalse\n"
            f"\\iffalse\\ifx a b \\fi{latex(OLD)}\\else{latex(rows)}\\fi\\end{{document}}{latex(OLD)}"
        )
    ),
    "report.docx": word,
    "report.pdf": pdf,
}


@pytest.mark.parametrize("name", REPORTS)
def test_every_report_gives_its_printed_numbers_and_no_other(tmp_path, name):
    if name.endswith(".docx"):
        pytest.importorskip("mammoth")
    (tmp_path / "out.json").write_text(json.dumps(RESULTS))
    REPORTS[name](WRONG, tmp_path / name)
    sign = "%" * (name == "percent.tex")
    assert outcome(tmp_path, report=name) == (12, [(f"12.34{sign}", "wrong", ROWS[3][2] + sign)])


@pytest.mark.parametrize(("name", "module"), [("a.pdf", "pypdf"), ("a.docx", "mammoth")])
def test_a_damaged_document_is_named(cli, tmp_path, name, module):
    pytest.importorskip(module)
    (tmp_path / name).write_bytes(b"%PDF-1.4 PK cut off")
    result = cli("trace", tmp_path, "--report", name)
    assert (result.code, f"{name} is not a" in result.err) == (2, True)


def test_a_ratio_is_checked_and_an_unnamed_formula_is_never_wrong(tmp_path):
    (tmp_path / "out.json").write_text(json.dumps(RESULTS))
    ratios = [f"{own[0] / own[1]:.3f}" for own in SCORES[:3]] + ["2.345"]
    for title, status in (("Speedup", "wrong"), ("Q", "untraced")):
        (tmp_path / "README.md").write_text(
            pipes([[*r, x] for r, x in zip(ROWS, [title, *ratios], strict=True)])
        )
        assert [one[:2] for one in outcome(tmp_path)[1]] == [("2.345", status)]


def test_a_spread_over_runs_that_have_several_rows_each(tmp_path):
    scores = np.random.default_rng(0).uniform(0.5, 0.9, (4, 5, 3))
    lines = [f"{NAMES[model]},{run},{value}" for (model, run, _), value in np.ndenumerate(scores)]
    (tmp_path / "raw.csv").write_text("\n".join(["model,init,score", *lines]))
    rows = [
        [n, f"{own.mean():.4f} ± {own.mean(1).std(ddof=1):.4f}"] for n, own in zip(NAMES, scores, strict=True)
    ]
    (tmp_path / "README.md").write_text(pipes([["Model", "Score"], *rows]))
    assert outcome(tmp_path) == (8, [])


def trapezoid(true, chances):
    precision, recall, _ = metrics.precision_recall_curve(true, chances)
    return metrics.auc(recall, precision)


def binary_ece(true, chances):
    return np.abs(np.bincount((chances * 10).astype(int), true - chances)).sum() / len(true)


@pytest.mark.parametrize(
    ("title", "other", "ours", "named"),
    [
        ("PR AUC", trapezoid, metrics.average_precision_score, "trapezoid"),
        ("ECE", binary_ece, None, "positive class"),
    ],
)
def test_another_definition_is_right_if_the_whole_table_keeps_to_it(tmp_path, title, other, ours, named):
    rng = np.random.default_rng(0)
    true = rng.integers(0, 2, 60)
    chances = {name: (0.2 * true + rng.uniform(0, 0.79, 60)).round(3) for name in ("alder", "birch")}
    paths = [
        write(tmp_path / f"{name}.csv", id=range(60), label=true, prob=own) for name, own in chances.items()
    ]

    def figures(*scores):
        rows = [
            [name, f"{score(true, own):.5f}"]
            for (name, own), score in zip(chances.items(), scores, strict=True)
        ]
        (tmp_path / "README.md").write_text(pipes([["Model", title], *rows]))
        return glyphaudit.compare(*paths, report=tmp_path / "README.md").figures

    same = figures(other, other)
    assert ([one.status for one in same], named in same[0].quantity) == (["traced"] * 2, True)
    if ours:
        mixed = figures(ours, other)
        assert ([one.status for one in mixed], named in mixed[1].slips[0]) == (["traced", "wrong"], True)


def test_compare_reads_a_word_report_too(tmp_path):
    pytest.importorskip("mammoth")
    path = write(tmp_path / "alder.csv", id=range(40), y_true=[0, 1] * 20, y_pred=[0, 1, 1, 1] * 10)
    word([["Model", "Accuracy"], ["alder", "0.850"]], tmp_path / "report.docx")
    [number] = glyphaudit.compare(path, report=tmp_path / "report.docx").figures
    assert (number.status, number.recomputed) == ("wrong", "0.750")


SIZES = {"north": 30, "south": 70, "east": 400, "west": 100}
BY_SITE = np.random.default_rng(5).uniform(0.6, 0.95, (4, 4)).round(5)


def by_site(own):
    return {site: {"f1": value, "support": SIZES[site]} for site, value in zip(SIZES, own, strict=True)}


def right_then_wrong(root, title, values):
    rows = [["Model", title], *([name, text] for name, text in zip(NAMES, values, strict=True))]
    (root / "README.md").write_text(pipes(rows))
    assert outcome(root) == (4, [])
    right, rows[3][1] = rows[3][1], "7." + rows[3][1].partition(".")[2]
    (root / "README.md").write_text(pipes(rows))
    [(_, status, recomputed)] = outcome(root)[1]
    assert (status, recomputed) == ("wrong", right.rstrip("x"))


@pytest.mark.parametrize("form", ["nested", "files"])
def test_a_weighted_mean_over_records_or_files(tmp_path, form):
    for name, own in zip(NAMES, BY_SITE.tolist(), strict=True):
        (tmp_path / name).mkdir()
        for stem, content in (by_site(own) if form == "files" else {"all": by_site(own)}).items():
            (tmp_path / name / f"{stem}.json").write_text(json.dumps(content))
    means = np.average(BY_SITE, axis=1, weights=list(SIZES.values()))
    right_then_wrong(tmp_path, "F1", [f"{mean:.4f}" for mean in means])


@pytest.mark.parametrize(
    ("title", "derive"),
    [
        ("Mean (North, East, West)", lambda own: f"{100 * own[[0, 2, 3]].mean():.2f}"),
        ("Ratio", lambda own: f"{own[1] / own[0]:.3f}"),
        ("Speedup", lambda own: f"{BY_SITE[0, 2] / own[2]:.3f}x"),
    ],
)
@pytest.mark.parametrize("nested", [False, True])
def test_a_column_may_follow_from_values_that_the_table_does_not_show(tmp_path, title, derive, nested):
    for name, own in zip(NAMES, BY_SITE.tolist(), strict=True):
        content = by_site(own) if nested else dict(zip(SIZES, own, strict=True))
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    right_then_wrong(tmp_path, title, list(map(derive, BY_SITE)))

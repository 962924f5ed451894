"""A traced report passes only if the files confirm its numbers."""

import json
import os
import subprocess

import numpy as np
import pytest
from tables import write

import glyphaudit

SCORES = {
    "alder": (0.7812, 0.6437),
    "birch": (0.8145, 0.7021),
    "cedar": (0.8563, 0.7348),
    "elm": (0.9027, 0.8116),
}


def pipes(*rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [rows[0], ["-"] * len(rows[0]), *rows[1:]])


def table(**changed):
    return pipes(
        ["Model", "Accuracy", "F1"], *([name, *own] for name, own in (SCORES | changed).items() if own)
    )


def codes(report):
    return [one.code.removeprefix("claims.figures.") for one in report.findings if one.severity != "note"]


@pytest.fixture
def root(tmp_path):
    for name, (accuracy, f1) in SCORES.items():
        (tmp_path / f"{name}.json").write_text(json.dumps({"accuracy": accuracy, "f1": f1}))
    return tmp_path


def traced(root, text, **options):
    (root / "README.md").write_text(text)
    return glyphaudit.trace(root, **options)


def test_a_cell_with_no_source_beside_traced_ones_is_unconfirmed(root):
    rows = [[name, *own, f"0.{n}123"] for n, (name, own) in enumerate(SCORES.items(), 1)]
    report = traced(root, pipes(["Model", "Accuracy", "F1", "Kappa"], *rows))
    assert (report.status, codes(report)) == ("unproven", ["unconfirmed"])
    assert [(one.text, one.status) for one in report.figures if one.caution] == [
        (row[3], "untraced") for row in rows
    ]


def test_a_row_with_no_source_is_quoted_unless_a_source_has_no_row(root):
    report = traced(root, table(Oak=(0.9311, 0.8572)))
    assert (report.status, [one.code for one in report.findings if "Oak" in one.message]) == (
        "pass",
        ["claims.figures.quoted"],
    )
    report = traced(root, table(Oak=(0.9311, 0.8572), elm=None))
    assert (report.status, codes(report)) == ("unproven", ["unconfirmed"])
    assert 'elm.json: accuracy has no row. Is "Oak" that result?' in report.findings[0].message


@pytest.mark.parametrize("content", ["{}", '{"accuracy": 0.90'])
def test_a_row_whose_file_is_empty_or_damaged_is_not_taken_as_quoted(root, content):
    (root / "elm.json").write_text(content)
    report = traced(root, table())
    assert (report.status, "elm.json" in report.findings[0].message) == ("unproven", True)


def test_another_field_of_the_record_is_wrong_where_the_header_names_its_own(root):
    (root / "elm.json").write_text(json.dumps({"accuracy": 0.9027, "f1": 0.8116, "kappa": 0.9902}))
    [number] = [one for one in traced(root, table(elm=(0.9027, 0.9902))).figures if one.status != "traced"]
    assert (number.status, number.slips) == ("wrong", ("another metric's value (kappa)",))
    # Under another header, a field that only this row has may be its corrected score.
    assert traced(root, table(elm=(0.9027, 0.9902)).replace("F1", "Robust")).status == "pass"


@pytest.mark.parametrize(
    ("text", "status"),
    [("0.811", "pass"), ("0.812", "pass"), ("0.813", "unproven"), ("0.8117", "unproven"), ("0.8119", "fail")],
)
def test_a_last_digit_passes_only_if_rounding_explains_it(root, text, status):
    assert traced(root, table(elm=(0.9027, text))).status == status


def test_a_number_that_was_rounded_twice_is_only_a_warning(root):
    report = traced(root, table(cedar=(0.8563, 0.74)))
    assert (report.status, "rounded twice" in report.findings[0].message) == ("pass", True)


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("In the end Birch did well, with an accuracy near the top at 81.5% and an F1 of 0.70.", "pass"),
        ("In the end Birch did well, with an accuracy near the top at 88.5% and an F1 of 0.70.", "unproven"),
        ("After a week of tuning, the accuracy of Birch is 0.8845.", "unproven"),
        ("Birch has an accuracy of 0.8845 on the validation set.", "pass"),
        ("Birch keeps its accuracy of 0.8145 with a dropout of 0.75.", "pass"),
    ],
)
def test_a_sentence_that_misquotes_a_cell_does_not_pass(root, sentence, status):
    assert traced(root, f"{table()}\n{sentence}").status == status


@pytest.mark.parametrize(("gap", "status"), [("3.3", "traced"), ("4.3", "untraced")])
def test_a_table_of_one_row_is_traced_by_its_header(tmp_path, gap, status):
    (tmp_path / "tour.json").write_text('{"gap_pct": 3.27, "cost": 1234.56}')
    report = traced(tmp_path, pipes(["gap_pct", "cost"], [gap, 1234.56]))
    assert [(one.status, one.recomputed) for one in report.figures] == [
        (status, "3.3"),
        ("traced", "1234.56"),
    ]
    assert (report.status == "pass") == (status == "traced")


def test_generated_tables_do_not_make_up_for_the_readme(root):
    (root / "generated.md").write_text("\n".join([table()] * 3))
    report = traced(root, pipes(["Net", "Top-5"], ["X", 0.1234], ["Y", 0.2345]))
    assert (report.status, codes(report)) == ("unproven", ["coverage"])
    assert "0 of the 2 numbers in the tables of README.md" in report.findings[0].message


def test_a_folder_that_cannot_be_listed_is_named(root, monkeypatch):
    (root / "paper").mkdir()
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("paper"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    report = traced(root, table())
    assert (report.status, report.findings[0].message[:41]) == (
        "unproven",
        "paper cannot be listed: Permission denied",
    )
    assert traced(root, table(), report="README.md").status == "pass"


def test_two_numbers_that_changed_places_in_one_column_are_wrong(tmp_path):
    (tmp_path / "run.json").write_text('{"test": {"risk_f1": 0.9465, "risk_recall": 0.9955, "mae": 0.5394}}')
    rows = [["Recall of risks", 0.9465], ["F1 of risks", 0.9955], ["Error (MAE)", 0.5394]]
    found = traced(tmp_path, pipes(["Metric", "Value"], *rows)).figures
    assert [(one.status, one.recomputed) for one in found] == [
        ("wrong", "0.9955"),
        ("wrong", "0.9465"),
        ("traced", "0.5394"),
    ]


def test_a_column_has_one_statistic_and_one_field(tmp_path):
    errors = np.random.default_rng(0).uniform(1, 3, (4, 6)).round(4)
    for name, own in zip(SCORES, errors, strict=True):
        write(tmp_path / f"{name}.csv", day=range(1, 7), mae=own, rmse=own * 1.7, bias=own / 3)
    rows = [[name, f"{own[5]:.3f}", f"{own[5] * 1.7:.3f}"] for name, own in zip(SCORES, errors, strict=True)]
    header = ["Model", "MAE (day 6)", "RMSE (day 6)"]
    assert traced(tmp_path, pipes(header, *rows)).status == "pass"
    averaged = ["elm", f"{errors[3].mean():.3f}", f"{errors[3].mean() * 1.7:.3f}"]
    found = traced(tmp_path, pipes(header, *rows[:3], averaged)).figures
    assert [one.recomputed for one in found if one.status == "wrong"] == rows[3][1:]


def test_a_label_that_numbers_another_result_is_a_warning(tmp_path):
    for step, (accuracy, f1) in zip((1, 3, 4, 5), SCORES.values(), strict=True):
        (tmp_path / f"iter{step}.json").write_text(json.dumps({"accuracy": accuracy, "f1": f1}))
    rows = [[f"iter {step}", *own] for step, own in zip((1, 2, 4, 5), SCORES.values(), strict=True)]
    report = traced(tmp_path, pipes(["Run", "Accuracy", "F1"], *rows))
    assert (codes(report), report.findings[0].line) == (["misnumbered-label"], 4)


def predictions(folder, wrong):
    true, order = np.arange(400) % 3, np.random.default_rng(0).permutation(400)
    for name, errors in wrong.items():
        write(folder / f"{name}.csv", id=range(400), y_true=true, y_pred=(true + (order < errors)) % 3)


def test_a_summary_that_the_predictions_contradict_confirms_nothing(tmp_path):
    (tmp_path / "summary.json").write_text('{"svm": {"accuracy": 0.8675}, "forest": {"accuracy": 0.9725}}')
    text = pipes(["Model", "Accuracy"], ["svm", 0.8675], ["forest", 0.9725])
    report = traced(tmp_path, text)
    assert (report.status, [one.code for one in report.findings]) == ("pass", ["claims.figures.summary-only"])
    predictions(tmp_path, {"svm": 53, "forest": 31})
    report = traced(tmp_path, text)
    assert (report.status, codes(report), "0.9225" in report.findings[0].message) == (
        "unproven",
        ["unconfirmed"],
        True,
    )


@pytest.fixture
def package(tmp_path):
    predictions(tmp_path, {"svm": 93, "rf": 31})
    variants = "".join(f'[[variants]]\npath = "{name}.csv"\n' for name in ("svm", "rf"))
    claim = '[[claims]]\nclaim = "rf beats svm in accuracy"\n'
    (tmp_path / "audit.toml").write_text(f'version = 1\n{variants}{claim}[report]\npath = "report.md"\n')
    return tmp_path


def audited(package, text):
    (package / "report.md").write_text(text)
    return glyphaudit.audit(package)


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        ([["SVM", "76.75"], ["Tree ensemble", "92.25"]], "pass"),
        ([["SVM", "76.75"], ["rf", "92.25"], ["Smith et al.", "95.11"]], "pass"),
        ([["SVM", "76.75"], ["Tree ensemble", "97.25"]], "unproven"),
        ([["Kernel machine", "71.25"], ["Tree ensemble", "97.25"]], "unproven"),
    ],
)
@pytest.mark.parametrize("transposed", [False, True])
def test_a_row_that_is_no_variant_is_a_question_while_a_variant_has_none(package, rows, status, transposed):
    rows = [["Model", "Accuracy (%)"], *rows]
    report = audited(package, pipes(*(zip(*rows, strict=True) if transposed else rows)))
    assert (report.status, "unmatched-row" in codes(report)) == (status, status == "unproven")


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [
        ("The split is 1,600 train / 450 test.", "unverified"),
        ("We scored 450 test images.", "unverified"),
        ("The test set holds 1,000 photographs.", "unverified"),
        ("We scored 400 test images, after 1,600 for training.", "supported"),
        ("We drew 400 of the 10,000 test images.", "supported"),
        ("It fails on 31 test images.", "supported"),
        ("There are 3 test sets, and 133 test images per class.", "supported"),
    ],
)
def test_a_count_that_the_results_do_not_hold_leaves_the_claim_unverified(package, sentence, verdict):
    assert [claim.verdict for claim in audited(package, sentence).claims] == [verdict]


def test_trace_follows_what_report_writes(cli, package):
    assert cli("report", package).code == 0
    report = glyphaudit.trace(package)
    assert (report.status, {one.status for one in report.figures}) == ("pass", {"traced"})


def test_since_fails_on_a_number_that_lost_its_source(cli, root):
    traced(root, table(Oak=(0.9311, 0.8572)))
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    moved = "# Results\n\n" + table(Oak=(0.9412, 0.8572), alder=None)
    assert traced(root, moved, since="HEAD").status != "fail"
    (root / "elm.json").unlink()
    assert traced(root, table()).status == "pass"
    result = cli("trace", root, "--since", "HEAD", "--format", "json")
    lost = [one["found"] for one in result.json["findings"] if one["code"] == "claims.figures.lost"]
    assert (result.code, lost) == (1, ["0.9027", "0.8116"])
    assert cli("trace", root, "--since", "no-such-branch").code == 2


def test_since_gives_the_value_that_the_files_hold_now(root):
    traced(root, "Birch did fine there, at 81.45%.")
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    (root / "birch.json").write_text('{"accuracy": 0.7766}')
    lost = glyphaudit.trace(root, since="HEAD").findings[0]
    assert "states 81.45%, but accuracy is now 77.66% (birch.json)" in lost.message


@pytest.mark.parametrize(("header", "status"), [("Ａccuracy", "fail"), ("Hit share", "unproven")])
def test_a_header_that_is_not_known_is_told_by_its_values(package, header, status):
    assert audited(package, pipes(["Model", header], ["svm", 0.7675], ["rf", 0.9225])).status == "pass"
    assert audited(package, pipes(["Model", header], ["svm", 0.7675], ["rf", 0.9725])).status == status


def answers(folder, **right):
    for name, share in right.items():
        correct = (np.random.default_rng(1).permutation(200) < 200 * share).astype(int)
        write(folder / f"{name}.csv", id=range(200), is_correct=correct)
    return [folder / f"{name}.csv" for name in right]


def test_a_slice_that_no_label_names_confirms_nothing(tmp_path):
    write(tmp_path / "alder.csv", topic=list("aabbcc"), score=[0.31, 0.42, 0.53, 0.64, 0.75, 0.9237])
    write(tmp_path / "birch.csv", topic=list("xxyyzz"), score=[0.2135, 0.4311, 0.6, 0.7, 0.8, 0.9])
    header = ["Model", "Score"]
    assert traced(tmp_path, pipes(header, ["alder", 0.5956], ["birch", 0.6074])).status == "pass"
    assert traced(tmp_path, pipes(header, ["alder", 0.5956], ["birch", 0.3223])).status != "pass"


@pytest.mark.parametrize(
    ("header", "cells", "passes"),
    [
        ("Accuracy (%)", (59.5, 78.5), True),
        ("Accuracy (%)", (59.5, 81.2), False),
        ("Solved", (61.3, 81.2), False),
        ("Learning rate", (0.0015, 0.0025), True),
    ],
)
def test_a_table_of_the_variants_scores_must_be_confirmed_under_any_header(tmp_path, header, cells, passes):
    paths = answers(tmp_path, alder=0.595, birch=0.785)
    (tmp_path / "README.md").write_text(pipes(["Model", header], *zip(SCORES, cells, strict=False)))
    report = glyphaudit.compare(*paths, report=tmp_path / "README.md", claim="birch beats alder")
    assert (report.status == "pass") == passes


@pytest.mark.parametrize(("cells", "passes"), [((59.5, 81.2), False), ((61.3, 81.2), True)])
def test_a_title_about_a_subset_does_not_excuse_a_table_that_holds_our_scores(tmp_path, cells, passes):
    paths = answers(tmp_path, alder=0.595, birch=0.785)
    text = pipes(["Model", "Accuracy (%)"], *zip(SCORES, cells, strict=False))
    (tmp_path / "README.md").write_text(f"# A subset of the quiz\n{text}")
    report = glyphaudit.compare(*paths, report=tmp_path / "README.md", claim="birch beats alder")
    assert (report.status == "pass") == passes


def test_since_keeps_a_number_that_its_old_source_still_gives(tmp_path):
    answers(tmp_path, alder=0.595, birch=0.785)
    traced(tmp_path, pipes(["Model", "Accuracy (%)"], ["alder", 59.5], ["birch", 78.5]))
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    answers(tmp_path, birch=0.755)
    found = glyphaudit.trace(tmp_path, since="HEAD").figures
    assert [(one.status, one.recomputed) for one in found] == [("traced", "59.5"), ("wrong", "75.5")]

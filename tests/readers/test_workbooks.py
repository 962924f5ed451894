"""Formulas and sheets."""

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from tables import found, means


def write_formulas(path, results):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "tries", "score"])
        for row, result in enumerate(results, 1):
            sheet.write_row(row, 0, [f"s{row}", row - 1])
            sheet.write_formula(row, 2, f"=B{row + 1}/4", None, result)
    return path


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_formula_that_was_never_calculated_is_no_score(tmp_path, compare, saved_again):
    path = write_formulas(tmp_path / "a.xlsx", [0, 0, 0])
    if saved_again:
        openpyxl.load_workbook(path).save(path)
    [(_, message)] = found(compare(path))
    assert '"=B2/4" in column "score" at row 2, a formula with no saved result' in message
    assert means(compare(path, "--score", "tries")) == {("a", "tries"): 1}


def test_saved_results_are_read(tmp_path, compare):
    assert means(compare(write_formulas(tmp_path / "a.xlsx", [0, 0.25, 0.5]))) == {("a", "score"): 0.25}


def test_a_mean_that_was_never_calculated_is_not_a_wrong_mean(tmp_path, compare):
    frame = pd.DataFrame({"id": ["x", "y", "Mean"], "score": [0.5, 1, "=AVERAGE(B2:B3)"]})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    report = compare(tmp_path / "a.xlsx")
    assert (means(report), found(report)) == ({("a", "score"): 0.75}, [])


@pytest.mark.parametrize(("records", "difference"), [("*", "new - old"), ("new, old", "old - new")])
def test_sheets_may_be_variants(tmp_path, cli, compare, records, difference):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["Made last week"]}).to_excel(book, sheet_name="notes", index=False)
        pd.DataFrame({"id": ["x", "y"], "score": [0.25, 0.75]}).to_excel(book, sheet_name="old", index=False)
        pd.DataFrame({"id": ["y", "x"], "score": [1, 0.5]}).to_excel(book, sheet_name="new", index=False)
    assert "'old,new'" in cli("compare", tmp_path / "a.xlsx").err
    report = compare(tmp_path / "a.xlsx", "--records", records)
    assert means(report) == {("old", "score"): 0.5, ("new", "score"): 0.75}
    assert report["comparisons"][0]["difference"] == difference


def test_a_formula_is_not_the_name_of_a_group(tmp_path, compare):
    frame = pd.DataFrame({"id": ["p1", "p2"], "patient": ["=LEFT(A2)", "=LEFT(A3)"], "score": [0.5, 1]})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    assert "no saved result" in found(compare(tmp_path / "a.xlsx", "--group", "patient"))[0][1]

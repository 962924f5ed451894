"""Tables as people save them give the clean file's result, or a message that names the cause."""

import json
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import found, means, scores, write

from glyphaudit.model import ReadError
from glyphaudit.readers.tabular.delimited import read_delimited
from glyphaudit.readers.tabular.parquet import read_parquet

CLEAN = "id,score\n007,0.5\n7,0.25\nNA,1\n"
SAME = {
    "bom and crlf": "\ufeffid,score\r\n007,0.5\r\n7,0.25\r\nNA,1\r\n",
    "semicolons and decimal commas": "id;score\n007;0,5\n7;0,250\nNA;1\n",
    "quoted decimal commas": 'id,score\n007,"0,5"\n7,"0,25"\nNA,1',
    "tabs": "id\tscore\n007\t0.5\n7\t0.25\nNA\t1\n",
    "header case and padding": " ID , Score \n007 , 0.5\n 7,0.25 \nNA,1\n",
    "blank rows": "\nid,score\n007,0.5\n\n,\n7,0.25\nNA,1\n,\n\n",
    "a title": "Results of the run,\n\nid,score\n007,0.5\n7,0.25\nNA,1\n",
    "a separator hint": "sep=;\nid;score\n007;0.5\n7;0.25\nNA;1\n",
    "extra columns": ",id,note,score,latency,\n0,007,a,0.5,3,\n1,7,b,0.25,4,\n2,NA,,1,5,\n",
    "percentages": "id,score\n007,50%\n7,25 %\nNA,100%\n",
    "a mean row": "id,score\n007,0.5\n7,0.25\nNA,1\nMean,0.583\n",
    "several summary rows": "id,score\n007,0.5\n7,0.25\nNA,1\nMacro avg,0.583\nmax,1\n",
    "another order": "score,id\n1,NA\n0.25,7\n0.5,007\n",
}
RECORDS = [{"id": "007", "score": 0.5}, {"id": "7", "score": 0.25}, {"id": "NA", "score": 1}]
JSON = {
    "a list": RECORDS,
    "id to value": {row["id"]: row["score"] for row in RECORDS},
    "id to record": {row["id"]: {"score": row["score"], "note": "x"} for row in RECORDS},
    "nested": {"model": "m", "run": {"rows": RECORDS}},
    "columns": pd.DataFrame(RECORDS).to_dict("list"),
    "columns beside a title": {"model": "m", **pd.DataFrame(RECORDS).to_dict("list")},
    "pandas' split": pd.DataFrame(RECORDS).to_dict("split"),
    "a map with its own summary": {
        "mean_score": 0.583,
        **{row["id"]: row["score"] for row in RECORDS},
        "n": 3,
    },
    "pandas' default": json.loads(pd.DataFrame(RECORDS).to_json()),
}
REFUSED = {
    "id,score\n007,0.5\n7,o.25\nNA,1\n": '"o.25" in column "score" at line 3',
    'id,score\n007,"1,250"\n7,3\nNA,1\n': "a decimal or a thousand",
    "id,score\n007,inf\n7,0.25\nNA,1\n": "not a finite score",
    "id,score\n007,50%\n7,0.25\nNA,1\n": "a percentage among plain numbers",
    "id,score\n007,0,5\n7,0,25\nNA,1\n": "more cells at line 2",
    'id,score\n007,0.5\n"7,0.25\nNA,1\n': "cut off",
    "id,score\n007,0.5\n,0.25\nNA,1\n": "no id",
    "id,score,score\n007,0.5,1\n7,0.25,1\nNA,1,1\n": 'columns named "score"',
    "id,score\n007,0.5\n7,0.25\nNA,1\nMean,0.9\n": '"Mean" row',
    "id,score\n007,0.5\n7,\nNA,1\n": "1 id with a blank result",
    "id,score\n007,0.5\n7,NaN\nNA,1\n": "1 id with a blank result",
    "id,score\n": "no rows",
    "": "is empty",
}


@pytest.fixture
def against_clean(tmp_path, compare):
    (tmp_path / "clean.csv").write_text(CLEAN)
    return lambda path, *options: compare(tmp_path / "clean.csv", path, *options)


def assert_same(report):
    assert found(report) == []
    assert [score["mean"] for score in report["scores"]] == pytest.approx([1.75 / 3] * 2)
    assert (report["comparisons"][0]["n_samples"], report["comparisons"][0]["median"]["estimate"]) == (3, 0)


@pytest.mark.parametrize("form", SAME)
def test_a_saved_csv_reads_like_the_clean_one(tmp_path, against_clean, form):
    (tmp_path / "b.csv").write_bytes(SAME[form].encode())
    assert_same(against_clean(tmp_path / "b.csv"))


@pytest.mark.parametrize("form", JSON)
def test_each_json_layout_reads_alike(tmp_path, against_clean, form):
    (tmp_path / "b.json").write_text(json.dumps(JSON[form]))
    assert_same(against_clean(tmp_path / "b.json"))


def test_json_lines_parquet_and_xlsx_read_alike(tmp_path, against_clean):
    frame = pd.DataFrame(RECORDS)
    frame.to_json(tmp_path / "b.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "b.parquet")
    frame.to_excel(tmp_path / "b.xlsx", index=False, startrow=2, startcol=1)
    for suffix in ("jsonl", "parquet", "xlsx"):
        assert_same(against_clean(tmp_path / f"b.{suffix}"))


@pytest.mark.parametrize("content", REFUSED)
def test_a_bad_table_is_an_error_that_names_the_cause(tmp_path, against_clean, content):
    (tmp_path / "b.csv").write_text(content)
    [(_, message)] = found(against_clean(tmp_path / "b.csv", "--score", "score"))
    assert REFUSED[content] in message


def test_other_encodings_are_named(tmp_path, against_clean):
    (tmp_path / "b.csv").write_text(CLEAN, "utf-16")
    assert "not UTF-8" in found(against_clean(tmp_path / "b.csv"))[0][1]


def test_a_repeated_json_key_is_a_repeated_sample(tmp_path, against_clean):
    (tmp_path / "b.json").write_text('{"007": 0.5, "7": 0.25, "NA": 1, "7": 0.75}')
    assert [rule for rule, _ in found(against_clean(tmp_path / "b.json"))] == ["pairing.repeats"]


def test_whole_numbers_pair_with_or_without_a_point(tmp_path, compare):
    a, b = (
        scores(tmp_path / "a.csv", [0, 1], ids=[14, 15]),
        scores(tmp_path / "b.csv", [1, 1], ids=[14.0, 15.0]),
    )
    assert compare(a, b)["comparisons"][0]["n_samples"] == 2


def test_lost_leading_zeros_are_named(tmp_path, compare):
    a, b = (
        scores(tmp_path / "a.csv", [0, 1], ids=["0001", "0002"]),
        scores(tmp_path / "b.csv", [1, 1], ids=[1, 2]),
    )
    assert "leading zeros" in found(compare(a, b))[0][1]


def test_a_blank_line_in_one_column_is_a_missing_sample(tmp_path, compare):
    (tmp_path / "a.csv").write_text("score\n1\n\n0\n\n")
    assert compare(tmp_path / "a.csv")["denominators"][0] | {"variant": ""} == {
        **dict.fromkeys(("missing", "repeated", "extra", "only_here"), 0),
        **{"part": "", "variant": "", "expected": 3, "present": 2, "blank": 1},
    }


def test_a_real_choice_is_listed_and_never_made(tmp_path, cli):
    outcome = cli(
        "compare", write(tmp_path / "a.csv", id=["x", "y"], fluency=[0.1, 0.2], adequacy=[0.3, 0.4])
    )
    assert (outcome.code, "fluency or adequacy" in outcome.err) == (2, True)
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("second")):
        for row in (["id", "score"], ["x", len(sheet.title)]):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert "Sheet or second" in cli("compare", tmp_path / "a.xlsx").err
    assert means(cli("compare", tmp_path / "a.xlsx", "--records", "second", "--format", "json").json) == {
        ("a", "score"): 6
    }


def test_an_absent_extra_gives_its_install_command(tmp_path, cli, monkeypatch):
    pd.DataFrame(RECORDS).to_excel(tmp_path / "a.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    outcome = cli("compare", tmp_path / "a.xlsx")
    assert (outcome.code, 'pip install "glyphaudit[xlsx]"' in outcome.err) == (2, True)


def test_a_page_of_notes_is_not_a_choice(tmp_path, against_clean):
    with pd.ExcelWriter(tmp_path / "b.xlsx") as book:
        pd.DataFrame({"Read me": ["Made last week"]}).to_excel(book, sheet_name="notes", index=False)
        pd.DataFrame(RECORDS).to_excel(book, index=False)
    assert_same(against_clean(tmp_path / "b.xlsx"))


@pytest.mark.parametrize("suffix", ["parquet", "json"])
@pytest.mark.parametrize("index", [None, [471, 9, 30, 2], list("wxyz")])
def test_pandas_own_index_pairs_the_rows(tmp_path, compare, suffix, index):
    frame = pd.DataFrame({"score": [0.1, 0.9, 0.5, 0.2]}, index=index)
    for name, own in (("a", frame), ("b", frame.sort_values("score"))):
        getattr(own, f"to_{suffix}")(tmp_path / f"{name}.{suffix}")
    report = compare(tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}")
    assert (found(report), "identical scores" in found(report, "warning")[0][1]) == ([], True)


def test_the_way_on_is_named(tmp_path, cli):
    pd.DataFrame({"id": ["x", "y"], "score": ["=1+1", "=2+2"]}).to_excel(tmp_path / "f.xlsx", index=False)
    for arguments, words in (
        ([tmp_path / "f.xlsx", "--score", "score"], "formula with no saved result"),
        ([write(tmp_path / "p.csv", label=list("xy"), p_x=[0.6, 0.3], p_y=[0.4, 0.7])], "--prediction 'p_*'"),
        ([write(tmp_path / "s.csv", label=["ham", "spam"], prob=[0.2, 0.7])], "for ham or spam"),
    ):
        outcome = cli("compare", *arguments)
        assert (outcome.code > 0, words in " ".join((outcome.out + outcome.err).split())) == (True, True)


CELL = st.text('a1 ,"\né', max_size=4)


@given(st.lists(st.lists(CELL, max_size=3), max_size=6), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
@settings(max_examples=200)
def test_rows_of_any_length_keep_their_cells_and_their_lines(rows, newline, padded):
    rows = [["id", "b", "c"], *[["x", "y", "z"]] * 8, *rows]
    quoted = [[" " * padded + '"' + cell.replace('"', '""') + '"' for cell in row] for row in rows]
    written = [",".join(row) + ",," * (len(row) == 2) + "\n" for row in quoted]
    table = read_delimited("".join(written).replace("\n", newline).encode())
    expected = [
        (1 + "".join(written[:i]).count("\n"), [*row, "", ""][:3])
        for i, row in enumerate(rows)
        if i and any(row)
    ]
    assert [(table.lines[i], list(table.row(i).values())) for i in range(len(table))] == expected


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("c,1,2\nd,1", "more cells at line 6"),
        ('"c,1\nd,1\n', "starts at line 6"),
        ('c,"1\nd,1', "starts at line 6"),
    ],
)
def test_a_message_gives_the_line_that_an_editor_shows(last, cause):
    with pytest.raises(ReadError, match=cause):
        read_delimited(f'Title\nid,score\n"a\nb",1\nb,2\n{last}'.encode())


@pytest.mark.parametrize(
    "ids", [pa.binary(), pa.large_binary(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
)
def test_parquet_ids_of_any_type_and_structs_of_any_depth(tmp_path, against_clean, ids):
    deep = [{"test": {"all": {"score": row["score"]}}} for row in RECORDS]
    table = pa.table({"id": pa.array([row["id"] for row in RECORDS], ids), "metrics": deep})
    pq.write_table(table, tmp_path / "b.parquet", row_group_size=2)
    assert_same(against_clean(tmp_path / "b.parquet", "--metric", "score"))


def test_parquet_keeps_long_ids_digests_and_decimals_exact(tmp_path):
    columns = {
        "id": [2**62 + 1, None],
        "digest": [b"\xff\x00", b"ab"],
        "uuid": pa.array([bytes(range(16)), None], pa.uuid()),
        "score": [Decimal("0.25"), None],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = read_parquet((tmp_path / "a.parquet").read_bytes())
    assert [table.names(title).tolist() for title in ("id", "digest", "uuid")] == [
        [str(2**62 + 1), ""],
        ["ff00", "6162"],
        ["00010203-0405-0607-0809-0a0b0c0d0e0f", ""],
    ]
    np.testing.assert_equal(table.numbers("score"), [0.25, np.nan])


@pytest.mark.parametrize("note", ["x", "x" * 1_200_000, '"' + "x\n" * 600_000 + '"'], ids=len)
def test_a_large_file_keeps_its_short_rows_in_place_and_its_long_cells_whole(note):
    rows = [f"s{row},0.5,x" if row % 30_000 else f"s{row},1" for row in range(100_000)]
    rows[99_000] = f"s99000,0.5,{note}"
    table = read_delimited("\n".join(["id,score,note", *rows]).encode())
    assert table.names("id").tolist() == [f"s{row}" for row in range(100_000)]
    assert np.flatnonzero(table.numbers("score") == 1).tolist() == [0, 30_000, 60_000, 90_000]
    assert table.column("note")[99_000] == note.strip('"')

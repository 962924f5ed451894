"""A file is known by its content, whatever its name."""

import csv
import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.readers.memory import read_memory
from glyphaudit.readers.registry import read_table
from glyphaudit.readers.tabular.delimited import read_delimited
from glyphaudit.readers.tabular.nested import read_json
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files

RECORDS = [{"id": f"q{i}", "score": i / 4} for i in range(3)]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS).encode()
CSV = b"id,score\nq0,0.0\nq1,0.25\nq2,0.5\n"


def read(path, data):
    path.write_bytes(data)
    return read_table(Files(None, Threads()), str(path))


def rows(table):
    return [list(table.row(i).values()) for i in range(len(table))]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", LINES),
        ("a.txt", LINES),
        ("a.out", b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n")),
        ("a.txt", json.dumps(RECORDS).encode()),
        ("a.jsonl", json.dumps(RECORDS, indent=1).encode()),
        ("a.jsonl.gz", gzip.compress(LINES)),
        ("a.csv.gz", gzip.compress(CSV)),
        ("a.gz", gzip.compress(CSV)),
        ("a.dat", CSV),
        ("a.eval", CSV.replace(b",", b"\t")),
        ("a.txt", CSV.replace(b",", b"   ")),
    ],
    ids=range(11),
)
def test_the_name_does_not_matter(tmp_path, name, data):
    table = read(tmp_path / name, data)
    assert (table.names("id").tolist(), table.numbers("score").tolist()) == (
        ["q0", "q1", "q2"],
        [0, 0.25, 0.5],
    )


def test_what_cannot_be_read_names_its_cause(tmp_path):
    with pytest.raises(UsageError, match="parquet is a Git LFS pointer"):
        read(tmp_path / "a.parquet", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 7\n")
    with pytest.raises(UsageError, match="json holds a single value"):
        read(tmp_path / "a.json", b"0.93")
    with pytest.raises(UsageError, match="could be a sample or the titles"):
        read(tmp_path / "a.csv", b"0\n1\n1\n0\n")
    with pytest.raises(ReadError, match="cut off or damaged"):
        read(tmp_path / "a.csv.gz", gzip.compress(CSV)[:-12])


@pytest.mark.parametrize(
    ("text", "header", "n_rows"),
    [
        ("q1\t0.13\nq2\t0.77\nq3\t0.5\n", ("column 1", "column 2"), 3),
        ("q1,#DIV/0!\nq2,0.77\nq3,0.5\n", ("column 1", "column 2"), 3),
        ("alice,1\nbob,0\neve,1\n", ("column 1", "column 2"), 3),
        ("q1,\nq2,0.77\nq3,0.5\nq4,0.5\n", ("column 1", "column 2"), 4),
        ("img1.png,cat,dog\nimg2.png,cat,cat\n", ("column 1", "column 2", "column 3"), 2),
        ("301\tRR\t0.1429\n301\tP@5\t0.2000\n302\tRR\t1.0000\n", ("column 1", "column 2", "column 3"), 3),
        ("Scores of the run\nq1,0.1\nq2,0.7\nq3,0.5\n", ("column 1", "column 2"), 3),
        ("0.25\n0.5\n0.75\n", ("value",), 3),
        ("0\n0.25\n0.5\n", ("0",), 2),
        ("0,1\n0.25,0.75\n0.5,0.5\n", ("0", "1"), 2),
        ("who,0\nann,0.25\nbob,0.5\n", ("who", "0"), 2),
        ("model,1,2\nann,80,81\nbob,82,83\n", ("model", "1", "2"), 2),
        ("scan,0.5,0.75\nann,0.312,0.221\nbob,0.444,0.123\n", ("scan", "0.5", "0.75"), 2),
        ("utt,1,2\nu1,1,0\nu2,0,0\n", ("utt", "1", "2"), 2),
        ("who,correct\nann,correct\nbob,incorrect\n", ("who", "correct"), 2),
        ("m1,m2\n0.5,0.25\n0.5,0.75\n", ("m1", "m2"), 2),
    ],
)
def test_a_first_row_like_the_others_is_a_sample(text, header, n_rows):
    table = read_delimited(text.encode())
    assert (table.header, len(table)) == (header, n_rows)


@pytest.mark.parametrize(
    "texts",
    [
        ['"an open quote', "plain", 'closed here"', "plain"],
        ['"an open quote', 'closed here"', "plain"],
        ['"Stop," she said, and left', '"Whole"', "plain"],
        ['"never closed', "plain", "plain"],
        ['say "so"', '"Whole"', "plain"],
    ],
)
def test_the_marks_of_an_unquoted_tsv_are_text(texts):
    expected = [[f"u{i}", text, "x, y"] for i, text in enumerate(texts)]
    written = "id\treference\thypothesis\n" + "".join("\t".join(row) + "\n" for row in expected)
    assert rows(read_delimited(written.encode())) == expected


def test_a_stray_mark_in_a_csv_loses_no_rows():
    with pytest.raises(ReadError, match="line 2 that makes one cell of the next 3 rows"):
        read_delimited(b'id,text,score\na,"open,1\nb,x,0\nc,y,0\nd,shut",1\ne,z,1\n')


@given(st.lists(st.text('a"\n,', min_size=1, max_size=5), min_size=1, max_size=5), st.booleans())
@settings(max_examples=100)
def test_a_quoted_tsv_keeps_its_cells(texts, quote_all):
    expected = [[f"u{i}", text, "1"] for i, text in enumerate(texts)]
    written = io.StringIO()
    writer = csv.writer(written, delimiter="\t", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([["id", "text", "score"], *expected])
    assert rows(read_delimited(written.getvalue().encode())) == expected


MANY = [{"id": f"q{i}", "score": i % 2} for i in range(30)]
BY_ID = {record["id"]: record["score"] for record in MANY}


@pytest.mark.parametrize(
    ("document", "header", "n_rows"),
    [
        ({"p": {"x": {"y": 1}}, "q": {"x": {"y": 0}, "z": {"y": 1}}}, {"key 1", "key 2", "y"}, 3),
        ({"a": MANY, "b": MANY}, {"key 1", "id", "score"}, 60),
        ({"a": BY_ID, "b": BY_ID}, {"key 1", "key 2", "value"}, 60),
        ({"a": {"t": MANY, "u": MANY}, "b": {"t": MANY}}, {"key 1", "key 2", "id", "score"}, 90),
        ({"a": {"mean": 0.5, "rows": MANY}, "b": {"mean": 0.5, "rows": MANY}}, {"key 1", "id", "score"}, 60),
        ({"models": [{"name": n, "cases": MANY} for n in "ab"]}, {"name", "id", "score"}, 60),
        ({"config": dict.fromkeys("abcdef", 1), "tags": [{"k": "v"}], "rows": MANY}, {"id", "score"}, 30),
        ({"model": "m", "scores": BY_ID}, {"id", "value"}, 30),
        ({"rows": [row | {"chat": [{"role": "user", "n": 3}]} for row in MANY]}, {"id", "score", "chat"}, 30),
        ({"q1": {"metrics": {"f1": 1}}, "q2": {"metrics": {"f1": 0}}}, {"id", "metrics.f1"}, 2),
        ({"seed": 1, "losses": [3, 2], "test": {"f1": 0.5}}, {"seed", "losses", "test.f1"}, 1),
        ({"name": "m", "f1": 0.5, "links": [{"url": "x"}]}, {"name", "f1", "links"}, 1),
        ({"accuracy": 0.5, "labels": [0, 1], "preds": [1, 1]}, {"labels", "preds"}, 2),
        ({"base": [0.5, 0.6, 0.7], "ours": [0.6, 0.7, 0.8]}, {"base", "ours"}, 3),
        ({"a1": [0.2, 0.3, 0.5], "a2": [0.6, 0.3, 0.1]}, {"id", "value"}, 2),
        (
            {"results": {t: {"acc": 1} for t in "abcde"}, "versions": dict.fromkeys("abcde", 0)},
            {"id", "acc"},
            5,
        ),
        ({"model": "m", "f1": 0.5}, {"model", "f1"}, 1),
    ],
)
def test_records_are_found_and_keys_become_columns(document, header, n_rows):
    table = read_json(document, None)
    assert (set(table.header), len(table)) == (header, n_rows)


@pytest.mark.parametrize(
    "last",
    [
        '{"id": "2026-01-02", "ok": null, "m": {"f1": NaN}}',
        '{"id": 7, "n": 0.5, "new": [1]}',
        '{"id": "\\ud800", "n": 123456789012345678901234567890}',
        '\n{"id": "z"}',
    ],
)
def test_a_long_file_of_json_lines_reads_as_a_short_one(tmp_path, last):
    line = '{"id": "2026-01-01", "n": 9007199254740993, "ok": true, "m": {"f1": 0.1}}\n'
    short, long = (read(tmp_path / "a.jsonl", (line * n + last).encode()) for n in (1, 1500))
    assert (long.header, [long.row(0), long.row(1500)]) == (short.header, [short.row(0), short.row(1)])
    assert long.place(1500) == f"line {short.lines[1] + 1499}"


@pytest.mark.parametrize(
    ("last", "words"), [('{"id": "z', "line 1501"), ('{"id": "y", "id": "z"}', "a key twice")]
)
def test_a_fault_late_in_json_lines_is_named(tmp_path, last, words):
    with pytest.raises(ReadError, match=words):
        read(tmp_path / "a.jsonl", ('{"id": "a"}\n' * 1500 + last).encode())


def test_deep_wrapping_is_searched_once():
    document = {"rows": MANY}
    for _ in range(90):
        document = {"wrapped": document}
    assert len(read_json(document, None)) == 30


def test_several_lists_are_a_question():
    with pytest.raises(Question) as asked:
        read_json({"cases": MANY, "run": {"history": [{"loss": 1}] * 9}}, None)
    assert asked.value.choices == [{"records": "cases[]"}, {"records": "run.history[]"}]


@pytest.mark.parametrize(
    "data",
    [
        RECORDS,
        {"id": ["q0", "q1", "q2"], "score": np.array([0, 0.25, 0.5])},
        {record["id"]: {"score": np.float32(record["score"])} for record in RECORDS},
    ],
)
def test_dicts_and_records_in_python(data):
    table, _ = read_memory(data, "<a>")
    assert (table.names("id").tolist(), table.numbers("score").tolist()) == (
        ["q0", "q1", "q2"],
        [0, 0.25, 0.5],
    )

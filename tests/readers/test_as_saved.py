"""Files as people save or edit them give the clean file's result, or a message that names the cause."""

import json
import re
from unicodedata import normalize

import pytest

from glyphaudit.meaning import recipes
from glyphaudit.model import ReadError
from glyphaudit.readers import card, lines, splits, trackers
from glyphaudit.readers.registry import read_content
from glyphaudit.readers.trackers.log import Wanted
from glyphaudit.storage import checksums, parsing
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Writes files, given by name, and returns what reads them."""
    monkeypatch.chdir(tmp_path)

    def save(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return Files(None, Threads())

    return save


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('```json\n{"a": 1}\n```', "a Markdown code fence at line 1"),
        ('{"a": 1,\n // note\n "b": 2}', "a comment at line 2, column 2"),
        ('{"a": [1, 2, ]}', "a comma comes before a closing bracket at line 1"),
        ("{'a': 1}", "at line 1, column 2, where it has \"'a': 1}\""),
        ('{"a": None}', 'where it has "None}"'),
        ('{"a": "one\ntwo"}', "Invalid control character at line 1, column 11"),
    ],
)
def test_a_json_error_says_what_stands_there(source, cause):
    with pytest.raises(ReadError, match=re.escape(cause)):
        parsing.parse_json(source)


def test_a_yaml_error_gives_the_line_of_the_file():
    with pytest.raises(ReadError, match=r"cannot start any token at line 3, column 1\b"):
        card.read_card("README.md", b"---\na:\n\tb: 1\n---\n")


def test_a_carriage_return_ends_a_segment_only_in_a_file_with_no_line_feed():
    assert lines.read_lines(b"one\rtwo\r\rfour\r") == ["one", "two", "", "four"]
    assert lines.read_lines(b"one\rtwo\nthree\n") == ["one\rtwo", "three"]


@pytest.mark.parametrize(
    "text",
    [
        "Query-ID\tCorpus-ID\tScore\nq1\td1\t2\nq1\td2\t0\n",
        '"query-id","corpus-id","score"\n"q1","d1","2"\n"q1","d2","0"\n',
        "score;corpus-id;query-id\n2;d1;q1\n0;d2;q1\n",
    ],
)
def test_beirs_qrels_are_read_as_any_table_is(saved, text):
    [qrels] = read_content(saved({"qrels.tsv": text}), "qrels.tsv")
    assert (list(qrels.ids), list(qrels.documents), list(qrels.values)) == (["q1"], ["d1", "d2"], [2, 0])


def test_an_infinite_grade_is_refused(saved):
    with pytest.raises(ReadError, match='"inf" as the grade of row 2'):
        read_content(saved({"q.tsv": "query-id\tcorpus-id\tscore\nq1\td1\t2\nq1\td2\tinf\n"}), "q.tsv")


@pytest.mark.parametrize(
    "text",
    [
        "id;label\nimg_1;0\nimg_2;1\nimg_3;0\n",
        '"id","label"\n"img_1","0"\n"img_2","1"\n"img_3","0"\n',
        "label,id\n0,img_1\n1,img_2\n0,img_3\n",
        "The test set,\n\nid,label\nimg_1,0\n,\nimg_2,1\nimg_3,0\n",
        "img_1\nimg_2\nimg_3\n",
    ],
)
def test_the_ids_of_a_split_are_read_as_any_table_is(text):
    [found] = splits.in_lists({"test.csv": text})
    assert found.held_out == {"test": {"img_1", "img_2", "img_3"}}


def test_a_listed_name_finds_its_file_however_an_accent_is_encoded():
    on_disk = normalize("NFD", "é.bin")
    [entry] = checksums.read_list("MD5SUMS", normalize("NFC", f"{'0' * 32}  é.bin\n").encode(), {on_disk})
    assert entry.path == on_disk


def curve(files, folder, metric):
    [log] = next(filter(None, trackers.readings(files, trackers.files_below(files, folder), Wanted())))
    return list(zip(*log.series[metric], strict=True))


def test_an_mlflow_metric_may_have_blank_lines(saved):
    run = f"mlruns/1/{'a' * 32}"
    meta = "lifecycle_stage: active\nstatus: 3\n"
    files = saved({f"{run}/meta.yaml": meta, f"{run}/metrics/acc": "10 0.5 0\n  \n11 0.75 1\n\n"})
    assert curve(files, "mlruns", "acc") == [(0, 0.5), (1, 0.75)]


def test_a_trainer_state_may_write_numbers_with_a_point_or_as_text(saved):
    history = [{"step": 50.0, "eval_acc": 0.5}, {"step": "100", "eval_acc": "0.75"}]
    files = saved({"run/trainer_state.json": json.dumps({"log_history": history})})
    assert curve(files, "run", "eval_acc") == [(50, 0.5), (100, 0.75)]


def test_an_unknown_status_of_evalplus_is_no_failure(saved):
    def read(status):
        files = saved({"e.json": json.dumps({"eval": {"T/0": [{"base_status": status}]}})})
        return recipes.read(files, ["e.json"]).items[0][1]

    assert read(" PASS").numbers("base").tolist() == [1]
    with pytest.raises(ReadError, match='has the status "ok"'):
        read("ok")


def test_scores_by_query_that_lack_a_column_are_refused(saved):
    with pytest.raises(ReadError, match="lacks a column"):
        recipes.read(saved({"run.tsv": "\tnDCG@10\t0.25\n\tnDCG@10\t0.75\n\tnDCG@10\t0.50\n"}), ["run.tsv"])

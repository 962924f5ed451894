"""Differing words, a number's place in its report and its source, and the image under a detector's boxes."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from glyphaudit import engine
from glyphaudit.api import compare_request
from glyphaudit.evidence.reports import excerpt, marked_line
from glyphaudit.model import TracedNumber


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first_sample(path, **options):
    return engine.run(compare_request([(None, path)], options)).evidence.sample("", 0)


def marks(pieces):
    return [text for text, mark in pieces if mark]


@pytest.mark.parametrize(
    ("reference", "output", "options", "left_out", "added"),
    [
        ("turn left at the mill", "turn at the old mill", {}, ["left"], ["old"]),
        ("Hello, world", "hello world", {}, ["Hello,"], ["hello"]),
        ("Hello, world", "hello world", {"normalise_text": True}, [], []),
        ("今天天气很好", "今天天气不好", {}, ["很"], ["不"]),
    ],
)
def test_only_the_differing_words_are_marked(reference, output, options, left_out, added):
    Path("ref.txt").write_text(f"{reference}\n" * 2, "utf-8")
    Path("out.txt").write_text(f"{output}\n" * 2, "utf-8")
    true, written = first_sample("out.txt", truth="ref.txt", metric="cer", **options).passages
    assert (marks(true.pieces), marks(written.pieces)) == (left_out, added)
    assert ["".join(text for text, _ in one.pieces) for one in (true, written)] == [reference, output]


def stated(**fields):
    return TracedNumber(**{"path": "README.md", "line": 1, "text": "0.5", "status": "traced"} | fields)


def test_a_number_is_marked_at_its_own_column():
    pieces = marked_line("| 0.5 | 0.5 |", [stated(column=9, end_column=12, status="wrong")])
    assert pieces == [("| 0.5 | ", ""), ("0.5", "wrong"), (" |", "")]


TWICE = {"a": {"acc": 0.5, "f1": 0.25}, "b": {"f1": 0.5, "acc": 0.5}}


@pytest.mark.parametrize(
    ("text", "line", "before"),
    [
        (json.dumps(TWICE, indent=1), None, '  "acc": '),
        (json.dumps(TWICE), None, '"f1": 0.5, "acc": '),
        ("model,f1,acc\na,0.25,0.5\nb,0.5,0.5\n", 3, "b      "),
        ('model\tf1\tacc\r\n"a"\t0.25\t0.5\r\nb\t0.5\t0.5\r\n', 3, "b      "),
    ],
)
def test_of_equal_values_the_one_under_the_key_is_shown(text, line, before):
    found = excerpt(text, stated(quantity="b.acc", source_value=0.5, source_line=line))
    at, start, end = found.value
    assert at == (line or text[: text.rindex("0.5")].count("\n") + 1)
    assert found.lines[at][:end].endswith(before + "0.5")
    assert end - start == 3


@pytest.mark.parametrize("width", range(30, 80, 7))
def test_a_long_line_is_cropped_to_its_value_with_whole_numbers(width):
    values = {f"k{i}": round(0.123456 + i / 100, 6) for i in range(60)}
    found = excerpt(json.dumps(values), stated(quantity="k30", source_value=values["k30"]))
    ((_, pieces),) = found.cropped(width)
    shown = "".join(text for text, _ in pieces)
    assert marks(pieces) == ["0.423456"]
    assert len(shown) <= width
    assert all(
        float(word) in values.values() for word in shown.strip("…").replace(",", " ").split() if "." in word
    )


def test_a_page_holds_nothing_of_a_source_but_the_value_and_its_keys():
    content, number = {"token": "secret", "b": {"acc": 0.5, "note": "secret"}}, stated(source_value=0.5)
    assert list(excerpt(json.dumps(content, indent=1), number).value_only().lines.values()) == [
        ' "b": {',
        '  "acc": 0.5',
    ]
    assert excerpt(json.dumps(content), number).value_only() is None


def photo(path, size=(120, 80)):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size, 200).save(path)


@pytest.mark.parametrize(
    ("name", "path", "size", "drawn"),
    [
        ("1.png", "val/1.png", (120, 80), True),
        ("1.png", "images/val/1.png", (120, 80), True),
        ("1.png", "annotations/1.png", (120, 80), True),
        ("1.png", "val/1.png", (80, 120), False),
        ("../other/1.png", "other/1.png", (120, 80), False),
    ],
)
def test_a_coco_image_is_drawn_only_from_beside_its_annotations(name, path, size, drawn):
    photo(path, size)
    box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [30, 20, 30, 40]}
    images, classes = [{"id": 1, "width": 120, "height": 80, "file_name": name}], [{"id": 1, "name": "dog"}]
    truth = Path("annotations/instances_val.json")
    truth.parent.mkdir(exist_ok=True)
    truth.write_text(json.dumps({"images": images, "categories": classes, "annotations": [box]}))
    Path("a.json").write_text(json.dumps([box | {"score": 0.9}]))
    panel = first_sample("a.json", truth=str(truth)).panels[-1]
    assert (panel.under is not None) == drawn
    assert np.divide(panel.boxes[-1].box, panel.pixels.shape[::-1] * 2) == pytest.approx(
        [0.25, 0.25, 0.5, 0.75]
    )


def test_yolo_boxes_take_the_shape_of_their_image():
    photo("images/val/1.jpg")
    for folder, line in (("labels/val", "0 0.5 0.5 0.5 0.5"), ("found", "0 0.5 0.5 0.5 0.5 0.9")):
        Path(folder).mkdir(parents=True)
        Path(folder, "1.txt").write_text(line)
    assert first_sample("found", truth="labels/val").panels[-1].boxes[-1].box == (30, 20, 90, 60)

"""Files that libraries write in a way of their own are scored as those libraries score them."""

import json

import numpy as np
import pandas as pd
import pytest
import sacrebleu

import glyphaudit

OUTPUTS = ["the cat's on the old mat today", "a dog ran over the green hill", ""]
FIRST = ["the cat's on the mat today", 'a "dog" ran over a green hill', "birds sing in the early morning"]
SECOND = ["a cat's on the old mat", "a dog ran over the hill", "birds sing at dawn"]


def score(metric, **references):
    frame = pd.DataFrame({"id": [1, 2, 3], "prediction": OUTPUTS, **references})
    return glyphaudit.compare(frame, metric=metric).scores[0].mean


@pytest.mark.parametrize("written", [json.dumps, repr, lambda own: str(np.array(own))])
def test_a_list_of_references_in_one_cell(written):
    listed = [written(list(own)) for own in zip(FIRST, SECOND, strict=True)]
    assert score("bleu", references=listed) == pytest.approx(
        sacrebleu.corpus_bleu(OUTPUTS, [FIRST, SECOND]).score
    )


def test_a_blank_reference_counts_for_bleu_and_matches_no_blank_output():
    second = [*SECOND[:2], ""]
    expected = sacrebleu.corpus_bleu(OUTPUTS, [FIRST, second]).score
    assert score("bleu", ref1=second, ref2=FIRST) == pytest.approx(expected)
    assert score("exact_match", ref1=second, ref2=FIRST) == 0


@pytest.mark.parametrize("first_class", [0, 1], ids=["a heading", "a class with no annotation"])
def test_yolo_classes_against_a_first_category_without_annotations(tmp_path, first_class):
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 100, "height": 100} for n in range(12)]
    boxes = [{"image_id": n, "category_id": 1 + n % 2, "bbox": [10, 10, 20, 20]} for n in range(12)]
    categories = [{"id": n, "name": name} for n, name in enumerate(["pets", "cat", "dog", "owl"])]
    truth = tmp_path / "truth.json"
    truth.write_text(json.dumps({"images": images, "annotations": boxes, "categories": categories}))
    (tmp_path / "run").mkdir()
    for n in range(12):
        (tmp_path / "run" / f"{n}.txt").write_text(f"{first_class + n % 2} 0.2 0.2 0.2 0.2 0.9\n")
    assert glyphaudit.compare(tmp_path / "run", truth=truth).scores[0].mean == pytest.approx(1)

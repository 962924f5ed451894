"""A column of strings behaves as a list of them would."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphaudit.readers import arrow, cells, hashes
from glyphaudit.readers.texts import Texts

STRINGS = st.lists(st.text("aB0é\uffff😀", max_size=2), max_size=8)


@given(STRINGS, STRINGS, st.booleans())
def test_codes_give_the_values_back(first, second, sort):
    values = first + second
    codes, distinct = Texts.concat([Texts(first), Texts(second)]).factorize(sort)
    assert distinct.tolist() == (sorted(set(values)) if sort else list(dict.fromkeys(values)))
    assert (distinct[codes].tolist(), codes.dtype) == (values, np.intp)
    assert Texts(values)[Texts(values).argsort()].tolist() == sorted(values)


@pytest.mark.parametrize(
    "rows", [slice(1, 3), slice(None, None, -2), slice(9, 2), [], [3, -1, 0], np.array([1, 0, 0, 1], bool)]
)
def test_rows_are_chosen_as_numpy_chooses_them(rows):
    values = ["a", "", "é", "d"]
    assert Texts(["left out", *values])[1:][rows].tolist() == np.array(values)[rows].tolist()


@pytest.mark.parametrize("rows", [2, [2], [-3], np.array([True])])
def test_a_row_that_is_not_there_is_an_error(rows):
    with pytest.raises(IndexError):
        Texts("ab")[rows]


def test_comparing_and_choosing():
    texts = Texts(pa.chunked_array([["a", None], ["b", "a"]]))
    assert (list(texts), texts[-1], "b" in texts, "c" in texts) == (["a", "", "b", "a"], "a", True, False)
    assert (texts != Texts("aaba")).tolist() == (texts == "").tolist() == [False, True, False, False]
    assert Texts.where(texts.isin({"a", "x"}), "z", texts).tolist() == ["z", "", "b", "z"]
    assert np.asarray(pickle.loads(pickle.dumps(texts))).tolist() == texts.tolist()


def test_a_function_is_called_once_for_each_value():
    seen = []
    assert Texts("abab").map(lambda value: seen.append(value) or value.upper()).tolist() == list("ABAB")
    assert seen == ["a", "b"]


def test_half_a_surrogate_pair_stays_distinct():
    assert len(Texts(["\ud800", "\ud801"]).distinct()) == 2


def test_floats_as_text_lose_nothing():
    values = [0.1, 1 / 3, 2.0, -0.0, 1e-7, 1e22, float(np.float32(0.1))]
    texts = cells.as_texts(arrow.from_numpy(np.array([*values, np.nan]))).tolist()
    assert [float(text) for text in texts[:-1]] == values
    assert (texts[0], texts[2], texts[-1]) == ("0.1", "2.0", "")


@pytest.mark.parametrize("hash_bits", [64, 33])
def test_many_ids_are_numbered_as_they_first_appear_even_where_hashes_collide(monkeypatch, hash_bits):
    whole = hashes.of_texts
    monkeypatch.setattr(hashes, "of_texts", lambda texts: whole(texts) << np.uint64(64 - hash_bits))
    first = [f"sample-{number}é" for number in range(150_000)] + [""]
    values = first + [first[row] for row in np.random.default_rng(0).permutation(len(first))] + ["new"]
    codes, distinct = Texts(values).factorize()
    assert distinct.tolist() == [*first, "new"]
    assert distinct[codes].tolist() == values


def test_consecutive_rows_are_those_rows_and_no_more():
    texts = Texts("abcde")
    assert (texts[[1, 2, 3]].tolist(), texts[[1, 1, 3]].tolist()) == (list("bcd"), list("bbd"))
    with pytest.raises(IndexError):
        texts[[4, 5]]


@pytest.mark.parametrize("times", [1, 5000])
def test_labels_are_tidied_alike_in_short_and_long_columns(times):
    tidied = cells.labels(Texts(["cat", " cat", "TRUE", "2.0", "nan", "2.5"] * times))
    assert tidied.tolist() == ["cat", "cat", "1", "2", "", "2.5"] * times

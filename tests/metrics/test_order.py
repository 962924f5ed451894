import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import found

from glyphaudit.stats.order import matching, reorderings


def probe(rows, reference):
    return matching.probe(
        np.float32(rows).__getitem__, np.float32(reference).__getitem__, [*map(str, range(len(rows)))]
    )


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    reference = rng.normal(size=(matching.FULL * 3, 200))
    return reference + rng.normal(0, 0.8, reference.shape), reference


def test_a_large_set_in_order(large):
    assert probe(*large).outcome == "ordered"


def test_one_swap_in_a_large_set(large):
    rows = large[0].copy()
    rows[[7, 4000]] = rows[[4000, 7]]
    result = probe(rows, large[1])
    assert (result.outcome, result.moved.tolist(), result.order[7]) == ("misordered", [7, 4000], 4000)


def test_a_large_set_shifted_or_shuffled(large):
    assert probe(np.roll(large[0], 3, 0), large[1]).way.startswith("shifted by 3")
    assert probe(np.random.default_rng(1).permutation(large[0]), large[1]).outcome == "misordered"


def test_a_large_set_of_guesses_cannot_be_told(large):
    assert probe(np.random.default_rng(1).normal(size=large[0].shape), large[1]).outcome == "unclear"


def test_equal_rows_are_ties():
    reference = np.repeat(np.random.default_rng(0).normal(size=(20, 100)), 2, 0)
    assert probe(reference[np.arange(40) ^ 1] + 0.1, reference).outcome == "ordered"


@given(seed=st.integers(0, 10**6), classes=st.integers(2, 10), n=st.integers(3, 200), in_blocks=st.booleans())
def test_labels_at_chance_raise_no_error(seed, classes, n, in_blocks):
    true, predicted = np.random.default_rng(seed).integers(0, classes, (2, n))
    true, predicted = np.repeat(np.sort(true) if in_blocks else true, 2), np.repeat(predicted, 2)
    assert reorderings.probe_labels(true, predicted, [*map(str, range(2 * n))], 2 * n) is None


@pytest.mark.parametrize("words", ["reversed", "shifted by 1", "text-sorted"])
def test_misordered_baseline_labels_do_not_give_a_win(tmp_path, compare, words):
    rng = np.random.default_rng(0)
    true = rng.integers(0, 4, 120)
    good = np.where(rng.random(120) < 0.9, true, 0)
    moved = {
        "reversed": good[::-1],
        "shifted by 1": np.roll(good, 1),
        "text-sorted": good[np.argsort(np.arange(120).astype(str))],
    }
    for name, labels in (("a", moved[words]), ("b", good), ("truth", true)):
        np.save(tmp_path / f"{name}.npy", labels)
    report = compare(
        tmp_path / "a.npy", tmp_path / "b.npy", "--truth", tmp_path / "truth.npy", "--claim", "mean better"
    )
    [(rule, message)] = found(report)
    assert (rule, words in message, f"would be {np.mean(good == true):.4f}" in message) == (
        "pairing.order",
        True,
        True,
    )
    assert report["claims"][0]["verdict"] == "unverified"


def test_a_confused_model_on_labels_that_run_in_a_pattern_is_not_shifted():
    true = np.arange(90) % 3
    predicted = np.where(np.arange(90) < 27, true, (true + 1) % 3)
    assert reorderings.probe_labels(true, predicted, [*map(str, range(90))], 90) is None


def test_an_always_wrong_model_on_patterned_labels_is_not_a_shift_of_rows(tmp_path, compare):
    np.save(tmp_path / "truth.npy", np.arange(60) % 3)
    np.save(tmp_path / "m.npy", np.arange(1, 61) % 3)
    report = compare(tmp_path / "m.npy", "--truth", tmp_path / "truth.npy")
    assert [finding["code"] for finding in report["findings"]] == ["pairing.coding.permuted"]


def test_a_small_error_in_position_is_not_a_shift():
    squares = np.zeros((25, 32, 32))
    for step, square in enumerate(squares):
        square[step : step + 7, step : step + 7] = 1
    squares = squares.reshape(25, -1)
    assert probe(squares[1:], squares[:-1]).outcome == "unclear"
    assert probe(np.roll(squares, -1, 0), squares).outcome == "misordered"


def test_reversed_labels_are_found_in_a_table_sorted_by_class_but_not_among_three_groups():
    true, ids = np.repeat(np.arange(3), 20), [*map(str, range(60))]
    predicted = np.where(np.arange(60) == 46, 1, true)[::-1]
    assert reorderings.probe_labels(true, predicted, ids, 60)[0] == "reversed"
    assert reorderings.probe_labels(true, predicted, ids, 3) is None

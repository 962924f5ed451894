"""Corpus metrics against sacrebleu and jiwer."""

from itertools import zip_longest

import jiwer
import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphaudit.stats import corpus

WORDS = ["the", "The", "cat", "sat,", "on", "a", "mat.", "3.5", "év", "&amp;", "(it)", "well-known", "1-2"]


def segments(rng, n, longest):
    return [" ".join(rng.choice(WORDS, rng.integers(longest + 1))) for _ in range(n)]


@pytest.mark.parametrize(("n", "longest"), [(40, 15), (3, 6), (5, 2), (2, 0)])
@pytest.mark.parametrize("streams", [1, 3])
def test_any_resample_has_sacrebleus_score(n, longest, streams):
    rng = np.random.default_rng(n)
    outputs, *references = (segments(rng, n, longest) for _ in range(streams + 1))
    by_segment = list(zip(*references, strict=True))
    for ours, signature, theirs in (
        (corpus.bleu, corpus.bleu_signature, sacrebleu.BLEU()),
        (corpus.chrf, corpus.chrf_signature, sacrebleu.CHRF()),
    ):
        for rows in (np.arange(n), rng.integers(n, size=n)):
            expected = theirs.corpus_score(
                [outputs[i] for i in rows], [[r[i] for i in rows] for r in references]
            )
            weights = np.bincount(rows, minlength=n)[None]
            assert ours(outputs, by_segment).aggregate(weights)[0] == pytest.approx(expected.score, abs=1e-9)
        assert signature(by_segment) == str(theirs.get_signature())


@pytest.mark.parametrize(("ours", "theirs"), [(corpus.wer, jiwer.wer), (corpus.cer, jiwer.cer)])
def test_error_rates_are_jiwers(ours, theirs):
    rng = np.random.default_rng(0)
    outputs, true = [*segments(rng, 60, 9), " two  spaces "], [*segments(rng, 60, 9), "two spaces"]
    value = ours(outputs, [[one] for one in true]).aggregate(np.ones((1, 61)))[0]
    assert value == pytest.approx(theirs(true, outputs))


@pytest.mark.parametrize("metric", [corpus.bleu, corpus.chrf, corpus.wer, corpus.cer])
def test_a_blank_is_a_segment_and_none_is_missing(metric):
    assert metric(["", None, "a"], [["a"], ["a"], []]).present.tolist() == [True, False, False]


PIECES = [*"aab1 2.,- '\n\t\xa0é字の\U0001f600", "&quot;", "<skipped>", "-\n", " the "]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=100)
@given(st.lists(st.tuples(texts, st.lists(texts, min_size=1, max_size=3)), min_size=1, max_size=4))
def test_each_segments_counts_are_sacrebleus(rows):
    outputs, references = zip(*rows, strict=True)
    streams = list(zip_longest(*references))
    for name in ("13a", "zh", "char"):
        expected = sacrebleu.BLEU(tokenize=name)._extract_corpus_statistics(outputs, streams)
        assert corpus.bleu(outputs, references, name).counts.tolist() == expected
    expected = sacrebleu.CHRF()._extract_corpus_statistics(outputs, streams)
    assert corpus.chrf(outputs, references).counts.tolist() == expected


def test_chrf_of_text_with_thousands_of_different_characters():
    rng = np.random.default_rng(0)
    true = ["".join(map(chr, rng.integers(0x4E00, 0x9FFF, 40))) for _ in range(100)]
    outputs = [text[:15] + text[20:] + text[:9] for text in true]
    value = corpus.chrf(outputs, [[one] for one in true]).aggregate(np.ones((1, 100)))[0]
    assert value == pytest.approx(sacrebleu.corpus_chrf(outputs, [true]).score, abs=1e-9)

"""Corpus metrics of text, as counts for each segment and a formula of their sums.

Each function takes the hypotheses and, for each hypothesis, its references. A hypothesis of None, or one with
no reference, is a missing result. An empty string is a segment like any other.

The counts of BLEU and chrF are those of sacrebleu's segment statistics, column for column. Its tokenisers and
signatures are used as they are; its loop over n-grams is several times slower than counting them in arrays.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from glyphaudit.stats import ngrams
from glyphaudit.stats.aggregates import Sums
from glyphaudit.stats.inputs import Floats
from glyphaudit.stats.ngrams import Counts
from glyphaudit.storage import progress
from glyphaudit.storage.extras import need

Hypotheses = Sequence[str | None]
References = Sequence[Sequence[str]]
_BLEU_ORDER, _CHRF_ORDER, _CHRF_BETA = 4, 6, 2
_BATCH, _REMEMBERED = 64, 2**17


def bleu(hypotheses: Hypotheses, references: References, tokenize: str = "13a") -> Sums:
    """sacrebleu's corpus BLEU, from 0 to 100."""
    split, counts = _splitter(tokenize), np.full((len(hypotheses), 2 + 2 * _BLEU_ORDER), np.nan)
    for rows, texts in _batches(hypotheses, references):
        tokens, lengths = ngrams.of_words(list(map(split, texts)))
        counts[rows] = _bleu_counts(tokens, lengths.reshape(len(rows), -1))
    return Sums(counts, _bleu_of_sums, sizes=counts[:, 1])


def chrf(hypotheses: Hypotheses, references: References) -> Sums:
    """sacrebleu's corpus chrF2, from 0 to 100."""
    counts = np.full((len(hypotheses), 3 * _CHRF_ORDER), np.nan)
    for rows, texts in _batches(hypotheses, references):
        tokens, lengths = ngrams.of_characters(["".join(text.split()) for text in texts])
        counts[rows] = _chrf_counts(tokens, lengths.reshape(len(rows), -1))
    return Sums(counts, _chrf_of_sums, sizes=counts[:, 1])


def bleu_signature(references: References, tokenize: str = "13a") -> str:
    return _signature(_sacrebleu().BLEU(tokenize=tokenize), references)


def chrf_signature(references: References) -> str:
    return _signature(_sacrebleu().CHRF(), references)


def wer(hypotheses: Hypotheses, references: References) -> Sums:
    """All word edits over all reference words. Of several references, the nearest counts."""
    return _error_rate(hypotheses, references, str.split)


def cer(hypotheses: Hypotheses, references: References) -> Sums:
    """The same for characters, which include the spaces between words."""
    return _error_rate(hypotheses, references, str.strip)


def _sacrebleu() -> Any:
    return need("sacrebleu.metrics", "text", "BLEU or chrF")


def _signature(scorer: Any, references: References) -> str:
    numbers = set(map(len, references)) - {0}
    scorer.num_refs = numbers.pop() if len(numbers) == 1 else -1
    return str(scorer.get_signature())


@cache
def _splitter(tokenize: str) -> Callable[[str], list[str]]:
    """A function from a segment to its tokens, by sacrebleu's tokeniser of this name."""
    tokenizer = _sacrebleu().BLEU(tokenize=tokenize).tokenizer
    if tokenize != "13a":
        return lambda text: str(tokenizer(text.rstrip())).split()

    # This tokeniser never looks past a space, and leaves plain words alone.
    @lru_cache(_REMEMBERED)
    def of_word(word: str) -> list[str]:
        return [word] if word.isalnum() else str(tokenizer(word)).split()

    def split(text: str) -> list[str]:
        words = text.rstrip().replace("<skipped>", "").replace("-\n", "").split()
        return list(chain.from_iterable(map(of_word, words)))

    return split


def _batches(hypotheses: Hypotheses, references: References) -> Iterator[tuple[list[int], list[str]]]:
    """Rows that have a result and equally many references, with each one's texts, the hypothesis first."""
    by_number: dict[int, list[int]] = {}
    for row, (hypothesis, own) in enumerate(zip(hypotheses, references, strict=True)):
        if hypothesis is not None and own:
            by_number.setdefault(len(own), []).append(row)
    for rows in by_number.values():
        for start in progress.counted(range(0, len(rows), _BATCH), "counting n-grams"):
            batch = rows[start : start + _BATCH]
            yield batch, [text for row in batch for text in (hypotheses[row] or "", *references[row])]


def _bleu_counts(tokens: Counts, lengths: Counts) -> Counts:
    """Each segment's row for BLEU: its length, the reference's, the matched n-grams and all n-grams.

    The reference's length is the one nearest to the output's, and of two the shorter.
    """
    own, others = lengths[:, 0], np.sort(lengths[:, 1:])
    nearest = others[np.arange(len(own)), np.abs(others - own[:, None]).argmin(axis=1)]
    matched = [in_any for _, in_any in ngrams.shared(tokens, lengths, _BLEU_ORDER)]
    return np.column_stack([own, nearest, *matched, ngrams.totals(own, _BLEU_ORDER)])


def _chrf_counts(tokens: Counts, lengths: Counts) -> Floats:
    """Each segment's n-gram counts for chrF, against the reference that gives the best score.

    An order that the reference is too short for does not count.
    """
    matched = np.stack([each for each, _ in ngrams.shared(tokens, lengths, _CHRF_ORDER)], axis=-1)
    expected = ngrams.totals(lengths[:, 1:], _CHRF_ORDER)
    given = np.where(expected > 0, ngrams.totals(lengths[:, :1], _CHRF_ORDER), 0)
    counts = np.stack([given, expected, matched], axis=-1).reshape(-1, 3 * _CHRF_ORDER).astype(np.float64)
    with np.errstate(invalid="ignore", divide="ignore"):
        best = _chrf_of_sums(counts).reshape(len(lengths), -1).argmax(axis=1)
    return np.asarray(counts.reshape(len(lengths), -1, 3 * _CHRF_ORDER)[np.arange(len(lengths)), best])


def _bleu_of_sums(sums: Floats) -> Floats:
    """BLEU, from sums of the rows that `_bleu_counts` gives. Zero matches are smoothed."""
    length, reference_length = sums[:, 0], sums[:, 1]
    matched, total = np.hsplit(sums[:, 2:], 2)
    unmatched = matched < 1e-9
    precisions = np.where(unmatched, 0.5 ** unmatched.cumsum(axis=1), matched) / total
    brevity = np.minimum(0, 1 - reference_length / length)
    score = 100 * np.exp(brevity + np.log(precisions).mean(axis=1))
    return np.where(unmatched.all(axis=1) | (total < 1e-9).any(axis=1), 0.0, score)


def _chrf_of_sums(sums: Floats) -> Floats:
    """For each order, the columns are the n-grams of the hypothesis, of the reference and of both."""
    given, expected, matched = sums[:, 0::3], sums[:, 1::3], sums[:, 2::3]
    held = (given > 1e-9) & (expected > 1e-9)
    precision, recall = (np.where(held, matched / n, 0).sum(1) / held.sum(1) for n in (given, expected))
    weight = _CHRF_BETA**2
    score: Floats = 100 * (1 + weight) * precision * recall / (weight * precision + recall)
    return np.nan_to_num(score)


def _error_rate(
    hypotheses: Hypotheses, references: References, tokens: Callable[[str], Sequence[str]]
) -> Sums:
    distance = need("rapidfuzz.distance.Levenshtein", "text", "WER or CER").distance
    counts = np.full((len(hypotheses), 2), np.nan)
    for row, (hypothesis, own) in enumerate(
        zip(progress.counted(hypotheses, "counting edits"), references, strict=True)
    ):
        if hypothesis is not None and own:
            given = tokens(hypothesis)
            counts[row] = min((distance(true, given), len(true)) for true in map(tokens, own))
    return Sums(counts, lambda sums: sums[:, 0] / sums[:, 1], sizes=counts[:, 1])

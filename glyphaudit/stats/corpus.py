"""Corpus metrics of text, as counts for each segment and a formula of their sums.

Each function takes the hypotheses and, for each hypothesis, its references. A hypothesis of None, or one with
no reference, is a missing result. An empty string is a segment like any other.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from glyphaudit.stats.aggregates import Sums
from glyphaudit.stats.units import Floats
from glyphaudit.storage.extras import need

Hypotheses = Sequence[str | None]
References = Sequence[Sequence[str]]
_BLEU_ORDER, _CHRF_ORDER, _CHRF_BETA = 4, 6, 2


def bleu(hypotheses: Hypotheses, references: References, tokenize: str = "13a") -> Sums:
    """sacrebleu's corpus BLEU, from 0 to 100."""
    counts = _segment_statistics(hypotheses, references, tokenize, 2 + 2 * _BLEU_ORDER)
    return Sums(counts, _bleu_of_sums, sizes=counts[:, 1])


def chrf(hypotheses: Hypotheses, references: References) -> Sums:
    """sacrebleu's corpus chrF2, from 0 to 100."""
    counts = _segment_statistics(hypotheses, references, None, 3 * _CHRF_ORDER)
    return Sums(counts, _chrf_of_sums, sizes=counts[:, 1])


def bleu_signature(references: References, tokenize: str = "13a") -> str:
    return _signature(references, tokenize)


def chrf_signature(references: References) -> str:
    return _signature(references, None)


def wer(hypotheses: Hypotheses, references: References) -> Sums:
    """All word edits over all reference words. Of several references, the nearest counts."""
    return _error_rate(hypotheses, references, str.split)


def cer(hypotheses: Hypotheses, references: References) -> Sums:
    """The same for characters, which include the spaces between words."""
    return _error_rate(hypotheses, references, str.strip)


def _scorer(tokenize: str | None) -> Any:
    """sacrebleu's BLEU with this tokeniser, or its chrF for None."""
    metrics = need("sacrebleu.metrics", "text", "BLEU or chrF")
    return metrics.CHRF() if tokenize is None else metrics.BLEU(tokenize=tokenize, force=True)


@lru_cache(maxsize=1)
def _prepared(references: tuple[tuple[str, ...], ...], tokenize: str | None) -> tuple[Any, list[Any]]:
    """A scorer and the references' n-grams, which the next variant needs as well."""
    scorer = _scorer(tokenize)
    return scorer, [
        scorer._extract_reference_info(list(map(scorer._preprocess_segment, own))) if own else None
        for own in references
    ]


def _segment_statistics(
    hypotheses: Hypotheses, references: References, tokenize: str | None, width: int
) -> Floats:
    scorer, prepared = _prepared(tuple(map(tuple, references)), tokenize)
    counts = np.full((len(hypotheses), width), np.nan)
    for row, (hypothesis, own) in enumerate(zip(hypotheses, prepared, strict=True)):
        if hypothesis is not None and own is not None:
            counts[row] = scorer._compute_segment_statistics(scorer._preprocess_segment(hypothesis), own)
    return counts


def _signature(references: References, tokenize: str | None) -> str:
    scorer, numbers = _scorer(tokenize), set(map(len, references)) - {0}
    scorer.num_refs = numbers.pop() if len(numbers) == 1 else -1
    return str(scorer.get_signature())


def _bleu_of_sums(sums: Floats) -> Floats:
    """The columns are the two lengths, the matched n-grams and all n-grams. Zero matches are smoothed."""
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
    for row, (hypothesis, own) in enumerate(zip(hypotheses, references, strict=True)):
        if hypothesis is not None and own:
            given = tokens(hypothesis)
            counts[row] = min((distance(true, given), len(true)) for true in map(tokens, own))
    return Sums(counts, lambda sums: sums[:, 0] / sums[:, 1], sizes=counts[:, 1])

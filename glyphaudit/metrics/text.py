"""Metrics of generated text against references, and the perplexity of given text."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import FRACTION, NON_NEGATIVE, Means, Metric, Statistics, Sums
from glyphaudit.core.metric import Definition, always
from glyphaudit.predictions.likelihoods import Likelihoods
from glyphaudit.predictions.segments import Segments
from glyphaudit.stats import corpus


def _of_corpus(count: Callable[[Segments], Sums], segments: Segments) -> Statistics:
    """A corpus metric's counts, or each segment's own score where that mistake is being tried."""
    sums = count(segments)
    if not segments.by_segment:
        return sums
    with np.errstate(invalid="ignore", divide="ignore"):
        scores = sums.formula(sums.counts)
    return Means(np.where(np.isfinite(scores), scores, np.nan), sums.present)


def _normalised(count: Callable[..., Sums]) -> tuple[Definition, ...]:
    """The other definition of an error rate: with case and punctuation ignored, as is usual for speech."""

    def statistics(segments: Segments) -> Sums:
        plain = replace(segments, normalise=True)
        return count(plain.hypotheses, plain.references)

    return (Definition("case and punctuation ignored", statistics),)


def _nonblank_references(segments: Segments) -> list[tuple[str, ...]]:
    """Each segment's references without the blank ones, unless all are blank.

    BLEU and chrF do not use this, since sacrebleu counts a blank reference.
    """
    return [own if all(own) else tuple(filter(None, own)) or own for own in segments.references]


def _exact_match(segments: Segments) -> Means:
    pairs = zip(segments.hypotheses, _nonblank_references(segments), strict=True)
    return Means(
        np.array([text.strip() in map(str.strip, own) if own else np.nan for text, own in pairs], float)
    )


def _perplexity(likelihoods: Likelihoods) -> Sums:
    counts = np.column_stack([likelihoods.log_likelihoods, likelihoods.tokens])
    return Sums(counts, lambda sums: np.exp(-sums[:, 0] / sums[:, 1]), sizes=likelihoods.tokens)


def _form(segments: Segments) -> str:
    return f"case and punctuation {'ignored' if segments.normalise else 'kept'}"


def _signed(signature: str, segments: Segments) -> str:
    return f"sacrebleu {signature}" + (f"; {_form(segments)}" if segments.normalise else "")


_metric = partial(Metric, kind=Segments, is_mean=False, percent=True, primary=True)
_overlap = partial(
    _metric, higher_is_better=True, range=FRACTION, range_for=lambda _: (0.0, 100.0), shown=always
)
_error_rate = partial(_metric, higher_is_better=False, range=NON_NEGATIVE)
METRICS = [
    _overlap(
        name="bleu",
        aliases=("sacrebleu", "bleu4", "bleu_4"),
        statistics=partial(_of_corpus, lambda s: corpus.bleu(s.hypotheses, s.references, s.tokenizer)),
        convention=lambda s: _signed(corpus.bleu_signature(s.references, s.tokenizer), s),
    ),
    _overlap(
        name="chrf",
        aliases=("chrf2",),
        statistics=partial(_of_corpus, lambda s: corpus.chrf(s.hypotheses, s.references)),
        convention=lambda s: _signed(corpus.chrf_signature(s.references), s),
    ),
    _error_rate(
        name="wer",
        aliases=("word_error_rate",),
        statistics=partial(_of_corpus, lambda s: corpus.wer(s.hypotheses, _nonblank_references(s))),
        other_definitions=_normalised(corpus.wer),
        shown=lambda s: s.tokenizer == "13a",
        convention=lambda s: f"all word edits over all reference words; {_form(s)}",
    ),
    _error_rate(
        name="cer",
        aliases=("char_error_rate", "character_error_rate"),
        statistics=partial(_of_corpus, lambda s: corpus.cer(s.hypotheses, _nonblank_references(s))),
        other_definitions=_normalised(corpus.cer),
        shown=lambda s: s.tokenizer != "13a",
        convention=lambda s: f"all character edits over all reference characters, with spaces; {_form(s)}",
    ),
    Metric(
        name="exact_match",
        aliases=("em", "match", "exact", "exactmatch"),
        higher_is_better=True,
        range=FRACTION,
        kind=Segments,
        statistics=_exact_match,
        convention=lambda s: f"equal to any reference, but for spaces at its ends; {_form(s)}",
    ),
    Metric(
        name="perplexity",
        aliases=("ppl",),
        higher_is_better=False,
        range=NON_NEGATIVE,
        is_mean=False,
        kind=Likelihoods,
        statistics=_perplexity,
        shown=always,
        primary=True,
        convention="exp of all negative log-likelihoods, in nats, over all tokens",
    ),
]

"""What a number in prose is: the quantity or stored value that its words name, or a setting of the plan."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import UsageError, parse_relation
from glyphaudit.tracing import stated
from glyphaudit.tracing.diagnosis import unconfirmed
from glyphaudit.tracing.labels.cells import Labeller
from glyphaudit.tracing.labels.lexicon import Lexicon, Meaning
from glyphaudit.tracing.labels.stored import StoredValues
from glyphaudit.tracing.layout import Layout, Number
from glyphaudit.tracing.outcome import UNTRACED, Origin, Trace
from glyphaudit.tracing.recomputed.judge import Checker
from glyphaudit.tracing.stated import Parts, Stated
from glyphaudit.tracing.vocabulary import CUES, is_about_other_data

Judge = Callable[[Stated, Meaning, bool], Trace | None]
"""Traces a number to what a meaning names. The flag says whether that is the whole sentence's meaning."""

_GENERAL = Lexicon()
_LONGEST_SENTENCE = 200
_CLAUSE_END = re.compile(
    r"(?:=|:|\b(?:is|was|of|reach|reaches|reached|achieves|achieved|scores|scored|gets|got|obtains)\b)\s*$"
)
_CLAUSE = re.compile(rf"(?:^|[.;,!?] |\band )((?:(?!\band )[^.;,!?=])+?)\s*{_CLAUSE_END.pattern}")
_ARTICLE = re.compile(r"(^|[.!?] )\s*A (?=(?:mért|paired|mean|median|páros)\b)")
_CLAIM_ID = re.compile(r"^\s*(?:Claim )?[A-Z]+\d+[:.]\s")


def _settings(analysis: Analysis) -> Iterator[tuple[str, str, float | None]]:
    """The plan's thresholds and levels: the kind of word that must stand near each, its name and value."""
    study, plan = analysis.study, analysis.study.plan
    for claim in plan.claims:
        yield "limit", "a claim's threshold", parse_relation(claim.claim).value
        yield "level", "an interval's level", claim.level
    for seeds in plan.seeds:
        yield "level", "a seed experiment's alpha", seeds.alpha
        yield "limit", "a seed experiment's margin", seeds.margin
    for threshold in (*study.stated_thresholds, plan.masks.threshold, plan.masks.truth_threshold):
        yield "limit", "the mask threshold", threshold
    tested = [test.estimate.level for claim, _ in analysis.claims for test in claim.tests]
    for level in (0.95, *tested, *(comparison.mean.level for comparison in analysis.comparisons)):
        yield "level", "an interval's level", level


def _by_words(
    layout: Layout, number: Number, voted: Trace, lexicon: Lexicon, judge: Judge, *, is_elsewhere: bool
) -> Trace | None:
    """The trace of a number by its whole sentence, or else by the clause before it; None if neither names it.

    `voted` is what matching by value found, and `is_elsewhere` whether the passage is about other data.
    """
    written, sentence = number.written, layout.sentences[number.row]
    is_plain = not is_elsewhere and number.row not in layout.bounds and len(sentence) <= _LONGEST_SENTENCE
    if is_plain and (outcome := judge(written, lexicon.read(_CLAIM_ID.sub("", sentence)), True)):
        return outcome
    before = number.cell.text[max(0, number.start - _LONGEST_SENTENCE) : number.start]
    clause = _CLAUSE.search(_ARTICLE.sub(r"\1", before)) if _CLAUSE_END.search(before[-20:]) else None
    outcome = judge(written, lexicon.read(clause[1]), False) if clause else None
    if outcome is None or outcome.status == "traced" or not (outcome.status == "wrong" or outcome.caution):
        return outcome
    # The rest of the sentence may qualify the number, so it is not called wrong.
    caution = (
        f"its words name {outcome.source and outcome.source.key}, which is {outcome.right_text(written)}"
    )
    if is_elsewhere or CUES["elsewhere"].search(sentence):
        return None if voted.status == "traced" else replace(outcome, status="untraced", caution=caution)
    if voted.status == "traced" and not outcome.causes:
        return None
    return unconfirmed(outcome, caution) if outcome.status == "wrong" else outcome


def among_stored(layout: Layout, number: Number, voted: Trace, stored: StoredValues) -> Trace:
    """The trace of a number in prose to the stored value that its words name, or else `voted`."""
    titles = layout.titles[1:] or layout.titles
    if number.written.whole or any(map(is_about_other_data, (*titles, number.cell.text))):
        return voted

    def judge(written: Stated, meaning: Meaning, _: bool) -> Trace | None:
        return stored.point(layout, written, meaning)

    outcome = _by_words(layout, number, voted, _GENERAL, judge, is_elsewhere=False)
    if outcome is None and voted.status != "traced" and number.row not in layout.bounds:
        outcome = stored.repeated(layout, number)
    return outcome or voted


class StudySentences:
    """Traces numbers in prose to the quantities of a study."""

    def __init__(self, analysis: Analysis, judge: Checker, labeller: Labeller) -> None:
        self.analysis, self.judge, self.labeller = analysis, judge, labeller
        self.lexicon, self.catalogue = labeller.lexicon, judge.catalogue

    def outcome(self, layout: Layout, number: Number, stored: Trace) -> Trace:
        """The trace of a number to the quantity that its words name, or else `stored`, its trace so far."""
        if tied := self._tied(number):
            return tied
        if number.written.whole:
            return stored
        sentence = layout.sentences[number.row]
        under_other_title = any(map(self.labeller.is_elsewhere, layout.titles[-1:]))
        is_elsewhere = under_other_title or is_about_other_data(number.cell.text)
        if named := _by_words(layout, number, stored, self.lexicon, self._point, is_elsewhere=is_elsewhere):
            return named
        best = None if CUES["run"].search(sentence) else self._best_run(number.written, sentence)
        return self._setting(number.written, sentence) or best or stored

    def _tied(self, number: Number) -> Trace | None:
        """The trace of a number whose quantity the plan names, by the words before it; otherwise None."""
        text = number.cell.text
        for tie in self.catalogue.plan.report.figures:
            start = text.find(tie.after)
            after = (offset for offset, _ in stated.in_prose(text) if offset >= start + len(tie.after))
            if start >= 0 and next(after, None) == number.start:
                meaning = self.lexicon.read(tie.means)
                if not self.catalogue.resolve(meaning) and not self.analysis.study.waiting:
                    raise UsageError(
                        f'The plan ties a number to "{tie.means}", which names no recomputed quantity.'
                    )
                return next((outcome for _, outcome in self.judge.cell(Parts(number.written), meaning)), None)
        return None

    def _point(self, number: Stated, meaning: Meaning, is_whole_sentence: bool) -> Trace | None:
        """The trace of a number to the quantity that its words name; None if they name none."""
        if is_whole_sentence and (not meaning.variants or not meaning.metric or meaning.bound):
            return None
        if not (meaning.statistic or meaning.metric or meaning.variants):
            return None
        if meaning.difference == "gain":
            meaning = self._with_winner_first(meaning)
        quantities = self.catalogue.resolve(meaning)
        if quantities and abs(number.value) > 1 and quantities[0].is_fraction:
            meaning.percent = "yes"
        return self.judge.point(number, meaning, quantities) if quantities else None

    def _with_winner_first(self, meaning: Meaning) -> Meaning:
        """The meaning with its variants in the order of subtraction.

        In "B improves on A", the gain is B − A, or A − B if lower is better.
        """
        order = [kind for kind, _ in meaning.mentions if kind in ("variant", "difference")]
        quantities = self.catalogue.resolve(meaning)
        if order != ["variant", "difference", "variant"] or not quantities:
            return replace(meaning, ordered=False)
        higher = quantities[0].definition.higher_is_better
        variants = meaning.variants[::-1] if higher is False else meaning.variants
        return replace(meaning, variants=variants, ordered=higher is not None)

    def _setting(self, number: Stated, sentence: str) -> Trace | None:
        for cue, name, value in _settings(self.analysis):
            if value is not None and number.fits(value) and CUES[cue].search(sentence):
                return Trace("traced", source=Origin("", name), recomputed=number.like(value))
        return None

    def _best_run(self, number: Stated, sentence: str) -> Trace | None:
        """An unconfirmed trace, where a sentence gives a variant's best run without saying so; or None."""
        variants = self.lexicon.read(sentence).variants
        for experiment in self.analysis.experiments:
            higher = all(s.higher_is_better for s in self.analysis.scores if s.part == experiment.name)
            for name, runs in experiment.runs.items():
                held = [value for value in runs if value is not None]
                if len(held) < 2 or (variants and name not in variants):
                    continue
                mean = sum(held) / len(held)
                if number.fits(max(held) if higher else min(held)) and not number.fits(mean):
                    caution = f"that is the best run of {name}, whose mean is {number.like(mean)}"
                    return unconfirmed(UNTRACED, caution)
        return None

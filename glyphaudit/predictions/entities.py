"""Named entities: for each sentence, the spans that its words' tags mark."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.flaws import UNPREDICTED, Flaw, never_predicted
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.predictions.kind import Joined, Kind, Setup
from glyphaudit.readers.conll import Tagged
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt

_UNTYPED = "entity"
_FEWEST_PLACED = 60


class Spans(NamedTuple):
    """Entities, by the numbers of their first and last words and of their type."""

    first: Index
    last: Index
    type: Index

    def among(self, keep: Flags) -> "Spans":
        return Spans(self.first[keep], self.last[keep], self.type[keep])


@dataclass(frozen=True, eq=False)
class Entities(Predictions):
    truth_name = "true tags"
    tagged: Tagged
    true_tags: Texts
    types: tuple[str, ...]
    true: Spans
    predicted: Spans

    @cached_property
    def hits(self) -> Spans:
        """The true entities that are predicted with the same words and type."""
        _, own, theirs = np.intersect1d(self.true.first, self.predicted.first, return_indices=True)
        same = (np.array(self.true)[:, own] == np.array(self.predicted)[:, theirs]).all(axis=0)
        return Spans(*(one[own[same]] for one in self.true))

    def rows_of(self, spans: Spans) -> Index:
        return np.asarray(self.tagged.sentence[spans.first])

    def _by_row(self, spans: Spans) -> Index:
        return np.bincount(self.rows_of(spans), minlength=len(self.tagged))

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        codes, tags = self.tagged.tags.factorize()
        hashes = np.array([hash(tag) % 2**20 for tag in tags])[codes]
        starts = np.searchsorted(self.tagged.sentence, self.tagged.sentence)
        return [np.bincount(self.tagged.sentence, hashes * (1.0 + np.arange(len(codes)) - starts))[rows]]

    def view(self, row: int) -> dict[str, str]:
        def named(spans: Spans) -> list[str]:
            own = zip(*spans.among(self.rows_of(spans) == row), strict=True)
            return [f"{' '.join(self.tagged.words[a : b + 1])} ({self.types[kind]})" for a, b, kind in own]

        true, predicted = named(self.true), named(self.predicted)
        return {
            "sentence": " ".join(self.tagged.words[self.tagged.sentence == row]),
            "missed": ", ".join(one for one in true if one not in predicted) or "none",
            "added": ", ".join(one for one in predicted if one not in true) or "none",
        }

    def stand_in(self) -> tuple[str, Floats]:
        marked = self._by_row(self.true) + self._by_row(self.predicted)
        return "sentence f1", np.where(marked > 0, 2 * self._by_row(self.hits) / marked.clip(1), 1.0)

    def wrong_rows(self) -> Flags:
        return np.asarray(self.stand_in()[1] < 1)

    def output_keys(self) -> Floats:
        return np.where(
            self._by_row(self.predicted) == 0, 0.0, self.fingerprint(np.arange(len(self.tagged)))[0]
        )

    def describe_output(self, row: int) -> str:
        return "the same tags" if self._by_row(self.predicted)[row] else "no entity"

    def by_class(self) -> dict[str, Self]:
        return {canonical(name): self.of_types([name]) for name in self.types}

    def of_types(self, names: list[str]) -> Self:
        kept = np.isin(self.types, names)
        true, predicted = (spans.among(kept[spans.type]) for spans in (self.true, self.predicted))
        return replace(self, true=true, predicted=predicted)

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        yield "the truth and the predictions swapped", replace(self, true=self.predicted, predicted=self.true)
        codes, tags = Texts.concat([self.true_tags, self.tagged.tags]).factorize()
        words = np.arange(len(self.true_tags))
        true, predicted = (Spans(words, words, own) for own in np.split(codes, 2))
        by_word = replace(self, types=tuple(tags), true=true, predicted=predicted)
        yield "words scored in place of entities", by_word
        yield "words scored in place of entities, without O", by_word.of_types([t for t in tags if t != "O"])

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        true, predicted, hits = (
            np.bincount(spans.type, minlength=len(self.types)).astype(np.float64)
            for spans in (self.true, self.predicted, self.hits)
        )
        if absent := np.array(self.types)[never_predicted(true, predicted, hits)].tolist():
            sign = f"never predicts {listing(absent)}, although it finds the other types"
            yield Flaw(UNPREDICTED, sign, f"{listing(absent)} is left out", undo=partial(_without, absent))
        if unknown := np.array(self.types)[(true == 0) & (predicted > predicted.sum() / 20)].tolist():
            sign = f"predicts {listing(unknown)}, which the truth never has"
            yield Flaw("unscored", sign, "other names for the types could explain the difference")
        elif len(self.types) > 1 and (placed := self._rightly_placed()) >= _FEWEST_PLACED:
            # Guessing each type by its frequency would get this many right.
            by_chance = placed * (true @ predicted) / (true.sum() * predicted.sum())
            if hits.sum() < by_chance / 2:
                sign = (
                    f"places {placed:,} entities rightly, and gives only {hits.sum():,.0f} of them their type"
                )
                yield Flaw("types", sign, "types that are numbered otherwise could explain the difference")

    def _rightly_placed(self) -> int:
        """The number of true entities that are predicted with the same words, under any type."""
        _, own, theirs = np.intersect1d(self.true.first, self.predicted.first, return_indices=True)
        return int((self.true.last[own] == self.predicted.last[theirs]).sum())


def _without(names: list[str], entities: Entities) -> Entities:
    return entities.of_types([name for name in entities.types if name not in names])


def _types(tags: Texts) -> set[str]:
    return {tag[2:] or _UNTYPED for tag in tags.distinct() if tag != "O"}


def _spans(tags: Texts, sentence: Index, types: tuple[str, ...]) -> Spans:
    """The entities that the tags mark.

    As in conlleval and seqeval, an I that continues nothing starts one.
    """
    codes, distinct = tags.factorize()
    mark = np.array([tag[0] for tag in distinct])[codes]
    kind = np.array([-1 if tag == "O" else types.index(tag[2:] or _UNTYPED) for tag in distinct])[codes]
    goes_on = np.isin(mark[:-1], list("BIM")) & np.isin(mark[1:], list("IMEL"))
    goes_on &= (kind[1:] == kind[:-1]) & (sentence[1:] == sentence[:-1])
    first, last = (
        np.flatnonzero((kind >= 0) & ~one) for one in (np.r_[False, goes_on], np.r_[goes_on, False])
    )
    return Spans(first, last, kind[first])


def with_documents(run: Run) -> Run:
    """The run with a column `document`, if -DOCSTART- divides its sentences; otherwise unchanged."""
    if not isinstance(run.outputs, Tagged) or not np.ptp(run.outputs.documents):
        return run
    table = Table.of({"document": Texts(map(str, run.outputs.documents))}, run.path)
    return replace(run, table=table, roles={"document": "individual"})


def _true_tags(task: Task, run: Run) -> Texts:
    """The true tags, from --truth or else from the file's own last column but one."""
    own = run.outputs
    assert isinstance(own, Tagged)
    if task.truth is not None:
        if not isinstance(truth := task.truth.outputs, Tagged):
            raise UsageError(f"{run.path} holds tagged sentences, so --truth must be a CoNLL file too.")
        return truth.tags[_same_words(task.truth, run)]
    if own.tags_before is None or (_types(own.tags) and _types(own.tags).isdisjoint(_types(own.tags_before))):
        raise UsageError(
            f"{run.path} has no true tags. Give them with --truth, "
            "or write lines of word, truth and prediction."
        )
    first = task.first.outputs
    if isinstance(first, Tagged) and first.tags_before is not None:
        shared = _same_words(task.first, run)
        if (differing := np.flatnonzero(first.tags_before[shared] != own.tags_before[shared])).size:
            raise ReadError(
                f"gives {count(len(differing), 'word')} another true tag than {task.first.path}, "
                f"first in sentence {own.sentence[differing[0]] + 1:,}",
                run.path,
                "Evaluate on one version of the data, with the truth before the prediction in each line.",
            )
    return own.tags_before


def _same_words(reference: Run, run: Run) -> slice:
    """The words of the sentences that both files hold. It raises ReadError if their lengths differ."""
    assert isinstance(reference.outputs, Tagged)
    assert isinstance(run.outputs, Tagged)
    shared = min(len(reference), len(run))
    expected, found = (np.bincount(one.sentence)[:shared] for one in (reference.outputs, run.outputs))
    if (differing := np.flatnonzero(expected != found)).size:
        row = differing[0]
        raise ReadError(
            f"has {count(found[row], 'word')} in sentence {row + 1:,}, "
            f"and {reference.path} has {expected[row]:,}",
            run.path,
            "Write every sentence in order, and all its words, even past the model's length limit.",
        )
    return slice(0, int(found.sum()))


def _entities(task: Task, run: Run) -> Entities:
    tagged = run.outputs
    assert isinstance(tagged, Tagged)
    true_tags = _true_tags(task, run)
    # Sentences past the end of the truth are no samples, and their rows are never scored.
    true_tags = Texts.concat([true_tags, Texts(["O"] * (len(tagged.tags) - len(true_tags)))])
    if not _types(true_tags):
        raise ReadError("marks no entity in the true tags", (task.truth or run).path)
    types = tuple(sorted(_types(true_tags) | _types(tagged.tags)))
    sentence = tagged.sentence if tagged.has_blank_lines else np.zeros_like(tagged.sentence)
    true, predicted = (_spans(tags, sentence, types) for tags in (true_tags, tagged.tags))
    return Entities(tagged, true_tags, types, true, predicted)


def _join(task: Task, setup: Setup, runs: list[Run]) -> Joined:
    setup.diagnostics.use("truth")
    if task.truth is None:
        setup.diagnostics.infer("each line's last tag is the prediction, and the one before it the truth")
    return {run.name: attempt(partial(_entities, task), run) for run in runs}


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Tagged), _join)

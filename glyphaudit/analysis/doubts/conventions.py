"""Scores that rest on a convention: how case and punctuation count, or what an empty mask scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Task
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.predictions.segments import Segments
from glyphaudit.study.load import Study

_LOOKED_AT, _FEWEST = 500, 5
_CHOOSE_EMPTY = "Choose what two empty masks score: give --empty one, zero or skip."
_FEATURES = {
    "capital letters": lambda text: text != text.lower(),
    "small letters": lambda text: text != text.upper(),
    "punctuation": lambda text: not set(text).isdisjoint(".,?!。，？！"),
}


@doubt_rule(
    "schema.empty",
    "No verdict rests on the score of empty masks",
    remedy=_CHOOSE_EMPTY,
    idle="there are no masks",
)
def masks_examined(study: Study) -> int:
    """Where truth and prediction are both empty, Dice and IoU are undefined, and the usual score of 1 lets a
    model win by predicting nothing. A claim is tested again with such masks left out, and is inconclusive
    if the verdict differs.
    """
    return sum(len(task.runs[name]) for task in study.evaluations for name in task.of_kind(Segmentations))


@doubt_rule(
    "schema.text",
    "No verdict rests on case or punctuation alone",
    remedy="Give --normalise-text.",
    idle="there is no generated text",
)
def texts_examined(study: Study) -> int:
    """A recogniser that writes capitals and commas loses to one that writes as the references do, whatever
    it heard. Where a variant's form is not the references', a claim is tested again in lower case and
    without punctuation, and is inconclusive if the verdict differs.
    """
    return sum(len(task.runs[name]) for task in study.evaluations for name in task.of_kind(Segments))


def find(study: Study) -> Iterator[Doubt]:
    yield from _empty_masks(study)
    yield from _text_form(study)


def _text_form(study: Study) -> Iterator[Doubt]:
    """A doubt for each variant that loses right words because its case or punctuation is not the
    references'.
    """
    for task in study.evaluations:
        for name, segments in task.of_kind(Segments).items():
            if segments.normalise or not (differing := _differences(segments)):
                continue
            message = f"{name} {listing(differing)}, so a word that it got right can count as wrong"
            remedy = "Give --normalise-text. If the form is what counts, waive schema.text in a review."
            finding = warning("schema.text.form", message, remedy, **about(task, name))
            yield Doubt(finding, (task.name,), "case and punctuation are ignored", _normalised)


def _spread(texts: Sequence[str]) -> list[str]:
    filled = [text for text in texts if text]
    return filled[:: len(filled) // _LOOKED_AT + 1]


def _differences(segments: Segments) -> list[str]:
    sides = _spread(segments.written), _spread([own[0] for own in segments.true if own])
    found = []
    for feature, has in _FEATURES.items() if min(map(len, sides)) >= _FEWEST else ():
        given, true = (np.mean(list(map(has, side))) for side in sides)
        if given < 0.05 and true > 0.5:
            found.append(f"lacks the references' {feature}")
        elif true < 0.05 and given > 0.5:
            found.append(f"has {feature} where the references have none")
    return found


def _normalised(task: Task) -> Task:
    return task.under({name: replace(one, normalise=True) for name, one in task.of_kind(Segments).items()})


def _empty_masks(study: Study) -> Iterator[Doubt]:
    chosen = study.plan.masks.empty
    for task in study.evaluations:
        empty = np.zeros(len(task.samples), bool)
        for name, masks in task.of_kind(Segmentations).items():
            empty[task.runs[name].sample[masks.both_empty]] = True
        if not empty.any() or not any(map(task.main_scores, task.runs)):
            continue
        finding = warning(
            "schema.empty.both",
            f"In {count(int(empty.sum()), 'sample')} a mask is empty in both truth and prediction and scores "
            "1, which rewards predicting nothing",
            _CHOOSE_EMPTY,
            samples=task.samples.names(empty),
            subject=task.name,
        )
        settled_by = chosen and f'it sets empty = "{chosen}" for masks that are empty in truth and prediction'
        yield Doubt(
            finding, (task.name,), "the empty masks are left out", _skipped, settled_by, {"empty": "skip"}
        )


def _skipped(task: Task) -> Task:
    return task.under({name: replace(one, empty="skip") for name, one in task.of_kind(Segmentations).items()})

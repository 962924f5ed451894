"""Outputs whose case or punctuation is not the references', which costs them words that they got right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning_about
from glyphaudit.core import Task
from glyphaudit.model.words import listing
from glyphaudit.predictions.segments import Segments
from glyphaudit.study.load import Study

_LOOKED_AT, _FEWEST = 500, 5
_FEATURES = {
    "capital letters": lambda text: text != text.lower(),
    "small letters": lambda text: text != text.upper(),
    "punctuation": lambda text: not set(text).isdisjoint(".,?!。，？！"),
}


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations:
        for name, segments in task.of_kind(Segments).items():
            if segments.normalise or not (differing := _differences(segments)):
                continue
            message = f"{name} {listing(differing)}, so a word that it got right can count as wrong"
            remedy = "Give --normalise-text. If the form is what counts, waive schema.text in a review."
            finding = warning_about(task, [name], "schema.text.form", message, remedy)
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

"""Two classes: which is the positive one, and what one score a row says about it."""

from typing import Literal

import numpy as np

from glyphaudit.core import Floats
from glyphaudit.core.diagnostics import USUAL_THRESHOLD
from glyphaudit.model import Question
from glyphaudit.model.words import listing
from glyphaudit.predictions.answers import Answers, distinct, has_fractions
from glyphaudit.predictions.kind import Setup
from glyphaudit.readers import cells
from glyphaudit.readers.texts import Texts

Scale = Literal["probabilities", "percentages", "logits", "ranks"]
_USUAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("negative", "positive"), ("neg", "pos"))


def given_positive(classes: list[str], setup: Setup) -> str | None:
    """The class that --positive names, which must be one of `classes`."""
    if setup.plan.results.positive is None:
        return None
    name = cells.labels(Texts([str(setup.plan.results.positive)]))[0]
    if name not in classes:
        raise Question(
            f'The truth has no class "{name}". Give --positive with {listing(classes, 20, "or")}.',
            [{"positive": one} for one in classes],
        )
    return name


def positive_class(truth: Texts, setup: Setup) -> str | None:
    """The positive class: that of --positive, or else by names such as 0 and 1 or no and yes;
    otherwise None.
    """
    if setup.plan.results.positive is not None:
        return given_positive(sorted(set(truth.distinct()) - {""}), setup)
    classes = distinct(truth)
    if classes <= {"0", "1"}:
        return "1"
    by_lower = {name.lower(): name for name in classes}
    return next((by_lower[pair[1]] for pair in _USUAL_PAIRS if set(pair) == set(by_lower)), None)


def scored_pair(classes: set[str], positive: str | None) -> tuple[str, str] | None:
    """The two classes in order, if it is known which one a single column of scores is for: the second."""
    if classes <= {"0", "1"}:
        return "0", "1"
    if len(classes) != 2 or positive is None:
        return None
    return (classes - {positive}).pop(), positive


def are_scores(answers: Answers, classes: set[str], setup: Setup) -> bool:
    """Whether a column of answers holds scores, not classes. Whole numbers, such as grades, may."""
    others = answers.given - classes
    if not answers.numeric:
        return False
    if has_fractions(others) or setup.plan.masks.threshold is not None:
        return True
    if not all(map(cells.is_number, others)) or len(answers.given) < 3 or others == {"-1"}:
        return False
    return setup.wants_scores or (len(others) > 2 and not setup.wanted)


def as_two_columns(values: Floats) -> tuple[Floats, Scale]:
    """Both classes' scores and their scale, from the second class's score."""
    low, high = np.nanmin(values), np.nanmax(values)
    if low >= 0 and high <= 1:
        return np.column_stack([1 - values, values]), "probabilities"
    if low >= 0 and 50 < high <= 100:
        return np.column_stack([100 - values, values]), "percentages"
    return np.column_stack([-values, values]) / 2, "logits" if low < 0 and np.nanmax(values % 1) else "ranks"


def threshold(setup: Setup, what: str) -> float:
    given = setup.plan.masks.threshold
    value = USUAL_THRESHOLD if given is None else given
    setup.diagnostics.use("threshold")
    setup.diagnostics.threshold(f"{what} is predicted where its probability is above {value:g}", value)
    return value

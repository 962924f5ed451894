"""Are these predictions classes, and are they named as the truth names them?"""

import numpy as np

from glyphaudit.core import Run, Task
from glyphaudit.model import Question, ReadError
from glyphaudit.model.words import listing
from glyphaudit.predictions.answers import Answers, has_fractions, truth_of
from glyphaudit.predictions.kind import Setup
from glyphaudit.readers import cells
from glyphaudit.readers.texts import Texts

_SAME_NAMES = "Name the classes in the same way in the predictions and the truth."


def check_labels(task: Task, setup: Setup, run: Run, answers: Answers) -> None:
    predicted, truth = answers.texts, truth_of(task, run)
    assert predicted is not None
    true, classes, given = run.texts_by_row(truth), set(truth.distinct()) - {""}, set(predicted.distinct())
    given -= {""}
    if len(classes) == 2 and not given & classes and answers.numeric and has_fractions(answers.given):
        first, second = sorted(classes)
        raise Question(
            f"{run.name} holds one score a row, and nothing says whether it is for {first} or {second}. "
            "Name that class with --positive LABEL.",
            [{"positive": first}, {"positive": second}],
        )
    if given and not given & classes and len(given | classes) > 2:
        raise ReadError(
            f"predicts {listing(sorted(given), 4)}, "
            f"and none of these is a true label ({listing(sorted(classes), 4)})",
            run.path,
            _SAME_NAMES,
        )
    _refuse_two_spellings(run, classes, given)
    if answers.numeric and not setup.wanted and _looks_ordinal(predicted, true, classes):
        raise Question(
            f"The predictions of {run.name} are whole numbers near the truth. "
            "Give --metric mae if they are values, or --metric accuracy if they are classes.",
            [{"metric": "mae"}, {"metric": "accuracy"}],
        )


def _looks_ordinal(predicted: Texts, true: Texts, classes: set[str]) -> bool:
    """Whether the classes are like ages or counts: many numbers, seldom hit exactly, and missed by little."""
    if len(classes) < 15 or np.mean(predicted == true) > 0.5 or not all(map(cells.is_number, classes)):
        return False
    pairs = zip(predicted[:5000], true[:5000], strict=True)
    both = np.flatnonzero([bool(a and b) and cells.is_number(a) for a, b in pairs])
    guesses, values = (cells.numbers(side[both], str) for side in (predicted, true))
    return bool(np.nanmean(np.abs(guesses - values)) < 0.5 * np.nanstd(values))


def compare_class_names(task: Task, setup: Setup, run: Run) -> None:
    """Report a predicted class that is never true, where a true class is never predicted.

    They may be one class under two names. This shows even where the rows are too few, or the model too weak,
    to confirm a repair.
    """
    if not isinstance(run.outputs, Answers) or (predicted := run.outputs.texts) is None:
        return
    truth = truth_of(task, run)
    true, classes = run.texts_by_row(truth), set(truth.distinct()) - {""}
    given = set(predicted[true != ""].distinct()) - {""}
    strange, unused = sorted(given - classes), sorted(classes - given)
    if not strange or not unused or len(strange) > 3:
        return
    odd = predicted.isin(strange) & (true != "")
    renamed = odd.sum() >= 5 and np.mean(true[odd].isin(unused[:3])) >= 0.7
    shifted = False
    if all(name.lstrip("-").isdecimal() for name in given | classes):
        both = (predicted != "") & (true != "")
        offsets = cells.numbers(true[both], str) - cells.numbers(predicted[both], str)
        off_by_one = max(np.sum(offsets == 1), np.sum(offsets == -1))
        shifted = bool(off_by_one >= 5 and off_by_one > np.sum(offsets == 0) + 0.2 * len(offsets))
    if renamed or shifted or odd.mean() >= 0.1:
        setup.diagnostics.add(
            "schema.values.class-names",
            f"{run.name} predicts {listing(strange)}, which is never true, "
            f"and never {listing(unused, 3, 'or')}"
            + (": its classes are numbered from another start" if shifted else ""),
            "error" if renamed or shifted else "warning",
            path=run.path,
            variants=(run.name,),
            samples=task.samples.names(run.sample[odd]),
            remedy=_SAME_NAMES,
        )


def _refuse_two_spellings(run: Run, classes: set[str], given: set[str]) -> None:
    """Raise ReadError for classes such as "Cat" and "cat", unless both sides use both, as with letters."""
    spellings: dict[str, list[str]] = {}
    for name in sorted(classes | given):
        spellings.setdefault(name.casefold().rstrip(".") if len(name) > 1 else name, []).append(name)
    for twins in spellings.values():
        if len(twins) > 1 and classes & set(twins) and not set(twins) <= classes & given:
            raise ReadError(
                f'has one class spelt in two ways: "{twins[0]}" and "{twins[1]}"',
                run.path,
                "Spell each class in one way, in the predictions and the truth.",
            )


def check_against_logits(task: Task, setup: Setup, run: Run, predicted: Texts, largest: Texts) -> None:
    if (wrong := np.flatnonzero((predicted != largest) & (run.sample >= 0))).size:
        setup.diagnostics.add(
            "schema.derived.logits",
            f"{len(wrong)} of {run.name}'s labels are not the largest of their logits",
            path=run.path,
            variants=(run.name,),
            samples=task.samples.names(run.sample[wrong]),
            expected=largest[int(wrong[0])] or "finite logits",
            found=predicted[int(wrong[0])],
            remedy="Export the labels and the logits from the same run.",
        )

"""R and spreadsheets write a missing label as NA, which may also be the name of a class."""

from dataclasses import replace

from glyphaudit.core import Diagnostics, Task
from glyphaudit.model import UsageError
from glyphaudit.predictions.answers import Answers
from glyphaudit.readers import cells
from glyphaudit.readers.texts import Texts

_SPELLINGS = ("NA", "<NA>", "#N/A")


def as_blank(task: Task, diagnostics: Diagnostics) -> Task:
    """The task with "NA" read as a missing label, unless it is one of the classes."""
    truth = task.samples.label
    answers = {name: run.outputs for name, run in task.runs.items() if isinstance(run.outputs, Answers)}
    if truth is None or any(own.is_text for own in answers.values()):
        return task
    predicted = {name: own.texts for name, own in answers.items() if own.texts is not None}
    if not any(column.isin(_SPELLINGS).any() for column in (truth, *predicted.values())):
        return task
    if any("NA" in (own.classes or ()) for own in answers.values()) or _is_class(task, truth, predicted):
        diagnostics.infer('"NA" is a class')
        return task
    diagnostics.infer('"NA" is a missing value; a class of that name needs another')
    runs = {
        name: replace(task.runs[name], outputs=replace(answers[name], texts=_blanked(column)))
        for name, column in predicted.items()
    }
    return replace(task, samples=replace(task.samples, label=_blanked(truth)), runs=task.runs | runs)


def _is_class(task: Task, truth: Texts, predicted: dict[str, Texts]) -> bool:
    """Whether "NA" is a class, and not a missing value.

    Some run predicts it rightly, and not in just the rows that lack a truth.
    """
    pairs = [(task.runs[name].by_row(truth == "NA", False), own == "NA") for name, own in predicted.items()]
    if not any((true & own).any() for true, own in pairs) or all((true == own).all() for true, own in pairs):
        return False
    if all(map(cells.is_number, truth.distinct()[:100])):
        raise UsageError(
            'Both the truth and the predictions hold "NA", which could be a class or a missing value. '
            "Leave missing values blank, or give the class another name."
        )
    return True


def _blanked(column: Texts) -> Texts:
    return Texts.where(column.isin(_SPELLINGS), "", column)

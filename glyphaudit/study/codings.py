"""Do the predictions and the truth name their classes in the same way?"""

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.model.words import listing
from glyphaudit.readers.texts import Texts
from glyphaudit.study.records import Fault, Notebook, Part, Rows


def compare_codings(part: Part, rows: Rows, true: Texts, classes: set[str], notebook: Notebook) -> None:
    """A label that is never true, beside a true one that is never predicted, may be one class under two
    names.
    """
    predicted = rows.prediction
    assert predicted is not None
    given = set(predicted[true != ""].tolist()) - {""}
    strange, unused = sorted(given - classes), sorted(classes - given)
    if not strange or not unused or len(strange) > 3:
        return
    odd = np.logical_or.reduce([predicted == name for name in strange]) & (true != "")
    renamed = (
        np.mean(np.logical_or.reduce([true[odd] == name for name in unused[:3]])) >= 0.7 and odd.sum() >= 5
    )
    shifted = False
    if all(name.lstrip("-").isdecimal() for name in given | classes):
        both = (predicted != "") & (true != "")
        offsets = np.asarray(true[both], float) - np.asarray(predicted[both], float)
        shifted = bool(max(np.mean(offsets == 1), np.mean(offsets == -1)) > np.mean(offsets == 0) + 0.2)
    if renamed or shifted or odd.mean() >= 0.1:
        notebook.faults.append(
            Fault(
                "schema.values.class-names",
                f"{rows.name} predicts {listing(strange)}, which is never true, "
                f"and never {listing(unused, 3, 'or')}"
                + (": its classes are numbered from another start" if shifted else ""),
                rows.path,
                (rows.name,),
                part.samples.names(rows.sample[odd]),
                remedy="Name the classes in the same way in the predictions and the truth.",
                severity="error" if renamed or shifted else "warning",
            )
        )


def refuse_near_twins(rows: Rows, classes: set[str], given: set[str]) -> None:
    """ "Cat" beside "cat" is a slip, unless both sides use both, as a data set of letters does."""
    spellings: dict[str, list[str]] = {}
    for name in sorted(classes | given):
        spellings.setdefault(name.casefold().rstrip(".") if len(name) > 1 else name, []).append(name)
    for twins in spellings.values():
        if len(twins) > 1 and classes & set(twins) and not set(twins) <= classes & given:
            raise ReadError(
                f'has one class spelt in two ways: "{twins[0]}" and "{twins[1]}"',
                rows.path,
                "Spell each class in one way, in the predictions and the truth.",
            )

"""The rules under which doubts are reported. The analysis finds them, and tests claims under them."""

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps
from glyphaudit.checks.rule import rule
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.masks import Segmentations


@rule(
    "schema.empty",
    "No verdict rests on the score of empty masks",
    remedy="Give --empty one, zero or skip.",
    idle="there are no masks",
    needs=("variants",),
)
def empty(facts: Facts) -> Steps:
    """Where truth and prediction are both empty, Dice and IoU are undefined, and the usual score of 1 lets a
    model win by predicting nothing. A claim is tested again with such masks left out, and is inconclusive
    if the verdict differs.
    """
    for task in facts.study.evaluations:
        yield Outcome(examined=sum(len(task.runs[name]) for name in task.of_kind(Segmentations)))


@rule(
    "pairing.independence",
    "Samples of one patient, speaker or scene are not counted as independent",
    remedy="Give --group COL, or --independent.",
    idle="no column names an individual",
    needs=("variants",),
)
def independence(facts: Facts) -> Steps:
    """A thousand slices of forty patients are forty pieces of evidence. Where a repeating column names an
    individual and no group is declared, a claim is tested again grouped by that column, and is inconclusive
    if the verdict differs.
    """
    for task in facts.study.evaluations:
        yield Outcome(examined=len(task.samples.individuals))


@rule(
    "pairing.settings",
    "The variants ran under the same settings",
    remedy="Run them alike, or name the intended difference with --differs KEY.",
    idle="the files state no settings",
    needs=("variants", "seeds"),
)
def settings(facts: Facts) -> Steps:
    """More shots, another prompt, a higher token limit or a longer training can explain a gain as well as the
    model can. A claim is inconclusive until such a difference is declared to be what is compared.
    """
    yield Outcome(examined=sum(len(run.settings) for task in facts.study.tasks for run in task.runs.values()))


@rule(
    "pairing.cutoff",
    "The variants' outputs were cut off at the same score",
    remedy="Export every variant with the same cut-off.",
    idle="no scores could have been cut off",
    needs=("variants",),
)
def cutoff(facts: Facts) -> Steps:
    """AP gains from every further detection, so a baseline exported with a confidence threshold loses
    to itself. A claim is tested again with every detector cut at that score, and is inconclusive if the
    verdict differs.
    """
    for task in facts.study.evaluations:
        if len(detectors := task.of_kind(Detections)) > 1:
            yield Outcome(examined=len(detectors))


@rule(
    "schema.measurements",
    "No verdict rests on failed measurements",
    remedy="Fix the cause and measure again.",
    idle="the files record no failed measurement",
    needs=("variants",),
)
def measurements(facts: Facts) -> Steps:
    """An answer that could not be parsed, or that was cut off at the token limit, scores as wrong whatever
    the model knew. Where one variant has clearly more of these than another, a claim is tested again with
    them as missing samples, and is inconclusive if the verdict differs.
    """
    yield Outcome(examined=sum(len(run) for run in facts.study.runs if run.failures))


@rule(
    "pairing.copies",
    "No verdict rests on counting a copy twice",
    remedy="Remove the duplicates.",
    idle="the files do not say what each sample holds",
    needs=("variants",),
)
def copies(facts: Facts) -> Steps:
    """An item that appears under several ids adds weight to a result, and no evidence. A claim is tested
    again with each item counted once, and is inconclusive if the verdict differs.
    """
    yield Outcome(examined=sum(len(run) for run in facts.study.runs if run.contents is not None))

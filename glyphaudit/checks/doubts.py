"""The rules under which doubts are reported. The analysis finds them, and tests claims under them."""

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps
from glyphaudit.checks.rule import rule
from glyphaudit.core import Run
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.predictions.segments import Segments


def _runs(facts: Facts) -> list[Run]:
    return [run for task in facts.study.evaluations for run in task.runs.values()]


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
    "schema.text",
    "No verdict rests on case or punctuation alone",
    remedy="Give --normalise-text.",
    idle="there is no generated text",
    needs=("variants",),
)
def text(facts: Facts) -> Steps:
    """A recogniser that writes capitals and commas loses to one that writes as the references do, whatever
    it heard. Where a variant's form is not the references', a claim is tested again in lower case and
    without punctuation, and is inconclusive if the verdict differs.
    """
    for task in facts.study.evaluations:
        yield Outcome(examined=sum(len(task.runs[name]) for name in task.of_kind(Segments)))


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
    if the verdict differs. So it is where the results of one site, group or month move together, and where
    the tasks of a suite hold the same samples over again.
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
    """A variant loses to itself under a worse cut-off: a detector whose low scores were cut, labels cut at
    0.5 beside labels cut where the test rows score best, or hard labels beside probabilities under AUROC. A
    claim is tested again with every variant cut alike, and is inconclusive if the verdict differs.
    """
    for task in facts.study.evaluations:
        variants = (len(task.of_kind(kind)) for kind in (Detections, Classifications))
        yield Outcome(examined=sum(n for n in variants if n > 1))


@rule(
    "schema.ratios",
    "A mean of ratios agrees with the pooled ratio",
    remedy="Give --metric pooled_NAME or --metric mean_NAME.",
    idle="there are no tables of scores",
    needs=("variants",),
)
def ratios(facts: Facts) -> Steps:
    """Where a score is one column over another, such as errors over words, or where rows are batches of
    unequal size, the mean lets small rows count as much as large ones. If the ratio of the totals tells
    another story, a claim is tested under that too, and is inconclusive if the verdict differs.
    """
    for task in facts.study.evaluations:
        yield Outcome(examined=sum(task.runs[name].source is None for name in task.of_kind(Precomputed)))


@rule(
    "seeds.copies",
    "Each seed gives a run of its own",
    remedy="Check that the seed reaches the training.",
    idle="no variant has several seeds",
    needs=("variants", "seeds"),
)
def copied_runs(facts: Facts) -> Steps:
    """Copies of one run make an interval too narrow. Where seeds share a score more often than rounding
    explains, a claim is tested again with each counted once. A candidate with one score under every seed
    leaves the claim inconclusive. For a baseline, which may well be deterministic, that is only a warning.
    """
    yield Outcome(examined=sum(len(task.samples) for task in facts.study.experiments))
    yield Outcome(examined=sum(run.name != run.variant for run in _runs(facts)))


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
    them as missing samples, and is inconclusive if the verdict differs. So it is with even one impossible
    value: an error code such as -1 among ratings or distances, or a distance of 0 beside a Dice of 0.
    """
    yield Outcome(examined=sum(len(run) for run in _runs(facts) if run.failures))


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
    yield Outcome(examined=sum(len(run) for run in _runs(facts) if run.contents is not None))

"""The rule for every doubt about whether the samples are independent."""

from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.study.load import Study


@doubt_rule(
    "pairing.independence",
    "Samples of one patient, speaker or scene are not counted as independent",
    remedy="Give --group COL, or --independent.",
    idle="there are no test samples",
)
def examined(study: Study) -> int:
    """A thousand slices of forty patients are forty pieces of evidence. Where a repeating column names an
    individual and no group is declared, a claim is tested again grouped by that column, and is inconclusive
    if the verdict differs. The same is done where the results move together by a column of any title, by a
    prefix of the ids or in the order of the rows, and where the tasks of a suite hold the same samples.
    """
    return sum(len(task.samples) for task in study.evaluations)

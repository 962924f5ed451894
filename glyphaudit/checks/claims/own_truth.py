"""Does the recipient's truth agree with the one that the package came with?"""

import math

from glyphaudit.analysis.results import Analysis
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, note, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Task
from glyphaudit.model.words import count, listing, number


def _labels(task: Task) -> dict[str, str]:
    samples = task.samples
    return {} if samples.label is None else dict(zip(samples.ids, samples.label, strict=True))


def _moved_score(sent: Analysis, mine: Analysis, part: str) -> str:
    """The first score on the same samples that the two truths give differently, in words."""
    before = {(s.variant, s.metric, s.n_samples): s.mean for s in sent.scores if s.part == part}
    for score in mine.scores:
        old = before.get((score.variant, score.metric, score.n_samples)) if score.part == part else None
        if old is not None and score.mean is not None and not math.isclose(old, score.mean, abs_tol=1e-12):
            return f"the {score.metric} of {score.variant} is {number(score.mean)}, not {number(old)}"
    return ""


@rule(
    "claims.truth",
    "Your truth agrees with the package's",
    remedy="Find out which labels are right. The claims are decided on yours.",
    idle="it runs only with --truth, on a package that has a truth of its own",
)
def own_truth(facts: Facts) -> Steps:
    """With your own truth, every claim is decided on it, and on the samples that it covers. The report's
    numbers are still checked against the package's truth, so a disagreement between the two is reported once,
    here.
    """
    if facts.as_sent is None:
        return
    sent = {task.name: task for task in facts.as_sent.study.evaluations}
    for task in facts.study.evaluations:
        if task.name not in sent or task.truth is None:
            continue
        yield Outcome(examined=len(task.samples))
        path, theirs = task.truth.path, _labels(sent[task.name])
        differing = [one for one, label in _labels(task).items() if theirs.get(one, label) != label]
        moved = _moved_score(facts.as_sent, facts.analysis, task.name)
        if differing or moved:
            message = f"{path} differs from the package's truth"
            message += f" on {count(len(differing), 'sample')} ({listing(differing, 3)})" if differing else ""
            message += f". On yours, {moved}" if moved else ""
            yield warning(
                "claims.truth.differs", message, path=path, samples=(*differing,), subject=task.name
            )
        if len(task.samples) < (delivered := len(sent[task.name].samples)):
            message = (
                f"{path} covers {len(task.samples):,} of the {count(delivered, 'sample')}; only those count"
            )
            yield note("claims.truth.part", message, path=path, subject=task.name)

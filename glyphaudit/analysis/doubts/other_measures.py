"""A further column of results that clearly got worse where the claimed one got better."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from glyphaudit.analysis.doubts.doubt import Doubt, sides_of, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.analysis.targets import which_metric
from glyphaudit.core import Floats, Index, Run, Task
from glyphaudit.meaning import side_columns
from glyphaudit.metrics import registry
from glyphaudit.model import parse_relation
from glyphaudit.model.plan import ClaimSpec, names
from glyphaudit.model.words import number
from glyphaudit.storage.files import attempt
from glyphaudit.study.load import Study

_LOOKED_AT, _MOST_PAIRS = 20_000, 10
_BY_LUCK, _LEAST_SHIFT = 1e-3, 0.15
"""A measure moves clearly if its mean shifts beyond luck, and by this many standard deviations."""
_FOLLOWS = 0.3
"""From this correlation with the score, a column of unknown name is taken to be better in that direction."""
_LONGEST_RATING, _FEW_RUNS = 10, 10


class _Worse(Struct, frozen=True):
    title: str
    before: float
    after: float


@doubt_rule(
    "pairing.measures",
    "No other measure in the files clearly got worse",
    remedy="Check that this loss is acceptable, or give --ignore COL.",
    idle="the files hold no other measure",
    needs=("variants", "seeds"),
)
def examined(study: Study) -> int:
    """A gain in one column can be paid for in another. Where a claim names no metric and another measure
    clearly moved the other way, the audit asks which is meant. Otherwise a warning shows it.
    """
    return sum(len(_measures(task.first)) for task in study.tasks if len(task.runs) > 1)


def find(study: Study) -> Iterator[Doubt]:
    for task in study.tasks:
        pairs = [sides for sides in sides_of(task, study.plan)[:_MOST_PAIRS] if len(sides) == 2]
        for baseline, candidate in pairs if study.plan.claims else ():
            for metric, worse in _worse_measures(task, baseline, candidate):
                message = (
                    f"{candidate} is ahead of {baseline} in {metric}, while {worse.title} clearly goes from "
                    f"{number(worse.before)} to {number(worse.after)}"
                )
                claim = _without_metric(study, task.runs[candidate].variant)
                if claim and study.origin == "options":
                    raise which_metric(claim, [metric, worse.title], f"{message}. ")
                finding = warning(
                    "pairing.measures.worse",
                    message,
                    f"Name the claim's metric. If {worse.title} has no bearing, give --ignore {worse.title}.",
                    variants=task.scope(candidate),
                    subject=f"{worse.title} {candidate} {task.name}".strip(),
                )
                yield Doubt(finding, (task.name,) if claim else (), f"the claim may be about {worse.title}")


def _without_metric(study: Study, candidate: str) -> ClaimSpec | None:
    """The first claim that this candidate is better and that names no metric, or None."""
    written = study.written_plan
    results = written.results
    if results.metrics or results.score or results.prediction or any(seeds.score for seeds in written.seeds):
        return None
    for claim in study.plan.claims:
        is_about_it = not claim.candidate or candidate in names(claim.candidate)
        if is_about_it and not claim.metric and parse_relation(claim.claim).kind == "better":
            return claim
    return None


def _measures(run: Run) -> list[str]:
    if run.table is None or run.source is not None or len(run.table) != len(run):
        return []
    columns = run.columns_of("unknown", "measure")
    return [one for one in columns if not side_columns.is_confidence(one) and run.table.is_numeric(one)]


def _worse_measures(task: Task, baseline: str, candidate: str) -> Iterator[tuple[str, _Worse]]:
    runs = task.runs[baseline], task.runs[candidate]
    titles = [one for one in _measures(runs[0]) if one in _measures(runs[1])]
    first, second = task.main_scores(baseline), task.main_scores(candidate)
    if not titles or task.unpaired or not task.scores[baseline]:
        return
    samples = np.flatnonzero(task.present(baseline) & task.present(candidate))
    samples = samples[:: len(samples) // _LOOKED_AT + 1]
    metric = (first or next(iter(task.scores[baseline].values()))).metric
    sign = -1 if metric.higher_is_better is False else 1
    if first and second:
        scores = sign * np.array([np.asarray(one.values)[samples] for one in (first, second)])
    elif (right := _right(task, runs, samples)) is not None:
        scores = right
    else:
        return
    if len(samples) < 3 or not np.nanmean(scores[1] - scores[0]) > 0:
        return
    for title in titles:
        if (values := _values(runs, title, samples)) is None:
            continue
        known = np.isfinite(values + scores).all(axis=0)
        own = values[:, known]
        if known.sum() > 2 and _clearly_falls(_direction(title, own, scores[:, known]) * own, len(titles)):
            yield metric.name, _Worse(title, float(own[0].mean()), float(own[1].mean()))


def _right(task: Task, runs: tuple[Run, Run], samples: Index) -> Floats | None:
    """For both runs, 1 where a sample's prediction is right, in shape (2, samples); None if unknown."""
    wrong = [task.predictions[run.name].wrong_rows() for run in runs]
    sides = [
        1.0 - rows[run.first_rows[samples]] for run, rows in zip(runs, wrong, strict=True) if rows is not None
    ]
    return np.array(sides) if len(sides) == 2 else None


def _values(runs: tuple[Run, Run], title: str, samples: Index) -> Floats | None:
    """Both runs' values of a column, in shape (2, samples). None if they are not numbers, or never vary."""
    tables = [run.table.take(run.first_rows[samples]) for run in runs if run.table is not None]
    sides = [one for table in tables if isinstance(one := attempt(table.numbers, title), np.ndarray)]
    return np.array(sides) if len(sides) == 2 and any((one != one[0]).any() for one in sides) else None


def _direction(title: str, values: Floats, scores: Floats) -> int:
    """1 where higher is better, -1 where lower is, and 0 for what seems no measure of quality."""
    if metric := registry.of_column(title):
        return (
            0 if metric.is_cost or metric.higher_is_better is None else 1 if metric.higher_is_better else -1
        )
    is_share = values.min() >= 0 and values.max() <= 1
    # Larger whole numbers count something, such as tokens or retries.
    if not is_share and not (values % 1).any() and np.abs(values).max() > _LONGEST_RATING:
        return 0
    own, theirs = ((one - one.mean(axis=1, keepdims=True)).ravel() for one in (values, scores))
    correlation = float(own @ theirs / (np.linalg.norm(own) * np.linalg.norm(theirs) or 1))
    if abs(correlation) > max(0 if is_share else _FOLLOWS, 3 / np.sqrt(len(own))):
        return 1 if correlation > 0 else -1
    # A share that is usually low is as likely to count mishaps.
    return int(is_share and values[0].mean() > 0.5)


def _clearly_falls(values: Floats, n_tried: int) -> bool:
    changes, n = values[1] - values[0], values.shape[1]
    if not changes.mean() < -_LEAST_SHIFT * values.std():
        return False
    from scipy.special import stdtr

    t = changes.mean() / max(changes.std(ddof=1) / np.sqrt(n), 1e-12)
    return bool(stdtr(n - 1, t) < (_BY_LUCK if n > _FEW_RUNS else 0.025) / n_tried)

"""The study's quantities that a label may mean. A metric that the audit has not computed is computed here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from glyphaudit.analysis.comparisons import planned_pairs
from glyphaudit.core import Metric, Task
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.study.scoring import compute
from glyphaudit.tracing.labels.lexicon import Meaning
from glyphaudit.tracing.recomputed.quantities import Quantity


class Catalogue:
    """Finds the recomputed quantities that a label may mean."""

    def __init__(self, plan: Plan, tasks: Iterable[Task]) -> None:
        self.plan = plan
        # Copies, so that a metric computed here does not enter the audit's results. A suite comes first,
        # since a label that names no task most likely means it.
        self.tasks = [
            replace(task, scores={name: dict(own) for name, own in task.scores.items()})
            for task in sorted(tasks, key=lambda task: not task.suite)
        ]
        self.computable: dict[str, Metric] = {
            metric.name: metric
            for task in self.tasks
            for predictions in task.predictions.values()
            for metric in registry.for_kind(predictions)
            if not metric.pattern
        }
        self._tried: set[str] = set()
        self._resolved: dict[tuple[str, str | None], list[Quantity]] = {}

    def add(self, name: str) -> None:
        if name in self.computable and name not in self._tried:
            self._tried.add(name)
            self._resolved.clear()
            for task in self.tasks:
                _add_to(task, name)

    def has(self, name: str) -> bool:
        """Whether some variant has this metric, or it can be computed."""
        self.add(name)
        return any(name in own for task in self.tasks for own in task.scores.values())

    def of_variant(self, variant: str) -> list[Quantity]:
        """The means of a variant's main metrics."""
        return self.resolve(Meaning([variant]))

    def add_all(self) -> None:
        for name, metric in self.computable.items():
            if not metric.slow:
                self.add(name)

    def resolve(self, meaning: Meaning, only: str | None = None) -> list[Quantity]:
        """Every quantity that the label may mean, the likeliest first; none if it is not understood."""
        if not meaning.understood or len(meaning.variants) > 2:
            return []
        if meaning.metric:
            self.add(meaning.metric)
        key = repr(meaning), only
        if key not in self._resolved:
            self._resolved[key] = self._quantities(meaning, only)
        return self._resolved[key]

    def _quantities(self, meaning: Meaning, only: str | None) -> list[Quantity]:
        tasks, plan = self.tasks, self.plan
        chosen = [
            task for task in tasks if set(meaning.tasks) <= {task.first.task, task.first.filter, task.name}
        ]
        if (
            meaning.statistic == "count"
            and meaning.unit != "either"
            and not (meaning.variants or meaning.tasks)
        ):
            chosen = [task for task in chosen if not task.seeds] or chosen
        found = []
        for task in chosen:
            for variant, minus in _sides(meaning, task, plan):
                shared = [m for m in task.scores[variant] if minus is None or m in task.scores[minus]]
                primary = [m for m in shared if task.scores[variant][m].metric.primary] or shared
                for metric in [m for m in shared if m == meaning.metric] if meaning.metric else primary:
                    found += _statistics(meaning, Quantity(task, plan, metric, variant, minus, only=only))
                    # A fall in an error is written as a gain with either sign.
                    falls = task.scores[variant][metric].metric.higher_is_better is False
                    if minus and falls and meaning.difference == "gain" and not meaning.ordered:
                        found += _statistics(meaning, Quantity(task, plan, metric, minus, variant, only=only))
        return [quantity for quantity in found if quantity.value is not None]


def _add_to(task: Task, name: str) -> None:
    if task.is_pooled:
        return
    for variant, own in task.scores.items():
        predictions = task.predictions[variant]
        metric = None if name in own else registry.computed(name, predictions)
        if metric and (scores := compute(replace(metric, primary=False), predictions, task.runs[variant])):
            own[name] = replace(scores, required=False)


def _sides(meaning: Meaning, task: Task, plan: Plan) -> Iterator[tuple[str, str | None]]:
    named = meaning.variants
    if not set(named) <= task.scores.keys():
        return
    pairs = planned_pairs(task, plan)[0]
    declared = [(b, a) for a, b in pairs if set(named) <= {a, b} <= task.scores.keys()]
    if meaning.ordered:
        # A label such as "a - a" names one variant twice, and ties nothing.
        yield from [(named[0], named[1])] if len(named) == 2 else ()
    elif len(named) == 2 and (meaning.difference or meaning.paired):
        yield from [(named[0], named[1]), (named[1], named[0])]
    elif meaning.difference or meaning.paired or meaning.statistic == "medians":
        # A difference on the baseline's own row is not the candidate's.
        declared = [(b, a) for b, a in declared if named != [a] or meaning.difference == "loss"]
        yield from declared
        # "drop" and "loss" count from the better side, whichever that is.
        yield from [(a, b) for b, a in declared] if meaning.difference == "loss" else ()
    elif len(named) == 1:
        yield named[0], None
    elif not named and (
        meaning.statistic == "count"
        or meaning.any_variant
        or (meaning.metric and len([own for own in task.scores.values() if meaning.metric in own]) == 1)
    ):
        yield from ((name, None) for name in task.scores)
        yield from declared if meaning.statistic == "count" else ()


def _statistics(meaning: Meaning, base: Quantity) -> list[Quantity]:
    statistic = (meaning.statistic or "").removesuffix(" sd").removesuffix(" se")
    if base.only is not None:
        return [] if statistic not in ("", "mean") else [base]
    claims_median = any(claim.claim.lower().lstrip().startswith("median") for claim in base.plan.claims)
    statistics = {
        "": ["mean", "median"] if base.minus and claims_median else ["mean"],
        "either median": ["median", "medians"],
    }.get(statistic, [statistic])
    found = []
    for one in statistics:
        if meaning.unit in ("group", "sample"):
            units = [meaning.unit == "group"]
        elif one in ("median", "medians") and base.minus:
            units = [True]
        else:
            units = [True, False] if one != "mean" or base.plan.samples.weight == "group" else [False, True]
        found += [replace(base, statistic=one, per_group=per_group) for per_group in units]
    return found

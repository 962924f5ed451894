"""Notice when a sender's plan picks the score column in a way that could favour their claim."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from glyphaudit.analysis.results import Analysis
from glyphaudit.meaning import claims, names, selection
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.plan import names as each
from glyphaudit.model.plan_edits import with_answer, without_key
from glyphaudit.model.words import canonical, listing

_MOST_ANSWERS = 4


def chosen_score(analyse: Callable[[Plan], Analysis], plan: Plan, analysis: Analysis) -> Iterator[str]:
    """Yield a relaxation if the plan's `score` could favour the sender.

    It could if it takes a validation column although there is a test column, or if another column would
    give another verdict on a claim that does not name it.
    """
    scores = [*each(plan.results.score), *(score for seeds in plan.seeds for score in each(seeds.score))]
    if not scores or analysis.study.waiting:
        return
    reading = analysis.study.reading
    titles = [*scores, *(column.name for column in reading.columns), *reading.metrics]
    unnamed = [claim for claim in claims.of_plan(plan) if not _is_named(claim.metric, scores, titles)]
    for score in scores if unnamed else ():
        if (test := _test_column(score, titles)) and canonical(test) not in map(canonical, scores):
            yield f"it scores {score} and leaves out {test}"
            return
    if not any(claim.sentence for claim in unnamed):
        return  # a bare relation, such as "mean better", has no meaning but the one that the plan gives it
    if any(_verdicts(other) != _verdicts(analysis) for other in _without_score(analyse, plan)):
        yield f"it scores {listing(dict.fromkeys(scores))}, which decides a claim that does not name it"


def _is_named(metric: str | None, scores: Sequence[str], titles: Sequence[str]) -> bool:
    """Whether the claim's metric matches columns among the plan's `scores`, and no other column."""
    own = {canonical(title) for title in names.matches(metric, titles)} if metric else set()
    return bool(own) and own <= set(map(canonical, scores))


def _test_column(score: str, titles: Sequence[str]) -> str | None:
    """The column with the same metric on the test split, such as test_dice for val_dice, if there is one."""
    if selection.split_in(score) not in ("train", "validation"):
        return None
    tests = (title for title in titles if selection.split_in(title) == "test")
    return next((title for title in tests if _metric_words(title) == _metric_words(score)), None)


def _metric_words(title: str) -> set[str]:
    return {word for word in names.words(title) if not selection.split_of(word)}


def _without_score(analyse: Callable[[Plan], Analysis], plan: Plan) -> Iterator[Analysis]:
    """The analysis with no `score`, or one for each answer to the question that then arises."""
    plain = without_key(plan, "score")
    try:
        yield analyse(plain)
    except Question as question:
        for choice in question.choices[:_MOST_ANSWERS]:
            with suppress(UsageError):
                yield analyse(with_answer(plain, choice))
    except UsageError:
        return  # the files can be read in no other way


def _verdicts(analysis: Analysis) -> list[object]:
    return [claim.support for claim, _ in analysis.claims]

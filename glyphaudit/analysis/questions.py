"""Skip a question whose answers all give the same verdicts, and gather the other questions into one."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from msgspec import structs

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import Question, UsageError
from glyphaudit.model.command_line import as_options
from glyphaudit.model.plan import Plan
from glyphaudit.model.plan_edits import with_answer, without_key
from glyphaudit.model.reading import Answer, OpenQuestion, Reading

_MOST_READINGS, _MOST_QUESTIONS = 4, 4
_OF_THE_READING = ("ignore", "unpaired", "step", "recipe")


def settled(analyse: Callable[[Plan], Analysis], plan: Plan) -> Analysis:
    """The analysis under this plan, or under the likeliest answer where all answers give the same verdicts.

    Otherwise it raises a Question, which includes the further questions that its first answer leads to.
    """
    try:
        return analyse(plan)
    except Question as question:
        if agreed := _agreed(analyse, plan, question):
            return agreed
        raise _with_further_questions(analyse, plan, question) from None


def _agreed(analyse: Callable[[Plan], Analysis], plan: Plan, question: Question) -> Analysis | None:
    """The analysis under the first answer, if every answer gives the same outcome."""
    if not (question.is_complete and plan.claims and 1 < len(question.choices) <= _MOST_READINGS):
        return None
    try:
        first, *others = (analyse(with_answer(plan, choice)) for choice in question.choices)
    except UsageError:
        return None
    if first.study.waiting or any(_outcome(other) != _outcome(first) for other in others):
        return None
    chosen, *rest = map(as_options, question.choices)
    said = f"read with {chosen}; {' or '.join(rest)} gives the same verdict"
    study = first.study
    study.diagnostics.infer(said)
    study.reading = structs.replace(study.reading, summary=(*study.reading.summary, said))
    study.written_plan = plan
    return replace(first, study=study)


def _outcome(analysis: Analysis) -> object:
    """What two analyses must share to count as the same: the support for each claim, and the errors."""
    claims = [
        (claim.support, {doubt.support for doubt in claim.doubts} - {claim.support})
        for claim, _ in analysis.claims
    ]
    return claims, {
        finding.code for finding in analysis.study.diagnostics.findings if finding.severity == "error"
    }


def _with_further_questions(analyse: Callable[[Plan], Analysis], plan: Plan, question: Question) -> Question:
    asked = [question]
    while asked[-1].choices and len(asked) < _MOST_QUESTIONS:
        try:
            plan = with_answer(plan, asked[-1].choices[0])
            analyse(plan)
        except Question as further:
            if further.choices and not any(_keys(further) & _keys(one) for one in asked):
                asked.append(further)
                continue
        except UsageError:
            pass
        break
    choices: list[Answer] = [{}]
    for one in asked:
        choices = [choice | dict(answer) for choice in choices for answer in one.choices][:64]
    questions = tuple(OpenQuestion(text=str(one), answers=tuple(map(dict, one.choices))) for one in asked)
    reading = structs.replace(question.reading or Reading(), questions=questions)
    return Question([line for one in asked for line in one.lines], choices, reading)


def _keys(question: Question) -> set[str]:
    return {key for choice in question.choices for key in choice}


def decisive_keys(analyse: Callable[[Plan], Analysis], plan: Plan, analysis: Analysis) -> Iterator[str]:
    """Yield a relaxation for each of ignore, unpaired, step and recipe without which a verdict differs."""
    for key in _OF_THE_READING:
        if (plain := without_key(plan, key)) != plan:
            try:
                is_decisive = _outcome(analyse(plain)) != _outcome(analysis)
            except UsageError:
                is_decisive = True
            if is_decisive:
                yield f"its key {key} changes a verdict"
    if _is_pick_decisive(analyse, plan, analysis):
        yield "its key pick changes a verdict"


def _is_pick_decisive(analyse: Callable[[Plan], Analysis], plan: Plan, analysis: Analysis) -> bool:
    """Whether the last step of each run gives another verdict than an unusual pick, such as the mean."""
    picks = [pick for pick in (plan.results.pick, *(seeds.pick for seeds in plan.seeds)) if pick]
    if all(pick == "last" or pick.startswith("best:") for pick in picks):
        return False
    last = structs.replace(
        plan,
        results=structs.replace(plan.results, pick=plan.results.pick and "last"),
        seeds=tuple(structs.replace(one, pick=one.pick and "last") for one in plan.seeds),
    )
    return _outcome(analyse(last)) != _outcome(analysis)

"""Tell a user of Python or of a plan how to answer a message, which names the command line's options."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import fields

from glyphaudit.model.command_line import MOST_ANSWERS
from glyphaudit.model.errors import Question, UsageError
from glyphaudit.model.events import PlanQuestion
from glyphaudit.model.options import SECTIONS, keys_of, parse_condition, section_of
from glyphaudit.model.plan import Plan, Seeds


def for_python(error: UsageError) -> UsageError:
    """The error as a Python function raises it, with a question's answers written as keywords."""
    if isinstance(error, PlanQuestion):
        return error
    if isinstance(error, Question) and any(error.choices):
        lead = "In Python, answer with one of:" if error.choices[1:] else "In Python, answer with:"
        keywords = [f"  {_keywords(choice)}" for choice in error.choices[:MOST_ANSWERS]]
        return Question([*error.lines, lead, *keywords], error.choices, error.reading)
    error.add_note('In Python, an option such as --task-column NAME is the keyword task_column="NAME".')
    return error


def for_plan(error: UsageError, plan: Plan, file: str) -> PlanQuestion:
    """The error of an audit that follows the plan in `file`, with each answer written as its keys."""
    question = error if isinstance(error, Question) else Question(str(error), ())
    edits = [
        ", and ".join(_edit(key, value, plan, file) for key, value in choice.items())
        for choice in question.choices[:MOST_ANSWERS]
        if choice
    ]
    lines = [f"Or {edit}." if i else f"{edit[0].upper()}{edit[1:]}." for i, edit in enumerate(edits)]
    general = f"This audit follows {file}, where an option such as --task-column is the key task_column."
    return PlanQuestion([*question.lines, *(lines or [general])], question.choices, question.reading)


def _keywords(choice: Mapping[str, str | bool]) -> str:
    """An answer as keyword arguments, such as `id="case", class_=2`."""
    return ", ".join(
        f"{'class_' if key == 'class' else key}={True if value is True else _literal(_typed(key, value))}"
        for key, value in choice.items()
    )


def _edit(key: str, value: str | bool, plan: Plan, file: str) -> str:
    """What to change in the plan to give it one option, such as `set id = "case" under [samples] in FILE`."""
    if key == "claim":
        # The claim may be the recipient's own --claim, which is in no file.
        return f"write the claim as {_literal(value)}"
    if key == "where":
        column, wanted = parse_condition(str(value))
        return f"set where.{_literal(column)} = {_literal(wanted)} under {_table(key, plan)} in {file}"
    return f"set {key} = {_literal(_typed(key, value))} under {_table(key, plan)} in {file}"


def _table(key: str, plan: Plan) -> str:
    """The heading in the plan under which the key belongs."""
    section = section_of(key)
    if section and not (plan.seeds and key in keys_of(Seeds)):
        return f"[{section}]"
    return f"[{section}] (or [[seeds]], for training runs)" if section and plan.variants else "[[seeds]]"


def _typed(key: str, value: str | bool) -> Any:
    """An option's text as the number that its key takes; unchanged for a key that takes text."""
    section = SECTIONS.get(section_of(key) or "", Seeds)
    kind = next((field.type for field in fields(section) if field.encode_name == key), str)
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        return value


def _literal(value: object) -> str:
    """A string or a number as Python and TOML both write it."""
    return json.dumps(value, ensure_ascii=False)

"""The rule under which a doubt is reported, declared beside the code that finds the doubt."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from glyphaudit.study.load import Study

Examined = Callable[[Study], int]
Needs = tuple[Literal["variants", "seeds"], ...]


class DoubtRule(Struct, frozen=True):
    id: str
    title: str
    remedy: str
    idle: str
    needs: Needs
    examined: Examined


DOUBT_RULES: list[DoubtRule] = []


def doubt_rule(
    rule_id: str, title: str, *, remedy: str, idle: str, needs: Needs = ("variants",)
) -> Callable[[Examined], Examined]:
    """Register a rule that reports every doubt whose code starts with `rule_id`.

    The function returns how many things were looked at; at 0 the rule is skipped, for the reason `idle`. Its
    docstring says what the rule checks and why; `glyphaudit explain` prints it.
    """

    def register(examined: Examined) -> Examined:
        DOUBT_RULES.append(DoubtRule(rule_id, title, remedy, idle, needs, examined))
        return examined

    return register

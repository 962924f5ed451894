"""The role of every column of a table, so that none goes unaccounted for."""

import re
from collections.abc import Sequence

from glyphaudit.meaning import profile, titles
from glyphaudit.meaning.axes import Part
from glyphaudit.meaning.key import Key
from glyphaudit.meaning.measured import columns_like
from glyphaudit.meaning.outputs import Outputs
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan, names, where_columns
from glyphaudit.model.reading import Basis, Role
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table

_BY_NAME: tuple[tuple[Role, re.Pattern[str]], ...] = (
    ("individual", titles.INDIVIDUAL),
    ("label", titles.LABEL),
    ("prediction", titles.any_of(titles.PREDICTED, titles.PROBABILITY)),
    ("status", titles.STATUS),
    ("description", titles.any_of(titles.FILE, titles.PATH, titles.DESCRIBES_SAMPLE, titles.REFERENCE_TEXT)),
    ("output", titles.OUTPUT_TEXT),
    ("ignored", titles.ROW_NUMBER),
)


def by_name(table: Table, title: str) -> Role:
    """The role that a column has if nothing else gives it one."""
    role = table.declared.roles.get(title)
    role = role or next((role for role, pattern in _BY_NAME if pattern.fullmatch(canonical(title))), None)
    if role == "individual" and titles.is_school_subject(title, profile.values(table.head(20), title)):
        return "description"
    is_measure = role is None and registry.of_column(title) and table.is_numeric(title)
    return "measure" if is_measure else role or "unknown"


def by_option(plan: Plan) -> dict[str, Role]:
    """By canonical title, the role of each column that an option names."""
    samples, results = plan.samples, plan.results
    given: dict[str | None, Role] = dict.fromkeys(where_columns(samples.where), "selection")
    given |= dict.fromkeys(names(samples.ignore), "ignored")
    given |= {samples.group: "group", results.variant: "variant", results.label: "label"}
    given |= dict.fromkeys(names(results.score), "score")
    given |= dict.fromkeys(names(results.prediction), "prediction")
    return {canonical(name): role for name, role in given.items() if name}


def roles(
    table: Table, own_titles: Sequence[str], key: Key, outputs: Outputs, plan: Plan, settled: dict[str, Part]
) -> dict[str, Part]:
    """The role of each of these columns, by title. `settled` holds those that the claims have decided."""
    given, found = by_option(plan), {}
    measured: dict[str | None, Role] = dict.fromkeys(
        outputs.results, "score" if outputs.scores else "prediction"
    )
    measured |= {outputs.label: "label", outputs.class_scores: "prediction"}
    for pattern in [name for name in measured if name and "*" in name and not table.has(name)]:
        measured |= {match[0]: measured[pattern] for match in columns_like(table, pattern)}
    for title in own_titles:
        if canonical(title) in given:
            found[title] = settled.get(title) or Part(given[canonical(title)], "option")
        elif title in measured:
            basis = settled[title].basis if title in settled else _basis(table, title)
            found[title] = Part(measured[title], basis)
        else:
            found[title] = key.parts.get(title) or settled.get(title) or _of_the_rest(table, title)
    return found


def _basis(table: Table, title: str) -> Basis:
    if title in table.declared.roles:
        return "format"
    return "content" if by_name(table, title) == "unknown" else "name"


def _of_the_rest(table: Table, title: str) -> Part:
    """The role that its title gives a column that is neither in the key nor scored.

    A further score becomes a measure. An axis, such as a seed, is ignored if constant and otherwise unknown.
    """
    role = by_name(table, title)
    if role == "score":
        role = "measure"
    elif role in ("variant", "task", "seed", "fold", "attempt", "step", "selection", "metric", "sample"):
        role = "ignored" if profile.n_values(profile.sample_of(table), title) == 1 else "unknown"
    return Part(role, _basis(table, title))

"""The axes of the results: columns such as the variant, task, seed or step that tell rows apart."""

import re
from collections.abc import Collection
from typing import NamedTuple

from glyphaudit.meaning import profile, titles
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.reading import Basis, Role
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table

AXES: tuple[Role, ...] = ("variant", "task", "seed", "fold", "attempt", "step", "sample", "time")
_BY_NAME: tuple[tuple[Role, re.Pattern[str]], ...] = (
    ("fold", titles.FOLD),
    ("seed", titles.SEED),
    ("seed", titles.REPETITION),
    ("step", titles.STEP),
    ("variant", titles.VARIANT),
    ("task", titles.TASK),
)
_NUMBERED = re.compile(r"([A-Za-z]+)[-_= ]?\d+")
_RESULTS = titles.any_of(titles.LABEL, titles.PREDICTED, titles.PROBABILITY, titles.STATUS)


class Part(NamedTuple):
    """A column's role, and what gave it that role."""

    role: Role
    basis: Basis


def title_in(table: Table, name: str) -> str:
    """A column's title as the table spells it."""
    return next((title for title in table.header if name == title), None) or next(
        (title for title in table.header if canonical(name) == canonical(title)), name
    )


def free_columns(table: Table, plan: Plan, taken: Collection[str]) -> list[str]:
    """The columns that hold no result, and that no option or format has set aside."""
    aside = {canonical(name) for name in (*taken, *names(plan.samples.ignore), plan.results.label or "")}
    aside |= {
        canonical(title) for title, role in table.declared.roles.items() if role not in (*AXES, "selection")
    }
    return [
        title
        for title in table.header
        if canonical(title) not in aside
        and table.header.count(title) == 1
        and not _RESULTS.fullmatch(canonical(title))
        and not (
            registry.of_column(title)
            and table.is_numeric(title)
            and not titles.CLOCK.fullmatch(canonical(title))
        )
    ]


def named(table: Table, plan: Plan, taken: Collection[str], of_runs: bool) -> dict[str, Part]:
    """By title, the columns that an option, the format or a known title marks as an axis.

    One that is marked only by its title may still turn out to be none.
    """
    sample = profile.sample_of(table)
    varying = [title for title in free_columns(table, plan, taken) if profile.n_values(sample, title) > 1]
    found = {title: Part(role, "name") for title in varying if (role := _by_name(table, title))}
    declared = {title: role for title, role in table.declared.roles.items() if table.has(title)}
    found |= {
        t: Part(role, "format")
        for t, role in declared.items()
        if role in AXES and (t in varying or role == "sample")
    }
    if plan.samples.id:
        found = {title: part for title, part in found.items() if part.role != "sample"}
    return found | _by_option(table, plan, found, of_runs)


def _by_name(table: Table, title: str) -> Role | None:
    role = next((role for role, pattern in _BY_NAME if pattern.fullmatch(canonical(title))), None)
    if role == "step" and not _counts_steps(table, title):
        return None
    return role or _by_values(table, title)


def _by_values(table: Table, title: str) -> Role | None:
    """The role that values such as seed0, seed1 and seed2 give their column; None for other values."""
    first = _NUMBERED.fullmatch(table.head(1).column(title)[0])
    if not first or canonical(title) == "id" or titles.ID.fullmatch(canonical(title)):
        return None
    word = canonical(first[1])
    role = next((role for role, pattern in _BY_NAME[:4] if pattern.fullmatch(word)), None)
    role = role or (
        "fold" if titles.FOLD.fullmatch(f"{word}_id") or titles.FOLD.fullmatch(f"{word}_fold") else None
    )
    held = map(_NUMBERED.fullmatch, profile.values(profile.sample_of(table), title)) if role else ()
    return role if all(one and one[1] == first[1] for one in held) else None


def _counts_steps(table: Table, title: str) -> bool:
    """Whether a column with a step's title counts steps.

    One that holds an episode's length, or the epoch at which a run stopped, does not.
    """
    if not table.is_numeric(title):
        return True
    return profile.rises(table, title) or (profile.is_counter(table, title) and profile.is_even(table, title))


def _by_option(table: Table, plan: Plan, found: dict[str, Part], of_runs: bool) -> dict[str, Part]:
    """By title, the axes that options such as --id and --seed name. `found` are those known so far."""
    samples, results = plan.samples, plan.results
    given: dict[str, Part] = {}
    # With metadata, --id may name the metadata's column alone.
    is_elsewhere = samples.metadata and not samples.metadata_id and not table.has(samples.id or "")
    if samples.id and not is_elsewhere:
        table.column(samples.id)
        for title in _titles(table, samples.id):
            given[title] = Part(_role_of_id(table, title, found, plan, of_runs), "option")
    options: dict[Role, str | None] = {
        "task": samples.task_column,
        "seed": samples.seed,
        "step": results.step,
    }
    for role, name in options.items():
        if name and (role != "seed" or table.has(name)):
            if role != "step":  # the reader of series says what it lacks
                table.column(name)
            given |= {title: Part(role, "option") for title in _titles(table, name)}
    return given


def _titles(table: Table, name: str) -> list[str]:
    is_one = canonical(name) in map(canonical, table.header)
    return [title_in(table, one) for one in ([name] if is_one else name.split("+"))]


def _role_of_id(table: Table, title: str, found: dict[str, Part], plan: Plan, of_runs: bool) -> Role:
    """The role of the column that --id names: "sample", unless its title or dates show another."""
    role = found[title].role if title in found else None
    if role == "step" and of_runs and _counts_repeats(table, title):
        return "seed"
    if role in ("fold", "step") or (role == "seed" and (of_runs or titles.SEED.fullmatch(canonical(title)))):
        return role
    if plan.results.folds and not any(part.role == "fold" for part in found.values()):
        return "fold"
    return "seed" if of_runs else "time" if profile.is_time(table, title) else "sample"


def _counts_repeats(table: Table, title: str) -> bool:
    """Whether a column of iterations numbers the repeats of a run, as 1, 2, 3 may and 1000, 2000 do not."""
    numbers = [int(name) for name in profile.values(table, title) if name.isdecimal()]
    is_counted = max(numbers, default=0) <= len(numbers)
    return (
        is_counted
        and bool(titles.ITERATION.fullmatch(canonical(title)))
        and not titles.matching(table, titles.SEED)
    )


def step_column(table: Table, runs: list[str], named: dict[str, Part]) -> str | None:
    """The column along which each run has several rows. `runs` are the columns that tell runs apart."""
    others = [title for title, part in named.items() if part.role in ("variant", "task")]
    others += titles.matching(table, titles.CONFIGURATION)
    for title in (title for title, part in named.items() if part.role == "step"):
        if not runs or profile.n_combinations(table, [*runs, *others]) * 2 <= len(table):
            return title
    return None


def configuration_column(table: Table, taken: Collection[str]) -> str | None:
    """In a table of runs, the column whose title says that it names the configurations."""
    found = titles.varying(table, titles.CONFIGURATION, taken)
    return titles.choose("configuration", "variant", table, found) if found else None


def outranks_averaging(title: str, part: Part) -> bool:
    """Whether --repeats mean must not average over this column, as it holds seeds, folds or steps."""
    return part.role in ("step", "fold") or bool(titles.SEED.fullmatch(canonical(title)))


def are_attempts(plan: Plan) -> bool:
    """Whether a metric such as pass@k takes a repeated id as another attempt."""
    return bool(registry.over_attempts(plan.metrics))


def numbers_attempts(table: Table, id_name: str | None, title: str, plan: Plan) -> bool:
    """Whether this column of seeds or epochs numbers each problem's attempts for pass@K.

    It does not if each seed holds enough attempts of its own. The seeds are then different trained models,
    which together would solve more than any one does.
    """
    if not id_name or not are_attempts(plan):
        return False
    if not titles.SEED.fullmatch(canonical(title)):
        return canonical(title) == "epoch" or bool(titles.REPETITION.fullmatch(canonical(title)))
    return not is_whole_run(len(table) / profile.n_combinations(table, [id_name, title]), plan)


def is_whole_run(rows_per_sample: float, plan: Plan) -> bool:
    """Whether a seed holds as many attempts at each problem as the plan's metrics draw."""
    draws = [int(k) for name in registry.over_attempts(plan.metrics) for k in re.findall(r"\d+$", name)]
    return not draws or rows_per_sample >= max(2, *draws)

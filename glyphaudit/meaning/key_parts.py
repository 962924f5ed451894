"""What a column is that joins the key: a part of the sample's id, a run, a task, a step or a variant."""

import re
import shlex

from glyphaudit.meaning import axes, ids, profile, titles
from glyphaudit.meaning.axes import Part
from glyphaudit.meaning.key import MANY, Key, Search, tells_more
from glyphaudit.model import Question
from glyphaudit.model.plan import MOST_VARIANTS
from glyphaudit.model.reading import Answer
from glyphaudit.model.words import listing
from glyphaudit.readers.table import Table


def axis(search: Search, key: Key, title: str, named: dict[str, Part]) -> Part:
    """The role of a column that joins the key."""
    table, part = search.table, named.get(title)
    if profile.is_time(table, title) and (part is None or part.role == "time"):
        return Part("time", "content")
    if part and part.role == "task" and key.id and profile.n_values(table, title) < MANY:
        return part  # as if each data set had a file of its own
    if key.id and _truth_differs(table, key):
        return Part("sample", "content")
    if part is None:
        return _unknown_axis(search, key, title)
    if part.role == "variant" and not search.may_hold_variants:
        return Part("task", "content")
    if part.role == "task" and key.id:
        return Part("sample", "content")
    if part.role in ("seed", "step") and axes.numbers_attempts(table, key.id, title, search.plan):
        return Part("attempt", "name")
    if part.role in ("step", "fold") and (key.id or search.has_truth):
        return _again_at_each(search, key, title, part)
    return part


def part_of_grid(search: Search, key: Key, title: str) -> Part:
    """The role of one of several columns that only together name a row, as date, store and item do."""
    table = search.table
    if profile.is_time(table, title):
        return Part("time", "content")
    if key.id:
        return _unknown_axis(search, key, title)
    is_per_sample = search.has_truth or any(profile.is_pass_or_fail(table, one) for one in table.header)
    if profile.is_counter(table, title) and not is_per_sample and not ids.is_id_title(title):
        return _counter(search, title, key)
    return Part("sample", "content")


def repeated_samples(search: Search, title: str) -> Part:
    """The role of a column under each of whose values the same samples seem to come again, with no ids."""
    table, held = search.table, profile.values(search.table, title)
    if len({re.sub(r"\d+", "", value) for value in held}) > 1:
        return Part("variant" if search.may_hold_variants else "task", "content")
    raise Question(
        f'{table.path} seems to hold the same samples once for every "{title}" ({listing(held, 4)}). Give '
        f"--seed {shlex.quote(title)} if they are training runs, or --ignore {shlex.quote(title)} if each "
        "holds other samples.",
        [{"seed": title}, {"ignore": title}],
    )


def _counter(search: Search, title: str, key: Key) -> Part:
    """The role "step" for a column that only counts, if a title or an option says so. Otherwise it asks."""
    table = search.table
    if titles.CLOCK.fullmatch(title.casefold()):
        return Part("step", "name")
    if search.plan.results.pick or search.of_runs:
        return Part("step", "content")
    answers: list[Answer] = [{"id": title}, {"step": title}]
    if not key.of("seed", "fold"):
        answers.insert(1, {"seed": title})
    raise Question(
        f'The column "{title}" of {table.path} counts the rows, and nothing says what a row is. '
        f"Give --id {title} if each is a test sample, "
        + ("" if key.of("seed", "fold") else f"--seed {title} if a training run, --folds K if a fold, ")
        + f"or --step {title} if a step of one run. Bootstrap resamples cannot be compared: "
        "give each sample's result instead.",
        answers,
    )


def _truth_differs(table: Table, key: Key) -> bool:
    """Whether rows under one key have different true labels, and so are different samples."""
    labels = titles.matching(table, titles.LABEL)[:1]
    return bool(labels) and tells_more(table, key, labels[0])


def _again_at_each(search: Search, key: Key, title: str, part: Part) -> Part:
    """The role of a column of steps or folds under whose values the same samples come again.

    It asks, unless the column numbers the folds of repeated cross-validation, in which a sample lies in few.
    """
    table = search.table
    if part.role == "fold" and key.id:
        grid = profile.n_combinations(table, list(key.parts)) * profile.n_values(table, title)
        if len(table) <= 0.6 * grid:
            return Part("unknown", "content")
    if part.role == "fold":
        raise Question(
            f'{table.path} holds each sample once for every "{title}", as when each fold\'s model is scored '
            f"on one test set. Give --seed {title} to count how much those models vary, or keep one with "
            f"--where {title}=VALUE.",
            [{"seed": title}, *({"where": f"{title}={value}"} for value in profile.values(table, title))],
        )
    raise Question(
        f'{table.path} holds each sample once for every "{title}". These are steps of one training run, '
        f"and averaging them away would hide how much they vary. Keep one with --where {title}=VALUE.",
        [{"where": f"{title}={value}"} for value in reversed(profile.values(table, title))],
    )


def _unknown_axis(search: Search, key: Key, title: str) -> Part:
    """The role of a part of the key whose title says nothing, by what it holds."""
    table, levels = search.table, profile.n_values(search.table, title)
    is_path = title in table.path_parts
    could_be_series = profile.is_counter(table, title) and (levels >= MANY or _is_series(search, title))
    could_be_variant = is_path or not (key.id or could_be_series)
    if search.may_hold_variants and could_be_variant and levels <= MOST_VARIANTS:
        return Part("variant", "content")
    if not key.id:
        if profile.is_counter(table, title) and not ids.is_id_title(title):
            return _counter(search, title, key)
        return Part("sample" if levels >= MANY or ids.is_id_title(title) else "task", "content")
    if search.has_truth and _truth_differs(table, key):
        return Part("sample", "content")
    is_numbered = len({re.sub(r"\d+", "", value) for value in profile.values(table, title)}) == 1
    if is_path and not is_numbered:
        return Part("task", "content")
    if is_path or (table.is_numeric(title) and not ids.is_id_title(title)):
        raise _which_axis(search, key, title, ("seed", "task_column"))
    if search.may_hold_variants:
        raise _which_axis(search, key, title, ())
    return Part("sample", "content")


def _is_series(search: Search, title: str) -> bool:
    return bool(search.plan.results.pick or titles.CLOCK.fullmatch(title.casefold()))


def _which_axis(search: Search, key: Key, title: str, further: tuple[str, ...]) -> Question:
    """The question of what a column is, where each sample has a row for several of its values."""
    held = listing(profile.values(search.table, title), 4)
    meanings = {
        "variant": "the variants",
        "seed": "training runs",
        "task_column": "tasks, for each of which the claim must hold",
    }
    offered = [*(["variant"] if search.may_hold_variants else []), *further]
    typed, both = shlex.quote(title), shlex.quote(f"{key.id}+{title}")
    advice = [f"--{option.replace('_', '-')} {typed} if they are {meanings[option]}" for option in offered]
    return Question(
        f'{search.table.path} holds samples again for several values of "{title}" ({held}). '
        f"Give {'; '.join(advice)}; or --id {both} if they are different samples. "
        f"--where {typed}=VALUE keeps one.",
        [*({option: title} for option in offered), {"id": f"{key.id}+{title}"}],
    )

"""What a run's configuration and path say: its seed, its variant, and what else was tried."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from glyphaudit.meaning import paths, training
from glyphaudit.meaning.training import parameter, short
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers import cells
from glyphaudit.readers.trackers.log import RunLog

_SEED_IN_NAME = (paths.SEED_IN_PATH, r"(?<![^/_\-. ])s(\d+)(?![^/_\-. ])")
"""The first of these that a run's name holds gives its seed, so the s4 of mamba-s4-seed1 is none."""
_NUMBERED_FOLDER = (r"(?<![^/])(\d+)(?![^/])",)
_FOLD_IN_PATH = tuple(rf"(?i)(?<![a-z\d]){word}[_=\- ]?(\d+)" for word in ("fold", "cv", "split"))


def keys_of(logs: Iterable[RunLog]) -> list[str]:
    return list(dict.fromkeys(key for log in logs for key in log.config))


def values_of(logs: Sequence[RunLog], names: str, option: str) -> list[str]:
    """Each run's value of a parameter, or of several joined by "+". It is blank where one is lacking."""
    known = keys_of(logs)
    keys = [parameter(name, known) for name in names.split("+")]
    if None in keys and option == "where":
        raise UsageError(
            f'The runs have no parameter "{names}" that --where names; they have {listing(known, 40)}.'
        )
    if None in keys:
        raise which(f'The runs have no parameter "{names}".', option, varying(logs) or known)
    rows = ([log.config.get(key or "", "") for key in keys] for log in logs)
    return ["/".join(row) if all(row) else "" for row in rows]


def which(cause: str, option: str, offered: Sequence[str]) -> Question:
    advice = f" Give --{option} with {listing(offered, 40, 'or')}." if offered else ""
    return Question(cause + advice, [{option: key} for key in offered])


@lru_cache(64)
def _matching(keys: tuple[str, ...], is_wanted: Callable[[str], bool]) -> list[str]:
    return sorted(filter(is_wanted, keys), key=len)


def _number_in(log: RunLog, is_wanted: Callable[[str], bool], patterns: Sequence[str]) -> str:
    """A run's seed or fold: from the plainest such key of its configuration, or else from its name."""
    for key in _matching(tuple(log.config), is_wanted):
        if canonical(log.config[key]) not in ("", "none", "_1", "true"):
            return log.config[key]
    found = next(filter(None, (re.findall(pattern, log.name) for pattern in patterns)), None)
    return str(int(found[-1])) if found else ""


def seeds_of(logs: Sequence[RunLog]) -> list[str]:
    """Each run's seed. A folder that is only a number gives it, if it differs between the runs."""
    seeds = [_number_in(log, training.is_seed, _SEED_IN_NAME) for log in logs]
    if any(seeds):
        return seeds
    seeds = [_number_in(log, training.is_seed, _NUMBERED_FOLDER) for log in logs]
    return seeds if len(set(seeds)) > 1 else [""] * len(logs)


def without_seed(name: str) -> str:
    """A run's name as its repeats share it: adam-seed3 and adam-s3 give adam."""
    if re.match(paths.SEED_IN_PATH, name):
        return "/".join(filter(None, map(paths.without_numbers, name.split("/")))) or name
    return re.sub(rf"[/_\-. ]*{_SEED_IN_NAME[1]}", "", name) or name


def with_path_parts(logs: list[RunLog]) -> list[RunLog]:
    """The logs with a parameter for each part of their paths under whose values the same seeds recur."""
    seeds = seeds_of(logs)
    for title, values in paths.columns([log.name for log in logs]).items():
        by_value = [{seed for seed, own in zip(seeds, values, strict=True) if own == v} for v in set(values)]
        is_crossed = all(values) and len(set.intersection(*by_value)) > 1
        # Lightning's versions of one seed are parts of one run, and a parameter may already say the same.
        if is_crossed and title not in ("version", "fold") and not _is_a_parameter(logs, values):
            pairs = zip(logs, values, strict=True)
            logs = [replace(log, config={title: value, **log.config}) for log, value in pairs]
    return logs


def _is_a_parameter(logs: list[RunLog], values: list[str]) -> bool:
    """Whether some setting divides the runs just as these values do."""
    columns = ([log.config.get(key) for log in logs] for key in varying(logs))
    return any(
        len(set(zip(own, values, strict=True))) == len(set(own)) == len(set(values)) for own in columns
    )


def folds_of(logs: Sequence[RunLog]) -> list[str]:
    return [_number_in(log, training.is_fold, _FOLD_IN_PATH) for log in logs]


def varying(logs: Sequence[RunLog]) -> list[str]:
    """The settings that differ between these runs. Names, paths, seeds and hardware are no settings."""
    found, seeds = [], seeds_of(logs)
    for key in filter(training.is_setting, keys_of(logs)):
        # Ultralytics names its own last checkpoint as the model of a resumed run.
        values = [log.config[key] for log in logs if not log.config.get(key, "last.pt").endswith("last.pt")]
        has_fractions = any("." in value and cells.is_number(value) for value in values)
        is_label = len(set(values)) == len(values) > 3 and not has_fractions
        pairs = {(seed, log.config.get(key)) for seed, log in zip(seeds, logs, strict=True)}
        follows_seed = len(pairs) == len(set(seeds)) == len(set(values)) < len(logs)
        if len(set(values)) > 1 and not is_label and not follows_seed:
            found.append(key)
    return found


def summary(logs: Sequence[RunLog], keys: Iterable[str]) -> dict[str, str]:
    """The values that these runs have for each key."""
    held = {key: sorted({log.config[key] for log in logs if key in log.config}) for key in keys}
    return {short(key): listing(values, 4) for key, values in held.items() if values}


def other_settings(logs: Sequence[RunLog]) -> dict[str, str]:
    """The settings on which the other small files in these runs' folders agree."""
    logged = {name for log in logs for name in log.series}
    found = {}
    for key, value in logs[0].other_keys.items():
        is_shared = all(log.other_keys.get(key, value) == value for log in logs)
        is_measured = key in logged or re.search(r"\.\d*[1-9]\d{3}", value)
        if is_shared and not is_measured and training.is_setting(key) and not training.is_result(key):
            found[key] = value
    return found


def tried(named: Sequence[tuple[str, RunLog]], kept: Sequence[RunLog], task: str | None) -> int:
    """The number of configurations that ran in the same experiments and on the same data as those `kept`."""
    known = keys_of(kept)
    about = ("experiment", parameter(task or "", known))
    scope = [key for key in known if key in about or training.is_about_data(key)]
    held = {key: {log.config.get(key) for log in kept} for key in scope}
    rivals = [(n, log) for n, log in named if log.config or log.series]
    rivals = [(n, log) for n, log in rivals if all(log.config.get(key) in held[key] for key in scope)]
    keys = [key for key in varying([log for _, log in rivals]) if key not in scope]
    return len({(name, *(log.config.get(key) for key in keys)) for name, log in rivals if log.series})

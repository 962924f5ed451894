"""What a run's configuration and path say: its seed, its variant, and what else was tried."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from glyphaudit.meaning import titles
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import fold, listing
from glyphaudit.readers import cells
from glyphaudit.readers.trackers.log import RunLog

SEED = re.compile(rf"{titles.SEED.pattern}|(.*\.)?(seed_everything|(manual|global|rng)_seed)")
_SEED_IN_NAME = (r"(?i:seed)[_=\- ]?(\d+)", r"(?<![^/_\-. ])s(\d+)(?![^/_\-. ])")
"""The first of these that a run's name holds gives its seed, so the s4 of mamba-s4-seed1 is none."""
_NUMBERED_FOLDER = (r"(?<![^/])(\d+)(?![^/])",)
_FOLD_IN_PATH = (r"(?i)(?<![a-z\d])fold[_=\- ]?(\d+)",)
_BOOKKEEPING = re.compile(
    r"tags\..*|_.*|.*(seed|random_state)s?(_everything)?|(.*[._/])?(id|uuid|dir|folder|uri|url|time|timestamp"
    r"|date|port|host|hostname|rank|pid|workers|runtime|resume|resume_from_checkpoint|ckpt_path|exist_ok)"
    r"|name|(.*\.)?((run|exp|experiment|job|display)_name|(output|save|log)_(path|file))|experiment|project"
    r"|notes|user|created|updated|duration|sweep|tags|group|job_type|description|source_(name|type)|column_1"
)
_DATA = re.compile(r"(.*\.)?(data|data_?set(_name)?|task(_name)?|split|env(_id|_name)?)")


def short(key: str) -> str:
    """Without the prefix that an export gives every parameter or metric."""
    return re.sub(r"^(params|metrics|config|summary)\.", "", key)


def lookup(wanted: str, known: Iterable[str]) -> str | None:
    """By its whole name, or by an end that only one has: mAP50 finds metrics/mAP50(B)."""
    known, own = list(known), fold(short(wanted))
    found = (
        [key for key in known if key == wanted]
        or [key for key in known if fold(short(key)) == own][:1]
        or [key for key in known if re.search(rf"[./]{re.escape(own)}(\(b\))?$", fold(key))]
        or [key for key in known if fold(key.replace("/", "_")) == own.replace("/", "_")]
    )
    return found[0] if len(found) == 1 else None


def keys_of(logs: Iterable[RunLog]) -> list[str]:
    return list(dict.fromkeys(key for log in logs for key in log.config))


def values_of(logs: Sequence[RunLog], names: str, option: str) -> list[str]:
    """Each run's value of a parameter, or of several joined by "+". It is blank where one is lacking."""
    known = keys_of(logs)
    keys = [lookup(name, known) for name in names.split("+")]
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
def _matching(keys: tuple[str, ...], pattern: re.Pattern[str]) -> list[str]:
    return sorted((key for key in keys if pattern.fullmatch(fold(short(key)))), key=len)


def _number_in(log: RunLog, keys: re.Pattern[str], patterns: Sequence[str]) -> str:
    """A run's seed or fold: from the plainest such key of its configuration, or else from its name."""
    for key in _matching(tuple(log.config), keys):
        if fold(log.config[key]) not in ("", "none", "_1", "true"):
            return log.config[key]
    found = next(filter(None, (re.findall(pattern, log.name) for pattern in patterns)), None)
    return str(int(found[-1])) if found else ""


def seeds_of(logs: Sequence[RunLog]) -> list[str]:
    """A folder that is only a number names a seed if it differs between the runs."""
    seeds = [_number_in(log, SEED, _SEED_IN_NAME) for log in logs]
    if any(seeds):
        return seeds
    seeds = [_number_in(log, SEED, _NUMBERED_FOLDER) for log in logs]
    return seeds if len(set(seeds)) > 1 else [""] * len(logs)


def without_seed(name: str) -> str:
    stems = (re.sub(rf"[/_\-. ]*{pattern}", "", name) for pattern in _SEED_IN_NAME)
    return next((stem for stem in stems if stem != name), "") or name


def is_hardware(key: str) -> bool:
    return bool(titles.HARDWARE.fullmatch(fold(key).rpartition(".")[2]))


def folds_of(logs: Sequence[RunLog]) -> list[str]:
    return [_number_in(log, titles.FOLD, _FOLD_IN_PATH) for log in logs]


def varying(logs: Sequence[RunLog]) -> list[str]:
    """The settings that differ between these runs. Names, paths, seeds and hardware are no settings."""
    found, seeds = [], seeds_of(logs)
    for key in keys_of(logs):
        plain = fold(short(key))
        if (
            _BOOKKEEPING.fullmatch(plain)
            or is_hardware(key)
            or titles.FOLD.fullmatch(plain.rpartition(".")[2])
        ):
            continue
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


def is_about_data(key: str) -> bool:
    return bool(_DATA.fullmatch(fold(short(key))))


def tried(named: Sequence[tuple[str, RunLog]], kept: Sequence[RunLog], task: str | None) -> int:
    """The number of configurations that ran in the same experiments and on the same data as those `kept`."""
    known = keys_of(kept)
    scope = [k for k in known if k == "experiment" or is_about_data(k) or k == lookup(task or "", known)]
    held = {key: {log.config.get(key) for log in kept} for key in scope}
    rivals = [(n, log) for n, log in named if log.config or log.series]
    rivals = [(n, log) for n, log in rivals if all(log.config.get(key) in held[key] for key in scope)]
    keys = [key for key in varying([log for _, log in rivals]) if key not in scope]
    return len({(name, *(log.config.get(key) for key in keys)) for name, log in rivals if log.series})

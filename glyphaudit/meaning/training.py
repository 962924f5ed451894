"""What the names of a training run's metrics and parameters suggest."""

import re
from collections.abc import Iterable

from glyphaudit.meaning import names, settings, titles
from glyphaudit.metrics import registry
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table
from glyphaudit.readers.trackers import tables
from glyphaudit.readers.trackers.log import AFTER_TRAINING

_SEED = re.compile(rf"{titles.SEED.pattern}|(.*\.)?(seed_everything|(manual|global|rng)_seed)")
_BOOKKEEPING = re.compile(
    r"tags\..*|_.*|.*(seed|random_state)s?(_everything)?|(.*[._/])?(id|uuid|dir|folder|uri|url|time|timestamp"
    r"|date|port|host|hostname|rank|pid|workers|runtime|resume|resume_from_checkpoint|ckpt_path|exist_ok)"
    r"|name|(.*\.)?((run|exp|experiment|job|display)_name|(output|save|log)_(path|file))|experiment|project"
    r"|notes|user|created|updated|duration|sweep|tags|group|job_type|description|source_(name|type)|column_1"
)
_DATA = re.compile(r"(.*\.)?(data|data_?set(_name)?|task(_name)?|split|env(_id|_name)?)")
_HELD_OUT = {"val", "valid", "validation", "dev", "eval"}
_OF_EVALUATION = _HELD_OUT | {"evaluation", "test"}
_WHEN_OR_HOW_FAST = re.compile(
    r"batch|bs|freq|every|interval|period|strategy|(?<!max_)eval_steps|delay|accumulation|sanity|on_start"
    r"|per_second|verbose|log_|save|render|video"
)
_OF_A_CHOSEN_STEP = {"at", "model", "checkpoint", "ckpt", "epoch", "step", "of"}


def short(key: str) -> str:
    """The key without the prefix that an export gives every parameter or metric."""
    return re.sub(r"^(params|metrics|config|summary)\.", "", key)


def parameter(wanted: str, known: Iterable[str]) -> str | None:
    """The one parameter that has this name, or that ends in it: lr finds optimizer.lr."""
    known, own = list(known), canonical(short(wanted))
    found = (
        [key for key in known if key == wanted]
        or [key for key in known if canonical(short(key)) == own][:1]
        or [key for key in known if canonical(key).endswith((f".{own}", f"/{own}"))]
        or [key for key in known if canonical(key.replace("/", "_")) == own.replace("/", "_")]
    )
    return found[0] if len(found) == 1 else None


def metrics_named(wanted: str, logged: Iterable[str]) -> list[str]:
    """The logged metrics that the name matches best, or else its synonyms.

    For example, mAP50-95 finds metrics/mAP50-95(B).
    """
    logged = list(logged)
    aliases = {name: [_with_ranges_joined(one) for one in (name, short(name))] for name in logged}
    found = names.closest(_with_ranges_joined(wanted), aliases)
    found = found or [name for name in logged if _is_synonym(wanted, name)]
    repeats = {AFTER_TRAINING + name for name in found}
    return [name for name in found if name not in repeats]


def _with_ranges_joined(name: str) -> str:
    """The name with a range of numbers made one word, so that mAP50 does not match mAP50-95."""
    return re.sub(r"(?<=\d)[-_:](?=\d)", ".", name)


def _is_synonym(wanted: str, name: str) -> bool:
    """Whether both name one registered metric on the same split, as val_accuracy and val/acc do."""
    ours, theirs = registry.of_column(wanted), registry.of_column(name)
    if ours is None or theirs is None or ours.name != theirs.name:
        return False
    return registry.SPLITS & set(names.words(wanted)) <= set(names.words(name))


def is_seed(key: str) -> bool:
    return bool(_SEED.fullmatch(canonical(short(key))))


def is_fold(key: str) -> bool:
    return bool(titles.FOLD.fullmatch(canonical(short(key))))


def is_run_number(title: str) -> bool:
    """Whether a column of this title tells runs apart. A column without a title only numbers the rows."""
    is_run = titles.RUN.fullmatch(canonical(title)) and canonical(title) != "column_1"
    return bool(is_run) or is_seed(title) or is_fold(title)


def is_counter(name: str) -> bool:
    """Whether a logged key counts steps or epochs."""
    return bool(titles.STEP.fullmatch(canonical(name)))


def is_hardware(key: str) -> bool:
    return bool(titles.HARDWARE.fullmatch(canonical(key).rpartition(".")[2]))


def is_setting(key: str) -> bool:
    """Whether a parameter is a setting. A run's name, paths, times, seed, fold and hardware are not."""
    plain = canonical(short(key))
    return not (_BOOKKEEPING.fullmatch(plain) or is_hardware(key) or is_fold(plain.rpartition(".")[2]))


def is_about_data(key: str) -> bool:
    return bool(_DATA.fullmatch(canonical(short(key))))


def _is_about_evaluation(key: str) -> bool:
    """Whether a parameter says how a run was evaluated, other than how often or in what batches."""
    return bool(_OF_EVALUATION & set(registry.words(key))) and not _WHEN_OR_HOW_FAST.search(canonical(key))


def could_explain_a_gain(key: str) -> bool:
    """Whether a parameter bears on the data, the budget or the evaluation, and not only on the model."""
    return settings.is_unfair(key) or is_about_data(key) or _is_about_evaluation(key)


def is_result(key: str) -> bool:
    """Whether a key of a file beside a log, such as eval_accuracy, names a metric."""
    return registry.of_column(key.rpartition(".")[2]) is not None


def is_quality(metric: str) -> bool:
    """Whether a logged key is a registered metric other than a time or a cost."""
    known = registry.of_column(metric)
    return known is not None and not known.is_cost


def is_patience(key: str) -> bool:
    """Whether a parameter says after how many epochs without a gain a run stops."""
    return "patience" in key


def is_held_out(metric: str) -> bool:
    """Whether a logged metric was measured on validation data."""
    return bool(_HELD_OUT & set(registry.words(metric)))


def is_best_of_steps(metric: str) -> bool:
    """Whether a metric is a run's best value, as best_val_acc is and best_model_acc is not."""
    words = registry.words(metric.replace("max_error", "error"))
    extremes = {"best", "peak", "max", "min"} if registry.SPLITS & set(words) else {"best", "peak"}
    return bool(extremes & set(words)) and not _OF_A_CHOSEN_STEP & set(words)


def is_list_of_runs(table: Table) -> bool:
    """Whether the table is a list of runs that MLflow or W&B exported."""
    of_mlflow = table.has("run_id+status") and (table.has("experiment_id") or table.has("source_type"))
    return of_mlflow or (table.has("name+state") and "finished" in table.names("state"))


def is_tracker_export(table: Table) -> bool:
    """Whether MLflow or W&B exported the table: a list of runs, or a chart."""
    return is_list_of_runs(table) or any(title.endswith("__MIN") for title in table.header)


def names_runs(table: Table, title: str, given: set[str]) -> bool:
    """Whether the column tells a long log's runs apart. `given` are the titles that options name."""
    if tables.PART.fullmatch(canonical(title)):
        return canonical(title) in given
    if len(table) > 2 and len(table.column(title).distinct()) == len(table):
        return False  # it numbers the rows
    if canonical(title) in given or is_run_number(title):
        return True
    return not table.is_numeric(title) and 0 < len(table.column(title).distinct()) * 2 <= len(table)

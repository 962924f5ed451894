"""How a run was evaluated or trained, as the columns of its table say."""

import re
from functools import lru_cache

from glyphaudit.core import Run
from glyphaudit.meaning import titles
from glyphaudit.meaning.titles import HARDWARE
from glyphaudit.metrics import registry
from glyphaudit.model.words import canonical
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table

_JUDGE = r"(judge|grader|evaluator|annotator)(_model|_name)?"
_EVALUATION = (
    r"(n_|num_)?(few_?)?shots?|temperature|top_p|(num_)?beams|beam_(size|width)|reasoning_effort"
    r"|max_(new_|gen_|output_|completion_)?(tokens|toks)|(prompt|chat)_template|system_prompt"
    rf"|{_JUDGE}|(top_?)?k|units?|(data_?set|data|benchmark)_version"
    r"|iou_thr(esh(old)?)?|tolerance|(forecast_)?horizon|prediction_length|(n|num)_(negatives|candidates)"
)
_BUDGET = (
    r"(n_?|num_|max_|total_)?(train_|training_|env_)?(epochs|steps|iterations|iters|timesteps|updates)"
    r"|(total|train|training|env)_frames|train(ing)?_episodes"
    r"|max_(iter|epoch)|(n_|num_)?train(ing)?_(tokens|samples|examples|size)|(n|num)_trials|(time_)?budget"
)
_PREFIX = re.compile(r"(.*[./:])?((h?params?|config|cfg|args|trainer|tags)_)?")
_OF_THE_MODEL = re.compile(
    r"(.*_)?(name|label|tag|title|id|uuid|hash|sha|commit|branch|user|author|host|hostname|node|pid|port"
    r"|model|checkpoint|ckpt|weights|arch|architecture|backbone|encoder|provider|engine|llm|params|parameters"
    r"|lr|learning_rate|optimi[sz]er|scheduler|momentum|weight_decay|dropout|batch_size|activation|layers"
    r"|depth|width|dim|hidden(_size)?|notes?|comments?|description|time|date|timestamp|path|dir|file)|version"
)
"""Titles that say which model or run it is, or how the model is built. That is what is being compared."""
_NAMES_A_RUN = re.compile(
    r".*[/\\].*|.+\.[a-z]\w{1,10}|.*(\d{4}[-_]?[01]\d[-_]?[0-3]\d|\d:\d\d).*|(?=.*[a-f])(?=.*\d)[\da-f-]{7,}"
    r"|\d*\.0*[1-9]\d{3,}|\d{3,}\.\d+|\d{2}\.\d{2,}|[12]\d{9}(\d{3})?",
    re.IGNORECASE,
)
"""A path, a file, a date or time, a hash, or a number with so many digits that it was measured."""


@lru_cache(2**16)
def plain_name(title: str) -> str:
    """The title without a tracker's prefix: params.epochs, config/epochs and param_epochs give epochs."""
    return _PREFIX.sub("", canonical(title), count=1)


def is_hardware(name: str) -> bool:
    return bool(HARDWARE.fullmatch(name))


def without_slot(device: str) -> str:
    """The kind of hardware without its number: cuda:0 and cuda:1 both give cuda."""
    return re.sub(r":\d+$", "", device)


def _constant(table: Table | None, pattern: str, variant: str | None) -> dict[str, str]:
    """The columns of these names that hold one value, other than the one that names the variant."""
    found: dict[str, str] = {}
    if table is None:
        return found
    for title in table.header:
        name = plain_name(title)
        if (re.fullmatch(pattern, name) or is_hardware(name)) and canonical(title) != canonical(
            variant or ""
        ):
            held = filter(None, table.labels(title).distinct())
            if len(values := set(map(without_slot, held) if is_hardware(name) else held)) == 1:
                found[name] = values.pop()
    return found


def is_budget(key: str) -> bool:
    return bool(re.fullmatch(_BUDGET, plain_name(key)))


def is_unfair(key: str) -> bool:
    """Whether a difference in this setting could explain a gain as well as the model can."""
    return is_budget(key) or bool(re.fullmatch(_EVALUATION, plain_name(key)))


def of_samples(table: Table | None, variant: str | None) -> dict[str, str]:
    return _constant(table, _EVALUATION, variant)


def of_training_runs(table: Table | None, variant: str | None) -> dict[str, str]:
    return _constant(table, f"{_EVALUATION}|{_BUDGET}", variant)


def is_judge(key: str) -> bool:
    return bool(re.fullmatch(_JUDGE, plain_name(key)))


def constants_of(run: Run, columns: list[str]) -> dict[str, str]:
    """The value of each of these columns that holds only one, blanks aside."""
    assert run.table is not None
    found: dict[str, str] = {}
    start = run.table.head(50)
    for title in columns:
        if len(set(start.labels(title).distinct()) - {""}) < 2:
            values = set(run.table.labels(title).distinct()) - {""}
            found |= {title: values.pop()} if len(values) == 1 else {}
    return found


def only_names_the_run(title: str, value: str, run: Run) -> bool:
    """Whether a column with this one value says which model or run it is, and not how it was evaluated."""
    known = (_OF_THE_MODEL, titles.CONFIGURATION, titles.SEED, titles.RUN, HARDWARE)
    if is_unfair(title):
        return False
    if any(pattern.fullmatch(plain_name(title)) for pattern in known) or _NAMES_A_RUN.fullmatch(value):
        return True
    name, words = set(registry.words(run.variant)), set(registry.words(value))
    return not cells.is_number(value) and bool(name and words) and (name <= words or words <= name)


def hardware_kind(title: str) -> str | None:
    """The word for hardware that a title holds, such as "gpu" in new_gpu."""
    return next(filter(HARDWARE.fullmatch, (canonical(title), *re.split(r"[_./]", canonical(title)))), None)

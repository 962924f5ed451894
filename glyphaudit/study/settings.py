"""How a run was evaluated or trained, as the columns of its table say."""

import re

from glyphaudit.meaning.titles import HARDWARE
from glyphaudit.model.words import fold
from glyphaudit.readers.table import Table

_EVALUATION = (
    r"(n_|num_)?(few_?)?shots?|temperature|top_p|(num_)?beams|beam_(size|width)|reasoning_effort"
    r"|max_(new_|gen_|output_|completion_)?(tokens|toks)|(prompt|chat)_template|system_prompt"
    r"|(judge|grader|evaluator|annotator)(_model|_name)?|(top_?)?k|units?|(data_?set|data|benchmark)_version"
    r"|iou_thr(esh(old)?)?|tolerance|(forecast_)?horizon|prediction_length|(n|num)_(negatives|candidates)"
)
_BUDGET = (
    r"(n_?|num_|max_|total_)?(train_|training_|env_)?(epochs|steps|iterations|iters|timesteps|updates)"
    r"|(total|train|training|env)_frames|train(ing)?_episodes"
    r"|max_(iter|epoch)|(n_|num_)?train(ing)?_(tokens|samples|examples|size)|(n|num)_trials|(time_)?budget"
)
_PREFIX = re.compile(r"(.*[./:])?((h?params?|config|cfg|args|trainer|tags)_)?")


def plain_name(title: str) -> str:
    """Without a tracker's prefix: params.epochs, config/epochs and param_epochs all give epochs."""
    return _PREFIX.sub("", fold(title), count=1)


def is_hardware(name: str) -> bool:
    return bool(HARDWARE.fullmatch(name))


def without_slot(device: str) -> str:
    """cuda:0 and cuda:1 are two slots of one kind of hardware."""
    return re.sub(r":\d+$", "", device)


def _constant(table: Table | None, pattern: str, variant: str | None) -> dict[str, str]:
    """The columns of these names that hold one value, other than the one that names the variant."""
    found: dict[str, str] = {}
    if table is None:
        return found
    for title in table.header:
        name = plain_name(title)
        if (re.fullmatch(pattern, name) or is_hardware(name)) and fold(title) != fold(variant or ""):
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

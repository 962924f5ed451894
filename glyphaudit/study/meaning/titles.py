"""The usual titles of columns that are not scores. Each pattern matches a whole folded title."""

import re
from collections.abc import Iterable, Sequence

from glyphaudit.model import Question
from glyphaudit.model.words import fold, listing
from glyphaudit.readers.table import Table

ID = re.compile(
    r"(sample|image|img|case|instance|doc|example|question|item|task|file|row|record|problem|query|utt"
    r"|utterance|u|q)_?(id|name|index)|uuid|key|file|image|sample|case|item"
)
ROW_NUMBER = re.compile(r"index|idx|rownames|row|no\.?|#|column_1|unnamed:_0")
LABEL = re.compile(
    r"labels?|targets?|truth|y_true|y_test|y|gold|gt|ground_truth|(true|gold|gt|actual)_(label|class|value)"
    r"|actual|true|references?|class"
)
PREDICTED = re.compile(
    r"predictions?|preds?|y_pred|y_?hat|predicted|(pred|predicted|prediction)_(label|class|value)"
)
PROBABILITY = re.compile(r"(y_|pred_)?prob(a|s|ability|abilities)?|y_score|logits")
METRIC = re.compile(r"metric(_name)?|measure")
STEP = re.compile(
    r"(.*[./])?_?(epochs?|(global_|train_|training_|update_)?steps?|iter(ation)?s?|(total_)?timesteps"
    r"|num_updates|round|checkpoint|ckpt)"
)
SEED = re.compile(
    r"(.*[./])?((random|train|training|model|run|init)_)?(seeds?|seed_(id|no)|random_state)|mag"
)
RUN = re.compile(r"run|run_(id|no|number)|trial|repeat|repetition|rep|id|column_1")
FOLD = re.compile(r"(cv_|k_?|outer_)?fold(_?(id|no|idx|index|number))?|cv_split|split_(id|no|idx|index)")
HARDWARE = re.compile(r"hardware|device|gpu|cpu|accelerator|(gpu|device)_(name|type|model)")
INDIVIDUAL = re.compile(
    r"(.*[./])?(patient|subject|participant|person|speaker|spk|scene|video|document|doc|prompt|user|author"
    r"|slide|study|conversation|dialogue|article|recording)_?(id|idx|uid|name|no|number|code)?"
)
FILE = re.compile(
    r"((image|img|audio|video|input|source)_?)?(file|file_?name|file_?path)|(image|img)(_name|_path)?"
)
DESCRIBES_SAMPLE = re.compile(r"question|query|split|data_?set(_name)?|(image|question|case)_id")

_SUMMARIES = {
    "mean": r"((macro|micro|weighted)_)?(mean|average|avg|átlag)"
    r"(_?[±+(].*|_(score|acc|accuracy|dice|iou|loss))?|overall|all",
    "median": r"median|medián",
    "sd": r"(sample_)?(sd|std|stdev|stddev|std\.?_dev|standard_deviation|szórás)",
    "se": r"se|sem|stderr|std\.?_err(or)?|standard_error",
    "variance": r"var|variance",
    "minimum": r"min|minimum",
    "maximum": r"max|maximum",
    "sum": r"sum|(grand_)?total|összesen",
    "count": r"n|count|(n|num)_(samples|cases|images|examples|items)",
    "other": r"best|worst|summary|range|ci|.*_ci|ci_.*|\d+%",
}


def summary_kind(name: str) -> str | None:
    """What a row of this name would summarise."""
    plain = fold(name).strip(":.")
    return next((kind for kind, pattern in _SUMMARIES.items() if re.fullmatch(pattern, plain)), None)


def matching(table: Table, pattern: re.Pattern[str], taken: Iterable[str | None] = ()) -> list[str]:
    excluded = {fold(name) for name in taken if name}
    return [title for title in table.header if pattern.fullmatch(fold(title)) and fold(title) not in excluded]


def choose(what: str, key: str, table: Table, candidates: Sequence[str], otherwise: str = "") -> str:
    """The only candidate; with none or several, the question of which column the option `key` should name."""
    if len(candidates) != 1:
        offered = candidates or table.header
        raise Question(
            f"Which column of {table.path} is the {what}? "
            f"Give --{key.replace('_', '-')}{otherwise} with {listing(offered, 40, 'or')}.",
            [{key: title} for title in offered],
        )
    return candidates[0]


def answer_columns(table: Table) -> tuple[str, str] | None:
    """The label and prediction columns, where the table has exactly one of each."""
    labels, predictions = matching(table, LABEL), matching(table, PREDICTED)
    return (labels[0], predictions[0]) if len(labels) == len(predictions) == 1 else None

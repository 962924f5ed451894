"""The usual titles of columns that are not scores. Each pattern matches a whole folded title."""

import re
from collections.abc import Iterable, Sequence

from glyphaudit.metrics import registry
from glyphaudit.model import Question
from glyphaudit.model.words import fold, listing
from glyphaudit.readers.table import STEP as STEP
from glyphaudit.readers.table import Table

ID = re.compile(
    r"(sample|image|img|case|instance|doc|example|question|item|task|file|row|record|problem|query|utt"
    r"|utterance|u|q)_?(id|name|index)|row_ids|\.row|uuid|key|file|image|sample|case|item"
)
ROW_NUMBER = re.compile(r"index|idx|rownames|row|no\.?|#|column_1|unnamed:_0")
LABEL = re.compile(
    r"labels?|targets?|truth|y_true|y_test|y|gold|gt|ground_truth|(true|gold|gt|actual)_(label|class|value)"
    r"|actuals?|obs|observed|true|references?|class"
)
PREDICTED = re.compile(
    r"predictions?|preds?|y_pred|y_?hat|predicted|forecast|(pred|predicted|prediction)_(label|class|value)"
    r"|\.pred(_class)?"
)
PROBABILITY = re.compile(r"(y_|pred_)?prob(a|s|ability|abilities)?|y_score|logits")
CONFIDENCE = re.compile(r"conf(idence)?|(pred(icted|iction)?_)?score")
CLASS_SCORE = re.compile(r"((?:p|prob(?:a|s|ability)?|logits?)_(?:class_)?|prob\.|\.pred_).+", re.IGNORECASE)
OUTPUT_TEXT = re.compile(
    rf"{PREDICTED.pattern}|hyps?|hypothes[ie]s|outputs?|response|generation|completion|translation|mt"
    r"|(pred|predicted|generated|output|hyp)_(text|str|answer)|model_(output|answer)"
)
REFERENCE_TEXT = re.compile(
    rf"({LABEL.pattern}|refs?|tgt|(reference|ref|target|label|gold|true|correct)_(text|str|answers?))(_?\d+)?"
)
PLAIN_TEXT = re.compile(r"text|sentence|transcript(ion)?|answers?")
SOURCE_TEXT = re.compile(r"source|src|input|(source|src|input)_text")
METRIC = re.compile(r"\.?metric(_name)?|measure")
CHOSEN_CLASS = re.compile(
    r"output|guess|response|answer|choice|outcome|(pred|predicted)_.*|.*_(pred|label|class)"
)
"""Where such a column holds a few classes, a continuous "score" beside it is a confidence."""
GRADED_TRUTH = re.compile(r"rel(evance)?|rating|stars|grade|d?mos|(human|expert|gold|true)(_.*)?")
TWO_CLASSES = re.compile(r"key|diagnosis|sentiment|verdict|decision|type|kind")
SAMPLE_PROPERTY = re.compile(
    r"(is_)?(easy|simple|short|seen|clean|english|in_(domain|distribution)|answerable)"
)
"""A flag that goes with high scores because it makes a sample easier, and is no truth."""
SEED = re.compile(
    r"(.*[./])?((random|train|training|model|run|init)_)?(seeds?|seed_(id|no)|random_state)|mag"
)
REPETITION = re.compile(r"(run|trial|repeat|repetition|rep)(_?(id|no|number|idx|index))?")
RUN = re.compile(rf"{REPETITION.pattern}|id|column_1")
STATUS = re.compile(r"((http|request|api|call|run|response)_)?status(_code)?")
VARIANT = re.compile(
    r"(model|variant|system|method|algo(rithm)?|classifier|estimator|framework|agent|config(uration)?)(_name)?"
    r"|learner_id|wflow_id"
)
CONFIGURATION = re.compile(rf"{VARIANT.pattern}|arm|setting|condition|group|experiment")
"""In a table of training runs. In a table of samples, the further titles may describe the samples."""
TASK = re.compile(r"(task|subtask|data_?set|benchmark|env(ironment)?|game)(_name)?|env_id")
FOLD = re.compile(
    r"(cv_|k_?|outer_|test_|val_|valid_)?fold(_?(id|no|idx|index|number))?|cv_split|split_(id|no|idx|index)"
)
HARDWARE = re.compile(r"hardware|device|gpu|cpu|accelerator|(gpu|device)_(name|type|model)")
INDIVIDUAL = re.compile(
    r"(.*[./])?(patient|subject|subj|participant|person|speaker|spk|scene|video|document|doc|slide)"
    r"_?(id|idx|uid|name|no|num|number|code)?"
)
ANY_ID = re.compile(r".*[_.]u?id|[a-z]{1,2}id|.*instanceuid|episode")
RESAMPLE = re.compile(r"(boot|bootstrap|resample)(_?(id|no|idx|index|number|iter(ation)?|sample))?")
CLOCK = re.compile(r"t|time|tick|frame|second")
"""Where such a column counts the rows, they are a series."""
COUNTER = re.compile(r"episode|iter(ation)?")
"""Such a column may count independent results, or the steps of one training."""
ITERATION = re.compile(r"iter(ation)?")
CUT_OFF = re.compile(r"(top_?|at_?)?[kn]|cut_?off")
TRUE_VALUE = re.compile(
    r"(y_)?(true|actual|real|observed|gold|gt|target)_.+|.+_(true|actual|real|observed|gt)"
)
PREDICTED_VALUE = re.compile(
    r"(y_)?(pred|preds|predicted|prediction|forecast)_.+|.+_(pred|predicted|prediction|hat)"
)
"""With TRUE_VALUE: titles that also say what is predicted, as predicted_price does."""
SPLITS = {
    "train": re.compile(r"train(ing)?(_?set)?"),
    "validation": re.compile(r"(val|valid|validation|dev)(_?set)?"),
    "test": re.compile(r"test(ing)?(_?set)?"),
}
TRUTH_FILE = re.compile(
    r"(test_|val_)?(truth|ground_?truth|gt|gold|labels?|labels(tr|ts)|targets?|answers|masks|y_true|y_test"
    r"|refs?|references?|annotations|qrels)(_test|_masks|_labels)?"
)
METADATA_FILE = re.compile(r"meta|metadata|samples|splits?|cases|dataset")
INPUT_FOLDER = re.compile(r"images|images(tr|ts)|imgs|inputs?|x_test|figures|plots")
FILE = re.compile(
    r"((image|img|audio|video|input|source)_?)?(file|file_?name|file_?path)|(image|img)(_name|_path)?"
    r"|(input|source)_path"
)
PATH = re.compile(r"((audio|wav|video)_)?path|audio|wav")
"""The sample's file, or else where a model's output was written."""
DESCRIBES_SAMPLE = re.compile(
    r"question|query|input|problem|sentence|src|(data_?)?(split|subset|set|partition)|phase|benchmark|corpus"
    r"|data_?set_name|(image|question|case)_id"
)

_SUMMARIES = {
    "weighted mean": r"(micro|weighted)_(mean|average|avg)(_.*)?",
    "mean": r"(macro_)?(mean|average|avg|átlag)"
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
    """The titles that match, other than those that are `taken` for another role."""
    excluded = {fold(name) for name in taken if name}
    return [title for title in table.header if pattern.fullmatch(fold(title)) and fold(title) not in excluded]


def choose(
    what: str,
    key: str,
    table: Table,
    candidates: Sequence[str],
    otherwise: str = "",
    among: Sequence[str] = (),
) -> str:
    """The only candidate. With several, or with none and some columns `among` which to look, it asks."""
    if len(candidates) == 1:
        return candidates[0]
    offered = candidates or among or table.header
    raise Question(
        f"Which column of {table.path} is the {what}? "
        f"Give --{key.replace('_', '-')}{otherwise} with {listing(offered, 40, 'or')}.",
        [{key: title} for title in offered],
        is_complete=bool(candidates),
    )


def any_of(*patterns: re.Pattern[str]) -> re.Pattern[str]:
    return re.compile("|".join(pattern.pattern for pattern in patterns))


def answer_columns(table: Table) -> tuple[str, str] | None:
    """The label and prediction columns, where the table has exactly one of each."""
    labels, predictions = matching(table, LABEL), matching(table, PREDICTED)
    return (labels[0], predictions[0]) if len(labels) == len(predictions) == 1 else None


def of_quality(titles: Iterable[str]) -> list[str]:
    """Those that name a registered metric, other than a time or a cost."""
    return [title for title in titles if (metric := registry.of_column(title)) and not metric.is_cost]


def is_school_subject(title: str, values: Sequence[str]) -> bool:
    """A school subject has a name, and a study's subject a number."""
    return fold(title) == "subject" and not any(map(str.isdigit, "".join(values[:20])))


def n_values(table: Table, title: str) -> int:
    """How many different values a column holds."""
    return len(table.column(title).factorize()[1])


def varying(table: Table, pattern: re.Pattern[str], taken: Iterable[str | None] = ()) -> list[str]:
    """The matching columns that hold more than one value."""
    return [title for title in matching(table, pattern, taken) if n_values(table, title) > 1]

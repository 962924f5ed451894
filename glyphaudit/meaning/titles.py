"""The vocabulary: titles that suggest a role. Only this package may use it."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from glyphaudit.meaning.profile import n_values
from glyphaudit.metrics import registry
from glyphaudit.model import Question
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers.table import STEP as STEP
from glyphaudit.readers.table import Table

_VOCABULARY = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))


def _title(name: str) -> re.Pattern[str]:
    """One entry of the vocabulary, with the entries that it names filled in."""
    pattern = "|".join(_VOCABULARY["titles"][name])
    return re.compile(re.sub(r"\{([a-z_]+)\}", lambda other: _title(other[1]).pattern, pattern))


ID = _title("id")
ANY_ID = _title("any_id")
ROW_NUMBER = _title("row_number")
SEED = _title("seed")
REPETITION = _title("repetition")
RUN = _title("run")
FOLD = _title("fold")
RESAMPLE = _title("resample")
CLOCK = _title("clock")
COUNTER = _title("counter")
ITERATION = _title("iteration")
SWEPT = _title("swept")
RETRIEVED = _title("retrieved")
VARIANT = _title("variant")
CONFIGURATION = _title("configuration")
TASK = _title("task")
METRIC = _title("metric")
CUT_OFF = _title("cut_off")
LABEL = _title("label")
ANSWER = _title("answer")
PREDICTED = _title("predicted")
TRUE_VALUE = _title("true_value")
PREDICTED_VALUE = _title("predicted_value")
PROBABILITY = _title("probability")
CONFIDENCE = _title("confidence")
OUTPUT_TEXT = _title("output_text")
REFERENCE_TEXT = _title("reference_text")
PLAIN_TEXT = _title("plain_text")
SOURCE_TEXT = _title("source_text")
CHOSEN_CLASS = _title("chosen_class")
GRADED_TRUTH = _title("graded_truth")
TWO_CLASSES = _title("two_classes")
SAMPLE_PROPERTY = _title("sample_property")
STATUS = _title("status")
INDIVIDUAL = _title("individual")
FILE = _title("file")
PATH = _title("path")
DESCRIBES_SAMPLE = _title("describes_sample")
HARDWARE = _title("hardware")
TRUTH_FILE = _title("truth_file")
METADATA_FILE = _title("metadata_file")
INPUT_FOLDER = _title("input_folder")
CLASS_SCORE = re.compile(r"((?:p|prob(?:a|s|ability)?|logits?)_(?:class_)?|prob\.|\.pred_).+", re.IGNORECASE)
SPLITS = {split: re.compile("|".join(own)) for split, own in _VOCABULARY["splits"].items()}
SUMMARIES = {kind: "|".join(own) for kind, own in _VOCABULARY["summaries"].items()}


def matching(table: Table, pattern: re.Pattern[str], taken: Iterable[str | None] = ()) -> list[str]:
    """The titles that match, other than those that are `taken` for another role."""
    excluded = {canonical(name) for name in taken if name}
    return [
        title
        for title in table.header
        if pattern.fullmatch(canonical(title)) and canonical(title) not in excluded
    ]


def choose(
    what: str,
    key: str,
    table: Table,
    candidates: Sequence[str],
    otherwise: str = "",
    among: Sequence[str] = (),
    is_complete: bool = True,
) -> str:
    """The only one of the `candidates`. Otherwise it asks which column is the `what`.

    `key` is the option that answers. With no candidate, the columns `among` are offered, or else all.
    `is_complete` says that one of the candidates must be the right answer.
    """
    if len(candidates) == 1:
        return candidates[0]
    offered = candidates or among or table.header
    raise Question(
        f"Which column of {table.path} is the {what}? "
        f"Give --{key.replace('_', '-')}{otherwise} with {listing(offered, 40, 'or')}.",
        [{key: title} for title in offered],
        is_complete=is_complete and bool(candidates),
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
    """Whether a "subject" column holds topics, not people."""
    return canonical(title) == "subject" and not any(map(str.isdigit, "".join(values[:20])))


def varying(table: Table, pattern: re.Pattern[str], taken: Iterable[str | None] = ()) -> list[str]:
    """The matching columns that hold more than one value."""
    return [title for title in matching(table, pattern, taken) if n_values(table, title) > 1]

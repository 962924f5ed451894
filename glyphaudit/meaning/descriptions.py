"""The columns that say what a sample is, on which the variants must therefore agree."""

from glyphaudit.meaning import titles
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table


def names_individual(title: str) -> bool:
    """Whether the title means a patient, a speaker or the like."""
    return bool(titles.INDIVIDUAL.fullmatch(canonical(title)))


def names_topics(title: str, values: list[str]) -> bool:
    """Whether a "subject" column holds topics, not people."""
    return titles.is_school_subject(title, values)


def may_name_the_model(title: str) -> bool:
    """Whether the column may name who gave the answers, as "subject" does in a study of people."""
    return canonical(title).startswith(("subj", "participant"))


def names_file(title: str) -> bool:
    return bool(titles.FILE.fullmatch(canonical(title))) or may_name_output_file(title)


def may_name_output_file(title: str) -> bool:
    """Whether the column holds the sample's file, or else where a model's output was written."""
    return bool(titles.PATH.fullmatch(canonical(title)))


def model_columns(table: Table) -> list[str]:
    """The columns whose titles say that they name a model."""
    return titles.matching(table, titles.VARIANT)


def has_label(table: Table) -> bool:
    return bool(titles.matching(table, titles.LABEL))


def describes_sample(table: Table | None, title: str, n_values: int, has_truth: bool) -> bool:
    """Whether the column says what a sample is, so that all variants must agree on it.

    `table` is a variant's own. `has_truth` says that the true labels have been compared already.
    """
    name = canonical(title)
    # With no prediction beside it, a "label" or a "text" may be the model's own.
    if name in ("label", "class", "text") and (table is None or not titles.matching(table, titles.PREDICTED)):
        return False
    if titles.REFERENCE_TEXT.fullmatch(name) and not name[-1].isdigit():
        is_result = name.startswith("correct") and n_values <= 2  # a flag such as correct_answer
        return not has_truth and not is_result
    return name == "text" or bool(titles.FILE.fullmatch(name) or titles.DESCRIBES_SAMPLE.fullmatch(name))

"""Rows that come from one data set over and over: folds, resamples, and the trials of a search."""

import re

import numpy as np

from glyphaudit.meaning import titles
from glyphaudit.meaning.titles import any_of, matching, n_values
from glyphaudit.model import UsageError
from glyphaudit.model.words import fold
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt

# The values by which scikit-learn, caret and tidymodels name them, whatever the column's title.
_FOLD = re.compile(r"(fold|split)[_ -]?\d+(\.rep\d+|_test_\w+)?", re.IGNORECASE)
_REPEAT = re.compile(r"Repeat\d+")
_RESAMPLE = re.compile(r"(Resample|Bootstrap)\d+")
_RESAMPLE_TITLE = re.compile(r"(boot|bootstrap|resample)(_?(id|no|idx|index|number|iter(ation)?|sample))?")
TIMES = re.compile(r"(fit|score)_time(_.+)?")
_SWEPT = re.compile(
    r"train(ing)?_(set_)?(sizes?|fraction)|n_train|param_.+|threshold|cut_?off"
    r"|lr|learning_rate|alpha|lambda|c|gamma|k|max_depth|n_estimators|n_neighbors"
)
_MOST_COLUMNS = 50


def _holding(table: Table, values: re.Pattern[str]) -> list[str]:
    """The columns whose first and middle cells match. Summary rows may follow."""
    columns = zip(table.header[:_MOST_COLUMNS], table.arrays, strict=False) if len(table) else ()
    return [
        title
        for title, cells in columns
        if all(values.fullmatch(str(cells[i])) for i in (0, len(cells) // 2))
    ]


def _iterations(table: Table, are_folds: bool) -> list[str]:
    """mlr3 numbers the iterations of any resampling, and names it in another column."""
    if not table.has("resampling_id+iteration") or not len(table):
        return []
    return ["iteration"] if table.names("resampling_id")[0].endswith("cv") == are_folds else []


def fold_columns(table: Table) -> list[str]:
    return matching(table, titles.FOLD) or _holding(table, _FOLD) or _iterations(table, are_folds=True)


def repeat_columns(table: Table) -> list[str]:
    """Those that number the repetitions of a cross-validation by their values."""
    return _holding(table, _REPEAT)


def resample_columns(table: Table) -> list[str]:
    """Those that number bootstrap resamples or random splits."""
    titled = [t for t in matching(table, _RESAMPLE_TITLE, fold_columns(table)) if _counts(table, t)]
    return titled or _holding(table, _RESAMPLE) or _iterations(table, are_folds=False)


def _counts(table: Table, title: str) -> bool:
    """As against a flag, a method's name or a model's scores under the same title."""
    numbers = [int(name) for name in table.names(title).distinct() if name.isdecimal()]
    return len(numbers) > 2 and max(numbers) - min(numbers) < 2 * len(numbers)


def counters(table: Table) -> list[str]:
    """The columns that count folds, repetitions or resamples, and so name no sample."""
    return [*fold_columns(table), *repeat_columns(table), *resample_columns(table)]


def is_of_cross_validate(table: Table) -> bool:
    """Whether the rows are the folds of scikit-learn's cross_validate, which no column counts."""
    has_times = len({fold(title)[0] for title in matching(table, TIMES)}) == 2
    return has_times and not matching(table, any_of(titles.SEED, titles.REPETITION))


def resamples_refused(table: Table, column: str) -> UsageError:
    return UsageError(
        f'By the column "{column}", the rows of {table.path} come from resamples of one data set. They '
        "are not independent, and any difference looks certain once there are enough of them. Give each "
        "sample's result to `glyphaudit compare`, or K-fold results to `glyphaudit seeds` with --folds."
    )


def refuse_search(table: Table) -> None:
    """scikit-learn's cv_results_, or Optuna's trials."""
    if table.has("mean_fit_time") and any(title.startswith("split0_test_") for title in table.header):
        raise UsageError(
            f"{table.path} holds a search of hyperparameters, one setting a row. Take the columns "
            "split0_test_score, split1_test_score and so on of the settings to compare, make them the rows, "
            "and give that table to `glyphaudit seeds` with --folds."
        )
    settings = [title for title in table.header if title.startswith("params_") and "seed" not in title]
    if table.has("number+state") and any(n_values(table, title) > 1 for title in settings):
        raise UsageError(
            f"{table.path} holds a search of hyperparameters, one trial a row. Train each chosen setting "
            "under several seeds, and give those results to `glyphaudit seeds`."
        )


def refuse_sweep(table: Table) -> None:
    """For rows that have no id of their own: the points of a learning curve, or of any other."""
    for title in matching(table, _SWEPT) if len(table) > 4 else ():
        values = attempt(table.numbers, title)
        if isinstance(values, np.ndarray) and abs(np.sign(np.diff(values)).sum()) == len(table) - 1:
            raise UsageError(
                f'The rows of {table.path} are points of a curve over "{title}", not independent results. '
                "Give the samples' or the runs' results at one point. If each row is one, give it an id."
            )

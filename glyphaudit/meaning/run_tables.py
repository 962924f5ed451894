"""A table with a row for each training run or fold: its shape, its folds and its scores."""

import re
from dataclasses import replace

import numpy as np

from glyphaudit.meaning import ids, measured, profile, summaries, titles
from glyphaudit.meaning.key import Key
from glyphaudit.meaning.summaries import summary_kind
from glyphaudit.meaning.titles import any_of, choose, matching
from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import canonical, count
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.readers.texts import Texts

_DIFFERENCE = re.compile(r"d|δ|diff|delta|difference|gain|improvement|change|uplift|lift|effect|minus")
_ASIDE = re.compile(r"[ab]{1,2}|pp|pct|percent|points?|pts|rel|relative|abs|absolute|paired|score|vs|over|in")
_SEED_TITLE = re.compile(r"(seed|run|fold|split)[_=]?(\d+)")
_SETTING = re.compile(r"epochs?|steps?|lr|learning_rate|batch_size|time|seconds|runtime|weight_decay")
_BOOKKEEPING = re.compile(
    r".*_id|(params|tags|config|hparams)[./].*|_.*|column_1|unnamed:_0|index|path_part_.*"
)
_MOST_FOLDS = 10
"""More results than this are more likely several splits than one."""


def with_a_row_for_each_run(table: Table, plan: Plan, of_runs: bool) -> Table:
    """The table transposed if it has a column for each seed, and its rows numbered if they have no id."""
    if of_runs or not ids.is_id_title(table.header[0]):
        table = _one_row_a_seed(table)
    if of_runs and not plan.samples.id and _is_turned(table):
        raise UsageError(
            f"The rows of {table.path} seem to be configurations, not runs. If its columns are seeds, name "
            "them seed_0, seed_1 and so on. A mean and an SD are not enough: give each run's score."
        )
    if of_runs and not table.index and all(profile.is_measurement(table, title) for title in table.header):
        return table.with_column("run", Texts(map(str, range(len(table)))))  # bare scores pair in order
    return table


def with_numbered_folds(table: Table, plan: Plan) -> Table:
    """The table with a column that numbers its folds, where --folds is given and no column does."""
    has_folds = "fold" in table.declared.roles.values() or matching(table, titles.FOLD)
    if not plan.results.folds or has_folds or plan.samples.id:
        return table
    naming = sorted(
        (title for title in table.header if _could_name_rows(table, title)), key=ids.is_row_number
    )
    if naming and not ids.is_row_number(naming[0]):
        roles = {**table.declared.roles, naming[0]: "fold"}
        return replace(table, declared=replace(table.declared, roles=roles))
    if naming and (numbers := profile.numbers(table, naming[0])) is not None:
        table = table.take(numbers.argsort(kind="stable"))
    return replace(table.with_column("fold", Texts(map(str, range(len(table))))), index=None)


def _could_name_rows(table: Table, title: str) -> bool:
    is_name = not table.is_numeric(title) or profile.is_whole(table, title)
    return is_name and profile.n_values(table, title) == len(table) and not registry.of_column(title)


def number_of_folds(table: Table, key: Key, given: int | None) -> int | None:
    """K, the number of folds in one split; None where the rows are no folds."""
    if (column := key.of("fold")) is None:
        return given
    held = [name for name in profile.values(table, column) if not summaries.is_named_as_one(name)]
    # Names such as caret's Fold1.Rep2 say how many folds a split has, and so does a column of repetitions.
    stated = (
        len({name.partition(".Rep")[0] for name in held}) if key.of("seed") or ".Rep" in held[0] else None
    )
    if stated and given not in (None, stated):
        raise UsageError(f'--folds is {given}, but the column "{column}" names {count(stated, "fold")}.')
    offered = [k for k in dict.fromkeys((len(held), 10, 5)) if 1 < k <= 20 and len(held) % k == 0]
    # A tool that only counts its results may have repeated the split.
    is_one_split = len(held) <= _MOST_FOLDS and (len(offered) == 1 or not table.declared.source)
    if given or stated or (is_one_split and len(held) > 1):
        return given or stated or len(held)
    raise Question(
        f'By the column "{column}", the rows of {table.path} are cross-validation folds, which '
        "share their training data. Give --folds K, the number of folds in one split.",
        [{"folds": str(k)} for k in offered or [len(held)]],
    )


def score_columns(table: Table, key: Key, plan: Plan, may_hold_variants: bool, pair_named: bool) -> list[str]:
    """The column of scores, or one for each configuration if the table `may_hold_variants`."""
    taken = {
        canonical(title) for title in (*key.parts, plan.results.variant or "", *names(plan.samples.ignore))
    }
    taken |= set(map(canonical, matching(table, any_of(titles.HARDWARE, titles.RUN))))
    taken |= {
        canonical(title) for title, role in table.declared.roles.items() if role not in ("score", "measure")
    }
    numeric = [
        title for title in table.header if canonical(title) not in taken and _holds_scores(title, table)
    ]
    given = measured.spelled_out(table, names(plan.results.score))
    measured.refuse_choice_by_result(table, plan.samples.where, given)
    if not may_hold_variants:
        # Beside one registered measure of quality, other numbers are not the result.
        likeliest = known if len(known := titles.of_quality(numeric)) == 1 else numeric
        return [choose("score", "score", table, given or likeliest)]
    if len(given) == 1 and not table.has(given[0]):
        given = [title for title in numeric if canonical(given[0]) in canonical(title).split("_")] or given
    chosen = given or numeric
    if not chosen or (not given and _are_unrelated(chosen, pair_named)):
        choose("score", "score", table, chosen, " (once for each configuration)")
    return chosen


def _is_turned(table: Table) -> bool:
    """Whether the rows have the names of models, and the columns those of seeds or of summaries."""
    first, *rest = table.header
    are_models = first in matching(table, titles.CONFIGURATION)
    if are_models and first == table.index and not matching(table, any_of(titles.SEED, titles.RUN)):
        return True
    are_words = first == UNNAMED and not any(map(str.isdigit, "".join(table.column(first))))
    return (are_models or are_words) and all(title.isdecimal() or summary_kind(title) for title in rest)


def is_difference(title: str, table: Table) -> bool:
    """Whether the column holds the difference between two others, as d_acc or "B - A" does.

    A column d beside A, B and C is a configuration, and so is diff_transformer.
    """
    sides = re.fullmatch(r"(.+?)\s*[-−]\s*(.+)", title)
    if not sides and not any(map(_DIFFERENCE.fullmatch, registry.words(title))):
        return False
    others = [canonical(other) for other in table.header if other != title]
    if sides and all(any(other.startswith(canonical(side)) for other in others) for side in sides.groups()):
        return True
    explained = {word for other in others for word in registry.words(other)}
    rest = [word for word in registry.words(title) if word not in explained]
    return (
        any(map(_DIFFERENCE.fullmatch, rest))
        and all(_DIFFERENCE.fullmatch(w) or _ASIDE.fullmatch(w) or registry.named(w) for w in rest)
        and not (canonical(title) == "d" and table.has("c"))
    )


def sides_named(title: str) -> list[str]:
    """The parts of a title such as "B - A" or "b_vs_a"."""
    return re.split(r"minus|[-−]|_vs_", title.casefold().replace(" ", "_"))


def is_in_percent(title: str) -> bool:
    return bool(re.search(r"%|(^|[_(])(pp|pct|percent|points?|pts)\b", canonical(title)))


def _one_row_a_seed(table: Table) -> Table:
    """The table transposed, if it has a row for each configuration and a column for each seed."""
    seeds = {title: match[2] for title in table.header if (match := _SEED_TITLE.fullmatch(canonical(title)))}
    if len(seeds) < 2 or table.header[0] in seeds or matching(table, titles.SEED):
        return table
    kept = [title for title in table.header if title in seeds or summary_kind(title)]
    run = "fold" if any(canonical(title).startswith(("fold", "split")) for title in seeds) else "seed"
    naming = [title for title in table.header if title not in kept and not table.is_numeric(title)]
    if len(naming) > 1 and profile.n_values(table, naming[0]) < len(table) == profile.n_combinations(
        table, naming
    ):
        columns = {title: Texts(table.column(title).tolist() * len(seeds)) for title in naming}
        columns[run] = Texts(seed for seed in seeds.values() for _ in range(len(table)))
        columns[measured.NAMELESS] = Texts(cell for title in seeds for cell in table.column(title))
        return replace(Table.of(columns, path=table.path), comma_is_decimal=table.comma_is_decimal)
    grid = zip(*map(table.column, kept), strict=True)
    columns = dict(zip(table.names(table.header[0]), map(Texts, grid), strict=True))
    if len(columns) < len(table):
        raise ReadError(f'names a configuration twice in column "{table.header[0]}"')
    places = np.array([table.header.index(title) + 1 for title in kept])
    columns = {run: Texts(seeds.get(title, title) for title in kept)} | columns
    turned = Table.of(columns, path=table.path, lines=places, line_word="column")
    return replace(turned, comma_is_decimal=table.comma_is_decimal)


def _holds_scores(title: str, table: Table) -> bool:
    if _BOOKKEEPING.fullmatch(canonical(title)) or is_difference(title, table):
        return False
    if not table.is_numeric(title):  # a configuration whose runs all failed is still one
        return bool(registry.named(canonical(title).split("_")[-1])) and not any(table.column(title))
    if not _SETTING.fullmatch(canonical(title)):
        return True
    # `lr` is a setting if it takes few values or whole ones, and a configuration's name if it holds scores.
    values = table.numbers(title)
    return bool(len(set(values)) * 2 > len(values) and ((values > 0.01) & (values < 1)).all())


def _are_unrelated(columns: list[str], pair_named: bool) -> bool:
    """Whether the columns are several metrics or splits, as against several configurations."""
    if len(columns) == 1:
        return False
    last_words = ("".join(registry.words(title)[-1:]) for title in columns)
    found = (registry.of_column(t) or registry.of_column(w) for t, w in zip(columns, last_words, strict=True))
    metrics = {metric.name for metric in found if metric}
    splits = {word for title in columns for word in registry.words(title)} & registry.SPLITS
    are_named = measured.split_titles(columns)[1] or pair_named
    return len(metrics) > 1 or len(splits) > 1 or (len(columns) > 8 and not are_named)

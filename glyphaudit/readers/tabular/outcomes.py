"""Lists of ids by outcome, such as {"passed": [...], "failed": [...]}. All but the successes score 0."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.model.words import listing
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import Table, stacked
from glyphaudit.readers.texts import Texts

_SUCCESS = re.compile(r"resolved|solved|passed|correct|succeeded|success(ful)?")
_FAILURE = re.compile(r"un(resolved|solved|successful)|failed|failures?|incorrect|wrong")
_ATTEMPTED = re.compile(r"all|ids?|total|generated|submitted|completed|attempted|evaluated")
_UNFINISHED = re.compile(
    r"no_\w+|empty_patch|incomplete|missing|skipped|(\w+_)?(error(s|ed)?|timeouts?|failed)|with_logs|applied"
)


def _lists(document: Any) -> dict[str, list[str]]:
    """The document's lists of ids, by outcome. There are none unless exactly one lists the successes."""
    lists = {}
    for key, items in document.items() if isinstance(document, dict) else ():
        if not isinstance(items, list):
            continue
        outcome = re.sub(r"_(ids|instances|tasks|samples)$", "", key.lower())
        is_outcome = any(words.fullmatch(outcome) for words in (_SUCCESS, _FAILURE, _ATTEMPTED, _UNFINISHED))
        if is_outcome and set(map(type, items)) <= {str, int}:
            lists[outcome] = list(map(str, items))
    successes = [ids for outcome, ids in lists.items() if _SUCCESS.fullmatch(outcome)]
    # A column of scores may have such a title too.
    scores = {"0", "1", "100", "true", "false", "yes", "no", "pass", "fail"}
    is_column = any(ids and all(one.lower() in scores for one in ids) for ids in successes)
    others = [ids for outcome, ids in lists.items() if _FAILURE.fullmatch(outcome)]
    are_ids = bool(others) and all(len(set(ids)) == len(ids) for ids in (*successes, *others))
    return lists if len(successes) == 1 and (are_ids or not is_column) else {}


def _read(file: InputFile) -> list[Table]:
    lists = _lists(file.json)
    success = next(filter(_SUCCESS.fullmatch, lists))
    for failure in filter(_FAILURE.fullmatch, lists):
        if both := sorted(set(lists[success]) & set(lists[failure])):
            raise ReadError(f"lists {listing(both)} as both {success} and {failure}")
    # The shortest list that holds an id says the most about it.
    outcomes = {
        one: name for name in sorted(lists, key=lambda name: -len(lists[name])) for one in lists[name]
    }
    for key, held in ((f"{success}_instances", len(set(lists[success]))), ("total_instances", len(outcomes))):
        if type(stated := file.json.get(key)) is int and stated != held:
            raise ReadError(f'says that "{key}" is {stated:,}, and its lists hold {held:,}')
    ordered = sorted(outcomes)
    ids = Texts(ordered)
    passed = ids.isin(lists[success])
    described = Texts.where(passed, success, Texts(map(outcomes.__getitem__, ordered)))
    table = Table.of({"id": ids, success: passed, "outcome": described}, line_word="sample")
    lists_failures = any(_FAILURE.fullmatch(name) or _ATTEMPTED.fullmatch(name) for name in lists)
    return [replace(table, only_successes=not lists_failures)]


def with_failures(table: Table, everyone: Texts) -> Table:
    """A table that this reader made, with a failing row added for each id of `everyone` that it lacks."""
    ids = everyone[~everyone.isin(table.names("id"))]
    columns = (ids, np.zeros(len(ids), bool), Texts(["not listed"] * len(ids)))
    lines = np.arange(len(ids)) + len(table) + 1
    return stacked([table, Table.of(dict(zip(table.header, columns, strict=True)), lines=lines)])


READER = Reader(
    "outcome lists", (".json",), _read, lambda file: file.records is None and bool(_lists(file.json))
)

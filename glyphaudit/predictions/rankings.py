"""Retrieval: for each query a ranked list of documents, beside the judgements of which are relevant."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Diagnostics, Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.flaws import Flaw
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import count
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.readers import hashes
from glyphaudit.readers.trec import Documents
from glyphaudit.storage.stream import naming

_OUT_OF_ORDER = 0.25
_TOP, _FEWEST_QUERIES, _BEYOND_LUCK = 3, 3, 0.05
"""Where ids are numbers, a query and a document can share one by chance, but seldom at the top."""


class Hits(NamedTuple):
    """Relevant documents in ranked lists, sorted by row and then by rank. Ranks count from 1."""

    row: Index
    rank: Index
    grade: Floats

    def among(self, keep: Flags) -> "Hits":
        return Hits(self.row[keep], self.rank[keep], self.grade[keep])

    @property
    def so_far(self) -> Index:
        """For each hit, the number of hits in its list up to and including it."""
        return np.asarray(np.arange(1, len(self.row) + 1) - np.searchsorted(self.row, self.row))


@dataclass(frozen=True, eq=False)
class Rankings(Predictions):
    truth_name = "relevant documents"
    hits: Hits
    ideal: Hits
    """Every relevant document of each query, the best first."""
    lengths: Index
    """How many documents each query retrieved."""
    list_keys: Floats
    """A number for each query, equal where the same documents are retrieved in the same order."""
    own_rank: Index
    """For each query, the rank at which it retrieves the irrelevant document of its own id, or else 0."""
    by_written_rank: Hits | None = None
    """The hits in the order of the rank column, where that contradicts the scores."""
    deepest_scored: float = math.inf
    """The last rank that any of the metrics looks at."""

    def by_row(self, rows: Index, values: Floats | None = None) -> Floats:
        """For each query, the sum of the values that belong to it, or else their number."""
        return np.bincount(rows, values, len(self.lengths)).astype(np.float64)

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        return [self.list_keys[rows]]

    def view(self, row: int) -> dict[str, str]:
        ranks = self.hits.rank[self.hits.row == row]
        return {
            "retrieved": f"{self.lengths[row]:,}",
            "relevant": f"{len(ranks):,} of {int((self.ideal.row == row).sum()):,}",
            "at ranks": ", ".join(map(str, ranks[:20])) or "none",
        }

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        found = self.hits._replace(rank=self.hits.so_far, grade=_sorted_grades(self.hits))
        yield "only the retrieved documents counted as relevant", replace(self, ideal=found)

    def other_definitions(self) -> Iterator[tuple[str, Self]]:
        hits, ideal = (one._replace(grade=2 ** one.grade.clip(0, 64) - 1) for one in (self.hits, self.ideal))
        yield "exponential gains", replace(self, hits=hits, ideal=ideal)

    def wrong_rows(self) -> Flags:
        """Which queries do not rank all their relevant documents first."""
        at_top = self.by_row(self.hits.row[self.hits.rank == self.hits.so_far])
        return np.asarray(at_top < self.by_row(self.ideal.row))

    def output_keys(self) -> Floats:
        return self.list_keys

    def describe_output(self, row: int) -> str:
        return "the same list"

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        at_top = int(((self.own_rank > 0) & (self.own_rank <= _TOP)).sum())
        if at_top >= max(_FEWEST_QUERIES, _BEYOND_LUCK * len(self.lengths)):
            sign = (
                f"retrieves the query itself for {at_top:,} of {count(len(self.lengths), 'query', 'queries')}"
            )
            yield Flaw("self-retrieval", sign, "no query retrieves itself", undo=_without_own_documents)
        if self.by_written_rank is not None:
            sign = "has ranks that do not follow its scores, which trec_eval sorts by"
            yield Flaw("ranks", sign, "the rank column gives the order", undo=_as_written)
        depth = int(self.lengths.max())
        if isinstance(rival, Rankings) and depth < min(np.median(rival.lengths), self.deepest_scored):
            sign = (
                f"lists at most {count(depth, 'document')} a query, and another run {rival.lengths.max():,}"
            )
            yield Flaw("depth", sign, f"every list is cut at {depth:,}", undo=partial(_cut, depth))


def _without_own_documents(rankings: Rankings) -> Rankings:
    own = rankings.own_rank[rankings.hits.row]
    ranks = rankings.hits.rank - ((own > 0) & (own < rankings.hits.rank))
    return replace(rankings, hits=rankings.hits._replace(rank=ranks), own_rank=rankings.own_rank * 0)


def _as_written(rankings: Rankings) -> Rankings:
    return replace(rankings, hits=rankings.by_written_rank or rankings.hits)


def _cut(depth: int, rankings: Rankings) -> Rankings:
    return replace(rankings, hits=rankings.hits.among(rankings.hits.rank <= depth))


def _sorted_grades(hits: Hits) -> Floats:
    return np.asarray(hits.grade[np.lexsort((-hits.grade, hits.row))])


def over_judged_queries(runs: list[Run], truth: Run | None, diagnostics: Diagnostics) -> list[Run]:
    """The runs without the queries that the qrels lack, as in trec_eval. Other kinds are unchanged."""
    qrels = truth.outputs if truth else None
    if not isinstance(qrels, Documents):
        if ranked := [run for run in runs if isinstance(run.outputs, Documents)]:
            raise UsageError(
                f"{ranked[0].path} holds {ranked[0].outputs.describe()}. Give the runs to compare, and "
                "--truth the qrels: lines of query, 0, document and grade."
            )
        return runs
    if truth and qrels.is_run:
        raise UsageError(f"{truth.path} is a TREC run. Give --truth the qrels: query, 0, document and grade.")
    return [_judged(run, qrels, diagnostics) for run in runs]


def _judged(run: Run, qrels: Documents, diagnostics: Diagnostics) -> Run:
    if not isinstance(listed := run.outputs, Documents) or not listed.is_run:
        raise UsageError(
            f"The truth is qrels, and {run.path} is no TREC run. "
            "Give it as lines of query, Q0, document, rank, score and tag."
        )
    judged = listed.ids.isin(qrels.ids)
    if judged.all() or not judged.any():  # ids that all differ are an error of the pairing
        return run
    diagnostics.infer("queries that the qrels do not judge are not scored")
    listed = listed.of_queries(judged)
    return replace(run, outputs=listed, ids=listed.ids)


def _by_score(listed: Documents) -> Index:
    """The lines by query and falling score. As in trec_eval, ties go by falling document id."""
    with np.errstate(over="ignore"):
        bits = (listed.values.astype(np.float32) + np.float32(0)).view(np.int32).astype(np.int64)
    keys = (listed.query << 32) - np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)
    order = np.argsort(keys, kind="stable")
    equal = np.diff(keys[order]) == 0
    tied = np.flatnonzero(np.r_[equal, False] | np.r_[False, equal])
    lines = order[tied]
    lines = lines[listed.documents[lines].argsort()[::-1]]
    order[tied] = lines[np.argsort(keys[lines], kind="stable")]
    return order


def _ranks(order: Index, lengths: Index) -> Index:
    """Each line's rank in its query, where `order` sorts the lines by query."""
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(1, len(order) + 1) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return ranks


def _relevant_lines(listed: Documents, qrels: Documents) -> tuple[Index, Floats]:
    """The run's lines that name a relevant document, and their grades."""
    lines, judged = hashes.places(listed.pair_hashes, qrels.pair_hashes)
    if not lines.size and not hashes.places(listed.document_hashes, qrels.document_hashes)[0].size:
        raise ReadError(
            f"names documents such as {listed.documents[0]}, and none is in the qrels, "
            f"which name such as {qrels.documents[0]}",
            remedy="Use the collection's own document ids in the run.",
        )
    relevant = (qrels.values[judged] >= 1) & (listed.documents[lines] == qrels.documents[judged])
    return lines[relevant], qrels.values[judged[relevant]]


def _hits(rows: Index, ranks: Index, grades: Floats) -> Hits:
    order = np.lexsort((ranks, rows))
    return Hits(rows[order], ranks[order], grades[order])


def _ideal(qrels: Documents, rows: Index) -> Hits:
    relevant = (qrels.values >= 1) & (rows >= 0)
    found = _hits(rows[relevant], -qrels.values[relevant].astype(np.intp), qrels.values[relevant])
    return found._replace(rank=found.so_far)


def _own_ranks(listed: Documents, ranks: Index, relevant: Index) -> Index:
    is_own = listed.document_hashes == hashes.of_texts(listed.ids)[listed.query]
    is_own[relevant] = False
    own = np.zeros(len(listed), np.intp)
    own[listed.query[is_own]] = ranks[is_own]
    return own


def _contradicts_scores(listed: Documents, order: Index) -> bool:
    """Whether the rank column often disagrees with the scores, as where they are distances or all equal."""
    assert listed.ranks is not None
    within_query = np.diff(listed.query[order]) == 0
    return bool((np.diff(listed.ranks[order])[within_query] < 0).sum() > _OUT_OF_ORDER * within_query.sum())


def _deepest_scored(setup: Setup) -> float:
    cut_offs = [re.search(r"@(\d+)$", name) for name in setup.wants(Rankings)]
    return max((int(found[1]) if found else math.inf for found in cut_offs), default=math.inf)


def _join(task: Task, setup: Setup, run: Run) -> Rankings:
    listed, qrels = run.outputs, task.truth.outputs if task.truth else None
    assert isinstance(listed, Documents)
    assert isinstance(qrels, Documents)
    assert listed.ranks is not None
    setup.diagnostics.use("truth")
    row_of = {query: row for row, query in enumerate(listed.ids)}
    rows = np.array([row_of.get(query, -1) for query in qrels.ids])[qrels.query]
    with naming(run.path):
        lines, grades = _relevant_lines(listed, qrels)
    lengths, order = np.bincount(listed.query, minlength=len(listed)), _by_score(listed)
    ranks, as_written = _ranks(order, lengths), None
    if _contradicts_scores(listed, order):
        written = _ranks(np.lexsort((listed.ranks, listed.query)), lengths)
        as_written = _hits(listed.query[lines], written[lines], grades)
    weighted = (listed.document_hashes >> 44) * ranks.astype(np.float64)
    return Rankings(
        hits=_hits(listed.query[lines], ranks[lines], grades),
        ideal=_ideal(qrels, rows),
        lengths=lengths,
        list_keys=np.asarray(np.bincount(listed.query, weighted, len(listed)), np.float64),
        own_rank=_own_ranks(listed, ranks, lines),
        by_written_rank=as_written,
        deepest_scored=_deepest_scored(setup),
    )


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Documents), one_by_one(_join))

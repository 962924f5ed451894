"""TREC's runs (query Q0 document rank score tag) and qrels (query 0 document grade), and BEIR's qrels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers import cells, fields, hashes
from glyphaudit.readers.hashes import Hashes
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.tabular.delimited import read_delimited
from glyphaudit.readers.texts import Flags, Index, Texts

_NUMBER = r"[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|inf|nan)"
_RUN_LINE = re.compile(rf"\S+ (?:Q?0|1) \S+ \d+(?:\.0)? {_NUMBER} (?!{_NUMBER}$)\S+|\S+ Q0 .*", re.IGNORECASE)
_QRELS_LINE = re.compile(r"\S+ (?:Q?0 \S+|[\d.]+ \S*[a-z]\S*) -?\d+(?:\.0+)?", re.IGNORECASE)
_BEIR_TITLES = ("query-id", "corpus-id", "score")


@dataclass(frozen=True, eq=False)
class Documents:
    """The lines of a run or of qrels. Its length is the number of queries, which are the samples."""

    ids: Texts
    """The queries, each once."""
    query: Index
    """Each line's place in `ids`."""
    documents: Texts
    document_hashes: Hashes
    values: NDArray[np.float64]
    """Each line's score or grade."""
    ranks: NDArray[np.float64] | None = None
    """Each line's rank as it was written. None for judgements."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_run(self) -> bool:
        return self.ranks is not None

    def describe(self) -> str:
        return "ranked documents" if self.is_run else "relevance judgements (qrels)"

    @cached_property
    def pair_hashes(self) -> Hashes:
        """A hash of each line's query and document, which can be compared between files."""
        return hashes.mixed(hashes.of_texts(self.ids)[self.query], self.document_hashes)

    def of_lines(self, lines: Flags) -> Self:
        return replace(
            self,
            query=self.query[lines],
            documents=self.documents[lines],
            document_hashes=self.document_hashes[lines],
            values=self.values[lines],
            ranks=None if self.ranks is None else self.ranks[lines],
        )

    def of_queries(self, keep: Flags) -> Self:
        """A copy with only the lines of the queries in `keep`."""
        kept = self.of_lines(keep[self.query])
        return replace(kept, ids=self.ids[keep], query=(np.cumsum(keep) - 1)[kept.query])


def _is_run(file: InputFile) -> bool:
    lines = fields.first_rows(file.data)
    return bool(lines) and lines[0].count(" ") >= 5 and all(map(_RUN_LINE.fullmatch, lines))


def _is_qrels(file: InputFile) -> bool:
    lines = fields.first_rows(file.data)
    return bool(lines) and (_is_beir_header(lines[0]) or all(map(_QRELS_LINE.fullmatch, lines)))


def _is_beir_header(line: str) -> bool:
    return sorted(re.findall(r'[^\s,;"]+', line.lower())) == sorted(_BEIR_TITLES)


def _read_run(file: InputFile) -> Sequence[Documents]:
    lines = fields.read(
        file.data, ["query", fields.UNUSED, "document", "rank", "score", "tag"], ["rank", "score"]
    )
    if len(tags := lines.texts("tag").distinct()) > 1 and len(tags) < len(lines.texts("query").distinct()):
        raise ReadError(f"mixes the runs {tags[0]} and {tags[1]}", remedy="Give each run a file of its own.")
    run = _documents(lines, "score", lines.numbers("rank"))
    if (twice := _repeated_lines(run)).size:
        raise ReadError(
            f"lists {_pair(run, twice[0, 1])} twice, and has {len(twice):,} such lines in all",
            remedy="Write the run again, into an empty file, with each document once for a query.",
        )
    return [run]


def _read_qrels(file: InputFile) -> Sequence[Documents]:
    if _is_beir_header(fields.first_rows(file.data)[0]):
        lines = _beir_fields(file.data)
    else:
        lines = fields.read(file.data, ["query", fields.UNUSED, "document", "grade"], ["grade"])
    qrels = _documents(lines, "grade")
    cells.finite(qrels.values, lambda row: f"as the grade of row {row + 1:,}")
    earlier, later = _repeated_lines(qrels).T
    if (conflicts := later[qrels.values[earlier] != qrels.values[later]]).size:
        raise ReadError(f"gives {_pair(qrels, conflicts[0])} two grades", remedy="Keep one of them.")
    return [qrels.of_lines(~np.isin(np.arange(len(qrels.query)), later))]


def _beir_fields(data: bytes) -> fields.Fields:
    """BEIR's qrels have a header, so they are read as any table is."""
    if not len(table := read_delimited(data)):
        raise ReadError("has no rows")
    columns = [table.names(title).arrow for title in _BEIR_TITLES]
    return fields.Fields(pa.Table.from_arrays(columns, ["query", "document", "grade"]))


def _documents(lines: fields.Fields, values: str, ranks: NDArray[np.float64] | None = None) -> Documents:
    query, ids = lines.texts("query").factorize()
    documents = lines.texts("document")
    return Documents(ids, query, documents, hashes.of_texts(documents), lines.numbers(values), ranks)


def _repeated_lines(listed: Documents) -> Index:
    """A pair of line numbers for each line that repeats a query and a document: the earlier, then its own."""
    pairs = listed.pair_hashes
    if np.diff(np.sort(pairs)).all():
        return np.empty((0, 2), np.intp)
    order = np.argsort(pairs, kind="stable")
    repeats = np.flatnonzero(np.diff(pairs[order]) == 0)
    found = np.column_stack([order[repeats], order[repeats + 1]])
    return np.asarray(found[np.argsort(found[:, 1])])


def _pair(listed: Documents, line: int) -> str:
    return f"document {listed.documents[line]} of query {listed.ids[listed.query[line]]}"


RUN = Reader("TREC run", (), _read_run, _is_run, gives_tables=False)
QRELS = Reader("TREC qrels", (), _read_qrels, _is_qrels, gives_tables=False)

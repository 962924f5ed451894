"""Generated text: one output for each segment, with one or more references."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.flaws import Flaw
from glyphaudit.predictions import text_flaws
from glyphaudit.predictions.answers import Answers, truth_of
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.order import shifted_text
from glyphaudit.stats.order.matching import Probe

_BETWEEN = "\n␞ "
"""Separates a segment's references, where they are stored as one text."""
_HAN, _UNSPACED = (
    re.compile("[\u4e00-\u9fff]"),
    re.compile("[\u3040-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"),
)
_SUBWORD = re.compile(r"\S@@ |▁\S| ##\w")
_LOOKED_AT = 500


def as_one_text(references: Sequence[str]) -> str:
    return _BETWEEN.join(references)


def normalised(text: str) -> str:
    """The text in lower case, without punctuation, and with single spaces."""
    return " ".join("".join(c for c in text.lower() if not unicodedata.category(c).startswith("P")).split())


@dataclass(frozen=True, eq=False)
class Segments(Predictions):
    row_name = "segment"
    truth_name = "reference"
    written: list[str]
    """The outputs as they arrived. A blank one is an output like any other."""
    true: list[tuple[str, ...]]
    """Each row's references. There are none for a row whose id is not an expected sample."""
    normalise: bool = False
    by_segment: bool = False
    """Whether to average a corpus metric over segments. It is set only to explain a wrong reported number."""

    @cached_property
    def hypotheses(self) -> list[str]:
        return list(map(normalised, self.written)) if self.normalise else self.written

    @cached_property
    def references(self) -> list[tuple[str, ...]]:
        return [tuple(map(normalised, own)) for own in self.true] if self.normalise else self.true

    @cached_property
    def tokenizer(self) -> str:
        """The name of the sacrebleu tokenizer for the references' script.

        The default, 13a, would take a whole Chinese clause for one word.
        """
        text = "".join(own[0] for own in self.true if own)
        size = len(text) - text.count(" ")
        if text.isascii():
            return "13a"
        if len(_UNSPACED.findall(text)) > 0.2 * size:
            return "char"
        return "zh" if len(_HAN.findall(text)) > 0.3 * size else "13a"

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        return [np.array([hash(self.written[row]) for row in rows])]

    def view(self, row: int) -> dict[str, str]:
        return {"prediction": self.written[row] or "(blank)", "reference": as_one_text(self.true[row])}

    def wrong_rows(self) -> Flags:
        return np.array([text not in true for text, true in zip(self.written, self.true, strict=True)], bool)

    def output_keys(self) -> Floats:
        return np.array([hash(text.strip()) for text in self.written], np.float64)

    def describe_output(self, row: int) -> str:
        return text_flaws.quoted(self.written[row])

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        yield from text_flaws.flaws_of(self, rival if isinstance(rival, Segments) else None)

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        yield "the mean of the segments' scores for the corpus score", replace(self, by_segment=True)
        kept = "kept" if self.normalise else "ignored"
        yield f"case and punctuation {kept}", replace(self, normalise=not self.normalise)
        firsts = [own[0] if own else "" for own in self.true]
        outputs: list[tuple[str, ...]] = [
            (text,) if own else () for text, own in zip(self.written, self.true, strict=True)
        ]
        yield "the references and the outputs swapped", replace(self, written=firsts, true=outputs)
        yield "the first reference alone", replace(self, true=[own[:1] for own in self.true])

    def imputations(self, truth: Texts, runs: Mapping[Predictions, Index]) -> Iterator[Self]:
        """Three copies with the missing outputs filled in: right, wrong, and blank.

        A wrong output is as long as the longest that any variant wrote.
        """
        true = _split(truth)
        right = [own[0] for own in true]
        longest = max((text for run in runs if isinstance(run, Segments) for text in run.written), key=len)
        wrong = [re.sub(r"\S", "\ufffd", max(text, longest, key=len)) for text in right]
        for written in (right, wrong, [""] * len(true)):
            yield replace(self, written=self.written + written, true=self.true + true)

    def probe_order(self, rows: Index, ids: Texts, units: int) -> Probe | None:
        outputs, references = [self.written[row] for row in rows], [self.true[row][0] for row in rows]
        return shifted_text.probe(outputs, references, ids.tolist(), spaced=self.tokenizer == "13a")

    def rematched(self, rows: Index, truth_rows: Index) -> Self:
        source = np.arange(len(self.written))
        source[truth_rows] = rows
        return replace(self, written=[self.written[row] for row in source])


def _composed(text: str) -> str:
    """The text in one Unicode normal form, so that an accent matches however it was encoded."""
    return unicodedata.normalize("NFC", text)


def _split(truth: Texts) -> list[tuple[str, ...]]:
    return [tuple(_composed(text).split(_BETWEEN)) for text in truth]


def _share_with_subwords(texts: Sequence[str]) -> float:
    return float(np.mean([bool(_SUBWORD.search(text)) for text in texts[:: len(texts) // _LOOKED_AT + 1]]))


def _join(task: Task, setup: Setup, run: Run) -> Segments:
    assert isinstance(run.outputs, Answers)
    assert run.outputs.texts is not None
    truth, written = truth_of(task, run), list(map(_composed, run.outputs.texts))
    by_sample = _split(truth)
    true = [by_sample[sample] if sample >= 0 else () for sample in run.sample.tolist()]
    if normalise := setup.plan.results.normalise_text:
        setup.diagnostics.use("normalise_text")
        setup.diagnostics.relax("case and punctuation are ignored")
    if _share_with_subwords(written) > 0.2 + _share_with_subwords(truth.tolist()):
        setup.diagnostics.add(
            "schema.values.subwords",
            f"{run.name} still has subword marks, such as @@ or ▁, which the references do not",
            path=run.path,
            variants=(run.name,),
            remedy="Join the subwords before scoring.",
        )
    return Segments(written, true, normalise)


KIND = Kind(
    lambda _task, _setup, run: isinstance(run.outputs, Answers) and run.outputs.is_text, one_by_one(_join)
)

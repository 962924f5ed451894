"""What a label or a sentence means, in English and Hungarian: its variants, metric, statistic and names.

A label ties a number only when every word of it is understood: a guess would be a false alarm.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from unicodedata import normalize

from glyphaudit.analysis.results import Analysis
from glyphaudit.core import Metric
from glyphaudit.study.load import Study
from glyphaudit.tracing.vocabulary import FILLER, GENERIC, MEANINGS, METRIC_NAMES, name_words

_WORD = re.compile(r"[^\W_]+|[%±#]")
_MINUS = re.compile(r"[-−–]|\bminus\b|\bmínusz\b|\bvs\b|\bversus\b|\bover\b", re.IGNORECASE)
_LEVEL = re.compile(r"(?<![\d.,])([5-9]\d(?:[.,]\d+)?) ?%")

_WORDS = {
    tuple(phrase.split()): (kind, value)
    for kind, values in (MEANINGS | {"filler": {"": FILLER}}).items()
    for value, phrases in values.items()
    for phrase in phrases
}
_SINGLE = ("metric", "statistic", "unit", "bound", "method", "difference", "paired", "percent", "level")
"""The fields of a Meaning of which a cell's labels may name only one value."""
_SIZE = re.compile(
    r"\bn ?= ?(\d[\d,]*)|\b(\d[\d,]*) (?:test )?(?:seeds|runs|samples|images|cases|scenes|questions)\b", re.I
)


@dataclass
class Meaning:
    """What a label names. A field is None or empty where the label does not say."""

    variants: list[str] = field(default_factory=list)
    metric: str | None = None
    tasks: list[str] = field(default_factory=list)
    """Task, filter and experiment names."""
    statistic: str | None = None
    unit: str | None = None
    bound: str | None = None
    method: str | None = None
    difference: str | None = None
    paired: str | None = None
    percent: str | None = None
    level: float | None = None
    ordered: bool = False
    """Whether the label itself says which variant is subtracted from which."""
    understood: bool = True
    is_conflicting: bool = False
    """Whether the label names two things of one kind, such as two metrics."""
    mentions: list[tuple[str, str]] = field(default_factory=list, repr=False)
    """Every phrase that was recognised, as (kind, value)."""
    is_guessed: bool = False
    """Whether the values in its column tie the number, where its labels alone would not."""
    any_variant: bool = False
    """Whether the number may be any variant's, where the label names none."""
    words: frozenset[str] = field(default=frozenset(), repr=False)
    names: frozenset[str] = field(default=frozenset(), repr=False)
    """The words that a stored key must have, to be the one that is meant."""
    definitions: frozenset[str] | None = field(default=None, repr=False)
    """The other definitions of the metric that its table keeps to. None allows any."""

    @property
    def named(self) -> list[str]:
        """The variants, as often and in the order in which they are mentioned."""
        return [value for kind, value in self.mentions if kind == "variant"]

    @property
    def is_difference(self) -> bool:
        return bool(self.difference or self.ordered)

    def __add__(self, other: "Meaning") -> "Meaning":
        """The meaning of a row's label joined with a column's. It is not understood if they disagree."""
        merged = Meaning(list(dict.fromkeys(self.variants + other.variants)), tasks=self.tasks + other.tasks)
        merged.words, merged.names = self.words | other.words, self.names | other.names
        merged.is_conflicting = self.is_conflicting or other.is_conflicting
        merged.ordered = self.ordered or other.ordered
        merged.understood = self.understood and other.understood
        for name in _SINGLE:
            merged.take(name, getattr(self, name))
            merged.take(name, getattr(other, name))
        # A row "median" under a column "B − A" may be the median difference or the difference of medians.
        for one, beside in ((self, other), (other, self)):
            if one.statistic == "median" and not one.is_difference and beside.is_difference:
                merged.statistic = "median" if merged.paired else "either median"
        return merged

    def take(self, name: str, value: object) -> None:
        """Set a field. A second value that disagrees with the first leaves the label not understood."""
        held = getattr(self, name)
        if value is None or value == held:
            return
        if {held, value} in ({"mean", "sd"}, {"mean", "se"}):
            setattr(self, name, "mean " + str(({held, value} - {"mean"}).pop()))
        elif held is None or held in ("span", "either", "plain"):
            setattr(self, name, value)
        elif value not in ("span", "either", "plain"):
            self.understood, self.is_conflicting = False, True


def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(normalize("NFKC", text).casefold()))


@lru_cache(2**14)
def names_in(text: str) -> frozenset[str]:
    """The words of a label or a key that say which value it is, unlike "the", "results" or "score"."""
    return frozenset(name_words(text)) - GENERIC


def _file_names(study: Study) -> dict[str, str]:
    """What the files call each variant, so that renaming it in the plan does not untie its numbers."""
    variants = defaultdict(set)
    for run in (run for run in study.runs if not run.is_series):
        stem = re.sub(r"[_-](labels|logits|masks|predictions|preds)$", "", PurePosixPath(run.path).stem)
        for other in (run.alias, stem):
            variants[other].add(run.name)
    return {other: names.pop() for other, names in variants.items() if len(other) > 2 and len(names) == 1}


class Lexicon:
    """Reads labels by the general vocabulary and, where there is a study, by its names before those."""

    def __init__(self, analysis: Analysis | None = None, computable: Iterable[Metric] = ()) -> None:
        """`computable` are the metrics that a label may name although the audit has not computed them."""
        self.phrases = dict(_WORDS)
        self.sizes: set[int] = set()
        """The numbers of samples and groups, which a label may mention in passing."""
        if analysis:
            self._add_study(analysis, computable)
        # ResNet-50, resnet50 and resnet_50 are one name.
        self.joined = {
            "".join(key): value for key, value in self.phrases.items() if value[0] in ("variant", "metric")
        }
        self.longest = max(map(len, self.phrases)) + 2

    def _add_study(self, analysis: Analysis, computable: Iterable[Metric]) -> None:
        study, compared = analysis.study, analysis.study.compared
        variants = [*(name for task in compared for name in task.runs), *study.diagnostics.blocked]
        metrics = dict.fromkeys(metric for task in compared for metric in task.metrics)
        tasks = [
            name for task in compared for name in (task.first.task, task.first.filter, task.name) if name
        ]
        self.sizes = {count for score in analysis.scores for count in (score.n_samples, score.n_units)}
        for name in {task.samples.unit for task in compared if task.samples.groups is not None}:
            for unit in (name, name.removesuffix("_id")):
                self.phrases[words(unit)] = self.phrases[words(f"{unit}s")] = "unit", "group"
        self.phrases |= {words(other): ("metric", m) for m in metrics for other in METRIC_NAMES.get(m, ())}
        for metric in computable:
            aliases_left = (words(alias) for alias in metric.aliases if words(alias) not in self.phrases)
            self.phrases |= dict.fromkeys([*aliases_left, words(metric.name)], ("metric", metric.name))
        named = {
            words(name): (kind, name)
            for kind, names in (("task", tasks), ("metric", metrics), ("variant", variants))
            for name in names
        }
        # A variant whose name is a path, openai/gpt2 or lm-eval's openai__gpt2, goes by its last step.
        self.phrases |= {words(re.split("/|__", name)[-1]): ("variant", name) for name in variants} | named
        self.phrases |= {
            words(alias): named[words(name)]
            for alias, name in study.plan.report.aliases.items()
            if words(name) in named and self.phrases.get(words(alias), ("filler",))[0] == "filler"
        }
        for other, name in _file_names(study).items():
            self.phrases.setdefault(words(other), ("variant", name))

    def _next(self, spelt: list[str]) -> tuple[int, tuple[str, str]]:
        """The longest phrase that these words start with: its number of words, kind and value."""
        for size in range(min(self.longest, len(spelt)), 0, -1):
            if found := self.phrases.get(tuple(spelt[:size])) or self.joined.get("".join(spelt[:size])):
                return size, found
        return 1, ("unknown", "")

    def read(self, label: str) -> Meaning:
        meaning = Meaning(names=names_in(label))
        label = normalize("NFKC", label)  # R² is R2
        label = _SIZE.sub(
            lambda m: " " if int((m[1] or m[2]).replace(",", "")[:18]) in self.sizes else m[0], label
        )
        if (level := _LEVEL.search(label)) and re.search(r"(?i)\bci\b|interval|bootstrap", label):
            meaning.level = float(level[1].replace(",", ".")) / 100
            label = label[: level.start()] + label[level.end() :]
        tokens = list(_WORD.finditer(label))
        spelt = [token[0].casefold() for token in tokens]
        meaning.words = frozenset(spelt)
        position = last_variant = 0
        while position < len(tokens):
            size, (kind, value) = self._next(spelt[position : position + self.longest])
            if kind == "variant" and len(value) == 1 and value.isupper() and tokens[position][0] != value:
                # The article "a" is not the variant A.
                kind, value = _WORDS.get((spelt[position],), (kind, value))
            meaning.mentions.append((kind, value))
            if kind == "variant":
                between = label[last_variant : tokens[position].start()]
                meaning.ordered |= bool(meaning.variants) and bool(_MINUS.search(between))
                if value not in meaning.variants:
                    meaning.variants.append(value)
                last_variant = tokens[position + size - 1].end()
            elif kind == "task":
                meaning.tasks.append(value)
            elif kind == "unknown":
                meaning.understood = False
            elif kind != "filler":
                meaning.take(kind, value)
            position += size
        return meaning

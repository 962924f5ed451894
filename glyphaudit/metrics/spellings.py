"""The ways in which people spell a metric's name in a column's title.

A title is a metric's name with known words around it. Any other word makes the title unknown, so
"survival_time" is not a time, and "weight_loss" is not a loss.
"""

import re
from collections.abc import Iterator

SPLITS = frozenset({"train", "training", "val", "valid", "validation", "dev", "test", "eval", "oof", "cv"})
_VARIANTS = {"a", "b", "old", "new", "base", "baseline", "ours", "candidate", "before", "after", "model"}
_SUMMARIES = {"metric", "metrics", "summary", "best", "final", "last", "mean", "avg", "average", "overall"}
_UNITS = {"ms", "s", "sec", "secs", "seconds", "us", "min", "mm", "cm", "m", "px", "db", "mb", "gb", "usd"}
_ON_EITHER_SIDE = SPLITS | _VARIANTS | {"metric", "metrics", "mean", "avg", "average", "epoch"}
_TOOLS = {"classif", "regr", "rollout", "charts"}
"""The prefixes that mlr3, Stable-Baselines3 and CleanRL put before a metric's name."""
_BEFORE = _ON_EITHER_SIDE | _SUMMARIES | _TOOLS | {"all", "sample", "per", "is", "total"}
_AFTER = _ON_EITHER_SIDE | _UNITS | {"pct", "percent", "score", "scores", "value", "step", "none"}

_GLUED_SPLIT = re.compile(r"^(train|val|test|eval)(?=acc|loss|err|f1|auc|dice|iou|mae|mse|rmse)")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

_AVERAGING = "macro|micro|weighted|binary|multiclass|multilabel|ovr|ovo"
_VARIATIONS = [
    (re.compile(r"(?P<name>.+?)(?:_?@_?|_at_|_cut_|_(?=k$))(?P<how>[\d.:]+|k)"), "{name}@{how}"),
    (re.compile(r"(?P<name>.+?)_(?P<how>(?:class_)?\d+|top_?(?:\d+|k))"), "{name}_{how}"),
    (re.compile(r"(?P<how>top_?(?:\d+|k))_(?P<name>.+)"), "{name}_{how}"),
    (re.compile(rf"(?P<how>{_AVERAGING})_(?P<name>.+)"), "{how}_{name}"),
    (re.compile(rf"(?P<name>.+)_(?P<how>{_AVERAGING})"), "{how}_{name}"),
]
_NOUN = re.compile(r"(.+)_(coef|coeff|coefficient|index|corr|correlation|measure|fmeasure)")
_ONLY_WITH_CUT_OFF = {"hr": "hit", "p": "precision", "r": "recall", "rr": "mrr"}
"""Abbreviations that mean too many things to count on their own: "hr" is also a heart rate."""


def words(name: str) -> list[str]:
    """The words of a name, in lower case: "metrics/mAP50-95(B)" gives metrics, map50, 95 and b."""
    return re.findall(r"(?:[^\W_]|[@^]|(?<=\d)[.:](?=\d))+", name.casefold())


def other_forms(name: str) -> Iterator[str]:
    """Other spellings of a name of several words: glued together, or with its first or last word moved."""
    parts = words(name)
    if len(parts) > 1 and all(len(word) > 1 and not word.isdigit() for word in parts):
        yield "".join(parts)
        if "per" not in parts:
            yield "_".join([*parts[1:], parts[0]])
            yield "_".join([parts[-1], *parts[:-1]])


def names_in(title: str, variant: str = "") -> list[str]:
    """The names that remain when known words are taken off the ends of a title, the longest first."""
    own, found = set(words(variant)), []
    for written in dict.fromkeys([title, _CAMEL_CASE.sub("_", title)]):
        parts = words(_GLUED_SPLIT.sub(r"\1_", written.casefold()))
        starts = [i for i in range(len(parts)) if set(parts[:i]) <= _BEFORE | own]
        ends = [i for i in range(len(parts), 0, -1) if set(parts[i:]) <= _AFTER | own]
        spans = sorted(((a, b) for a in starts for b in ends if a < b), key=lambda span: span[0] - span[1])
        found += ["_".join(parts[a:b]) for a, b in spans]
    return found


def variations(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a name as another with a cut-off, a class or an averaging.

    Yields the plain name, and the variation's with {} in its place: "ndcg_at_10" gives ndcg and {}@10.
    """
    for pattern, form in _VARIATIONS:
        if match := pattern.fullmatch(name):
            plain = _ONLY_WITH_CUT_OFF.get(match["name"]) if "@" in form else None
            yield plain or match["name"], form.format(name="{}", how=match["how"])


def without_noun(name: str) -> str | None:
    """ "dice" for "dice_coef", and None for a name that does not end in such a noun."""
    match = _NOUN.fullmatch(name)
    return match[1] if match else None

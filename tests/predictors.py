"""Generated classifiers, regressions and logs: honest ones, and a function for each export mistake."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from logfiles import document, lmeval

import glyphaudit

HONEST, MISTAKES = {}, {}


@dataclass
class Pair:
    """Two variants' columns, or their lm-eval rows, and the options that compare them."""

    baseline: dict | list
    candidate: dict | list
    options: dict = field(default_factory=dict)
    baseline_name: str = "a"

    def audit(self, folder, claim="mean better"):
        paths = []
        for name, own in ((self.baseline_name, self.baseline), ("b", self.candidate)):
            if isinstance(own, list):
                paths.append(lmeval(folder / name, {"task": own}))
            else:
                paths.append(folder / f"{name}.csv")
                pd.DataFrame(own).to_csv(paths[-1], index_label="id", float_format="%.6g")
        return glyphaudit.compare(*paths, claim=claim, **self.options)


def size(rng, sound):
    """Honest inputs are as small as 8 rows. A sound model is one that a mistake is planted in."""
    return int(np.exp(rng.uniform(np.log(60 if sound else 8), np.log(3000))))


def classes_of(rng, n, k, rarest):
    """Balanced or not, with every class present."""
    shares = np.ones(k) if rng.random() < 0.5 else rng.permutation(np.geomspace(1, rarest, k))
    true = rng.choice(k, n, p=shares / shares.sum())
    true[rng.permutation(n)[: 3 * k]] = np.arange(min(n, 3 * k)) % k
    return np.sort(true) if rng.random() < 0.2 else true


def logits_of(rng, true, k, sound):
    """Calibrated for their separation, which runs from none to almost perfect, and then a little off."""
    separation = rng.uniform(1.5, 3.5) + np.log(k) / 3 if sound else rng.choice([0, *rng.uniform(0, 4, 7)])
    evidence = rng.normal(size=(len(true), k)) + separation * np.eye(k)[true]
    prior = np.log(np.bincount(true, minlength=k) + 0.5) * (rng.random() < 0.7)
    return (separation * evidence + prior + rng.normal(0, 0.2, evidence.shape)) * rng.uniform(0.6, 1.6)


def softmax(logits):
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def honest(function):
    HONEST[function.__name__] = function
    return function


@honest
def labels(rng, sound=False, k=None):
    n = size(rng, sound)
    k = k or int(min(rng.choice([2, 2, 3, 4, 5, 10, 30]), max(2, n // (12 if sound else 3))))
    true = classes_of(rng, max(n, 12 * k) if sound else n, k, 0.1 if sound else 0.02)
    sides = [logits_of(rng, true, k, sound).argmax(1) for _ in "ab"]
    if not sound and k > 2 and rng.random() < 0.2:
        # It takes one class for another, or rates everything one grade too high.
        sides[0] = (
            np.where(sides[0] == 0, 1, sides[0]) if rng.random() < 0.5 else (sides[0] + 1).clip(0, k - 1)
        )
    return Pair(*({"label": true, "pred": side} for side in sides), {"metric": "accuracy"})


@honest
def probabilities(rng, sound=False):
    true = classes_of(rng, size(rng, sound), 2, 0.1 if sound else 0.03)
    sides = [softmax(logits_of(rng, true, 2, sound))[:, 1] for _ in "ab"]
    options = {"prediction": "prob", "metric": str(rng.choice(["auroc", "accuracy"]))}
    columns = [{"label": true, "prob": side} for side in sides]
    if not sound and rng.random() < 0.3:
        # Each has a cut-off of its own, chosen without these rows.
        columns = [own | {"pred": (own["prob"] > rng.uniform(0.2, 0.6)).astype(int)} for own in columns]
        options = {"prediction": "pred", "metric": "macro_f1"}
    return Pair(*columns, options)


@honest
def class_scores(rng, sound=False):
    n = size(rng, sound)
    k = int(min(rng.choice([3, 5, 10]), max(3, n // 12)))
    true = classes_of(rng, n, k, 0.1)
    sides = [logits_of(rng, true, k, sound) for _ in "ab"]
    sides = list(map(softmax, sides)) if rng.random() < 0.5 else sides
    columns = ({"label": true} | {f"p_{one}": side[:, one] for one in range(k)} for side in sides)
    return Pair(*columns, {"prediction": "p_*", "metric": "accuracy"})


@honest
def values(rng, sound=False):
    signal = rng.normal(size=size(rng, sound))
    scale = 10 ** rng.uniform(1, 4) if sound else 10 ** rng.uniform(-2, 4)
    mean, skew = rng.uniform(3, 8), rng.uniform(0.3, 0.9)
    shapes = [lambda z: scale * (z + mean).clip(0.1), lambda z: scale * np.exp(skew * z)]
    if not sound:
        shapes += [lambda z: scale * z, lambda z: scale * (z - 0.5).clip(0) + 1e-3]
    shape, sides = shapes[rng.integers(len(shapes))], []
    for _ in "ab":
        correlation = rng.uniform(0.6, 0.98) if sound else rng.choice([0.01, *rng.uniform(0, 0.99, 7)])
        guess = correlation * signal + np.sqrt(1 - correlation**2) * rng.normal(size=len(signal))
        shrunk = 1 if sound else rng.uniform(0.5, 1.4)
        sides.append(shape(shrunk * correlation * guess + rng.normal(0, 0.05 if sound else 0.2)))
    return Pair(*({"label": shape(signal), "pred": side} for side in sides), {"metric": "mae"})


@honest
def logs(rng, sound=False):
    """Both models fail to give a parsable answer now and then, equally often."""
    n, unparsed = min(size(rng, sound), 600), rng.choice([0, 0.01, 0.05, 0.15])
    difficulty, sides = rng.normal(size=n), []
    for ability in rng.normal(0, 1.2) + np.array([0, rng.normal(0.3, 0.5)]):
        failed = rng.random(n) < unparsed
        right = (ability + rng.normal(size=n) > difficulty) & ~failed
        answers = np.where(failed, "[invalid]", "x")
        sides.append([document(i, acc=float(right[i])) | {"filtered_resps": [answers[i]]} for i in range(n)])
    return Pair(*sides)


def mistake(code, words=""):
    """Registers a function that returns a pair with a broken baseline."""

    def register(function):
        MISTAKES[function.__name__] = function, code, words
        return function

    return register


def miss(report, name):
    """Why the report does not name the mistake as its only error or doubt, or None if it does."""
    _, code, words = MISTAKES[name]
    found = [one for one in report.findings if one.severity != "note" or one.code == code]
    found = [one for one in found if one.code != "pairing.distinct.perfect"]
    if (
        len(found) == 1
        and found[0].code == code
        and words in found[0].message
        and found[0].variants == ("a",)
    ):
        return None
    return f"no {code} alone, but {[(one.code, one.message) for one in found]}"


def changed(pair, column, change):
    pair.baseline[column] = change(pair.baseline[column])
    return pair


@mistake("pairing.coding.inverted")
def inverted_labels(rng):
    return changed(labels(rng, True, k=2), "pred", lambda pred: 1 - pred)


@mistake("pairing.coding.off-by-one", "one too high")
def classes_from_one(rng):
    return changed(labels(rng, True), "pred", lambda pred: pred + 1)


def derangement(rng, k):
    order = rng.permutation(k)
    return np.roll(order, 1)[np.argsort(order)]


@mistake("pairing.coding.permuted")
def permuted_classes(rng):
    k = int(rng.choice([3, 4, 5, 10, 20]))
    return changed(labels(rng, True, k), "pred", lambda pred: derangement(rng, k)[pred])


@mistake("pairing.coding.permuted")
def two_classes_swapped(rng):
    pair = labels(rng, True, k := int(rng.integers(3, 6)))
    order, commonest = np.arange(k), np.argsort(-np.bincount(pair.baseline["label"]))[:2]
    order[commonest] = commonest[::-1]
    return changed(pair, "pred", lambda pred: order[pred])


@mistake("pairing.coding.text-order")
def classes_in_text_order(rng):
    k = int(rng.integers(11, 40))
    return changed(
        labels(rng, True, k), "pred", lambda pred: np.argsort(np.argsort(np.arange(k).astype(str)))[pred]
    )


@mistake("pairing.coding.permuted")
def permuted_score_columns(rng):
    pair = class_scores(rng, True)
    columns = [pair.baseline[f"p_{one}"] for one in derangement(rng, len(pair.baseline) - 1)]
    pair.baseline |= {f"p_{one}": column for one, column in enumerate(columns)}
    return pair


@mistake("pairing.coding.other-class")
def other_class_probability(rng):
    return changed(probabilities(rng, True), "prob", lambda prob: 1 - prob)


@mistake("pairing.coding.winning-class")
def winning_class_confidence(rng):
    pair = probabilities(rng, True)
    pair.baseline["pred"] = (pair.baseline["prob"] > 0.5).astype(int)
    return changed(pair, "prob", lambda prob: np.maximum(prob, 1 - prob))


@mistake("pairing.coding.swapped")
def label_and_score_swapped(rng):
    pair = probabilities(rng, True)
    pair.baseline = {"label": pair.baseline["prob"], "prob": pair.baseline["label"]}
    return pair


@mistake("pairing.cutoff.hard-labels")
def hard_labels_for_scores(rng):
    pair = changed(probabilities(rng, True), "prob", lambda prob: (prob > np.median(prob)).astype(float))
    pair.options["metric"] = "auroc"
    return pair


@mistake("pairing.coding.standardised", "standardised")
def standardised_values(rng):
    pair = values(rng, True)
    true = pair.baseline["label"]
    return changed(pair, "pred", lambda pred: (pred - true.mean()) / true.std())


@mistake("pairing.coding.unit")
def another_unit(rng):
    factor = rng.choice([1000, 100, 60, 12, 2.54]) ** rng.choice([-1.0, 1.0])
    return changed(values(rng, True), "pred", lambda pred: pred * factor)


@mistake("pairing.coding.log-scale")
def log_scale(rng):
    return changed(values(rng, True), "pred", rng.choice([np.log, np.log1p, np.log10]))


@mistake("pairing.chance.confident")
def shuffled_scores(rng):
    pair = class_scores(rng, True)
    order = rng.permutation(len(pair.baseline["label"]))
    pair.baseline |= {title: column[order] for title, column in pair.baseline.items() if title != "label"}
    return pair


@mistake("schema.measurements.failed", "[invalid]")
def unparsed_answers(rng):
    pair, share = logs(rng, True), rng.uniform(0.3, 0.8)
    for row in pair.baseline:
        if rng.random() < share:
            row |= {"filtered_resps": ["[invalid]"], "acc": 0.0}
    return pair

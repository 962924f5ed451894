"""Generated results of every kind of prediction, sample by sample, and the ways to damage them."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import glyphaudit

KINDS = {}
WORDS = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in "lmnrs"]


@dataclass(frozen=True)
class Kind:
    truth: Callable
    """From a random generator to one sample's truth."""
    output: Callable
    """From a random generator, a truth and the chance of a mistake to one sample's output."""
    blank: object
    write: Callable
    """From a path without a suffix, and rows of id, truth and output, to the file that was written."""
    options: dict
    shift: Callable | None = None
    """An output with every class one too high."""
    write_truth: Callable | None = None

    def results(self, rng, n, errors):
        """The truths, and a variant's rows for each chance of a mistake, which may differ by sample."""
        truths = [self.truth(rng) for _ in range(n)]
        chances = [np.broadcast_to(own, n) for own in errors]
        return truths, [
            [(i, t, self.output(rng, t, own[i])) for i, t in enumerate(truths)] for own in chances
        ]

    def audit(self, folder, truths, baseline, candidate, claim="mean better"):
        paths = [self.write(folder / name, rows) for name, rows in (("a", baseline), ("b", candidate))]
        truth = {"truth": self.write_truth(folder / "truth", truths)} if self.write_truth else {}
        return glyphaudit.compare(*paths, claim=claim, **self.options, **truth)


def lines(path, suffix, texts):
    path.with_suffix(suffix).write_text("".join(f"{text}\n" for text in texts))
    return path.with_suffix(suffix)


def table(header, cells):
    return lambda path, rows: lines(path, ".csv", [header, *(f"{i},{cells(t, o)}" for i, t, o in rows)])


def array(path, values):
    np.save(path, np.array(values))
    return path.with_suffix(".npy")


def outputs(rows):
    return [output for *_, output in rows]


def one_of(k):
    return lambda rng: int(rng.integers(k))


def mistaken(k):
    return lambda rng, true, error: (true + int(rng.integers(1, k))) % k if rng.random() < error else true


def noisy(rng, true, error):
    return np.round(true + rng.normal(0, 10 * error, np.shape(true)), 4)


def probability(rng, true, error):
    """Calibrated, and at chance where every answer would be a mistake."""
    separation = 3 * (1 - error) ** 2
    return round(1 / (1 + np.exp(-separation * rng.normal(separation * (true - 0.5)))), 4)


def scores(name, output):
    return Kind(one_of(1), output, 0, table(f"id,{name}", lambda _, score: score), {})


ANSWERS = table("id,label,pred", "{},{}".format)
KINDS["0/1 scores"] = scores("accuracy", lambda rng, _, error: int(rng.random() > error))
KINDS["scores"] = scores("dice", lambda rng, _, error: round(rng.beta(8 * (1 - error), 8 * error), 4))
KINDS["losses"] = scores("loss", lambda rng, _, error: round(rng.gamma(6, error), 4))
KINDS["labels"] = Kind(one_of(4), mistaken(4), 0, ANSWERS, {"metric": "macro_f1"}, lambda one: (one + 1) % 4)
KINDS["probabilities"] = Kind(
    one_of(2),
    probability,
    0.0,
    table("id,label,prob", "{},{}".format),
    {"metric": "auroc"},
    lambda one: 1 - one,
)
KINDS["values"] = Kind(lambda rng: round(rng.normal(20, 8), 3), noisy, 0.0, ANSWERS, {"metric": "mae"})
KINDS["label sets"] = Kind(
    lambda rng: rng.random(5) < 0.35,
    lambda rng, true, error: true ^ (rng.random(5) < error / 2),
    np.zeros(5, bool),
    table("id,label,pred", lambda *sides: ",".join(f'"{np.flatnonzero(one).tolist()}"' for one in sides)),
    {"metric": "micro_f1"},
    lambda one: np.roll(one, 1),
)


def sentence(rng, true, error):
    return " ".join(str(rng.choice(WORDS)) if rng.random() < error else word for word in true.split())


KINDS["text"] = Kind(
    lambda rng: " ".join(rng.choice(WORDS, rng.integers(5, 14))),
    sentence,
    "",
    lambda path, rows: lines(path, ".txt", outputs(rows)),
    {"metric": "bleu"},
    write_truth=lambda path, truths: lines(path, ".txt", truths),
)


def squares(rng):
    mask = np.zeros((24, 24), np.uint8)
    for label, top in enumerate((2, 9, 16), 1):
        left = rng.integers(2, 14)
        mask[top : top + 6, left : left + 8] = label
    return mask


KINDS["masks"] = Kind(
    squares,
    lambda rng, true, error: true * (rng.random(true.shape) > error * rng.uniform(0.5, 1.5)),
    np.zeros((24, 24), np.uint8),
    lambda path, rows: array(path, outputs(rows)),
    {"metric": "dice"},
    lambda mask: mask + (mask > 0).astype(np.uint8),
    array,
)


def detect(rng, true, error):
    found = [(label, box + rng.normal(0, 1, 4)) for label, box in true if rng.random() > error]
    found += [(int(rng.integers(1, 4)), rng.uniform(20, 200, 4))] * bool(rng.random() < error)
    return [(label, box.round(2), round(rng.random(), 4)) for label, box in found]


def coco_results(path, rows):
    listed = [
        {"image_id": i, "category_id": label, "bbox": box.tolist(), "score": score}
        for i, _, own in rows
        for label, box, score in own
    ]
    return lines(path, ".json", [json.dumps(listed)])


def coco_truth(path, truths):
    objects = [(i, label, box) for i, own in enumerate(truths) for label, box in own]
    document = {
        "images": [{"id": i} for i in range(len(truths))],
        "categories": [{"id": label} for label in (1, 2, 3)],
        "annotations": [
            {"id": number, "image_id": i, "category_id": label, "bbox": box.tolist()}
            for number, (i, label, box) in enumerate(objects, 1)
        ],
    }
    return lines(path, ".json", [json.dumps(document)])


KINDS["detections"] = Kind(
    lambda rng: [(int(rng.integers(1, 4)), rng.uniform(30, 300, 4).round()) for _ in range(3)],
    detect,
    [],
    coco_results,
    {"metric": "ap"},
    lambda own: [(label + 1, *rest) for label, *rest in own],
    coco_truth,
)


def trec_run(path, rows):
    ranked = ((i, rank, doc) for i, _, own in rows for rank, doc in enumerate(own, 1))
    return lines(path, ".run", (f"q{i} Q0 d{doc} {rank} {100 - rank} tag" for i, rank, doc in ranked))


KINDS["rankings"] = Kind(
    one_of(30),
    lambda rng, true, error: np.argsort(rng.normal(size=30) - 4 * (1 - error) * np.eye(30)[true])[
        :10
    ].tolist(),
    [],
    trec_run,
    {"metric": "ndcg@10"},
    write_truth=lambda path, truths: lines(
        path, ".qrels", (f"q{i} 0 d{doc} 1" for i, doc in enumerate(truths))
    ),
)
TAGS = ["O", "B-PER", "B-LOC", "B-ORG"]


def conll(path, rows):
    sentences = (
        (f"w{i} {TAGS[t]} {TAGS[o]}\n" for t, o in zip(true, own, strict=True)) for i, true, own in rows
    )
    return lines(path, ".txt", map("".join, sentences))


KINDS["entities"] = Kind(
    lambda rng: rng.integers(0, 4, 6).tolist(),
    lambda rng, true, error: [mistaken(4)(rng, tag, error) for tag in true],
    [0] * 6,
    conll,
    {"metric": "f1"},
    lambda own: [tag and tag % 3 + 1 for tag in own],
)
KINDS["forecasts"] = Kind(
    lambda rng: rng.normal(20, 8) + rng.normal(size=6).cumsum(),
    noisy,
    np.zeros(6),
    lambda path, rows: array(path, outputs(rows)),
    {"metric": "mae"},
    write_truth=array,
)


def with_outputs(rows, change, chosen=slice(None)):
    changed = list(rows)
    changed[chosen] = [(i, true, change(output)) for i, true, output in rows[chosen]]
    return changed


def block(rng, n):
    size = int(n * rng.uniform(0.2, 0.5))
    start = int(rng.choice([0, n - size, rng.integers(n - size)]))
    return slice(start, start + size)


DAMAGES = {
    "truncated": lambda rng, kind, rows: rows[: int(len(rows) * rng.uniform(0.5, 0.8))],
    "blank block": lambda rng, kind, rows: with_outputs(rows, lambda _: kind.blank, block(rng, len(rows))),
    "doubled": lambda rng, kind, rows: rows * 2,
    "blank throughout": lambda rng, kind, rows: with_outputs(rows, lambda _: kind.blank),
    "constant": lambda rng, kind, rows: with_outputs(rows, lambda _: rows[0][2]),
    "shifted class": lambda rng, kind, rows: kind.shift and with_outputs(rows, kind.shift),
}
"""Each gives a variant's rows with that damage, or None where the kind cannot have it."""


def weak(rng, n):
    return rng.uniform(0.45, 0.7), rng.uniform(0.1, 0.5)


def sorted_by_difficulty(rng, n):
    rising = np.linspace(0.05, 1, n)[:: rng.choice([1, -1])] ** rng.uniform(0.5, 2)
    return rng.uniform(0.5, 0.97) * rising, rng.uniform(0.2, 0.6) * rising


def sorted_by_subset(rng, n):
    hardness = rng.uniform(0.05, 1, 6)[np.sort(rng.integers(6, size=n))]
    return rng.uniform(0.5, 0.97) * hardness, rng.uniform(0.2, 0.6) * hardness


def tied(rng, n):
    """Most samples are so easy that both variants have the same result."""
    hard = np.where(rng.random(n) < rng.uniform(0.1, 0.4), 1, 0.005)
    return rng.uniform(0.4, 0.9) * hard, rng.uniform(0.1, 0.4) * hard


HONEST = {one.__name__: one for one in (weak, sorted_by_difficulty, sorted_by_subset, tied)}
"""Each gives the baseline's and the candidate's chance of a mistake, on each of n samples."""

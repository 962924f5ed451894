"""For each kind of prediction a small data set, and for each metric an outside library's value on it.

A data set is a list of samples, each a dict with the `true` value and the outputs of variants `a` and `b`.
`b` is clearly the better one. The conformance tests fail for a metric that has no entry in REFERENCES.
"""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace

import detectors
import ir_measures
import jiwer
import numpy as np
import pandas as pd
import sacrebleu
import surface_distance
from scipy import stats
from scipy.special import softmax
from sklearn import calibration, metrics


@dataclass(frozen=True)
class Layout:
    make: Callable
    """From a random generator to the samples."""
    write: Callable
    """From a folder, the samples and a unit of measurement to compare's variants and options."""
    has_unit: bool = False
    writes_files: bool = False
    """Otherwise its variants are DataFrames."""


def column(samples, key):
    return np.array([sample[key] for sample in samples])


def _make_labels(rng):
    true = np.arange(90) % 3
    scores = {
        name: softmax(rng.normal(size=(90, 3)) + gain * np.eye(3)[true], 1) for name, gain in GAINS.items()
    }
    return [
        {"true": t, "a": a.round(2), "b": b.round(2)} for t, a, b in zip(true, *scores.values(), strict=True)
    ]


def _write_labels(folder, samples, unit):
    frames = {
        name: pd.DataFrame(column(samples, name), columns=["p_0", "p_1", "p_2"]).assign(
            id=column(samples, "id"), label=column(samples, "true")
        )
        for name in GAINS
    }
    return frames, {"prediction": "p_*"}


def _make_chances(rng):
    true = np.arange(120) % 3 // 2
    chances = [softmax(rng.normal(size=(120, 2)) + gain * np.eye(2)[true], 1)[:, 1] for gain in (-0.2, 1.5)]
    return [{"true": t, "a": round(a, 3), "b": round(b, 3)} for t, a, b in zip(true, *chances, strict=True)]


def _make_values(rng):
    return [
        {"true": true, "a": true + rng.normal(0, 2), "b": true + rng.normal(0, 0.4)}
        for true in rng.normal(9, 3, 80)
    ]


def _write_values(folder, samples, unit):
    true, ids = unit * column(samples, "true"), column(samples, "id")
    return {
        n: pd.DataFrame({"id": ids, "y_true": true, "y_pred": unit * column(samples, n)}) for n in GAINS
    }, {}


def _make_text(rng):
    words = ["".join(rng.choice(list("abcdefgh"), 4)) for _ in range(200)]

    def spoilt(true, share):
        return " ".join(
            rng.choice(words) if rng.random() < share else word for word in true if rng.random() > share / 4
        )

    sentences = [rng.choice(words, rng.integers(4, 14)) for _ in range(50)]
    return [{"true": " ".join(true), "a": spoilt(true, 0.3), "b": spoilt(true, 0.08)} for true in sentences]


def _write_text(folder, samples, unit):
    shared = {"id": column(samples, "id"), "reference": column(samples, "true")}
    return {name: pd.DataFrame(shared | {"prediction": column(samples, name)}) for name in GAINS}, {}


def _make_likelihoods(rng):
    return [
        {"true": n, "a": -n * rng.normal(3, 0.3), "b": -n * rng.normal(2.5, 0.3)}
        for n in rng.integers(5, 99, 40)
    ]


def _write_likelihoods(folder, samples, unit):
    shared = {"id": column(samples, "id"), "tokens": column(samples, "true")}
    return {name: pd.DataFrame(shared | {"log_likelihood": column(samples, name)}) for name in GAINS}, {}


def _make_attempts(rng):
    return [{"true": 8, "a": rng.random(8) < 0.3, "b": rng.random(8) < 0.7} for _ in range(40)]


def _write_attempts(folder, samples, unit):
    ids = np.repeat(column(samples, "id"), 8)
    return {name: pd.DataFrame({"id": ids, "passed": column(samples, name).ravel()}) for name in GAINS}, {}


def _make_masks(rng):
    def disc(y, x, radius):
        return (np.hypot(*(np.indices((20, 20)) - np.reshape([y, x], (2, 1, 1)))) < radius).astype(np.uint8)

    places = np.column_stack([rng.uniform(7, 12, (40, 2)), rng.uniform(3.5, 6, 40)])
    shifts = {"a": 1.5, "b": 0.4}
    return [
        {"true": disc(*at), **{n: disc(*(at + np.r_[rng.normal(0, s, 2), s])) for n, s in shifts.items()}}
        for at in places
    ]


def _write_masks(folder, samples, unit):
    for name in ("true", *GAINS):
        np.savez(folder / f"{name}.npz", ids=column(samples, "id"), masks=column(samples, name))
    return {name: folder / f"{name}.npz" for name in GAINS}, {"truth": folder / "true.npz"}


def _write_artifacts(folder, samples, unit):
    """Format 1.1, which states a box for each mask."""
    index = np.argsort(np.argsort(column(samples, "id")))
    np.save(folder / "true.npy", column(samples, "true")[np.argsort(index)])
    for name in GAINS:
        masks = column(samples, name)[np.argsort(index)]
        np.save(folder / f"{name}.npy", masks)
        rows = [
            {"index": i, "scene_id": i, "view_id": 0, "bbox": _box(mask), "fg_pixels": int(mask.sum())}
            for i, mask in enumerate(masks)
        ]
        header = {"schema_version": "1.1", "model_id": name, "artifact_kind": "semantic_mask_predictions"}
        header |= {"split": "test", "variant": name, "threshold": 0.5, "mask_file": f"{name}.npy"}
        pd.Series(header | {"predictions": rows}).to_json(folder / f"{name}.json")
    return {name: folder / f"{name}.json" for name in GAINS}, {"truth": folder / "true.npy"}


def _box(mask):
    ys, xs = np.nonzero(mask)
    return [int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1]


def _filled_box(mask):
    x0, y0, x1, y1 = _box(mask)
    filled = np.zeros_like(mask)
    filled[y0:y1, x0:x1] = 1
    return filled


def _make_objects(rng):
    truth = detectors.annotations(rng, 24)
    found = {name: detectors.detector(rng, truth, noise) for name, noise in (("a", 0.1), ("b", 0.02))}
    for one in (*found["a"], *found["b"]):
        one["segmentation"] = detectors.encoded(one["bbox"])
    sides = {"true": truth["annotations"], **found}
    return [
        {
            name: SimpleNamespace(objects=[one for one in objects if one["image_id"] == image["id"]])
            for name, objects in sides.items()
        }
        for image in truth["images"]
    ]


def _as_coco(ids, true, *variants):
    """The annotation file, then each variant's results."""
    annotations, *results = (
        [one | {"image_id": image} for image, own in zip(ids, side, strict=True) for one in own.objects]
        for side in (true, *variants)
    )
    images = [{"id": image, "width": detectors.WIDTH, "height": detectors.HEIGHT} for image in ids]
    categories = [{"id": one} for one in detectors.CATEGORIES]
    return {"images": images, "annotations": annotations, "categories": categories}, *results


def _write_objects(folder, samples, unit):
    names = ("true", *GAINS)
    contents = _as_coco(column(samples, "id").tolist(), *(column(samples, name) for name in names))
    for name, content in zip(names, contents, strict=True):
        (folder / f"{name}.json").write_text(json.dumps(content))
    return {name: folder / f"{name}.json" for name in GAINS}, {"truth": folder / "true.json"}


def _write_masks_with_tolerance(folder, samples, unit):
    variants, options = _write_masks(folder, samples, unit)
    return variants, options | {"tolerance": 1.0}


def _make_queries(rng):
    def query():
        grades = rng.choice(4, 30, p=[0.8, 0.1, 0.05, 0.05])
        runs = {name: (rng.normal(size=30) + gain * grades).round(1) for name, gain in (("a", 0), ("b", 1))}
        return {"true": grades, **runs}

    return [query() for _ in range(40)]


def _write_queries(folder, samples, unit):
    lines = dict.fromkeys(GAINS, "{} Q0 d{} 1 {} run\n") | {"true": "{} 0 d{} {}\n"}
    for name, line in lines.items():
        rows = ((one["id"], *pair) for one in samples for pair in enumerate(one[name]))
        (folder / name).write_text("".join(line.format(*row) for row in rows))
    return {name: folder / name for name in GAINS}, {"truth": folder / "true"}


GAINS = {"a": 0.8, "b": 3.0}
LABELS = Layout(_make_labels, _write_labels)
VALUES = Layout(_make_values, _write_values, has_unit=True)
CHANCES = Layout(_make_chances, _write_values)
TEXT = Layout(_make_text, _write_text)
LIKELIHOODS = Layout(_make_likelihoods, _write_likelihoods)
ATTEMPTS = Layout(_make_attempts, _write_attempts)
MASKS = Layout(_make_masks, _write_masks, writes_files=True)
OBJECTS = Layout(_make_objects, _write_objects, writes_files=True)
ARTIFACTS = Layout(_make_masks, _write_artifacts, writes_files=True)
QUERIES = Layout(_make_queries, _write_queries, writes_files=True)


def _of_queries(name):
    def mean(*sides):
        qrels, run = (
            {
                str(query): {f"d{n}": value for n, value in enumerate(own)}
                for query, own in enumerate(side.tolist())
            }
            for side in sides
        )
        measure = ir_measures.parse_measure(name)
        return ir_measures.calc_aggregate([measure], qrels, run)[measure]

    return QUERIES, mean


def _of_classes(score, **options):
    return LABELS, lambda true, scores: score(true, scores.argmax(1), **options)


def _of_class_one(score, **options):
    return CHANCES, lambda true, chances: score(true, chances > 0.5, **options)


def _specificity(true, predicted, average):
    negatives, false_alarms = metrics.multilabel_confusion_matrix(true, predicted)[:, 0].T
    weights = {"macro": None, "micro": negatives + false_alarms, "weighted": np.bincount(true)}[average]
    return np.average(negatives / (negatives + false_alarms), weights=weights)


def _calibration_error(true, chances):
    confidence = np.maximum(chances, 1 - chances)
    accuracy, stated = calibration.calibration_curve((chances > 0.5) == true, confidence, n_bins=15)
    sizes = np.histogram(-confidence, np.linspace(-1, 0, 16))[0][::-1]
    return np.average(np.abs(accuracy - stated), weights=sizes[sizes > 0])


_RATES = {"precision": metrics.precision_score, "recall": metrics.recall_score, "f1": metrics.f1_score}


def _of_pixels(score, average, layout=MASKS, shape=np.asarray):
    def flat(masks):
        return np.array([shape(mask).ravel() for mask in masks])

    return layout, lambda true, predicted: score(flat(true), flat(predicted), average=average)


def _of_objects(kind, line):
    return OBJECTS, lambda true, found: detectors.cocoeval(
        *_as_coco(range(len(true)), true, found), kind
    ).stats[line]


def _of_surfaces(score, layout=MASKS):
    def mean(true, predicted):
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pairs = zip(true > 0, predicted > 0, strict=True)
            return np.mean(
                [score(surface_distance.compute_surface_distances(*pair, (1, 1))) for pair in pairs]
            )

    return layout, mean


def _assd(found):
    areas = [found["surfel_areas_gt"].sum(), found["surfel_areas_pred"].sum()]
    return np.average(surface_distance.compute_average_surface_distance(found), weights=areas)


REFERENCES = {
    "accuracy": _of_classes(metrics.accuracy_score),
    "macro_accuracy": _of_classes(metrics.balanced_accuracy_score),
    "micro_accuracy": _of_classes(metrics.recall_score, average="micro"),
    "weighted_accuracy": _of_classes(metrics.recall_score, average="weighted"),
    **{name: _of_class_one(score) for name, score in _RATES.items()},
    "specificity": _of_class_one(metrics.recall_score, pos_label=0),
    **{
        f"{way}_{name}": _of_classes(score, average=way)
        for name, score in (_RATES | {"specificity": _specificity}).items()
        for way in ("macro", "micro", "weighted")
    },
    "mcc": _of_classes(metrics.matthews_corrcoef),
    "kappa": _of_classes(metrics.cohen_kappa_score),
    "qwk": _of_classes(metrics.cohen_kappa_score, weights="quadratic"),
    "ndcg": _of_queries("nDCG"),
    "ndcg@10": _of_queries("nDCG@10"),
    "ap@5": _of_queries("AP@5"),
    "mrr": _of_queries("RR"),
    "mrr@30": _of_queries("RR"),
    "recall@10": _of_queries("R@10"),
    "precision@3": _of_queries("P@3"),
    "hit@1": _of_queries("Success@1"),
    "average_precision": (CHANCES, metrics.average_precision_score),
    "brier": (CHANCES, metrics.brier_score_loss),
    "log_loss": (CHANCES, metrics.log_loss),
    "ece": (CHANCES, _calibration_error),
    "auroc": (LABELS, lambda true, scores: metrics.roc_auc_score(np.eye(3)[true], scores)),
    "mae": (VALUES, metrics.mean_absolute_error),
    "rmse": (VALUES, metrics.root_mean_squared_error),
    "mse": (VALUES, metrics.mean_squared_error),
    "r2": (VALUES, metrics.r2_score),
    "pearson": (VALUES, lambda true, predicted: stats.pearsonr(true, predicted).statistic),
    "spearman": (VALUES, lambda true, predicted: stats.spearmanr(true, predicted).statistic),
    "bleu": (TEXT, lambda true, given: sacrebleu.corpus_bleu(given.tolist(), [true.tolist()]).score),
    "chrf": (TEXT, lambda true, given: sacrebleu.corpus_chrf(given.tolist(), [true.tolist()]).score),
    "wer": (TEXT, lambda true, given: jiwer.wer(true.tolist(), given.tolist())),
    "cer": (TEXT, lambda true, given: jiwer.cer(true.tolist(), given.tolist())),
    "exact_match": (TEXT, metrics.accuracy_score),
    "perplexity": (LIKELIHOODS, lambda tokens, sums: stats.gmean(np.exp(-sums / tokens), weights=tokens)),
    "pass@3": (ATTEMPTS, lambda n, passed: stats.hypergeom.sf(0, n, passed.sum(1), 3).mean()),
    "pass^3": (ATTEMPTS, lambda n, passed: stats.hypergeom.pmf(3, n, passed.sum(1), 3).mean()),
    "dice": _of_pixels(metrics.f1_score, "samples"),
    "pooled_dice": _of_pixels(metrics.f1_score, "micro"),
    "iou": _of_pixels(metrics.jaccard_score, "samples"),
    "pooled_iou": _of_pixels(metrics.jaccard_score, "micro"),
    "miou": (MASKS, lambda true, found: metrics.jaccard_score(true.ravel(), found.ravel(), average="macro")),
    "miou_foreground": _of_pixels(metrics.jaccard_score, "micro"),
    "hd95": _of_surfaces(lambda found: surface_distance.compute_robust_hausdorff(found, 95)),
    "assd": _of_surfaces(_assd),
    "surface_dice": _of_surfaces(
        lambda found: surface_distance.compute_surface_dice_at_tolerance(found, 1),
        replace(MASKS, write=_write_masks_with_tolerance),
    ),
    **{name: _of_objects("bbox", line) for line, name in enumerate(detectors.SUMMARIES)},
    **{f"mask_{name}": _of_objects("segm", line) for line, name in enumerate(detectors.SUMMARIES)},
    "mask_iou": _of_pixels(metrics.jaccard_score, "samples", ARTIFACTS),
    "pooled_mask_iou": _of_pixels(metrics.jaccard_score, "micro", ARTIFACTS),
    "bbox_iou": _of_pixels(metrics.jaccard_score, "samples", ARTIFACTS, _filled_box),
}
"""By metric: its layout, and its value from the truth and one variant's outputs, each stacked by sample."""

"""Random COCO annotations and detectors, and what pycocotools makes of them."""

import contextlib
import copy
import io

import numpy as np
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

CATEGORIES = (1, 2, 5, 9, 14)
WIDTH, HEIGHT = 320, 240
SUMMARIES = [
    *("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"),
    *("ar1", "ar10", "ar", "ar_small", "ar_medium", "ar_large"),
]
"""The metrics in the order of pycocotools' summary."""


def random_box(rng, grid=1):
    """On a coarse `grid`, overlaps tie with each other and the thresholds, and areas with their limits."""
    sides = (
        np.maximum(rng.choice([16, 32, 64, 96, 128]) * rng.choice([0.75, 1, 1, 1.25], 2) // grid, 1) * grid
    )
    corner = rng.uniform(0, [WIDTH, HEIGHT] - sides) // grid * grid
    return [*corner.tolist(), *sides.tolist()]


def outline(box):
    x, y, w, h = box
    return [[x, y + h / 3, x + w / 2, y, x + w, y + h / 4, x + w, y + h, x + w / 5, y + h]]


def encoded(box):
    runs = mask.merge(mask.frPyObjects(outline(box), HEIGHT, WIDTH))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def annotations(rng, images=40, crowds=0.1, grid=1):
    ids = (rng.permutation(5 * images)[:images] + 1).tolist()
    objects = []
    for image in ids:
        for _ in range(rng.poisson(4)):
            box, category = random_box(rng, grid), int(rng.choice(CATEGORIES[:-1]))
            for shift in range(rng.choice([1, 1, 1, 3])):
                moved = [box[0] + 8 * shift, *box[1:]]
                objects.append(
                    {
                        "id": len(objects) + 1,
                        "image_id": image,
                        "category_id": category,
                        "bbox": moved,
                        "area": box[2] * box[3] * float(rng.choice([1, 0.7])),
                        "iscrowd": int(rng.random() < crowds),
                        "segmentation": outline(moved),
                    }
                )
    return {
        "images": [{"id": i, "file_name": f"photo_{i}.jpg", "width": WIDTH, "height": HEIGHT} for i in ids],
        "annotations": objects,
        "categories": [{"id": one, "name": f"kind {one}"} for one in CATEGORIES],
    }


def detector(rng, truth, noise=0.06, recall=0.85, confusion=0.1, strays=3, decimals=6, grid=None):
    def detection(image, category, box, score):
        box = np.round(box, 2) if grid is None else np.round(np.divide(box, grid)) * grid
        box[2:] = box[2:].clip(1)
        score = round(float(score), decimals)
        return {"image_id": image, "category_id": int(category), "bbox": box.tolist(), "score": score}

    found = []
    for one in truth["annotations"]:
        for _ in range(rng.choice([1, 1, 2]) if rng.random() < recall else 0):
            box = one["bbox"] + noise * rng.normal(size=4) * np.tile(one["bbox"][2:], 2)
            category = rng.choice(CATEGORIES) if rng.random() < confusion else one["category_id"]
            found.append(detection(one["image_id"], category, box, rng.beta(2, 1.5)))
    for image in truth["images"]:
        for _ in range(rng.poisson(strays)):
            found.append(detection(image["id"], rng.choice(CATEGORIES), random_box(rng), rng.beta(1, 4)))
    return [found[index] for index in rng.permutation(len(found))]


def cocoeval(truth, found, kind="bbox"):
    with contextlib.redirect_stdout(io.StringIO()):
        known = COCO()
        known.dataset = copy.deepcopy(truth)
        known.createIndex()
        evaluation = COCOeval(known, known.loadRes(copy.deepcopy(found)), kind)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation

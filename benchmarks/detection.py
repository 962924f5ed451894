"""Time the comparison of two detectors beside pycocotools, in CPU seconds of whole processes.

python benchmarks/detection.py [--work DIR] [--images 5000]

pycocotools takes minutes, so its result is kept in the work folder. Measuring memory needs Linux.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CLASSES, DETECTIONS = 80, 100
OURS = [sys.executable, "-m", "glyphaudit", "compare", "a.json", "b.json", "--truth", "truth.json"]
PEER = """
import contextlib, json, sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
values = []
with contextlib.redirect_stdout(sys.stderr):
    truth = COCO("truth.json")
    for name in ("a.json", "b.json"):
        evaluation = COCOeval(truth, truth.loadRes(name), "bbox")
        evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
        values.append(evaluation.stats[0])
        del evaluation
print(json.dumps(values))
"""


def write_inputs(folder: Path, images: int) -> None:
    import detectors
    import numpy as np

    from glyphaudit.predictions.detections.objects import positions_in_runs

    def records(objects, **columns):
        columns |= {"image_id": objects.image + 1, "category_id": objects.category}
        columns["bbox"] = objects.boxes.round(2)
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    rng = np.random.default_rng(0)
    truth = detectors.annotations(rng, rng.gamma(1.2, 6.1, images), CLASSES)
    ids = np.arange(len(truth)) + 1
    size = {"width": detectors.WIDTH, "height": detectors.HEIGHT}
    dataset = {
        "images": [{"id": one, "file_name": f"{one:012}.jpg", **size} for one in range(1, images + 1)],
        "annotations": records(truth, id=ids, area=truth.areas, iscrowd=truth.crowd.astype(int)),
        "categories": [{"id": one, "name": f"class {one}"} for one in range(1, CLASSES + 1)],
    }
    for name, skill in (("a", 0.3), ("b", 0.4)):
        found = detectors.detector(rng, truth, rng.normal(skill, 0.5, images), CLASSES, 4, DETECTIONS)
        found = found.select(np.lexsort((-found.scores, found.image)))
        found = found.select(positions_in_runs(found.image) < DETECTIONS)
        (folder / f"{name}.json").write_text(json.dumps(records(found, score=found.scores.round(5))))
    (folder / "truth.json").write_text(json.dumps(dataset))


def timed(command: list[str], folder: Path) -> dict:
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if (code := os.waitstatus_to_exitcode(status)) not in (0, 3):  # 3: the claim is unproven
            raise SystemExit(f"{command} exited with {code}")
        output.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return {"seconds": seconds, "megabytes": usage.ru_maxrss / 1024, "output": json.load(output)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the inputs and pycocotools' result here")
    parser.add_argument("--images", type=int, default=5000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.work or Path(scratch)) / f"detection-{arguments.images}"
        if not (folder / "truth.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            # In another process, since a child's peak memory starts from its parent's.
            maker = multiprocessing.Process(target=write_inputs, args=(folder, arguments.images))
            maker.start()
            maker.join()
        kept = folder / "pycocotools.json"
        if not kept.exists():
            kept.write_text(json.dumps(timed([sys.executable, "-c", PEER], folder)))
        peer = json.loads(kept.read_text())
        ours = timed([*OURS, "--claim", "mean better", "--format", "json"], folder)
    values = [score["mean"] for score in ours["output"]["scores"] if score["metric"] == "ap"]
    gap = max(abs(one - other) for one, other in zip(values, peer["output"], strict=True))
    print(f"Two detectors, {arguments.images:,} images of {DETECTIONS} detections; AP differs by {gap:.0e}")
    for name, timing in (("glyphaudit, with intervals", ours), ("pycocotools, without", peer)):
        print(f"  {name:<28}{timing['seconds']:7.1f} s {timing['megabytes']:6.0f} MB")
    print(f"  glyphaudit is {peer['seconds'] / ours['seconds']:.1f} times as fast")


if __name__ == "__main__":
    main()

"""Time HD95 beside the surface-distance library, in CPU seconds of whole processes.

python benchmarks/surfaces.py [--cases 30]

Two variants, on simulated brain tumours: three nested regions in NIfTI volumes of 240 × 240 × 155.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np
from detection import timed
from scipy import ndimage

SHAPE = (240, 240, 155)
REGIONS = {"whole": [1, 2, 3], "core": [2, 3], "enhancing": [3]}
PEER = f"""
import json, pathlib, nibabel, numpy as np, surface_distance as sd
values = {{"a": [], "b": []}}
for path in pathlib.Path("truth").iterdir():
    image = nibabel.load(path)
    truth = np.asanyarray(image.dataobj)
    for variant, own in values.items():
        predicted = np.asanyarray(nibabel.load(pathlib.Path(variant) / path.name).dataobj)
        spacing = image.header.get_zooms()
        for least, *_ in {list(REGIONS.values())}:
            distances = sd.compute_surface_distances(truth >= least, predicted >= least, spacing)
            own.append(sd.compute_robust_hausdorff(distances, 95))
print(json.dumps([np.mean(own) for own in values.values()]))
"""


def _ripples(rng, height):
    return height * ndimage.zoom(rng.normal(size=(12, 12, 12)), 10, order=1)


def write_case(rng, folder, name):
    """A lumpy ball of 20 to 40 mm. One prediction in three has a stray speck somewhere else."""
    radius, corner = rng.uniform(20, 40), rng.integers(0, np.subtract(SHAPE, 120))
    depth = radius - np.linalg.norm(np.indices((120, 120, 120)) - 60, axis=0) + _ripples(rng, 4)
    for variant, error in (("truth", 0), ("a", 2), ("b", 1.5)):
        volume = np.zeros(SHAPE, np.uint8)
        if error and rng.random() < 1 / 3:
            volume[tuple(slice(start, start + 4) for start in rng.integers(30, 130, 3))] = 1
        labels = np.digitize(depth + _ripples(rng, error), [0, radius / 4, radius / 2])
        volume[tuple(slice(start, start + 120) for start in corner)] |= labels.astype(np.uint8)
        (folder / variant).mkdir(exist_ok=True)
        nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), folder / variant / f"{name}.nii.gz")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=30)
    cases, rng = parser.parse_args().cases, np.random.default_rng(0)
    command = [
        sys.executable,
        "-m",
        "glyphaudit",
        "compare",
        "a",
        "b",
        "--truth",
        "truth",
        "--metric",
        "hd95",
    ]
    for name, labels in REGIONS.items():
        command += ["--region", f"{name}={','.join(map(str, labels))}"]
    with tempfile.TemporaryDirectory() as scratch:
        for case in range(cases):
            write_case(rng, Path(scratch), f"case_{case}")
        ours = timed([*command, "--format", "json"], Path(scratch))
        peer = timed([sys.executable, "-c", PEER], Path(scratch))
    values = [score["mean"] for score in ours["output"]["scores"] if score["metric"] == "hd95"]
    print(
        f"Two variants, {cases} cases; HD95 differs by "
        f"{np.abs(np.subtract(values, peer['output'])).max():.0e}"
    )
    print(f"  glyphaudit, the whole audit {ours['seconds']:6.1f} s")
    print(f"  surface-distance            {peer['seconds']:6.1f} s")
    print(f"  glyphaudit is {peer['seconds'] / ours['seconds']:.1f} times as fast")


if __name__ == "__main__":
    main()

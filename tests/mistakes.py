"""One function for each kind of mistake. Each plants it in a package and says what the audit must find."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from packages import errors

MISTAKES = {}


@dataclass
class Expect:
    rule: str
    words: str
    samples: object = None
    """The exact ids, where the finding must list them."""
    seal: str | None = "seal"
    """The Package method that seals the mistake in; None for a change made after sealing."""
    alone: bool = True
    """Whether it must be the only error."""


def mistake(function):
    MISTAKES[function.__name__] = function
    return function


def plant(package, name):
    expect = MISTAKES[name](package, np.random.default_rng(package.shape.seed))
    if expect.seal:
        getattr(package, expect.seal)()
    return expect


def miss(report, expect):
    """Why the report does not name the mistake, or None if it does."""
    found = [f for f in errors(report) if f.rule == expect.rule and expect.words in f.message]
    if not found:
        return f"no {expect.rule} with {expect.words!r} in {[(f.rule, f.message) for f in errors(report)]}"
    if expect.samples is not None and set(found[0].samples) != set(map(str, expect.samples)):
        return f"samples {found[0].samples}, not {list(expect.samples)}"
    if expect.alone and len(errors(report)) > 1:
        return f"one cause gave {[(f.rule, f.message) for f in errors(report)]}"
    return None if report.status == "fail" and found[0].remedy else "no failure or no remedy"


def _artifact(package, rng):
    name = package.shape.names[rng.integers(2)]
    return name, f"artifacts/{name}_predictions.json"


def _flip(path, rng):
    data = bytearray(path.read_bytes())
    data[rng.integers(len(data))] ^= 1
    path.write_bytes(data)


def _listed(package, rng):
    return str(rng.choice([p.relative_to(package.root).as_posix() for p in sorted(package.root.glob("*/*"))]))


@mistake
def file_changed(package, rng):
    _flip(package.root / (path := _listed(package, rng)), rng)
    return Expect("manifest.changed", path, seal=None, alone=not path.startswith("records"))


@mistake
def file_missing(package, rng):
    (package.root / (path := _listed(package, rng))).unlink()
    return Expect("manifest.missing", path, seal=None)


@mistake
def file_outside(package, rng):
    path = package.root / "models/model.pt"
    path.symlink_to(path.rename(package.root.parent / "model.pt"))
    return Expect("manifest.outside", "models/model.pt", seal=None)


@mistake
def data_changed(package, rng):
    _flip(path := rng.choice(sorted(package.data.iterdir())), rng)
    return Expect("manifest.inputs", path.name, seal=None)


@mistake
def masks_unlisted(package, rng):
    with package.edit("manifest.json") as manifest:
        del manifest["files"][path := f"artifacts/{package.first}_masks.npy"]
    return Expect("manifest.unlisted", path, seal=None)


@mistake
def manifest_empty(package, rng):
    with package.edit("manifest.json") as manifest:
        manifest["files"] = {}
    return Expect("manifest.readable", "empty", seal=None, alone=False)


@mistake
def card_names_another_checkpoint(package, rng):
    with package.edit("model_card.json") as card:
        card["checkpoint_sha256"] = rng.bytes(32).hex()
    return Expect("manifest.card", "another checkpoint")


@mistake
def json_cut_off(package, rng):
    path = package.root / _artifact(package, rng)[1]
    path.write_text(path.read_text().partition('"bbox"')[0])
    return Expect("schema.readable", "cut off")


@mistake
def array_cut_off(package, rng):
    path = package.root / f"artifacts/{package.second}_masks.npy"
    path.write_bytes(path.read_bytes()[: -rng.integers(1, 900)])
    return Expect("schema.readable", "cut off")


@mistake
def unknown_version(package, rng):
    with package.edit(_artifact(package, rng)[1]) as artifact:
        artifact["schema_version"] = "2.0"
    return Expect("schema.readable", 'schema_version "2.0"')


def _rewrite_masks(package, rng, change):
    name = _artifact(package, rng)[0]
    np.save(package.root / f"artifacts/{name}_masks.npy", change(package.masks(name)))


@mistake
def wrong_shape(package, rng):
    _rewrite_masks(package, rng, lambda masks: masks[..., :-1])
    return Expect("schema.masks", "wrong shape")


@mistake
def nan_in_masks(package, rng):
    row = rng.integers(len(package.ids))
    _rewrite_masks(package, rng, lambda m: np.where(np.arange(len(m))[:, None, None, None] == row, np.nan, m))
    return Expect("schema.masks", "NaN", [package.ids[row]])


@mistake
def probabilities_for_masks(package, rng):
    _rewrite_masks(package, rng, lambda masks: masks * np.float32(0.8) + np.float32(0.1))
    return Expect("schema.masks", "probabilities", package.ids)


@mistake
def masks_of_255(package, rng):
    _rewrite_masks(package, rng, lambda masks: masks * np.uint8(255))
    return Expect("schema.masks", "0/255")


def _one_row(package, rng, rule, words, change):
    with package.edit(_artifact(package, rng)[1]) as artifact:
        row = artifact["predictions"][rng.integers(len(package.ids))]
        row.update(change(row))
    return Expect(rule, words, [row["index"]])


def _every_box(package, rng, words, change):
    with package.edit(_artifact(package, rng)[1]) as artifact:
        for row in artifact["predictions"]:
            row["bbox"] = change(*row["bbox"])
    return Expect("schema.boxes", words)


@mistake
def box_off_the_grid(package, rng):
    return _one_row(
        package,
        rng,
        "schema.boxes",
        "off the grid",
        lambda r: {"bbox": [*r["bbox"][:3], package.shape.size + 1]},
    )


@mistake
def box_without_area(package, rng):
    return _one_row(package, rng, "schema.boxes", "no area", lambda _: {"bbox": [3, 3, 3, 9]})


@mistake
def box_not_from_its_mask(package, rng):
    return _one_row(
        package,
        rng,
        "schema.boxes",
        "does not follow",
        lambda r: {"bbox": [r["bbox"][0] + 1, *r["bbox"][1:]]},
    )


@mistake
def empty_marker_on_a_mask(package, rng):
    return _one_row(package, rng, "schema.boxes", "empty-box marker", lambda _: {"bbox": [-1] * 4})


@mistake
def pixel_count(package, rng):
    return _one_row(
        package, rng, "schema.derived", "pixel count", lambda r: {"fg_pixels": r["fg_pixels"] + 1}
    )


@mistake
def boxes_xywh(package, rng):
    return _every_box(package, rng, "are xywh", lambda x, y, right, bottom: [x, y, right - x, bottom - y])


@mistake
def boxes_inclusive(package, rng):
    return _every_box(
        package, rng, "include their last pixel", lambda x, y, right, bottom: [x, y, right - 1, bottom - 1]
    )


@mistake
def true_boxes_inclusive(package, rng):
    with package.edit_table(package.data / "metadata.csv") as [table]:
        table[["xmax", "ymax"]] -= 1
    return Expect("schema.boxes", "metadata.csv include their last pixel")


def _header(package, rng, key, value):
    with package.edit(_artifact(package, rng)[1]) as artifact:
        artifact[key] = value
    return Expect("schema.consistent", f"{key} {value}")


@mistake
def other_model(package, rng):
    return _header(package, rng, "model_id", "m2")


@mistake
def other_threshold(package, rng):
    return _header(package, rng, "threshold", 0.4)


@mistake
def other_split(package, rng):
    return _header(package, rng, "split", "val")


@mistake
def other_variant(package, rng):
    return _header(package, rng, "variant", "other")


def _take_rows(package, rng, order):
    """Rows and masks move together, so the ids stay true."""
    name, path = _artifact(package, rng)
    with package.edit(path) as artifact:
        artifact["predictions"] = [artifact["predictions"][row] for row in order]
    np.save(package.root / f"artifacts/{name}_masks.npy", package.masks(name)[order])


@mistake
def rows_missing(package, rng):
    gone = rng.choice(len(package.ids), 3, replace=False)
    _take_rows(package, rng, np.delete(np.arange(len(package.ids)), gone))
    return Expect("pairing.rows", "3 ids missing", package.ids[gone])


@mistake
def row_extra(package, rng):
    name, path = _artifact(package, rng)
    with package.edit(path) as artifact:
        artifact["predictions"].append(artifact["predictions"][0] | {"index": 99999})
    np.save(package.root / f"artifacts/{name}_masks.npy", package.masks(name)[[*range(len(package.ids)), 0]])
    return Expect("pairing.rows", "1 extra row", [99999])


@mistake
def rows_repeated(package, rng):
    _take_rows(package, rng, [*range(len(package.ids)), 0, 1])
    return Expect("pairing.repeats", "2 ids more than once", package.ids[:2])


@mistake
def rows_reordered(package, rng):
    order = rng.permutation(len(package.ids))
    _take_rows(package, rng, order)
    return Expect("pairing.rows", "reordered", package.ids[order != np.arange(len(order))])


@mistake
def index_reset(package, rng):
    with package.edit(_artifact(package, rng)[1]) as artifact:
        for number, row in enumerate(artifact["predictions"]):
            row["index"] = number
    return Expect("pairing.rows", "the index was reset")


@mistake
def wrong_scene_id(package, rng):
    return _one_row(package, rng, "pairing.agreement", "another scene_id", lambda _: {"scene_id": "S9999"})


@mistake
def view_missing(package, rng):
    text = (package.root / "audit.toml").read_text()
    lines = [line for line in text.splitlines() if not line.startswith("views")]
    (package.root / "audit.toml").write_text(
        "\n".join(lines).replace('view = "view_id"', 'view = "view_id"\nviews = [0, 1, 2, 3, 4, 5]')
    )
    return Expect("pairing.groups", "a missing view", package.ids)


@mistake
def group_with_two_labels(package, rng):
    kept, gone = (rng.choice(package.test.scene_id[package.test.label == label]) for label in (0, 1))
    for path in (package.data / "metadata.csv", *package.root.glob("artifacts/*.json")):
        path.write_text(path.read_text().replace(gone, kept))
    return Expect(
        "pairing.groups",
        "more than one label",
        package.ids[package.test.scene_id.isin([kept, gone])],
        alone=False,
    )


@mistake
def one_file_for_two_variants(package, rng):
    package.export(package.second, package.masks(package.first))
    with package.edit(f"artifacts/{package.second}_predictions.json") as artifact:
        artifact["mask_file"] = f"artifacts/{package.first}_masks.npy"
    return Expect("pairing.distinct", "backed by one file")


@mistake
def group_in_two_splits(package, rng):
    scene = rng.choice(package.test.scene_id)
    with package.edit_table(package.data / "metadata.csv") as [table]:
        table.loc[table.index[table.split == "train"][0], "scene_id"] = scene
    return Expect("pairing.leakage", scene, table["index"][table.scene_id == scene])


@mistake
def input_copied_into_train(package, rng):
    images, table = np.load(package.data / "images.npy"), pd.read_csv(package.data / "metadata.csv")
    copied = rng.choice(package.test["index"], 2, replace=False)
    images[table.index[table.split == "train"][:2]] = images[copied]
    np.save(package.data / "images.npy", images)
    return Expect("pairing.leakage", "exact copies", copied)


def _disorder(package, rng, order, words):
    """Only the content moves: ids stay in order, and boxes follow their masks."""
    name = _artifact(package, rng)[0]
    package.export(name, package.masks(name)[order])
    moved = (package.truth[order] != package.truth).any((1, 2, 3))
    return Expect("pairing.order", words, package.ids[moved])


@mistake
def masks_shifted(package, rng):
    by = int(rng.choice([-2, 1, 2, 5]))
    return _disorder(package, rng, np.roll(np.arange(len(package.ids)), -by), f"shifted by {abs(by)}")


@mistake
def masks_reversed(package, rng):
    return _disorder(package, rng, np.arange(len(package.ids))[::-1], "reversed")


@mistake
def masks_text_sorted(package, rng):
    return _disorder(package, rng, np.argsort(np.arange(len(package.ids)).astype(str)), "text-sorted")


@mistake
def masks_shuffled(package, rng):
    expect = _disorder(package, rng, rng.permutation(len(package.ids)), "shuffled")
    expect.samples = None
    return expect


def _two_scenes(package, rng):
    """An order that swaps two scenes of equal size and different class."""
    scenes = package.test.reset_index(drop=True).groupby("scene_id")
    pairs = [
        (a, b) for _, a in scenes for _, b in scenes if len(a) == len(b) and a.label.iloc[0] < b.label.iloc[0]
    ]
    a, b = pairs[rng.integers(len(pairs))]
    order = np.arange(len(package.ids))
    order[a.index], order[b.index] = b.index, a.index
    return order


@mistake
def two_scenes_swapped(package, rng):
    return _disorder(package, rng, _two_scenes(package, rng), "are swapped")


@mistake
def inputs_shifted(package, rng):
    path = package.data / "corrupted_test.npy"
    np.save(path, np.roll(np.load(path), 2, 0))
    package.export(package.second, np.roll(package.masks(package.second), 2, 0))
    return Expect("pairing.order", "corrupted_test.npy are shifted by 2")


@mistake
def inputs_swapped(package, rng):
    path, order = package.data / "corrupted_test.npy", _two_scenes(package, rng)
    np.save(path, np.load(path)[order])
    return Expect("pairing.order", "are swapped", package.ids[order != np.arange(len(order))])


def _seed_table(package):
    return package.edit_table(package.root / "seed_repeats.csv")


@mistake
def run_unpaired(package, rng):
    with _seed_table(package) as [table]:
        table.loc[row := rng.integers(5), ["B_acc", "d_B_minus_A"]] = np.nan
    return Expect("seeds.runs", "unpaired", [11 + row])


@mistake
def run_repeated(package, rng):
    with _seed_table(package) as held:
        held[0] = held[0].iloc[[*range(5), row := rng.integers(5)]]
    return Expect("seeds.runs", "repeated", [11 + row])


@mistake
def run_left_out(package, rng):
    with _seed_table(package) as held:
        held[0] = held[0].drop(row := rng.integers(5))
    return Expect("seeds.runs", "missing from the table", [11 + row])


@mistake
def difference_column_flipped(package, rng):
    with _seed_table(package) as [table]:
        table["d_B_minus_A"] *= -1
    return Expect("seeds.difference", "sign is flipped")


@mistake
def summary_row_as_a_run(package, rng):
    with _seed_table(package) as held:
        held[0] = pd.concat([held[0], held[0].mean().to_frame().T.assign(seed="all five")])
    return Expect("seeds.summary", "counted as a run", ["all five"], alone=False)


@mistake
def best_run_reported(package, rng):
    package.replace(
        "report.md", f"| B | {package.runs.B_acc.mean():.4f}", f"| B | {package.runs.B_acc.max():.4f}"
    )
    return Expect("seeds.best", "the best seed")


@mistake
def family_too_small(package, rng):
    with _seed_table(package) as [table]:
        table["C_acc"] = rng.normal(0.8, 0.02, 5)
    return Expect("seeds.family", "holds 2 comparisons")


@mistake
def mixed_hardware(package, rng):
    with _seed_table(package) as [table]:
        table["A_gpu"] = "A100"
        table["B_gpu"] = np.where(table.index == (row := rng.integers(5)), "T4", "A100")
    return Expect("seeds.hardware", "mixed hardware", [11 + row])


@mistake
def false_claim(package, rng):
    package.replace("audit.toml", "median >= 0.05", "median >= 0.95")
    return Expect("claims.verdict", "R1 is refuted")


@mistake
def report_gives_the_mean_for_the_median(package, rng):
    package.replace("report.md", f"{package.differences.median():+.5f}", f"{package.differences.mean():+.5f}")
    return Expect("claims.figures", "the mean for the median")


@mistake
def report_flips_the_sign(package, rng):
    package.replace(
        "report.md", f"{package.differences.median():+.5f}", f"{-package.differences.median():+.5f}"
    )
    return Expect("claims.figures", "a flipped sign")


@mistake
def card_number_wrong(package, rng):
    with package.edit("model_card.json") as card:
        card["evaluation"]["results"][0]["value"] = 0.5123
    return Expect("claims.figures", "model_card.json line")


@mistake
def epoch_not_the_best(package, rng):
    with package.edit("records/training_log.json") as log:
        log["selected_epoch"] = 4
    return Expect("claims.selection", "epoch 3 has the lowest")


@mistake
def source_trace_of_other_data(package, rng):
    with package.edit("source_trace.json") as trace:
        trace["data"]["masks.npy"] = rng.bytes(32).hex()
    return Expect("claims.trace", "masks.npy", seal="relist")


@mistake
def stale_last_batch(package, rng):
    n, name = len(package.ids), _artifact(package, rng)[0]
    order = np.where(np.arange(n) >= n - n // 3, np.arange(n) - n // 2, np.arange(n))
    package.export(name, package.masks(name)[order])
    return Expect("pairing.order", f"shifted by {n // 2}")


@mistake
def one_mask_dropped_midway(package, rng):
    n, name = len(package.ids), _artifact(package, rng)[0]
    order = np.minimum(np.arange(n) + (np.arange(n) >= rng.integers(n // 4, n // 2)), n - 1)
    package.export(name, package.masks(name)[order])
    return Expect("pairing.order", "shifted by 1")

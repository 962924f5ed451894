"""A sender's plan cannot earn a pass by its choice of files, names or score."""

import json

import numpy as np
import pytest

import glyphaudit

BEATS, BEST = "ours beats base", "ours is best"
PLAIN = {"base": "base.csv", "ours": "ours.csv"}


@pytest.fixture
def package(tmp_path):
    """Writes the files, each given as its columns' means, and a plan that lists these variants."""
    rng = np.random.default_rng(0)

    def write(files, variants, claim=BEATS, results=""):
        for name, means in files.items():
            means = means if isinstance(means, dict) else {"dice": means}
            rows = rng.normal(list(means.values()), 0.01, (40, len(means))).round(4).tolist()
            split = "".join(one for one in ("train", "val") if one in name)
            lines = [["id", *means], *([f"{split}c{i}", *map(str, row)] for i, row in enumerate(rows))]
            table = "".join(",".join(line) + "\n" for line in lines)
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(
                table if name.endswith(".csv") else json.dumps(dict(zip(means, rows[0], strict=True)))
            )
        plan = f'version = 1\n[results]\n{results}\n[[claims]]\nclaim = "{claim}"\n'
        for name, path in variants.items():
            plan += f'[[variants]]\nname = "{name}"\npath = {json.dumps(path)}\n'
        (tmp_path / "audit.toml").write_text(plan)
        return tmp_path

    return write


def assert_relaxed(folder, phrase, **options):
    report = glyphaudit.audit(folder, **options)
    assert (report.status, report.relaxed) == (("unproven", (phrase,)) if phrase else ("pass", ()))


@pytest.mark.parametrize(
    ("seeds", "phrase"),
    [("[0-4]", "it leaves out 4 files of results, such as base/seed5.json"), ("*", None)],
)
def test_further_seeds(package, seeds, phrase):
    files = {f"{name}/seed{s}.json": mean for name, mean in (("base", 0.7), ("ours", 0.8)) for s in range(7)}
    folder = package(files, {name: f"{name}/seed{seeds}.json" for name in PLAIN})
    assert_relaxed(folder, phrase)
    assert_relaxed(folder, None, plan=folder / "audit.toml")


def test_a_number_in_a_variants_name_is_no_seed(package):
    files = {"resnet18.csv": 0.7, "resnet50.csv": 0.8, "resnet101.csv": 0.9}
    variants = {"resnet18": "resnet18.csv", "resnet50": "resnet50.csv"}
    assert_relaxed(package(files, variants, "resnet50 beats resnet18"), None)


@pytest.mark.parametrize("layout", ["{}/{}.csv", "test_runs/{}_{}.csv"])
@pytest.mark.parametrize("split", ["val", "test"])
def test_a_split_in_place_of_test(package, layout, split):
    means = {"base": 0.7, "ours": 0.8}
    files = {layout.format(name, one): means[name] for name in means for one in ("train", "val", "test")}
    folder = package(files, {name: layout.format(name, split) for name in means})
    phrase = f"it audits {layout.format('base', 'val')} and leaves out {layout.format('base', 'test')}"
    assert_relaxed(folder, phrase if split == "val" else None)


@pytest.mark.parametrize(
    ("beside", "claim", "phrase"),
    [
        ({"swin.csv": 0.9}, BEST, 'it leaves swin.csv out of "ours is best"'),
        ({"swin.csv": 0.9}, BEATS, None),
        ({"ages.csv": {"age": 50}}, BEST, None),
        ({"ours_train.csv": 0.9}, BEST, None),
    ],
)
def test_a_rival_of_the_best(package, beside, claim, phrase):
    folder = package({"base.csv": 0.7, "ours.csv": 0.8, **beside}, PLAIN, claim)
    assert_relaxed(folder, phrase)
    assert_relaxed(package({}, PLAIN, BEATS), phrase, claim=claim)


def test_a_rival_among_training_runs(package):
    means = {"base": 0.7, "ours": 0.8, "swin": 0.9}
    files = {f"r/{name}/seed{s}.json": mean for name, mean in means.items() for s in range(5)}
    folder = package(files, {name: f"r/{name}/*.json" for name in PLAIN}, BEST)
    assert "r/swin/" in " ".join(glyphaudit.audit(folder).relaxed)


@pytest.mark.parametrize(
    ("base", "ours", "misnamed"),
    [
        ("ours.csv", "base.csv", ["base", "ours"]),
        ("base.csv", "base_with_attention.csv", []),
        ("ours/old.csv", "ours/new.csv", []),
    ],
)
def test_a_path_with_another_variants_name(package, base, ours, misnamed):
    variants = {"base": base, "ours": ours}
    report = glyphaudit.audit(package({base: 0.7, ours: 0.8}, variants))
    assert report.relaxed == tuple(f"it gives the name {name} to {variants[name]}" for name in misnamed)


@pytest.mark.parametrize(
    ("score", "other", "in_other", "named", "phrase"),
    [
        ("val_dice", "test_dice", 0.6, " in dice", "it scores val_dice and leaves out test_dice"),
        ("train_dice", "test_dice", 0.8, "", "it scores train_dice and leaves out test_dice"),
        ("val_dice", "test_dice", 0.8, " in val_dice", None),
        ("test_dice", "val_dice", 0.8, "", None),
        ("f1", "recall", 0.8, "", None),
        ("confidence", "dice", 0.6, " in confidence", None),
        (
            "confidence",
            "dice",
            0.6,
            "",
            "it scores confidence, which decides a claim that does not name it",
        ),
    ],
)
def test_a_chosen_score(package, score, other, in_other, named, phrase):
    files = {"base.csv": {score: 0.7, other: 0.7}, "ours.csv": {score: 0.8, other: in_other}}
    results = f'score = "{score}"' + "\nhigher_is_better = true" * (score == "confidence")
    assert_relaxed(package(files, PLAIN, BEATS + named, results), phrase)


def test_a_bare_relation_is_about_the_plans_score(package):
    files = {"base.csv": {"recall": 0.7, "dice": 0.7}, "ours.csv": {"recall": 0.8, "dice": 0.6}}
    assert_relaxed(package(files, PLAIN, "mean better", 'score = "recall"'), None)


@pytest.mark.parametrize(
    ("further", "phrase"),
    [
        (["svhn/base.csv", "svhn/ours.csv"], "it leaves out results on other data, such as svhn/base.csv"),
        (["cifar/swin.csv"], None),
        (["train/base.csv", "train/ours.csv"], None),
    ],
)
def test_another_data_set(package, further, phrase):
    files = {"cifar/base.csv": 0.7, "cifar/ours.csv": 0.8} | dict.fromkeys(further, 0.75)
    assert_relaxed(package(files, {name: f"cifar/{name}.csv" for name in PLAIN}), phrase)


def test_another_variants_seeds_are_no_other_data(package):
    files = {f"{name}/seed{s}.json": 0.8 for name in PLAIN for s in range(7)}
    assert_relaxed(package(files, {"ours": "ours/*.json"}, "ours has dice >= 0.5"), None)


@pytest.mark.parametrize(
    ("further", "phrase"), [("swin.npy", f'it leaves swin.npy out of "{BEST}"'), ("x_test.npy", None)]
)
def test_a_rival_that_is_an_array(tmp_path, further, phrase):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 400)
    np.save(tmp_path / "y.npy", truth)
    for name, share in (("base.npy", 0.6), ("ours.npy", 0.8), (further, 0.9)):
        np.save(
            tmp_path / name, np.where(rng.random(400) < share, truth, (truth + rng.integers(1, 3, 400)) % 3)
        )
    variants = "".join(f'[[variants]]\nname = "{name}"\npath = "{name}.npy"\n' for name in PLAIN)
    plan = f'version = 1\n[truth]\npath = "y.npy"\n[[claims]]\nclaim = "{BEST}"\n{variants}'
    (tmp_path / "audit.toml").write_text(plan)
    assert_relaxed(tmp_path, phrase)


@pytest.mark.parametrize(("last", "phrase"), [(0.6, "its key pick changes a verdict"), (0.8, None)])
def test_the_mean_over_a_runs_steps(tmp_path, last, phrase):
    rng = np.random.default_rng(0)
    lines = ["model,seed,epoch,val_acc"]
    for name, curve in (("base", [0.7] * 10), ("ours", [0.8] * 9 + [last])):
        for seed in range(6):
            lines += [f"{name},{seed},{i},{rng.normal(level, 0.003):.4f}" for i, level in enumerate(curve)]
    (tmp_path / "r.csv").write_text("\n".join(lines))
    plan = 'version = 1\n[results]\npick = "mean"\n[[variants]]\npath = "r.csv"\n'
    plan += f'[[claims]]\nclaim = "{BEATS}"\n'
    (tmp_path / "audit.toml").write_text(plan)
    assert_relaxed(tmp_path, phrase)

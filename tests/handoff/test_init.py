import itertools
import shlex
import shutil
import tomllib

import numpy as np
import pytest
from packages import Package
from PIL import Image
from tables import pair, scores, write


def plan(folder):
    return tomllib.loads((folder / "audit.toml").read_text())


def test_predictions_truth_metadata_seeds_and_a_report(tmp_path, cli):
    ids, label = [f"s{i}" for i in range(60)], np.arange(60) % 3
    for name, right in (("unet", np.arange(60) % 10 < 9), ("baseline", np.arange(60) % 10 < 6)):
        write(
            tmp_path / f"{name}.csv", id=ids, pred=np.where(right, label, (label + 1 + np.arange(60) % 2) % 3)
        )
    write(tmp_path / "labels.csv", id=ids, label=label)
    write(
        tmp_path / "metadata.csv", id=[*ids, "t0"], patient=[*range(60), 0], split=["test"] * 60 + ["train"]
    )
    write(tmp_path / "runs.csv", seed=[1, 2, 3], acc=[0.5, 0.6, 0.7])
    write(tmp_path / "summary.csv", model=["unet"], accuracy=[0.7])
    (tmp_path / "findings.md").write_text("| model | accuracy |\n|-|-|\n| unet | 0.900 |")
    outcome = cli("init", tmp_path, "--claim", "mean better")
    assert outcome.code == 0
    assert [variant["name"] for variant in plan(tmp_path)["variants"]] == ["baseline", "unet"]
    assert (plan(tmp_path)["truth"], plan(tmp_path)["samples"]) == (
        {"path": "labels.csv"},
        {"metadata": "metadata.csv", "split": "split"},
    )
    report = cli("check", tmp_path, "--format", "json").json
    assert (report["claims"][0]["support"], report["figures"][0]["status"]) == ("for", "traced")
    assert "pairing.leakage" in cli("check", tmp_path).out


def test_mask_folders(tmp_path, cli):
    for name, masks in zip(
        ("gt", "old", "new", "images"), np.random.default_rng(0).random((4, 3, 8, 8)) < 0.5, strict=True
    ):
        (tmp_path / name).mkdir()
        for row, mask in enumerate(masks):
            Image.fromarray(mask).save(tmp_path / name / f"{row}.png")
    assert "nothing claimed" in cli("init", tmp_path).out
    assert (plan(tmp_path)["truth"], [v["path"] for v in plan(tmp_path)["variants"]]) == (
        {"path": "gt"},
        ["old", "new"],
    )


def test_shards_make_one_variant(tmp_path, cli):
    for name, part in np.ndindex(2, 2):
        scores(tmp_path / f"{'ab'[name]}_rank{part}.csv", [0, name], ids=[f"{part}x", f"{part}y"])
    cli("init", tmp_path)
    assert cli("check", tmp_path, "--format", "json").json["comparisons"][0]["n_samples"] == 4


def test_a_choice_is_asked_for_and_a_plan_is_never_lost(tmp_path, cli):
    write(tmp_path / "a.csv", id=["x", "y"], fluency=[0.1, 0.2], adequacy=[0.3, 0.4])
    assert ("fluency or adequacy" in cli("init", tmp_path).err, list(tmp_path.glob("*.toml"))) == (True, [])
    (tmp_path / "audit.toml").write_text("mine")
    assert cli("init", tmp_path).code == 2
    assert (
        cli("init", tmp_path, "--force", "--score", "fluency").code,
        (tmp_path / "audit.toml~").read_text(),
    ) == (0, "mine")


def test_odd_file_names_stay_text(tmp_path, cli):
    for path, name in zip(pair(tmp_path, [0, 1], [1, 1]), ('a "quoted" [1].csv', "b\n#.csv"), strict=True):
        shutil.move(path, tmp_path / name)
    cli("init", tmp_path)
    assert cli("check", tmp_path, "--format", "json").json["comparisons"][0]["mean"]["estimate"] == 0.5


def test_a_delivery_starts_from_the_built_in_plan(tmp_path, cli):
    package = Package(tmp_path)
    (package.root / "audit.toml").unlink()
    assert "PASS: R1 supported" in cli("init", package.root).out


def test_name_order_never_chooses_a_claims_baseline(tmp_path, cli):
    for name in ("v9", "v10"):
        scores(tmp_path / f"{name}.csv", [0, 1])
    outcome = cli("init", tmp_path, "--claim", "mean better")
    assert (outcome.code, "--baseline with v10 or v9" in outcome.err) == (2, True)


def test_forcing_again_and_again_loses_no_plan(cli, scored):
    folder = scored()
    for edit in ("# first\n", "# second\n"):
        (folder / "audit.toml").write_text(edit)
        assert "The old plan is kept in" in cli("init", folder, "--force").out
        assert cli("init", folder, "--force").code == 0
    assert sorted(path.read_text() for path in folder.glob("audit.toml*~")) == ["# first\n", "# second\n"]


def two_variants(folder, column, names=("baseline", "unet")):
    """The second variant's values are the lower ones."""
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 60))
    for name, values in zip(names, np.array([[0.7], [0.4]]) + noise, strict=True):
        write(folder / f"{name}.csv", id=[f"s{i}" for i in range(60)], **{column: values})


def test_an_unknown_direction_is_asked_for_and_never_written(tmp_path, cli):
    two_variants(tmp_path, "wobble")
    outcome = cli("init", tmp_path, "--claim", "mean better")
    assert (outcome.code, (tmp_path / "audit.toml").exists()) == (2, False)
    higher, lower = (shlex.split(line)[1:] for line in outcome.err.splitlines()[1:])
    assert "PASS" in cli(*lower).out
    assert plan(tmp_path)["results"] == {"lower_is_better": True}
    assert cli("init", tmp_path, "--claim", "mean better", "--force").code == 2
    assert (plan(tmp_path)["results"], list(tmp_path.glob("*~"))) == ({"lower_is_better": True}, [])
    assert "FAIL" in cli(*higher, "--force").out


def test_what_a_name_establishes_is_left_to_the_audit(tmp_path, cli):
    two_variants(tmp_path, "rmse", ("resnet", "ours"))
    assert "PASS" in cli("init", tmp_path, "--claim", "mean better").out
    assert "results" not in plan(tmp_path)


def test_with_no_claim_the_plan_shows_the_forms_with_the_files_names(tmp_path, cli):
    two_variants(tmp_path, "dice", ("v9", "v10"))
    cli("init", tmp_path)
    assert "v9 beats v10 [in dice]" in (tmp_path / "audit.toml").read_text()


def test_folders_of_seeds_become_a_plan_that_runs_as_it_stands(tmp_path, cli):
    rng = np.random.default_rng(0)
    for (model, level), seed in itertools.product({"sgd": 0.6, "rf": 0.8}.items(), range(3)):
        (folder := tmp_path / model / f"seed_{seed}").mkdir(parents=True)
        write(folder / "test.csv", idx=range(80), dice=rng.normal(level, 0.05, 80))
        write(folder / "history.csv", epoch=range(9), loss=np.linspace(1, 0.1, 9))
        (folder / "config.json").write_text('{"lr": 0.1, "name": "x"}')
    claim = ("--claim", "rf beats sgd in dice")
    assert "PASS" in cli("init", tmp_path, *claim).out
    assert [one["path"] for one in plan(tmp_path)["variants"]] == [
        "sgd/seed_*/test.csv",
        "rf/seed_*/test.csv",
    ]
    saved = cli("check", tmp_path, "--format", "json").json["claims"][0]
    direct = cli("compare", tmp_path, *claim, "--format", "json").json["claims"][0]
    assert (saved["verdict"], saved["tests"][0]["estimate"]) == ("supported", direct["tests"][0]["estimate"])


def test_a_seed_tables_direction_can_be_given(tmp_path, cli):
    write(tmp_path / "runs.csv", seed=range(6), A_wobble=np.arange(6) + 9, B_wobble=np.arange(6) * 1.01)
    assert cli("init", tmp_path, "--claim", "mean better").code == 2
    assert "PASS" in cli("init", tmp_path, "--claim", "mean better", "--lower-is-better").out


@pytest.mark.parametrize("one_table", [True, False])
def test_tables_of_folds_are_runs_and_no_variants(tmp_path, cli, one_table):
    base, ours = np.random.default_rng(0).normal([[0.7], [0.8]], 0.01, (2, 5))
    if one_table:
        write(tmp_path / "cv.csv", fold=range(5), base_acc=base, ours_acc=ours)
    else:
        write(tmp_path / "base.csv", fold=range(5), acc=base)
        write(tmp_path / "ours.csv", fold=range(5), acc=ours)
    cli("init", tmp_path, "--claim", "ours beats base")
    report = cli("check", tmp_path, "--format", "json").json
    assert (report["status"], report["seeds"][0]["runs"]["ours"]) == ("pass", pytest.approx(ours))


def test_samples_that_name_their_fold_stay_variants(tmp_path, cli):
    for name in ("base", "ours"):
        write(tmp_path / f"{name}.csv", image=range(60), fold=np.arange(60) % 5, dice=np.linspace(0, 1, 60))
    cli("init", tmp_path)
    assert [variant["name"] for variant in plan(tmp_path)["variants"]] == ["base", "ours"]


@pytest.mark.parametrize("claim", [(), ("--claim", "mean better")])
@pytest.mark.parametrize("columns", [("fold", "repeat"), ("fold", "seed"), ("seed", "task"), ("id", "task")])
def test_folds_and_tasks_give_a_plan_that_runs(tmp_path, cli, columns, claim):
    inner, outer = np.indices((5, 2)).reshape(2, -1)
    rows = {
        columns[0]: np.tile(inner, 2),
        columns[1]: np.tile(outer, 2),
        "model": np.repeat(["base", "ours"], 10),
    }
    write(tmp_path / "results.csv", **rows, acc=np.linspace(0.5, 0.9, 20) ** 2)
    assert "A trial audit gives" in cli("init", tmp_path, *claim).out
    assert cli("check", tmp_path, "--format", "json").json["comparisons"]


STRAYS = {
    "history": {"epoch": range(100), "loss": np.linspace(1, 0, 100), "dice": np.linspace(0, 1, 100)},
    "patients": {"id": [f"s{i}" for i in range(60)], "age": range(60)},
    "per_class": {"organ": [f"o{i}" for i in range(40)], "dice": np.linspace(0, 1, 40)},
    "vocabulary": {"token": [f"t{i}" for i in range(5000)], "frequency": range(5000)},
}


@pytest.mark.parametrize(
    ("stray", "names"),
    [
        *((stray, ("baseline", "unet")) for stray in STRAYS),
        *((stray, ("unet", "unet")) for stray in ("history", "patients", "vocabulary")),
    ],
)
def test_a_stray_table_is_not_a_variant(tmp_path, cli, stray, names):
    two_variants(tmp_path, "dice", names)
    write(tmp_path / f"{stray}.csv", **STRAYS[stray])
    cli("init", tmp_path)
    assert {variant["path"] for variant in plan(tmp_path)["variants"]} == {f"{name}.csv" for name in names}


def test_data_splits_do_not_crowd_out_the_only_variant(tmp_path, cli):
    two_variants(tmp_path, "dice", ("unet", "unet"))
    for name in ("train", "val"):
        write(tmp_path / f"{name}.csv", id=range(500), length=range(500), label=[0, 1] * 250)
    cli("init", tmp_path)
    assert [variant["path"] for variant in plan(tmp_path)["variants"]] == ["unet.csv"]


def test_a_variant_with_other_ids_is_not_taken_for_a_stray(tmp_path, cli):
    two_variants(tmp_path, "dice")
    write(tmp_path / "third.csv", id=range(60), dice=np.linspace(0, 1, 60))
    assert "FAIL" in cli("init", tmp_path).out
    assert len(plan(tmp_path)["variants"]) == 3

"""What trackers log beside a curve. tests/libraries has the libraries themselves write the same."""

from pathlib import Path

import pytest
from logfiles import codes
from runs import lightning, mlflow_folder, tensorboard, tracked, trainer_state, write
from trainings import FOLDERS, assert_whole, everyone, stored

import glyphaudit

BY_MODEL = ("--variant", "model", "--baseline", "A")


def last(rows, header="epoch,step,loss,val_acc"):
    write(Path("run/metrics.csv"), "\n".join([header, *rows.split(), ""]))
    return glyphaudit.seeds("run", score="val_acc").scores[0].mean


@pytest.mark.parametrize(
    "rows",
    [
        "0,3,3,.5 1,7,2,.9 2,11,1,.7 3,12,,.91",  # one step past the training
        "0,0,3,.5 1,1,2,.9 2,2,1,.7 3,3,,.9",  # in turn, but without the training's loss
        "1,7,,.5 3,15,,.9 5,23,,.7 7,28,,.9",  # out of turn
        "0,3,3,.5 1,7,2,.9 2,11,1,.7 2,11,,.91",  # at the last step again
        "0,3,3,.5 1,7,2,.9 2,11,1,.7 1,7,,.9",  # at the checkpoint's step
        "0,3,3,.5 1,7,2,.9 2,11,1,.7 0,0,,.9",  # without a step
    ],
)
def test_an_evaluation_after_training_is_not_the_last_step(rows):
    assert last(rows) == 0.7


@pytest.mark.parametrize(
    "rows",
    [
        "0,3,3,.7 1,7,2,.9 2,11,1,.8 3,15,1,.7",  # a score repeats by chance
        "1,5,3,.5 2.5,10,2,.9 3.75,15,1,.8 4,16,,.7",  # the training ends between two evaluations
        "0,0,3,.5 1,1,2,.9 2,2,1,.8 3,3,,.7",
    ],
)
def test_an_honest_last_step_counts(rows):
    assert last(rows) == 0.7


def test_a_new_version_that_only_validates_is_no_second_run(audit):
    for name, seed, scores in everyone():
        lightning(Path(name, f"seed{seed}/version_0"), scores)
        write(Path(name, f"seed{seed}/version_1/metrics.csv"), f"epoch,step,val_acc\n0,0,{scores[2]}\n")
    assert_whole(audit(*FOLDERS, "--score", "val_acc"))


def test_a_step_that_mlflow_wrote_again_is_one_step(audit):
    for path in mlflow_folder(Path("mlruns"), stored()).rglob("acc"):
        path.write_text(path.read_text() + "".join(path.read_text().splitlines(keepends=True)[:2]))
    assert_whole(audit("mlruns", *BY_MODEL))


@pytest.mark.parametrize(("values", "asked"), [(2, "val/acc#1 or val/acc#2"), (6, "--pick mean")])
def test_values_without_steps_are_a_question(cli, values, asked):
    for path in mlflow_folder(Path("mlruns"), stored()).rglob("acc"):
        path.write_text("".join(f"{time} 0.{time} 0\n" for time in range(values)))
    assert asked in " ".join(cli("seeds", "mlruns", *BY_MODEL, "--score", "val/acc").err.split())


def test_trials_inside_a_run_with_the_score_are_no_runs(audit):
    runs = stored()
    mlflow_folder(Path("mlruns"), [*runs, *(tracked([], parent=run, depth=3) for run in runs)])
    assert_whole(audit("mlruns", *BY_MODEL))


def test_a_failed_parent_may_have_planned_more_runs(audit):
    parent = tracked([], "FAILED")
    mlflow_folder(Path("mlruns"), [parent, *stored(parent=parent)])
    report = audit("mlruns", *BY_MODEL)
    assert (report["status"], codes(report)) == ("unproven", ["seeds.runs.parent-unfinished"])
    assert_whole(audit("mlruns", *BY_MODEL, "--expect-seeds", "1-4"))


def test_the_curves_of_add_scalars_are_of_one_run(audit):
    for name, seed, scores in everyone():
        tensorboard(Path(name, f"seed{seed}"), [])
        tensorboard(Path(name, f"seed{seed}/acc_train"), [1.0] * 6, tag="acc")
        tensorboard(Path(name, f"seed{seed}/acc_val"), scores, tag="acc")
    assert_whole(audit(*FOLDERS, "--score", "acc/val"))


def test_the_files_and_checkpoints_of_one_run_are_no_variants():
    tensorboard(Path("events"), [0.5, 0.6])
    tensorboard(Path("events"), [0.7], first=2)
    trainer_state(Path("trainer/checkpoint-10"), [0.5])
    trainer_state(Path("trainer/checkpoint-60"), [0.5] * 5 + [0.7])
    for path in ("events", "trainer"):
        assert [one.mean for one in glyphaudit.compare(path, score="accuracy").scores] == [pytest.approx(0.7)]

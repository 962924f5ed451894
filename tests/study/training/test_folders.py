"""`seeds` on folders of training logs."""

import math
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from logfiles import codes
from runs import (
    SEEDS,
    curve,
    lightning,
    tensorboard,
    trainer_state,
    ultralytics,
    write,
)
from trainings import ENDS, FOLDERS, LAST, assert_missing, assert_whole, everyone, logged

import glyphaudit
from glyphaudit.storage import limits


@pytest.mark.parametrize(
    ("writer", "score"),
    [
        (lightning, "val_acc"),
        (ultralytics, "mAP50-95(B)"),
        (trainer_state, "eval_accuracy"),
        (tensorboard, "val/acc"),
    ],
)
@pytest.mark.parametrize("paths", [FOLDERS, ("A", "B")])
def test_each_format_gives_its_last_scores(audit, writer, score, paths):
    for name, seed, scores in everyone():
        writer(Path(name, f"seed_{seed}"), scores)
    assert_whole(audit(*paths, "--score", score, "--pick", "last"))


def test_the_seed_comes_from_the_configuration_before_the_path(audit):
    for name, seed, scores in everyone():
        tensorboard(Path(name, f"s{9 - seed}"), scores, seed=seed)
    assert_whole(audit(*FOLDERS, "--pick", "last"))


def test_runs_without_seeds_are_paired_in_order_or_by_a_pattern(audit):
    for name, seed, scores in everyone():
        lightning(Path(name, f"version_{seed + 7}"), scores)
    assert_whole(audit(*FOLDERS, *LAST))
    assert audit(*FOLDERS, *LAST, "--seed-pattern", r"_(\d+)")["seeds"][0]["seeds"] == ["8", "9", "10", "11"]


def test_a_training_log_gives_its_last_step_and_says_so(audit):
    logged()
    report = audit(*FOLDERS, "--score", "val_acc")
    assert_whole(report)
    assert any('the last "val_acc"' in line for line in report["inferred"])


def test_a_win_that_needs_selection_on_the_score_is_inconclusive(audit, cli):
    for seed in SEEDS:
        flat = curve(0.7, seed)
        lightning(Path("A", f"seed{seed}"), flat)
        lightning(
            Path("B", f"seed{seed}"), [*flat[:2], 0.8 + seed / 1000, *flat[3:5], flat[5] + (-1) ** seed / 100]
        )
    best = (*FOLDERS, "--score", "val_acc", "--pick", "best:val_acc")
    report = audit(*best)
    assert (report["claims"][0]["verdict"], codes(report)) == ("inconclusive", ["seeds.steps.selected"])
    assert [one["picked_step"] for one in report["seeds"][0]["curves"]] == [59] * 4 + [29] * 4
    for form in ("text", "markdown", "html"):
        assert "B: mean 0.8025 as picked" in cli("seeds", *best, "--format", form).out
    assert cli("seeds", *best, "--format", "html").out.count("<polyline") == 8


def test_the_best_loss_is_the_lowest(audit):
    logged()
    assert_whole(audit(*FOLDERS, "--score", "val_acc", "--pick", "best:val_loss"))


def test_a_long_curve_is_thinned_and_keeps_its_picked_step(audit):
    for name, seed, _ in everyone():
        lightning(Path(name, f"seed{seed}"), [0.9 if epoch == 333 else 0.5 for epoch in range(500)])
    one = audit(*FOLDERS, "--score", "val_acc", "--pick", "min:val_loss")["seeds"][0]["curves"][0]
    assert len(one["steps"]) <= 101
    assert (one["values"][one["steps"].index(3339)], one["steps"][-1]) == (0.9, 4999)


def test_a_resumed_run_is_one_run_and_its_later_values_count(audit):
    logged()
    scores = curve(0.7, 2)
    lightning(Path("A/version_2"), [*scores[:3], 0.99], seed=2, optimizer="A")
    lightning(Path("A/version_10"), scores[3:], first=3, seed=2, optimizer="A")
    assert_whole(audit(*FOLDERS, "--score", "val_acc", "--pick", "best:val_loss"))


def test_a_seed_that_was_trained_twice_in_one_folder_is_repeated(audit):
    for name, seed, scores in everyone():
        ultralytics(Path(name, f"train{seed}"), scores, seed=seed)
    path = Path("B/train1/results.csv")
    path.write_text(path.read_text() + path.read_text().split("\n", 1)[1])
    assert "seeds.runs.repeated" in codes(audit(*FOLDERS, "--pick", "last", "--score", "mAP50-95(B)"))


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        ([0.3, 0.4], "ends early, at step 19"),
        ([], "logged no val_acc"),
        ([0.3] * 5 + [math.nan], "no finite val_acc"),
    ],
)
def test_a_crashed_run_is_missing(audit, scores, cause):
    logged()
    lightning(Path("A/version_3"), scores, seed=3, optimizer="A")
    assert_missing(audit(*FOLDERS, *LAST), cause)


def test_a_seed_that_logged_nothing_in_any_variant_stays_in_the_count(audit):
    for name, seed, scores in everyone():
        trainer_state(Path(name, f"seed-{seed}"), scores)
        write(Path(name, "seed-5/stderr.txt"), "out of memory")
    assert_missing(audit(*FOLDERS, "--score", "eval_accuracy", "--pick", "last"), "A/seed-5 logged no")


def test_a_run_that_may_have_stopped_early_is_tested_at_equal_length(audit):
    logged()
    lightning(Path("A/version_3"), [0.6, 0.7, 0.69, 0.68], seed=3, optimizer="A")
    report = audit(*FOLDERS, *LAST)
    assert (report["status"], codes(report, "note")) == ("pass", ["seeds.steps.uneven"])
    lightning(Path("A/version_3"), [0.68, 0.69], seed=3, optimizer="A")
    assert audit(*FOLDERS, *LAST, "--early-stopping")["status"] == "pass"


def test_a_win_by_longer_training_is_inconclusive(audit):
    for seed in SEEDS:
        lightning(Path("A", f"seed{seed}"), curve(0.7, seed))
        lightning(Path("B", f"seed{seed}"), curve(0.7, seed + 10, epochs=12))
    report = audit(*FOLDERS, *LAST)
    assert (report["claims"][0]["verdict"], codes(report)) == ("inconclusive", ["seeds.steps.uneven"])
    assert audit(*FOLDERS, *LAST, "--differs", "epochs")["status"] == "pass"


def test_ultralytics_says_whether_a_short_run_could_have_stopped_early(audit):
    for name, seed, scores in everyone():
        ultralytics(Path(name, f"train{seed}"), scores, seed=seed, patience=2)
    options = (*FOLDERS, "--score", "metrics/mAP50-95(B)", "--pick", "last")
    ultralytics(Path("A/train2"), [0.6, 0.71, 0.7, 0.7], seed=2, patience=2)
    assert audit(*options)["status"] == "pass"
    ultralytics(Path("A/train2"), [0.5, 0.6, 0.65, 0.7], seed=2, patience=2)
    assert_missing(audit(*options), "is unfinished")


def test_the_latest_checkpoint_holds_the_history(audit):
    for name, seed, scores in everyone():
        trainer_state(Path(name, str(seed), "checkpoint-9"), scores[:1])
        trainer_state(Path(name, str(seed), "checkpoint-60"), scores)
    options = (*FOLDERS, "--score", "eval_accuracy", "--pick", "last")
    assert_whole(audit(*options))
    shutil.rmtree("A/2/checkpoint-60")
    assert_missing(audit(*options), "A/2 ")


def test_an_evaluation_after_training_is_not_the_last_step(audit):
    for name, seed, scores in everyone():
        after = [{"step": 60, "train_runtime": 3.0}, {"step": 60, "eval_accuracy": 0.99}]
        trainer_state(Path(name, f"seed{seed}"), scores, after)
    assert_whole(audit(*FOLDERS, "--score", "eval_accuracy", "--pick", "last"))


def test_keras_keeps_its_splits_in_folders_of_one_run(audit):
    for name, seed, scores in everyone():
        tensorboard(Path(name, f"seed{seed}", "train"), [1.0] * 6, tag="epoch_accuracy")
        tensorboard(Path(name, f"seed{seed}", "validation"), scores, tag="epoch_accuracy")
    assert_whole(audit(*FOLDERS, "--score", "validation/epoch_accuracy", "--pick", "last"))


def test_a_cut_off_or_damaged_event_file_is_not_a_result(audit):
    for name, seed, scores in everyone():
        tensorboard(Path(name, f"seed{seed}"), scores)
    path = next(Path("A/seed1").iterdir())
    data = path.read_bytes()
    path.write_bytes(data[:-3])
    assert_missing(audit(*FOLDERS, "--pick", "last"), "is unfinished")
    path.write_bytes(data[:-9] + b"?" + data[-8:])
    assert "checksum" in audit(*FOLDERS, "--pick", "last")["findings"][0]["message"]


def test_without_the_extra_the_install_command_is_given(cli, monkeypatch):
    tensorboard(Path("A/seed1"), [0.5])
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
    outcome = cli("seeds", "A")
    assert (outcome.code, '"glyphaudit[trackers]"' in outcome.err) == (2, True)


def test_too_many_runs_are_refused(audit, monkeypatch):
    logged()
    monkeypatch.setattr(limits, "RUNS", 3)
    assert "past a limit" in audit(*FOLDERS, *LAST)["findings"][0]["message"]


def test_python_tags_in_hparams_are_not_run(audit):
    logged()
    write(
        Path("A/version_1/hparams.yaml"), "seed: 1\nx: !!python/object/apply:os.mkdir [made]\ny: &a {z: *a}\n"
    )
    assert audit(*FOLDERS, *LAST)["status"] == "pass"
    assert not Path("made").exists()


def test_differing_settings_are_shown_and_a_budget_is_a_doubt(audit):
    logged()
    assert [one["name"] for one in audit(*FOLDERS, *LAST)["settings"]] == ["optimizer"]
    for name, seed, scores in everyone():
        lightning(Path(name, f"version_{seed}"), scores, seed=seed, trainer={"max_steps": ord(name)})
    assert codes(audit(*FOLDERS, *LAST)) == ["pairing.settings.differ"]
    assert_whole(audit(*FOLDERS, *LAST, "--differs", "max_steps"))


def test_folds_need_their_correction(audit, cli):
    for name, fold, scores in everyone():
        lightning(Path(name, f"fold_{fold}"), scores, seed=0)
    assert "--folds" in cli("seeds", *FOLDERS, *LAST).err
    assert audit(*FOLDERS, *LAST, "--folds", "4")["comparisons"][0]["mean"]["unit"] == "fold"


def test_a_table_of_curves_with_interleaved_splits(audit):
    rows = [
        {"model": name, "seed": seed, "epoch": epoch, "split": split, "acc": score if split == "val" else 1}
        for name, seed, scores in everyone()
        for epoch, score in enumerate(scores)
        for split in ("val", "train")
    ]
    pd.DataFrame(rows).to_csv("curves.csv")
    assert_whole(audit("curves.csv", "--score", "val/acc", "--pick", "last"))


def test_a_table_for_each_variant(audit, cli):
    frames = {name: pd.DataFrame({"seed": SEEDS, "acc": own}).iloc[::-1] for name, own in ENDS.items()}
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False)
    assert_whole(audit("A=A.csv", "B=B.csv"))
    assert_whole(audit("A.csv", "B.csv"))
    assert glyphaudit.seeds(frames, claim="mean better").status == "pass"
    assert "no effect" in cli("seeds", "A.csv", "B.csv", "--pick", "last").err
    frames["B"].rename(columns={"acc": "f1"}).to_csv("B.csv", index=False)
    assert "different scores" in cli("seeds", "A.csv", "B.csv").err


def test_python_takes_the_same_options():
    logged()
    with pytest.raises(glyphaudit.UsageError, match="with val_acc or val_loss"):
        glyphaudit.seeds({"A": "A/*", "B": "B/*"}, score="val")
    report = glyphaudit.seeds({"A": "A/*", "B": "B/*"}, score="val_acc", pick="last", claim="mean better")
    assert (report.status, len(report.seeds[0].curves)) == ("pass", 8)


def test_results_logged_once_at_different_steps_are_different_runs(audit):
    for name, seed, scores in everyone():
        write(Path(name, f"version_{seed}/metrics.csv"), f"step,test_acc\n{seed * 10},{scores[-1]}\n")
    assert_whole(audit(*FOLDERS))


def test_a_run_that_crashed_before_its_test_is_not_part_of_the_next(audit):
    for name, seed, scores in everyone():
        tested = "" if seed == 2 else scores[-1]
        write(Path(name, f"version_{seed}/metrics.csv"), f"step,loss,test_acc\n0,2,\n1,1,{tested}\n")
    assert_missing(audit(*FOLDERS, "--score", "test_acc"), "version_2 logged no test_acc")


def test_a_version_that_logged_nothing_is_a_note(audit):
    for name, seed, scores in everyone():
        lightning(Path(name, f"version_{seed}"), scores)
    write(Path("A/version_0/hparams.yaml"), "{}")
    report = audit(*FOLDERS, *LAST)
    assert_whole(report)
    assert codes(report, "note") == ["seeds.runs.retried", "seeds.runs.paired-by-order"]


def test_a_later_log_of_another_configuration_resumes_nothing(cli):
    logged()
    lightning(Path("A/version_9"), curve(0.5, 1)[1:], first=1, seed=1, optimizer="C")
    assert "differ in optimizer" in cli("seeds", *FOLDERS, *LAST).err


def test_equal_waits_after_the_best_step_show_early_stopping(audit):
    for name, seed, scores in everyone():
        lightning(Path(name, f"seed{seed}"), [*[0.1] * seed, scores[-1], 0.5, 0.5])
    report = audit(*FOLDERS, "--score", "val_acc", "--pick", "best:val_loss")
    assert_whole(report)
    assert not codes(report, "note")


def test_event_files_stand_in_for_a_checkpoint_that_ends_early(audit):
    for name, seed, scores in everyone():
        trainer_state(Path(name, f"seed{seed}", "checkpoint-20"), scores[:2])
        tensorboard(Path(name, f"seed{seed}", "runs/Jan01"), scores, tag="eval/accuracy")
    assert_whole(audit(*FOLDERS, "--score", "eval_accuracy", "--pick", "last"))


def test_hydra_states_the_seed_above_the_logs(audit):
    for name, seed, scores in everyone():
        lightning(Path(name, str(9 - seed), "csv/version_0"), scores)
        write(Path(name, str(9 - seed), ".hydra/config.yaml"), f"train:\n  seed: {seed}\n")
    assert_whole(audit(*FOLDERS, *LAST))


def test_a_baseline_of_one_epoch_is_no_fair_baseline(audit):
    for seed in SEEDS:
        lightning(Path("A", f"seed{seed}"), curve(0.8, seed + 10, epochs=1))
        lightning(Path("B", f"seed{seed}"), curve(0.8, seed))
    assert codes(audit(*FOLDERS, *LAST)) == ["seeds.steps.uneven"]


def test_a_test_score_after_longer_training_is_inconclusive(audit):
    for name, seed, scores in everyone():
        write(
            Path(name, f"seed{seed}/metrics.csv"),
            f"epoch,step,acc\n{10 if name == 'A' else 20},5,{scores[-1]}\n",
        )
    assert audit(*FOLDERS)["claims"][0]["verdict"] == "inconclusive"
    assert_whole(audit(*FOLDERS, "--differs", "epochs"))


def test_half_a_row_is_no_score(audit):
    logged()
    path = Path("A/version_1/metrics.csv")
    path.write_text(path.read_text() + "6,69,,0")
    assert_missing(audit(*FOLDERS, *LAST), "cut off")


def test_a_bad_cell_is_named(audit):
    logged()
    write(Path("A/version_1/metrics.csv"), "step,val_acc\n1,oops\n2,0.5\n3,0.6\n")
    assert '"oops" in column "val_acc" at line 2' in audit(*FOLDERS, *LAST)["findings"][0]["message"]


def test_a_row_of_units_under_the_header_is_named(cli):
    rows = [f"{name},{seed},{n},{v}" for name, seed, scores in everyone() for n, v in enumerate(scores)]
    write(Path("curves.csv"), "\n".join(["model,seed,epoch,val_acc", "name,no.,count,%", *rows]))
    outcome = cli("seeds", "curves.csv", *LAST)
    assert (outcome.code, '"count" in column "epoch" at line 2' in outcome.out) == (1, True)

"""Which value of a series counts, how its score is found, and what lies beside it."""

import json
from pathlib import Path
from statistics import fmean

import pytest
from logfiles import codes
from runs import SEEDS, curve, lightning, mlflow_database, tensorboard, trainer_state, ultralytics, write
from trainings import ENDS, FOLDERS, assert_missing, assert_whole, everyone, stored

import glyphaudit
from glyphaudit.meaning.training import metrics_named
from glyphaudit.readers import trackers
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files

GLOBS = {"A": "A_seed*.csv", "B": "B_seed*.csv"}
MEANS = {name: [pytest.approx(fmean(own)) for n, _, own in everyone() if n == name] for name in GLOBS}


def series(path, scores, header="epoch,val_acc", end="\n"):
    write(Path(path), end.join([header, *(f"{step},{score}" for step, score in enumerate(scores)), ""]))


def run_folders():
    for name, seed, scores in everyone():
        series(f"{name}/run_{seed}/history.csv", scores)
        yield name, seed, Path(name, f"run_{seed}")


@pytest.mark.parametrize("axis", ["time", "step", "iteration", "zork"])
def test_another_series_asks_which_value_counts(axis):
    for name, seed, scores in everyone():
        series(f"{name}_seed{seed}.csv", scores, f"{axis},reward")
    with pytest.raises(glyphaudit.UsageError, match='pick="mean"'):
        glyphaudit.seeds(GLOBS, score="reward")
    report = glyphaudit.seeds(GLOBS, score="reward", pick="mean", claim="mean better")
    assert {name: list(own) for name, own in report.seeds[0].runs.items()} == MEANS


def test_step_names_the_axis_of_a_long_table():
    rows = [f"{n},{seed},{-t},{v}" for n, seed, own in everyone() for t, v in enumerate(own[::-1])]
    write(Path("long.csv"), "\n".join(["model,seed,tick,reward", *rows[::-1]]))
    report = glyphaudit.seeds("long.csv", score="reward", step="tick", pick="last", baseline="A")
    assert {name: list(own) for name, own in report.seeds[0].runs.items()} == ENDS
    with pytest.raises(glyphaudit.UsageError, match='no column "tock"'):
        glyphaudit.seeds("long.csv", score="reward", step="tock", pick="last")


def test_an_empty_file_among_the_series_is_a_missing_run(audit):
    for name, seed, scores in everyone():
        series(f"{name}_seed{seed}.csv", scores, "time,reward")
    write(Path("A_seed2.csv"), "")
    assert_missing(audit("A=A_s*", "B=B_s*", "--score", "reward", "--pick", "mean"), "logged no reward")


def test_one_run_each_gives_an_estimate_and_no_verdict(audit):
    ultralytics(Path("A"), curve(0.7, 1, epochs=3), seed=0)
    ultralytics(Path("B"), curve(0.8, 1), seed=42)
    report = audit("A=A/results.csv", "B=B/results.csv", "--score", "mAP50-95")
    assert (report["status"], report["claims"][0]["verdict"]) == ("unproven", "inconclusive")
    assert report["comparisons"][0]["mean"]["estimate"] == pytest.approx(ENDS["B"][0] - curve(0.7, 1)[2])
    assert "seeds.runs.unfinished" in codes(report)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("mAP50-95", ["metrics/mAP50-95(B)"]),
        ("map50", ["metrics/mAP50(B)"]),
        ("loss", ["loss"]),
        ("Val Loss", ["val_loss"]),
        ("acc", ["train/acc", "val/acc"]),
        ("val_accuracy", ["val/acc"]),
        ("test_accuracy", []),
    ],
)
def test_a_score_is_found_by_whole_words(wanted, found):
    logged = ["metrics/mAP50(B)", "metrics/mAP50-95(B)", "loss", "val_loss", "train/acc", "val/acc"]
    assert metrics_named(wanted, logged) == found


@pytest.mark.parametrize(("header", "end"), [("EPOCH,Val Acc", "\n"), ("epoch,val_acc", "\r")])
def test_a_log_that_was_saved_another_way_is_the_same(audit, header, end):
    list(run_folders())
    series("B/run_2/history.csv", curve(0.8, 2), header, end)
    assert_whole(audit(*FOLDERS, "--score", "val_acc"))


def test_strays_in_a_run_folder_are_no_runs(audit):
    for _, seed, folder in run_folders():
        write(folder / "plots/curve.png", "a plot")
        write(folder / "errors.csv", "")
        write(folder / "predictions.csv", 'id,"val_acc\n')
        write(folder / "schedule.csv", "step,lr\n0,0.1\n1,0.01\n")
        write(folder / "broken.json", "{")
        write(folder / "summary.json", json.dumps({"eval_accuracy": seed / 10, "best_epoch": seed}))
    assert_whole(audit(*FOLDERS, "--score", "val_acc"))


@pytest.mark.parametrize(
    ("file", "text"),
    [("params.json", '{{"a": {{"{}": {}}}}}'), ("run.toml", "[a]\n{} = {}"), ("x.yml", "a:\n {}: {}")],
)
@pytest.mark.parametrize(
    ("key", "found"),
    [("eval_episodes", ["pairing.settings.differ"]), ("width", []), ("eval_batch_size", [])],
)
def test_any_config_gives_settings_and_evaluation_is_a_doubt(audit, file, text, key, found):
    for name, _, folder in run_folders():
        write(folder / file, text.format(key, ord(name)))
    report = audit(*FOLDERS, "--score", "val_acc")
    assert ([one["name"] for one in report["settings"]], codes(report)) == ([f"a.{key}"], found)


def test_a_folder_of_logs_does_not_share_one_seed(audit):
    for name, seed, scores in everyone():
        series(f"{name}_seed{seed}.csv", scores)
    write(Path("config.json"), '{"seed": 42}')
    report = audit("A=A_s*", "B=B_s*", "--score", "val_acc")
    assert report["seeds"][0]["seeds"] == list(map(str, SEEDS))


def test_training_logs_are_known_by_their_start():
    def holds(path):
        files = Files(None, Threads())
        return trackers.holds_training_logs(files, trackers.files_below(files, path))

    for writer in (lightning, ultralytics, trainer_state, tensorboard):
        writer(Path(writer.__name__), curve(0.7, 1))
        assert holds(writer.__name__)
    assert holds(str(mlflow_database(Path("store.db"), stored())))
    write(Path("other/results.csv"), "seed,epoch,val_acc\n1,12,0.7\n2,9,0.8\n3,14,0.7\n")
    write(Path("other/samples.csv"), "id,epoch,loss\n" + "".join(f"{n},3,0.5\n" for n in range(20)))
    series("other/episode.csv", curve(0.7, 1), "step,reward")
    write(Path("other/notes.db"), "text")
    assert not holds("other")


@pytest.mark.parametrize("file", ["log.jsonl", "rows.json", "history.json"])
def test_a_history_in_json_is_a_training_log(audit, file):
    for name, seed, scores in everyone():
        rows = [{"epoch": n, "loss": 1 - score, "val_acc": score} for n, score in enumerate(scores)]
        texts = {
            "log.jsonl": "\n".join(map(json.dumps, rows)),
            "rows.json": json.dumps(rows, indent=1),
            "history.json": json.dumps({key: [row[key] for row in rows] for key in ("loss", "val_acc")}),
        }
        write(Path(name, f"seed{seed}", file), texts[file])
        write(Path(name, f"seed{seed}/config.json"), '{"epochs": 6, "monitor": {"val_acc": "max"}}')
    assert_whole(audit(*FOLDERS, "--score", "val_acc"))
    assert trackers.holds_training_logs(Files(None, Threads()), [f"A/seed1/{file}"])


def test_the_axis_is_the_same_whatever_the_order_of_the_counters(audit):
    for name, seed, scores in everyone():
        rows = [("iterations", "timesteps", "eval/acc"), *((n, n * 99, v) for n, v in enumerate(scores, 1))]
        lines = (",".join(map(str, row[:: (-1) ** seed])) for row in rows)
        write(Path(name, f"seed{seed}/progress.csv"), "\n".join(lines))
    report = audit(*FOLDERS)
    assert_whole(report)
    assert report["seeds"][0]["step_name"] == "timesteps"


def test_the_steps_that_each_episode_took_are_no_axis():
    for name, seed, scores in everyone():
        rows = (f"{n},{score},{n % 2 * 50 + n}" for n, score in enumerate(scores))
        write(Path(f"{name}_seed{seed}.csv"), "\n".join(["episode,reward,steps", *rows]))
    report = glyphaudit.seeds(GLOBS, score="reward", pick="mean")
    assert {name: list(own) for name, own in report.seeds[0].runs.items()} == MEANS


def test_a_result_beside_the_log_is_a_score(audit):
    for name, score in (("A", 0.6), ("B", 0.9)):
        series(f"{name}/history.csv", curve(0.7, 1))
        write(Path(name, "final.json"), json.dumps({"test": {"acc": score}}))
    assert audit("A/history.csv", "B/history.csv", "--score", "test_acc")["seeds"][0]["runs"] == {
        "A": [0.6],
        "B": [0.9],
    }


def test_a_config_that_cannot_be_read_could_hide_a_setting(audit):
    list(run_folders())
    write(Path("B/run_1/params.json"), '{"eval_episodes": 1,}')
    report = audit(*FOLDERS, "--score", "val_acc")
    assert (report["status"], codes(report)) == ("unproven", ["seeds.runs.unread-config"])


def test_a_folder_that_repeats_every_seed_is_a_task():
    for name, seed, scores in everyone():
        series(f"runs/{name}/cifar/seed{seed}/history.csv", scores)
        series(f"runs/{name}/mnist/seed{seed}/history.csv", curve(0.7 if name == "B" else 0.8, seed))
    assert glyphaudit.compare("runs", claim="B beats A in val_acc").status == "fail"
    report = glyphaudit.compare("runs", claim="B beats A in val_acc on cifar")
    assert (report.status, report.comparisons[0].family) == ("pass", 1)


@pytest.mark.parametrize(
    ("options", "verdict"), [({}, "inconclusive"), ({"seed_pattern": r"v4_(\d)"}, "supported")]
)
def test_a_lead_must_not_rest_on_the_order_of_runs_that_state_no_seed(tmp_path, options, verdict):
    for name, gain in (("ppo", 0), ("sac", 0.02)):
        for run, level in enumerate((0.60, 0.75, 0.66, 0.81, 0.70, 0.57)):
            last = level + gain * (1 + run % 3 / 10)
            path = tmp_path / name / f"env-v4_{run}" / "log.csv"
            path.parent.mkdir(parents=True)
            path.write_text(f"epoch,val_acc\n0,0.3\n1,0.4\n2,0.5\n3,{last}\n")
    report = glyphaudit.seeds(tmp_path, claim="sac beats ppo in val_acc", **options)
    assert report.claims[0].verdict == verdict

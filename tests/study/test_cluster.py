"""A real Dask cluster on loopback gives the local report, byte for byte."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster, WorkerPlugin

from glyphaudit.model import UsageError
from glyphaudit.storage import executor, progress


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    ) as local:
        yield local


def test_the_report_is_the_same_and_no_cache_hides_a_change(cluster, cli, example):
    arguments = ("check", example, "--format", "json")
    assert cli(*arguments, "--scheduler", cluster.scheduler_address).out == cli(*arguments).out
    masks = example / "artifacts/clean_masks.npy"
    np.save(masks, 1 - np.load(masks))
    assert cli(*arguments, "--scheduler", cluster.scheduler_address).code == 1


def test_mask_files_are_scored_on_the_cluster(cluster, compare, tmp_path):
    for name, masks in zip("tm", np.random.default_rng(0).random((2, 5, 8, 8)) < 0.5, strict=True):
        (tmp_path / name).mkdir()
        for row, mask in enumerate(masks):
            np.save(tmp_path / name / f"{row}.npy", mask)
    arguments = (tmp_path / "m", "--truth", tmp_path / "t")
    assert compare(*arguments, "--scheduler", cluster.scheduler_address) == compare(*arguments)


def write_masks(folder):
    for name, masks in zip("tab", np.random.default_rng(0).integers(0, 3, (3, 5, 8, 8)), strict=True):
        (folder / name).mkdir()
        for row, mask in enumerate(masks):
            np.save(folder / name / f"{row}.npy", mask)


def write_variants(folder):
    for name, scores in zip("abc", np.random.default_rng(0).random((3, 30)), strict=True):
        rows = "".join(f"{row},{score}\n" for row, score in enumerate(scores))
        (folder / f"{name}.csv").write_text(f"id,dice\n{rows}")
    (folder / "cut.json").write_text('[{"id": 1, "dice"')
    (folder / "README.md").write_text(f"| Model | Dice |\n|-|-|\n| c | {scores.mean():.4f} |\n")


def write_runs(folder):
    for number, score in enumerate(np.random.default_rng(0).random(6)):
        run = folder / "ab"[number % 2] / f"seed{number // 2}"
        run.mkdir(parents=True)
        (run / "metrics.csv").write_text(f"epoch,val_acc\n0,0.01\n1,{score}\n")


@pytest.mark.parametrize(
    ("write", "command", "label"),
    [
        (write_masks, "compare a b --truth t --metric hd95", "measuring surface distances"),
        (write_variants, "compare a.csv b.csv cut.json c.*", "reading results"),
        (write_variants, "trace .", "reading result files"),
        (write_runs, "seeds a=a b=b --score val_acc --pick last", "reading runs"),
    ],
)
def test_per_file_work_is_spread(cluster, cli, tmp_path, monkeypatch, write, command, label):
    """The paths are relative, and the workers run in another folder."""
    write(tmp_path)
    monkeypatch.chdir(tmp_path)
    arguments, events = (*command.split(), "--format", "json"), []
    with progress.told_to(events.append):
        remote = cli(*arguments, "--scheduler", cluster.scheduler_address)
    assert f"{label} on {cluster.scheduler_address}" in {event.label for event in events}
    assert json.loads(remote.out)["files"]
    assert remote.out == cli(*arguments).out


def test_the_audit_survives_a_worker_killed_during_a_task(cluster, cli, example, tmp_path_factory):
    marker = str(tmp_path_factory.mktemp("marker") / "killed")

    class DieOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and not Path(marker).exists():
                Path(marker).touch()
                os.kill(os.getpid(), signal.SIGKILL)

    with cluster.get_client() as client:
        client.register_plugin(DieOnce())
        remote = cli("check", example, "--format", "json", "--scheduler", cluster.scheduler_address)
    assert (Path(marker).exists(), remote.code, remote.out) == (
        True,
        0,
        cli("check", example, "--format", "json").out,
    )


def test_an_unreachable_scheduler_is_a_clear_error(cli, example, monkeypatch):
    monkeypatch.setattr(executor, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        outcome = cli("check", example, "--scheduler", f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
    assert (outcome.code, "No Dask scheduler answers" in outcome.err) == (2, True)


def test_ctrl_c_stops_an_audit_that_waits_for_the_cluster(example):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty:
        command = [sys.executable, "-m", "glyphaudit", example, "--scheduler", empty.scheduler_address]
        process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while not empty.scheduler.tasks and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        said, _ = process.communicate(timeout=60)
    assert (process.returncode, said) == (130, b"")


def test_a_scheduler_with_no_worker_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(executor, "NO_WORKER_SECONDS", 1)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        executor.executor_for(empty.scheduler_address) as remote,
        pytest.raises(UsageError, match="no worker"),
    ):
        remote.map(abs, [-1])

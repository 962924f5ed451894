"""A real Dask cluster on loopback gives the local report, byte for byte."""

import os
import signal
import socket
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster, WorkerPlugin

from glyphaudit.model import UsageError
from glyphaudit.storage import executor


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


def test_a_scheduler_with_no_worker_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(executor, "NO_WORKER_SECONDS", 1)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        executor.executor_for(empty.scheduler_address) as remote,
        pytest.raises(UsageError, match="no worker"),
    ):
        remote.map(abs, [-1])

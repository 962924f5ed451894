"""A command that is told to stop leaves no partial or temporary file."""

import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

# Runs the real command, and holds it just after the named function has done its work.
HELD = """
import importlib, sys, time
from glyphaudit.cli import main
module, name = importlib.import_module(sys.argv.pop(1)), sys.argv.pop(1)
work = getattr(module, name)
def held(*arguments):
    work(*arguments)
    print("held", flush=True)
    time.sleep(60)
setattr(module, name, held)
main()
"""


def stopped(number, scratch, *arguments):
    scratch.mkdir()
    command, environment = [sys.executable, "-c", HELD, *arguments], os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"held\n"
        process.send_signal(number)
    return process.returncode


def test_stopping_pack_leaves_the_folder_as_it_was(example, tmp_path):
    before = set(example.rglob("*"))
    hold = ("glyphaudit.handoff.pack.packer", "write_zip")
    assert stopped(signal.SIGTERM, tmp_path / "tmp", *hold, "pack", example, "-o", example / "a.zip") == 143
    assert set(example.rglob("*")) == before


def test_stopping_init_keeps_the_old_plan(example, tmp_path):
    (example / "audit.toml").write_text("mine")
    before = set(example.rglob("*"))
    hold = ("glyphaudit.handoff.init.plan_writer", "_next_steps")
    assert stopped(signal.SIGINT, tmp_path / "tmp", *hold, "init", example, "--force") == 130
    assert (set(example.rglob("*")), (example / "audit.toml").read_text()) == (before, "mine")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_stopping_check_removes_the_unpacked_archive(example, tmp_path, number):
    archive = shutil.make_archive(tmp_path / "sent", "zip", example)
    hold = ("glyphaudit.storage.archive", "unpack")
    assert stopped(number, tmp_path / "tmp", *hold, "check", archive) == 128 + number
    assert list((tmp_path / "tmp").iterdir()) == []


def test_stopping_the_workbench_restores_the_terminal_and_removes_the_archive(example, tmp_path):
    archive = shutil.make_archive(tmp_path / "sent", "zip", example)
    (tmp_path / "tmp").mkdir()
    screen, terminal = os.openpty()
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp"), "TERM": "xterm"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    process = subprocess.Popen([sys.executable, "-m", "glyphaudit", archive], env=environment, **streams)
    os.close(terminal)
    drawn = b""
    try:
        # Reading raises OSError once the process has closed the terminal.
        with suppress(OSError):
            while select.select([screen], [], [], 60)[0] and (more := os.read(screen, 65536)):
                if b"supported" in drawn + more and b"supported" not in drawn:
                    process.terminate()
                drawn += more
        assert process.wait(60) == 143
    finally:
        process.kill()
        os.close(screen)
    assert b"\x1b[?1049l" in drawn  # leaves the alternate screen
    assert list((tmp_path / "tmp").iterdir()) == []


def test_long_work_shows_progress_and_stops_on_ctrl_c(example, tmp_path):
    screen, terminal = os.openpty()
    hold = ("glyphaudit.engine", "run_rule")
    command = [sys.executable, "-c", HELD, *hold, "check", example, "-o", tmp_path / "out" / "report.txt"]
    (tmp_path / "out").mkdir()
    process = subprocess.Popen(
        command,
        env=os.environ | {"TERM": "xterm"},
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    drawn = b""
    try:
        with suppress(OSError):
            while select.select([screen], [], [], 60)[0] and (more := os.read(screen, 65536)):
                if b"checking" in more and b"checking" not in drawn:
                    process.send_signal(signal.SIGINT)
                drawn += more
        assert process.wait(60) == 130
    finally:
        process.kill()
        os.close(screen)
    assert drawn.endswith(b"\r\x1b[K")
    assert b"\n" not in drawn
    assert list((tmp_path / "out").iterdir()) == []


def test_ctrl_c_during_start_up_prints_no_traceback():
    interrupt_first_library = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def on_event(event, details):
    if event == "import" and details[0] in ("typer", "msgspec", "rich", "numpy"):
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(on_event)
from glyphaudit.cli import main
main()
"""
    done = subprocess.run([sys.executable, "-c", interrupt_first_library], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")

"""Time the workbench in a real pseudo-terminal: first screen, a changed claim, a long table, quitting.

python benchmarks/workbench.py [--rows 100000] [--runs 9]
"""

import argparse
import asyncio
import compileall
import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from glyphaudit_tui.app import Workbench

from glyphaudit.cli import request_of

REPO = Path(__file__).resolve().parents[1]
DOWN, END = b"\x1b[B", b"\x1b[F"


class Terminal:
    def __init__(self, folder: Path, *arguments: object) -> None:
        self.fd, other = pty.openpty()
        fcntl.ioctl(other, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        environment = os.environ | {"TERM": "xterm-256color", "XDG_STATE_HOME": str(folder)}
        command = [sys.executable, "-m", "glyphaudit", *map(str, arguments)]
        self.started = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=other, stdout=other, stderr=other, env=environment)
        os.close(other)

    def read(self, seconds: float) -> bytes:
        try:
            return os.read(self.fd, 2**16) if select.select([self.fd], [], [], seconds)[0] else b""
        except OSError:
            return b""

    def until(self, text: str, keys: bytes = b"") -> float:
        """Seconds from the keys, or else from the start of the process, until the text is drawn."""
        start, seen = time.perf_counter() if keys else self.started, b""
        os.write(self.fd, keys)
        while text.encode() not in seen:
            if time.perf_counter() - start > 60 or self.process.poll() is not None:
                self.process.kill()
                raise SystemExit(f"{text!r} was never drawn. The last output: {seen[-400:]!r}")
            seen += self.read(1)
        return time.perf_counter() - start

    def settle(self) -> None:
        while self.read(0.3):
            pass

    def quit(self) -> float:
        start = time.perf_counter()
        os.write(self.fd, b"q")
        while self.process.poll() is None:
            self.read(0.005)
        os.close(self.fd)
        return time.perf_counter() - start


def first_screen(folder: Path, runs: int) -> None:
    """The two are timed in turn, so that a busy machine slows both alike."""
    floors, screens, folders = [], [], []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import textual.app"], check=True)
        floors.append(time.perf_counter() - start)
        terminal = Terminal(folder, REPO / "delivery")
        screens.append(terminal.until("AUDITING"))
        terminal.quit()
        terminal = Terminal(folder, REPO / "results")
        folders.append(terminal.until("AUDITING"))
        terminal.quit()
    floor, screen = median(floors), median(screens)
    print(f"import textual.app      {floor:6.3f} s")
    print(f"first screen            {screen:6.3f} s  {screen / floor:.2f}x (at most 2x)")
    print(f"the same for a folder   {median(folders):6.3f} s  {median(folders) / floor:.2f}x (at most 2x)")


def score_files(folder: Path, rows: int) -> list[Path]:
    rng, files = random.Random(0), [folder / "a.csv", folder / "b.csv"]
    for path in files:
        path.write_text("id,score\n" + "".join(f"s{i},{rng.random():.4f}\n" for i in range(rows)))
    return files


async def search(folder: Path, rows: int) -> None:
    """In this process and in CPU seconds, with the longest stretch in which no key would be read."""
    os.environ["XDG_STATE_HOME"] = str(folder)
    app = Workbench(request_of(["compare", *map(str, score_files(folder, rows))]))
    async with app.run_test() as pilot:
        while app.busy:
            await pilot.pause(0.2)
        await pilot.press("3")
        for name, row in (("search", rows - 1), ("search again", rows - 2)):
            times = [time.thread_time()]
            app.main.body.table.narrow(f"s{row}", False)
            while app.main.body.table.searching:
                await asyncio.sleep(0.001)
                times.append(time.thread_time())
            longest = max(after - before for before, after in pairwise(times))
            print(f"{name:<23} {times[-1] - times[0]:6.3f} s  ({rows:,} rows; keys wait {longest:.3f} s)")


def changed_claim(folder: Path, rows: int, runs: int) -> None:
    """From Enter in the claim bar until the new claim is drawn with its interval."""
    results = folder / "claimed"
    results.mkdir()
    score_files(results, rows)
    terminal = Terminal(folder, results)
    terminal.until("nothing claimed")
    times = []
    for margin in range(101, 101 + runs):
        terminal.settle()
        terminal.until("tab complete", b"C")
        os.write(terminal.fd, f"b is within 0.{margin} of a in score".encode())
        terminal.settle()
        times.append(terminal.until(f"claim 0.{margin}", b"\r"))
    terminal.quit()
    print(f"a changed claim         {median(times):6.3f} s  ({rows:,} rows; at most 0.5 s)")


def long_table(folder: Path, rows: int) -> None:
    files = score_files(folder, rows)
    terminal = Terminal(folder, "compare", *files, "--tui")
    print(f"verdict, {rows:,} rows   {terminal.until('nothing claimed'):6.3f} s")
    terminal.settle()
    for name, key in (("pairing", b"3"), ("units", b"5")):
        print(f"open the {name:<14} {terminal.until(f'1 of {rows:,}', key):6.3f} s  (at most 0.3 s)")
        terminal.settle()
    steps = [terminal.until(f" {n:,} of {rows:,}", DOWN) for n in range(2, 102)]
    print(f"one row down            {median(steps):6.3f} s  (slowest of 100: {max(steps):.3f} s)")
    print(f"sort by a column        {terminal.until('▲', b'.O'):6.3f} s")
    terminal.settle()
    print(f"to the last row         {terminal.until(f'{rows:,} of {rows:,}', END):6.3f} s")
    terminal.settle()
    print(f"sent in 3 idle seconds  {len(terminal.read(3)):6} bytes")
    print(f"quit when idle          {terminal.quit():6.3f} s")
    terminal = Terminal(folder, "compare", *files, "--tui")
    terminal.until("%")
    print(f"quit during the audit   {terminal.quit():6.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    for package in (REPO / "glyphaudit", REPO / "tui"):
        compileall.compile_dir(package, quiet=1)  # as pip does, and has done for Textual
    with tempfile.TemporaryDirectory() as scratch:
        first_screen(Path(scratch), options.runs)
        changed_claim(Path(scratch), options.rows, options.runs)
        long_table(Path(scratch), options.rows)
        asyncio.run(search(Path(scratch), 10 * options.rows))


if __name__ == "__main__":
    main()

"""Timing a command, and the row of a table that reports it."""

import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]


class Figure(NamedTuple):
    work: str
    measured: str
    rival: str = ""  # the same work, done by what a user would pick instead
    ratio: str = ""  # of mqsrun's time to the rival's
    in_python: str = ""  # the same comparison for a call, after the imports


class Usage(NamedTuple):
    seconds: float
    note: str = ""  # memory, or what was found
    output: bytes = b""

    def __str__(self) -> str:
        seconds = f"{self.seconds:.3g}" if self.seconds < 100 else f"{self.seconds:,.0f}"
        return ", ".join(filter(None, [f"{seconds} s", self.note]))

    def noting(self, *notes: str) -> "Usage":
        return self._replace(note=", ".join(filter(None, [self.note, *notes])))


def compared(work: str, ours: Usage, rival: Usage) -> Figure:
    return Figure(work, str(ours), str(rival), ratio(ours.seconds, rival.seconds))


def ratio(ours: float, rival: float) -> str:
    return f"{ours / rival:.2g}" if ours < 10 * rival else f"{ours / rival:,.0f}"


class Program(NamedTuple):
    """One installation of mqsrun, and a folder to work in."""

    python: str
    folder: Path
    python_path: str = ""
    sums_memory: bool = False  # of all its processes, and not only the largest; it needs Linux

    def command(self, *args: object, **variables: str) -> Usage:
        """Run a command of mqsrun as a user would."""
        return self.run("-m", "mqsrun", *args, **variables)

    def run(self, *args: object, **variables: str) -> Usage:
        """Run Python with these arguments, timed from its start to its exit."""
        # A child starts with its parent's peak memory on record, so a small process stands between.
        watcher = [sys.executable, "-P", __file__, "sum" if self.sums_memory else "largest"]
        command = [*watcher, self.python, *map(str, args)]
        environment = os.environ | {"PYTHONPATH": self.python_path} | variables
        done = subprocess.run(command, capture_output=True, cwd=self.folder, env=environment)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr.decode()}")
        seconds, megabytes = map(float, done.stderr.split()[-2:])
        return Usage(seconds, f"{megabytes:.0f} MB", done.stdout)


def _watch(command: list[str], sums_memory: bool) -> None:
    start, together = time.perf_counter(), 0
    with subprocess.Popen(command) as process:
        while sums_memory and process.poll() is None:
            together = max(together, _bytes_in_use())
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=0.25)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024  # ru_maxrss is in bytes or KiB
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
    print(seconds, max(largest, together) / 1e6, file=sys.stderr)
    sys.exit(process.returncode)


def _bytes_in_use() -> int:
    """By all descendants. A page that several processes share counts once."""
    import psutil

    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # it has just ended
            total += process.memory_full_info().pss
    return total


if __name__ == "__main__":
    _watch(sys.argv[2:], sys.argv[1] == "sum")

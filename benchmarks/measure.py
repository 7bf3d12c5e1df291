"""Timing a call or a command."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    measured: str
    target: str = ""


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process
    output: bytes

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def timed(call: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    call(*args)
    return time.perf_counter() - start


def mqsrun(*args: object, **environment: str) -> Usage:
    """Run a command as a user would, from the start of Python to its exit."""
    command = [sys.executable, "-m", "mqsrun", *map(str, args)]
    # A child starts with its parent's peak memory on record, so a small process stands between.
    watched = [sys.executable, "-m", __name__, *command]
    done = subprocess.run(watched, capture_output=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr.decode()}")
    return Usage(*map(float, done.stderr.split()[-2:]), done.stdout)


def _watch(command: list[str]) -> None:
    seconds = timed(subprocess.check_call, command)
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # ru_maxrss is in bytes or KiB
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / unit, file=sys.stderr)


if __name__ == "__main__":
    _watch(sys.argv[1:])

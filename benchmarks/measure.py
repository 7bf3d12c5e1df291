"""Timing a call or a command."""

import os
import subprocess
import sys
import tempfile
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
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as notes:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=notes, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        notes.seek(0)
        if status:
            raise RuntimeError(f"{' '.join(command)} failed:\n{notes.read().decode()}")
        unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # ru_maxrss is in bytes or KiB
        return Usage(seconds, usage.ru_maxrss / unit, output.read())

"""Timing the same work in this checkout and in a release."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]


class Figure(NamedTuple):
    work: str
    measured: str
    target: str = ""
    release: str = ""
    speed_up: str = ""


class Usage(NamedTuple):
    seconds: float
    note: str = ""  # memory, or what was found
    output: bytes = b""

    def __str__(self) -> str:
        return ", ".join(filter(None, [f"{self.seconds:.3g} s", self.note]))


def compared(work: str, usages: Iterable[Usage], target: str = "") -> Figure:
    release, now = usages
    return Figure(work, str(now), target, str(release), f"{release.seconds / now.seconds:.2f}")


class Program(NamedTuple):
    """One installation of mqsrun, and a folder of its own to work in."""

    python: str
    folder: Path
    python_path: str = ""

    def command(self, *args: object, **variables: str) -> Usage:
        """Run a command as a user would, timed from the start of Python to its exit."""
        # A child starts with its parent's peak memory on record, so a small process stands between.
        done = self._python(__file__, self.python, "-m", "mqsrun", *args, **variables)
        seconds, megabytes = map(float, done.stderr.split()[-2:])
        return Usage(seconds, f"{megabytes:.0f} MB", done.stdout)

    def script(self, name: str, *args: object, **variables: str) -> dict[str, tuple[float, str]]:
        """Run a script of this folder, which prints each piece of work's seconds and result."""
        return json.loads(self._python(Path(__file__).with_name(name), *args, **variables).stdout)

    def _python(self, *args: object, **variables: str) -> subprocess.CompletedProcess:
        command = [self.python, "-P", *map(str, args)]
        environment = os.environ | {"PYTHONPATH": self.python_path} | variables
        done = subprocess.run(command, capture_output=True, cwd=self.folder, env=environment)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr.decode()}")
        return done


class Programs(NamedTuple):
    release: Program
    now: Program

    @property
    def folder(self) -> Path:
        """For the inputs that both read."""
        return self.now.folder.parent

    def command(self, *args: object, **variables: str) -> list[Usage]:
        return [program.command(*args, **variables) for program in self]

    def script(self, name: str, *args: object, **variables: str) -> Iterator[Figure]:
        before, now = (program.script(name, *args, **variables) for program in self)
        for work, (seconds, result) in now.items():
            note = "same result" if result == before[work][1] else "ANOTHER RESULT"
            yield compared(work, [Usage(before[work][0]), Usage(seconds, note)])


def _watch(command: list[str]) -> None:
    start = time.perf_counter()
    subprocess.check_call(command)
    seconds = time.perf_counter() - start
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # ru_maxrss is in bytes or KiB
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / unit, file=sys.stderr)


if __name__ == "__main__":
    _watch(sys.argv[1:])

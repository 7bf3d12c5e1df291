"""What is done around every command: progress, warnings and a full disk."""

import os
import pty
import re
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from mqsrun import progress
from mqsrun.cli import Commands, console

SLOW_COMMAND = """
import time, click
from mqsrun import progress
from mqsrun.cli import Commands, console

@click.command()
def slow():
    with console.progress() as tell:
        tell(1, 4)
        progress.update("Running a\\x1b[2J" + "表" * 100)
        while not console._status()._drawn_width:
            time.sleep(0.01)
        time.sleep(0.5)
        console.note("a note")
        click.echo("a result")
        time.sleep(0.3)

console.DELAY = 0
Commands(commands=[slow])(["slow"])
"""


def invoke(body):
    return CliRunner().invoke(Commands(commands=[click.command("it")(body)]), ["it"])


def test_a_quick_command_shows_no_progress(monkeypatch):
    monkeypatch.setattr(console, "DELAY", 60)
    assert invoke(lambda: progress.update("Reading")).output == ""


def test_without_a_terminal_a_slow_command_names_its_step_in_a_few_lines(monkeypatch):
    def slow():
        progress.update("Reading t.csv")
        time.sleep(1)
        click.echo("result")

    monkeypatch.setattr(console, "DELAY", 0.02)
    result = invoke(slow)
    assert result.stdout == "result\n"
    assert re.search(r"^\[0:0\d\] Reading t.csv$", result.stderr, re.MULTILINE)
    assert len(result.stderr.splitlines()) <= 6


def test_on_a_terminal_the_status_line_leaves_no_trace():
    ours, theirs = pty.openpty()
    child = subprocess.Popen([sys.executable, "-c", SLOW_COMMAND], stdout=theirs, stderr=theirs)
    os.close(theirs)
    sent = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error
        while chunk := os.read(ours, 4096):
            sent += chunk
    os.close(ours)
    assert child.wait() == 0
    assert b"[#####...............] 1 of 4 runs. Running a [2J" in sent
    assert f"[2J{'表' * 12} \r".encode() in sent  # 25 of the 79 columns were left

    def as_seen(line):
        seen = ""
        for part in line.split("\r"):
            seen = part + seen[len(part) :]
        return seen.rstrip()

    assert list(map(as_seen, sent.decode().split("\n"))) == ["a note", "a result", ""]


def test_a_step_gives_way_to_the_one_that_it_interrupted():
    progress.update("Fitting")
    with progress.step("Compiling"):
        assert progress.latest() == "Compiling"
    assert progress.latest() == "Fitting"


def test_a_huge_warning_loses_its_middle():
    result = invoke(lambda: warnings.warn(f"start{'x' * 99_992}end", stacklevel=1))
    assert re.fullmatch(r"Warning: startx+ \[99,000 characters left out\] x+end\n", result.stderr)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("args", [["--help"], ["list"], ["show", "tests/cli/model-v1.json"]])
def test_a_full_disk_under_standard_output_is_one_message(args):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "mqsrun", *args]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("Error: the output cannot be written: No space left on device\n")
    assert "Traceback" not in done.stderr

"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from mqsrun.cli.status import Status

_PLAIN_STEPS = 5  # lines of progress where there is no terminal


def note(text: str) -> None:
    print(text, file=sys.stderr)


def echo_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def echo_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False))


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """A function to tell how many runs are done, and of how many."""
    status, steps_told = _status(), set()

    def tell(done: int, total: int) -> None:
        status.runs = done, total
        step = done * _PLAIN_STEPS // total
        if not sys.stderr.isatty() and step not in steps_told:
            steps_told.add(step)
            note(f"{done:,} of {total:,} runs done")

    yield tell
    status.runs = None


def hide_progress() -> None:
    """For the rest of this command, leave the terminal to someone else, such as a debugger."""
    _status().stop()


def _status() -> Status:
    return click.get_current_context().ensure_object(Status)

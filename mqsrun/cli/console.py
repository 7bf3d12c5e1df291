"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

_PLAIN_STEPS = 5  # lines of progress where there is no terminal


def note(text: str) -> None:
    print(text, file=sys.stderr)  # not click.echo: a progress bar redirects this stream


def echo_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


def echo_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False))


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """A function to tell how many runs are done, and of how many."""
    if not sys.stderr.isatty():
        yield _plain_progress()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = "Runs", bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _plain_progress() -> Callable[[int, int], None]:
    told: set[int] = set()

    def tell(done: int, total: int) -> None:
        if (step := done * _PLAIN_STEPS // total) not in told:
            told.add(step)
            note(f"{done:,} of {total:,} runs done")

    return tell

"""What the program is doing now. Long work says so here, and the command line shows it."""

from collections.abc import Iterator
from contextlib import contextmanager

_latest = ""


def update(activity: str) -> None:
    """Name the current step, as in "Reading table.csv". A call is cheap and prints nothing."""
    global _latest
    _latest = activity


def latest() -> str:
    return _latest


@contextmanager
def step(activity: str) -> Iterator[None]:
    """Name a step that interrupts another, which is named again afterwards."""
    before = latest()
    update(activity)
    try:
        yield
    finally:
        update(before)

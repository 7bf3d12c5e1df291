"""Results go to standard output; notes and progress go to standard error."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

import click

from mqsrun.phrases import terminal_width
from mqsrun.progress import latest, update

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130  # exit codes
_PLAIN_STEPS = 5  # lines of progress where there is no terminal
DELAY = 1.5  # seconds; a command that is quicker shows nothing
_REDRAW_INTERVAL = 0.2
_MAX_PLAIN_INTERVAL = 300
_BAR_WIDTH = 20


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


def _status() -> "Status":
    return click.get_current_context().ensure_object(Status)


class Status:
    """Shows `progress.latest()`: in one line on a terminal, and in a few plain lines elsewhere.

    rich's live display would rewrite the command's own output, such as its tabs and line ends.
    """

    def __init__(self) -> None:
        self.runs: tuple[int, int] | None = None  # in a study: those done, and all
        self._stream = sys.stderr
        self._stopped = threading.Event()
        self._lock = threading.RLock()  # held for every write to the terminal
        self._drawn_width = 0
        self._in_mid_line = False  # the command's last output did not end its line

    @contextmanager
    def shown(self) -> Iterator[None]:
        update("")
        with ExitStack() as stack:
            stack.enter_context(redirect_stderr(_SharedStream(sys.stderr, self)))
            if sys.stdout.isatty():
                stack.enter_context(redirect_stdout(_SharedStream(sys.stdout, self)))
            stack.callback(self.stop)
            threading.Thread(target=self._show, daemon=True).start()
            yield

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            self._erase()

    def write(self, stream: TextIO, text: str) -> int:
        """Write the command's own output, which must not share a line with the status."""
        with self._lock:
            self._erase()
            self._in_mid_line = not text.endswith("\n") if text else self._in_mid_line
            return stream.write(text)

    def _show(self) -> None:
        """Without a terminal the pauses grow, so that the log of a long job stays short."""
        start, pause, is_terminal = time.monotonic(), DELAY, self._stream.isatty()
        while not self._stopped.wait(pause):
            clock = "{}:{:02}".format(*divmod(round(time.monotonic() - start), 60))
            pause = _REDRAW_INTERVAL if is_terminal else min(3 * pause, _MAX_PLAIN_INTERVAL)
            with self._lock, suppress(OSError):
                if self._in_mid_line or self._stopped.is_set():
                    continue
                if is_terminal:
                    self._draw(f"{clock} {self._bar()}{self._activity()}")
                else:
                    print(f"[{clock}] {self._activity()}", file=self._stream, flush=True)

    def _draw(self, line: str) -> None:
        width = (os.get_terminal_size(self._stream.fileno()).columns or 80) - 1
        line = line[:width]
        while (room := width - terminal_width(line)) < 0:
            line = line[:-1]
        print("\r" + line + " " * room, end="", file=self._stream, flush=True)
        self._drawn_width = width

    def _erase(self) -> None:
        if self._drawn_width:
            print("\r" + " " * self._drawn_width, end="\r", file=self._stream, flush=True)
            self._drawn_width = 0

    def _bar(self) -> str:
        if not self.runs:
            return ""
        done, total = self.runs
        return f"[{'#' * (_BAR_WIDTH * done // total):.<{_BAR_WIDTH}}] "

    def _activity(self) -> str:
        count = "{:,} of {:,} runs".format(*self.runs) if self.runs else ""
        text = ". ".join(filter(None, [count, latest()])) or "Working"
        return "".join(letter if letter.isprintable() else " " for letter in text)


class _SharedStream:
    """A stream whose writes go through the status display."""

    def __init__(self, stream: TextIO, status: Status) -> None:
        self._stream, self._status = stream, status

    def write(self, text: str) -> int:
        return self._status.write(self._stream, text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

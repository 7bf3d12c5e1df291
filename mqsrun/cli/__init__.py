"""The command line. A command parses, calls one function and prints.

Each imports what it needs inside its body, so that `--help` waits for no library.
"""

import atexit
import errno
import gc
import io
import sys
import warnings
from contextlib import suppress
from typing import Any

import click

from mqsrun import __version__
from mqsrun.cli import compare, data, fit, identify, panel, predict, queries, show, studies
from mqsrun.cli.console import BAD_INPUT, FAILED, INTERRUPTED, Status, note
from mqsrun.errors import DownloadError, InputError
from mqsrun.phrases import shortened

_MAX_WARNING_LENGTH, _MAX_ERROR_LENGTH = 1_000, 10_000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Commands(click.Group):
    """Shows progress, and turns what a user can act on into one message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Importing the libraries makes many objects and no garbage. Searching them for cycles,
        # again and again and once more at exit, would add half a second to every command.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        _prepare_output()
        try:
            try:
                return super().main(*args, **kwargs)
            finally:
                with suppress(BrokenPipeError):  # the reader has had enough
                    sys.stdout.flush()  # so that a full disk shows while it can still be reported
        except OSError as error:  # not in `invoke`, because click prints `--help` before that
            if error.errno not in _NO_ROOM:
                raise
            with suppress(OSError):
                note(f"Error: {error.filename or 'the output'} cannot be written: {error.strerror}")
            with suppress(OSError):
                sys.stdout.close()  # or Python would try the same write again when it exits
            sys.exit(BAD_INPUT)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(), ctx.ensure_object(Status).shown():
                warnings.showwarning = _show_warning
                result = super().invoke(ctx)
                sys.stdout.flush()  # here, click ends quietly if a pipe is closed
                return result
        except (InputError, DownloadError) as error:
            note(f"Error: {shortened(str(error), _MAX_ERROR_LENGTH)}")
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)
        except KeyboardInterrupt:
            note("Interrupted.")
            ctx.exit(INTERRUPTED)


def _prepare_output() -> None:
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    if isinstance(sys.stdout.buffer, io.RawIOBase):
        # PYTHONUNBUFFERED would drop the rest of a short write. A buffer writes it, or fails.
        sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
    sys.stdout.reconfigure(encoding="utf-8")  # CSV and SVG, whatever the locale


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    note(f"Warning: {shortened(str(message), _MAX_WARNING_LENGTH)}")


@click.group(
    cls=Commands,
    commands=[
        data.fetch,
        studies.experiment,
        studies.report,
        studies.merge,
        compare.compare,
        queries.queries,
        panel.panel,
        identify.identify,
        fit.fit,
        predict.predict,
        show.show,
        data.list_all,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="mqsrun")
def main() -> None:
    """Minimum query sets, decision trees, and experiments that compare tree learners."""

"""The command line. A command parses, calls one function and prints.

Each imports what it needs inside its body, so that `--help` waits for no library.
"""

import io
import sys
import warnings
from typing import Any

import click

from mqsrun import __version__
from mqsrun.cli import data, models, studies
from mqsrun.cli.console import note
from mqsrun.errors import DownloadError, InputError

FAILED, MUST_MEND, INTERRUPTED = 1, 2, 130


class _Commands(click.Group):
    """Turns what a user can act on into one message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
                return super().invoke(ctx)
        except (InputError, DownloadError) as error:
            note(f"Error: {error}")
            ctx.exit(MUST_MEND if isinstance(error, InputError) else FAILED)
        except KeyboardInterrupt:
            note("Interrupted.")
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[
        data.fetch,
        studies.experiment,
        studies.report,
        studies.compare,
        models.queries,
        models.fit,
        models.predict,
        models.show,
        data.list_all,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="mqsrun")
def main() -> None:
    """Minimum query sets, decision trees, and experiments that compare tree learners."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # CSV and SVG, whatever the locale

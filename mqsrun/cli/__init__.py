"""The command line. A command parses, calls one function and prints.

Each imports what it needs inside its body, so that `--help` waits for no library.
"""

import io
import sys

import click

from mqsrun import __version__
from mqsrun.cli import compare, data, models, panel, queries, studies
from mqsrun.cli.group import Commands


@click.group(
    cls=Commands,
    commands=[
        data.fetch,
        studies.experiment,
        studies.report,
        compare.compare,
        queries.queries,
        panel.panel,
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

"""Measure the figures of docs/performance.md. Leave the machine alone meanwhile."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from tabulate import tabulate

from benchmarks import commands, learners, panels, proofs
from benchmarks.measure import CHECKOUT, Figure, Program, Programs

GROUPS = {
    "studies": commands.studies,
    "fits": commands.fits,
    "stage-two": learners.stage_two,
    "learners": learners.others,
    "panels": panels.figures,
    "highs": lambda _: proofs.figures(),
}
ONLY_BY_NAME = {"panels", "highs"}  # together they take as long as all the others
COLUMNS = {
    "work": "Work",
    "release": "Release 0.1.0",
    "measured": "Now",
    "speed_up": "Times as fast",
    "target": "Target",
}
PAGE = CHECKOUT / "docs" / "performance.md"


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option(
    "--release",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    required=True,
    help="The Python that has the release installed.",
)
@click.option("--write", is_flag=True, help="Put each table into docs/performance.md too.")
def main(groups: tuple[str, ...], release: Path, write: bool) -> None:
    with TemporaryDirectory() as scratch:
        programs = Programs(
            Program(str(release.absolute()), Path(scratch, "release")),
            Program(sys.executable, Path(scratch, "now"), python_path=str(CHECKOUT)),
        )
        for program in programs:
            program.folder.mkdir()
        for name in groups or [name for name in GROUPS if name not in ONLY_BY_NAME]:
            click.echo(f"Measuring {name}", err=True)
            table = _table(GROUPS[name](programs))
            click.echo(f"{table}\n")
            if write:
                _put_in_page(name, table)


def _table(figures: Iterable[Figure]) -> str:
    rows = list(figures)
    columns = {title: [getattr(row, field) for row in rows] for field, title in COLUMNS.items()}
    filled = {title: cells for title, cells in columns.items() if any(cells)}
    return tabulate(filled, "keys", "github", disable_numparse=True)


def _put_in_page(group: str, table: str) -> None:
    mark = f"<!-- make bench: {group} -->\n"
    page, count = re.subn(rf"{mark}(\n(\|.*\n)+)?", f"{mark}\n{table}\n", PAGE.read_text("utf-8"))
    if count != 1:
        raise click.ClickException(f"{PAGE} must have the line {mark.strip()} once")
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()

"""Measure the figures of docs/performance.md. Leave the machine alone meanwhile."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from tabulate import tabulate

from benchmarks import commands, learners, loop, panels, proofs, reading, season, studies
from benchmarks.measure import CHECKOUT, Figure, Program

# Each has a table in the page: how it is measured, and the title of its rival's column.
GROUPS: dict[str, tuple[Callable[[Program], Iterable[Figure]], str]] = {
    "commands": (commands.figures, "The script"),
    "predicting": (commands.million_rows, "The script"),
    "studies": (studies.figures, ""),
    "loop": (loop.figures, "The loop"),
    "scale": (loop.scale, "3,000 runs"),
    "reading": (reading.figures, "pandas"),
    "learners": (learners.figures, "Instead"),
    "highs": (proofs.figures, "HiGHS"),
    "panels": (panels.real, "minimalmarkers"),
    "large-panels": (panels.generated, "Greedy"),
    "season": (season.figures, ""),
}
ONLY_BY_NAME = {"scale", "reading", "highs", "panels", "large-panels", "season"}
PAGE = CHECKOUT / "docs" / "performance.md"


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--write", is_flag=True, help="Put each table into docs/performance.md too.")
def main(groups: tuple[str, ...], write: bool) -> None:
    if {"panels", "season"} & set(groups) and not os.environ.get("MQSRUN_PANELS"):
        raise click.UsageError(
            "The groups panels and season need MQSRUN_PANELS, a folder of tables"
        )
    for name in groups or [name for name in GROUPS if name not in ONLY_BY_NAME]:
        click.echo(f"Measuring {name}", err=True)
        with TemporaryDirectory() as scratch:
            program = Program(sys.executable, Path(scratch), python_path=str(CHECKOUT))
            figures, rival = GROUPS[name]
            table = _table(figures(program), rival)
        click.echo(f"{table}\n")
        if write:
            _put_in_page(name, table)


def _table(figures: Iterable[Figure], rival: str) -> str:
    titles = ["Work", "mqsrun", rival, "Ratio", "In Python"]
    columns = zip(titles, zip(*figures, strict=True), strict=True)
    filled = {title: cells for title, cells in columns if any(cells)}
    return tabulate(filled, "keys", "github", disable_numparse=True)


def _put_in_page(group: str, table: str) -> None:
    mark = f"<!-- make bench: {group} -->\n"
    page, count = re.subn(rf"{mark}(\n(\|.*\n)+)?", f"{mark}\n{table}\n", PAGE.read_text("utf-8"))
    if count != 1:
        raise click.ClickException(f"{PAGE} must have the line {mark.strip()} once")
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()

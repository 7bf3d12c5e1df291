"""The command that tests anyone's scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import echo_json
from mqsrun.cli.options import FILE_FORM, as_json, pairs, reads_table

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions


def _conditions(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[tuple[str, str]]:
    """A list, since a column may be named more than once."""
    return [pair for text in given for pair in pairs(context, option, (text,)).items()]


@click.command()
@click.argument("scores", metavar="SCORES", type=Path)
@click.option("--dataset-column", metavar="COL", help="The column that names the data sets.")
@click.option("--method-column", metavar="COL", help="The column that names the methods.")
@click.option("--score", metavar="COL", help="The column of scores, in the long form.")
@click.option(
    "--where",
    metavar="COL=VALUE",
    multiple=True,
    callback=_conditions,
    help="Use only the rows with this value. Repeatable.",
)
@click.option(
    "--keep",
    metavar="NAME",
    multiple=True,
    help="Take this method or data set as it is, though it looks like something else. Repeatable.",
)
@click.option("--control", metavar="NAME", help="Test only the pairs that include this method.")
@click.option(
    "--lower-is-better/--higher-is-better",
    default=None,
    help="[default: by the score's name]",
)
@click.option("--alpha", default=0.05, show_default=True, help="The level of the tests.")
@click.option("--out", metavar="DIR", type=Path, help="Write the tables, figures and a page here.")
@as_json
@reads_table("drop", "missing", *FILE_FORM)
def compare(scores: Path, reading: "ReadOptions", as_json: bool, **settings: Any) -> None:
    """Test whether methods differ, from anyone's scores.

    SCORES has a row for each data set and a column for each method, or the long form with the
    columns dataset, method and a score.
    """
    from mqsrun.comparison.result import compare_scores

    comparison = compare_scores(scores, reading, **settings)
    if as_json:
        echo_json(comparison.as_json())
    else:
        click.echo(comparison.text)

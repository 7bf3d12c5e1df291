"""The command that applies a model to a table."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mqsrun.cli.console import note
from mqsrun.cli.options import FILE_FORM, GENOTYPE_FORM, reads_table
from mqsrun.cli.show import note_if_one_class

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions


@click.command()
@click.argument("model_file", metavar="MODEL.json", type=Path)
@click.argument("file")
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--explain", is_flag=True, help="Add the rule that each row follows.")
@click.option("--verbatim", is_flag=True, help="Put no ' before cells such as =1+1 and +ve.")
@reads_table("target", "missing", "header", *FILE_FORM, *GENOTYPE_FORM)
def predict(
    model_file: Path,
    file: str,
    reading: "ReadOptions",
    probabilities: bool,
    explain: bool,
    verbatim: bool,
) -> None:
    """Print a table as CSV with a `prediction` column.

    FILE needs only the columns that the tree asks about. If it has the target too, the accuracy
    goes to standard error.
    """
    from mqsrun.models.model import Model
    from mqsrun.models.new_rows import read_new_rows
    from mqsrun.models.predictions import csv_pieces, with_predictions

    model = Model.load(model_file)
    table = read_new_rows(model, file, reading)
    predicted, right = with_predictions(
        model, table, probabilities=probabilities, with_rules=explain
    )
    sys.stdout.writelines(csv_pieces(predicted, verbatim=verbatim))
    if len(right):
        note(f"Accuracy: {right.mean():.4f} ({right.sum():,} of {len(right):,} rows)")
    if not probabilities:
        note_if_one_class(model.tree, "--probabilities adds them")

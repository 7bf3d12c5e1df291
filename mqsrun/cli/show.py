"""The command that prints, draws or exports a tree."""

from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import click

from mqsrun.cli.console import echo_lines, note
from mqsrun.cli.options import FILE_FORM, reads_table

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions
    from mqsrun.trees.tree import Tree

# Each turns a tree into lines of text. It is imported on first use, so that `--help` is quick.
EXPORTERS = {
    "text": "mqsrun.trees.text:outline",
    "rules": "mqsrun.trees.text:rules",
    "key": "mqsrun.trees.couplets:couplets",
    "dot": "mqsrun.trees.drawing:dot",
    "svg": "mqsrun.trees.drawing:svg",
    "sql": "mqsrun.trees.sql:sql",
    "python": "mqsrun.trees.python:python",
}


@click.command()
@click.argument("source", metavar="MODEL.json|DIR", type=Path)
@click.option(
    "--format", "form", type=click.Choice([*EXPORTERS]), default="text", show_default=True
)
@click.option("--probability-of", metavar="CLASS", help="With sql: give this class's probability.")
@click.option(
    "--dialect", metavar="NAME", help="With sql: the database, such as mysql or bigquery."
)
@click.option("--data", metavar="FILE", help="Score the tree on this table.")
@click.option("--dataset", metavar="NAME", help="With DIR: the run's data set.")
@click.option("--method", metavar="NAME", help="With DIR: the run's method.")
@click.option("--seed", metavar="N", type=int, default=0, help="With DIR: the run's seed.")
@click.option("--fold", metavar="N", type=int, default=0, help="With DIR: the run's fold.")
@click.option("--value", metavar="X", help="With DIR: the run's value of the study's variable.")
@reads_table(
    "target", "missing", "header", *FILE_FORM, format="--data-format", value="--data-value"
)
def show(
    source: Path,
    reading: "ReadOptions",
    form: str,
    probability_of: str | None,
    dialect: str | None,
    data: str | None,
    dataset: str | None,
    method: str | None,
    seed: int,
    fold: int,
    value: str | None,
) -> None:
    """Print, draw or export a model's tree, or that of a run in a study's folder."""
    from mqsrun.cli.show_text import score_tables
    from mqsrun.models.model import Model
    from mqsrun.models.new_rows import read_new_rows

    if data and (source.is_dir() or form != "text"):
        raise click.UsageError("--data goes with a model file and the text format")
    options = {"probability_of": probability_of, "dialect": dialect} if form == "sql" else {}
    if not options and (probability_of is not None or dialect is not None):
        raise click.UsageError("--probability-of and --dialect go with the sql format")
    if source.is_dir() != bool(dataset) or bool(dataset) != bool(method):
        raise click.UsageError("name a model file, or a study's folder with --dataset and --method")
    table = None
    if dataset and method:
        from mqsrun.study.results import load_tree

        tree = load_tree(source, dataset, method, seed, fold, value)
    else:
        model = Model.load(source)
        if form == "key" and model.is_key:
            from mqsrun.panels.key import printed_key

            echo_lines(printed_key(model.tree, model.metadata.params.get("either")))
            return
        tree, table = model.tree, read_new_rows(model, data, reading) if data else None
    scores = [f"\n{text}" for text in score_tables(tree, table)] if form == "text" else []
    echo_lines(chain(resolve_name(EXPORTERS[form])(tree, **options), scores))
    if form == "sql" and probability_of is None:
        note_if_one_class(tree, "--probability-of CLASS gives them")


def note_if_one_class(tree: "Tree", advice: str) -> None:
    """With a rare class, a good risk tree can look useless."""
    labels = {tree.labels[node] for node, children in enumerate(tree.children) if not children}
    if tree.is_risk and tree.height and len(labels) == 1:
        name = tree.classes[labels.pop()]
        note(f"The tree predicts {name!r} for every row, but its risks differ: {advice}.")

"""The commands that fit a model, apply it and show it."""

import tempfile
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mqsrun import progress
from mqsrun.cli import console
from mqsrun.cli.console import echo_json, echo_lines, note
from mqsrun.cli.options import (
    FILE_FORM,
    GENOTYPE_FORM,
    as_json,
    names,
    pairs,
    read_dataset,
    reads_table,
)
from mqsrun.errors import InputError
from mqsrun.models import EXPORTERS, export_lines

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions
    from mqsrun.trees.tree import Tree


class _KeepsArguments(click.Command):
    """So that advice can repeat the command as it was typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)


def _sizes(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[int]:
    size: click.ParamType = click.IntRange(min=1)
    return sorted({size(text, option, ctx) for text in names(ctx, option, given) or given})


@click.command(cls=_KeepsArguments)
@click.argument("file")
@click.option(
    "--method",
    metavar="NAME",
    default="mqs",
    show_default=True,
    help="A method that `mqsrun list` names, or your own class as MODULE:CLASS.",
)
@click.option(
    "--set",
    "params",
    metavar="KEY=VALUE",
    multiple=True,
    callback=pairs,
    help="A parameter of the method. Repeatable.",
)
@click.option(
    "--cv",
    "folds",
    metavar="K",
    type=click.IntRange(min=2),
    help="Score the method on unseen rows, by cross-validation with K folds.",
)
@click.option(
    "--sizes",
    metavar="N,N,...",
    multiple=True,
    callback=_sizes,
    help="Cross-validate each of these max_leaves, and save the smallest that is about the best.",
)
@click.option(
    "--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), default=0, help="[default: 0]"
)
@click.option("--out", metavar="MODEL.json", type=click.Path(dir_okay=False), required=True)
@as_json
@reads_table()
def fit(
    file: str,
    reading: "ReadOptions",
    method: str,
    params: dict[str, str],
    folds: int | None,
    sizes: list[int],
    seed: int,
    out: str,
    as_json: bool,
) -> None:
    """Learn a tree from a table and save it.

    FILE is a table, or the name of a data set. The classes are in its last column unless --target
    names another.
    """
    if Path(out).resolve() == Path(file).resolve():
        raise InputError(f"{out}: the model would overwrite the table; choose another --out")
    if sizes and "max_leaves" in params:
        raise click.UsageError("--sizes chooses max_leaves, so leave out --set max_leaves")
    check_writable(Path(out))
    dataset = read_dataset(file, reading)
    progress.update("Loading the method")
    # These are slow to import, so mistakes come first.
    from mqsrun.cli import fit_text
    from mqsrun.models import validation
    from mqsrun.models.fitting import fit_model

    scores: dict[str, Any] = {}
    lines: list[str] = []
    size = {}
    if folds or sizes:
        with console.progress() as tell:
            tried = validation.cross_validate(dataset, method, params, seed, folds, sizes, tell)
        chosen, baseline = validation.one_standard_error_rule(tried), validation.baseline(dataset)
        lines += fit_text.validation_lines(tried, chosen, baseline)
        scores["cv"] = chosen.as_json() | {"baseline": baseline}
        if sizes:
            scores["sizes"] = [one.as_json() for one in tried]
            size["max_leaves"] = str(chosen.max_leaves)
    model = fit_model(dataset, method, params | size, seed, rename=reading.rename)
    model.save(Path(out))
    result = {
        **model.metadata.details,
        "nodes": model.tree.n_nodes,
        "leaves": model.tree.n_leaves,
        "height": model.tree.height,
        "rows": len(dataset.y),
        "train_accuracy": model.accuracy_on(dataset),
        **scores,
    }
    arguments = click.get_current_context().meta["arguments"]
    lines += fit_text.tree_lines(result, out)
    lines += fit_text.advice_lines(result, model, dataset, params, arguments)
    echo_json(result) if as_json else echo_lines(lines)
    _note_if_one_class(model.tree, "judge it by ROC AUC, and choose a limit with `mqsrun show`")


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
    from mqsrun.files import csv_text
    from mqsrun.models.model import Model

    model = Model.load(model_file)
    table = model.read(file, reading)
    predicted, right = model.predict(table, probabilities=probabilities, with_rules=explain)
    rows = chain([predicted.columns], predicted.to_numpy())
    click.echo(csv_text(rows, verbatim=verbatim), nl=False, color=True)
    if len(right):
        note(f"Accuracy: {right.mean():.4f} ({right.sum():,} of {len(right):,} rows)")
    if not probabilities:
        _note_if_one_class(model.tree, "--probabilities adds them")


@click.command()
@click.argument("source", metavar="MODEL.json|DIR", type=Path)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(EXPORTERS)),
    default="text",
    show_default=True,
)
@click.option("--probability-of", metavar="CLASS", help="With sql: give this class's probability.")
@click.option("--data", metavar="FILE", help="Score the tree on this table.")
@click.option("--dataset", metavar="NAME", help="With DIR: the run's data set.")
@click.option("--method", metavar="NAME", help="With DIR: the run's method.")
@click.option("--seed", metavar="N", type=int, default=0, help="With DIR: the run's seed.")
@click.option("--fold", metavar="N", type=int, default=0, help="With DIR: the run's fold.")
@click.option("--value", metavar="X", help="With DIR: the run's value of the study's variable.")
@reads_table("target", "missing", "header", *FILE_FORM, format="--data-format")
def show(
    source: Path,
    reading: "ReadOptions",
    form: str,
    probability_of: str | None,
    data: str | None,
    dataset: str | None,
    method: str | None,
    seed: int,
    fold: int,
    value: str | None,
) -> None:
    """Print, draw or export a model's tree, or that of a run in a study's folder."""
    from mqsrun.cli.show_text import scores_text
    from mqsrun.models.model import Model

    if data and (source.is_dir() or form != "text"):
        raise click.UsageError("--data goes with a model file and the text format")
    if probability_of is not None and form != "sql":
        raise click.UsageError("--probability-of goes with the sql format")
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
        tree, table = model.tree, model.read(data, reading) if data else None
    scores = ["", scores_text(tree, table, data)] if form == "text" else []
    options = {} if probability_of is None else {"probability_of": probability_of}
    echo_lines(chain(export_lines(tree, form, **options), scores))
    if form == "sql" and probability_of is None:
        _note_if_one_class(tree, "--probability-of CLASS gives them")


def _note_if_one_class(tree: "Tree", advice: str) -> None:
    """With a rare class, a good risk tree can look useless."""
    labels = {tree.labels[node] for node, children in enumerate(tree.children) if not children}
    if tree.is_risk and tree.height and len(labels) == 1:
        name = tree.classes[labels.pop()]
        note(f"The tree predicts {name!r} for every row, but its risks differ: {advice}.")


def check_writable(path: Path) -> None:
    """Find out now what saving would find out only after a long fit."""
    try:
        if not (path.is_char_device() or path.is_fifo()):
            folder = next(folder for folder in path.absolute().parents if folder.exists())
            tempfile.NamedTemporaryFile(prefix=f".{path.name}.", dir=folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error

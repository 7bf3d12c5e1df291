"""The command that learns a tree."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mqsrun import progress
from mqsrun.cli.console import echo_json, echo_lines
from mqsrun.cli.options import as_json, names, pairs, read_dataset, reads_table
from mqsrun.cli.show import note_if_one_class
from mqsrun.errors import spelled, warn
from mqsrun.files import check_model_path

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions

LEAVES, LEAVES_PER_CLASS, MOST_LEAVES = 16, 4, 64


def default_leaves(n_classes: int) -> int:
    """16 leaves, or four for each class up to 64, but always two for each class."""
    return max(LEAVES, min(LEAVES_PER_CLASS * n_classes, MOST_LEAVES), 2 * n_classes)


def _sizes(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[int]:
    size: click.ParamType = click.IntRange(min=1)
    return sorted({size(text, option, ctx) for text in names(ctx, option, given) or given})


@click.command()
@click.argument("file")
@click.option("--out", metavar="MODEL.json", type=click.Path(dir_okay=False), help="Save the tree.")
@click.option("--positive", metavar="CLASS", help="The class whose risk is shown.")
@click.option(
    "--groups", metavar="COL", help="Keep rows with one value, such as a patient's, in one fold."
)
@click.option(
    "--order-by", metavar="COL", help="Test each fold on later rows than it learned from."
)
@click.option(
    "--method",
    metavar="NAME",
    help="In place of the risk tree: a method that `mqsrun list` names, or your MODULE:CLASS.",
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
    "n_folds",
    metavar="K",
    type=click.IntRange(min=2),
    help="Cross-validate with K folds. [default: 5, but none with --method]",
)
@click.option(
    "--sizes",
    metavar="N,N,...",
    multiple=True,
    callback=_sizes,
    help="Cross-validate each of these max_leaves, and take the smallest that is about the best.",
)
@click.option(
    "--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), default=0, help="[default: 0]"
)
@as_json
@reads_table()
def fit(
    file: str,
    reading: "ReadOptions",
    out: str | None,
    positive: str | None,
    groups: str | None,
    order_by: str | None,
    method: str | None,
    params: dict[str, str],
    n_folds: int | None,
    sizes: list[int],
    seed: int,
    as_json: bool,
) -> None:
    """Learn a small tree that gives each row a risk, and score it on unseen rows.

    FILE is a table, or the name of a data set. The classes are in its last column unless --target
    names another.
    """
    if sizes and "max_leaves" in params:
        raise click.UsageError("--sizes chooses max_leaves, so leave out --set max_leaves")
    if out:
        check_model_path(Path(out))
    dataset = read_dataset(file, reading, aside=[groups] if groups else [], order=order_by)
    classes = list(map(str, dataset.y.unique()))
    positive = positive and spelled("class", positive, classes, "--positive")
    progress.update("Loading the method")
    # These are slow to import, so mistakes come first.
    import numpy as np

    from mqsrun.cli.fit_text import fit_lines, validation_lines
    from mqsrun.models.fitting import fit_model, method_named
    from mqsrun.models.validation import cross_validate
    from mqsrun.trees.inspection import importances
    from mqsrun.trees.schema import encode

    if is_default := method is None:
        size = str(default_leaves(len(classes)))
        params = {"objective": "probability", "max_leaves": size} | params
    params |= {"max_leaves": str(max(sizes))} if sizes else {}
    group_of, validation = dataset.aside[groups] if groups else None, None
    with method_named("mqs-plus" if method is None else method, params) as spec:
        if is_default or n_folds or sizes or groups or order_by:
            validation = cross_validate(spec, dataset, sizes, n_folds, group_of, positive, seed)
        chosen = {"max_leaves": validation.chosen["max_leaves"]} if validation and sizes else {}
        model = fit_model(spec.build(seed, **chosen), dataset, group_of)
    tree = replace(model.tree, positive=model.tree.classes.index(positive) if positive else None)
    if out:
        model._replace(tree=tree).save(Path(out))

    shares = importances(tree)
    predicted = np.array(tree.classes, object)[tree.predict(encode(tree.schema, dataset.X))]
    result = model.metadata.details | {
        "nodes": tree.n_nodes,
        "leaves": tree.n_leaves,
        "height": tree.height,
        "rows": len(dataset.y),
        "train_accuracy": float(np.mean(predicted == dataset.y)),
        "importances": {name: share for name, share in shares.items() if share},
    }
    if validation:
        result["cv"] = validation.chosen | {"baseline": validation.baseline}
        result |= {"sizes": validation.tried} if sizes else {}
    if leak := validation and validation.likely_leak(shares):
        result["likely_leak"] = leak
    if as_json:
        echo_json(result)
    else:
        scores = list(validation_lines(validation, groups, order_by)) if validation else []
        echo_lines(fit_lines(tree, result, scores, is_default, out))
    note_if_one_class(tree, "judge it by ROC AUC, and choose a limit with `mqsrun show`")
    if leak:
        warn(
            f"the score is near perfect and hangs on the column {leak!r}, which is a likely leak. "
            f"If its value is known only after the outcome, add --drop {shlex.quote(leak)}"
        )

"""The command that learns a tree."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mqsrun import progress
from mqsrun.cli import console
from mqsrun.cli.console import echo_json, echo_lines
from mqsrun.cli.options import (
    as_json,
    names,
    pairs,
    read_dataset,
    reads_table,
)
from mqsrun.cli.show import note_if_one_class
from mqsrun.files import check_model_path

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions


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
    if sizes and "max_leaves" in params:
        raise click.UsageError("--sizes chooses max_leaves, so leave out --set max_leaves")
    check_model_path(Path(out))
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
    model = fit_model(dataset, method, params | size, seed)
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
    note_if_one_class(model.tree, "judge it by ROC AUC, and choose a limit with `mqsrun show`")

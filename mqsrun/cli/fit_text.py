"""What `fit` prints: the tree's facts, its cross-validation, and a better command."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tabulate import tabulate

from mqsrun.cli.queries import proof_text
from mqsrun.datasets.dataset import Dataset
from mqsrun.evaluation.metrics import Confusion, in_print
from mqsrun.models.model import Model
from mqsrun.models.validation import SCORED, Validation
from mqsrun.trees.text import printable

_MANY_LEAVES = 50  # more than a page can show
_MOST_CLASSES = 12  # in a matrix that fits on a screen
_FEWEST_ROWS = 10  # of a class whose risk a tree could learn
_HEADERS = ["Accuracy", "ROC AUC", "Brier score"]  # of SCORED


def tree_lines(result: dict[str, Any], out: str) -> Iterator[str]:
    if _has_query_set(result):
        with suppress(KeyError, TypeError, ValueError):  # a user's learner may mean other things
            yield f"Queries: {len(result['queries'])}, {proof_text(result)}"
    if result.get("choice_capped"):
        yield "The minimum sets are too many to compare. This is the most informative one found."
    if result.get("search_capped"):
        yield "The search for the best order stopped early, at its budget."
    yield f"Nodes: {result['nodes']:,}; height: {result['height']:,}"
    yield f"Accuracy on the {result['rows']:,} rows it learned from: {result['train_accuracy']:.4f}"
    yield f"Saved to {out}"


def validation_lines(
    validations: Sequence[Validation], chosen: Validation, baseline: dict[str, Any]
) -> Iterator[str]:
    yield f"Stratified {chosen.folds}-fold cross-validation (mean and standard error):"
    always = f"always {baseline['class']!r}"
    rows = [[always, "1.0", *(f"{baseline[name]:.4f}" for name in SCORED)]]
    for one in validations:
        name = f"max_leaves={one.max_leaves}" if one.max_leaves else "this method"
        mark = " *" if one is chosen and one.max_leaves else ""
        rows.append([name + mark, f"{one.leaves:,.1f}", *(_score(one, key) for key in SCORED)])
    yield _table(rows, ["", "Leaves", *_HEADERS], ["left", "right", *["left"] * len(SCORED)])
    if chosen.max_leaves:
        metric = in_print(chosen.objective)
        yield f"* Chosen: the smallest size within one standard error of the best {metric}."
        if len(validations) > 1 and chosen is validations[-1]:
            yield "  It is the largest that was tried, so a larger one may be better."
    if "roc_auc" not in chosen.scores:
        yield "There is no ROC AUC: it needs probabilities, and a fold with rows of two classes."
    yield ""
    yield from _confusion_lines(chosen.confusion)
    yield ""


def advice_lines(
    result: dict[str, Any],
    model: Model,
    dataset: Dataset,
    params: dict[str, str],
    arguments: Sequence[str],
) -> Iterator[str]:
    """`arguments` are those of the command, as the user gave them."""
    has_size = "max_leaves" in params or "sizes" in result
    is_for_risks = model.metadata.params.get("objective") == "probability"
    is_huge = result["leaves"] > _MANY_LEAVES and not has_size
    rare = None if is_for_risks or "class_weight" in params else _rare_class(model, dataset)
    if is_huge:
        yield f"The tree has {result['leaves']:,} leaves, which is too many to read."
    if rare is not None:
        share = 100 * (dataset.y == rare).mean()
        yield f"Only {share:.2g}% of the rows have the class {rare!r}."
        purpose = "For a small tree that gives each row's risk"
    elif is_huge:
        purpose = "For a small tree"
    elif _has_query_set(result) and not result["optimal"]:
        purpose = "If you need a good tree and not a proof"
    else:
        return
    is_plus = model.metadata.method == "mqs-plus"
    kept = {key: params[key] for key in params if is_plus or key in ("class_weight", "max_leaves")}
    kept |= {} if rare is None else {"objective": "probability"}
    options = ["--method", "mqs-plus"]
    for key, value in kept.items():
        options += ["--set", f"{key}={value}"]
    options += [] if has_size else ["--sizes", _sizes_to_try(len(model.tree.classes))]
    yield f"{purpose}, try:"
    yield f"  mqsrun fit {shlex.join(_with_method(arguments, options))}"


def _with_method(arguments: Sequence[str], options: list[str]) -> list[str]:
    """The arguments with `options` in place of the method and its parameters."""
    kept: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":  # no option may follow it
            return [*kept, *options, argument, *rest]
        if argument in ("--method", "--set"):
            next(rest, None)
        elif not argument.startswith(("--method=", "--set=")):
            kept.append(argument)
    return kept + options


def _sizes_to_try(n_classes: int) -> str:
    """Four powers of two, from the first that has a leaf for each class."""
    first = (n_classes - 1).bit_length()
    return ",".join(str(2**power) for power in range(first, first + 4))


def _rare_class(model: Model, dataset: Dataset) -> str | None:
    """One with under half the rows of the commonest. Among many, only if no node predicts it."""
    tree, rows = model.tree, Counter(dataset.y.tolist())
    served = {tree.classes[label] for label in tree.labels} if len(rows) > 2 else set()
    half = max(rows.values()) / 2
    rare = [name for name in rows if _FEWEST_ROWS <= rows[name] < half and name not in served]
    return min(rare, key=rows.__getitem__, default=None)


def _has_query_set(result: dict[str, Any]) -> bool:
    return "optimal" in result and isinstance(result.get("queries"), list)


def _score(validation: Validation, metric: str) -> str:
    if metric not in validation.scores:
        return "-"
    mean, error = validation.scores[metric]
    return f"{mean:.4f}" if error is None else f"{mean:.4f} ± {error:.4f}"


def _confusion_lines(confusion: Confusion) -> Iterator[str]:
    classes = sorted({truth for truth, _ in confusion})
    if len(classes) <= _MOST_CLASSES:
        rows = [
            [printable(truth), *(f"{confusion[truth, predicted]:,}" for predicted in classes)]
            for truth in classes
        ]
        headers = ["True \\ predicted", *map(printable, classes)]
        yield _table(rows, headers, ["left", *["right"] * len(classes)])
        return
    mistakes = [
        [printable(truth), printable(predicted), f"{count:,}"]
        for (truth, predicted), count in confusion.most_common()
        if truth != predicted
    ]
    yield "The commonest mistakes:" if mistakes else "No row was predicted wrongly."
    if mistakes:
        headers = ["True", "Predicted", "Rows"]
        yield _table(mistakes[:_MOST_CLASSES], headers, ["left", "left", "right"])


def _table(rows: list[list[str]], headers: list[str], aligned: list[str]) -> str:
    return tabulate(rows, headers, disable_numparse=True, colalign=aligned)

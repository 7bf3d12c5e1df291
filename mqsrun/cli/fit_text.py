"""What `fit` prints: the tree, its cross-validation, and the columns that matter."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tabulate import tabulate

from mqsrun.cli.queries import proof_text
from mqsrun.evaluation.metrics import Confusion, in_print
from mqsrun.models.scoring import SCORED
from mqsrun.models.validation import Validation
from mqsrun.trees.text import outline, printable
from mqsrun.trees.tree import Tree

_MOST_CLASSES = 12  # in a matrix that fits on a screen
_MOST_COLUMNS = 5


def fit_lines(
    tree: Tree,
    result: dict[str, Any],
    score_lines: list[str],
    chosen: Validation | None,
    is_default: bool,
    out: str | None,
) -> Iterator[str]:
    """A named method's tree may be huge, so it is printed only if it is not saved."""
    if is_default or not out:
        yield from [*outline(tree), ""]
    if chosen:
        yield from [*score_lines, ""]
    if is_default:
        yield _importance_line(result["importances"], result["cv"])
    else:
        yield from [*_confusion_lines(chosen.confusion), ""] if chosen else []
        yield from _fact_lines(result)
    yield f"Saved to {out}" if out else "To keep the tree, add --out MODEL.json."


def folds_heading(description: str, groups: str | None, order_by: str | None) -> str:
    words = description[0].upper() + description[1:]
    if order_by:
        words += f" by {printable(order_by)}"
    if groups:
        words += f", with no {printable(groups)} on both sides"
    return f"{words} (mean and standard error):"


def validation_lines(
    validations: Sequence[Validation], chosen: Validation, baseline: dict[str, Any]
) -> Iterator[str]:
    trivial = ("-" if baseline[name] is None else f"{baseline[name]:.4f}" for name in SCORED)
    rows = [[f"always {baseline['class']!r}", "1.0", *trivial]]
    for one in validations:
        name = f"max_leaves={one.max_leaves}" if one.max_leaves else "this method"
        mark = " *" if one is chosen and one.max_leaves else ""
        rows.append([name + mark, f"{one.leaves:,.1f}", *(_score(one, key) for key in SCORED)])
    yield _table(rows, ["", "Leaves", *SCORED.values()], ["left", "right", *["left"] * len(SCORED)])
    if chosen.max_leaves:
        metric = in_print(chosen.objective)
        yield f"* Chosen: the smallest size within one standard error of the best {metric}."
        if len(validations) > 1 and chosen is validations[-1]:
            yield "  It is the largest that was tried, so a larger one may be better."
    if "roc_auc" not in chosen.scores:
        yield "There is no ROC AUC: it needs probabilities, and a fold with rows of two classes."


def leak_text(column: str) -> str:
    return (
        f"the score is near perfect and hangs on the column {column!r}, which is a likely leak. "
        f"If its value is known only after the outcome, add --drop {shlex.quote(column)}"
    )


def _importance_line(importances: dict[str, float], cv: dict[str, Any]) -> str:
    if not importances:
        return "No column tells the classes apart better than chance would."
    ranks = cv["roc_auc"] is not None and cv["roc_auc"] - 2 * (cv["roc_auc_se"] or 0) > 0.5
    if not ranks and cv["brier"] >= cv["baseline"]["brier"]:
        return "On unseen rows the tree is no better than chance, so do not rely on its questions."
    most = Counter(importances).most_common(_MOST_COLUMNS)
    listed = ", ".join(f"{printable(name)} ({share:.0%})" for name, share in most if share > 0.005)
    return f"The columns that matter most: {listed}"


def _fact_lines(result: dict[str, Any]) -> Iterator[str]:
    if "optimal" in result and isinstance(result.get("queries"), list):
        with suppress(KeyError, TypeError, ValueError):  # a user's learner may mean other things
            yield f"Queries: {len(result['queries'])}, {proof_text(result)}"
    if result.get("choice_capped"):
        yield "The minimum sets are too many to compare. This is the most informative one found."
    if result.get("search_capped"):
        yield "The search for the best order stopped early, at its budget."
    yield f"Nodes: {result['nodes']:,}; height: {result['height']:,}"
    yield f"Accuracy on the {result['rows']:,} rows it learned from: {result['train_accuracy']:.4f}"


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

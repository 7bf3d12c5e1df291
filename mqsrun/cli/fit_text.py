"""What `fit` prints: the tree, its cross-validation, and the columns that matter."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from tabulate import tabulate

from mqsrun.cli.queries import proof_text
from mqsrun.evaluation.metrics import in_print
from mqsrun.models.scoring import SCORED
from mqsrun.models.validation import Validation
from mqsrun.trees.model_file import Json
from mqsrun.trees.text import outline, printable
from mqsrun.trees.tree import Tree

_MOST_CLASSES = 12  # in a matrix that fits on a screen
_MOST_COLUMNS = 5


def fit_lines(
    tree: Tree, result: Json, scores: list[str], is_default: bool, out: str | None
) -> Iterator[str]:
    """A named method's tree may be huge, so it is printed only if it is not saved."""
    if is_default or not out:
        yield from [*outline(tree), ""]
    if scores:
        yield from [*scores, ""]
    if is_default:
        yield _importance_line(result["importances"], result["cv"])
    else:
        yield from [_confusion_text(result["cv"]["confusion"]), ""] if scores else []
        yield from _fact_lines(result)
    yield f"Saved to {out}" if out else "To keep the tree, add --out MODEL.json."


def validation_lines(
    validation: Validation, groups: str | None, order_by: str | None
) -> Iterator[str]:
    (folds, baseline, tried, objective), chosen = validation, validation.chosen
    by = f" by {order_by}" if order_by else ""
    apart = f", with no {groups} on both sides" if groups else ""
    yield printable(f"{folds[0].upper()}{folds[1:]}{by}{apart} (mean and standard error):")
    rows = [[f"always {baseline['class']!r}", "1.0", *(_score(baseline, key) for key in SCORED)]]
    for one in tried:
        size, mark = one.get("max_leaves"), " *" * (one is chosen)
        name = f"max_leaves={size}{mark}" if size else "this method"
        rows.append([name, f"{one['leaves']:,.1f}", *(_score(one, key) for key in SCORED)])
    yield _table(rows, ["", "Leaves", *SCORED.values()], ["left", "right", *["left"] * len(SCORED)])
    if "max_leaves" in chosen:
        metric = in_print(objective)
        yield f"* Chosen: the smallest size within one standard error of the best {metric}."
        if len(tried) > 1 and chosen is tried[-1]:
            yield "  It is the largest that was tried, so a larger one may be better."
    if chosen["roc_auc"] is None:
        yield "There is no ROC AUC: it needs probabilities, and a fold with rows of two classes."


def _importance_line(importances: dict[str, float], cv: Json) -> str:
    if not importances:
        return "No column tells the classes apart better than chance would."
    ranks = cv["roc_auc"] is not None and cv["roc_auc"] - 2 * (cv["roc_auc_se"] or 0) > 0.5
    if not ranks and cv["brier"] >= cv["baseline"]["brier"]:
        return "On unseen rows the tree is no better than chance, so do not rely on its questions."
    most = Counter(importances).most_common(_MOST_COLUMNS)
    listed = ", ".join(f"{printable(name)} ({share:.0%})" for name, share in most if share > 0.005)
    return f"The columns that matter most: {listed}"


def _fact_lines(result: Json) -> Iterator[str]:
    if "optimal" in result and isinstance(result.get("queries"), list):
        with suppress(KeyError, TypeError, ValueError):  # a user's learner may mean other things
            yield f"Queries: {len(result['queries'])}, {proof_text(result)}"
    if result.get("choice_capped"):
        yield "The minimum sets are too many to compare. This is the most informative one found."
    if result.get("search_capped"):
        yield "The search for the best order stopped early, at its budget."
    yield f"Nodes: {result['nodes']:,}; height: {result['height']:,}"
    yield f"Accuracy on the {result['rows']:,} rows it learned from: {result['train_accuracy']:.4f}"


def _score(scores: Json, metric: str) -> str:
    figures = scores[metric], scores.get(f"{metric}_se")
    return " ± ".join(f"{figure:.4f}" for figure in figures if figure is not None) or "-"


def _confusion_text(confusion: dict[str, Counter[str]]) -> str:
    if len(confusion) <= _MOST_CLASSES:
        rows = [
            [true, *(f"{row[said]:,}" for said in confusion)] for true, row in confusion.items()
        ]
        return _table(rows, ["True \\ predicted", *confusion], ["left", *["right"] * len(rows)])
    mistakes = Counter(
        {(true, said): row[said] for true, row in confusion.items() for said in row if said != true}
    )
    if not (rows := [[*pair, f"{n:,}"] for pair, n in mistakes.most_common(_MOST_CLASSES)]):
        return "No row was predicted wrongly."
    table = _table(rows, ["True", "Predicted", "Rows"], ["left", "left", "right"])
    return f"The commonest mistakes:\n{table}"


def _table(rows: list[list[str]], headers: list[str], aligned: list[str]) -> str:
    headers, *rows = (list(map(printable, row)) for row in (headers, *rows))
    return tabulate(rows, headers, disable_numparse=True, colalign=aligned)

"""The tables that `show` prints below a tree."""

from collections.abc import Iterator

import numpy as np
from tabulate import tabulate

from mqsrun.errors import InputError
from mqsrun.models.new_rows import NewRows
from mqsrun.models.scoring import SCORED, predictions_of, scores_of
from mqsrun.phrases import counted
from mqsrun.trees import inspection
from mqsrun.trees.text import outcome_name, printable, risk_classes, risk_text
from mqsrun.trees.tree import Tree

_NEW_CLASS = ""  # stands for all that the model does not know; no class is empty
_MOST_LEAVES = 100  # that are listed one by one, unless the tree is a risk tree


def score_tables(tree: Tree, new: NewRows | None) -> Iterator[str]:
    if new:
        if not (known := new.truth >= 0).any():
            advice = "name their column with --target"
            raise InputError(f"{new.source}: it has no classes that the model knows; {advice}")
        new = new._replace(X=new.X[known], truth=new.truth[known])
        yield _scores_text(tree, new)
        if tree.is_risk or tree.n_leaves <= _MOST_LEAVES:
            yield _leaves_text(tree, new)
    yield (_limits_text if tree.is_risk and _has_one_outcome(tree) else _depths_text)(tree, new)


def _has_one_outcome(tree: Tree) -> bool:
    return len(tree.classes) == 2 or tree.positive is not None


def _scores_text(tree: Tree, new: NewRows) -> str:
    truth, seen = np.array([*tree.classes, _NEW_CLASS], dtype=object)[new.truth], tree.row_counts[0]
    positive = None if tree.positive is None else tree.classes[tree.positive]
    trivial, rows = f"always {tree.classes[seen.argmax()]!r}", []
    for name, risks in (trivial, seen / seen.sum()), ("this tree", tree.predict_proba(new.X)):
        scores = scores_of(predictions_of(tree.classes, risks, truth), positive)
        rows.append([name, *map(scores.get, SCORED)])
    table = tabulate(rows, ["", *SCORED.values()], floatfmt=".4f", missingval="-")
    return f"Scores on the {counted(len(truth), 'row')} of {new.source}:\n{table}"


def _leaves_text(tree: Tree, new: NewRows) -> str:
    """A line for each leaf, and for any other node at which a row fits no branch."""
    counts = np.zeros((tree.n_nodes, len(tree.classes) + 1), dtype=int)
    np.add.at(counts, (tree.apply(new.X), new.truth), 1)
    rows, number = [], 0
    for node, children in enumerate(tree.children):
        label, size = risk_classes(tree, node)[0], counts[node].sum()
        if children and not size:
            continue
        number += not children
        risk, observed, mark = tree.probabilities[node, label], "-", ""
        if size:
            share = counts[node, label] / size
            low, high = inspection.wilson_interval(share, size)
            observed, mark = f"{share:.1%}", "" if low - 1e-9 <= risk <= high + 1e-9 else "*"
        name = [] if _has_one_outcome(tree) else [printable(tree.classes[label])]
        cases = [f"{counts[node, label]:,}", f"{size:,}"]
        rows.append(["-" if children else number, *name, risk_text(risk), observed, *cases, mark])
    headers = ["Leaf", *["Class"] * len(name), "Risk", "Observed", "Cases", "Rows", ""]
    table = tabulate(rows, headers, disable_numparse=True, stralign="right")
    outcome = outcome_name(tree, label) if _has_one_outcome(tree) else "its class"
    lines = [
        f"Each leaf's risk of {outcome}, in the tree's order, beside the rows of {new.source}:"
    ]
    lines += [line.rstrip() for line in table.splitlines()]
    if any(row[-1] for row in rows):
        lines.append("* The risk is outside the 95% interval of these rows.")
    return "\n".join(lines)


def _depths_text(tree: Tree, new: NewRows | None) -> str:
    columns = {
        "Depth": range(tree.height + 1),
        "Accuracy on the training rows": inspection.training_accuracy_by_depth(tree),
    }
    if new:
        columns[f"Accuracy on {new.source}"] = inspection.accuracy_by_depth(tree, new.X, new.truth)
    text = tabulate(columns, headers="keys", floatfmt=".4f")
    if not np.allclose(tree.row_counts, tree.row_counts.round(), rtol=0):
        text = f"A training row with a missing value counts in parts, one for each branch.\n{text}"
    return text


def _limits_text(tree: Tree, new: NewRows | None) -> str:
    (label,) = risk_classes(tree, 0)
    limits, flagged, found = inspection.flagged_by_limit(tree, label, new and (new.X, new.truth))
    columns = {
        "Limit": limits,
        "Rows flagged": flagged,
        "Cases found": found,
        "Precision": found / flagged.clip(1),
        "Recall": found / max(found[-1], 1),
    }
    table = tabulate(columns, headers="keys", floatfmt=(".4f", ",.0f", ",.0f", ".4f", ".4f"))
    rows = f"rows of {new.source}" if new else "training rows"
    return (
        f"Flagging the {rows} whose risk of {outcome_name(tree, label)} reaches a limit:\n{table}"
    )

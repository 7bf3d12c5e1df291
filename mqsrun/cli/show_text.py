"""The table that `show` prints below a tree."""

import numpy as np
from tabulate import tabulate

from mqsrun.errors import InputError
from mqsrun.models.new_rows import NewRows
from mqsrun.trees.inspection import accuracy_by_depth, flagged_by_limit, training_accuracy_by_depth
from mqsrun.trees.text import risk_classes
from mqsrun.trees.tree import Tree

Data = tuple[np.ndarray, np.ndarray]  # encoded rows, and their classes


def scores_text(tree: Tree, table: NewRows | None, source: str | None) -> str:
    """`table` is what was read from `source`."""
    data = None
    if table:
        if not (known := table.truth >= 0).any():
            raise InputError(
                f"{source}: it has no classes that the model knows; name their column with --target"
            )
        data = table.X[known], table.truth[known]
    is_one_risk = tree.is_risk and len(tree.classes) == 2
    return (_limits_text if is_one_risk else _depths_text)(tree, data, source)


def _depths_text(tree: Tree, data: Data | None, source: str | None) -> str:
    columns = {
        "Depth": range(tree.height + 1),
        "Accuracy on the training rows": training_accuracy_by_depth(tree),
    }
    if data:
        columns[f"Accuracy on {source}"] = accuracy_by_depth(tree, *data)
    text = tabulate(columns, headers="keys", floatfmt=".4f")
    if not np.allclose(tree.row_counts, tree.row_counts.round(), rtol=0):
        text = f"A training row with a missing value counts in parts, one for each branch.\n{text}"
    return text


def _limits_text(tree: Tree, data: Data | None, source: str | None) -> str:
    (label,) = risk_classes(tree, 0)
    limits, flagged, found = flagged_by_limit(tree, label, data)
    columns = {
        "Limit": limits,
        "Rows flagged": flagged,
        "Cases found": found,
        "Precision": found / flagged.clip(1),
        "Recall": found / max(found[-1], 1),
    }
    table = tabulate(columns, headers="keys", floatfmt=(".4f", ",.0f", ",.0f", ".4f", ".4f"))
    rows = f"rows of {source}" if data else "training rows"
    return f"Flagging the {rows} whose risk of {tree.classes[label]!r} reaches a limit:\n{table}"

"""Why a row got its prediction: the conditions on its way down the tree."""

import numpy as np

from mqsrun.trees.text import conditions, printable
from mqsrun.trees.tree import Tree


def row_rules(tree: Tree, X: np.ndarray) -> np.ndarray:
    """A rule for each encoded row. It ends early at a question where the row fits no branch."""
    rules = np.empty(len(X), dtype=object)
    pending: list[tuple[int | None, np.ndarray, list[str]]] = [(0, np.arange(len(X)), [])]
    while pending:
        node, rows, path = pending.pop()
        if node is None or (question := tree.questions[node]) is None:
            rules[rows] = " and ".join(dict.fromkeys(path)) or "always"
            continue
        codes, name = X[rows, question.column], printable(tree.schema[question.column].name)
        texts = [*conditions(question, tree.schema), f"{name} fits no branch"]
        children = [*tree.children[node], None]  # the last, like the last text, is for UNDECIDED
        branches = question.branch(codes)
        for branch in np.unique(branches):
            text = f"({texts[branch]})" if texts[branch].endswith(" or missing") else texts[branch]
            # A branch's own words need not hold for a missing or unseen value that takes it.
            for said, holds in (
                (text, np.isfinite(codes)),
                (f"{name} is missing", np.isnan(codes)),
                (f"{name} has an unseen value", np.isinf(codes)),
            ):
                if len(taking := rows[holds & (branches == branch)]):
                    pending.append((children[branch], taking, [*path, said]))
    return rules

"""What a tree's own row counts say about its attributes, its depth and its risks."""

import numpy as np

from mqsrun.trees.sample import EPSILON
from mqsrun.trees.tree import Tree, Visit, majority


def importances(tree: Tree) -> dict[str, float]:
    """Each attribute's share of the fall in Gini impurity, as scikit-learn defines it."""
    rows = tree.counts.sum(axis=1)
    purity = np.divide((tree.counts**2).sum(axis=1), rows, out=np.zeros_like(rows), where=rows > 0)
    impurity = (rows - purity).tolist()
    falls = np.zeros(len(tree.schema))
    for node, question in enumerate(tree.questions):
        if question is not None:
            fall = impurity[node] - sum(impurity[child] for child in tree.children[node])
            falls[question.column] += max(fall, 0)
    shares = falls / falls.sum() if falls.any() else falls
    return {column.name: share for column, share in zip(tree.schema, shares.tolist(), strict=True)}


def training_accuracy_by_depth(tree: Tree) -> np.ndarray:
    """The share of its own row counts that the tree gets right if cut at depth 0, 1, 2, ..."""
    counts = tree.row_counts
    # A split trades the rows that its node had right for those that the children have right.
    gains = counts[np.arange(tree.n_nodes), tree.labels]
    for node, children in enumerate(tree.children):
        for child in children:
            gains[child] -= counts[child, tree.labels[node]]
    return np.cumsum(np.bincount(tree.depths, weights=gains)) / max(counts[0].sum(), EPSILON)


def accuracy_by_depth(tree: Tree, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The accuracy of `predict` on encoded rows, if the tree is cut at depth 0, 1, 2, ..."""
    levels: list[list[Visit]] = [[] for _ in range(tree.height + 1)]
    for visit in tree.visits(X):
        levels[tree.depths[visit.node]].append(visit)
    from_above = np.zeros((len(X), len(tree.classes)))  # of the rows that ended at a higher level
    accuracies = []
    for visits in levels:
        probabilities = from_above.copy()
        for node, arrived, ended in visits:
            probabilities[arrived.rows] += arrived.weights[:, None] * tree.probabilities[node]
            from_above[ended.rows] += ended.weights[:, None] * tree.probabilities[node]
        accuracies.append(np.mean(majority(probabilities) == y))
    return np.array(accuracies)


def flagged_by_limit(
    tree: Tree, label: int, data: tuple[np.ndarray, np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Falling limits on the risk of a class, the rows that reach each, and those of the class.

    The rows are the tree's own, or else `data`: encoded rows and their classes. The limits are
    their risks rounded down, so that a limit as printed flags the same rows.
    """
    if data is None:
        leaves = [node for node, children in enumerate(tree.children) if not children]
        risks, counts = tree.probabilities[leaves, label], tree.row_counts[leaves]
        rows, cases = counts.sum(axis=1), counts[:, label]
    else:
        X, y = data
        risks, rows, cases = tree.predict_proba(X)[:, label], np.ones(len(y)), y == label
    limits, places = np.unique(np.floor(risks * 10_000) / 10_000, return_inverse=True)
    flagged, found = (np.bincount(places, weights)[::-1].cumsum() for weights in (rows, cases))
    return limits[::-1], flagged, found


def wilson_interval(
    shares: np.ndarray, n_rows: np.ndarray, z: float = 1.96
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest risk that so many rows with these shares of cases allow."""
    spread = z * np.sqrt(n_rows * shares * (1 - shares) + z**2 / 4)
    middle = n_rows * shares + z**2 / 2
    return (middle - spread) / (n_rows + z**2), (middle + spread) / (n_rows + z**2)

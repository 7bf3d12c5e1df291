"""What a tree's own row counts say about its attributes and its depth."""

import numpy as np

from mqsrun.trees.tree import Tree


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


def accuracy_by_depth(tree: Tree, counts: np.ndarray) -> np.ndarray:
    """The accuracy of the tree cut off at depth 0, 1, 2 and so on.

    `counts` holds the rows of each class at each node: the tree's own, or `counts_of` others.
    """
    nodes = np.arange(tree.n_nodes)
    # Asking a node's question trades the rows that it had right for those its children have.
    gains = counts[nodes, tree.labels]
    for node, children in enumerate(tree.children):
        for child in children:
            gains[child] -= counts[child, tree.labels[node]]
    return np.cumsum(np.bincount(tree.depths, weights=gains)) / counts[0].sum()


def counts_of(tree: Tree, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Nodes × classes: where the encoded rows go. `y` may number classes past the tree's own."""
    counts = np.zeros((tree.n_nodes, max(len(tree.classes), y.max() + 1)))
    for node, (rows, weights), _ in tree.visits(X):
        counts[node] = np.bincount(y[rows], weights, counts.shape[1])
    return counts

"""A fast way down a tree of yes-or-no questions: all rows move one level at a time."""

from collections.abc import Sequence

import numpy as np

from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Question


def last_nodes(
    questions: Sequence[Question | None], children: Sequence[Sequence[int]], X: np.ndarray
) -> np.ndarray:
    """The node at which each encoded row stops: a leaf, or a node where it fits no branch."""
    columns, lows, highs, if_missing, if_unseen = np.array(list(map(_as_interval, questions))).T
    columns, if_missing, if_unseen = np.array([columns, if_missing, if_unseen], dtype=int)
    # The next node for each branch. The last, which UNDECIDED indexes, is the node itself.
    moves = np.array([(*(pair or (node, node)), node) for node, pair in enumerate(children)])
    nodes, moving = np.zeros(len(X), dtype=int), np.arange(len(X))
    while len(moving):
        at = nodes[moving]
        codes = X[moving, columns[at]]
        branches = np.where((lows[at] <= codes) & (codes <= highs[at]), YES, NO)
        if not np.isfinite(codes).all():
            special = np.where(np.isnan(codes), if_missing[at], if_unseen[at])
            branches = np.where(np.isfinite(codes), branches, special)
        nodes[moving] = following = moves[at, branches]
        moving = moving[following != at]
    return nodes


def _as_interval(question: Question | None) -> tuple[int, float, float, int, int]:
    """The column, the lowest and highest code for yes, and the branches for missing and unseen."""
    match question:
        case None:
            return 0, np.nan, np.nan, UNDECIDED, UNDECIDED
        case Equals(column, value):
            return (
                (column, np.nan, np.nan, YES, NO)
                if value is None
                else (column, value, value, NO, NO)
            )
        case AtMost(column, value, missing):
            return column, -np.inf, value, missing, missing
    raise TypeError(f"{question} is no interval")

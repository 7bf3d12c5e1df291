"""The fast path of prediction, for a tree that asks only `Equals` and `AtMost`.

Both ask whether a code lies in an interval. So all rows can move down one level at a time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Question

_EMPTY = math.inf, -math.inf


class Intervals(NamedTuple):
    """Arrays by node."""

    columns: np.ndarray
    lows: np.ndarray  # the lowest and the highest code for yes
    highs: np.ndarray
    if_missing: np.ndarray  # a branch, as is the next
    if_unseen: np.ndarray
    moves: np.ndarray  # where yes leads, where no leads, and the node itself for UNDECIDED (-1)

    @classmethod
    def of(
        cls, questions: Sequence[Question | None], children: Sequence[Sequence[int]]
    ) -> Self | None:
        """None if any question is of another kind."""
        intervals = list(map(_as_interval, questions))
        if None in intervals:
            return None
        moves = [(*(pair or (node, node)), node) for node, pair in enumerate(children)]
        return cls._make(map(np.array, [*zip(*intervals, strict=True), moves]))

    def last_nodes(self, X: np.ndarray) -> np.ndarray:
        """The node at which each encoded row stops: a leaf, or a node where it fits no branch."""
        nodes, moving = np.zeros(len(X), dtype=int), np.arange(len(X))
        at, is_plain = nodes.copy(), np.isfinite(X).all()
        while len(moving):
            codes = X[moving, self.columns[at]]
            branches = ((codes < self.lows[at]) | (codes > self.highs[at])).astype(int)  # NO is 1
            if not is_plain:
                special = np.where(np.isnan(codes), self.if_missing[at], self.if_unseen[at])
                branches = np.where(np.isfinite(codes), branches, special)
            nodes[moving] = following = self.moves[at, branches]
            has_moved = following != at
            moving, at = moving[has_moved], following[has_moved]
        return nodes


def _as_interval(question: Question | None) -> tuple[int, float, float, int, int] | None:
    if question is None:
        return 0, *_EMPTY, UNDECIDED, UNDECIDED
    if isinstance(question, AtMost):
        return question.column, -math.inf, question.value, question.missing, question.missing
    if not isinstance(question, Equals):
        return None
    if question.value is None:
        return question.column, *_EMPTY, YES, NO
    return question.column, question.value, question.value, NO, NO

"""Lazy constraint generation: the loop that every proof of a minimum cover runs through.

A solver sees only a few clauses. What it proposes is tried on the rows, and the pairs left
unseparated give the next clauses. Its lower bounds hold for the whole table all along.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mqsrun.cover.budget import SLICE, Budget
from mqsrun.cover.clauses import Clauses
from mqsrun.cover.swaps import SwapSearch

# From columns, a limit and a budget to as many short clauses that they miss; a cover misses none.
Unseparated = Callable[[Sequence[int], int, Budget], Clauses]
# Given the clauses, a lower bound and a cost, it looks for a while for columns that satisfy every
# clause and cost less. It returns the bound, raised if more has been proved, and the columns if it
# found them. From call to call clauses are only added.
ExactSolver = Callable[[Clauses, int, int, Budget], tuple[int, list[int] | None]]

FIRST_CLAUSES = 128
_MAX_CLAUSES_FOR_SWAPS = 4096  # more would slow the solver down for little
_CLAUSES_PER_ROUND = 32


class LazyCover:
    """The best cover, the lower bound on its cost and the clauses, as they improve."""

    def __init__(
        self,
        unseparated: Unseparated,
        clauses: Clauses,
        costs: np.ndarray,
        best: list[int],
        bound: int,
        budget: Budget,
    ) -> None:
        self.clauses, self.best, self.bound = clauses, best, bound
        self._unseparated, self._costs, self._budget = unseparated, costs, budget
        self.swaps = SwapSearch(best)

    @property
    def cost(self) -> int:
        return int(self._costs[self.best].sum())

    def is_open(self) -> bool:
        """Whether the best cover is still unproved, and there is budget left."""
        return self.bound < self.cost and self._budget.lasts()

    def advance(self, exact: ExactSolver) -> None:
        self.bound, found = exact(self.clauses, self.bound, self.cost, self._budget)
        if found is not None and self.is_cover(found):
            self.best = found

    def may_swap(self) -> bool:
        return self.is_open() and len(self.clauses) < _MAX_CLAUSES_FOR_SWAPS

    def swap(self, seconds: float) -> bool:
        """Search locally on the clauses, if each column costs 1 and each clause needs one.

        Return whether that gave a smaller cover or new clauses.
        """
        if self.swaps.size >= len(self.best):
            self.swaps = SwapSearch(self.best)
        found = self.swaps.advance(self.clauses, self._budget, min(seconds, SLICE))
        if found is not None and self.is_cover(found):
            self.best = found
        return found is not None

    def is_cover(self, columns: list[int]) -> bool:
        """If they are not, the clauses gain some that they miss."""
        if missed := self._unseparated(columns, _CLAUSES_PER_ROUND, self._budget):
            self.clauses = self.clauses.plus(missed)
            self._budget.charge(self.clauses.steps)
        return not missed

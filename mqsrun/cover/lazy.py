"""Lazy constraint generation: the loop that every proof of a minimum cover runs through.

A solver sees only a few clauses. What it proposes is tried on the rows, and the pairs left
unseparated give the next clauses. Its lower bounds hold for the whole table all along.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Literal, Protocol

import numpy as np

from mqsrun.cover.bitset import BitsetSolver
from mqsrun.cover.budget import SLICE, Budget
from mqsrun.cover.clauses import Clauses
from mqsrun.cover.local_search import SwapSearch
from mqsrun.errors import InputError

Solver = Literal["cp-sat", "bitset"]
# From columns and a limit to as many short clauses that they miss; a cover misses none.
Unseparated = Callable[[Sequence[int], int], Clauses]

FIRST_CLAUSES = 128
MAX_CLAUSES_FOR_SWAPS = 4096  # more would slow the solver down for little
_CLAUSES_PER_ROUND = 32


class ExactSolver(Protocol):
    def advance(
        self, clauses: Clauses, bound: int, cost: int, budget: Budget
    ) -> tuple[int, list[int] | None]:
        """Look, for a while, for columns that satisfy every clause and cost less than `cost`.

        No cover costs less than `bound`. Return that bound, raised if more has been proved, and
        the columns if they were found. From call to call clauses are only added.
        """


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
        self.bound, found = exact.advance(self.clauses, self.bound, self.cost, self._budget)
        if found is not None and self.is_cover(found):
            self.best = found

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
        if missed := self._unseparated(columns, _CLAUSES_PER_ROUND):
            self.clauses = self.clauses.plus(missed)
            self._budget.charge(self.clauses.steps)
        return not missed


def load_solver(solver: Solver, at_least: int = 0) -> ExactSolver:
    """A solver for columns that each cost 1. CP-SAT's model asks for `at_least` of them."""
    if solver == "bitset":
        return BitsetSolver()
    require_or_tools("Use solver='bitset', or restart")
    from mqsrun.cover.cp_sat import CpSatSolver

    return CpSatSolver(at_least)


def require_or_tools(advice: str = "Restart") -> None:
    """Import OR-Tools, which is slow enough to be left until it is needed."""
    try:
        import mqsrun.cover.cp_sat  # noqa: F401
    except ImportError as error:
        if "highspy" not in sys.modules:
            raise
        # Each package brings its own build of HiGHS under one name: google/or-tools#5246.
        raise InputError(
            "OR-Tools cannot be loaded, because `highspy` was imported before it (cvxpy does "
            f"that). {advice} Python and import `ortools.sat.python.cp_model` first"
        ) from error

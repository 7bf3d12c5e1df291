"""Lazy constraint generation for the smallest cover of a table of yes-or-no answers.

A solver sees only a few clauses. What it proposes is tried on the rows, and the pairs left
unseparated give the next clauses. Its lower bounds hold for the whole table all along.
"""

import sys
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from mqsrun.cover.bits import ONE, pack
from mqsrun.cover.bitset import BitsetSolver, Search
from mqsrun.cover.budget import SLICE, Budget, Stop
from mqsrun.cover.clauses import Clauses
from mqsrun.cover.local_search import SwapSearch, greedy_cover
from mqsrun.cover.pairs import Pairs
from mqsrun.errors import InputError

Solver = Literal["cp-sat", "bitset"]
MAX_SETS = 100_000  # counting stops here

_FIRST_CLAUSES = 128
_CLAUSES_PER_ROUND = 32
_MAX_CLAUSES_FOR_SWAPS = 4096  # more would slow the solver down for little
# The local search's patience: nominal seconds at first, then a share of the solver's last turn.
_PATIENCE_PER_COLUMN, _PATIENCE_SHARE = 1e-5, 0.15
_REBUILT_COLUMNS = 3


class ExactSolver(Protocol):
    def advance(
        self, clauses: Clauses, bound: int, size: int, budget: Budget
    ) -> tuple[int, list[int] | None]:
        """Look, for a while, for fewer than `size` columns that hit every clause.

        No cover is smaller than `bound`. Return that bound, raised if more has been proved, and
        the columns if they were found. From call to call clauses are only added.
        """


@dataclass(frozen=True)
class Cover:
    columns: tuple[int, ...]  # in rising order
    lower_bound: int
    stopped_by: Stop | None  # what cut the proof or the count short
    all_sets: tuple[tuple[int, ...], ...] = ()  # the minimum covers that counting found
    all_counted: bool = False

    @property
    def optimal(self) -> bool:
        return self.lower_bound == len(self.columns)


def load_solver(solver: Solver) -> ExactSolver:
    if solver == "bitset":
        return BitsetSolver()
    try:
        from mqsrun.cover.cp_sat import CpSatSolver  # OR-Tools is slow to import
    except ImportError as error:
        if "highspy" not in sys.modules:
            raise
        # Each package brings its own build of HiGHS under one name: google/or-tools#5246.
        raise InputError(
            "OR-Tools cannot be loaded, because `highspy` was imported before it (cvxpy does "
            "that). Use solver='bitset', or restart Python and import "
            "`ortools.sat.python.cp_model` first"
        ) from error
    return CpSatSolver()


def solve_cover(
    answers: np.ndarray, y: np.ndarray, exact: ExactSolver, budget: Budget, *, count: bool = False
) -> Cover:
    """The fewest columns of `answers` (rows × columns) that separate the classes `y`.

    Of columns that split the rows alike or oppositely only the first is used. A first cover is
    always completed, whatever the limits. Equal rows of different class raise ValueError.
    """
    splits = pack(answers.T)
    kept = _distinct_splits(splits, len(y))
    loop = _Loop(Pairs(splits[kept], y, budget), class_bound(y), budget)
    loop.minimise(exact)
    optimal = loop.bound == len(loop.best)
    sets, all_counted = loop.list_minima() if count and optimal else ([], False)
    finished = optimal and (not count or all_counted or len(sets) == MAX_SETS)

    all_sets = tuple(sorted(tuple(kept[column] for column in one) for one in sets))
    best = tuple(kept[column] for column in sorted(loop.best))
    return Cover(best, loop.bound, None if finished else budget.stop, all_sets, all_counted)


def class_bound(y: np.ndarray) -> int:
    """The bound that the classes alone give: t columns have at most 2**t sets of answers."""
    return max(0, len(np.unique(y)) - 1).bit_length()


def _distinct_splits(splits: np.ndarray, n_rows: int) -> list[int]:
    """The first column for each way of splitting the rows in two."""
    # Flip the columns whose first row is yes, so that opposite splits become equal.
    flipped = splits ^ (splits[:, :1] & ONE) * pack(np.ones(n_rows, dtype=bool))
    first: dict[bytes, int] = {}
    for column in np.flatnonzero(flipped.any(axis=1)).tolist():
        first.setdefault(flipped[column].tobytes(), column)
    return list(first.values())


class _Loop:
    """The best cover, the lower bound and the clauses, as they improve."""

    def __init__(self, pairs: Pairs, bound: int, budget: Budget) -> None:
        self._pairs, self._budget = pairs, budget
        self._clauses = pairs.unseparated([], _FIRST_CLAUSES)
        self.best = greedy_cover([], pairs, budget)
        self.bound = bound
        self._swaps = SwapSearch(self.best)
        self._rng = np.random.default_rng(0)

    def minimise(self, exact: ExactSolver) -> None:
        """Local search and the solver take turns until the bound meets the best cover."""
        self._search_locally(_PATIENCE_PER_COLUMN * self._pairs.n_columns)
        while self._is_open():
            start = self._budget.spent
            self.bound, found = exact.advance(
                self._clauses, self.bound, len(self.best), self._budget
            )
            if found is not None and self._is_cover(found):
                self.best = found
            self._search_locally(_PATIENCE_SHARE * (self._budget.spent - start))

    def list_minima(self) -> tuple[list[tuple[int, ...]], bool]:
        """The covers as small as the best, and whether those are all."""
        search = Search(self._pairs.n_columns, len(self.best), every_set=True)
        sets = {tuple(sorted(self.best))}
        while not search.exhausted and len(sets) < MAX_SETS and self._budget.lasts():
            found = search.advance(self._clauses, self._budget)
            if found is not None and self._is_cover(found):
                sets.add(tuple(sorted(found)))
                search.skip()
        return list(sets), search.exhausted

    def _is_open(self) -> bool:
        return self.bound < len(self.best) and self._budget.lasts()

    def _is_cover(self, columns: list[int]) -> bool:
        """If they are not, the clauses gain some that they miss."""
        if missed := self._pairs.unseparated(columns, _CLAUSES_PER_ROUND):
            self._clauses = self._clauses.plus(missed)
            self._budget.charge(self._clauses.steps)
        return not missed

    def _search_locally(self, patience: float) -> None:
        """Go on until `patience` nominal seconds bring neither a smaller cover nor new clauses."""
        end = self._budget.spent + patience
        while self._budget.spent < end and self._is_open():
            if len(self._clauses) < _MAX_CLAUSES_FOR_SWAPS:
                progress = self._swap(min(end - self._budget.spent, self._budget.left, SLICE))
            else:
                progress = self._rebuild()
            if progress:
                end = self._budget.spent + patience

    def _swap(self, seconds: float) -> bool:
        if self._swaps.size >= len(self.best):
            self._swaps = SwapSearch(self.best)
        found = self._swaps.advance(self._clauses, self._budget, seconds)
        if found is not None and self._is_cover(found):
            self.best = found
        return found is not None

    def _rebuild(self) -> bool:
        """Replace a few columns greedily. This works on the rows, so it needs no more clauses."""
        size = len(self.best)
        rest = self._rng.permutation(self.best)[_REBUILT_COLUMNS:].tolist()
        self.best = min(greedy_cover(rest, self._pairs, self._budget), self.best, key=len)
        return len(self.best) < size

"""The smallest cover of a table of yes-or-no answers, and the count of all that are as small."""

from dataclasses import dataclass

import numpy as np

from mqsrun import progress
from mqsrun.cover.bits import ONE, pack
from mqsrun.cover.bitset import Search
from mqsrun.cover.budget import Budget, Stop
from mqsrun.cover.clauses import Pairs
from mqsrun.cover.lazy import FIRST_CLAUSES, MAX_CLAUSES_FOR_SWAPS, ExactSolver, LazyCover
from mqsrun.cover.local_search import greedy_cover

MAX_SETS = 100_000  # counting stops here

# The local search's patience: nominal seconds at first, then a share of the solver's last turn.
_PATIENCE_PER_COLUMN, _PATIENCE_SHARE = 1e-5, 0.15
_REBUILT_COLUMNS = 3


@dataclass(frozen=True)
class Cover:
    columns: tuple[int, ...]  # in rising order
    lower_bound: int
    stopped_by: Stop | None  # what cut the proof or the count short
    all_sets: tuple[tuple[int, ...], ...] = ()  # the minimum covers that counting found
    all_counted: bool = False

    @property
    def gap(self) -> int:
        return len(self.columns) - self.lower_bound

    @property
    def optimal(self) -> bool:
        return self.gap == 0


def solve_cover(
    answers: np.ndarray,
    y: np.ndarray,
    exact: ExactSolver,
    budget: Budget,
    *,
    count: bool = False,
    bound: int = 0,
) -> Cover:
    """The fewest columns of `answers` (rows × columns) that separate the classes `y`.

    Of columns that split the rows alike or oppositely only the first is used. A first cover is
    always completed, whatever the limits. Equal rows of different class raise ValueError.
    `bound` is a lower bound that is already known.
    """
    splits = pack(answers.T)
    kept = _distinct_splits(splits, len(y))
    loop = _Loop(Pairs(splits[kept], y, budget), max(bound, class_bound(y)), budget)
    loop.minimise(exact)
    optimal = loop.bound == len(loop.best)
    sets, all_counted = loop.list_minima() if count and optimal else ([], False)
    finished = optimal and (not count or all_counted or len(sets) == MAX_SETS)

    all_sets = tuple(sorted(tuple(kept[column] for column in one) for one in sets))
    best = tuple(kept[column] for column in sorted(loop.best))
    return Cover(best, loop.bound, None if finished else budget.stop, all_sets, all_counted)


def prove_bound(
    answers: np.ndarray, y: np.ndarray, exact: ExactSolver, size: int, budget: Budget
) -> int:
    """The lower bound, up to `size`, that `exact` proves alone: it starts from a bound of 0."""
    splits = pack(answers.T)
    pairs = Pairs(splits[_distinct_splits(splits, len(y))], y, budget)
    loop = _Loop(pairs, 0, budget, ceiling=size)
    loop.minimise(exact)
    return loop.bound


def heaviest_cover(
    answers: np.ndarray, y: np.ndarray, weights: np.ndarray, size: int, floor: int, budget: Budget
) -> tuple[list[int], bool]:
    """The cover of the minimum `size` that weighs most; nothing if none exceeds `floor`.

    The weights are whole numbers, and none is negative. The second result is false if the budget
    ended the search, so that a heavier cover may exist.
    """
    by_weight = np.argsort(-weights, kind="stable")
    splits = pack(answers.T)[by_weight]
    distinct = _distinct_splits(splits, len(y))
    kept, pairs = by_weight[distinct], Pairs(splits[distinct], y, budget)
    clauses = pairs.unseparated([], FIRST_CLAUSES)
    lazy = LazyCover(pairs.unseparated, clauses, weights[kept], [], 0, budget)
    search = Search(len(kept), size, every_set=False, weights=weights[kept].tolist())
    search.floor = floor
    while not search.exhausted and budget.lasts():
        found = search.advance(lazy.clauses, budget)
        if found is not None and lazy.is_cover(found):
            lazy.best = found
            search.floor = lazy.cost
            search.skip()
    return sorted(kept[lazy.best].tolist()), search.exhausted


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


class _Loop(LazyCover):
    """Here the local search works on the solver's clauses, and adds to them."""

    def __init__(
        self, pairs: Pairs, bound: int, budget: Budget, ceiling: int | None = None
    ) -> None:
        """With a `ceiling`, the solver looks only for covers that are smaller than that."""
        clauses, costs = pairs.unseparated([], FIRST_CLAUSES), np.ones(pairs.n_columns, dtype=int)
        greedy = greedy_cover([], pairs, budget)
        super().__init__(pairs.unseparated, clauses, costs, greedy, bound, budget)
        self._pairs = pairs
        self._ceiling = pairs.n_columns if ceiling is None else ceiling
        self._rng = np.random.default_rng(0)

    @property
    def cost(self) -> int:
        return min(len(self.best), self._ceiling)

    def minimise(self, exact: ExactSolver) -> None:
        """Local search and the solver take turns until the bound meets the best cover."""
        self._search_locally(_PATIENCE_PER_COLUMN * self._pairs.n_columns)
        while self.is_open():
            start = self._budget.spent
            progress.update(f"Solving: best so far {self.cost:,}, at least {self.bound:,}")
            self.advance(exact)
            self._search_locally(_PATIENCE_SHARE * (self._budget.spent - start))

    def list_minima(self) -> tuple[list[tuple[int, ...]], bool]:
        """The covers as small as the best, and whether those are all."""
        search = Search(self._pairs.n_columns, len(self.best), every_set=True)
        sets = {tuple(sorted(self.best))}
        while not search.exhausted and len(sets) < MAX_SETS and self._budget.lasts():
            progress.update(f"Counting the minimum sets: {len(sets):,} so far")
            found = search.advance(self.clauses, self._budget)
            if found is not None and self.is_cover(found):
                sets.add(tuple(sorted(found)))
                search.skip()
        return list(sets), search.exhausted

    def _search_locally(self, patience: float) -> None:
        """Go on until `patience` nominal seconds bring neither a smaller cover nor new clauses."""
        end = self._budget.spent + patience
        while self._budget.spent < end and self.is_open():
            if len(self.clauses) < MAX_CLAUSES_FOR_SWAPS:
                improved = self.swap(min(end - self._budget.spent, self._budget.left))
            else:
                improved = self._rebuild()
            if improved:
                end = self._budget.spent + patience

    def _rebuild(self) -> bool:
        """Replace a few columns greedily. This works on the rows, so it needs no more clauses."""
        size = len(self.best)
        rest = self._rng.permutation(self.best)[_REBUILT_COLUMNS:].tolist()
        self.best = min(greedy_cover(rest, self._pairs, self._budget), self.best, key=len)
        return len(self.best) < size

"""The smallest cover of a table of yes-or-no answers, and the count of all that are as small."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from mqsrun import progress
from mqsrun.cover.bits import sizes
from mqsrun.cover.bitset import BitsetSolver, Search
from mqsrun.cover.budget import Budget
from mqsrun.cover.clauses import Pairs
from mqsrun.cover.lazy import FIRST_CLAUSES, ExactSolver, LazyCover

Solver = Literal["cp-sat", "bitset"]

MAX_SETS = 100_000  # counting stops here
TRIAL_SHARE = 0.01  # of the budget, to see whether a proof is within reach

# The gap is a cover's size less its lower bound. Each unit of it makes a proof several times
# harder, so the whole budget is spent only on gaps up to these, after one trial and after two.
_FIRST_GAP, _SECOND_GAP = 4, 2
# Where clauses are long, as with thresholds, CP-SAT's bound lags far behind the bitset solver's.
# It gets the whole budget only if its own trial proves this share of the cover's size.
_OWN_BOUND_SHARE = 0.75
# The local search's patience: nominal seconds at first, then a share of the solver's last turn.
_PATIENCE_PER_COLUMN, _PATIENCE_SHARE = 1e-5, 0.15


class Cover(NamedTuple):
    columns: list[int]  # in rising order
    lower_bound: int
    bound_by: Solver
    all_sets: tuple[list[int], ...] = ()  # the minimum covers that counting found
    all_counted: bool = False

    @property
    def gap(self) -> int:
        return len(self.columns) - self.lower_bound

    def or_better(self, earlier: "Cover") -> "Cover":
        """With the smaller set of the two, and the higher bound."""
        bounding = self if self.lower_bound > earlier.lower_bound else earlier
        columns = min(self.columns, earlier.columns, key=len)
        return Cover(columns, bounding.lower_bound, bounding.bound_by, *self[3:])


def minimum_cover(pairs: Pairs, solver: Solver, budget: Budget, count: bool) -> Cover:
    """`solve_cover`, but with the whole budget only if trials show a proof to be within reach."""
    best = solve_cover(pairs, "bitset", budget.part(TRIAL_SHARE))
    is_done = solver == "bitset" and not best.gap and not count
    if is_done or budget.timed_out or best.gap > best.lower_bound:
        return best
    if (is_far := best.gap > _FIRST_GAP) or (best.gap and solver == "cp-sat"):
        own = solve_cover(pairs, solver, budget.part(2 * TRIAL_SHARE))
        best = own.or_better(best)
        lags = own.lower_bound < _OWN_BOUND_SHARE * len(best.columns)
        is_hopeless = best.gap > _SECOND_GAP if is_far else best.gap and lags
        if is_hopeless or not (own.gap or count):
            return best
    # Which minimum cover is returned must not depend on the trials. A known bound only ends
    # CP-SAT's search sooner, but it would change the course of the bitset solver's.
    known = best.lower_bound if solver == "cp-sat" else 0
    return solve_cover(pairs, solver, budget, count=count, bound=known).or_better(best)


def solve_cover(
    pairs: Pairs, solver: Solver, budget: Budget, *, count: bool = False, bound: int = 0
) -> Cover:
    """The fewest columns that separate the classes. `bound` is a lower bound that is known.

    A first cover is always completed, whatever the limits. Equal rows of different class raise
    ValueError.
    """
    loop = _Loop(pairs, max(bound, class_bound(pairs.y)), pairs.n_columns, budget)
    loop.minimise(_exact(solver, at_least=0))
    sets, all_counted = loop.list_minima() if count and loop.bound == loop.cost else ([], False)
    best, *all_sets = (pairs.kept[sorted(one)].tolist() for one in (loop.best, *sets))
    return Cover(best, loop.bound, solver, tuple(all_sets), all_counted)


def prove_bound(pairs: Pairs, solver: Solver, size: int, budget: Budget) -> int:
    """The lower bound, up to `size`, that `solver` proves alone: it starts from a bound of 0."""
    loop = _Loop(pairs, 0, size, budget)
    loop.minimise(_exact(solver, at_least=class_bound(pairs.y)))
    return loop.bound


def heaviest_cover(
    answers: np.ndarray, y: np.ndarray, weights: np.ndarray, rival: np.ndarray, budget: Budget
) -> tuple[list[int], bool]:
    """The cover that weighs most, if it outweighs a minimum one whose weights are `rival`.

    The weights are whole numbers, and none is negative. The second result is false if the budget
    ended the search, so that a heavier cover may exist.
    """
    by_weight = np.argsort(-weights, kind="stable")
    pairs = Pairs(answers.T[by_weight].T, y)
    kept, clauses = by_weight[pairs.kept], pairs.unseparated([], FIRST_CLAUSES, budget)
    lazy = LazyCover(pairs.unseparated, clauses, weights[kept], [], 0, budget)
    search = Search(len(kept), len(rival), every_set=False, weights=weights[kept].tolist())
    search.floor = int(rival.sum())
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


def _exact(solver: Solver, at_least: int) -> ExactSolver:
    if solver == "bitset":
        return BitsetSolver()
    from mqsrun.cover.cp_sat import fewest_columns

    return partial(fewest_columns, at_least)


def _greedy_cover(pairs: Pairs, budget: Budget) -> list[int]:
    """Add columns until they are a cover, each time the one that hits most clauses."""
    cover: list[int] = []
    while missed := pairs.unseparated(cover, FIRST_CLAUSES, budget):
        if not missed.words[0].any():
            raise ValueError("two rows of different class have the same answers")
        unhit = missed.all_bits
        while unhit.any():
            cover.append(int(sizes(missed.hits & unhit).argmax()))
            unhit = unhit & ~missed.hits[cover[-1]]
            budget.charge(10_000 + 4 * missed.hits.size)
        budget.charge(missed.steps)
    return cover


class _Loop(LazyCover):
    """The solver looks for covers below the `ceiling`. A local search adds to its clauses."""

    def __init__(self, pairs: Pairs, bound: int, ceiling: int, budget: Budget) -> None:
        clauses = pairs.unseparated([], FIRST_CLAUSES, budget)
        costs, greedy = np.ones(pairs.n_columns, dtype=int), _greedy_cover(pairs, budget)
        super().__init__(pairs.unseparated, clauses, costs, greedy, bound, budget)
        self._ceiling = ceiling

    @property
    def cost(self) -> int:
        return min(len(self.best), self._ceiling)

    def minimise(self, exact: ExactSolver) -> None:
        """Local search and the solver take turns until the bound meets the best cover."""
        self._search_locally(_PATIENCE_PER_COLUMN * self.clauses.n_columns)
        while self.is_open():
            start = self._budget.spent
            progress.update(f"Solving: best so far {self.cost:,}, at least {self.bound:,}")
            self.advance(exact)
            self._search_locally(_PATIENCE_SHARE * (self._budget.spent - start))

    def list_minima(self) -> tuple[list[tuple[int, ...]], bool]:
        """The covers as small as the best, and whether those are all."""
        search = Search(self.clauses.n_columns, len(self.best), every_set=True)
        sets = {tuple(sorted(self.best))}
        while not search.exhausted and len(sets) < MAX_SETS and self._budget.lasts():
            progress.update(f"Counting the minimum sets: {len(sets):,} so far")
            found = search.advance(self.clauses, self._budget)
            if found is not None and self.is_cover(found):
                sets.add(tuple(sorted(found)))
                search.skip()
        return sorted(sets), search.exhausted

    def _search_locally(self, patience: float) -> None:
        """Go on until `patience` nominal seconds bring neither a smaller cover nor new clauses."""
        end = self._budget.spent + patience
        while self._budget.spent < end and self.may_swap():
            if self.swap(min(end - self._budget.spent, self._budget.left)):
                end = self._budget.spent + patience

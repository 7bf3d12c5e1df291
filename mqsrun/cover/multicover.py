"""Columns with costs, where a pair must be separated several times: the cheapest cover, and the
best set of a limited size.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

import numpy as np

from mqsrun import progress
from mqsrun.cover.bits import pack, sizes
from mqsrun.cover.bitset import BitsetSolver
from mqsrun.cover.budget import Budget
from mqsrun.cover.clauses import Clauses
from mqsrun.cover.lazy import FIRST_CLAUSES, ExactSolver, LazyCover, SwapSearch
from mqsrun.cover.scan import CountedPairs, Scan, Scanner
from mqsrun.cover.weighting import WeightingSearch, add_greedily, greedy_order, sample_size
from mqsrun.errors import InputError

MAX_LIMITED_PAIRS = 10_000_000

# Shares of the budget, in the order of their use. The weighting search then has the rest.
_FIRST_SEARCH_SHARE, _BITSET_SHARE, _CP_SAT_SHARE, _SWAP_SHARE = 0.05, 0.03, 0.15, 0.5
_FIRST_PARTIAL_SHARE, _PARTIAL_PROOF_SHARE = 0.02, 0.4
_FEW_COLUMNS, _PROOF_FACTOR = 100, 4  # with so few columns, proofs get this many times more
_SPARSE = 3  # clauses are sparse if a cover has fewer columns than this for each disjoint one
_SWAP_SECONDS = 0.002  # between two halvings of the weights
_ROUNDS_PER_RESTART = 50  # from random columns, as some minima are too deep for the weights
_CELLS_PER_ROUND = 2**25  # pairs × columns that are read to find short clauses
_LITERALS_PER_ROUND = 40_000
_MAX_CLAUSE_LENGTH = 200  # longer clauses give no better bound than entropy does
_MAX_CELLS_FOR_PARTIAL_PROOF = 200_000  # pairs × columns, as CP-SAT gets every pair


class Multicover:
    """Starts with a greedy cover, which is always completed, whatever the budget.

    A pair that the whole table separates fewer times than the redundancy is `limited`. It must
    be separated as often as it can be, which may be never. Pairs that the scanner waives stay so.
    """

    def __init__(self, scanner: Scanner, costs: np.ndarray, required: Sequence[int]) -> None:
        self._table, self._scanner, self._costs = scanner.table, scanner, costs
        greedy, limited = _greedy_cover(scanner, costs, required)
        separated = scanner.separated(greedy, limited.first, limited.second)
        self.limited = CountedPairs(limited.first, limited.second, separated.sum(axis=0))
        scanner.lower_demands(*self.limited)
        forced = np.array(greedy, dtype=int)[separated.any(axis=1)].tolist()
        self._required = sorted({*required, *forced})
        bound = max(int(costs[self._required].sum()), self._entropy_bound())
        self.cover = LazyCover(
            self._unseparated, self._first_clauses(greedy), costs, greedy, bound, scanner.budget
        )

    def minimise(self) -> None:
        """Improve `cover` until it is proved or the search ends. It is valid at every moment."""
        cover, budget = self.cover, self._scanner.budget
        search = WeightingSearch(self._scanner, cover.best, self._costs, self._required)
        with budget.limited_to(_FIRST_SEARCH_SHARE):
            self._search(search)
        if cover.is_open() and sizes(cover.clauses.words[0]) <= _MAX_CLAUSE_LENGTH:
            factor = _PROOF_FACTOR if self._table.n_columns <= _FEW_COLUMNS else 1
            if self._scanner.redundancy > 1 or self._costs.max() > 1 or self._required:
                self._prove(self._cp_sat(), factor * _CP_SAT_SHARE)
            else:
                self._prove_plain(factor)
        search.chosen = list(cover.best)
        self._search(search)

    def _prove_plain(self, factor: int) -> None:
        """Every column costs 1, and one separation is enough."""
        cover, bitset = self.cover, BitsetSolver()
        self._prove(bitset, factor * _BITSET_SHARE)
        if cover.is_open() and _SPARSE * cover.clauses.count_disjoint() > cover.cost:
            self._prove(self._cp_sat(), factor * _CP_SAT_SHARE)
            self._swap()
        elif cover.bound == cover.cost - 1:  # on dense clauses, CP-SAT would get no further
            self._prove(bitset, _CP_SAT_SHARE)

    def _unseparated(self, columns: Sequence[int], limit: int, budget: Budget) -> Clauses:
        scan = self._scanner.scan(columns, sample_size(self._scanner, _CELLS_PER_ROUND))
        separates = self._table.separates(scan.first, scan.second)
        budget.charge(separates.size)
        lengths = np.count_nonzero(separates, axis=1)
        shortest = np.argsort(lengths, kind="stable")[:limit]
        n_kept = 1 + np.searchsorted(lengths[shortest].cumsum(), _LITERALS_PER_ROUND)
        return Clauses(pack(separates[shortest[:n_kept]]), self._table.n_columns)

    def _search(self, search: WeightingSearch) -> None:
        while self.cover.is_open():
            self._report("Searching")
            if (found := search.find_cheaper(self.cover.cost)) is None:
                return
            self.cover.best = found

    def _cp_sat(self) -> ExactSolver:
        from mqsrun.cover.cp_sat import cheapest_columns

        return partial(cheapest_columns, (self._costs, self._scanner.redundancy, self._required))

    def _prove(self, solver: ExactSolver, share: float) -> None:
        with self._scanner.budget.limited_to(share):
            while self.cover.is_open():
                self._report("Raising the lower bound")
                self.cover.advance(solver)

    def _swap(self) -> None:
        """Where a few hard pairs decide, a search on their clauses alone makes many more moves."""
        cover, rng, n_rounds = self.cover, np.random.default_rng(0), 0
        with self._scanner.budget.limited_to(_SWAP_SHARE):
            while cover.may_swap():
                self._report("Searching")
                cover.swap(_SWAP_SECONDS)
                cover.swaps.halve_weights()
                if (n_rounds := n_rounds + 1) % _ROUNDS_PER_RESTART == 0:
                    start = rng.choice(cover.clauses.n_columns, len(cover.best), replace=False)
                    cover.swaps = SwapSearch(start.tolist())

    def _report(self, activity: str) -> None:
        message = f"{activity}; best so far: {len(self.cover.best):,} columns"
        if self._costs.max() == 1:
            message += f", and at least {self.cover.bound:,} are needed"
        progress.update(message)

    def _first_clauses(self, greedy: list[int]) -> Clauses:
        """The pairs that the first greedy columns leave are the hardest to separate."""
        limit = sample_size(self._scanner, _CELLS_PER_ROUND)

        def leaves_few(size: int) -> bool:
            return self._scanner.scan(greedy[:size], limit).is_complete

        size = bisect_left(range(len(greedy) - 1), True, key=leaves_few)
        return self._unseparated(greedy[:size], FIRST_CLAUSES, self._scanner.budget)

    def _entropy_bound(self) -> int:
        """N rows that all need separating take columns with log2(N) bits of entropy in all.

        That stays true when any `redundancy - 1` columns of the cover are taken away.
        """
        rows = self._separable_rows()
        if len(rows) < 2:
            return 0
        entropies = self._table.entropies(rows)
        order = np.argsort(-entropies / self._costs, kind="stable")
        bits, costs = (np.r_[0, values[order].cumsum()] for values in (entropies, self._costs))
        least = np.interp(np.log2(len(rows)) - 1e-6, bits, costs)  # a fractional knapsack
        return int(np.ceil(least)) + (self._scanner.redundancy - 1) * int(self._costs.min())

    def _separable_rows(self) -> np.ndarray:
        """At most one row of each class, with no limited or waived pair among them."""
        first, second, _ = self._scanner.lowered
        is_kept = np.diff(self._scanner.y, prepend=-1) != 0
        among_kept = is_kept[first] & is_kept[second]
        first, second = first[among_kept], second[among_kept]
        n_pairs = np.bincount(np.r_[first, second], minlength=len(is_kept))
        is_kept[np.where(n_pairs[first] > n_pairs[second], first, second)] = False
        return np.flatnonzero(is_kept)


class PartialCover:
    """At most `size` columns that leave the fewest pairs unmet, and then cost least.

    `best` is valid at every moment, and `is_proved` says that no other set is better.
    """

    def __init__(
        self, scanner: Scanner, costs: np.ndarray, required: Sequence[int], size: int
    ) -> None:
        self._table, self._scanner, self._costs = scanner.table, scanner, costs
        self._required, self._size = required, size
        self.best = greedy_order(scanner, required, range(self._table.n_columns), size)
        self._score = scanner.count_unmet(self.best), int(costs[self.best].sum())
        self.is_proved = len(required) == size

    def optimise(self) -> None:
        budget, no_costs = self._scanner.budget, np.ones_like(self._costs)
        search = WeightingSearch(self._scanner, self.best, no_costs, self._required)
        with budget.limited_to(_FIRST_PARTIAL_SHARE):
            self._search(search)
        with budget.limited_to(_PARTIAL_PROOF_SHARE):
            self._prove()
        self._search(search)

    def offer(self, columns: Sequence[int]) -> None:
        self._keep_if_better(columns, self._scanner.count_unmet(columns))

    def _search(self, search: WeightingSearch) -> None:
        while not self.is_proved and self._scanner.budget.lasts():
            scan = search.scan()
            self._keep_if_better(search.chosen, scan.n_unmet)
            progress.update(f"Searching; the best panel so far leaves {self._score[0]:,} pairs")
            # While nothing is unmet, there is no room: the search then tries with fewer columns.
            room = self._size - len(search.chosen) if scan.n_unmet else 0
            if not search.move(scan, room):
                return

    def _prove(self) -> None:
        scanner = self._scanner
        pairs = scanner.scan([], _MAX_CELLS_FOR_PARTIAL_PROOF // self._table.n_columns)
        if self.is_proved or not pairs.is_complete or not scanner.budget.lasts():
            return
        from mqsrun.cover.cp_sat import maximise_coverage

        progress.update("Looking for a proof")
        found, is_proved = maximise_coverage(
            (self._costs, scanner.redundancy, self._required),
            self._table.separates(pairs.first, pairs.second),
            scanner.copies[pairs.first] * scanner.copies[pairs.second],
            self._size,
            scanner.budget,
        )
        if found is not None:
            self.offer(found)
        self.is_proved = is_proved

    def _keep_if_better(self, columns: Sequence[int], n_unmet: int) -> None:
        if (score := (n_unmet, int(self._costs[list(columns)].sum()))) < self._score:
            self.best, self._score = list(columns), score


def _greedy_cover(
    scanner: Scanner, costs: np.ndarray, required: Sequence[int]
) -> tuple[list[int], Scan]:
    """A cover, and the limited pairs: those that no further column separates."""
    chosen, limit = list(required), sample_size(scanner)
    while True:
        progress.update(f"Building a first panel: {len(chosen):,} columns so far")
        scan = scanner.scan(chosen, limit)
        if add_greedily(scanner, chosen, costs, scan):
            continue
        if scan.is_complete:
            return chosen, scan
        if limit == MAX_LIMITED_PAIRS:
            raise InputError(
                f"the columns are too few for this table: more than {limit:,} pairs of rows of "
                "different class cannot be separated often enough. Add columns or merge classes"
            )
        limit = min(8 * limit, MAX_LIMITED_PAIRS)

"""Maximum coverage: at most so many columns that leave the fewest pairs unmet, then cost least."""

from collections.abc import Sequence

import numpy as np

from mqsrun import progress
from mqsrun.cover.lazy import require_or_tools
from mqsrun.cover.multicover import WholeTable
from mqsrun.cover.scan import Scanner
from mqsrun.cover.weighting import WeightingSearch, greedy_order

_MAX_CELLS_FOR_PROOF = 200_000  # pairs × columns, as CP-SAT gets every pair
_FIRST_SEARCH_SHARE, _PROOF_SHARE = 0.02, 0.4


class PartialCover:
    """`best` is valid at every moment, and `is_proved` says that no other set is better."""

    def __init__(
        self,
        scanner: Scanner[WholeTable],
        costs: np.ndarray,
        required: Sequence[int],
        size: int,
    ) -> None:
        self._table, self._scanner, self._costs = scanner.table, scanner, costs
        self._required, self._size = required, size
        self.best = greedy_order(scanner, required, range(self._table.n_columns), size)
        self._score = self._score_of(self.best)
        self.is_proved = len(required) == size

    def optimise(self) -> None:
        budget = self._scanner.budget
        search = WeightingSearch(
            self._scanner, self.best, np.ones_like(self._costs), self._required
        )
        with budget.limited_to(_FIRST_SEARCH_SHARE):
            self._search(search)
        with budget.limited_to(_PROOF_SHARE):
            self._prove()
        self._search(search)

    def offer(self, columns: Sequence[int]) -> None:
        self._keep_if_better(columns, self._score_of(columns))

    def _search(self, search: WeightingSearch) -> None:
        while not self.is_proved and self._scanner.budget.lasts():
            scan = search.scan()
            self._keep_if_better(search.chosen, (scan.n_unmet, self._cost(search.chosen)))
            progress.update(f"Searching; the best panel so far leaves {self._score[0]:,} pairs")
            # While nothing is unmet, there is no room: the search then tries with fewer columns.
            room = self._size - len(search.chosen) if scan.n_unmet else 0
            if not search.move(scan, room):
                return

    def _prove(self) -> None:
        scanner = self._scanner
        pairs = scanner.scan([], _MAX_CELLS_FOR_PROOF // self._table.n_columns)
        if self.is_proved or not pairs.is_complete or not scanner.budget.lasts():
            return
        require_or_tools()
        from mqsrun.cover.cp_sat import maximise_coverage

        progress.update("Looking for a proof")
        found, is_proved = maximise_coverage(
            self._table.separates(pairs.first, pairs.second),
            scanner.copies[pairs.first] * scanner.copies[pairs.second],
            scanner.redundancy,
            self._costs,
            self._required,
            self._size,
            scanner.budget,
        )
        if found is not None:
            self.offer(found)
        self.is_proved = is_proved

    def _keep_if_better(self, columns: Sequence[int], score: tuple[int, int]) -> None:
        if score < self._score:
            self.best, self._score = list(columns), score

    def _score_of(self, columns: Sequence[int]) -> tuple[int, int]:
        return self._scanner.count_unmet(columns), self._cost(columns)

    def _cost(self, columns: Sequence[int]) -> int:
        return int(self._costs[list(columns)].sum())

"""Greedy choice and a weighting local search, over all the columns and all the pairs of a table.

The search holds a set that is cheaper than the best cover. It drops the column whose loss weighs
least and adds the one that gains most. A pair gains weight for as long as it is unmet, which
drives the search out of local minima.
"""

from collections.abc import Sequence

import numpy as np

from mqsrun.cover.budget import Patience
from mqsrun.cover.scan import Scan, Scanner

_WEIGHT_SLOTS = 1_048_573  # pairs share slots in a large table, which does little harm
_WEIGHT_STEP = 0.125  # a pair starts at 1, and gains this in each move that leaves it unmet
_MAX_CRITICAL_PAIRS = 20_000
_STEPS_PER_MOVE = 150_000  # of the interpreter
_MIN_PAIRS, _MAX_PAIRS = 512, 2**17
_CELLS_PER_GREEDY_STEP, _CELLS_PER_SEARCH_STEP = 2**28, 2**22  # pairs × columns


def sample_size(scanner: Scanner, cells: int = _CELLS_PER_GREEDY_STEP) -> int:
    """How many pairs may be rated against every column."""
    if scanner.budget.timed_out:  # then only a valid answer is wanted, and quickly
        return _MIN_PAIRS
    return min(max(cells // scanner.table.n_columns, _MIN_PAIRS), _MAX_PAIRS)


def add_greedily(scanner: Scanner, chosen: list[int], costs: np.ndarray, scan: Scan) -> bool:
    """Add columns for the pairs of `scan`, by most pairs for the cost. False if none helps."""
    first, second, size = scan.first, scan.second, len(chosen)
    # What is left of a sample soon says too little about the other pairs.
    enough = 0 if scan.is_complete else len(first) // 2
    while len(first) > enough:
        gains = _gains(scanner, first, second) / costs
        gains[chosen] = 0
        if not gains.any():
            break
        chosen.append(int(gains.argmax()))
        left = ~scanner.separated(chosen[-1:], first, second)[0]
        first, second = first[left], second[left]
    return len(chosen) > size


def greedy_order(
    scanner: Scanner, start: Sequence[int], options: Sequence[int], size: int
) -> list[int]:
    """Extend `start` to `size` columns, each time by the option that helps most unmet pairs.

    It stops early when no option helps.
    """
    chosen, is_option = list(start), np.isin(np.arange(scanner.table.n_columns), options)
    while len(chosen) < size:
        scan = scanner.scan(chosen, sample_size(scanner))
        is_option[chosen] = False
        gains = _gains(scanner, scan.first, scan.second) * is_option
        if not gains.any():
            break
        chosen.append(int(gains.argmax()))
    return chosen


def _gains(scanner: Scanner, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    weights = scanner.copies[first] * scanner.copies[second]
    return scanner.table.gains(first, second, weights, scanner.budget)


class WeightingSearch:
    """Changes `chosen` one column at a time. The `required` columns stay in it."""

    def __init__(
        self, scanner: Scanner, start: Sequence[int], costs: np.ndarray, required: Sequence[int]
    ) -> None:
        self.chosen = list(start)
        self._scanner, self._costs, self._required = scanner, costs, set(required)
        self._cheapest = int(costs.min())
        self._value = (1 / costs).astype(np.float32)
        self._weights = np.ones(_WEIGHT_SLOTS, dtype=np.float32)
        self._n_pairs = sample_size(scanner, _CELLS_PER_SEARCH_STEP)
        self._copies = scanner.copies.astype(np.float32)
        self._added = -1
        self._rng = np.random.default_rng(0)

    def find_cheaper(self, cost: int) -> list[int] | None:
        """Search for a cover that costs less than `cost`, until that stalls."""
        patience = Patience(self._scanner.budget)
        while patience.lasts():
            scan = self.scan()
            room = cost - 1 - int(self._costs[self.chosen].sum())
            if room >= 0 and scan.n_unmet == 0:
                return list(self.chosen)
            if room >= 0:
                patience.note(int(np.count_nonzero(scan.is_unmet)))
            if not self.move(scan, room):
                break
        return None

    def scan(self) -> Scan:
        return self._scanner.scan(self.chosen, _MAX_CRITICAL_PAIRS, critical=True)

    def move(self, scan: Scan, room: int) -> bool:
        """Drop a column unless there is `room` in the cost, and add one if there is room then.

        Return whether anything could be changed.
        """
        first, second, is_unmet = scan.first, scan.second, scan.is_unmet
        slots = (first * len(self._scanner.y) + second) % _WEIGHT_SLOTS
        self._weights[slots[is_unmet]] += _WEIGHT_STEP
        weights = self._weights[slots] * self._copies[first] * self._copies[second]
        wanted, barred = is_unmet, list(self.chosen)
        if room < self._cheapest:
            separated = self._scanner.separated(self.chosen, first, second)
            index = self._least_needed(np.einsum("cp,p->c", separated, weights))
            if index is None:
                return False
            room += int(self._costs[self.chosen.pop(index)])
            wanted = is_unmet | separated[index]
        if room >= self._cheapest and scan.n_unmet:
            pairs = np.flatnonzero(wanted)
            pairs = pairs[:: 1 + len(pairs) // self._n_pairs]
            if len(pairs):
                self._add(first[pairs], second[pairs], weights[pairs], barred)
            else:  # the sample has missed the few unmet pairs
                unmet = self._scanner.scan(self.chosen, self._n_pairs)
                self._add(unmet.first, unmet.second, np.ones(len(unmet.first)), barred)
        self._scanner.budget.charge(_STEPS_PER_MOVE + 2 * len(self._costs))
        return True

    def _least_needed(self, losses: np.ndarray) -> int | None:
        """The index in `chosen` of the column to drop. The one just added is the last resort."""
        for_cost = (losses * self._value[self.chosen]).tolist()
        options = [
            (column == self._added, for_cost[index], index)
            for index, column in enumerate(self.chosen)
            if column not in self._required
        ]
        return min(options)[-1] if options else None

    def _add(
        self, first: np.ndarray, second: np.ndarray, weights: np.ndarray, barred: list[int]
    ) -> None:
        """Add the column that separates the most weight for its cost; a random one in a tie."""
        gains = self._scanner.table.gains(first, second, weights, self._scanner.budget)
        gains *= self._value
        gains[barred] = 0
        if (best := gains.max()) > 0:
            options = np.flatnonzero(gains == best)
            self._added = int(options[self._rng.integers(len(options))])
            self.chosen.append(self._added)

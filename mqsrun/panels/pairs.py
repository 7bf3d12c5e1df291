"""The pairs of rows that a user is told of: finding near-duplicates, and naming any pairs."""

from collections.abc import Sequence

import numpy as np

from mqsrun.cover.multicover import MAX_LIMITED_PAIRS
from mqsrun.cover.scan import NO_PAIRS, CountedPairs
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.panels.table import ReducedTable

# Without a tolerance, near-duplicates are only a report, which must not hold up the panel.
_COLUMNS_PER_DIFFERENCE = 100
_MAX_ROWS_FOR_REPORT, _MAX_PAIRS_FOR_REPORT = 10_000, 100_000

NamePairs = tuple[tuple[str, str], ...]


def near_duplicates(reduced: ReducedTable, tolerance: int | None) -> tuple[int, CountedPairs]:
    """The most differences that make a near-duplicate, and the separable pairs within that."""
    n_columns = len(reduced.equivalents)
    if tolerance is None:
        most = n_columns // _COLUMNS_PER_DIFFERENCE if len(reduced.y) <= _MAX_ROWS_FOR_REPORT else 0
        pairs = reduced.close_pairs(most, _MAX_PAIRS_FOR_REPORT) if most else None
        return (0, NO_PAIRS) if pairs is None else (most, pairs)
    most = min(tolerance, n_columns)
    pairs = reduced.close_pairs(most, MAX_LIMITED_PAIRS) if most else NO_PAIRS
    if pairs is None:
        raise InputError(
            f"{option('tolerance')} would waive more than {MAX_LIMITED_PAIRS:,} pairs of rows, "
            "which is the limit; lower it"
        )
    return tolerance, pairs


class PairNames:
    """Names pairs of rows by their classes, and each pair of classes once."""

    def __init__(self, y: np.ndarray, names: Sequence[str]) -> None:
        self._y, self._names = y, names

    def of(self, first: np.ndarray, second: np.ndarray) -> NamePairs:
        return self.closest_first(CountedPairs(first, second, np.zeros_like(first)))[0]

    def closest_first(self, pairs: CountedPairs) -> tuple[NamePairs, tuple[int, ...]]:
        """The pairs of classes, and the count of each one's closest two rows."""
        one, other = self._y[pairs.first], self._y[pairs.second]
        order = np.lexsort((other, one, pairs.counts))
        firsts = np.unique((one * len(self._names) + other)[order], return_index=True)[1]
        kept = order[np.sort(firsts)]
        classes = zip(one[kept].tolist(), other[kept].tolist(), strict=True)
        named = tuple((self._names[a], self._names[b]) for a, b in classes)
        return named, tuple(pairs.counts[kept].tolist())

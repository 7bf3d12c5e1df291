"""Tables and queries as the kernels of `mqs-plus` see them: ranks, and ranges of ranks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mqsrun.learners.tables import FEW_VALUES, domain
from mqsrun.trees.questions import AtMost, Equals, Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Schema


@dataclass(frozen=True, eq=False)
class RankedTable:
    """Each cell as its rank in its column, from 1; a missing cell is 0.

    A query is then a triple (column, low, high) that asks whether `low <= rank <= high`.
    """

    schema: Schema
    values: list[np.ndarray]  # each column's codes, ascending
    ranks: np.ndarray  # columns × rows
    equality_chance: np.ndarray  # that a query drawn for the column is `=` and not `<=`

    @classmethod
    def of(cls, sample: Sample) -> Self:
        values = [domain(codes) for codes in sample.X.T]
        ranks = np.empty(sample.X.T.shape, dtype=np.int32)
        chances = np.empty(len(values))
        for place, codes in enumerate(sample.X.T):
            ranks[place] = np.where(np.isnan(codes), 0, np.searchsorted(values[place], codes) + 1)
            chances[place] = _equality_chance(sample.schema[place].kind, len(values[place]))
        return cls(sample.schema, values, ranks, chances)

    def query(self, column: int, low: int, high: int) -> Query:
        """The same query, put to the table's own codes."""
        if high == 0:
            return Equals(column, None)
        value = float(self.values[column][high - 1])
        if low == high:
            return Equals(column, value)
        if self.schema[column].kind != "numeric":
            return AtMost(column, value)
        above = float(self.values[column][high])
        return AtMost(column, _between(value, above))


def _equality_chance(kind: str, n_values: int) -> float:
    if kind == "nominal":
        return 1.0
    # A few numbers may be mere labels. Of two values, `=` would ask the same as `<=`.
    return 0.25 if 2 < n_values <= FEW_VALUES else 0.0


def _between(below: float, above: float) -> float:
    """The midpoint, without the binary noise that would make it hard to read."""
    middle = float(f"{below / 2 + above / 2:.15g}")
    return middle if below <= middle < above else below

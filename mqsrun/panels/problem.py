"""A user's table as a cover problem: its distinct rows and columns, and their costs."""

import math
import warnings
from collections.abc import Collection, Mapping
from decimal import Decimal

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError, InputWarning
from mqsrun.grouping import first_rows, group_rows
from mqsrun.panels import markers
from mqsrun.panels.table import MarkerTable
from mqsrun.phrases import listed

MAX_ROWS = 100_000  # distinct ones; every pair of them is compared, 64 pairs at a time

_COST_DIGITS = 9  # of the highest cost


class Problem:
    """The engine's columns are indices into `names`, and its rows are indices into `rows`.

    Of equivalent columns, which separate the same rows, only `n_copies` of the cheapest are
    kept, beside those that are `named`.
    """

    def __init__(
        self,
        cells: Mapping[str, np.ndarray],
        y: np.ndarray,
        costs: Mapping[str, float],
        named: Collection[str],
        n_copies: int,
    ) -> None:
        groups: dict[tuple[str, bytes], list[str]] = {}
        for name in sorted(cells, key=costs.__getitem__):
            groups.setdefault((cells[name].dtype.str, cells[name].tobytes()), []).append(name)
        self.equivalents = {name: group for group in groups.values() for name in group}
        kept = {*named, *(name for group in groups.values() for name in group[:n_copies])}
        self.names = sorted(filter(kept.__contains__, cells), key=lambda n: cells[n].dtype.str)
        self.cost_unit, self.costs = _whole_costs([costs[name] for name in self.names])

        columns = [cells[name] for name in self.names]
        keys = (column if column.ndim == 1 else column[:, 0] for column in columns)
        equal_rows = group_rows([y, *keys], len(y))
        firsts = first_rows(equal_rows)
        if len(firsts) > MAX_ROWS:
            raise InputError(
                f"the table has {len(firsts):,} different rows, and the limit for a panel is "
                f"{MAX_ROWS:,}"
            )
        by_class = np.argsort(y[firsts], kind="stable")
        self.rows, self.copies = firsts[by_class], np.bincount(equal_rows)[by_class]
        self.y = y[self.rows]
        self.table = MarkerTable(columns, self.rows)

    def indices(self, names: Collection[str]) -> list[int]:
        index_of = {name: index for index, name in enumerate(self.names)}
        return [index_of[name] for name in names]


def encode_columns(
    X: pd.DataFrame, either: str | None, min_difference: float | Mapping[str, float] | None
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """Each column's cells, and the least difference of each column that has one."""
    cells, differences, codes_of_numbers = {}, {}, []
    for index, (name, column) in enumerate(X.items()):
        progress.update(f"Encoding column {index + 1:,} of {X.shape[1]:,}")
        codes, values = markers.factorize(column)
        if isinstance(min_difference, Mapping):
            difference = min_difference.get(name)
        else:
            difference = min_difference if markers.is_continuous(values) else None
        cells[name] = markers.encode(name, codes, values, either, difference)
        if difference is not None:
            differences[name] = difference
        elif values.dtype.kind in "iuf" and len(values) > 1:
            codes_of_numbers.append(name)
    if isinstance(min_difference, float) and (codes_of_numbers or not differences):
        message = f"The least difference applies to {listed(differences, 5) or 'no column'}."
        if codes_of_numbers:
            message += (
                f" The few whole numbers in {listed(codes_of_numbers, 5)} are read as codes. If "
                f"they are measurements, give {option('min_difference')} for each column by name"
            )
        warnings.warn(message, InputWarning, stacklevel=3)
    return cells, differences


def _whole_costs(costs: list[float]) -> tuple[Decimal, np.ndarray]:
    """The largest unit that divides all the costs, and the costs in that unit."""
    unit = Decimal(10) ** (math.floor(math.log10(max(costs))) + 1 - _COST_DIGITS)
    if min(costs) < unit:
        raise InputError(f"the costs {min(costs):g} and {max(costs):g} are too far apart")
    whole = np.rint(np.array(costs) / float(unit)).astype(np.int64)
    divisor = int(np.gcd.reduce(whole))
    return unit * divisor, whole // divisor

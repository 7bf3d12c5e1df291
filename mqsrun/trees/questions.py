"""What an inner node can ask about one column. Each question sorts codes into its branches.

Prediction, pruning and importances need only `column`, `n_branches` and `branch`. Once a new kind
is in `Question`, mypy points to where it needs its words, its route and its JSON.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

YES, NO = 0, 1  # the branches of a two-way question
UNDECIDED = -1  # no branch fits the value; the tree then does without it


@dataclass(frozen=True)
class Equals:
    """`x = value`, or `x is missing` when the value is None."""

    column: int
    value: float | None

    n_branches = 2

    def branch(self, codes: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(codes) if self.value is None else codes == self.value, YES, NO)


@dataclass(frozen=True)
class AtMost:
    """`x <= value`. Missing and unseen values take the branch `missing`."""

    column: int
    value: float
    missing: int = YES

    n_branches = 2

    def branch(self, codes: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(codes), np.where(codes <= self.value, YES, NO), self.missing)


@dataclass(frozen=True)
class OneOf:
    """`x in {a, b}`, of a column of categories. Missing and unseen values take branch `missing`."""

    column: int
    values: tuple[float, ...]
    missing: int = NO

    n_branches = 2

    def branch(self, codes: np.ndarray) -> np.ndarray:
        is_among = np.isin(codes, self.values)
        return np.where(np.isfinite(codes), np.where(is_among, YES, NO), self.missing)


@dataclass(frozen=True)
class Multiway:
    """A branch for each group of values; None in a group stands for a missing value."""

    column: int
    groups: tuple[tuple[float | None, ...], ...]

    @property
    def n_branches(self) -> int:
        return len(self.groups)

    def branch(self, codes: np.ndarray) -> np.ndarray:
        values, branches = self._lookup
        places = values.searchsorted(codes)
        return np.where((values[places] == codes) | np.isnan(codes), branches[places], UNDECIDED)

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, np.ndarray]:
        """The values in order, with NaN last as NumPy sorts it, and the branch of each."""
        branch_of = {value: index for index, group in enumerate(self.groups) for value in group}
        known = sorted(value for value in branch_of if value is not None)
        branches = [branch_of.get(value, UNDECIDED) for value in (*known, None)]
        return np.array([*known, math.nan]), np.array(branches)


Query = Equals | AtMost  # the yes-or-no questions that a query set holds
Question = Equals | AtMost | OneOf | Multiway


def as_interval(question: Question | None) -> tuple[int, float, float, int, int] | None:
    """The column, the lowest and highest code for yes, and the branches if missing and unseen."""
    if question is None:  # in a leaf
        return 0, math.inf, -math.inf, UNDECIDED, UNDECIDED
    if isinstance(question, AtMost):
        return question.column, -math.inf, question.value, question.missing, question.missing
    if not isinstance(question, Equals):
        return None
    if question.value is None:
        return question.column, math.inf, -math.inf, YES, NO
    return question.column, question.value, question.value, NO, NO


def midpoint(low: float, high: float, digits: int = 17) -> float:
    """A threshold halfway between two values, with `low <= threshold < high`.

    It is rounded to `digits` significant digits; 17 keep every floating-point number as it is.
    """
    middle = float(f"{low / 2 + high / 2:.{digits}g}")  # halving first cannot overflow
    return middle if low <= middle < high else float(low)

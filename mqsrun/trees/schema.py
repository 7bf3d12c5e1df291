"""A table's columns, and the numbers that stand for their values inside a tree."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Literal, Self

import numpy as np
import pandas as pd

from mqsrun.errors import InputError

MISSING = np.nan
UNSEEN = np.inf  # a category that the column did not have when the tree was learned

_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal"}
_TRUTH_VALUES = (("False", "True"), ("0", "1"))  # a column of either kind takes the other too


def as_text(value: object) -> str:
    """A category's name. 1.0 is named as 1 is, since pandas turns one into the other at will."""
    if isinstance(value, float | np.floating) and value.is_integer() and -1e15 < value < 1e15:
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Column:
    """A number is its own code; a category's code is its index in `values`."""

    name: str
    kind: Literal["nominal", "ordered", "numeric"]
    values: tuple[str, ...] = ()
    has_missing: bool = False

    @classmethod
    def of(cls, name: str, cells: pd.Series) -> Self:
        """Numbers are numeric, a pandas categorical keeps its order, all else is nominal."""
        has_missing = bool(pd.isna(cells.array).any())
        if isinstance(cells.dtype, pd.CategoricalDtype):
            values = tuple(dict.fromkeys(map(as_text, cells.dtype.categories.tolist())))
            return cls(name, "ordered" if cells.dtype.ordered else "nominal", values, has_missing)
        if pd.api.types.infer_dtype(cells) in _NUMBER_TYPES:
            return cls(name, "numeric", (), has_missing)
        values = tuple(sorted(set(map(as_text, cells.dropna().tolist()))))
        return cls(name, "nominal", values, has_missing)

    def encode(self, cells: pd.Series) -> np.ndarray:
        return self._numbers(cells) if self.kind == "numeric" else self._codes(cells)

    def code_of(self, value: str | float) -> float:
        """The code of one value, which the column must have if it holds categories."""
        if self.kind == "numeric":
            try:
                return float(value)
            except ValueError:
                raise InputError(f"column {self.name!r} holds numbers, not {value!r}") from None
        if as_text(value) not in self._code_of_category:
            raise InputError(f"column {self.name!r} has no value {value!r}")
        return self._code_of_category[as_text(value)]

    def decode(self, code: float | None) -> str | float | None:
        """The user's own value for a code; None if it is missing."""
        if code is None or np.isnan(code):
            return None
        return float(code) if self.kind == "numeric" else self.values[int(code)]

    @cached_property
    def _code_of_category(self) -> dict[str, float]:
        codes = {value: float(code) for code, value in enumerate(self.values)}
        for ours, theirs in permutations(_TRUTH_VALUES):
            if codes.keys() == set(ours):
                return codes | dict(zip(theirs, map(codes.__getitem__, ours), strict=True))
        return codes

    def _numbers(self, cells: pd.Series) -> np.ndarray:
        try:
            numbers = cells.to_numpy(dtype=float, na_value=MISSING)
        except (TypeError, ValueError) as error:
            raise InputError(f"column {self.name!r} must hold numbers: {error}") from error
        if np.isinf(numbers).any():
            raise InputError(f"column {self.name!r} contains infinity")
        return numbers

    def _codes(self, cells: pd.Series) -> np.ndarray:
        if isinstance(cells.dtype, pd.CategoricalDtype):
            indices, found = cells.array.codes, cells.dtype.categories
        else:
            indices, found = pd.factorize(cells.map(as_text, na_action="ignore"))
        codes = [self._code_of_category.get(as_text(value), UNSEEN) for value in found.tolist()]
        return np.array([*codes, MISSING])[indices]  # pandas gives a missing cell the index -1


Schema = tuple[Column, ...]


def infer_schema(table: pd.DataFrame) -> Schema:
    return tuple(Column.of(str(name), cells) for name, cells in table.items())


def encode(schema: Schema, table: pd.DataFrame) -> np.ndarray:
    """The table as a matrix of codes. Its columns stand in the schema's order."""
    codes = np.empty(table.shape)
    for index, (column, (_, cells)) in enumerate(zip(schema, table.items(), strict=True)):
        codes[:, index] = column.encode(cells)
    return codes

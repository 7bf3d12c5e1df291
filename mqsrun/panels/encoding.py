"""From a table's cells to states: which two cells of a column differ.

A column is encoded in one of two forms. In a set of states, each state is a bit. In a range, a
cell has a first and a last rank. Two cells differ if they do not overlap, and a missing cell
overlaps everything.
"""

from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.panels.options import MinDifference
from mqsrun.schema.cells import Cells
from mqsrun.trees.schema import as_text

MAX_WHOLE_NUMBERS = 12  # a column with more is taken for a measurement
MAX_OVERLAPPING_STATES = 64
_MAX_VALUES_TIMES_ROWS = 400_000_000  # the engine holds a bit for each value and row
_MISSING_RANGE = (-1, np.iinfo(np.int32).max)

Arrays = Mapping[str, Any]  # a table's columns, without the slow Series around each


class Encoded(NamedTuple):
    cells: np.ndarray  # sets, with one number for each row, or ranges, with two
    values: np.ndarray  # the distinct ones
    counts: np.ndarray  # the rows that have each value
    difference: float | None  # the least that separates two numbers, if they are measurements


def arrays_of(X: pd.DataFrame) -> dict[str, Any]:
    return {str(name): column.values for name, column in X.items()}


def factorized(columns: Arrays) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each column's name, each row's code or -1, and the values in order of first appearance."""
    # Thousands of markers share a few dtypes. Those with their categories in another order are
    # equal, so they are known by `id`, which is safe while `columns` holds them.
    known: dict[tuple[int, bytes], tuple[np.ndarray, np.ndarray]] = {}
    for name, array in columns.items():
        if not isinstance(array, pd.Categorical):
            codes, values = pd.factorize(array)
            if not isinstance(values, np.ndarray) or values.dtype.kind not in "iuf":
                values = np.asarray(pd.Index(values).infer_objects())
            yield name, codes, _as_written(values)
            continue
        used = pd.unique(own := array.codes)
        if (key := (id(array.dtype), used.tobytes())) not in known:
            values, used = _as_written(array.categories.to_numpy()), used[used >= 0]
            code_of = np.full(len(values) + 1, -1)
            code_of[used] = np.arange(len(used))
            # Whole numbers that the caller has made categories are names, however many there are.
            values = values.astype(object) if values.dtype.kind in "iu" else values
            known[key] = code_of, values[used]
        yield name, known[key][0].take(own), known[key][1]


def _as_written(values: np.ndarray) -> np.ndarray:
    """float32's 0.1 becomes float64's 0.1, and not 0.10000000149."""
    is_narrow = values.dtype.kind == "f" and values.itemsize < 8
    return values.astype(str).astype(float) if is_narrow else values


def as_cells(columns: Arrays) -> dict[str, Cells]:
    """As text, which is how calls are read."""
    return {
        name: Cells.coded([as_text(value).strip() for value in values], codes)
        for name, codes, values in factorized(columns)
    }


def is_continuous(values: np.ndarray) -> bool:
    is_numeric = values.dtype.kind in "iuf" and not np.isnan(values).any()
    return is_numeric and (len(values) > MAX_WHOLE_NUMBERS or bool((values % 1).any()))


def least_difference(name: str, values: np.ndarray, given: MinDifference | None) -> float | None:
    """One number is for all continuous columns."""
    if isinstance(given, dict):
        return given.get(name)
    return given if given and is_continuous(values) else None


def states_of(value: Hashable, either: str | None) -> frozenset[str]:
    """The states that a cell may have. With `either` as "/", the cell "1/3" has two."""
    text = as_text(value)
    parts = {part.strip() for part in text.split(either)} - {""} if either else None
    return frozenset(parts or {text})


def slashed(texts: list[str] | tuple[str, ...]) -> str | None:
    """A text such as 1/3 that stands beside 1 or 3, and so may well mean either of them."""
    plain = {text for text in texts if "/" not in text}
    return next((text for text in texts if "/" in text and states_of(text, "/") & plain), None)


def reach(numbers: Any, difference: float) -> Any:
    """The least number that differs enough. It allows for rounding, as 0.1 + 0.2 exceeds 0.3."""
    return numbers + difference - 4 * np.spacing(np.abs(numbers) + difference)


def differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For two tables of encoded cells."""
    if one.ndim == 2:
        return one & other == 0
    return (one[..., 1] < other[..., 0]) | (other[..., 1] < one[..., 0])


def encode_columns(
    columns: Arrays, either: str | None, min_difference: MinDifference | None
) -> dict[str, Encoded]:
    encoded = {}
    for name, codes, values in factorized(columns):
        if len(values) * len(codes) > _MAX_VALUES_TIMES_ROWS:
            raise InputError(
                f"column {name!r} has {len(values):,} different values, and the limit for this "
                f"many rows is {_MAX_VALUES_TIMES_ROWS // len(codes):,}. Round it or drop it"
            )
        difference = least_difference(name, values, min_difference)
        if difference is None and is_continuous(values):
            raise InputError(
                f"column {name!r} holds continuous numbers, such as {as_text(values[0])}. State "
                f"the least difference that separates two samples with {option('min_difference')}, "
                f"or drop the column. If the numbers are alleles, use {option(calls='alleles')}; "
                f"if they are other codes, read the file with {option(nominal=[name])}"
            )
        cells = encode(name, values, either, difference).take(codes, axis=0)
        encoded[name] = Encoded(cells, values, np.bincount(codes + 1)[1:], difference)
    if isinstance(min_difference, float) and not any(c.difference for c in encoded.values()):
        numbers = (each.values for each in encoded.values() if each.values.dtype.kind in "iuf")
        if any((np.diff(np.sort(values)) < min_difference).any() for values in numbers):
            raise InputError(
                f"{option('min_difference')} applies to no column, as a few whole numbers are read "
                "as codes. If they are measurements, give it for each column by name"
            )
    return encoded


def encode(name: str, values: np.ndarray, either: str | None, difference: float | None) -> Any:
    """The cell for each value, and then the missing cell."""
    if difference is None:
        if (cells := _state_cells(tuple(values.tolist()), either)) is None:
            raise InputError(
                f"column {name!r} has more than {MAX_OVERLAPPING_STATES} states, which is the "
                f"limit for a column with alternatives such as 1{either}2"
            )
        return cells
    if values.size and values.dtype.kind not in "iuf":
        raise InputError(f"column {name!r} has a least difference, but does not hold only numbers")
    if np.isinf(values := values.astype(float)).any():
        raise InputError(f"column {name!r} contains infinity")
    # A number reaches from its own rank to that of the last number that is too close to it.
    rising = np.sort(values)
    first = np.searchsorted(rising, values)
    last = np.maximum(first, np.searchsorted(rising, reach(values, difference)) - 1)
    return np.vstack([np.column_stack([first, last]), _MISSING_RANGE]).astype(np.int32)


@lru_cache(1024)
def _state_cells(values: tuple[Hashable, ...], either: str | None) -> np.ndarray | None:
    index_of: dict[str, int] = {}
    cells = [
        [index_of.setdefault(state, len(index_of)) for state in sorted(states_of(value, either))]
        for value in values
    ]
    if len(index_of) > 8 and all(len(cell) == 1 for cell in cells):
        return np.array([*(cell * 2 for cell in cells), _MISSING_RANGE], dtype=np.int32)
    if len(index_of) > MAX_OVERLAPPING_STATES:
        return None
    dtype = np.uint8 if len(index_of) <= 8 else np.uint64
    bits = [sum(1 << state for state in cell) for cell in cells]
    return np.array([*bits, np.iinfo(dtype).max], dtype=dtype)

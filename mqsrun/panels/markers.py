"""From a table's cells to states: which two cells of a column differ.

A column is encoded in one of two forms. In a set of states, each state is a bit. In a range, a
cell has a first and a last rank. Two cells differ if they do not overlap, and a missing cell
overlaps everything.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.schema import spelling
from mqsrun.schema.cells import Cells
from mqsrun.trees.schema import as_text

MAX_WHOLE_NUMBERS = 12  # a column with more is taken for a measurement
MAX_OVERLAPPING_STATES = 64
_MAX_VALUES_TIMES_ROWS = 400_000_000  # the engine holds a bit for each value and row
_MISSING_RANGE = (-1, np.iinfo(np.int32).max)


class Tally(NamedTuple):
    """A column's states, and how many rows have each. Measurements have one count and no states."""

    values: tuple[Hashable, ...]
    counts: np.ndarray


def factorized(X: pd.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each column: each row's code or -1, and the values in order of first appearance."""
    # Thousands of markers share a few dtypes. Those with their categories in another order are
    # equal, so they are known by `id`, which is safe while `X` holds them.
    known: dict[tuple[int, bytes], tuple[np.ndarray, np.ndarray]] = {}
    for _, cells in X.items():
        if not isinstance(array := cells.array, pd.Categorical):
            is_plain = isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf"
            codes, values = pd.factorize(cells.to_numpy() if is_plain else cells)  # which is slower
            yield codes, _as_written(values if is_plain else np.asarray(values.infer_objects()))
            continue
        used = pd.unique(own := array.codes)
        if (key := (id(array.dtype), used.tobytes())) not in known:
            values, used = _as_written(array.categories.to_numpy()), used[used >= 0]
            code_of = np.full(len(values) + 1, -1)
            code_of[used] = np.arange(len(used))
            # Whole numbers that the caller has made categories are names, however many there are.
            known[key] = (
                code_of,
                values.astype(object if values.dtype.kind in "iu" else values.dtype)[used],
            )
        yield known[key][0].take(own), known[key][1]


def as_cells(X: pd.DataFrame) -> list[Cells]:
    """Each column's distinct values as text, which is how calls are read."""
    return [Cells.coded([as_text(v).strip() for v in each], codes) for codes, each in factorized(X)]


def respelled(X: pd.DataFrame) -> Iterator[tuple[str, pd.Categorical]]:
    """The columns that spell a value in several ways, with only its commonest spelling.

    The levels of a categorical are declared, so they stay apart.
    """
    texts = X.loc[:, list(map(pd.api.types.is_string_dtype, X.dtypes))]
    for name, (codes, values) in zip(texts.columns, factorized(texts), strict=True):
        cells = Cells.coded(list(map(as_text, values)), codes)
        counts = Counter(cells.counts())
        if merged := spelling.merged([text for text, _ in counts.most_common()]):
            yield name, cells.renamed(merged).categorical()


def _as_written(values: np.ndarray) -> np.ndarray:
    """float32's 0.1 becomes float64's 0.1, and not 0.10000000149."""
    is_narrow = values.dtype.kind == "f" and values.itemsize < 8
    return values.astype(str).astype(float) if is_narrow else values


def is_continuous(values: np.ndarray) -> bool:
    is_numeric = values.dtype.kind in "iuf"
    return is_numeric and (len(values) > MAX_WHOLE_NUMBERS or bool((values % 1).any()))


def states_of(value: Hashable, either: str | None) -> frozenset[str]:
    """The states that a cell may have. With `either` as "/", the cell "1/3" has two."""
    text = as_text(value)
    parts = {part.strip() for part in text.split(either)} - {""} if either else None
    return frozenset(parts or {text})


def reach(numbers: Any, difference: float) -> Any:
    """The least number that differs enough. It allows for rounding, as 0.1 + 0.2 exceeds 0.3."""
    return numbers + difference - 4 * np.spacing(np.abs(numbers) + difference)


def encode_columns(
    X: pd.DataFrame, either: str | None, min_difference: float | Mapping[str, float] | None
) -> tuple[dict[str, np.ndarray], dict[str, float], dict[str, Tally]]:
    """Each column's cells, the least difference of each column that has one, and the tallies."""
    cells, differences, tallies = {}, {}, {}
    for index, (name, (codes, values)) in enumerate(
        zip(X.columns.tolist(), factorized(X), strict=True)
    ):
        progress.update(f"Encoding column {index + 1:,} of {len(X.columns):,}")
        if isinstance(min_difference, Mapping):
            difference = min_difference.get(name)
        else:
            difference = min_difference if is_continuous(values) else None
        cells[name] = _encode(name, codes, values, either, difference)
        counts = np.bincount(codes + 1)[1:]
        if difference is not None:
            differences[name], tallies[name] = difference, Tally((), counts.sum(keepdims=True))
            continue
        tallies[name] = Tally(tuple(values.tolist()), counts)
    if (
        isinstance(min_difference, float)
        and not differences
        and _would_merge(tallies, min_difference)
    ):
        raise InputError(
            f"{option('min_difference')} applies to no column, as a few whole numbers are read as "
            "codes. If they are measurements, give it for each column by name"
        )
    return cells, differences, tallies


def _would_merge(tallies: Mapping[str, Tally], difference: float) -> bool:
    columns = (np.array(tally.values) for tally in tallies.values())
    return any(
        each.dtype.kind in "iuf" and (np.diff(np.sort(each)) < difference).any() for each in columns
    )


def _encode(
    name: str, codes: np.ndarray, values: np.ndarray, either: str | None, difference: float | None
) -> np.ndarray:
    """A factorized column as sets (one number a row) or as ranges (two numbers a row).

    Numbers are compared by `difference`, if there is one.
    """
    if len(values) * len(codes) > _MAX_VALUES_TIMES_ROWS:
        raise InputError(
            f"column {name!r} has {len(values):,} different values, and the limit for this many "
            f"rows is {_MAX_VALUES_TIMES_ROWS // len(codes):,}. Round the column or drop it"
        )
    if difference is not None:
        return _number_ranges(name, values, difference)[codes]
    if is_continuous(values):
        raise InputError(
            f"column {name!r} holds continuous numbers, such as {as_text(values[0])}. State the "
            f"least difference that separates two samples with {option('min_difference')}, or drop "
            f"the column. If the numbers are alleles, use {option(calls='alleles')}; if they are "
            "other codes, use --nominal (in Python, make them text)"
        )
    cells = _state_cells(tuple(values.tolist()), either)
    if cells is None:
        raise InputError(
            f"column {name!r} has more than {MAX_OVERLAPPING_STATES} states, which is the limit "
            f"for a column with alternatives such as 1{either}2"
        )
    return cells.take(codes, axis=0)


def _number_ranges(name: str, values: np.ndarray, difference: float) -> np.ndarray:
    """A number reaches from its own rank to that of the last number that is too close to it."""
    if values.size and values.dtype.kind not in "iuf":
        raise InputError(f"column {name!r} has a least difference, but does not hold only numbers")
    values = values.astype(float)
    if np.isinf(values).any():
        raise InputError(f"column {name!r} contains infinity")
    rising = np.sort(values)
    first = np.searchsorted(rising, values)
    last = np.maximum(first, np.searchsorted(rising, reach(values, difference)) - 1)
    return np.array([*zip(first, last, strict=True), _MISSING_RANGE], dtype=np.int32)


@lru_cache(1024)
def _state_cells(values: tuple[Hashable, ...], either: str | None) -> np.ndarray | None:
    """The cell for each value, and then the missing cell. None if there are too many states."""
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

"""Columns of text, kept small enough for a million rows."""

import unicodedata
from array import array
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Self

import numpy as np
import pandas as pd

from mqsrun.datasets import limits
from mqsrun.errors import InputError

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

_BETWEEN = "\0"  # no reader lets it into a cell
_CELLS_PER_BATCH = 100_000
_FEWEST_ROWS_PER_BATCH = 256


@dataclass(frozen=True)
class Texts:
    """A column's cells: row i holds `values()[places[i]]`.

    The values are packed into one string, so that neither a cell nor a value costs a Python
    object. A value may be listed more than once, since long files are read in batches.
    """

    packed: str
    count: int
    places: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, exact: bool = True) -> Self:
        places, values = pd.factorize(cells)
        packed = _BETWEEN.join(values if exact else map(str.strip, values))
        return cls(packed, len(values), places.astype(np.int32))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        *starts, count = accumulate((part.count for part in parts), initial=0)
        places = [part.places + start for part, start in zip(parts, starts, strict=True)]
        return cls(_BETWEEN.join(part.packed for part in parts), count, np.concatenate(places))

    def values(self) -> list[str]:
        return unicodedata.normalize("NFC", self.packed).split(_BETWEEN)

    def first_values(self, count: int) -> list[str]:
        return self.packed.split(_BETWEEN, count)[:count]

    def is_blank(self) -> bool:
        return not self.packed.strip(_BETWEEN)

    def take(self, rows: np.ndarray) -> Self:
        return self.of(np.array(self.values(), dtype=object)[self.places[rows]])

    def categorical(self, missing: Collection[str] = ()) -> pd.Categorical:
        """Categories sorted as text."""
        values = self.values()
        categories = pd.Index(sorted(set(values).difference(missing)), dtype=str)
        return pd.Categorical.from_codes(categories.get_indexer(values)[self.places], categories)


def among(values: list[str], wanted: Collection[str]) -> np.ndarray:
    """A mask over `values`; np.isin would pad them all to the length of the longest."""
    wanted = set(wanted).intersection(values)
    if not wanted:
        return np.zeros(len(values), bool)
    return np.array([value in wanted for value in values])


def gather(
    source: str, rows: Iterable[Row], width: int, *, exact: bool = False
) -> tuple[tuple[Texts, ...], np.ndarray]:
    """Rows of `width` cells as columns, and each row's line."""
    limits.check(source, width, limits.COLUMNS, "columns")
    rows, size = iter(rows), max(_CELLS_PER_BATCH // width, _FEWEST_ROWS_PER_BATCH)
    parts: list[list[Texts]] = [[] for _ in range(width)]
    lines = array("i")
    while True:
        batch: list[str] = []
        for line, cells in islice(rows, size):
            lines.append(line)
            batch += cells
        if not batch:
            break
        limits.check(source, len(lines), limits.ROWS, "rows")
        limits.check(source, len(lines) * width, limits.CELLS, "cells")
        table = np.array(batch, dtype=object).reshape(-1, width)
        for column, part in enumerate(parts):
            part.append(Texts.of(table[:, column], exact))
    if not lines:
        raise InputError(f"{source}: there is a header but no rows")
    return tuple(Texts.joined(parts.pop(0)) for _ in range(width)), np.array(lines)

"""Columns of text, kept small enough for a million rows."""

import unicodedata
from array import array
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from mqsrun.datasets import limits
from mqsrun.errors import InputError

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

_TEXT = np.dtypes.StringDType()
_CELLS_PER_BATCH = 100_000
_FEWEST_ROWS_PER_BATCH = 256


@dataclass(frozen=True)
class Texts:
    """A column's cells: row i holds `values[places[i]]`.

    A cell then takes four bytes instead of a Python string, and work is done per value instead of
    per row. A value may be listed more than once, since long files are read in batches.
    """

    values: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray) -> Self:
        places, values = pd.factorize(cells)
        return cls(np.strings.strip(values.astype(_TEXT)), places.astype(np.int32))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        starts = np.cumsum([0] + [len(part.values) for part in parts], dtype=np.int32)
        places = [part.places + start for part, start in zip(parts, starts, strict=False)]
        return cls(np.concatenate([part.values for part in parts]), np.concatenate(places))

    def __getitem__(self, row: int) -> str:
        return str(self.values[self.places[row]])

    def take(self, rows: np.ndarray) -> Self:
        used, places = np.unique(self.places[rows], return_inverse=True)
        return type(self)(self.values[used], places.astype(np.int32))

    def among(self, texts: Collection[str]) -> np.ndarray:
        """A mask over `values`."""
        found = np.zeros(len(self.values), bool)
        for text in texts:
            found |= self.values == text
        return found

    def first_row(self, marked: np.ndarray) -> int:
        """The first row that holds one of the marked values."""
        return int(marked[self.places].argmax())

    def categorical(self, missing: Collection[str] = ()) -> pd.Categorical:
        """Categories sorted as text."""
        values = [unicodedata.normalize("NFC", value) for value in self.values.tolist()]
        categories = pd.Index(sorted(set(values).difference(missing)), dtype=str)
        return pd.Categorical.from_codes(categories.get_indexer(values)[self.places], categories)


def gather(source: str, rows: Iterable[Row], width: int) -> tuple[tuple[Texts, ...], np.ndarray]:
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
            part.append(Texts.of(table[:, column]))
    if not lines:
        raise InputError(f"{source}: there is a header but no rows")
    return tuple(Texts.joined(parts.pop(0)) for _ in range(width)), np.array(lines)

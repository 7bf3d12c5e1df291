"""Labelled rows in the encoded form that learners and pruning work on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mqsrun.trees.schema import Schema

Rows = np.ndarray | slice  # row numbers, a mask or a slice


@dataclass(frozen=True, eq=False)
class Sample:
    schema: Schema
    classes: tuple[str, ...]
    X: np.ndarray  # rows × columns of codes; see `schema`
    y: np.ndarray  # each row's index in `classes`

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Rows) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows])

    def class_counts(self, rows: Rows = slice(None)) -> np.ndarray:
        return np.bincount(self.y[rows], minlength=len(self.classes))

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
    class_weight: np.ndarray | None = None  # the weight of a row of each class; None if all are 1
    groups: np.ndarray | None = None  # each row's group, which no inner split may divide
    # The classes that a header such as ARFF's declares. The schema's values are then declared too.
    declared_classes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.class_weight is None else self.class_weight[self.y]

    def take(self, rows: Rows) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups)

    def class_counts(self, rows: Rows = slice(None)) -> np.ndarray:
        """The number of rows of each class, times the class's weight."""
        counts = np.bincount(self.y[rows], minlength=len(self.classes))
        return counts if self.class_weight is None else counts * self.class_weight

    def group_numbers(self) -> np.ndarray:
        """Each row's group, numbered from 0. Without groups, each row is a group of its own."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

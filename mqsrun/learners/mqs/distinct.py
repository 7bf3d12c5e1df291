"""Rows with equal attributes: no query tells them apart, so one class must stand for them all."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np

from mqsrun.grouping import first_rows, group_rows
from mqsrun.trees.sample import Sample

Duplicates = Literal["majority", "first"]

_MAX_CELLS_AS_BYTES = 100_000


def merge_rows(sample: Sample, duplicates: Duplicates) -> tuple[Sample, int]:
    """The distinct rows, in order of first appearance, and how many rows they overrule.

    Each takes the class that most of its copies have, or that the first has. In a tie for the
    majority the class seen first wins.
    """
    groups = group_rows(_key_columns(sample.X), len(sample))
    firsts = first_rows(groups)
    if len(firsts) == len(sample):
        return sample, 0
    y = sample.y[firsts if duplicates == "first" else _majority_rows(groups, sample.y)]
    return replace(sample.take(firsts), y=y), int((y[groups] != sample.y).sum())


def _key_columns(X: np.ndarray) -> Iterable[np.ndarray]:
    """A small table is grouped faster by one column of whole rows, as bytes."""
    if X.size > _MAX_CELLS_AS_BYTES:
        return X.T
    canonical = np.where(np.isnan(X), np.nan, X + 0.0)  # NaN and zero have several encodings
    return [np.array([row.tobytes() for row in canonical], dtype=object)]


def _majority_rows(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each group, the first row that has one of its most frequent classes."""
    same_class = group_rows([groups, y], len(y))
    by_votes = np.argsort(-np.bincount(same_class)[same_class], kind="stable")
    return by_votes[first_rows(groups[by_votes])]

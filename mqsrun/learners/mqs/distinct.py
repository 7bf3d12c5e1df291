"""Rows with equal attributes: no query tells them apart, so one class must stand for them all."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from mqsrun.trees.sample import Sample

Duplicates = Literal["majority", "first"]


def distinct_rows(sample: Sample, duplicates: Duplicates) -> Sample:
    """One row for each distinct attribute vector, in order of first appearance.

    It takes the class that most of its copies have, or that the first has. In a tie for the
    majority the class seen first wins.
    """
    return merge_rows(sample, duplicates)[0]


def merge_rows(sample: Sample, duplicates: Duplicates) -> tuple[Sample, int]:
    """The distinct rows, and the number of rows whose own class they overrule."""
    groups = _number_rows(sample.X)
    firsts = _first_places(groups)
    if len(firsts) == len(sample):
        return sample, 0
    y = sample.y[firsts if duplicates == "first" else _majority_places(groups, sample)]
    return replace(sample, X=sample.X[firsts], y=y), int((y[groups] != sample.y).sum())


def _number_rows(X: np.ndarray) -> np.ndarray:
    """Equal rows get equal numbers, counted up in order of first appearance."""
    keys, span = np.zeros(len(X), dtype=np.int64), 1
    for column in X.T:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if span * len(values) >= 2**63:
            keys, span = pd.factorize(keys)[0], len(X)
        keys, span = keys * len(values) + codes, span * len(values)
    return pd.factorize(keys)[0]


def _first_places(numbers: np.ndarray) -> np.ndarray:
    """Where each number first stands, given that they first appear in rising order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def _majority_places(groups: np.ndarray, sample: Sample) -> np.ndarray:
    """For each group, the first row that has one of its most frequent classes."""
    ballots = pd.factorize(groups * len(sample.classes) + sample.y)[0]
    rows = _first_places(ballots)
    ranked = rows[np.lexsort((-np.bincount(ballots), groups[rows]))]
    return ranked[_first_places(groups[ranked])]

"""Splits that come with a data set: a column of folds, or a holdout file."""

from pathlib import Path

import numpy as np
import pandas as pd

from mqsrun.datasets.dataset import Dataset
from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import PredefinedFolds
from mqsrun.grouping import group_rows
from mqsrun.study.config.entry import MAX_FOLDS, DatasetEntry

_CHANCE = 0.001  # the level of the test for copied holdout rows


def given_splitter(entry: DatasetEntry, dataset: Dataset) -> PredefinedFolds | None:
    if entry.folds:
        fold_of = _numbered(entry.folds, dataset.aside[entry.folds])
        return PredefinedFolds(fold_of, f"the folds given in the column {entry.folds!r}")
    if entry.holdout:
        held = dataset.holdout_rows
        fold_of = np.repeat([-1, 0], [len(dataset.y) - held, held])
        return PredefinedFolds(fold_of, f"the holdout file {Path(entry.holdout).name}")
    return None


def copied_rows(dataset: Dataset) -> int:
    """How many rows of a holdout file equal a learning row; 0 if chance can explain them.

    By chance, a holdout row has an equal among the learning rows about as often as one of those
    has. Fisher's exact test compares the two shares.
    """
    if not (held := dataset.holdout_rows):
        return 0
    columns = [*(column.values for _, column in dataset.X.items()), dataset.y.to_numpy()]
    kinds = group_rows(columns, len(dataset.y))
    learning, holdout = kinds[:-held], kinds[-held:]
    counts = np.bincount(learning, minlength=len(kinds))
    copied, repeated = int((counts[holdout] > 0).sum()), int((counts[learning] > 1).sum())
    # The test cannot see a copy of all learning rows if those repeat among themselves.
    if not copied or np.array_equal(np.sort(learning), np.sort(holdout)):
        return copied
    from scipy.stats import hypergeom  # slow to import

    p = hypergeom.sf(copied - 1, len(kinds), copied + repeated, held)
    return copied if p < _CHANCE else 0


def _numbered(column: str, labels: np.ndarray) -> np.ndarray:
    """The folds from 0, in the order of their numbers or names.

    As in scikit-learn's PredefinedSplit, the rows of fold -1 are always learned from.
    """
    numbers = pd.to_numeric(labels, errors="coerce")
    if np.any(numbers % 1 > 0):
        raise InputError(f"the column {column!r} has fractions, so it cannot number the folds")
    is_held = numbers != -1
    keys = labels if np.isnan(numbers).any() else numbers
    names, numbered = np.unique(keys[is_held], return_inverse=True)
    if not 2 <= len(names) + (not is_held.all()) <= MAX_FOLDS:
        raise InputError(f"the column {column!r} must name from 2 to {MAX_FOLDS:,} folds")
    fold_of = np.full(len(labels), -1)
    fold_of[is_held] = numbered
    return fold_of

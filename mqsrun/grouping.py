"""Grouping the rows of a table that are equal."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def group_rows(columns: Iterable[ArrayLike], n_rows: int) -> np.ndarray:
    """Each row's group, numbered from 0 in order of first appearance. Missing equals missing."""
    groups = np.zeros(n_rows, dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        groups, distinct = pd.factorize(groups * len(values) + codes)
        if len(distinct) == n_rows:
            break
    return groups


def first_rows(groups: np.ndarray) -> np.ndarray:
    """The first row of each group."""
    return np.unique(groups, return_index=True)[1]

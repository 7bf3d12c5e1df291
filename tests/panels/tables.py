"""Small random tables with every kind of cell."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

DIFFERENCE = 0.2
OPTIONS = {"either": "/", "min_difference": DIFFERENCE}

_KINDS = [
    ["a", "b"],
    [0, 1, 2, None],
    ["a", "b", "c", "a/b", "b/c", None],
    [*"abcdefghijklmn", None],
    [*"abcd", "e/f/g/h/i/j", "a/k/l", "e/m/n/o", None],
    [0.1, 0.21, 0.3, 0.41, 0.5, 0.7, None],
]


def random_table(seed, n_rows, n_columns, n_classes):
    """Rows and their classes. Some rows and columns are repeated."""
    rng = np.random.default_rng(seed)
    kinds = [_KINDS[index] for index in rng.integers(len(_KINDS), size=n_columns)]
    cells = np.array([rng.choice(np.array(kind, dtype=object), n_rows) for kind in kinds]).T
    for axis, size in enumerate(cells.shape):
        copied = np.where(rng.random(size) < 0.15, rng.integers(size, size=size), np.arange(size))
        cells = cells.take(copied, axis)
    return cells.tolist(), rng.integers(n_classes, size=n_rows).tolist()


def frame(rows):
    return pd.DataFrame(rows, columns=[str(index) for index in range(len(rows[0]))], dtype=object)


seeds = st.integers(0, 2**32 - 1)
small_tables = st.builds(
    random_table, seeds, st.integers(1, 14), st.integers(1, 7), st.sampled_from([2, 3, 100])
)

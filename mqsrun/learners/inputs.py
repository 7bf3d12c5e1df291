"""From the arrays and data frames that callers pass to an encoded `Sample`."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from mqsrun.errors import InputError
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import as_text, learn_schema


def as_table(X: ArrayLike) -> pd.DataFrame:
    """A data frame as it is; anything else as one with the columns x0, x1 and so on."""
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    # NumPy would turn the numbers in a list of mixed rows into text.
    dtype = object if isinstance(X, list | tuple) else None
    cells = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
    names = getattr(X, "columns", [f"x{index}" for index in range(cells.shape[1])])
    return pd.DataFrame(cells, columns=list(names))


def to_sample(table: pd.DataFrame, y: ArrayLike) -> tuple[Sample, np.ndarray]:
    """The encoded rows, and the classes as the caller wrote them, sorted.

    Ties go to the sample's first class. So its classes are in their declared order, if the table
    was read from a file that declares them.
    """
    labels = column_or_1d(y, warn=True)
    check_consistent_length(table, labels)
    if pd.isna(labels).any():
        raise InputError("y contains NaN or None: every row needs a class")
    if labels.dtype.kind not in "OU":  # text is a category, however many kinds there are
        check_classification_targets(labels)
    # Only the distinct labels are sorted, as sorting text is slow.
    indices, distinct = pd.factorize(labels)
    classes, ranks = np.unique(distinct.astype(labels.dtype), return_inverse=True)
    indices = ranks[indices]
    names, declared = tuple(map(as_text, classes)), tuple(table.attrs.get("declared_classes", ()))
    if set(names) <= set(declared):
        order = pd.Index(declared).get_indexer(names).argsort()
        names, indices = tuple(names[index] for index in order), order.argsort()[indices]
    schema, codes = learn_schema(table)
    return Sample(schema, names, codes, indices, declared_classes=declared), classes

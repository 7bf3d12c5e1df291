"""From the arrays and data frames that callers pass to an encoded `Sample`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from mqsrun.errors import InputError
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Schema, as_text, learn_schema


@dataclass(frozen=True, eq=False)
class EncodedTable:
    """A table that is encoded once for many fits. Our learners take it in place of `X`."""

    schema: Schema
    codes: np.ndarray
    declared_classes: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        return cls(*learn_schema(table), tuple(table.attrs.get("declared_classes", ())))

    def __len__(self) -> int:
        return len(self.codes)


def as_table(X: ArrayLike) -> pd.DataFrame:
    """A data frame as it is; anything else as one with the columns x0, x1 and so on."""
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    # NumPy would turn the numbers in a list of mixed rows into text.
    dtype = object if isinstance(X, list | tuple) else None
    cells = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
    names = getattr(X, "columns", [f"x{index}" for index in range(cells.shape[1])])
    return pd.DataFrame(cells, columns=list(names))


def to_sample(table: pd.DataFrame | EncodedTable, y: ArrayLike) -> tuple[Sample, np.ndarray]:
    """The encoded rows, and the classes as the caller wrote them, sorted.

    Ties go to the sample's first class. So its classes are in their declared order, if the table
    was read from a file that declares them.
    """
    labels = column_or_1d(y, warn=True)
    encoded = table if isinstance(table, EncodedTable) else EncodedTable.of(table)
    check_consistent_length(encoded.codes, labels)
    if pd.isna(labels).any():
        raise InputError("y contains NaN or None: every row needs a class")
    if labels.dtype.kind not in "OU":  # text is a category, however many kinds there are
        check_classification_targets(labels)
    # Only the distinct labels are sorted, as sorting text is slow.
    indices, distinct = pd.factorize(labels)
    classes, ranks = np.unique(distinct.astype(labels.dtype), return_inverse=True)
    indices = ranks[indices]
    names, declared = tuple(map(as_text, classes)), encoded.declared_classes
    if set(names) <= set(declared):
        order = pd.Index(declared).get_indexer(names).argsort()
        names, indices = tuple(names[index] for index in order), order.argsort()[indices]
    return Sample(encoded.schema, names, encoded.codes, indices, declared_classes=declared), classes

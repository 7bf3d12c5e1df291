"""From the arrays, data frames and class weights that callers pass to an encoded `Sample`.

scikit-learn's checks are imported only where they are needed. That takes a second, which
`mqsrun queries` saves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mqsrun.errors import InputError, unknown
from mqsrun.learners.parameters import ClassWeight
from mqsrun.schema.spelling import matcher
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
    from sklearn.utils import check_array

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
    if isinstance(table, EncodedTable):  # it comes from a study, which has checked its rows
        labels, encoded = np.asarray(y), table
    else:
        labels, encoded = _as_labels(y), EncodedTable.of(table)
    if len(labels) != len(encoded):
        raise InputError(
            f"X and y have inconsistent numbers of samples: {len(encoded):,} and {len(labels):,}"
        )
    if pd.isna(labels).any():
        raise InputError("y contains NaN or None: every row needs a class")
    if labels.dtype.kind not in "OU":  # text is a category, however many kinds there are
        from sklearn.utils.multiclass import check_classification_targets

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


def _as_labels(y: ArrayLike) -> np.ndarray:
    if isinstance(y, pd.Series) and not pd.api.types.is_numeric_dtype(y):
        return np.asarray(y)
    from sklearn.utils import column_or_1d

    return column_or_1d(y, warn=True)


def class_weights(class_weight: ClassWeight, sample: Sample) -> np.ndarray | None:
    """The weights, scaled so that the rows weigh 1 on average.

    Limits that count rows, such as the size of a leaf, then keep their meaning.
    """
    if class_weight is None:
        return None
    counts = sample.class_counts()
    weights = 1 / counts if isinstance(class_weight, str) else _given(class_weight, sample.classes)
    weights /= weights.max()  # so that the sum cannot overflow
    return weights * len(sample) / (weights @ counts)


def sample_weights(sample_weight: ArrayLike, sample: Sample) -> np.ndarray:
    """The weights, scaled so that those above 0 are 1 on average, with the class weights."""
    from sklearn.utils import check_array

    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (len(sample),):
        raise InputError(f"sample_weight must have {len(sample)} numbers, one for each row")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight cannot be negative, or zero for all rows")
    weights = weights / weights.max()  # so that the sum cannot overflow
    return weights * np.count_nonzero(weights) / (weights @ sample.row_weights)


def _given(class_weight: Mapping[Any, float], classes: tuple[str, ...]) -> np.ndarray:
    """A class that is not named has the weight 1."""
    class_of = matcher(classes)  # the key 1 is the class "1.0", and True is "true"
    weights = {class_of(as_text(key)): weight for key, weight in class_weight.items()}
    strays = [name for name in weights if name not in classes]
    # As in scikit-learn, a fold may lack a class, provided that all the others are named.
    if strays and not set(classes) <= set(weights):
        raise InputError(f"parameter 'class_weight': {unknown('class', strays[0], classes)}")
    return np.array([weights.get(name, 1) for name in classes], dtype=float)

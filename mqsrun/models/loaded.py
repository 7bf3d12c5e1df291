"""A model file as a scikit-learn classifier."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype

from mqsrun.errors import InputError
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.inputs import as_table
from mqsrun.models.model import Model
from mqsrun.models.new_rows import encode_new
from mqsrun.phrases import counted
from mqsrun.schema.cells import Cells
from mqsrun.schema.kind import Hints, Misfit
from mqsrun.schema.number import Number, is_number
from mqsrun.schema.spelling import tidy
from mqsrun.trees.schema import MISSING, Column, as_text

_TEXTS = ("string", "mixed", "mixed-integer")  # as pandas calls a column that has some text


class LoadedModel(TreeClassifier):
    """A tree from a file. It predicts like the classifier that was saved, but cannot be fitted.

    A DataFrame needs only the columns that the tree asks about, in any order. An array has the
    columns of the fit, or those of `feature_names_in_`, which are the ones in the file.
    """

    def __init__(self, saved: Model) -> None:
        self.saved = saved
        self.tree_, self.details_ = saved.tree, saved.metadata.details
        self.classes_ = np.sort(saved.metadata.labels or np.array(saved.tree.classes, dtype=object))
        self.feature_names_in_ = np.array(
            [column.name for column in saved.tree.schema], dtype=object
        )
        self.n_features_in_ = len(saved.tree.schema)

    def __repr__(self) -> str:
        return f"<{self.saved.metadata.method} model of {self.tree_.n_nodes} nodes>"

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("a loaded model cannot be fitted again; fit a new classifier instead")

    _grow = fit

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """The accuracy. The class 1 of a file is the text "1", so classes are compared as text."""
        pairs = zip(self.predict(X), np.ravel(y), strict=True)
        hits = [as_text(predicted) == as_text(true) for predicted, true in pairs]
        return float(np.average(hits, weights=sample_weight))

    def _encode(self, X: ArrayLike) -> np.ndarray:
        table, schema, saved = as_table(X), self.tree_.schema, self.saved.metadata
        if not isinstance(X, pd.DataFrame):
            if table.shape[1] == saved.width:
                table = table.iloc[:, list(saved.places.values())].set_axis(saved.places, axis=1)
            elif table.shape[1] == len(schema):
                table = table.set_axis(self.feature_names_in_, axis=1)
            else:
                raise InputError(
                    f"X has {counted(table.shape[1], 'column')}, but needs {saved.width}"
                )
        names = list(map(str, table.columns))
        codes = np.full((len(table), len(schema)), MISSING)
        for index in self.tree_.columns_used:
            name = schema[index].name
            if name not in names:
                raise InputError(f"X has no column {name!r}, which the tree asks about")
            if names.count(name) > 1:
                raise InputError(f"X has more than one column named {name!r}")
            cells = _as_in_a_file(schema[index], table.iloc[:, names.index(name)])
            codes[:, index] = encode_new("X", schema[index], cells)
        return codes


def _as_in_a_file(column: Column, cells: pd.Series) -> pd.Series:
    """Read the cells as `fit` read those of its file. Models of earlier formats never did."""
    reading, hints = column.reading, Hints()
    if reading is None or column.exact:
        return cells
    if isinstance(cells.dtype, pd.CategoricalDtype):  # as from `load_dataset`, which has renamed
        rename = {old: new for old, new in reading.rename.items() if old not in column.values}
        reading = reading.model_copy(update={"rename": rename})
    elif column.kind == "numeric" and infer_dtype(cells) not in _TEXTS:
        if not (
            isinstance(reading, Number) and any(map(is_number, [*reading.rename, *reading.missing]))
        ):
            return cells
        reading, hints = reading.model_copy(update={"unit": None}), Hints(decimal=".")
    codes, distinct = pd.factorize(cells)
    texts = Cells.coded([tidy(as_text(cell)) for cell in distinct], codes)
    try:
        return pd.Series(reading.read(texts, hints))
    except Misfit as misfit:
        raise InputError(f"X: column {column.name!r}: {misfit}") from None

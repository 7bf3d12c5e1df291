"""A split's rows in the form that an estimator takes. Only the learning rows shape that form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, get_tags

from mqsrun.datasets.split import Split
from mqsrun.errors import InputError
from mqsrun.study.config import Encoding
from mqsrun.trees.schema import Column, encode, infer_schema

MAX_ENCODED_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """A data set, as it is sent to workers."""

    key: str
    X: pd.DataFrame
    y: np.ndarray  # of text
    keeps_codes: bool  # a category keeps its place among the whole file's, as in the paper


@dataclass(frozen=True, eq=False)
class Inputs:
    learning: Any  # the train rows, then the tune rows
    y: np.ndarray
    tune: np.ndarray
    holdout: Any
    attributes: list[str]  # the attribute that each column stands for
    classes: np.ndarray | None = None  # set if `y` holds places in it, not names


def suited_encoding(estimator: Any, coding: str) -> Encoding:
    """No encoding for an estimator that says it reads text, or that does its own."""
    first = estimator
    while isinstance(first, Pipeline):
        first = first[0]
    tags = _input_tags(first)
    is_encoder = tags.categorical and hasattr(first, "transform")
    if tags.string or is_encoder or isinstance(first, ColumnTransformer):
        return "none"
    return "codes" if coding == "paper" else "one-hot"


def make_inputs(table: Table, split: Split, encoding: Encoding, estimator: Any) -> Inputs:
    rows = np.concatenate([split.train, split.tune])
    learning, holdout = table.X.take(rows), table.X.take(split.holdout)
    if not table.keeps_codes:
        learning = _without_unused_categories(learning)
    learning, holdout = learning.reset_index(drop=True), holdout.reset_index(drop=True)
    y, tune = table.y[rows], np.arange(len(rows)) >= len(split.train)
    if encoding == "none":
        return Inputs(learning, y, tune, holdout, list(table.X.columns))

    both = table.X.take(np.concatenate([rows, split.holdout]))
    numbers, attributes = _as_numbers(learning, both, encoding, _input_tags(estimator).allow_nan)
    classes = None
    if not _names_classes(estimator):  # some libraries take nothing but 0, 1, 2 for classes
        classes, y = np.unique(y, return_inverse=True)
    return Inputs(numbers[: len(rows)], y, tune, numbers[len(rows) :], attributes, classes)


def _input_tags(estimator: Any) -> InputTags:
    try:
        return get_tags(estimator).input_tags
    except AttributeError:  # it has `fit` and `predict`, but none of scikit-learn's base classes
        return InputTags()


def _names_classes(estimator: Any) -> bool:
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(
        (key.endswith("class_weight") and isinstance(value, dict))
        or (key.endswith("constant") and isinstance(value, str))
        for key, value in params.items()
    )


def _without_unused_categories(rows: pd.DataFrame) -> pd.DataFrame:
    """A learner must not hear of a value that only the holdout has."""
    for name, dtype in rows.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered:
            cells = rows[name].array
            if len(np.unique(cells.codes[cells.codes >= 0])) < len(dtype.categories):
                rows[name] = cells.remove_unused_categories()  # too slow to do without asking
    return rows


def _as_numbers(
    learning: pd.DataFrame, rows: pd.DataFrame, encoding: Encoding, keep_nan: bool
) -> tuple[np.ndarray, list[str]]:
    """Encode `rows`, which begin with the learning rows."""
    schema = infer_schema(learning)
    widths = [_width(column, encoding) for column in schema]
    if sum(widths) * len(rows) > MAX_ENCODED_CELLS:
        widest = schema[int(np.argmax(widths))].name
        raise InputError(
            f"the encoded table would have over {MAX_ENCODED_CELLS:,} cells; "
            f"drop the column {widest!r}, or set `encoding: codes`"
        )
    blocks = []
    for column, codes, width in zip(schema, encode(schema, rows).T, widths, strict=True):
        known = np.isfinite(codes)
        if column.kind == "nominal":
            # Missing is one more value. So is an unseen one, which no one-hot column stands for.
            codes = np.where(known, codes, len(column.values) + np.isinf(codes))
            blocks.append(codes[:, None] == np.arange(width) if encoding == "one-hot" else codes)
        else:
            learned = codes[: len(learning)][known[: len(learning)]]
            median = np.median(learned) if learned.size else 0.0
            blocks.append(np.where(known, codes, np.nan if keep_nan else median))
    attributes = np.repeat([column.name for column in schema], widths).tolist()
    return np.column_stack(blocks).astype(float, copy=False), attributes


def _width(column: Column, encoding: Encoding) -> int:
    is_spread = column.kind == "nominal" and encoding == "one-hot"
    return len(column.values) + column.has_missing if is_spread else 1

"""A split's rows in the form that an estimator takes. Only the learning rows shape that form."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import Groups, Split
from mqsrun.learners.inputs import EncodedTable
from mqsrun.learners.wrappers import input_tags, receivers, takes_nan
from mqsrun.schema.decide import Readings
from mqsrun.study.estimators.settings import needs_whole_categories, takes_categories
from mqsrun.study.results.records import Encoding
from mqsrun.trees.schema import MISSING, Column, Schema

MAX_ENCODED_CELLS = 200_000_000
_MISSING_CATEGORY = "(missing cell)"
_REFUSED_IN_NAMES = re.compile(r'[][{}<>:,"]')  # by LightGBM or XGBoost


@dataclass(frozen=True, eq=False)
class StudyData:
    """A data set, as it is sent to workers."""

    key: str
    X: pd.DataFrame
    y: np.ndarray  # of text
    declared_levels: frozenset[str]  # the columns whose categories are known beforehand
    groups: Groups = None
    readings: Readings = field(default_factory=dict)  # for the exports of a stored tree

    @cached_property
    def classes(self) -> set[str]:
        return set(self.y)

    @cached_property
    def class_codes(self) -> np.ndarray:
        """For splitters, which are slow to compare text."""
        return pd.factorize(self.y)[0]

    @cached_property
    def columns(self) -> list[tuple[Column, np.ndarray]]:
        """Each with its numbers, or with its categories' indices, in which -1 is missing.

        Splits are cut from these bare arrays, as pandas would take longer than a small fit.
        """
        columns = []
        for name, cells in self.X.items():
            column, codes = Column.learn(str(name), cells)
            if column.kind != "numeric":
                smallest = np.min_scalar_type(-len(column.values) - 1)
                codes = np.nan_to_num(codes, nan=-1).astype(smallest)
            columns.append((column, codes))
        return columns


@dataclass(frozen=True, eq=False)
class Inputs:
    learning: Any  # the train rows, then the tune rows
    holdout: Any
    attributes: list[str]  # the attribute that each column stands for


def suited_encoding(estimator: Any, params: dict[str, Any], prefers_codes: bool) -> Encoding:
    """No encoding for an estimator that says it reads text, or that does its own."""
    if takes_categories(estimator, params):
        return "categories"
    if all(map(_reads_text, receivers(estimator))):
        return "none"
    return "codes" if prefers_codes else "one-hot"


def make_inputs(data: StudyData, split: Split, encoding: Encoding, estimator: Any) -> Inputs:
    rows = split.learning
    if encoding == "none":
        learning = data.X.take(rows).reset_index(drop=True)
        learning = _without_unused_categories(learning, data.declared_levels)
        holdout = data.X.take(split.holdout).reset_index(drop=True)
        return Inputs(learning, holdout, list(data.X.columns))
    schema, codes = _coded(data, rows, split.holdout)
    if encoding == "categories":
        table = _as_frame(schema, codes, needs_whole_categories(estimator))
        holdout = table[len(rows) :].reset_index(drop=True)
        return Inputs(table[: len(rows)], holdout, list(data.X.columns))
    numbers, attributes = _as_numbers(schema, codes, len(rows), encoding, takes_nan(estimator))
    return Inputs(numbers[: len(rows)], numbers[len(rows) :], attributes)


def encoded_inputs(data: StudyData, split: Split) -> Inputs:
    """For our own learners. The runs on one split come one after another, and share them."""
    parts = (np.asarray(rows, np.int64).tobytes() for rows in (split.learning, split.holdout))
    return _encoded_inputs(data, *parts)


@lru_cache(maxsize=1)
def _encoded_inputs(data: StudyData, *parts: bytes) -> Inputs:
    rows, held = (np.frombuffer(part, np.int64) for part in parts)
    schema, codes = _coded(data, rows, held)
    classes = tuple(data.X.attrs.get("declared_classes", ()))
    learning = EncodedTable(schema, codes[: len(rows)], classes)
    return Inputs(learning, EncodedTable(schema, codes[len(rows) :]), list(data.X.columns))


def _coded(data: StudyData, learning: np.ndarray, holdout: np.ndarray) -> tuple[Schema, np.ndarray]:
    """The schema of the learning rows, and the codes of those rows and then the holdout's."""
    rows, n_learning = np.concatenate([learning, holdout]), len(learning)
    schema, codes = [], np.empty((len(rows), len(data.columns)))
    for index, (whole, cells) in enumerate(data.columns):
        taken = cells[rows]
        if whole.kind == "numeric":
            has_missing = bool(np.isnan(taken[:n_learning]).any())
            schema.append(replace(whole, has_missing=has_missing))
            codes[:, index] = taken
            continue
        is_used = np.zeros(len(whole.values) + 1, dtype=bool)  # the last is for missing
        is_used[taken[:n_learning]] = True
        values, code_of = whole.values, np.arange(len(is_used), dtype=float)
        if whole.kind == "nominal" and whole.name not in data.declared_levels:
            values = tuple(compress(values, is_used.tolist()))
        column = Column(whole.name, whole.kind, values, bool(is_used[-1]))
        if values != whole.values:
            code_of[:-1] = column.codes_of_texts(whole.values)
        code_of[-1] = MISSING
        schema.append(column)
        codes[:, index] = code_of[taken]
    return tuple(schema), codes


def _reads_text(estimator: Any) -> bool:
    tags = input_tags(estimator)
    is_encoder = tags.categorical and hasattr(estimator, "transform")
    return tags.string or is_encoder or hasattr(estimator, "remainder")  # a ColumnTransformer


def _without_unused_categories(rows: pd.DataFrame, kept: frozenset[str]) -> pd.DataFrame:
    """A learner must not hear of a value that only the holdout has."""
    for name, dtype in rows.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered and name not in kept:
            cells = rows[name].array
            if len(np.unique(cells.codes[cells.codes >= 0])) < len(dtype.categories):
                rows[name] = cells.remove_unused_categories()  # too slow to do without asking
    return rows


def _as_frame(schema: Schema, rows: np.ndarray, names_missing: bool) -> pd.DataFrame:
    """Nominal columns are categoricals, in which an unseen value is missing. Others are floats."""
    columns = {}
    for index, (column, codes) in enumerate(zip(schema, rows.T, strict=True)):
        cells = np.where(np.isfinite(codes), codes, np.nan)
        if column.kind == "nominal":
            values = [*column.values, *[_MISSING_CATEGORY] * names_missing]
            codes = np.nan_to_num(cells, nan=len(column.values) if names_missing else -1)
            cells = pd.Categorical.from_codes(codes.astype(int), values)
        name = _REFUSED_IN_NAMES.sub("_", column.name)
        columns[name if name == column.name else f"{name}_{index}"] = cells
    return pd.DataFrame(columns)


def _as_numbers(
    schema: Schema, rows: np.ndarray, n_learning: int, encoding: Encoding, keep_nan: bool
) -> tuple[np.ndarray, list[str]]:
    """Encode `rows`, which begin with the learning rows.

    The schema already has each cell's code, so scikit-learn's encoders would save nothing here.
    """
    spread = [column.kind == "nominal" and encoding == "one-hot" for column in schema]
    sizes = [len(column.values) + column.has_missing for column in schema]
    widths = np.where(spread, sizes, 1).tolist()
    if sum(widths) * len(rows) > MAX_ENCODED_CELLS:
        widest = schema[int(np.argmax(widths))].name
        raise InputError(
            f"the encoded table would have over {MAX_ENCODED_CELLS:,} cells; "
            f"drop the column {widest!r}, or set `encoding: codes`"
        )
    numbers = rows.copy()
    for index in np.flatnonzero(~np.isfinite(rows).all(axis=0)).tolist():
        numbers[:, index] = _filled(schema[index], rows[:, index], n_learning, keep_nan)
    if any(spread):
        numbers = numbers.repeat(widths, axis=1)
        codes = np.array([code for width in widths for code in range(width)])
        np.equal(numbers, codes, out=numbers, where=np.repeat(spread, widths))
    attributes = np.repeat([column.name for column in schema], widths).tolist()
    return numbers, attributes


def _filled(column: Column, codes: np.ndarray, n_learning: int, keep_nan: bool) -> np.ndarray:
    """The codes, with a stand-in for each missing or unseen value."""
    known = np.isfinite(codes)
    if column.kind == "nominal":
        # Missing is one more value. So is an unseen one, which no one-hot column stands for.
        return np.where(known, codes, len(column.values) + np.isinf(codes))
    if keep_nan:
        return np.where(known, codes, np.nan)
    learned = codes[:n_learning][known[:n_learning]]
    return np.where(known, codes, np.median(learned) if learned.size else 0.0)

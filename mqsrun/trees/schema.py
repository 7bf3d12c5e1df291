"""A table's columns, and the numbers that stand for their values inside a tree."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from mqsrun.errors import InputError
from mqsrun.schema import spelling
from mqsrun.schema.category import Category
from mqsrun.schema.date import Date, Time
from mqsrun.schema.decide import Reading
from mqsrun.schema.kind import NA_TEXTS
from mqsrun.schema.number import Number
from mqsrun.trees.scales import Scale, scale_of, to_codes, to_value

MISSING = np.nan
UNSEEN = np.inf  # a category that the column did not have when the tree was learned

_HOLDS = {"date": "dates", "datetime": "dates", "time": "times"}


def as_text(value: object) -> str:
    """A category's name. 1.0 is named as 1 is, since pandas turns one into the other at will."""
    if isinstance(value, (float, np.floating)) and value.is_integer() and -1e15 < value < 1e15:
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Column:
    """A category's code is its index in `values`; a numeric cell's is its place on the `scale`."""

    name: str
    kind: Literal["nominal", "ordered", "numeric"]
    values: tuple[str, ...] = ()
    has_missing: bool = False
    scale: Scale = "float64"
    exact: bool = False  # if true, no other letter case or spacing is matched to its `values`
    spellings: dict[str, str] = field(default_factory=dict, hash=False)  # other texts for them
    # How the cells of its file were read. A DataFrame's cells are taken as they are: NA is a text.
    reading: Reading | None = field(default=None, hash=False)
    unnamed: tuple[int, ...] = ()  # `privacy.checksum` of its further values, which act as unseen

    @classmethod
    def learn(cls, name: str, cells: pd.Series) -> tuple[Self, np.ndarray]:
        """The column that these cells make, and their codes.

        Numbers, dates and times are numeric. A pandas categorical keeps its categories and their
        order. All else is nominal, and the commonest spelling of a value is its name.
        """
        dtype = cells.dtype
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        if not is_categorical and (scale := scale_of(cells)):
            numbers = _numbers(name, cells, scale)
            return cls(name, "numeric", (), bool(np.isnan(numbers).any()), scale), numbers
        indices, names = _categories(cells)
        merged = {} if is_categorical else _merged(indices, names)
        values = tuple(dict.fromkeys(names) if is_categorical else sorted({*names} - {*merged}))
        column = cls(name, "nominal", values, bool((indices < 0).any()), spellings=merged)
        if is_categorical and dtype.ordered:
            column = replace(column, kind="ordered")
        return column, column._codes(indices, names)

    def suits(self, reading: Reading) -> bool:
        """Whether that reading gives cells of this column's kind."""
        if self.kind != "numeric":
            return reading.kind == "category"
        return f"{reading.kind}s" == _HOLDS.get(self.scale, "numbers")

    def with_reading(self, reading: Reading | None) -> Self:
        if not (reading and self.suits(reading)):  # a user's learner may have changed the column
            return self
        if not isinstance(reading, Category):
            return replace(self, reading=reading)
        # Only the column names categories, so that `privacy.py` has one place to remove them from.
        bare = reading.model_copy(update={"levels": None, "merged": {}})
        return replace(self, reading=bare, spellings=self.spellings | reading.merged)

    @property
    def reading_in_files(self) -> Reading:
        """Its own, or else the usual one for its kind."""
        if self.reading:
            return self.reading
        if self.kind != "numeric":
            return Category(missing=tuple(text for text in NA_TEXTS if text not in self.values))
        if self.scale in ("date", "datetime"):
            return Date()
        return Time() if self.scale == "time" else Number(unit=None)

    def encode(self, cells: pd.Series) -> np.ndarray:
        if self.kind == "numeric":
            return _numbers(self.name, cells, self.scale)
        return self._codes(*_categories(cells))

    def code_of(self, value: str | float) -> float:
        """The code of one value, which the column must have if it holds categories."""
        if self.kind == "numeric":
            try:
                if self.scale == "float64":
                    return float(value)
                return to_codes(pd.Series([value]), self.scale).item()
            except (TypeError, ValueError):
                holds = _HOLDS.get(self.scale, "numbers")
                raise InputError(f"column {self.name!r} holds {holds}, not {value!r}") from None
        if not math.isfinite(code := self.codes_of_texts([as_text(value)])[0]):
            raise InputError(f"column {self.name!r} has no value {value!r}")
        return code

    def codes_of_texts(self, texts: Iterable[str]) -> list[float]:
        """Of cells among categories, which may be missing or unseen."""
        codes, texts = self.code_of_category, list(texts)
        if not self.exact and not all(map(codes.__contains__, texts)):
            value_of = spelling.matcher(self.values)
            texts = [text if text in codes else value_of(text.strip()) for text in texts]
        return [codes.get(text, UNSEEN if text else MISSING) for text in texts]

    def decode(self, code: float | None) -> str | float | None:
        """The user's own value for a code; None if it is missing."""
        if code is None or math.isnan(code):
            return None
        return to_value(code, self.scale) if self.kind == "numeric" else self.values[int(code)]

    @cached_property
    def code_of_category(self) -> dict[str, float]:
        """By each of its `values` and `spellings`."""
        codes = {value: float(code) for code, value in enumerate(self.values)}
        return {text: codes[of] for text, of in self.spellings.items() if of in codes} | codes

    def _codes(self, indices: np.ndarray, names: list[str]) -> np.ndarray:
        return np.array([*self.codes_of_texts(names), MISSING]).take(indices)


def _merged(indices: np.ndarray, names: list[str]) -> dict[str, str]:
    counts = np.bincount(indices + 1, minlength=len(names) + 1)[1:]
    return spelling.merged([name for _, name in sorted(zip(-counts, names, strict=True))])


def _numbers(name: str, cells: pd.Series, scale: Scale) -> np.ndarray:
    try:
        numbers = to_codes(cells, scale)
    except (TypeError, ValueError) as error:
        holds = _HOLDS.get(scale, "numbers")
        raise InputError(f"column {name!r} must hold {holds}: {error}") from error
    if np.isinf(numbers).any():
        raise InputError(f"column {name!r} contains infinity")
    return numbers


def _categories(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's index among the categories, or -1 if it is missing, and their names."""
    if isinstance(array := cells.array, pd.Categorical):
        indices, found = array.codes, array.categories
    elif pd.api.types.infer_dtype(cells) == "string":
        indices, found = pd.factorize(cells)
    else:  # pandas would take True and 1 for the same value
        indices, found = pd.factorize(cells.map(as_text, na_action="ignore"))
    return indices, list(map(as_text, found.tolist()))


Schema = tuple[Column, ...]


def learn_schema(table: pd.DataFrame) -> tuple[Schema, np.ndarray]:
    """The table's schema, and the table as a matrix of codes."""
    columns, codes = [], np.empty(table.shape)
    for index, (name, cells) in enumerate(table.items()):
        column, codes[:, index] = Column.learn(str(name), cells)
        columns.append(column)
    return tuple(columns), codes


def encode(schema: Schema, table: pd.DataFrame) -> np.ndarray:
    """The table as a matrix of codes. Its columns stand in the schema's order."""
    codes = np.empty(table.shape)
    for index, (column, (_, cells)) in enumerate(zip(schema, table.items(), strict=True)):
        codes[:, index] = column.encode(cells)
    return codes

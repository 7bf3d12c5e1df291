"""Deciding what type each column has, and converting it."""

import warnings
from collections.abc import Collection
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from mqsrun.datasets import numerals
from mqsrun.datasets.cells import Cells, markers, tidy
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, InputWarning

Declared = Literal["nominal", "numeric"] | tuple[str, ...]  # a tuple holds ordered levels

_SAMPLE = 1000
_MOSTLY = 0.8
_MOST_LEVELS = 12  # more distinct numbers than this are measurements, not a list of categories


def declared_types(cells: Cells, options: ReadOptions) -> dict[int, Declared]:
    """The types that the user declares, over those that the file does."""
    types: dict[int, Declared] = {}
    declarations: list[tuple[str, Declared]] = [*options.ordered.items()]
    declarations += [(name, "nominal") for name in options.nominal]
    declarations += [(name, "numeric") for name in options.numeric]
    for name, declared in declarations:
        if types.setdefault(cells.find(name), declared) != declared:
            raise InputError(f"{cells.source}: column {name!r} is declared with two types")
    for column, name in enumerate(cells.header):
        if name in cells.nominal or name in cells.numeric:
            types.setdefault(column, "nominal" if name in cells.nominal else "numeric")
    return types


def convert(
    cells: Cells, column: int, declared: Declared | None, missing: Collection[str] | None
) -> pd.Categorical | np.ndarray:
    if declared == "numeric":
        return cells.numbers(column, missing)
    if isinstance(declared, tuple):
        return _ordered(cells, column, [tidy(level) for level in declared], markers(missing))
    if declared is None and (numbers := _numbers_if_numeric(cells, column, missing)) is not None:
        return numbers
    return cells.columns[column].categorical(markers(missing))


def as_in_paper(cells: Cells, column: int, missing: Collection[str] | None) -> pd.Categorical:
    """Nominal, with a missing cell as the value `?`."""
    values = cells.columns[column].categorical(markers(missing) | {"?"})
    if not values.isna().any():
        return values
    return values.set_categories(sorted([*values.categories, "?"])).fillna("?")


def classes(cells: Cells, column: int, missing: Collection[str] | None) -> pd.Categorical:
    """Classes stay text. Among classes that are numbers, NA is still a missing one."""
    texts, absent = cells.columns[column], markers(missing, among_numbers=True)
    labels = texts.categorical(absent)
    if len(labels.categories) and all(map(numerals.is_number, labels.categories)):
        return labels
    return texts.categorical(markers(missing))


def _ordered(cells: Cells, column: int, levels: list[str], absent: set[str]) -> pd.Categorical:
    texts = cells.columns[column]
    values = texts.categorical(absent.difference(levels))
    if (unlisted := np.isin(values.codes, np.flatnonzero(~values.categories.isin(levels)))).any():
        first = texts.among([texts[int(unlisted.argmax())]])
        raise InputError(f"{cells.cite(column, first)} is not among the levels {', '.join(levels)}")
    return values.set_categories(list(dict.fromkeys(levels)), ordered=True)


def _numbers_if_numeric(
    cells: Cells, column: int, missing: Collection[str] | None
) -> np.ndarray | None:
    """The column as floats, or None if it holds categories."""
    texts = cells.columns[column]
    present = ~texts.among(markers(missing, among_numbers=True))
    filled = texts.places[present[texts.places]]
    sample = texts.values[filled[:: len(filled) // _SAMPLE + 1]].tolist()
    if 2 * np.count_nonzero(list(map(cache(numerals.is_number), sample))) <= len(sample):
        return None
    if numerals.has_codes(texts.values[present].tolist()):
        return None
    values, stray = cells.parse(column, missing)
    if not stray.any():
        return values[texts.places]
    _doubt_stray_words(cells, column, values, stray, share=1 - stray[filled].mean())
    return None


def _doubt_stray_words(
    cells: Cells, column: int, values: np.ndarray, stray: np.ndarray, share: float
) -> None:
    """Words among numbers may be categories (2, 4, more), typing errors or missing values."""
    many = len(np.unique(values[~np.isnan(values)])) > _MOST_LEVELS
    problem = f"{cells.not_a_number(column, stray)}, though most of the column is numeric"
    cure = "correct it, list it under `missing`, or declare the column `nominal`"
    if many and share >= _MOSTLY:
        raise InputError(f"{problem}; {cure}")
    if many or share >= _MOSTLY:
        message = f"{problem}; the column is read as categories: {cure}"
        warnings.warn(message, InputWarning, stacklevel=2)

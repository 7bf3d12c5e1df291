"""Deciding what type each column has, and converting it."""

from collections import Counter
from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing import numerals
from mqsrun.datasets.parsing.cells import Cells, markers, tidy, warn
from mqsrun.datasets.parsing.texts import among
from mqsrun.errors import InputError
from mqsrun.phrases import listed

Declared = Literal["nominal", "numeric"] | tuple[str, ...]  # a tuple holds ordered levels

_SAMPLE = 1000
_MOSTLY = 0.8
_MAX_LEVELS = 12  # more distinct numbers than this are measurements, not a list of categories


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
        return _ordered(cells, column, [tidy(level) for level in declared], cells.markers(missing))
    if declared is None and (numbers := _numbers_if_numeric(cells, column, missing)) is not None:
        return numbers
    return _nominal(cells, column, missing)


def _nominal(cells: Cells, column: int, missing: Collection[str] | None) -> pd.Categorical:
    absent = cells.markers(missing)
    values = cells.columns[column].categorical(absent)
    if (levels := cells.levels.get(cells.header[column])) is None:
        return values
    return values.set_categories([level for level in levels if level not in absent])


def as_in_paper(cells: Cells, column: int, missing: Collection[str] | None) -> pd.Categorical:
    """Nominal, with a missing cell as the value `?`."""
    values = cells.columns[column].categorical(markers(missing) | {"?"})
    if not values.isna().any():
        return values
    return values.set_categories(sorted([*values.categories, "?"])).fillna("?")


def classes(cells: Cells, column: int, missing: Collection[str] | None) -> pd.Categorical:
    """Classes stay text. Among classes that are numbers, NA is still a missing one."""
    if cells.header[column] in cells.levels:
        return _nominal(cells, column, missing)
    texts, absent = cells.columns[column], markers(missing, among_numbers=True)
    labels = texts.categorical(absent)
    if len(labels.categories) and all(map(numerals.is_number, labels.categories)):
        return labels
    return texts.categorical(cells.markers(missing))


def _ordered(cells: Cells, column: int, levels: list[str], absent: set[str]) -> pd.Categorical:
    texts = cells.columns[column]
    if (unlisted := ~among(texts.values(), absent.union(levels))).any():
        cell = cells.cite(column, unlisted)
        raise InputError(f"{cell} is not among the declared levels: {listed(levels)}")
    return texts.categorical().set_categories(list(dict.fromkeys(levels)), ordered=True)


def _numbers_if_numeric(
    cells: Cells, column: int, missing: Collection[str] | None
) -> np.ndarray | None:
    """The column as floats, or None if it holds categories.

    Words among numbers may be categories (2, 4, more), typing errors or missing values. The more
    the numbers look like measurements, the less a word is tolerated.
    """
    texts, places = cells.columns[column].values(), cells.columns[column].places
    share, many = _how_numeric(texts, places, markers(missing, among_numbers=True))
    if share <= 0.5:
        return None
    if code := numerals.code(texts):
        if many:
            cell = cells.cite(column, among(texts, [code]))
            warn(f"{cell} is a code, so the column is read as categories unless declared `numeric`")
        return None
    values, stray = cells.parse(column, texts, missing)
    if not stray.any():
        return values[places]
    problem = (
        f"{cells.not_a_number(column, stray)}, though most values are; correct it, list it under "
        "`missing`, or declare the column `nominal`"
    )
    if many and share >= _MOSTLY:
        raise InputError(problem)
    if many or share >= _MOSTLY:
        warn(f"{problem}. It is read as categories")
    return None


def _how_numeric(texts: list[str], places: np.ndarray, absent: set[str]) -> tuple[float, bool]:
    """From a sample: the share of numbers, and whether there are too many for categories."""
    filled = places[~among(texts, absent)[places]]
    rows = np.random.default_rng(0).choice(len(filled), min(len(filled), _SAMPLE), replace=False)
    sample = Counter(texts[place] for place in filled[rows].tolist())
    counts = [count for text, count in sample.items() if numerals.is_number(text)]
    many = len(counts) > _MAX_LEVELS
    by_rows = sum(counts) / max(len(rows), 1)
    # By values too, because one word for "not measured" may fill most of the rows.
    return (max(by_rows, len(counts) / len(sample)) if many else by_rows), many

"""Deciding what type each column has, and converting it."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import option, warn_of_each
from mqsrun.datasets.names import tidy
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing import numerals
from mqsrun.datasets.parsing.cells import Cells
from mqsrun.datasets.parsing.vocabulary import categorical
from mqsrun.errors import InputError
from mqsrun.phrases import listed

Declared = Literal["nominal", "numeric"] | tuple[str, ...]  # a tuple holds ordered levels
Coding = Literal["natural", "paper", "states"]
Values: TypeAlias = pd.Categorical | np.ndarray
Missing = Collection[str] | None  # the declared markers; None for the default ones

_SAMPLE = 1000
_MOSTLY = 0.8
_MAX_LEVELS = 12  # more distinct numbers than this are measurements, not a list of categories


def declared_types(cells: Cells, options: ReadOptions) -> dict[str, Declared]:
    """By column name, the types that the user declares, over those that the file does."""
    declarations: list[tuple[str, Declared]] = [
        (name, tuple(map(tidy, levels))) for name, levels in options.ordered.items()
    ]
    declarations += [(name, "nominal") for name in options.nominal]
    declarations += [(name, "numeric") for name in options.numeric]
    chosen: dict[str, Declared] = {}
    for name, declared in declarations:
        if chosen.setdefault(cells.header[cells.find(name)], declared) != declared:
            raise InputError(f"{cells.source}: column {name!r} is declared with two types")
    types: dict[str, Declared] = dict.fromkeys(cells.numeric, "numeric")
    types.update(dict.fromkeys(cells.nominal, "nominal"))
    return types | cells.ordered | chosen


def convert_all(
    cells: Cells, columns: Iterable[int], options: ReadOptions, coding: Coding
) -> dict[str, Values]:
    """Each column by its declared type, or else by its values."""
    types, missing = declared_types(cells, options), options.missing
    converted: dict[str, Values] = {}
    doubts = []
    for column in columns:
        name = cells.header[column]
        if coding == "paper":
            values = as_in_paper(cells, column, missing)
        elif name in types:
            values = convert(cells, column, types[name], missing)
        elif (values := _numbers_if_numeric(cells, column, missing)) is None:
            values = _nominal(cells, column, missing)
            if coding == "natural" and (doubt := _doubt_if_mostly_numbers(cells, column, missing)):
                doubts.append(doubt)
        converted[name] = _as_states(values) if coding == "states" else values
    warn_of_each(cells.source, doubts, "columns are mostly numbers, but are read as categories")
    return converted


def convert(cells: Cells, column: int, declared: Declared, missing: Missing) -> Values:
    if declared == "numeric":
        return cells.numbers(column, missing)
    if declared == "nominal":
        return _nominal(cells, column, missing)
    return with_levels(cells, column, declared, missing).as_ordered()


def classes(cells: Cells, column: int, missing: Missing) -> pd.Categorical:
    """Classes stay text. Among classes that are numbers, NA is still a missing one."""
    if cells.header[column] not in cells.levels:
        labels = cells.categorical(column, cells.markers(missing, among_numbers=True))
        if len(labels.categories) and all(map(numerals.is_number, labels.categories)):
            return labels
    return _nominal(cells, column, missing)


def with_levels(
    cells: Cells, column: int, levels: Iterable[str], missing: Missing
) -> pd.Categorical:
    """A column whose categories are `levels`, in their order."""
    ranks = {level: rank for rank, level in enumerate(dict.fromkeys(levels))}
    values = cells.categorical(column, cells.markers(missing).difference(ranks))
    codes = np.array([*(ranks.get(text, -1) for text in values.categories.tolist()), -1])
    if (unlisted := (codes[values.codes] < 0) & (values.codes >= 0)).any():
        cell = cells.cite(column, unlisted)
        raise InputError(f"{cell} is not among the declared levels: {listed(ranks)}")
    return categorical(codes[values.codes], tuple(ranks))


def _nominal(cells: Cells, column: int, missing: Missing) -> pd.Categorical:
    markers = cells.markers(missing)
    if (levels := cells.levels.get(cells.header[column])) is None:
        return cells.categorical(column, markers)
    return with_levels(cells, column, (each for each in levels if each not in markers), missing)


def as_in_paper(cells: Cells, column: int, missing: Missing) -> pd.Categorical:
    """Nominal, with a missing cell as the value `?`."""
    values = cells.categorical(column, cells.markers(missing) | {"?"})
    if not values.isna().any():
        return values
    return values.set_categories(sorted([*values.categories, "?"])).fillna("?")


def _as_states(values: Values) -> pd.Categorical:
    if isinstance(values, pd.Categorical):
        return values
    codes, states = pd.factorize(values, sort=True)
    return categorical(codes, tuple(states.tolist()))


def _numbers_if_numeric(cells: Cells, column: int, missing: Missing) -> np.ndarray | None:
    """The column as floats, or None if it has a word or a code, or nothing at all."""
    absent = cells.is_missing(column, cells.markers(missing, among_numbers=True))
    traits = cells.traits(column)[~absent]
    if not len(traits) or not (traits & numerals.NUMBER).all() or (traits & numerals.CODE).any():
        return None
    values, stray = cells.parse(column, missing)
    return None if stray.any() else values


def _doubt_if_mostly_numbers(cells: Cells, column: int, missing: Missing) -> str | None:
    """A warning, or an error, about a column that is not numeric but nearly so.

    Words among numbers may be categories (2, 4, more), typing errors or missing values. The more
    the numbers look like measurements, the less a word is tolerated.
    """
    present = ~cells.is_missing(column, cells.markers(missing, among_numbers=True))
    traits = cells.traits(column) * present
    if not traits.any():
        return None
    share, many = _how_numeric(cells, cells.texts.codes[present, column])
    if share <= 0.5:
        return None
    if (is_code := traits & numerals.CODE > 0).any():
        advice = f"it is read as categories unless you declare it with {option('numeric')}"
        return f"{cells.cite(column, is_code)} is a code, so {advice}" if many else None
    problem = (
        f"{cells.not_a_number(column, cells.parse(column, missing)[1])}, though most values are; "
        f"correct it, name it with {option('missing')}, or declare the column with "
        f"{option('nominal')}"
    )
    if many and share >= _MOSTLY:
        raise InputError(problem)
    return f"{problem}. It is read as categories" if many or share >= _MOSTLY else None


def _how_numeric(cells: Cells, codes: np.ndarray) -> tuple[float, bool]:
    """From a sample: the share of numbers, and whether there are too many for categories."""
    if len(codes) > _SAMPLE:
        codes = codes[np.random.default_rng(0).choice(len(codes), _SAMPLE, replace=False)]
    sample = Counter(cells.texts.vocabulary.decode(codes))
    counts = [count for text, count in sample.items() if numerals.is_number(text)]
    many = len(counts) > _MAX_LEVELS
    by_rows = sum(counts) / len(codes)
    # By values too, because one word for "not measured" may fill most of the rows.
    return (max(by_rows, len(counts) / len(sample)) if many else by_rows), many

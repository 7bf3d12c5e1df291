"""From cells of text to typed columns: deciding the type of each, and converting it."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from mqsrun.datasets import numerals
from mqsrun.datasets.cells import Cells, Missing
from mqsrun.datasets.messages import option, warn_of_each
from mqsrun.datasets.names import tidy
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import categorical
from mqsrun.errors import InputError
from mqsrun.phrases import grouped, listed

Declared = Literal["nominal", "numeric"] | tuple[str, ...]  # a tuple holds ordered levels
Coding = Literal["natural", "paper", "states"]
Values: TypeAlias = pd.Categorical | np.ndarray

_SAMPLE = 1000  # cells, from which the share of numbers in a column is judged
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
            values = as_nominal(cells, column, missing)
            if coding == "natural" and (doubt := _doubt_if_mostly_numbers(cells, column, missing)):
                doubts.append(doubt)
        converted[name] = _as_states(values) if coding == "states" else values
    warn_of_each(cells.source, doubts, "columns are mostly numbers, but are read as categories")
    return converted


def convert(cells: Cells, column: int, declared: Declared, missing: Missing) -> Values:
    if declared == "numeric":
        return as_numbers(cells, column, missing)
    if declared == "nominal":
        return as_nominal(cells, column, missing)
    return with_levels(cells, column, declared, missing).as_ordered()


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


def as_nominal(cells: Cells, column: int, missing: Missing) -> pd.Categorical:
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


def count_states(columns: Iterable[Values]) -> Counter[str]:
    """The cells by their text. Columns that share a dtype are counted together, which is quick."""
    counts: Counter[str] = Counter()
    for alike in grouped((id(values.dtype), _as_states(values)) for values in columns).values():
        states = alike[0].categories.tolist()
        found = sum(np.bincount(values.codes + 1, minlength=len(states) + 1) for values in alike)
        for state, count in zip(states, np.asarray(found)[1:].tolist(), strict=True):
            counts[state if isinstance(state, str) else repr(state).removesuffix(".0")] += count
    return +counts


def as_numbers(cells: Cells, column: int, missing: Missing = None) -> np.ndarray:
    """A column as floats, with NaN where a cell is missing."""
    values, stray = _parse(cells, column, missing and [*missing, *cells.gaps])
    if stray.any():
        hint = f"if it marks a missing value, name it with {option('missing')}"
        raise InputError(f"{_not_a_number(cells, column, stray)}; {hint}")
    return values


def _numbers_if_numeric(cells: Cells, column: int, missing: Missing) -> np.ndarray | None:
    """The column as floats, or None if it has a word or a code, or nothing at all."""
    absent = cells.is_missing(column, cells.markers(missing, among_numbers=True))
    traits = cells.traits(column)[~absent]
    if not len(traits) or not (traits & numerals.NUMBER).all() or (traits & numerals.CODE).any():
        return None
    values, stray = _parse(cells, column, missing)
    return None if stray.any() else values


def _parse(cells: Cells, column: int, missing: Missing) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of a column its number or NaN, and whether it is a stray word."""
    present = ~cells.is_missing(column, cells.markers(missing, among_numbers=True))
    traits = cells.traits(column) * present
    seen = int(np.bitwise_or.reduce(traits))
    mark = cells.decimal or _decimal_mark(cells, column, traits, seen)
    values = cells.vocabulary.numbers(mark)[cells.codes[:, column]]
    stray = present & np.isnan(values)
    if seen & numerals.ANY_UNIT:
        _check_units(cells, column, traits, present & ~stray)
    for marker in missing or ():  # -999 also stands for -999.0, as programs write it
        present &= values != numerals.number(marker, mark)
    values[~present] = np.nan
    return values, stray


def _decimal_mark(cells: Cells, column: int, traits: np.ndarray, seen: int) -> str:
    """1.234 and 1,234 can each be read in two ways: go by other numbers, or else refuse."""
    own = numerals.evident_mark(traits)
    mark = own or cells.evident_mark or cells.usual_decimal
    for sign, ambiguous in numerals.AMBIGUOUS.items():
        if sign == mark or not seen & ambiguous:
            continue
        # To take the sign for thousands multiplies the number by 1000. So this column must show
        # it, or else both the other columns and the file's form.
        is_shown = own or (cells.evident_mark and cells.usual_decimal)
        if sign == cells.usual_decimal or not is_shown:
            raise InputError(
                f"{cells.cite(column, traits & ambiguous > 0)} is ambiguous, as {sign!r} may mark "
                f"decimals or thousands; use {option(decimal='.')} or {option(decimal=',')}"
            )
    return mark or "."


def _check_units(cells: Cells, column: int, traits: np.ndarray, numeric: np.ndarray) -> None:
    """5% is 0.05 and $5 is 5, which is only sound if the whole column agrees."""
    units = (traits & numerals.ANY_UNIT) * numeric
    first = units[(units > 0).argmax()]
    odd = numeric & (units != first) & ((units > 0) | (first == numerals.UNITS["%"]))
    if odd.any():
        sign = next(sign for sign, bit in numerals.UNITS.items() if bit == first)
        raise InputError(f"{cells.cite(column, odd)} is among numbers in {sign}; use one unit")


def _not_a_number(cells: Cells, column: int, stray: np.ndarray) -> str:
    wrong_mark = numerals.is_number(cells.text(column)[stray.argmax()])
    reason = " with this column's decimal mark" if wrong_mark else ""
    return f"{cells.cite(column, stray)} is not a number{reason}"


def _doubt_if_mostly_numbers(cells: Cells, column: int, missing: Missing) -> str | None:
    """A warning, or an error, about a column that is not numeric but nearly so.

    Words among numbers may be categories (2, 4, more), typing errors or missing values. The more
    the numbers look like measurements, the less a word is tolerated.
    """
    present = ~cells.is_missing(column, cells.markers(missing, among_numbers=True))
    traits = cells.traits(column) * present
    if not traits.any():
        return None
    share, many = _how_numeric(cells, cells.codes[present, column])
    if share <= 0.5:
        return None
    if (is_code := traits & numerals.CODE > 0).any():
        advice = f"it is read as categories unless you declare it with {option('numeric')}"
        return f"{cells.cite(column, is_code)} is a code, so {advice}" if many else None
    _, stray = _parse(cells, column, missing)
    problem = (
        f"{_not_a_number(cells, column, stray)}, though most values are; correct it, name it with "
        f"{option('missing')}, or declare the column with {option('nominal')}"
    )
    if many and share >= _MOSTLY:
        raise InputError(problem)
    return f"{problem}. It is read as categories" if many or share >= _MOSTLY else None


def _how_numeric(cells: Cells, codes: np.ndarray) -> tuple[float, bool]:
    """From a sample: the share of numbers, and whether there are too many for categories."""
    if len(codes) > _SAMPLE:
        codes = codes[np.random.default_rng(0).choice(len(codes), _SAMPLE, replace=False)]
    sample = Counter(cells.vocabulary.decode(codes))
    counts = [count for text, count in sample.items() if numerals.is_number(text)]
    many = len(counts) > _MAX_LEVELS
    by_rows = sum(counts) / len(codes)
    # By values too, because one word for "not measured" may fill most of the rows.
    return (max(by_rows, len(counts) / len(sample)) if many else by_rows), many

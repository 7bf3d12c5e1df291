"""From a table's text to typed columns: by a kind that is decided here, or by a saved one."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import AS_WRITTEN, Declared, Table
from mqsrun.errors import InputError
from mqsrun.phrases import grouped, listed
from mqsrun.schema.category import Category, Truth
from mqsrun.schema.cells import Values, as_categories
from mqsrun.schema.decide import Among, Column, LeftOut, Schema, decide
from mqsrun.schema.kind import MISSING_AMONG_NUMBERS, Kind, Misfit
from mqsrun.schema.spelling import tidy

Coding = Literal["natural", "paper", "states"]
_DOUBTFUL = set(MISSING_AMONG_NUMBERS) - {"", "?"}


def chosen_types(table: Table, options: ReadOptions) -> dict[str, Declared]:
    """By column name, the types that the user declares."""
    declarations: list[tuple[str, Declared]] = [
        (name, Category(levels=tuple(map(tidy, levels)), ordered=True))
        for name, levels in options.ordered.items()
    ]
    declarations += [(name, AS_WRITTEN) for name in options.nominal]
    declarations += [(name, "number") for name in options.numeric]
    chosen: dict[str, Declared] = {}
    for name, declared in declarations:
        if chosen.setdefault(table.header[table.find(name)], declared) != declared:
            raise InputError(f"{table.source}: column {name!r} is declared with two types")
    for name in options.nominal:  # the file's levels still hold
        if isinstance(own := table.declared.get(name := table.header[table.find(name)]), Category):
            chosen[name] = AS_WRITTEN if own.ordered else own
    return chosen


def decided(table: Table, column: int, declared: Declared | Among) -> tuple[Column, Values]:
    """A column's kind and its values."""
    cells, hints = table.columns[column], table.hints
    try:
        if isinstance(declared, str):
            kind, values = decide(cells, hints, "number" if declared == "single" else declared)
            if declared == "single":
                return kind.model_copy(update={"single": True}), np.asarray(values, np.float32)
            return kind, values
        if declared.levels is None:
            return decide(cells, hints, "written")
        levels = tuple(
            level for level in declared.levels if level not in hints.missing or declared.ordered
        )
        missing = tuple(marker for marker in hints.markers() if marker not in levels)
        kind = declared.model_copy(update={"levels": levels, "missing": missing})
        return kind, kind.read(cells, hints._replace(missing=()))
    except Misfit as misfit:
        raise _placed(table, column, misfit) from None


def applied(table: Table, column: int, kind: Kind) -> Values:
    """A column's values by a saved kind."""
    try:
        return kind.read(table.columns[column], table.hints)
    except Misfit as misfit:
        raise _placed(table, column, misfit) from None


def as_states(table: Table, column: int, declared: Declared | None) -> tuple[Column, Values]:
    """As categories, even if they are numbers."""
    if table.genotypes:
        return AS_WRITTEN, table.columns[column].categorical()
    if declared in (None, "text"):
        return decided(table, column, "state" if declared is None else "name")
    kind, values = decided(table, column, declared or "state")
    return kind, as_categories(values)


def as_numbers(table: Table, column: int) -> np.ndarray:
    return np.asarray(decided(table, column, "number")[1])


def in_papers_coding(table: Table, column: int) -> pd.Categorical:
    """Categories as they are written, with a missing cell as the value `?`."""
    values = table.categorical(column, {*table.hints.markers(("",)), "?"})
    if not values.isna().any():
        return values
    return values.set_categories(sorted([*values.categories, "?"])).fillna("?")


def notes_on(schema: Mapping[str, Column]) -> Iterator[str]:
    """What is not taken as it is written, and how to have it so."""
    left_out = ((kind.reason, name) for name, kind in schema.items() if isinstance(kind, LeftOut))
    for reason, names in grouped(left_out).items():
        keep = f"to keep one, use {option('nominal')} or {option('numeric')}"
        yield f"{len(names):,} left out {reason}: {listed(names)}; {keep}"
    words = {name: kind for name, kind in schema.items() if isinstance(kind, Category | Truth)}
    if merged := {
        name: next(iter(kind.merged.items())) for name, kind in words.items() if kind.merged
    }:
        examples = (
            f"{name} ({quoted(old)} is {quoted(new)})" for name, (old, new) in merged.items()
        )
        apart = f"to keep them apart, use {option('nominal')}"
        yield f"merged spellings in {listed(examples, 4)}; {apart}"
    gaps = {name: found for name, kind in schema.items() if (found := _DOUBTFUL & set(kind.gaps))}
    if markers := sorted(set().union(*gaps.values())):
        yield (
            f"read {listed(map(quoted, markers))} as missing in {listed(gaps, 4)}; "
            f"if one is a value, name it with {option('value')}"
        )


def _placed(table: Table, column: int, misfit: Misfit) -> InputError:
    gap = f"if it marks a missing value, use {option(missing=[misfit.text])}"
    advice = {
        None: "",
        "missing": f"; {gap}",
        "nominal": f"; correct it or, {gap}; if the column has categories, use "
        + option(nominal=[table.header[column]]),
        "decimal": f"; use {option(decimal='.')} or {option(decimal=',')}",
        "date_order": f"; use {option(date_order='dmy')} or {option(date_order='mdy')}",
    }[misfit.cure]
    row = int(table.columns[column].equals(misfit.text).argmax())
    return InputError(f"{table.place(row, column)}: {quoted(misfit.text)} {misfit.problem}{advice}")


def has_levels(declared: object) -> bool:
    return isinstance(declared, Category) and declared.levels is not None


def type_of_labels(
    table: Table, name: str, types: Mapping[str, Declared], coding: Coding
) -> Declared | Among:
    """Classes are categories, whatever else is declared. Names of samples stay as written."""
    for declared in table.declared.get(name), types.get(name):
        if isinstance(declared, Category):
            return AS_WRITTEN if declared.ordered else declared
    return "name" if coding == "states" else "label"


def attributes_of(
    table: Table, attributes: list[int], types: Mapping[str, Declared], coding: Coding
) -> tuple[Schema, dict[str, Values]]:
    schema: Schema = {}
    X: dict[str, Values] = {}
    as_in_paper = Category(missing=(), rename={"": "?"})
    for column in attributes:
        name = table.header[column]
        if coding == "paper":
            schema[name], X[name] = as_in_paper, in_papers_coding(table, column)
        elif coding == "states":
            schema[name], X[name] = as_states(table, column, types.get(name))
        else:
            schema[name], X[name] = decided(table, column, types.get(name, "any"))
    return schema, X


def set_aside(table: Table, name: str) -> np.ndarray:
    """The text of a column that every row must fill, such as its group or fold."""
    column = table.find(name)
    return np.asarray(_filled(table, column, decided(table, column, "label")[1]), object)


def sort_keys(table: Table, name: str, types: Mapping[str, Declared]) -> np.ndarray:
    column = table.find(name)
    _, values = decided(table, column, types.get(table.header[column], "any"))
    _filled(table, column, values)
    if not isinstance(values, pd.Categorical):
        return values
    if not values.ordered:
        raise InputError(
            f"{table.source}: column {name!r} has categories, which have no order; use a column "
            f"of numbers or dates, or give the order with {option('ordered')}"
        )
    return values.codes


def _filled(table: Table, column: int, values: Values) -> Values:
    if (absent := pd.isna(values)).any():
        place = table.place(int(absent.argmax()), column)
        raise InputError(f"{place}: the cell is missing, but every row needs a value")
    return values

"""From a table's text to typed columns: by a kind that is decided here, or by a saved one."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.phrases import grouped, listed
from mqsrun.schema.category import Category
from mqsrun.schema.cells import Values, as_categories
from mqsrun.schema.decide import Declared, LeftOut, Reading, decide
from mqsrun.schema.kind import NA_AMONG_NUMBERS, Kind, Misfit
from mqsrun.schema.spelling import tidy

Coding = Literal["natural", "paper", "states"]
_AS_CALLS, _AS_IN_PAPER = Category(), Category(missing=(), rename={"": "?"})
_DOUBTFUL = set(NA_AMONG_NUMBERS) - {"", "?"}


def chosen_types(table: Table, options: ReadOptions) -> dict[str, Declared]:
    """By column name, the types that the user declares."""
    choices = [(name, nominal(table.declared.get(table.named(name)))) for name in options.nominal]
    choices += [(name, "number") for name in options.numeric]
    for name, levels in options.ordered.items():
        choices.append((name, Category(levels=tuple(map(tidy, levels)), ordered=True)))
    chosen: dict[str, Declared] = {}
    for name, declared in choices:
        if chosen.setdefault(table.named(name), declared) != declared:
            raise InputError(f"{table.source}: column {name!r} is declared with two types")
    return chosen


def nominal(declared: Declared | None) -> Declared:
    """Categories as they are written. Levels with no order still hold."""
    return declared if isinstance(declared, Category) and not declared.ordered else "written"


def decided(table: Table, column: int, declared: Declared) -> tuple[Reading, Values]:
    """A column's kind and its values."""
    try:
        return decide(table.columns[column], table.hints, declared)
    except Misfit as misfit:
        raise _placed(table, column, misfit, may_be_calls=declared == "state") from None


def applied(table: Table, column: int, kind: Kind) -> Values:
    """A column's values by a saved kind."""
    try:
        return kind.read(table.columns[column], table.hints)
    except Misfit as misfit:
        raise _placed(table, column, misfit) from None


def _placed(table: Table, column: int, misfit: Misfit, may_be_calls: bool = False) -> InputError:
    gap = f"if it marks a missing value, use {option(missing=[misfit.text])}"
    words = f"if the column has categories, use {option(nominal=[table.header[column]])}"
    alleles = f"; if it joins two alleles, use {option(calls='alleles')}" * may_be_calls
    advice = {
        None: "",
        "missing": f"; {gap}",
        "nominal": f"; correct it or, {gap}; {words}",
        "decimal": f"; use {option(decimal='.')} or {option(decimal=',')}{alleles}",
        "date_order": f"; use {option(date_order='dmy')} or {option(date_order='mdy')}",
    }[misfit.cure]
    return table.refusal(column, misfit.text, misfit.problem + advice)


def coded(table: Table, column: int, coding: Coding) -> tuple[Reading, Values]:
    """An attribute's kind and its values."""
    declared = table.declared.get(table.header[column], "any")
    if coding == "natural":
        return decided(table, column, declared)
    if coding == "paper":  # as written, with a missing cell as the value ?
        values = table.columns[column].without({*table.hints.markers([""]), "?"}).categorical()
        if values.isna().any():
            values = values.set_categories(sorted([*values.categories, "?"])).fillna("?")
        return _AS_IN_PAPER, values
    if table.genotypes:
        return _AS_CALLS, table.columns[column].categorical()
    declared = "state" if declared == "any" else "name" if declared == "text" else declared
    kind, states = decided(table, column, declared)
    return kind, as_categories(states)


def as_numbers(table: Table, column: int) -> np.ndarray:
    return np.asarray(decided(table, column, "number")[1])


def filled(table: Table, name: str, declared: Declared = "label") -> Values:
    """The values of a column that every row must fill, such as its group or fold."""
    _, values = decided(table, column := table.find(name), declared)
    if (absent := pd.isna(values)).any():
        place = table.place(int(absent.argmax()), column)
        raise InputError(f"{place}: the cell is missing, but every row needs a value")
    return values


def sort_keys(table: Table, name: str) -> np.ndarray:
    values = filled(table, name, table.declared.get(table.named(name), "any"))
    if isinstance(values, pd.Categorical) and not values.ordered:
        raise InputError(
            f"{table.source}: column {name!r} has categories, which have no order; use a column "
            f"of numbers or dates, or give the order with {option('ordered')}"
        )
    return values.codes if isinstance(values, pd.Categorical) else values


def notes_on(schema: Mapping[str, Reading]) -> Iterator[str]:
    """What is not taken as it is written, and how to have it so."""
    left_out = ((kind.reason, name) for name, kind in schema.items() if isinstance(kind, LeftOut))
    for reason, names in grouped(left_out).items():
        keep = f"to keep one, use {option('nominal')} or {option('numeric')}"
        yield f"{len(names):,} left out {reason}: {listed(names)}; {keep}"
    merged = []
    for name, kind in schema.items():
        if isinstance(kind, Category) and kind.merged:
            old, new = map(quoted, next(iter(kind.merged.items())))
            merged.append(f"{name} ({old} is {new})")
    if merged:
        apart = f"to keep them apart, use {option('nominal')}"
        yield f"merged spellings in {listed(merged, 4)}; {apart}"
    gaps = {name: found for name, kind in schema.items() if (found := _DOUBTFUL & set(kind.gaps))}
    if markers := sorted(set().union(*gaps.values())):
        yield (
            f"read {listed(map(quoted, markers))} as missing in {listed(gaps, 4)}; "
            f"if one is a value, name it with {option('value')}"
        )

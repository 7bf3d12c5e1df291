"""Several rows for one data set and method are averaged, which is right only for repeated runs."""

from collections.abc import Iterator

import pandas as pd

from mqsrun.datasets.parsing.cells import Cells
from mqsrun.errors import InputError
from mqsrun.phrases import listed
from mqsrun.report.score_files import names
from mqsrun.report.score_files.layout import holds_decimals, holds_words


def repeat_columns(table: pd.DataFrame, keys: list[str], others: list[str]) -> list[str]:
    """Those that number the repeats. SPLIT and FOLD are also methods, so a name is not enough."""
    candidates = [
        column
        for column in others
        if names.words(column) & names.REPEAT
        and not holds_decimals(table[column])
        and not {value.casefold() for value in table[column]} & names.PARTS
    ]
    found: list[str] = []
    for column in sorted(candidates, key=lambda column: table[column].nunique()):
        before = table.duplicated([*keys, *found]).sum()
        is_constant = len(table) > 1 and table[column].nunique() == 1
        if is_constant or table.duplicated([*keys, *found, column]).sum() < before:
            found.append(column)
    return found


def check(
    cells: Cells, table: pd.DataFrame, keys: list[str], repeats: list[str], others: list[str]
) -> Iterator[str]:
    """Refuse to average unlike things, and yield notices about what else is averaged."""
    for column in others:
        if names.squeezed(column) in ("metric", "measure") and table[column].nunique() > 1:
            raise _unlike(cells.source, table[column])
    run = [*keys, *repeats]
    twice = table[table.duplicated(run, keep=False)]
    if twice.empty:
        return
    settings = [column for column in others if _is_setting(twice, run, column)]
    for column in settings:
        if holds_words(twice[column]):
            raise _unlike(cells.source, twice[column])
    row = int(table.duplicated(run).argmax())
    if len(keys) == 1 and not repeats:
        raise InputError(
            f"{cells.place(row, cells.find(keys[0]))}: {table[keys[0]].iloc[row]!r} has a row "
            "already. Keep one row, or number the repeats in a column named 'seed' or 'fold'. If "
            "a column names the methods, give --method-column"
        )
    if settings:
        yield f"The scores are averaged over {listed(map(repr, settings))}; --where picks one."
    elif repeats or table.groupby(keys).size().nunique() > 1:
        named = ", ".join(f"{column} {table[column].iloc[row]}" for column in run)
        yield (
            f"A run is there twice, and both rows count: {named} "
            f"({cells.line_word} {cells.lines[row]})."
        )


def _is_setting(rows: pd.DataFrame, run: list[str], column: str) -> bool:
    """Whether the column has a few values, which tell the rows of each run apart."""
    values = rows.groupby(run)[column].nunique()
    return bool((values > 1).all()) and rows[column].nunique() <= max(len(rows) / 2, values.max())


def _unlike(source: str, values: pd.Series) -> InputError:
    column, found = values.name, values.unique()
    return InputError(
        f"{source}: the column {column!r} holds {listed(map(repr, found), 6)}, whose scores would "
        f"be averaged. Choose one, as in --where {column}={found[0]}, or average them with "
        f"--drop {column}"
    )

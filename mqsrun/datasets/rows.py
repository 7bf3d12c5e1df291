"""Which rows are examples: not a header, not a total, and not without a class.

All this is decided on the text, so that such a row cannot change the kind of a column.
"""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from mqsrun.datasets.formats.orange import are_flags
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed
from mqsrun.schema.kind import NA_AMONG_NUMBERS
from mqsrun.schema.number import is_number, number

_SAMPLE = 200  # rows and columns that are looked at
_FIRST_ROWS = 10  # where the real header may be, if a line of notes was taken for it
_FEWEST_ROWS = 5  # among fewer, a word may be alone in its column by chance
_MOST_SUMMED = 10_000  # rows; a longer table is seldom kept by hand
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|summ?e?:?|gesamt", re.IGNORECASE)
_MEAN = re.compile(r"mean|average|avg\.?", re.IGNORECASE)


def check_header(table: Table, options: ReadOptions) -> None:
    """Refuse a table whose separator or header seems to be wrongly taken."""
    if len(table.header) == 1:
        raise InputError(
            f"{table.source}: found only one column, {quoted(table.header[0])}, but a table needs "
            f"an attribute and a class. If the file has more columns, name what separates them, "
            f"as in {option(separator='space')}; {_no_header_hint()}"
        )
    if not table.header_line or table.declared or table.genotypes:
        return
    _refuse_repeated_header(table)
    if options.header_row:
        return
    names = [re.sub(r"#\d+$", "", name) for name in table.header[:_SAMPLE]]
    columns = [cells.tolist(slice(_SAMPLE)) for cells in table.columns[:_SAMPLE]]
    confirm = option(header_row=table.header_line)
    if len(table) > 1 and "class" in (flags := table.row(1)) and are_flags(flags):
        raise InputError(
            f"{table.place(1)}: this looks like Orange's header; if it is, use "
            f"{option(format='orange')}, and if it is a row, use {confirm}"
        )
    if _is_data(names, columns):
        raise InputError(
            f"{table.source}: the header looks like a row of data: {quoted(', '.join(names))}; "
            f"{_no_header_hint()}; if these are the names, use {confirm}"
        )
    for row in range(min(len(table) - 2, _FIRST_ROWS)):
        if _is_header([cells[row] for cells in columns], [cells[row + 1 :] for cells in columns]):
            raise InputError(
                f"{table.place(row)}: {quoted(', '.join(table.row(row, _SAMPLE)))} looks like a "
                f"header. If it is the header, use {option(header_row=int(table.lines[row]))}; if "
                f"it is a second one, delete it; if it is a row, use {confirm}"
            )


def _refuse_repeated_header(table: Table) -> None:
    """As where two files were joined. The last column is the likeliest to have few texts."""
    repeats = np.ones(len(table), bool)
    for name, cells in zip(reversed(table.header), reversed(table.columns), strict=True):
        repeats &= cells.equals(name)
        if not repeats.any():
            return
    place = table.place(int(repeats.argmax()))
    raise InputError(f"{place}: the row repeats the header; delete it or, {_no_header_hint()}")


def _no_header_hint() -> str:
    first = f"{option(target='column1')} if the class comes first"
    return f"if the file has no header, use {option(header=False)}, with {first}"


def _are_numbers(cells: list[str]) -> bool:
    found = set(cells).difference(NA_AMONG_NUMBERS)
    return bool(found) and all(map(is_number, found))


def _is_data(names: list[str], columns: list[list[str]]) -> bool:
    """Most names are like the cells below them, and no word stands above numbers."""
    alike = 0
    for name, cells in zip(names, columns, strict=True):
        is_word = not is_number(name) and not re.fullmatch(r"column\d+", name)
        if is_word and name not in NA_AMONG_NUMBERS and _are_numbers(cells):
            return False
        alike += name in cells if is_word else any(map(is_number, cells))
    # Columns may be named by rising numbers: 0, 1, 2 in pandas, or years, or wavelengths.
    steps = [b - a for a, b in pairwise(number(name, ".") for name in names if is_number(name))]
    are_rising = len(steps) > 1 and min(steps) > 0 and (set(steps) == {1} or alike < len(names))
    return 2 * alike > len(names) and not are_rising


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Its words never come again. One is above numbers, or repeats like a survey's `Response`."""
    words = [(text, cells) for text, cells in zip(row, below, strict=True) if text]
    if 2 * len(words) <= len(row) or len(words) < 2:
        return False
    if any(is_number(t) or t in cells or t in NA_AMONG_NUMBERS for t, cells in words):
        return False
    if any(_are_numbers(cells) for _, cells in words):
        return True
    answers = [text for text, cells in words if 2 * len(set(cells)) <= len(cells) >= _FEWEST_ROWS]
    return not row[0] and len(set(answers)) < len(answers)


def without_total(table: Table) -> Table:
    """The last row is a total if it is called so, or if a word heads its columns' sums or means."""
    last = table.row(len(table) - 1, _SAMPLE)
    column, label = next(((j, text) for j, text in enumerate(last) if text), (0, ""))
    if len(table) < 3 or table.declared or is_number(label) or label in table.hints.values:
        return table
    summary = np.nanmean if _MEAN.fullmatch(label) else np.nansum
    if not (_TOTAL.fullmatch(label) or _sums_up(table, last, summary)):
        return table
    if table.columns[column].equals(label).sum() > 1:
        return table
    return without_total(table.take(slice(-1))).noting(
        f"left out {table.line_word} {table.lines[-1]}, which sums up the others; "
        f"to keep it, use {option(value=[label])}"
    )


def _sums_up(table: Table, last: list[str], summary: Callable[[list[float]], float]) -> bool:
    """Whether it has at least two numbers, and each sums up its column."""
    mark = table.hints.decimal or table.hints.evident_decimal or "."
    numbered = [column for column, text in enumerate(last) if is_number(text)]
    if len(numbered) < 2 or not _FEWEST_ROWS < len(table) <= _MOST_SUMMED:
        return False
    for column in numbered:
        *parts, whole = (number(text, mark) for text in table.text(column))
        if whole in parts or np.isnan(parts).all() or not np.isclose(summary(parts), whole, 1e-2):
            return False
    return True


def with_classes(table: Table, target: int, classes: pd.Categorical) -> tuple[Table, pd.Series]:
    """The rows that have a class, and those classes as text."""
    name, has_none = table.header[target], classes.codes < 0
    if has_none.all():
        raise InputError(f"{table.source}: the target {name!r} has no values")
    if lines := list(map(str, table.lines[has_none].tolist())):
        table = table.take(np.flatnonzero(~has_none)).noting(
            f"left out {counted(len(lines), 'row')} with no class in {name!r}: "
            f"{table.line_word}{'s' * (len(lines) > 1)} {listed(lines, 6)}"
        )
    return table, pd.Series(classes.categories.take(classes.codes[~has_none]), name=name)


def left_out(all_lines: np.ndarray, kept: Table, first: int = 0) -> tuple[int, ...]:
    """The numbers of the rows that were not kept, counted from `first`."""
    is_kept = np.isin(all_lines, kept.lines, assume_unique=True)
    return tuple((first + np.flatnonzero(~is_kept)).tolist())

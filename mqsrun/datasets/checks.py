"""Signs that a user's table, though readable, is not what was meant."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mqsrun.datasets.cells import MISSING_AMONG_NUMBERS, Cells
from mqsrun.datasets.columns import Coding, Values
from mqsrun.datasets.formats.orange import are_flags
from mqsrun.datasets.messages import (
    header_row_hint,
    no_header_hint,
    option,
    quoted,
    rename_hint,
    warn,
    warn_of_each,
)
from mqsrun.datasets.numerals import NUMBER, is_number
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import among
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed

_FEWEST_ROWS = 10  # in a shorter table, all values may differ by chance
_SAMPLE = 1000  # rows and columns that are looked at
_NEARLY_ALL = 0.9
_FIRST_ROWS = 10  # where the real header may be, if a line of notes was taken for it
_MOST_TWINS = 20  # that a warning lists
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|nr|no|index)\W*$)|[a-z]I[dD]$")
_SHEET_ERROR = re.compile(r"#[A-Z/0]{3,}[!?]")  # as in #REF!, in a sheet that was saved as text
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
_WHOLE = re.compile(r"^(-?\d+)\.0+$")
_IN_QUOTES = re.compile(r"""'.*'|".*"|[“„\u2018].*[”“’]|b'.*'""")


def check_layout(cells: Cells, options: ReadOptions) -> None:
    """Refuse or doubt a table whose separator or header seems to be wrongly taken."""
    if len(cells.header) == 1:
        raise InputError(
            f"{cells.source}: found only one column, {quoted(cells.header[0])}, but a table needs "
            f"an attribute and a class. If the file has more columns, name what separates them, "
            f"as in {option(separator='space')}; {no_header_hint()}"
        )
    if options.header and not (cells.nominal or cells.numeric):
        _check_header(cells)
        if cells.header_line and not options.header_row:
            _doubt_later_header(cells)
        _doubt_last_row(cells)


def _doubt_last_row(cells: Cells) -> None:
    if (
        len(cells) < _FEWEST_ROWS
        or (name := cells.row(len(cells) - 1)[0]).casefold() not in _TOTALS
    ):
        return
    if np.count_nonzero(cells.codes[:, 0] == cells.codes[-1, 0]) == 1:
        place = cells.place(len(cells) - 1)
        warn(f"{place}: {name!r} is read as a row; if it sums up the others, delete it")


def _check_header(cells: Cells) -> None:
    vocabulary, codes = cells.vocabulary, cells.codes
    repeats = np.arange(len(cells))
    for column, name in enumerate(cells.header):
        inverse, used = pd.factorize(codes[repeats, column])
        if not len(repeats := repeats[among(vocabulary.decode(used), [name])[inverse]]):
            break
    else:
        place = cells.place(int(repeats[0]))
        raise InputError(f"{place}: the row repeats the header; delete it or, {no_header_hint()}")
    if len(cells) > 1 and "class" in (flags := cells.row(1)) and are_flags(flags):
        warn(f"{cells.place(1)}: this looks like Orange's header; use {option(format='orange')}")
    names = cells.header[:_SAMPLE]
    alike = sum(
        bool((cells.traits(column)[:_SAMPLE] & NUMBER).any())
        if is_number(name)
        else name in vocabulary.decode(codes[:_SAMPLE, column])
        for column, name in enumerate(names)
    )
    if 2 * alike > len(names) and not _are_column_numbers(names):
        header = quoted(", ".join(names))
        warn(f"{cells.source}: the header looks like a row of data: {header}; {no_header_hint()}")


def _doubt_later_header(cells: Cells) -> None:
    """A row may be the real header if its words are unique, and one stands above numbers."""
    vocabulary, codes = cells.vocabulary, cells.codes[:_SAMPLE, :_SAMPLE]
    numbers = vocabulary.traits[codes] & NUMBER > 0
    absent = vocabulary.missing(cells.markers(None, among_numbers=True))[codes]
    for row in range(min(len(codes) - 2, _FIRST_ROWS)):
        if (numbers[row] | absent[row]).any() or len(set(codes[row])) < codes.shape[1]:
            continue
        below = slice(row + 1, None)
        is_numeric = (numbers | absent)[below].all(axis=0) & numbers[below].any(axis=0)
        if is_numeric.any() and not (codes[below] == codes[row]).any():
            names, line = quoted(", ".join(vocabulary.decode(codes[row]))), int(cells.lines[row])
            warn(f"{cells.place(row)}: {names} is read as a row; {header_row_hint(line)}")
            return


def _are_column_numbers(header: tuple[str, ...]) -> bool:
    """0, 1, 2 and so on, as pandas names columns, or a run of years."""
    numbers = [int(name) for name in header if name.isdecimal() and len(name) < 10]
    return len(numbers) > 2 and set(np.diff(numbers)) == {1}


def warn_of_absent_values(source: str, not_renamed: Iterable[tuple[str, str]]) -> None:
    messages = [
        f"{source}: column {name!r} has no value {quoted(old)} to rename"
        for name, old in sorted(not_renamed)
    ]
    warn_of_each(source, messages, "values to rename were not found")


def warn_of_doubts(
    cells: Cells,
    X: dict[str, Values],
    y: pd.Categorical,
    target: str,
    options: ReadOptions,
    coding: Coding,
) -> None:
    """A column whose type the user chose has been looked at, and draws no warning."""
    chosen = (*options.nominal, *options.numeric, *options.ordered)
    looked_at = {cells.header[cells.find(name)] for name in chosen}
    columns = {name: values for name, values in X.items() if name not in looked_at}
    texts = _categories(columns | {target: y})
    if not cells.exact:
        _doubt_markup(cells.source, texts, options)
    if coding != "states":  # in a table of markers, each row may well have its own class
        _doubt_classes(cells.source, y, target)
        _doubt_attributes(cells.source, columns, texts)


def _doubt_classes(source: str, y: pd.Categorical, target: str) -> None:
    labels = y.unique().tolist()
    if twins := _twins(target, labels, by_number=True):
        warn(f"{source}: the classes {twins}")
    if len(y) >= _FEWEST_ROWS and 2 * len(labels) > len(y):
        warn(
            f"{source}: the target {target!r} has {len(labels):,} classes in {len(y):,} rows, "
            f"such as {listed(map(quoted, labels[:2]))}; if it is not the column of classes, name "
            f"that with {option('target')}"
        )


def _doubt_attributes(source: str, columns: dict[str, Values], texts: dict[str, list[str]]) -> None:
    empty, ids, near_equal = [], [], []
    for name, values in columns.items():
        present = (
            values.codes[values.codes >= 0]
            if isinstance(values, pd.Categorical)
            else values[~np.isnan(values)]
        )
        if not len(present):
            empty.append(name)
        elif _looks_like_id(name, present, isinstance(values, pd.Categorical)):
            ids.append(
                f"{source}: column {name!r} looks like an ID, which says nothing of new rows; "
                f"leave it out with {option(drop=[name])}"
            )
        elif twins := _twins(name, texts.get(name, ())):
            near_equal.append(f"{source}: in column {name!r}, {twins}")
    if empty:
        warn(f"{source}: {counted(len(empty), 'column')} with no values: {listed(empty)}")
    warn_of_each(source, ids, "columns look like IDs")
    warn_of_each(source, near_equal, "columns have values that differ only in how they are typed")


def _doubt_markup(source: str, texts: dict[str, list[str]], options: ReadOptions) -> None:
    """Signs for a missing value, and quote marks, that were read as part of the data."""
    gaps: dict[str, str] = {}
    markers: set[str] = set()
    enclosed: dict[str, str] = {}
    for name, categories in texts.items():
        for text in categories:
            if options.missing is None and (
                text in MISSING_AMONG_NUMBERS or _SHEET_ERROR.fullmatch(text)
            ):
                gaps.setdefault(name, text)
                markers.add(text)
            elif _IN_QUOTES.fullmatch(text):
                enclosed.setdefault(name, text)
    if gaps:
        are = "is read as a value" if len(markers) == 1 else "are read as values"
        warn(
            f"{source}: {listed(map(repr, sorted(markers)))} {are} in {_named(gaps)}; "
            f"if it marks a missing one, use {option(missing=sorted(markers))}"
        )
    if enclosed:
        warn(
            f"{source}: quote marks are kept as part of the values in {_named(enclosed)}, as in "
            f"{quoted(next(iter(enclosed.values())))}; only plain double quotes enclose a value"
        )


def _named(columns: dict[str, str]) -> str:
    return f"column{'s' * (len(columns) > 1)} {listed(map(repr, columns))}"


def _categories(columns: dict[str, Values]) -> dict[str, list[str]]:
    """The categories of each column of text. Columns that share a dtype share one list."""
    dtypes = {id(values.dtype): values.dtype for values in columns.values()}
    texts = {
        key: dtype.categories.tolist()
        for key, dtype in dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype != float
    }
    return {
        name: texts[key] for name, values in columns.items() if (key := id(values.dtype)) in texts
    }


def _twins(column: str, values: Iterable[str], *, by_number: bool = False) -> str | None:
    """Two values that were probably meant to be one, how they differ, and how to merge all such."""
    alike: dict[str, list[str]] = {}
    for value in values:
        plain = " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")
        alike.setdefault(_WHOLE.sub(r"\1", plain) if by_number else plain, []).append(value)
    if not (groups := [group for group in alike.values() if len(group) > 1][:_MOST_TWINS]):
        return None
    one, other, *_ = groups[0]
    way = "letter case" if one.casefold() == other.casefold() else "how they are typed"
    shortest_first = (sorted(group, key=len) for group in groups)
    merged = {old: new for new, *olds in shortest_first for old in olds}
    return (
        f"{quoted(one)} and {quoted(other)} differ only in {way}, and are kept apart; to merge "
        f"them, use {rename_hint(column, merged)}"
    )


def _looks_like_id(name: str, cells: np.ndarray, is_nominal: bool) -> bool:
    """`cells` are the numbers, or the categories' codes, without the missing ones."""
    if is_nominal and int(cells.max()) + 1 < _NEARLY_ALL * len(cells):
        return False
    named_so = bool(_ID_NAME.search(name))
    if (len(cells) < _FEWEST_ROWS and not named_so) or (cells != cells.round()).any():
        return False
    distinct = 1 + np.count_nonzero(np.diff(np.sort(cells)))
    if distinct < (_NEARLY_ALL if len(cells) >= _FEWEST_ROWS else 1) * len(cells):
        return False
    if is_nominal or named_so:
        return True
    # Measurements can be all different too, but they are not in order or packed like a counter.
    counts_up = (np.diff(cells) > 0).all() or np.ptp(cells) < 1.2 * len(cells)
    return bool(distinct == len(cells) and counts_up)

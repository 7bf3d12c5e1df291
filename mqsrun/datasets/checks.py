"""Signs that a user's table, though readable, is not what was meant."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.layout import NO_HEADER_HINT
from mqsrun.datasets.parsing.cells import Cells, quoted, warn
from mqsrun.datasets.parsing.numerals import is_number
from mqsrun.datasets.parsing.texts import among
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed

_FEWEST_ROWS = 10  # in fewer, values are all different by chance
_SAMPLE = 1000
_NEARLY_ALL = 0.9
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|nr|no|index)\W*$)|[a-z]I[dD]$")


def check_header(cells: Cells) -> None:
    """Refuse a header that comes again as a row, and doubt one that resembles the rows."""
    named = list(zip(cells.header, cells.columns, strict=True))
    repeats = np.ones(len(cells), bool)
    for name, texts in named:
        repeats &= among(texts.values(), [name])[texts.places]
        if not repeats.any():
            break
    else:
        place = cells.place(int(repeats.argmax()))
        raise InputError(f"{place}: the row repeats the header; delete it, or {NO_HEADER_HINT}")
    alike = sum(_resembles(name, texts.first_values(_SAMPLE)) for name, texts in named)
    if 2 * alike > len(named) and not _are_column_numbers(cells.header):
        header = quoted(", ".join(cells.header))
        warn(f"{cells.source}: the header looks like a row of data: {header}; {NO_HEADER_HINT}")


def _resembles(name: str, values: list[str]) -> bool:
    return any(map(is_number, values)) if is_number(name) else name in values


def _are_column_numbers(header: tuple[str, ...]) -> bool:
    """0, 1, 2 and so on, as pandas names columns, or a run of years."""
    numbers = [int(name) for name in header if name.isdecimal() and len(name) < 10]
    return len(numbers) > 2 and set(np.diff(numbers)) == {1}


def warn_of_doubts(source: str, dataset: Dataset, declared: set[str]) -> None:
    """`declared` names the columns whose type the user chose, and so has looked at."""
    for doubt in _doubts(dataset, declared):
        warn(f"{source}: {doubt}")


def _doubts(dataset: Dataset, declared: set[str]) -> Iterator[str]:
    labels = dataset.y.unique().tolist()
    if twins := _twins(labels):
        yield f"the classes {twins}, and are kept apart"
    if len(dataset.y) >= _FEWEST_ROWS and 2 * len(labels) > len(dataset.y):
        yield (
            f"the target {dataset.y.name!r} has {len(labels):,} classes in {len(dataset.y):,} "
            "rows; if it is not the column of classes, name that with `target`"
        )
    if empty := dataset.X.columns[dataset.X.isna().all()].tolist():
        yield f"{counted(len(empty), 'column')} with no values: {listed(empty)}"
    for name, cells in dataset.X.drop(columns=empty).items():
        if name in declared:
            continue
        if _looks_like_id(str(name), cells.dropna()):
            yield f"column {name!r} looks like an ID, which says nothing of new rows; `drop` it"
        elif cells.dtype == "category" and (twins := _twins(cells.cat.categories)):
            yield f"in column {name!r}, {twins}, and are kept apart"


def _twins(values: Iterable[str]) -> str | None:
    """Two values that were probably meant to be one, and how they differ."""
    first: dict[str, str] = {}
    for value in values:
        plain = " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")
        if (other := first.setdefault(plain, value)) != value:
            way = "letter case" if other.casefold() == value.casefold() else "how they are typed"
            return f"{quoted(other)} and {quoted(value)} differ only in {way}"
    return None


def _looks_like_id(name: str, cells: pd.Series) -> bool:
    named_so = bool(_ID_NAME.search(name))
    if len(cells) < _FEWEST_ROWS and not (named_so and cells.is_unique):
        return False
    if cells.dtype == "category":
        return len(cells.cat.categories) >= _NEARLY_ALL * len(cells)
    if not cells.eq(cells.round()).all() or cells.nunique() < _NEARLY_ALL * len(cells):
        return False
    # Measurements can be all different too, but they are not in order or packed like a counter.
    counts_up = cells.is_monotonic_increasing or np.ptp(cells) < 1.2 * len(cells)
    return named_so or (cells.is_unique and counts_up)

"""Anyone's scores, from a table in wide or long form."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing.cells import MISSING, MISSING_AMONG_NUMBERS, Cells
from mqsrun.datasets.parsing.numerals import is_number
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed
from mqsrun.report.wording import span

MAX_METHODS = 200
MAX_DATASETS = 10_000
_LARGEST_SCORE = 1e100  # far from where sums and squares overflow

_DATASET_COLUMNS = ("dataset", "data set", "data_set", "dataset_name", "data", "problem", "task")
_METHOD_COLUMNS = ("method", "algorithm", "classifier", "classifier_name", "learner", "model")
_REPEAT_COLUMNS = ("seed", "fold", "run", "repeat", "split")
_SCORE_COLUMNS = ("score", "accuracy")
_SUMMARY_ROWS = ("mean", "average", "avg", "median", "total", "sum", "mean rank", "average rank")
_MEAN = re.compile(r"[ _.-]+\(?mean\)?$")
_SPREAD = re.compile(r"(.+?)[ _.-]+\(?(?:sd|std|stdev)\)?")
_GAPS = (*MISSING, *MISSING_AMONG_NUMBERS, "-", "–")


class Scores(NamedTuple):
    name: str  # of what is measured
    means: pd.DataFrame  # data sets by methods, with NaN for a gap
    notices: list[str]


def read_scores(path: Path, options: ReadOptions, score: str | None) -> Scores:
    cells = read_cells(path, options)
    gaps = _GAPS if options.missing is None else options.missing
    dropped = {cells.find(name) for name in options.drop}
    columns = [column for column in range(len(cells.header)) if column not in dropped]
    dataset, method = _name_columns(cells, columns, gaps)
    columns = [
        c for c in columns if c not in (dataset, method) and not _numbers_rows(cells, c, dataset)
    ]
    cells, notices = _without_summary_rows(cells, dataset)
    if method is not None:
        column = _score_column(cells, columns, score)
        name = cells.header[column]
        records = _records(cells, dataset, _names(cells, method), column, gaps)
    elif score is not None:
        raise InputError(f"{cells.source}: a score column is named, but no column is 'method'")
    else:
        remarks = [column for column in columns if _holds_words(cells, column, gaps)]
        notices += [f"The column {cells.header[c]!r} is left out: it is text." for c in remarks]
        spreads = _spreads(cells, columns)
        if spreads:
            names = listed(repr(cells.header[column]) for column in spreads)
            notices.append(f"Standard deviations are left out: {names}.")
        columns = [column for column in columns if column not in remarks + spreads]
        name, records = "score", _wide(cells, dataset, columns, gaps)
    means, averaging = _means(cells.source, records)
    return Scores(
        name, means, [*notices, *averaging, *_lookalikes([*means.index]), *_lookalikes([*means])]
    )


def _name_columns(
    cells: Cells, columns: list[int], gaps: tuple[str, ...]
) -> tuple[int, int | None]:
    """The column of data sets and, in long form, that of methods: by header, or else by content."""
    unlike_scores = [column for column in columns if not _holds_decimals(cells, column, gaps)]
    texts = [column for column in columns if _holds_words(cells, column, gaps)]
    method = _named(cells, unlike_scores, _METHOD_COLUMNS)
    dataset = _named(cells, unlike_scores, _DATASET_COLUMNS)
    if dataset is None:
        dataset = next((column for column in texts if column != method), None)
    if dataset is None and method is None and columns and columns[0] in unlike_scores:
        dataset = columns[0]  # numbered data sets
    if dataset is None:
        raise InputError(
            f"{cells.source}: no column names the data sets. Give a row for each data set, with "
            "its name and then a column for each method; or the columns dataset, method and score"
        )
    others = [column for column in columns if column != dataset]
    if method is None and len(others) == 2 and others[0] in texts:
        method = others[0]
    return dataset, method


def _holds_decimals(cells: Cells, column: int, gaps: tuple[str, ...]) -> bool:
    values = set(cells.text(column)) - {"", *gaps}
    return all(map(is_number, values)) and not all(value.isdigit() for value in values)


def _holds_words(cells: Cells, column: int, gaps: tuple[str, ...]) -> bool:
    values = set(cells.text(column)) - {"", *gaps}
    return bool(values) and not any(map(is_number, values))


def _spreads(cells: Cells, columns: list[int]) -> list[int]:
    """Columns such as `cart sd` beside `cart`, as mqsrun's own tables have them."""
    headers = {column: cells.header[column].casefold() for column in columns}
    means = {_MEAN.sub("", header) for header in headers.values()}
    found = ((column, _SPREAD.fullmatch(header)) for column, header in headers.items())
    return [column for column, match in found if match and match[1] in means]


def _named(cells: Cells, columns: list[int], names: tuple[str, ...]) -> int | None:
    found = (c for name in names for c in columns if cells.header[c].casefold() == name)
    return next(found, None)


def _numbers_rows(cells: Cells, column: int, dataset: int) -> bool:
    """Whether this is the index that pandas and R write ahead of a table."""
    counts = ([str(row + start) for row in range(len(cells))] for start in (0, 1))
    return column < dataset and cells.text(column) in counts


def _names(cells: Cells, column: int) -> list[str]:
    names = cells.text(column)
    if "" in names:
        raise InputError(f"{cells.place(names.index(''), column)}: the name is missing")
    return names


def _without_summary_rows(cells: Cells, dataset: int) -> tuple[Cells, list[str]]:
    """A table copied from a paper often ends in its means, which would count as a data set."""
    names = cells.text(dataset)
    is_summary = np.array([name.casefold().rstrip(".:") in _SUMMARY_ROWS for name in names], bool)
    notices = [
        f"The row {name!r} is left out, as it sums up the others."
        for name in dict.fromkeys(np.array(names)[is_summary].tolist())
    ]
    return cells.take(np.flatnonzero(~is_summary)), notices


def _score_column(cells: Cells, columns: list[int], score: str | None) -> int:
    if score is not None:
        return cells.find(score)
    others = [c for c in columns if cells.header[c].casefold() not in _REPEAT_COLUMNS]
    column = others[0] if len(others) == 1 else _named(cells, others, _SCORE_COLUMNS)
    if column is None:
        choice = listed(repr(cells.header[c]) for c in others) or "no other column"
        raise InputError(
            f"{cells.source}: has a column of methods, so each row should hold one score, but "
            f"there is {choice}. Name the score with --score, or give a column for each method"
        )
    return column


def _wide(cells: Cells, dataset: int, columns: list[int], gaps: tuple[str, ...]) -> pd.DataFrame:
    """A column for each method. A data set may repeat only if a column numbers the repeats."""
    methods = [c for c in columns if cells.header[c].casefold() not in _REPEAT_COLUMNS]
    names = pd.Index(_names(cells, dataset))
    if len(methods) == len(columns) and names.has_duplicates:
        row = int(names.duplicated().argmax())
        raise InputError(
            f"{cells.place(row, dataset)}: {names[row]!r} has a row already. Give each data set "
            "one row, or number the repeats in a column named 'seed' or 'fold'"
        )
    parts = [_records(cells, dataset, [cells.header[c]] * len(cells), c, gaps) for c in methods]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["dataset", "method", "score"])


def _records(
    cells: Cells, dataset: int, methods: list[str], column: int, gaps: tuple[str, ...]
) -> pd.DataFrame:
    scores = cells.numbers(column, gaps)
    if (is_huge := abs(scores) > _LARGEST_SCORE).any():
        raise InputError(f"{cells.place(int(is_huge.argmax()), column)}: the score is too large")
    return pd.DataFrame({"dataset": _names(cells, dataset), "method": methods, "score": scores})


def _means(source: str, records: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    datasets, methods = records["dataset"].unique(), records["method"].unique()
    if records["score"].isna().all():
        raise InputError(f"{source}: holds no scores")
    if len(methods) > MAX_METHODS or len(datasets) > MAX_DATASETS:
        raise InputError(
            f"{source}: has {counted(len(methods), 'method')} and "
            f"{counted(len(datasets), 'data set')}; the limits are {MAX_METHODS} and "
            f"{MAX_DATASETS:,}"
        )
    pairs = records.dropna().groupby(["dataset", "method"])["score"]
    means = pairs.mean().unstack().reindex(index=datasets, columns=methods)
    repeats = pairs.size()
    averaging = f"Each score is the mean of {span(repeats, ',')} rows."
    return means, [averaging] if repeats.max() > 1 else []


def _lookalikes(names: list[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        spellings.setdefault(key, []).append(repr(name))
    alike = (group for group in spellings.values() if len(group) > 1)
    return [f"{listed(group)} are counted apart; are they meant to be one?" for group in alike]

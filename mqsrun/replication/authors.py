"""Reading the authors' own files: their split of each data set, and their query sets."""

from collections import defaultdict, deque
from pathlib import Path

import numpy as np
import pandas as pd

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.catalogue import CATALOGUE
from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import Split


def published_split(dataset: Dataset) -> Split:
    """The split that the paper's authors used, each part in the order of their files."""
    if not dataset.catalogued or not (entry := CATALOGUE[dataset.name]).split:
        raise InputError(f"{dataset.name} has no published split")
    what = f"the published split of {entry.name}"
    files = [file.verified(what).read_bytes() for file in entry.split]
    whole = load_dataset(entry.name, coding="paper")
    if len(whole.y) != len(dataset.y):
        raise InputError(f"{entry.name}: the published split needs every row to have a class")
    # Their files list rows by content. Where several rows have that content, any one will do.
    unused: defaultdict[tuple[int, ...], deque[int]] = defaultdict(deque)
    for row, codes in enumerate(_codes(whole).tolist()):
        unused[tuple(codes)].append(row)
    parts = ([tuple(map(int, line.split(b","))) for line in file.split()] for file in files)
    return Split(*(np.array([unused[codes].popleft() for codes in part]) for part in parts))


def _codes(dataset: Dataset) -> np.ndarray:
    columns = [*(cells for _, cells in dataset.X.items()), dataset.y.astype("category")]
    return np.column_stack([cells.cat.codes for cells in columns])


def given_queries(path: Path, dataset: str, X: pd.DataFrame) -> list[tuple[str, str]]:
    """A data set's queries as names and values, from a file of column numbers and value codes.

    `X` is in the paper's coding.
    """
    cells, queries = read_table(path), []
    fields = (cells.text(cells.find(name)) for name in ("dataset", "column", "value"))
    for line, name, column, code in zip(cells.lines.tolist(), *fields, strict=True):
        if not (column.isdecimal() and code.isdecimal()):
            raise InputError(f"{path}, line {line}: expected a name and two whole numbers")
        if name.casefold() == dataset.casefold():
            try:
                values = X.iloc[:, int(column)]
                queries.append((values.name, values.cat.categories[int(code)]))
            except (IndexError, OverflowError):
                cause = f"{dataset!r} has no value {code} in column {column}"
                raise InputError(f"{path}, line {line}: {cause}") from None
    if not queries:
        raise InputError(f"{path}: no queries for {dataset!r}")
    return queries

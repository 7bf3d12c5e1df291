"""Query sets that a config gives in a file, by column number and value code."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from mqsrun.datasets.formats.read import read_cells
from mqsrun.errors import InputError


class QuerySets:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        cells = read_cells(path)
        fields = (cells.text(cells.find(name)) for name in ("dataset", "column", "value"))
        for line, dataset, column, code in zip(cells.lines.tolist(), *fields, strict=True):
            if not (column.isdecimal() and code.isdecimal()):
                raise InputError(f"{path}, line {line}: expected a name and two whole numbers")
            self._lines[dataset.casefold()].append((line, int(column), int(code)))

    def of(self, dataset: str, X: pd.DataFrame) -> list[tuple[str, str]]:
        """A data set's queries as names and values. `X` is in the paper's coding."""
        if dataset.casefold() not in self._lines:
            raise InputError(f"{self._path}: no queries for {dataset!r}")
        queries = []
        for line, column, code in self._lines[dataset.casefold()]:
            try:
                queries.append((X.columns[column], X.dtypes.iloc[column].categories[code]))
            except (IndexError, OverflowError):
                cause = f"{dataset!r} has no value {code} in column {column}"
                raise InputError(f"{self._path}, line {line}: {cause}") from None
        return queries

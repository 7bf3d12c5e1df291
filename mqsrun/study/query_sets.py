"""Query sets that a config gives in a file, by column number and value code."""

import csv
from collections import defaultdict
from pathlib import Path

import pandas as pd

from mqsrun.errors import InputError

_HEADER = ["dataset", "column", "value"]


class QuerySets:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from error
        header, *rows = [*csv.reader(text.splitlines())] or [[]]
        if [name.strip().casefold() for name in header] != _HEADER:
            raise InputError(f"{path}, line 1: the header must be {','.join(_HEADER)}")
        for line, row in enumerate(rows, start=2):
            cells = [cell.strip() for cell in row]
            if len(cells) == 3 and cells[1].isdecimal() and cells[2].isdecimal():
                self._lines[cells[0].casefold()].append((line, int(cells[1]), int(cells[2])))
            elif any(cells):
                raise InputError(f"{path}, line {line}: expected a name and two whole numbers")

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

"""A file of scores as a table of text. Only this module of `compare` knows how files are read."""

from contextlib import suppress
from dataclasses import dataclass
from math import isnan
from pathlib import Path

import pandas as pd

from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.numerals import number
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, spelled

_LARGEST_SCORE = 1e100  # far from where sums and squares overflow


@dataclass(frozen=True)
class TextTable:
    source: str  # the file, as messages name it
    cells: pd.DataFrame  # the index has each row's line in the file
    title: str  # what stands above the header, and the sheet's name
    decimal: str | None  # the decimal mark, if the user or the format fixes it
    usual_decimal: str  # the one that files of this form have

    def column(self, name: str) -> str:
        return spelled("column", name.strip(), list(self.cells), self.source)

    def place(self, line: object, column: object) -> str:
        return f"{self.source}, line {line}, column {column!r}"

    def numbers(self, cells: pd.DataFrame) -> pd.DataFrame:
        """A part of the table as floats, all by one decimal mark. An empty cell is NaN."""
        texts = set(pd.unique(cells.to_numpy().ravel())) - {""}
        readings = {mark: {t: number(t, mark) for t in texts} for mark in self.decimal or ".,"}
        strays = {mark: [t for t in texts if isnan(readings[mark][t])] for mark in readings}
        mark = min(readings, key=lambda mark: (len(strays[mark]), mark != self.usual_decimal))
        advice = "if it marks a missing value, name it with --missing"
        self._refuse(cells, strays[mark], f"is not a number; {advice}")
        if not any(strays.values()) and not self.decimal:
            grouped = [text for text in texts if ("," if mark == "." else ".") in text]
            self._refuse(cells, grouped, "may have decimals or thousands; give --decimal . or ,")
        huge = [text for text in texts if abs(readings[mark][text]) > _LARGEST_SCORE]
        self._refuse(cells, huge, "is too large for a score")
        return cells.map(readings[mark].get).astype(float)

    def _refuse(self, cells: pd.DataFrame, texts: list[str], problem: str) -> None:
        if texts:
            line, column = cells.isin(texts).stack().idxmax()
            raise InputError(f"{self.place(line, column)}: {cells[column][line]!r} {problem}")


def read_text_table(path: Path, options: ReadOptions) -> TextTable:
    cells = read_cells(path, options)
    above = first_lines(path)[: max(cells.header_line - 1, 0)]
    return TextTable(
        cells.source,
        cells.frame().set_axis(cells.lines),
        " ".join([*above, str(options.sheet or "")]),
        cells.decimal,
        cells.usual_decimal or ".",
    )


def first_lines(path: Path) -> list[str]:
    """Of a plain text file. Others have none."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                if b"\0" not in (start := file.read(10_000)):
                    return start.decode(errors="replace").splitlines()
    return []

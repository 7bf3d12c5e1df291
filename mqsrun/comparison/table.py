"""A file of scores as a table of text. Only this module of `compare` knows how files are read."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from math import isnan
from pathlib import Path

import pandas as pd

from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, spelled
from mqsrun.phrases import grouped
from mqsrun.schema.number import is_number, number

_LARGEST_SCORE = 1e100  # far from where sums and squares overflow
_GAPS = ("?", "-", "–", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
# As pandas writes columns of two levels: an empty corner, and the index's names on a line below.
_STACKED_HEADER = re.compile(r",.*\n(.*\n)?([^,\n]+,)+,*\n")
# 0.81 ± 0.02, or 0.81 (2) with a deviation or a rank
_SCORE_AND_MORE = re.compile(r"([-+−]?[\d.,]+%?) *(?:(?:±|\+/?-) *[\d.,]+%?|\([\d.,]+%?\))")
_MARKED_SCORE = re.compile(r"[-+−]?\d*[.,]\d+(?![\d.,]| ?[a-zA-Z]{2})")  # 0.93* but not 2.5 GHz


class Doubt(Exception):
    """Why the table cannot be ranked. `opened` puts the file's name before it."""

    def __init__(self, problem: str, line: object = None, column: object = None) -> None:
        place = "" if line is None else f", line {line}"
        place += "" if column is None else f", column {column!r}"
        super().__init__(f"{place}: {problem}")


@dataclass
class TextTable:
    source: str  # the file, as messages name it
    cells: pd.DataFrame  # the index has each row's line in the file
    titles: list[str]  # the file's name, and what stands above the header
    decimal: str | None  # the decimal mark, if the user or the format fixes it
    usual_decimal: str  # the one that files of this form have
    gaps: Collection[str]
    notices: list[str]
    unwanted: list[str] = field(default_factory=list)  # the columns of --drop and --where

    def column(self, name: str) -> str:
        return spelled("column", name.strip(), list(self.cells), self.source)

    def select(self, where: Sequence[tuple[str, str]], drop: Sequence[str]) -> None:
        """Keep the rows that meet the conditions. Values of one column are alternatives."""
        conditions = grouped((self.column(name), value) for name, value in where)
        for column, values in conditions.items():
            known, flag = dict.fromkeys(self.cells[column]), f"{self.source}: --where {column}"
            values = [spelled("value", text, known, flag) for text in values]
            self.cells = self.cells[self.cells[column].isin(values)]
        # A column of --where is dropped, unless it may still name several data sets or methods.
        unwanted = [c for c in conditions if c.casefold() not in ("dataset", "method")]
        unwanted += map(self.column, drop)
        self.unwanted = [column for column in self.cells if column in unwanted]

    def keep_first_numbers(self) -> None:
        """Cut each cell like `0.81 ± 0.02` down to its score."""
        matches = map(_SCORE_AND_MORE.fullmatch, pd.unique(self.cells.to_numpy().ravel()))
        if scores := {match[0]: match[1] for match in matches if match}:
            text, score = next(iter(scores.items()))
            self.notices.append(f"Only the first number of a cell counts: {score} in {text!r}.")
            self.cells = self.cells.map(lambda text: scores.get(text, text))

    def numbers(self, cells: pd.DataFrame) -> pd.DataFrame:
        """A part of the table as floats, all by one decimal mark. An empty cell is NaN."""
        texts = set(pd.unique(cells.to_numpy().ravel())) - {""}
        readings = {mark: {t: number(t, mark) for t in texts} for mark in self.decimal or ".,"}
        strays = {mark: [t for t in texts if isnan(readings[mark][t])] for mark in readings}
        mark = min(readings, key=lambda mark: (len(strays[mark]), mark != self.usual_decimal))
        advice = "if it marks a missing value, name it with --missing"
        _refuse(cells, strays[mark], f"is not a number; {advice}")
        if not any(strays.values()) and not self.decimal:
            doubtful = [text for text in texts if ("," if mark == "." else ".") in text]
            _refuse(cells, doubtful, "may have decimals or thousands; give --decimal . or ,")
        huge = [text for text in texts if abs(readings[mark][text]) > _LARGEST_SCORE]
        _refuse(cells, huge, "is too large for a score")
        return cells.map(readings[mark].get).astype(float)


def _refuse(cells: pd.DataFrame, texts: list[str], problem: str) -> None:
    if texts:
        line, column = cells.isin(texts).stack().idxmax()
        raise Doubt(f"{cells[column][line]!r} {problem}", line, column)


@contextmanager
def opened(
    path: Path, options: ReadOptions, where: Sequence[tuple[str, str]]
) -> Iterator[TextTable]:
    """The chosen rows of the file. A doubt about them becomes an error that names the file."""
    lines = _first_lines(path)
    try:
        cells = read_table(path, options)
        above = lines[: max(cells.header_line - 1, 0)]
        table = TextTable(
            cells.source,
            cells.frame().set_axis(cells.lines),
            [path.stem, " ".join([*above, str(options.sheet or "")])],
            cells.hints.decimal,
            cells.hints.usual_decimal or ".",
            tuple(gap for gap in (*_GAPS, *(options.missing or ())) if gap not in options.value),
            [f"In the file: {note}." for note in cells.notes],
        )
        table.select(where, options.drop)
        table.keep_first_numbers()
        yield table
    except (InputError, Doubt) as error:
        if _STACKED_HEADER.match("\n".join(lines)):
            raise InputError(
                f"{path}: the header has several rows. Save it with one; in pandas, "
                "`table.droplevel(0, axis=1).to_csv(...)` does that"
            ) from error
        if isinstance(error, Doubt):
            raise InputError(f"{cells.source}{error}") from None
        raise


def _first_lines(path: Path) -> list[str]:
    """Of a plain text file. Others have none."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                if b"\0" not in (start := file.read(10_000)):
                    return start.decode(errors="replace").splitlines()
    return []


def holds_words(values: pd.Series) -> bool:
    present = set(values) - {""}
    return bool(present) and not any(is_number(v) or _MARKED_SCORE.match(v) for v in present)


def holds_decimals(values: pd.Series) -> bool:
    present = set(values) - {""}
    return all(map(is_number, present)) and not all(value.isdigit() for value in present)


def holds_whole(values: pd.Series) -> bool:
    return all(re.fullmatch(r"(-?\d+([.,]0+)?)?", value) for value in set(values))


def divides(table: pd.DataFrame, keys: list[str], column: str) -> bool:
    """Whether the column tells apart some rows that agree in the keys."""
    return bool(table.duplicated(list({*keys, column})).sum() < table.duplicated(keys).sum())

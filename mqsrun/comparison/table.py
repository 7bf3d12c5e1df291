"""A file of scores as a table of text. Only this module of `compare` knows how files are read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import filterfalse
from math import isnan
from pathlib import Path

import pandas as pd

from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, spelled
from mqsrun.phrases import grouped
from mqsrun.schema.kind import NA_TEXTS, Misfit
from mqsrun.schema.number import decimal_mark, is_number, number, shapes

_LARGEST_SCORE = 1e100  # far from where sums and squares overflow
# As pandas writes columns of two levels: an empty corner, and the index's names on a line below.
_STACKED_HEADER = re.compile(r",.*\n(.*\n)?([^,\n]+,)+,*\n")
# 0.81 ± 0.02, or 0.81 (2) with a deviation or a rank
_SCORE_AND_MORE = re.compile(r"([-+−]?[\d.,]+%?) *(?:(?:±|\+/?-) *[\d.,]+%?|\([\d.,]+%?\))")


class Doubt(Exception):
    """Why the table cannot be ranked, worded so that `opened` can put the file's name first."""

    def __init__(self, problem: str, line: object = None, column: object = None) -> None:
        place = "" if line is None else f", line {line}"
        place += "" if column is None else f", column {column!r}"
        super().__init__(f"{place}: {problem}")


class TextTable:
    """The rows that meet the conditions in `where`. Values of one column are alternatives."""

    def __init__(self, path: Path, options: ReadOptions, where: Sequence[tuple[str, str]]) -> None:
        table = read_table(path, options)
        self.source = table.source
        self._hints = table.hints._replace(usual_decimal=table.hints.usual_decimal or ".")
        self.cells = table.frame().set_axis(table.lines)
        self.gaps = table.hints.markers((*NA_TEXTS, "-", "–"))  # None may be a setting
        self.notices = [f"In the file: {note}." for note in table.notes]
        above = _first_lines(path)[: max(table.header_line - 1, 0)]
        self.titles = [path.stem, " ".join([*above, str(options.sheet or "")])]

        conditions = grouped((self.column(name), value) for name, value in where)
        for column, values in conditions.items():
            known, flag = dict.fromkeys(self.cells[column]), f"{table.source}: --where {column}"
            values = [spelled("value", text, known, flag) for text in values]
            self.cells = self.cells[self.cells[column].isin(values)]
        # A column of --where is dropped, unless it may still name several data sets or methods.
        self.unwanted = {c for c in conditions if c.casefold() not in ("dataset", "method")}
        self.unwanted.update(map(self.column, options.drop))

        matches = map(_SCORE_AND_MORE.fullmatch, pd.unique(self.cells.to_numpy().ravel()))
        if scores := {match[0]: match[1] for match in matches if match}:
            text, score = next(iter(scores.items()))
            self.notices.append(f"Only the first number of a cell counts: {score} in {text!r}.")
            self.cells = self.cells.map(lambda text: scores.get(text, text))

    def column(self, name: str) -> str:
        return spelled("column", name.strip(), list(self.cells), self.source)

    def numbers(self, cells: pd.DataFrame) -> pd.DataFrame:
        """A part of the table as floats, all by one decimal mark. An empty cell is NaN."""

        def refuse(texts: Iterable[str], problem: str) -> None:
            if texts := list(texts):
                line, column = cells.isin(texts).stack().idxmax()
                raise Doubt(f"{cells[column][line]!r} {problem}", line, column)

        texts = list(filter(None, pd.unique(cells.to_numpy().ravel())))
        advice = "if it marks a missing value, name it with --missing"
        refuse(filterfalse(is_number, texts), f"is not a number; {advice}")
        try:
            mark = decimal_mark(shapes(texts), self._hints)
        except Misfit as misfit:
            refuse([misfit.text], f"{misfit.problem}; give --decimal . or ,")
        reading = {text: number(text, mark) for text in texts}
        refuse((t for t in texts if isnan(reading[t])), f"is not a number with the mark {mark!r}")
        refuse((t for t in texts if abs(reading[t]) > _LARGEST_SCORE), "is too large for a score")
        return cells.map(reading.get).astype(float)


@contextmanager
def opened(
    path: Path, options: ReadOptions, where: Sequence[tuple[str, str]]
) -> Iterator[TextTable]:
    try:
        yield (file := TextTable(path, options, where))
    except (InputError, Doubt) as error:
        if _STACKED_HEADER.match("\n".join(_first_lines(path))):
            way = "in pandas, `table.droplevel(0, axis=1).to_csv(...)` does that"
            problem = f"the header has several rows. Save it with one; {way}"
            raise InputError(f"{path}: {problem}") from error
        if isinstance(error, Doubt):
            raise InputError(f"{file.source}{error}") from None
        raise


def _first_lines(path: Path) -> list[str]:
    """Of a plain text file. Others have none."""
    if path.is_file():  # a pipe can be read only once
        with suppress(OSError), path.open("rb") as file:
            if b"\0" not in (start := file.read(10_000)):
                return start.decode(errors="replace").splitlines()
    return []

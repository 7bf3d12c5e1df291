"""A table as text, whatever file it came from, with the place of every cell for messages."""

import unicodedata
import warnings
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from mqsrun.datasets.parsing import numerals
from mqsrun.datasets.parsing.texts import Texts, among
from mqsrun.errors import InputError, InputWarning, unknown

MISSING = ("?",)
MISSING_AMONG_NUMBERS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")

_TELLING_VALUES = 1000
_LONGEST_QUOTE = 60


def tidy(text: str) -> str:
    """Without surrounding space, and with one spelling for accents that have two."""
    return unicodedata.normalize("NFC", text.strip())


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def markers(declared: Collection[str] | None, *, among_numbers: bool = False) -> set[str]:
    """The texts that stand for a missing value. An empty cell always does."""
    if declared is not None:
        return {"", *map(tidy, declared)}
    return {"", *MISSING, *(MISSING_AMONG_NUMBERS if among_numbers else ())}


@dataclass(frozen=True)
class Cells:
    """A header and, under each name, a column of text."""

    source: str  # the file, as messages name it
    header: tuple[str, ...]
    columns: tuple[Texts, ...]
    lines: np.ndarray  # each row's line in the file, or its number in a sheet
    line_word: str = "line"
    decimal: str | None = None  # the decimal mark, if it was declared or the format fixes it
    usual_decimal: str | None = None  # the mark that files of this form have, if there is one
    exact: bool = False  # whether the format has its own sign for missing, so that ? is a value
    # What the file itself declares; it gives way to the user's options.
    nominal: frozenset[str] = field(default_factory=frozenset)
    numeric: frozenset[str] = field(default_factory=frozenset)
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of nominal columns
    targets: tuple[str, ...] = ()
    ignored: frozenset[str] = field(default_factory=frozenset)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int, column: int | None = None) -> str:
        line = f"{self.source}, {self.line_word} {self.lines[row]}"
        return line if column is None else f"{line}, column {quoted(self.header[column])}"

    def find(self, name: str) -> int:
        """The column with this name: as written, or else in any letter case."""
        alike = self._columns_by_folded_name.get(tidy(name).casefold(), [])
        found = [column for column in alike if self.header[column] in (name, tidy(name))] or alike
        if not found:
            raise InputError(f"{self.source}: {unknown('column', name, self.header)}")
        if len(found) > 1:
            names = " or ".join(repr(self.header[column]) for column in found)
            raise InputError(f"{self.source}: {name!r} could be column {names}")
        return found[0]

    def markers(self, declared: Collection[str] | None) -> set[str]:
        return markers(() if self.exact and declared is None else declared)

    def text(self, column: int) -> list[str]:
        return self.columns[column].categorical().tolist()

    def frame(self) -> pd.DataFrame:
        """The whole table as text."""
        texts = (np.asarray(column.categorical()) for column in self.columns)
        return pd.DataFrame(dict(zip(self.header, texts, strict=True)), dtype=str)

    def take(self, rows: np.ndarray) -> Self:
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])

    def numbers(self, column: int, missing: Collection[str] | None = None) -> np.ndarray:
        """A column as floats, with NaN for the `missing` markers (None: the default ones)."""
        values, stray = self.parse(column, self.columns[column].values(), missing)
        if stray.any():
            raise InputError(self.not_a_number(column, stray))
        return values[self.columns[column].places]

    def parse(
        self, column: int, texts: list[str], missing: Collection[str] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of a column's values its number or NaN, and whether it is a stray word."""
        present = ~among(texts, markers(missing, among_numbers=True))
        written = texts if present.all() else list(compress(texts, present))
        mark = self.decimal or self._decimal_mark(column, written)
        values = np.full(len(texts), np.nan)
        values[present] = numerals.numbers(written, mark)
        stray = present & np.isnan(values)
        if numerals.unit(self.columns[column].packed):
            self._check_units(column, texts, ~np.isnan(values))
        # A declared marker -999 is also -999.0, as a program that writes floats has it.
        numeric_markers = [numerals.number(marker, mark) for marker in missing or ()]
        return np.where(np.isin(values, numeric_markers), np.nan, values), stray

    def unusual_decimal(self) -> str | None:
        """The decimal mark that was declared or is evident, unless it is the usual one."""
        mark = self.decimal or self._evident_mark
        return None if mark == self.usual_decimal else mark

    def cite(self, column: int, marked: np.ndarray) -> str:
        """The place and the text of the first cell that holds one of the marked values."""
        row, text = self._first(column, marked)
        return f"{self.place(row, column)}: {quoted(text)}"

    def not_a_number(self, column: int, stray: np.ndarray) -> str:
        wrong_mark = numerals.is_number(self._first(column, stray)[1])
        reason = " with this column's decimal mark" if wrong_mark else ""
        return f"{self.cite(column, stray)} is not a number{reason}"

    def _first(self, column: int, marked: np.ndarray) -> tuple[int, str]:
        texts = self.columns[column]
        row = int(marked[texts.places].argmax())
        return row, texts.values()[texts.places[row]]

    def _decimal_mark(self, column: int, written: list[str]) -> str:
        """1.234 and 1,234 can each be read in two ways: go by other numbers, or else refuse."""
        own = numerals.evident_mark(written)
        mark = own or self._evident_mark or self.usual_decimal
        for sign in numerals.MARKS:
            # A wrong guess costs a factor of 1000, so other columns alone are not proof enough.
            groups_thousands = sign != self.usual_decimal and (
                own or (self._evident_mark and self.usual_decimal)
            )
            if sign != mark and not groups_thousands and (text := numerals.doubtful(written, sign)):
                cell = self.cite(column, among(self.columns[column].values(), [text]))
                raise InputError(
                    f"{cell} is ambiguous, as {sign!r} may mark decimals or thousands; "
                    "set `decimal` to '.' or ','"
                )
        return mark or "."

    def _check_units(self, column: int, texts: list[str], numeric: np.ndarray) -> None:
        """5% is 0.05 and $5 is 5, which is only sound if the whole column agrees."""
        signs = np.array([numerals.unit(text) for text in texts])
        first = next(filter(None, signs[numeric]), "")
        odd = numeric & (signs != first) & ((signs != "") | (first == "%"))
        if odd.any():
            raise InputError(f"{self.cite(column, odd)} is among numbers in {first}; use one unit")

    @cached_property
    def _evident_mark(self) -> str | None:
        """The decimal mark that the table's numbers show, if they agree."""
        heads = (texts.first_values(_TELLING_VALUES) for texts in self.columns)
        marks = set(map(numerals.evident_mark, heads)) - {None}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _columns_by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.header):
            columns.setdefault(name.strip().casefold(), []).append(column)
        return columns

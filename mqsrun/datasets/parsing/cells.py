"""A table as text, whatever file it came from, with the place of every cell for messages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import header_row_hint, option, quoted
from mqsrun.datasets.names import tidy
from mqsrun.datasets.parsing import numerals
from mqsrun.datasets.parsing.texts import Texts
from mqsrun.datasets.parsing.vocabulary import Vocabulary
from mqsrun.errors import InputError, unknown

MISSING = ("?",)
MISSING_AMONG_NUMBERS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_NOTES = 100  # the first rows, where a header that was missed may be


@dataclass(frozen=True)
class Cells:
    """A header and, under each name, a column of text."""

    source: str  # the file, as messages name it
    header: tuple[str, ...]
    texts: Texts
    lines: np.ndarray  # each row's line in the file, or its number in a sheet
    line_word: str = "line"
    header_line: int = 0  # 0 unless another line could have been the header
    transposed: bool = False  # then `lines` numbers the file's columns
    encoding: str | None = None  # if it is not UTF-8
    decimal: str | None = None  # the decimal mark, if it was declared or the format fixes it
    usual_decimal: str | None = None  # the mark that files of this form have, if there is one
    exact: bool = False  # the format has its own sign for a missing cell, so that ? is a value
    # What the file itself declares; it gives way to the user's options.
    nominal: frozenset[str] = frozenset()
    numeric: frozenset[str] = frozenset()
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of nominal columns
    ordered: dict[str, tuple[str, ...]] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    ignored: frozenset[str] = frozenset()
    gaps: tuple[str, ...] = ()  # more markers of a missing value, for the numeric columns
    not_renamed: frozenset[tuple[str, str]] = frozenset()  # columns, and old values that they lack

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int, column: int | None = None) -> str:
        line = f"{self.source}, {self.line_word} {self.lines[row]}"
        if column is None:
            return line
        return f"{line}, {'row' if self.transposed else 'column'} {quoted(self.header[column])}"

    def cite(self, column: int, marked: np.ndarray) -> str:
        """The place and the text of a column's first cell in the marked rows."""
        row = int(marked.argmax())
        text = self.texts.vocabulary.texts[self.texts.codes[row, column]]
        return f"{self.place(row, column)}: {quoted(text)}"

    def find(self, name: str) -> int:
        """The column with this name: as written, or else in any letter case."""
        alike = self._columns_by_folded_name.get(tidy(name).casefold(), [])
        found = [column for column in alike if self.header[column] in (name, tidy(name))] or alike
        parts = [tidy(part).casefold() for part in name.split(",")]
        if not found and all(part in self._columns_by_folded_name for part in parts):
            raise InputError(f"{self.source}: {name!r} names several columns; give each separately")
        if not found:
            problem = unknown("column", tidy(name), self.header)
            raise InputError(f"{self.source}: {problem}{self._as_later_header(name)}")
        if len(found) > 1:
            names = " or ".join(repr(self.header[column]) for column in found)
            raise InputError(f"{self.source}: {name!r} could be column {names}")
        return found[0]

    def _as_later_header(self, name: str) -> str:
        """Advice, if one of the first rows has this name."""
        for row in range(min(len(self), _NOTES) if self.header_line else 0):
            texts = self.texts.vocabulary.decode(self.texts.codes[row])
            if tidy(name).casefold() in map(str.casefold, texts):
                line = int(self.lines[row])
                return f"\n{self.line_word.capitalize()} {line} has it; {header_row_hint(line)}"
        return ""

    def renamed(self, rename: Mapping[str, Mapping[str, str]]) -> Self:
        """With new texts for some values of some columns. Values that get one text are merged."""
        if not rename:
            return self
        old_texts = self.texts.vocabulary.texts
        added = [tidy(new) for values in rename.values() for new in values.values()]
        texts = np.concatenate([old_texts, np.array(added, old_texts.dtype)])
        code_of = {text: code for code, text in enumerate(added, len(old_texts))}
        codes = self.texts.codes.astype(np.min_scalar_type(len(texts)), order="F")
        levels, ordered, not_renamed = dict(self.levels), dict(self.ordered), set()
        for given, values in rename.items():
            name = self.header[column := self.find(given)]
            new = {old if self.exact else tidy(old): tidy(text) for old, text in values.items()}
            inverse, used = pd.factorize(codes[:, column])
            found = Vocabulary(texts).decode(used)
            recoded = [
                code_of[new[text]] if text in new else code
                for text, code in zip(found, used.tolist(), strict=True)
            ]
            codes[:, column] = np.array(recoded)[inverse]
            for declared in (levels, ordered):
                if name in declared:
                    found += declared[name]
                    declared[name] = tuple(dict.fromkeys(new.get(x, x) for x in declared[name]))
            not_renamed |= {(name, old) for old in set(new).difference(found)}
        return replace(
            self,
            texts=Texts(Vocabulary(texts), codes),
            levels=levels,
            ordered=ordered,
            not_renamed=frozenset(not_renamed),
        )

    def take(self, rows: np.ndarray | slice) -> Self:
        texts = self.texts._replace(codes=self.texts.codes[rows])
        return replace(self, texts=texts, lines=self.lines[rows])

    def text(self, column: int) -> list[str]:
        return self.texts.column(column)

    def frame(self) -> pd.DataFrame:
        """The whole table as text."""
        cells = self.texts.vocabulary.texts.astype(object)[self.texts.codes]
        return pd.DataFrame(cells, columns=self.header, dtype=object)

    def markers(
        self, declared: Collection[str] | None, *, among_numbers: bool = False
    ) -> frozenset[str]:
        """The texts that stand for a missing value: the `declared` ones, or else the defaults."""
        if declared is not None:
            markers = list(map(tidy, declared))
        else:
            markers = [*(() if self.exact else MISSING)]
            markers += MISSING_AMONG_NUMBERS if among_numbers else ()
        return frozenset(markers if self.exact else ["", *markers])

    def is_missing(self, column: int, markers: frozenset[str]) -> np.ndarray:
        return self.texts.vocabulary.missing(markers)[self.texts.codes[:, column]]

    def traits(self, column: int) -> np.ndarray:
        """For each cell, the bits of `numerals.traits`."""
        return self.texts.vocabulary.traits[self.texts.codes[:, column]]

    def categorical(self, column: int, markers: frozenset[str]) -> pd.Categorical:
        """A column as categories that are sorted as text."""
        return self.texts.vocabulary.categorical(self.texts.codes[:, column], markers)

    def numbers(self, column: int, missing: Collection[str] | None = None) -> np.ndarray:
        """A column as floats, with NaN for the `missing` markers (None: the default ones)."""
        values, stray = self.parse(column, missing and [*missing, *self.gaps])
        if stray.any():
            text, hint = self.text(column)[stray.argmax()], ""
            if not any(map(str.isdigit, text)):
                markers = [*(MISSING if missing is None else missing), text]
                hint = f"; if it marks a missing value, use {option(missing=markers)}"
            raise InputError(self.not_a_number(column, stray) + hint)
        return values

    def parse(self, column: int, missing: Collection[str] | None) -> tuple[np.ndarray, np.ndarray]:
        """For each cell of a column its number or NaN, and whether it is a stray word."""
        present = ~self.is_missing(column, self.markers(missing, among_numbers=True))
        traits = self.traits(column) * present
        seen = int(np.bitwise_or.reduce(traits))
        mark = self.decimal or self._decimal_mark(column, traits, seen)
        values = self.texts.vocabulary.numbers(mark)[self.texts.codes[:, column]]
        stray = present & np.isnan(values)
        if seen & numerals.ANY_UNIT:
            self._check_units(column, traits, present & ~stray)
        for marker in missing or ():  # -999 is also -999.0, as a program that writes floats has it
            present &= values != numerals.number(marker, mark)
        values[~present] = np.nan
        return values, stray

    def not_a_number(self, column: int, stray: np.ndarray) -> str:
        wrong_mark = numerals.is_number(self.text(column)[stray.argmax()])
        reason = " with this column's decimal mark" if wrong_mark else ""
        return f"{self.cite(column, stray)} is not a number{reason}"

    def unusual_decimal(self) -> str | None:
        """The decimal mark that was declared or is evident, unless it is the usual one."""
        mark = self.decimal or self._evident_mark
        return None if mark == self.usual_decimal else mark

    def _decimal_mark(self, column: int, traits: np.ndarray, seen: int) -> str:
        """1.234 and 1,234 can each be read in two ways: go by other numbers, or else refuse."""
        own = numerals.evident_mark(traits)
        mark = own or self._evident_mark or self.usual_decimal
        for sign, ambiguous in numerals.AMBIGUOUS.items():
            if sign == mark or not seen & ambiguous:
                continue
            # A wrong guess costs a factor of 1000, so other columns alone are not proof enough.
            is_shown = own or (self._evident_mark and self.usual_decimal)
            if sign == self.usual_decimal or not is_shown:
                raise InputError(
                    f"{self.cite(column, traits & ambiguous > 0)} is ambiguous, as {sign!r} may "
                    f"mark decimals or thousands; use {option(decimal='.')} or "
                    f"{option(decimal=',')}"
                )
        return mark or "."

    def _check_units(self, column: int, traits: np.ndarray, numeric: np.ndarray) -> None:
        """5% is 0.05 and $5 is 5, which is only sound if the whole column agrees."""
        units = (traits & numerals.ANY_UNIT) * numeric
        first = units[(units > 0).argmax()]
        odd = numeric & (units != first) & ((units > 0) | (first == numerals.UNITS["%"]))
        if odd.any():
            sign = next(sign for sign, bit in numerals.UNITS.items() if bit == first)
            raise InputError(f"{self.cite(column, odd)} is among numbers in {sign}; use one unit")

    @cached_property
    def _evident_mark(self) -> str | None:
        """The decimal mark that the table's numbers show, if they agree."""
        if numerals.evident_mark(self.texts.vocabulary.traits) is None:
            return None
        columns = map(self.traits, range(len(self.header)))
        marks = set(map(numerals.evident_mark, columns)) - {None}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _columns_by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.header):
            columns.setdefault(name.strip().casefold(), []).append(column)
        return columns

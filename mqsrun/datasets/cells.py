"""A table as text, whatever file it came from, with the place of every cell for messages."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mqsrun.datasets import calls, numerals
from mqsrun.datasets.messages import header_row_hint, quoted
from mqsrun.datasets.names import tidy
from mqsrun.datasets.vocabulary import Vocabulary
from mqsrun.errors import InputError, unknown

MISSING = ("?",)
MISSING_AMONG_NUMBERS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")

Missing = Collection[str] | None  # the declared markers; None for the default ones


@dataclass(frozen=True)
class Cells:
    """A header and, under each name, a column of text."""

    source: str  # the file, as messages name it
    header: tuple[str, ...]
    vocabulary: Vocabulary
    codes: np.ndarray  # the cell in row i and column j is `vocabulary.texts[codes[i, j]]`
    lines: np.ndarray  # each row's line in the file, or its number in a sheet
    line_word: str = "line"
    header_line: int = 0  # 0 if there is no header, or if the format fixes its place
    transposed: bool = False  # then `lines` numbers the file's columns
    encoding: str | None = None  # if it is not UTF-8
    decimal: str | None = None  # the decimal mark, if it was declared or the format fixes it
    usual_decimal: str | None = None  # the mark that files of this form have, if there is one
    exact: bool = False  # the format has its own sign for a missing cell, so that ? is a value
    # What the file itself declares. The user's options override it.
    nominal: frozenset[str] = frozenset()
    numeric: frozenset[str] = frozenset()
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of nominal columns
    ordered: dict[str, tuple[str, ...]] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    ignored: frozenset[str] = frozenset()
    gaps: tuple[str, ...] = ()  # more markers of a missing value, for the numeric columns
    not_renamed: frozenset[tuple[str, str]] = frozenset()  # (column, old value), if not found
    named_rows: bool = False  # the first column names the rows, by the file's layout
    # Of a table of genotypes. Its cells are spelt as in the file until `genotypes.py` reads them.
    genotypes: bool = False
    letters: dict[str, calls.Letters] = field(default_factory=dict)  # where the format fixes them
    numbers: calls.Numbers | calls.Sizes | None = None  # likewise, for all columns
    positions: dict[str, tuple[str, str]] = field(default_factory=dict)  # as in `Dataset`
    no_results: dict[str, int] = field(default_factory=dict)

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
        return (
            f"{self.place(row, column)}: {quoted(self.vocabulary.texts[self.codes[row, column]])}"
        )

    def find(self, name: str) -> int:
        """The column with this name: as written, or else in any letter case."""
        alike = self._columns_by_folded_name.get(tidy(name).casefold(), [])
        found = [column for column in alike if self.header[column] in (name, tidy(name))] or alike
        if not found:
            hint = f"\nOr, {header_row_hint()}" if self.header_line else ""
            raise InputError(f"{self.source}: {unknown('column', tidy(name), self.header)}{hint}")
        if len(found) > 1:
            names = " or ".join(repr(self.header[column]) for column in found)
            raise InputError(f"{self.source}: {name!r} could be column {names}")
        return found[0]

    def renamed(self, rename: Mapping[str, Mapping[str, str]]) -> Self:
        """With new texts for some values of some columns. Values that get one text are merged."""
        if not rename:
            return self
        old_texts = self.vocabulary.texts
        added = [tidy(new) for values in rename.values() for new in values.values()]
        texts = np.concatenate([old_texts, np.array(added, old_texts.dtype)])
        code_of = {text: code for code, text in enumerate(added, len(old_texts))}
        codes = self.codes.astype(np.min_scalar_type(len(texts)), order="F")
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
            vocabulary=Vocabulary(texts),
            codes=codes,
            levels=levels,
            ordered=ordered,
            not_renamed=frozenset(not_renamed),
        )

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, codes=self.codes[rows], lines=self.lines[rows])

    def row(self, row: int) -> list[str]:
        return self.vocabulary.decode(self.codes[row])

    def text(self, column: int) -> list[str]:
        return self.vocabulary.decode(self.codes[:, column])

    def tally(self, columns: Sequence[int]) -> Counter[str]:
        """How often each text stands in these columns."""
        counts = np.zeros(len(self.vocabulary.texts), np.int64)
        for block in self.blocks(columns):
            counts += np.bincount(self.codes[:, block].ravel("K"), minlength=len(counts))
        found: Counter[str] = Counter()
        used = np.flatnonzero(counts)
        for text, count in zip(self.vocabulary.decode(used), counts[used].tolist(), strict=True):
            found[text] += count
        return found

    def blocks(self, columns: Sequence[int]) -> list[np.ndarray]:
        """The columns in groups that are small enough to copy."""
        return np.array_split(np.array(columns, int), 1 + len(self) * len(columns) // 2**22)

    def frame(self) -> pd.DataFrame:
        """The whole table as text."""
        cells = self.vocabulary.texts.astype(object)[self.codes]
        return pd.DataFrame(cells, columns=self.header, dtype=object)

    def markers(self, declared: Missing, *, among_numbers: bool = False) -> frozenset[str]:
        """The texts that stand for a missing value: the `declared` ones, or else the defaults."""
        if declared is not None:
            markers = list(map(tidy, declared))
        else:
            markers = [*(() if self.exact else MISSING)]
            markers += MISSING_AMONG_NUMBERS if among_numbers else ()
        return frozenset(markers if self.exact else ["", *markers])

    def is_missing(self, column: int, markers: frozenset[str]) -> np.ndarray:
        return self.vocabulary.missing(markers).take(self.codes[:, column])

    def traits(self, column: int) -> np.ndarray:
        """For each cell, the bits of `numerals.traits`."""
        return self.vocabulary.traits.take(self.codes[:, column])

    def categorical(self, column: int, markers: frozenset[str]) -> pd.Categorical:
        """A column as categories that are sorted as text."""
        return self.vocabulary.categorical(self.codes[:, column], markers)

    def unusual_decimal(self) -> str | None:
        """The decimal mark that was declared or is evident, unless it is the usual one."""
        mark = self.decimal or self.evident_mark
        return None if mark == self.usual_decimal else mark

    @cached_property
    def evident_mark(self) -> str | None:
        """The decimal mark that the table's numbers show, if they agree."""
        if numerals.evident_mark(self.vocabulary.traits) is None:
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

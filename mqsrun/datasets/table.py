"""A table as text, whatever file it came from, with the place of every cell for messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from mqsrun.datasets.arrow import as_arrow
from mqsrun.datasets.messages import header_row_hint, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, unknown
from mqsrun.schema.category import Category
from mqsrun.schema.cells import Cells
from mqsrun.schema.decide import Declared
from mqsrun.schema.kind import Hints
from mqsrun.schema.number import evident_mark, shapes
from mqsrun.schema.spelling import tidy

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

_SAMPLE = 200  # rows and columns in which the decimal mark is looked for


@dataclass(frozen=True)
class Table:
    """A header and, under each name, a column of text."""

    genotypes: ClassVar[bool] = False

    source: str  # the file, as messages name it
    header: tuple[str, ...]
    columns: Sequence[Cells]
    lines: np.ndarray  # each row's line in the file, or its number in a sheet
    line_word: str = "line"
    header_line: int = 0  # 0 if there is no header, or if the format fixes its place
    transposed: bool = False  # then `lines` numbers the file's columns
    hints: Hints = field(default_factory=Hints)
    notes: tuple[str, ...] = ()  # for the account of what was read
    # What the file itself declares. The user's options override it.
    declared: Mapping[str, Declared] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    ignored: frozenset[str] = frozenset()
    named_rows: bool = False  # the first column names the rows, by the file's layout
    not_renamed: frozenset[tuple[str, str]] = frozenset()  # (column, old value), if not found

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int, column: int | None = None) -> str:
        line = f"{self.source}, {self.line_word} {self.lines[row]}"
        if column is None:
            return line
        return f"{line}, {'row' if self.transposed else 'column'} {quoted(self.header[column])}"

    def refusal(self, column: int, text: str, problem: str) -> InputError:
        """It names the first cell of the column with this text."""
        row = int(self.columns[column].equals(text).argmax())
        return InputError(f"{self.place(row, column)}: {quoted(text)} {problem}")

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

    def named(self, name: str) -> str:
        """That column's name in the header."""
        return self.header[self.find(name)]

    def has(self, name: str) -> bool:
        return tidy(name).casefold() in self._columns_by_folded_name

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def hinted(self, options: ReadOptions) -> Self:
        """With what the options say about the cells, and the decimal mark that the cells show."""
        heads = (cells.tolist(slice(_SAMPLE)) for cells in self.columns[:_SAMPLE])
        marks = {evident_mark(shapes(head)) for head in heads} - {None}
        hints = self.hints._replace(
            missing=(*self.hints.missing, *map(tidy, options.missing or ())),
            values=tuple(map(tidy, options.value)),
            decimal=self.hints.decimal or options.decimal,
            evident_decimal=marks.pop() if len(marks) == 1 else None,
            date_order=options.date_order,
        )
        return replace(self, hints=hints)

    def renamed(self, rename: Mapping[str, Mapping[str, str]]) -> Self:
        """With new texts for some values of some columns. Values that get one text are merged."""
        columns, declared, not_renamed = list(self.columns), dict(self.declared), set()
        for name, new in self.renamings(rename).items():
            cells = columns[column := self.find(name)]
            columns[column] = cells.renamed(new)
            absent = set(new).difference(cells.texts)
            if isinstance(kind := declared.get(name), Category) and kind.levels:
                levels = tuple(dict.fromkeys(new.get(level, level) for level in kind.levels))
                declared[name] = kind.model_copy(update={"levels": levels})
                absent -= set(kind.levels)
            not_renamed |= {(name, old) for old in absent}
        return replace(self, columns=columns, declared=declared, not_renamed=frozenset(not_renamed))

    def renamings(self, rename: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
        """With names and values spelt as they are in this table."""
        return {
            self.named(name): {
                old if self.hints.exact else tidy(old): tidy(new) for old, new in values.items()
            }
            for name, values in rename.items()
        }

    def take(self, rows: np.ndarray | slice) -> Self:
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def without_empty_rows(self, *, keep_inner: bool = False) -> Self:
        is_empty = np.ones(len(self), bool)
        for cells in self.columns:
            is_empty &= cells.is_blank()
            if not is_empty.any():
                return self
        kept = np.flatnonzero(~is_empty)
        return self.take(slice(kept[0], kept[-1] + 1) if keep_inner and len(kept) else kept)

    def row(self, row: int, width: int | None = None) -> list[str]:
        return [cells.tolist(slice(row, row + 1))[0] for cells in self.columns[:width]]

    def text(self, column: int) -> list[str]:
        return self.columns[column].tolist()

    def frame(self) -> pd.DataFrame:
        """The whole table as text."""
        texts = {name: self.text(column) for column, name in enumerate(self.header)}
        return pd.DataFrame(texts, dtype=object)

    def arrow(self) -> pa.Table:
        """The same, for a large table. A cell that its format marks as missing is null."""
        return pa.table(list(map(as_arrow, self.columns)), names=list(self.header))

    @cached_property
    def _columns_by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.header):
            columns.setdefault(name.strip().casefold(), []).append(column)
        return columns

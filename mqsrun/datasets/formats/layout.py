"""Finding the table among a file's rows: titles, the header, blank rows and columns, widths."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from statistics import mode
from typing import TypeVar

import numpy as np

from mqsrun.datasets import limits
from mqsrun.datasets.cells import Cells
from mqsrun.datasets.messages import (
    header_row_hint,
    no_header_hint,
    option,
    quoted,
    warn,
    warn_of_each,
)
from mqsrun.datasets.names import tidy, told_apart
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import Row, Vocabulary, gather
from mqsrun.errors import InputError
from mqsrun.phrases import counted

HEAD = 100  # the rows that are looked at to learn a file's form
_HEAD_SIZE = 1_000_000  # cells or characters; a head that is larger has only `_FEW_ROWS`
_FEW_ROWS = 10
_RULE = re.compile(r"\s*(?::?[-=]{3,}:?|:-+:?|-+:)?\s*")  # as under a Markdown table's header

Item = TypeVar("Item")


def take_head(rows: Iterator[Item], size: Callable[[Item], int]) -> list[Item]:
    head, total = [], 0
    for row in rows:
        head.append(row)
        total += size(row)
        if len(head) >= (HEAD if total <= _HEAD_SIZE else _FEW_ROWS):
            break
    return head


def find_table(
    source: str,
    rows: Iterable[Row],
    options: ReadOptions,
    *,
    line_word: str = "line",
    last_line: int = 0,
) -> Cells:
    """The table in `rows`, which come with their line numbers. Blank rows must be left out."""

    def checked_width(row: Row) -> int:
        limits.check_shape(source, 1, len(row[1]), transpose=options.transpose)
        return len(row[1])

    rows = iter(rows)
    head, where = take_head(rows, checked_width), f"{source}, {line_word}"
    if options.header_row and not (head and head[0][0] == options.header_row):
        raise InputError(
            f"{where} {options.header_row}: {option('header_row')} names it, but it is blank or "
            "past the end; blank ones count too"
        )
    if not head:
        raise InputError(f"{source}: the table is empty")
    head = _without_rule(where, without_titles(where, head, options))
    usual = mode(len(cells) for _, cells in head)
    line, names = head.pop(0) if options.header else (0, [""] * usual)
    names = [tidy(name) for name in names]
    lacks_first = head and all(len(row) == len(names) + 1 and row[-1].strip() for _, row in head)
    if options.transpose and lacks_first:  # R writes no header cell above the rows' names
        names.insert(0, "")
    if options.alleles and options.header and not options.transpose:
        names = _allele_names(names + [""] * (usual - len(names)), options.alleles)
    rows = even_rows(where, chain(head, rows), names, usual)
    if options.transpose:
        rows = chain([(line, names)], rows) if options.header else rows
        return transposed(source, rows, len(names), header=options.header, last_line=last_line)
    vocabulary, codes, lines = gather(source, rows, len(names), last_line=last_line)
    kept = [j for j, name in enumerate(names) if name or _has_text(vocabulary, codes[:, j])]
    header = _header(source, f"{where} {line}", names, kept, options.header)
    codes = _with_columns(codes, kept)
    return Cells(source, header, vocabulary, codes, lines, line_word, header_line=line)


def _allele_names(names: list[str], n_alleles: int) -> list[str]:
    """The later columns of a locus may repeat its name, or have none."""
    filled = (
        next(filter(None, reversed(names[max(0, column + 1 - n_alleles) : column + 1])), "")
        for column in range(len(names))
    )
    named = list(filled)
    return [name and apart for name, apart in zip(named, told_apart(named), strict=True)]


def transposed(
    source: str,
    rows: Iterable[tuple[int, list]],
    width: int,
    *,
    header: bool = True,
    last_line: int = 0,
) -> Cells:
    """The table whose columns are these rows. With `header`, each row starts with its name."""
    vocabulary, codes, _ = gather(source, rows, width, last_line=last_line, transpose=True)
    kept = [column for column in range(width) if _has_text(vocabulary, codes[:, column])]
    names = vocabulary.decode(codes[:, kept[0]]) if header else [""] * len(codes)
    titles = _header(source, f"{source}, transposed", names, range(len(names)), header)
    if header:
        kept.pop(0)
    if not kept:
        raise InputError(
            f"{source}: found only one column; if there are more, use {option('separator')}"
        )
    codes = _with_columns(codes, kept).T
    return Cells(source, titles, vocabulary, codes, np.array(kept) + 1, "column", transposed=True)


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def count_filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def even_rows(where: str, rows: Iterable[Row], names: list[str], usual: int) -> Iterator[Row]:
    """Rows as wide as the header. Most rows have `usual` cells.

    A row of another width is refused, unless the cause is a separator at the end of the header or
    of most rows.
    """
    width = len(names)
    named = max((column + 1 for column, name in enumerate(names) if name), default=width)
    for line, cells in rows:
        if len(cells) != width:
            if (
                len(cells) not in (named, usual)
                or len(cells) < named
                or count_filled(cells[named:])
            ):
                expected = "the header has" if any(names) else "most rows have"
                found = counted(len(cells), "cell")
                hint = "; only double quotes can enclose a value" if len(cells) > named else ""
                if any(names) and len(cells) == usual:  # then the header is the odd one
                    hint = (
                        f"; every column needs a header cell, even row names; {header_row_hint()}"
                    )
                raise InputError(
                    f"{where} {line}: the row has {found}, but {expected} {named}: "
                    f"{quoted(' | '.join(cells))}{hint}"
                )
            cells = (cells + [""] * width)[:width]
        yield line, cells


def without_titles(where: str, head: list[Row], options: ReadOptions) -> list[Row]:
    """A title is a row at the top that is mostly empty, or is of another width and set apart."""
    if len(head) < 2 or options.header_row:
        return head
    full = max(count_filled(cells) for _, cells in head)
    usual = mode(len(cells) for _, cells in reversed(head))
    for index, ((line, cells), (next_line, _)) in enumerate(pairwise(head)):
        filled, misfit = count_filled(cells), len(cells) != usual
        set_apart = cells[0].startswith("#") or (next_line > line + 1 and filled < full)
        if options.header:
            unnamed_first = len(cells) == full == 2 and not cells[0].strip()  # as pandas writes
            is_title = (filled * 2 <= full and not unnamed_first) or (misfit and set_apart)
        else:  # a row with many empty cells is data
            is_title = misfit and (filled == 1 or set_apart)
        if not is_title:
            return head[index:]
        if filled > 1 or not options.header:
            text = quoted(" ".join(cells).strip())
            hint = f"; {header_row_hint(line)}" if options.header else ""
            warn(f"{where} {line}: {text} was taken for a title and left out{hint}")
    return head[-1:]


def _without_rule(where: str, head: list[Row]) -> list[Row]:
    if len(head) > 1 and all(map(_RULE.fullmatch, head[1][1])):
        warn(f"{where} {head.pop(1)[0]}: the rule under the header was left out")
    return head


def _has_text(vocabulary: Vocabulary, codes: np.ndarray) -> bool:
    return not vocabulary.missing(frozenset([""]))[codes].all()


def _with_columns(codes: np.ndarray, kept: list[int]) -> np.ndarray:
    adjacent = kept[-1] - kept[0] + 1 == len(kept)  # then a slice spares a copy
    return codes[:, slice(kept[0], kept[-1] + 1) if adjacent else kept]


def _header(
    source: str, where: str, names: list[str], kept: Iterable[int], expected: bool
) -> tuple[str, ...]:
    """The names of the kept columns. `expected` says whether the file should have given them."""
    numbers: dict[str, int] = {}
    unnamed = []
    for column in kept:
        number = column + 1
        name = names[column] or f"column{number}"
        if numbers.setdefault(name, number) != number:
            raise InputError(
                f"{where}: the column name {quoted(name)} is repeated, in columns {numbers[name]} "
                f"and {number}; rename one or, {no_header_hint()}; {header_row_hint()}; if a locus "
                f"has two columns, use {option(alleles=2)}"
            )
        if expected and not names[column] and column:  # programs leave row names unnamed
            unnamed.append(f"{where}: column {number} has no name and is called {name}")
    warn_of_each(source, unnamed, "columns have no name")
    return tuple(numbers)

"""Finding the table among a file's rows: titles, the header, blank rows and columns, widths."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise, takewhile
from statistics import mode
from typing import TypeVar

import numpy as np

from mqsrun.datasets import limits
from mqsrun.datasets.arrow import gather
from mqsrun.datasets.messages import header_row_hint, option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Row, Table
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed
from mqsrun.schema.cells import Cells
from mqsrun.schema.spelling import tidy, told_apart

HEAD = 100  # the rows that are looked at to learn a file's form
_HEAD_SIZE = 100_000  # cells or characters; a head that is larger has only `_FEW_ROWS`
_FEW_ROWS = 10
_RULE = re.compile(r"\s*(?::?[-=]{3,}:?|:-+:?|-+:)?\s*")  # as under a Markdown table's header

Item = TypeVar("Item")
# Given the first line under the header and the width, it may read all the rows at once.
AtOnce = Callable[[int, int], list[Cells] | None]


def take_head(rows: Iterator[Item], size: Callable[[Item], int]) -> list[Item]:
    """Items of size 0 do not count."""
    head, count, total = [], 0, 0
    for row in rows:
        head.append(row)
        count, total = count + (size(row) > 0), total + size(row)
        if count >= (HEAD if total <= _HEAD_SIZE else _FEW_ROWS):
            break
    return head


def width_unless_blank(row: Row) -> int:
    return 0 if is_blank(row[1]) else len(row[1])


def find_table(
    source: str,
    rows: Iterable[Row],
    options: ReadOptions,
    *,
    line_word: str = "line",
    at_once: AtOnce | None = None,
) -> Table:
    """The table in `rows`, which come with their line numbers."""
    rows, where = iter(rows), f"{source}, {line_word}"
    top = take_head(rows, width_unless_blank)
    head = list(filter(width_unless_blank, top))
    if options.header_row and not (head and head[0][0] == options.header_row):
        raise InputError(
            f"{where} {options.header_row}: {option('header_row')} names it, but it is blank or "
            "past the end; blank ones count too"
        )
    if not head:
        raise InputError(f"{source}: the table is empty")
    titles = count_titles(head, options)
    notes = [
        f"left out {line_word} {line} as a title: {quoted(' '.join(cells).strip())}"
        + f"; {header_row_hint(line)}" * options.header
        for line, cells in head[:titles]
        if count_filled(cells) > 1 or not options.header
    ]
    del head[:titles]
    if len(head) > 1 and all(map(_RULE.fullmatch, head[1][1])):
        del head[1]
    usual = mode(len(cells) for _, cells in head)
    limits.check_shape(source, 1, usual, transpose=options.transpose)
    line, names = head.pop(0) if options.header else (0, [""] * usual)
    if not head:
        raise InputError(f"{source}: there is a header but no rows")
    names = _names(names, head, options)
    body = even_rows(where, chain(top[top.index(head[0]) :], rows), names, usual)
    if options.transpose:
        all_rows = chain([(line, names)], body) if options.header else body
        top_columns = zip(names, *(row for _, row in head), strict=False)
        margin = len(list(takewhile(is_blank, top_columns)))
        kept_rows = (row[margin:] if margin else row for _, row in all_rows if not is_blank(row))
        table = transposed(source, kept_rows, len(names) - margin, header=options.header)
        return table.noting(*notes)
    if at_once and (columns := at_once(head[0][0], len(names))):
        lines = head[0][0] + np.arange(len(columns[0]))
    else:
        columns, lines = gather(source, body, len(names))
    kept = [j for j, name in enumerate(names) if name or not columns[j].is_blank().all()]
    header, renamed = _header([names[j] or f"column{j + 1}" for j in kept])
    columns = [columns[j] for j in kept]
    return Table(source, header, columns, lines, line_word, line, notes=(*notes, *renamed))


def _names(cells: list[str], rows: list[Row], options: ReadOptions) -> list[str]:
    names = [tidy(name) for name in cells]
    lacks_one = all(len(row) == len(names) + 1 and row[-1].strip() for _, row in rows)
    if lacks_one and (options.transpose or len({row[0] for _, row in rows}) == len(rows) > 2):
        names.insert(0, "")  # R writes no header cell above the rows' names
    if options.alleles and options.header and not options.transpose:
        # The later columns of a locus may repeat its name, or have none.
        names += [""] * (mode(len(row) for _, row in rows) - len(names))
        spans = (names[max(0, j + 1 - options.alleles) : j + 1] for j in range(len(names)))
        loci = [next(filter(None, reversed(span)), "") for span in spans]
        return [locus and apart for locus, apart in zip(loci, told_apart(loci), strict=True)]
    return names


def transposed(source: str, rows: Iterable[Sequence], width: int, *, header: bool = True) -> Table:
    """The table whose columns are these rows. With `header`, each row starts with its name."""
    if width <= header:
        raise InputError(
            f"{source}: found only one column; if there are more, use {option('separator')}"
        )
    names: list[str] = []

    def cells() -> Iterator[tuple[int, Sequence]]:
        for number, row in enumerate(rows, 1):
            names.append((header and tidy(row[0] or "")) or f"column{number}")
            yield number, row[header:]

    columns, _ = gather(source, cells(), width - header, transpose=True)
    titles, notes = _header(names)
    places = np.arange(header, width) + 1
    table = Table(source, titles, columns, places, "column", transposed=True, notes=notes)
    return table.without_empty_rows()


def is_blank(cells: Iterable[str]) -> bool:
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
            if is_blank(cells):
                if len(cells) < 2 <= width:  # an empty line, and not a row of empty cells
                    continue
            elif (
                len(cells) not in (named, usual)
                or len(cells) < named
                or count_filled(cells[named:])
            ):
                expected = "the header has" if any(names) else "most rows have"
                found = counted(len(cells), "cell")
                hint = "; only double quotes can enclose a value" if len(cells) > named else ""
                if any(names) and len(cells) == usual:  # then the header is the odd one
                    hint = f"; every column needs a header cell; {header_row_hint()}"
                raise InputError(
                    f"{where} {line}: the row has {found}, but {expected} {named}: "
                    f"{quoted(' | '.join(cells))}{hint}"
                )
            cells = (cells + [""] * width)[:width]
        yield line, cells


def count_titles(head: list[Row], options: ReadOptions) -> int:
    """A title is a row at the top that is mostly empty, or is of another width and set apart."""
    if len(head) < 2 or options.header_row:
        return 0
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
            return index
    return len(head) - 1


def _header(names: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Distinct names, and a note if some were repeated."""
    if len(set(names)) == len(names):
        return tuple(names), ()
    header = tuple(told_apart(names))
    new = [name for name, old in zip(header, names, strict=True) if name != old]
    return header, (f"told repeated names apart as {listed(new, 4)}",)

"""CSV, TSV and their kin.

`csv` reads the first lines, which show the separator and the header, and Arrow reads the rest.
Where Arrow cannot, as with very many columns or a ragged row, `csv` goes on.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, tee

import pyarrow as pa
from pyarrow import csv as arrow_csv

from mqsrun.datasets import limits
from mqsrun.datasets.arrow import POOL, ArrowCells
from mqsrun.datasets.formats.file import File, count_lines
from mqsrun.datasets.formats.layout import count_filled, take_head
from mqsrun.datasets.genotypes.laboratory import find_layout, hapmap
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Row, Table
from mqsrun.errors import InputError
from mqsrun.schema.cells import Cells
from mqsrun.schema.kind import Mark
from mqsrun.schema.number import is_number

_SEPARATORS = "\t;|,"  # the first wins a tie: a comma is the likeliest to stand inside a value
USUAL_DECIMAL: dict[str, Mark] = {",": ".", ";": ","}
# As in UCI's thyroid files: a dot ends the row, and a bar sets off its number.
_COMMENTED = re.compile(r"[^|,]*,[^|]*[^\W\d]\.\|\d+")
_WIDEST = 500  # for Arrow, which takes 10 kB for each column of each block
_BLOCK = 2**16  # bytes for each column


def read_delimited(file: File, options: ReadOptions) -> Table:
    rows, separator = delimited_rows(file, options)
    table = find_layout(file.source, rows, options, at_once=partial(_with_arrow, file, separator))
    return replace(table, hints=table.hints._replace(usual_decimal=USUAL_DECIMAL.get(separator)))


def read_hapmap(file: File, options: ReadOptions) -> Table:
    rows, _ = delimited_rows(file, options)
    rows = (row for row in rows if count_filled(row[1][:2]) and not row[1][0].startswith("##"))
    return hapmap(file.source, f"{file.source}, line", rows)


def delimited_rows(file: File, options: ReadOptions) -> tuple[Iterator[Row], str]:
    """The rows, and their separator."""
    first = options.header_row or 1
    lines = islice(file.lines(), first - 1, None)  # notes need not be valid CSV
    head = take_head(lines, lambda line: len(line.strip()))
    separator = options.separator or _separator(file.source, head, options.header)
    rows = _rows(file.source, chain(head, lines), separator, first, bool(options.separator))
    return rows, separator


def _with_arrow(file: File, separator: str, first: int, width: int) -> list[Cells] | None:
    """The columns, if each line from the `first` is a row of this width."""
    text, start, end = file.text, 0, len(file.text)
    for _ in range(first - 1):
        start = text.index(b"\n", start) + 1
    while text[end - 1] == ord("\n"):
        end -= 1
    # Arrow takes a quote after a space as part of the value.
    has_padding = b'"' in text and any(f'{mark} "'.encode() in text for mark in f"{separator} \n")
    if has_padding or width > _WIDEST or separator == " " or not separator.isascii():
        return None
    n_lines, names = count_lines(memoryview(text)[start:end]) + 1, list(map(str, range(width)))
    if n_lines * width > limits.CELLS:
        limits.check_shape(file.source, n_lines - text.count(b"\n\n", start), width)
    with suppress(pa.ArrowInvalid):
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[start:]),
            arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK * width, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, "string")),
            memory_pool=POOL,
        )
        if len(table) == n_lines and not table[-1][-1].as_py().endswith("\n"):  # an open quote
            return list(map(ArrowCells, table.columns))
    return None


def _separator(source: str, head: list[str], header: bool) -> str:
    """csv.Sniffer would not do: a title, a ragged row or decimal commas lead it astray."""
    # One column of numbers with decimal commas, under its name.
    is_one_column = header and "," not in "".join(head[:1]) and _only_in_numbers(",", head)
    marks = _SEPARATORS.removesuffix(",") if is_one_column else _SEPARATORS
    if all(map(_COMMENTED.fullmatch, filter(None, map(str.strip, head)))):
        marks = marks.replace("|", "")
    found = [mark for mark in marks if any(mark in line for line in head)]
    if len(found) == 1 and len(head[0]) > csv.field_size_limit():  # too wide to try quickly
        return found[0]
    scores = {mark: score for mark in found if (score := _fit(head, mark))[0]}
    best = [mark for mark, score in scores.items() if score == max(scores.values())] or ["\t"]
    chosen, *rivals = best
    for rival in rivals if chosen != "\t" else ():  # a tab is never part of a value
        if not _only_in_numbers(rival, chain.from_iterable(line.split(chosen) for line in head)):
            raise InputError(
                f"{source}: both {chosen!r} and {rival!r} cut the lines evenly; use "
                f"{option(separator=chosen)} or {option(separator=rival)}"
            )
    return chosen


def _only_in_numbers(mark: str, cells: Iterable[str]) -> bool:
    return all(is_number(cell.strip()) for cell in cells if mark in cell)


def _fit(lines: list[str], separator: str) -> tuple[int, int]:
    """The lines in the rows of the commonest width, and minus the rows with a stray quote mark."""
    lines_by_width: Counter[int] = Counter()
    stray_quotes = lines_read = 0
    with suppress(csv.Error):  # `_rows` reports it
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for cells in reader:
            if count_filled(cells) > 1:
                lines_by_width[len(cells)] += reader.line_num - lines_read
                stray_quotes += '"' in "".join(cells)
            lines_read = reader.line_num
    return max(lines_by_width.values(), default=0), -stray_quotes


def _rows(
    source: str, lines: Iterable[str], separator: str, start: int, is_declared: bool
) -> Iterator[Row]:
    lines, written = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = start
    try:
        for cells, first in zip(reader, written, strict=False):
            following = start + reader.line_num
            if following > line + 1 or (cells and cells[-1].endswith("\n")):
                record = [first, *islice(written, following - line - 1)]
                if _swallows_rows(record, separator, len(cells)) and not is_declared:
                    raise InputError(
                        f"{source}, line {line}: quotes join {len(record)} lines that look like "
                        "rows. If they are rows, remove the stray quotes; if they are one row, "
                        f"use {option(separator='tab' if separator == chr(9) else separator)}"
                    )
            yield line, cells
            line = following
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: is a quote left open, or does the file need "
            f"{option('separator')}? ({error})"
        ) from error


def _swallows_rows(record: list[str], separator: str, width: int) -> bool:
    """Whether each line of a row on several lines looks like a row, joined by a stray quote.

    Strict parsing raises an error for an open quote. It also forbids a space after a closing
    quote, so rows on one line are spared it.
    """
    next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
    return width > 1 and all(line.count(separator) == width - 1 for line in record)

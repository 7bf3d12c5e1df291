"""CSV, TSV and their kin."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, tee
from typing import NamedTuple

from mqsrun.datasets.cells import Cells
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.laboratory import read_rows
from mqsrun.datasets.formats.layout import count_filled, is_blank, take_head
from mqsrun.datasets.formats.marker_rows import hapmap
from mqsrun.datasets.messages import option, warn, warn_of_each
from mqsrun.datasets.numerals import is_number
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import Row
from mqsrun.errors import InputError

_SEPARATORS = "\t;|,"  # the first wins a tie: a comma is the likeliest to stand inside a value
_USUAL_DECIMAL = {",": ".", ";": ","}


class _Fit(NamedTuple):
    """How well a separator cuts the first lines."""

    lines: int  # those in the rows of the commonest width
    stray_quotes: int  # the rows with a quote mark left inside a cell
    width: int


def read_delimited(file: File, options: ReadOptions) -> Cells:
    rows, usual_decimal = delimited_rows(file, options)
    cells = read_rows(file.source, rows, options, last_line=file.last_line)
    return replace(cells, usual_decimal=usual_decimal)


def read_hapmap(file: File, options: ReadOptions) -> Cells:
    rows = (row for row in delimited_rows(file, options)[0] if not row[1][0].startswith("##"))
    return hapmap(file.source, f"{file.source}, line", rows)


def delimited_rows(file: File, options: ReadOptions) -> tuple[Iterator[Row], str | None]:
    """The rows that are not blank, and the decimal mark that usually goes with their separator."""
    first = options.header_row or 1
    lines = islice(file.lines(), first - 1, None)  # notes need not be valid CSV
    head = take_head(lines, len)
    separator = options.separator or _separator(file.source, head, options.header)
    return _rows(file.source, chain(head, lines), separator, first), _USUAL_DECIMAL.get(separator)


def _separator(source: str, head: list[str], header: bool) -> str:
    """csv.Sniffer would not do: a title, a ragged row or decimal commas lead it astray."""
    # One column of numbers with decimal commas, under its name.
    is_one_column = header and "," not in "".join(head[:1]) and _only_in_numbers(",", head)
    marks = _SEPARATORS.removesuffix(",") if is_one_column else _SEPARATORS
    found = [mark for mark in marks if any(mark in line for line in head)]
    if len(found) == 1 and len(head[0]) > csv.field_size_limit():  # too wide to try quickly
        return found[0]
    fits = {mark: _fit(head, mark) for mark in found}
    scores = {mark: (fit.lines, -fit.stray_quotes) for mark, fit in fits.items() if fit.lines}
    best = [mark for mark, score in scores.items() if score == max(scores.values())] or ["\t"]
    if best == ["|", ","] and fits[","].width > fits["|"].width:
        cells = chain.from_iterable(line.split("|") for line in head)
        if not _only_in_numbers(",", cells):  # in C4.5's files, a bar starts a comment
            best.reverse()
    chosen, *rivals = best
    for rival in rivals:
        if not _only_in_numbers(rival, chain.from_iterable(line.split(chosen) for line in head)):
            warn(
                f"{source}: both {chosen!r} and {rival!r} cut the lines evenly. It was read with "
                f"{chosen!r}; to choose, use {option('separator')}"
            )
    return chosen


def _only_in_numbers(mark: str, cells: Iterable[str]) -> bool:
    return all(is_number(cell.strip()) for cell in cells if mark in cell)


def _fit(lines: list[str], separator: str) -> _Fit:
    lines_by_width: Counter[int] = Counter()
    stray_quotes = lines_read = 0
    with suppress(csv.Error):  # `_rows` reports it
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for cells in reader:
            if count_filled(cells) > 1:
                lines_by_width[len(cells)] += reader.line_num - lines_read
                stray_quotes += '"' in "".join(cells)
            lines_read = reader.line_num
    width, even_lines = (lines_by_width.most_common(1) or [(0, 0)])[0]
    return _Fit(even_lines, stray_quotes, width)


def _rows(source: str, lines: Iterable[str], separator: str, start: int) -> Iterator[Row]:
    lines, written = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, doubts = start, []
    try:
        for cells, first in zip(reader, written, strict=False):
            following = start + reader.line_num
            if following > line + 1:
                record = [first, *islice(written, following - line - 1)]
                if _swallows_rows(record, separator, len(cells)):
                    doubts.append(
                        f"{source}, line {line}: quotes join {len(record)} lines that look like "
                        "rows into one row"
                    )
            if (cells and cells[0].strip()) or not is_blank(cells):  # the first test is quicker
                yield line, cells
            line = following
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: is a quote left open, or does the file need "
            f"{option('separator')}? ({error})"
        ) from error
    warn_of_each(source, doubts, "rows are joined by quotes from lines that look like rows")


def _swallows_rows(record: list[str], separator: str, width: int) -> bool:
    """Whether each line of a row on several lines looks like a row, joined by a stray quote.

    Strict parsing raises an error for an open quote. It also forbids a space after a closing
    quote, so rows on one line are spared it.
    """
    next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
    return all(line.count(separator) == width - 1 for line in record)

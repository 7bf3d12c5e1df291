"""CSV, TSV and their kin."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, tee

from mqsrun.datasets.formats.layout import HEAD, count_filled, find_table
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing.cells import Cells, warn
from mqsrun.datasets.parsing.numerals import is_number
from mqsrun.datasets.parsing.texts import Row
from mqsrun.errors import InputError

_SEPARATORS = "\t;|,"  # the first wins a tie: a comma is the likeliest to stand inside a value
_USUAL_DECIMAL = {",": ".", ";": ","}


def read_delimited(source: str, lines: Iterator[str], options: ReadOptions) -> Cells:
    head = list(islice(lines, HEAD))
    separator = options.separator or _separator(head, options.header)
    rows = _rows(source, chain(head, lines), separator)
    cells = find_table(source, rows, header=options.header)
    return replace(cells, usual_decimal=_USUAL_DECIMAL.get(separator))


def _separator(head: list[str], header: bool) -> str:
    with_commas = [line.strip() for line in head if "," in line]
    # One column of numbers with decimal commas, under its name.
    is_one_column = header and "," not in "".join(head[:1]) and all(map(is_number, with_commas))
    marks = _SEPARATORS.removesuffix(",") if is_one_column else _SEPARATORS
    return max(marks, key=lambda mark: _agreement(head, mark))


def _agreement(lines: list[str], separator: str) -> int:
    """How many rows a separator cuts into the same number of cells.

    csv.Sniffer would not do: a title, a ragged row or decimal commas lead it astray.
    """
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # reported when the file is read in earnest
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths.update(len(cells) for cells in rows if count_filled(cells) > 1)
    return max(widths.values(), default=0)


def _rows(source: str, lines: Iterable[str], separator: str) -> Iterator[Row]:
    lines, written = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            first = next(written)
            if reader.line_num > line:
                record = [first, *islice(written, reader.line_num - line)]
                _check_quotes(f"{source}, line {line}", record, separator, len(cells))
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: is a quote left open? ({error})") from error


def _check_quotes(place: str, record: list[str], separator: str, width: int) -> None:
    """A row on several lines has a line break in a value, or a stray quote that swallows rows.

    Only these are parsed strictly, as that also forbids a space after a closing quote.
    """
    next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
    if all(line.count(separator) == width - 1 for line in record):
        warn(f"{place}: quotes join {len(record)} lines that look like rows into one row")

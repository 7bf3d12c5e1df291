"""CSV, TSV and their kin."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from mqsrun.datasets.cells import Cells
from mqsrun.datasets.layout import HEAD, find_table, is_blank
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.texts import Row
from mqsrun.errors import InputError

_SEPARATORS = "\t;|,"  # the first wins a tie: a comma is the likeliest to stand inside a value
_USUAL_DECIMAL = {",": ".", ";": ","}


def read_delimited(source: str, lines: Iterator[str], options: ReadOptions) -> Cells:
    head = list(islice(lines, HEAD))
    separator = options.separator or max(_SEPARATORS, key=lambda mark: _agreement(head, mark))
    rows = _rows(source, chain(head, lines), separator)
    cells = find_table(source, rows, header=options.header)
    return replace(cells, usual_decimal=_USUAL_DECIMAL.get(separator))


def _agreement(lines: list[str], separator: str) -> int:
    """How many rows a separator cuts into the same number of cells.

    csv.Sniffer would not do: a title, a ragged row or decimal commas lead it astray.
    """
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # reported when the file is read in earnest
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths.update(len(cells) for cells in rows if len(cells) > 1 and not is_blank(cells))
    return max(widths.values(), default=0)


def _rows(source: str, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallowed_rows(cells, separator):
                raise InputError(f"{source}, line {line}: a quote is opened and not closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: {error}; is a quote left open?") from error


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """Whether the further lines of a cell look like whole rows, as after a stray quote."""
    for cell in cells:
        further = [line for line in cell.splitlines()[1:] if line.strip()]
        if further and all(line.count(separator) >= max(len(cells) - 1, 1) for line in further):
            return True
    return False

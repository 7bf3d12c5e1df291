"""Excel's xlsx files."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile

from mqsrun.datasets import limits
from mqsrun.datasets.cells import Cells
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.laboratory import read_rows
from mqsrun.datasets.formats.layout import HEAD, is_blank
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import Row
from mqsrun.errors import InputError, InputWarning, unknown
from mqsrun.phrases import counted, listed

_SMALL = 10_000_000  # unpacked bytes, up to which `WORKBOOK_RATIO` does not apply
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+(\d+):[A-Z]+(?!\2")\d+)"')  # over several rows


def read_workbook(file: File, options: ReadOptions) -> Cells:
    source, content = file.source, file.content
    try:
        _check_size(source, content)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            book = _open(content)
            name = _choose_sheet(source, book, options.sheet)
            source = f"{source}, sheet {name!r}"
            rows = _rows(source, content, name, options.decimal or ".")
            rows = _padded(islice(rows, (options.header_row or 1) - 1, None))
            cells = read_rows(source, rows, options, line_word="row")
            _warn_of_merged_rows(source, book[name], int(cells.lines[0]) if len(cells) else 0)
    except (InputError, InputWarning):
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{source}: not a readable xlsx workbook: {error}") from error
    return replace(cells, usual_decimal=".")


def _check_size(source: str, content: bytes) -> None:
    """The sizes that a zip declares can be trusted, because zipfile reads no further."""
    with ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limit = min(limits.WORKBOOK_BYTES, max(_SMALL, limits.WORKBOOK_RATIO * len(content)))
    limits.check(source, unpacked, limit, "bytes, unpacked, for this workbook")


def _open(content: bytes, *, results: bool = False) -> Any:
    import openpyxl  # slow to import

    file = io.BytesIO(content)
    return openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)


def _cells_of(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs record them wrongly, and rows would be lost
    return iter(sheet.iter_rows())


def _choose_sheet(source: str, book: Any, wanted: str | None) -> str:
    if wanted is not None:
        names = [sheet.title for sheet in book.worksheets]
        for name in names:
            if name.strip().casefold() == wanted.strip().casefold():
                return name
        raise InputError(f"{source}: {unknown('sheet', wanted, names)}")
    used = [sheet.title for sheet in book.worksheets if _has_table(sheet)]
    if len(used) > 1:
        others = ", ".join(map(repr, used[1:]))
        warn(
            f"{source}: read the sheet {used[0]!r}; to read {others} instead, use {option('sheet')}"
        )
    return used[0] if used else book.worksheets[0].title


def _warn_of_merged_rows(source: str, sheet: Any, first_row: int) -> None:
    with sheet._get_source() as xml:  # a read-only sheet does not tell of its merged cells
        found = _MERGED.findall(xml.read())
    if ranges := [cells.decode() for cells, row in found if int(row) >= first_row]:
        warn(
            f"{source}: merged cells have a value in their first row only: {listed(ranges)}. "
            "Unmerge and fill them or, in pandas, save with merge_cells=False"
        )


def _has_table(sheet: Any) -> bool:
    """Notes and cover sheets seldom have two rows of several cells."""
    rows = islice(_cells_of(sheet), HEAD)
    wide_rows = sum(sum(cell.value is not None for cell in row) > 1 for row in rows)
    return sheet.sheet_state == "visible" and wide_rows > 1


def _rows(source: str, content: bytes, name: str, decimal: str) -> Iterator[Row]:
    results = _results(content, name)
    cells_read = characters = 0
    errors: list[str] = []
    for number, row in enumerate(_cells_of(_open(content)[name]), 1):
        cells_read += len(row) or 1
        limits.check(source, cells_read, limits.WORKBOOK_CELLS, "cells in a workbook")
        if formulas := [index for index, cell in enumerate(row) if cell.data_type == "f"]:
            written, row = row, next(cells for found, cells in results if found == number)
            for index in formulas:
                if row[index].value is None and row[index].data_type == "n":
                    raise InputError(
                        f"{source}, cell {written[index].coordinate}: the formula has no stored "
                        "result; open the workbook in a spreadsheet program and save it"
                    )
        errors += [f"{cell.coordinate} ({cell.value})" for cell in row if cell.data_type == "e"]
        texts = ["" if cell.data_type == "e" else _text(cell.value, decimal) for cell in row]
        characters += sum(map(len, texts))
        limits.check(source, characters, limits.WORKBOOK_BYTES, "characters in a workbook")
        while texts and not texts[-1].strip():
            texts.pop()
        yield number, texts
    if errors:
        warn(f"{source}: read {counted(len(errors), 'error cell')} as missing: {listed(errors)}")


def _results(content: bytes, name: str) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """openpyxl gives formulas or their results, never both; this is opened only if need be."""
    yield from enumerate(_cells_of(_open(content, results=True)[name]), 1)


def _padded(rows: Iterator[Row]) -> Iterator[Row]:
    """A sheet does not store the empty cells at the end of a row."""
    rows = (row for row in rows if not is_blank(row[1]))
    head = list(islice(rows, HEAD))
    width = max((len(cells) for _, cells in head), default=0)
    for number, cells in chain(head, rows):
        yield number, cells + [""] * (width - len(cells))


def _text(value: object, decimal: str) -> str:
    """A cell as it would stand in a CSV file."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return repr(value).removesuffix(".0").replace(".", decimal)
        case datetime.datetime() if value.time() == datetime.time():
            return str(value.date())
    return str(value)

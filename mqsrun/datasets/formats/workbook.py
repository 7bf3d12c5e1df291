"""Excel's xlsx files, through calamine."""

import datetime
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mqsrun.datasets import limits
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.layout import HEAD
from mqsrun.datasets.genotypes.laboratory import find_layout
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError, spelled
from mqsrun.phrases import listed

_DAMAGED = (CalamineError, BadZipFile, ZlibError, EOFError, KeyError, ElementTree.ParseError)
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?r=["']([A-Z]+)(\d+)["'][^>/]*>""")
_STYLED_CELL = re.compile(rb"""<(?:\w+:)?c (?=[^>]*?\bs=["'](\d+))[^>]*?r=["']([A-Z]+)(\d+)""")
_PER_CENT_FORMATS = {"9": "0%", "10": "0.00%"}  # those that are built in
_LITERAL = re.compile(r'".*?"|[\\_*].')  # in a format; a % there is only a label
_BARE_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


class _PerCent(float):
    """A number that is stored as 0.85, and shown as 85%."""


def read_workbook(file: File, options: ReadOptions) -> Table:
    try:
        archive = ZipFile(io.BytesIO(file.content))
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(file.source, unpacked, limits.WORKBOOK_BYTES, "bytes, unpacked, in a workbook")
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        name, *others = _sheets(file.source, book, options.sheet)
        while (rows := _rows(file.source, archive, book, name)) is not None and others:
            if sum(sum(cell != "" for cell in row) > 1 for row in rows[:HEAD]) > 1:
                break  # notes and cover sheets seldom have two rows of several cells
            name, *others = others
    except _DAMAGED as error:
        raise InputError(f"{file.source}: not a readable xlsx workbook: {error}") from error
    first, mark = options.header_row or 1, options.decimal or "."
    numbered = enumerate(rows[first - 1 :], first)
    texts = ((number, [_text(cell, mark) for cell in row]) for number, row in numbered)
    table = find_layout(f"{file.source}, sheet {name!r}", texts, options, line_word="row")
    if others:
        choice = f"read the sheet {name!r}, not {listed(map(repr, others), 4)}"
        table = table.noting(f"{choice}; to choose, use {option('sheet')}")
    has_shares = any(_PerCent in map(type, row) for row in rows)
    return replace(table, hints=table.hints._replace(usual_decimal=".", has_shares=has_shares))


def _sheets(source: str, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        names = {sheet.name.strip(): sheet.name for sheet in sheets}
        return [names[spelled("sheet", wanted.strip(), names, source)]]
    if visible := [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]:
        return visible
    raise InputError(f"{source}: no sheet is visible; name one with {option('sheet')}")


def _rows(source: str, archive: ZipFile, book: CalamineWorkbook, name: str) -> list[list[Any]]:
    """An error cell is empty, and a cell that is merged over several rows fills them all."""
    _check_cells(f"{source}, sheet {name!r}", xml := _xml(archive, name))
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = sheet.to_python(skip_empty_area=False)
    for row, column in _shown_as_per_cent(archive, xml):
        with suppress(IndexError):  # an empty cell past the table
            if type(share := rows[row][column]) is float:
                rows[row][column] = _PerCent(share)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for below in rows[top + 1 : bottom + 1]:
            below[left : left + 1] = rows[top][left : left + 1]
    return rows


def _xml(archive: ZipFile, name: str) -> bytes:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    link = {sheet.get("name"): sheet.attrib.values() for sheet in sheets}[name]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    path = {each.get("Id") in link: each.get("Target", "") for each in links}[True]
    return archive.read(path[1:] if path.startswith("/") else f"xl/{path}")


def _shown_as_per_cent(archive: ZipFile, xml: bytes) -> Iterator[tuple[int, int]]:
    """The row and column of each such cell. calamine does not tell."""
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/*")
    formats = _PER_CENT_FORMATS | {f.attrib["numFmtId"]: f.attrib["formatCode"] for f in own}
    used = (formats.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*"))
    chosen = {index for index, form in enumerate(used) if "%" in _LITERAL.sub("", form)}
    for style, letters, row in _STYLED_CELL.findall(xml) if chosen else ():
        if int(style) in chosen:
            yield int(row) - 1, _column_number(letters) - 1


def _check_cells(source: str, xml: bytes) -> None:
    """calamine fills the gap to the farthest cell, and takes a formula with no result for empty."""
    places = _FILLED_CELL.findall(xml)
    height = max(map(int, {row for _, row in places}), default=0)
    width = max(map(_column_number, {letters for letters, _ in places}), default=0)
    limits.check(source, height * width, limits.WORKBOOK_CELLS, "cells in a workbook")
    if b"<f" in xml and (formula := _BARE_FORMULA.search(xml)):
        raise InputError(
            f"{source}, cell {formula[1].decode()}: the formula has no stored result; open the "
            "workbook in a spreadsheet program and save it"
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _text(value: object, decimal: str) -> str:
    """A cell as it would stand in a CSV file."""
    match value:
        case _PerCent():
            return f"{Decimal(repr(value)).scaleb(2):f}%".replace(".", decimal)
        case float():
            return repr(value).removesuffix(".0").replace(".", decimal)
        case bool():
            return str(value).upper()
        case datetime.datetime() if value.time() == datetime.time():
            return str(value.date())
    return str(value).replace("\0", "\ufffd")

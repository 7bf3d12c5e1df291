"""Reading a user's file, of any supported format, as text cells."""

import io
from dataclasses import replace
from pathlib import Path

import charset_normalizer

from mqsrun.datasets import limits
from mqsrun.datasets.arff import read_arff
from mqsrun.datasets.cells import Cells
from mqsrun.datasets.delimited import read_delimited
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_cells(path: str | Path, options: ReadOptions | None = None) -> Cells:
    """The file's ending tells its format: .xlsx, .arff, or else delimited text."""
    path, options = Path(path), options or ReadOptions()
    source, ending, content = str(path), path.suffix.lower(), _content(path)
    if options.sheet is not None and ending not in _WORKBOOKS:
        raise InputError(f"{source}: `sheet` is set, but this is not an xlsx workbook")
    if ending in _WORKBOOKS:
        from mqsrun.datasets.workbook import read_workbook  # openpyxl is slow to import

        cells = read_workbook(source, content, options)
    elif ending == ".arff":
        cells = read_arff(source, _lines(source, content))
    else:
        cells = read_delimited(source, _lines(source, content), options)
    return replace(cells, decimal=cells.decimal or options.decimal)


def _content(path: Path) -> bytes:
    try:
        limits.check(str(path), path.stat().st_size, limits.BYTES, "bytes")
        with path.open("rb") as file:
            content = file.read(limits.BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    limits.check(str(path), len(content), limits.BYTES, "bytes")
    return content


def _lines(source: str, content: bytes) -> io.TextIOWrapper:
    # A table is not prose: the threshold keeps punctuation from counting as a wrong encoding.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{source}: not text in UTF-8, UTF-16 or Windows-1252; save it as CSV or as xlsx"
        )
    return io.TextIOWrapper(io.BytesIO(match.output()), encoding="utf-8-sig")

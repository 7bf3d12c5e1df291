"""Reading a user's file, of any supported format, as text cells."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mqsrun.datasets import limits
from mqsrun.datasets.formats.arff import read_arff
from mqsrun.datasets.formats.decoding import encoding_of
from mqsrun.datasets.formats.delimited import read_delimited
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing.cells import Cells
from mqsrun.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm")


def read_cells(path: str | Path, options: ReadOptions | None = None) -> Cells:
    """The file's ending tells its format: .xlsx, .arff, or else delimited text."""
    path, options = Path(path), options or ReadOptions()
    source, ending, content = str(path), path.suffix.lower(), _content(path)
    if options.sheet is not None and ending not in _WORKBOOKS:
        raise InputError(f"{source}: `sheet` is set, but this is not an xlsx workbook")
    if not content:
        raise InputError(f"{source}: the file is empty")
    if ending in _WORKBOOKS:
        from mqsrun.datasets.formats.workbook import read_workbook  # openpyxl is slow to import

        cells = read_workbook(source, content, options)
    elif ending == ".arff":
        cells = read_arff(source, _lines(source, content))
    else:
        cells = read_delimited(source, _lines(source, content), options)
    return replace(cells, decimal=cells.decimal or options.decimal)


def _content(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        limits.check(str(path), size, limits.BYTES, "bytes")
        with path.open("rb") as file:
            content = file.read(size or limits.BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    limits.check(str(path), len(content), limits.BYTES, "bytes")
    return content


def _lines(source: str, content: bytes) -> Iterator[str]:
    with io.TextIOWrapper(io.BytesIO(content), encoding_of(source, content)) as text:
        for number, line in enumerate(text, 1):
            if len(line) > limits.LINE:
                limits.check(
                    f"{source}, line {number}", len(line), limits.LINE, "characters a line"
                )
            yield line

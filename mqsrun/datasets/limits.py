"""The largest table that is read. Anything larger is refused before it can fill the memory."""

from mqsrun.errors import InputError

BYTES = 1_000_000_000  # unpacked
LINE = 10_000_000  # characters
LINES = 5_500_000  # the rows, with room for a header and blank lines
BLANK_BYTES = 200_000_000  # in long stretches with no value
LONG_VALUE_BYTES = 200_000_000  # in long stretches with no separator
ROWS = 5_000_000
COLUMNS = 200_000
CELLS = 200_000_000
# A workbook is far slower to read than text, and a small one can unpack to a lot.
WORKBOOK_BYTES = 150_000_000
WORKBOOK_CELLS = 5_000_000
WORKBOOK_RATIO = 100  # of unpacked to packed size


def check(source: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{source}: too large: the limit is {limit:,} {things}")


def check_shape(source: str, rows: int, width: int, *, transpose: bool = False) -> None:
    """`rows` and `width` are the file's. With `transpose`, its first row and column are names."""
    if transpose:
        rows, width = width - 1, rows - 1
    check(source, width, COLUMNS, "columns")
    check(source, rows, ROWS, "rows")
    check(source, rows * width, CELLS, "cells")

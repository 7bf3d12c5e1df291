"""The largest table that is read. Anything larger is refused before it can fill the memory."""

from mqsrun.errors import InputError

BYTES = 1_000_000_000  # unpacked
LINE = 10_000_000  # bytes
ROWS = 5_000_000  # under the header; blank ones count too
COLUMNS = 200_000
CELLS = 200_000_000
# A workbook takes far more memory than text, and a small one can unpack to a lot.
WORKBOOK_BYTES = 150_000_000
WORKBOOK_CELLS = 5_000_000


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

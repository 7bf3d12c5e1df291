"""Writing files so that a failure loses nothing and a spreadsheet runs nothing."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from mqsrun.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_AMOUNT = r"(\d+([.,]\d{3})*([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?"
_HARMLESS = re.compile(rf"[+-]?[$€£¥]?{_AMOUNT}( ?[%$€£¥])?|[+-]")


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step: a reader finds the old file or the new one, never a part."""
    data = content.encode() if isinstance(content, str) else content
    draft = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/null: not ours to replace
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def check_writable(path: Path) -> None:
    """Find out now what saving would find out only after a long fit."""
    try:
        if not (path.is_char_device() or path.is_fifo()):
            folder = next(folder for folder in path.absolute().parents if folder.exists())
            tempfile.NamedTemporaryFile(prefix=f".{path.name}.", dir=folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def csv_text(rows: Iterable[Iterable[object]], *, verbatim: bool = False) -> str:
    """Rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    written = rows if verbatim else (map(_inert, row) for row in rows)
    csv.writer(text, lineterminator="\n").writerows(written)
    return text.getvalue()


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return f"'{cell}" if is_formula else cell

"""Keeping two studies out of one folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from pathlib import Path

from mqsrun.errors import InputError

_claimed: ContextVar[Path | None] = ContextVar("claimed", default=None)


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Make the folder and hold it. Claims nest, so a caller can hold on while it writes reports.

    The lock is SQLite's, which works on every system and ends with the process, however that ends.
    """
    if _claimed.get() == folder.resolve():
        yield
        return
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(closing(sqlite3.connect(folder / ".lock", timeout=0.5)))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise InputError(f"{folder}: cannot be written: {error}") from error
            cause = "another study is running here; wait for it, or choose another folder"
            raise InputError(f"{folder}: {cause}") from None
        stack.callback(_claimed.reset, _claimed.set(folder.resolve()))
        yield

"""The SQLite file in which a folder keeps every run that was ever finished there.

Only the parent process writes, in the default journal mode, which also works on a network disk.
Records are compressed JSON, whose checksum shows damage that SQLite itself cannot see.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from mqsrun.errors import InputError

FILE_NAME = "runs.sqlite"
_APPLICATION = int.from_bytes(b"MQSr")
_WAIT_SECONDS = 60  # for a reader to finish

# Each script leads from one format version to the next. Never edit a released one: append.
MIGRATIONS = [
    """
    -- `rows` lists each part's row numbers, so that a result can be traced to its rows.
    CREATE TABLE splits (key TEXT PRIMARY KEY, record BLOB NOT NULL, rows BLOB NOT NULL) STRICT;
    CREATE TABLE preparations (key TEXT PRIMARY KEY, record BLOB NOT NULL) STRICT;
    CREATE TABLE runs (key TEXT PRIMARY KEY, record BLOB NOT NULL, tree BLOB) STRICT;
    -- These two describe the latest study alone.
    CREATE TABLE study (outline BLOB NOT NULL, runs BLOB NOT NULL) STRICT;
    CREATE TABLE failures (key TEXT PRIMARY KEY, message TEXT NOT NULL) STRICT;
    """,
]

Shelf = Literal["splits", "preparations", "runs"]
PlannedRun = tuple[str, str, int, str, str]  # data set, method, seed, the run's key, the split's


def pack(record: Any) -> bytes:
    return zlib.compress(json.dumps(record, default=_plain).encode(), level=1)


def unpack(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def keys(self, shelf: Shelf) -> set[str]:
        return {key for (key,) in self._rows(f"SELECT key FROM {shelf}")}

    def record(self, shelf: Shelf, key: str) -> Any:
        """The record, or None if there is none."""
        return self._unpacked(f"SELECT record FROM {shelf} WHERE key = ?", key)

    def tree(self, key: str) -> Any:
        return self._unpacked("SELECT tree FROM runs WHERE key = ?", key)

    def outline(self) -> Any:
        return self._unpacked("SELECT outline FROM study")

    def planned_runs(self) -> list[PlannedRun]:
        return self._unpacked("SELECT runs FROM study") or []

    def failures(self) -> dict[str, str]:
        return dict(self._rows("SELECT key, message FROM failures"))

    def begin_study(
        self, outline: Any, runs: Sequence[PlannedRun], splits: Iterable[tuple[str, Any, Any]]
    ) -> None:
        packed = ((key, pack(record), pack(rows)) for key, record, rows in splits)
        with self._connection as database:
            database.execute("DELETE FROM study")
            database.execute("DELETE FROM failures")
            database.execute("INSERT INTO study VALUES (?, ?)", (pack(outline), pack(runs)))
            database.executemany("INSERT INTO splits VALUES (?, ?, ?)", packed)

    def add(
        self,
        preparations: Iterable[tuple[str, bytes]],
        runs: Iterable[tuple[str, bytes, bytes | None]],
        failures: Iterable[tuple[str, str]],
    ) -> None:
        """Store all of these or none."""
        with self._connection as database:
            database.executemany("INSERT INTO preparations VALUES (?, ?)", preparations)
            database.executemany("INSERT INTO runs VALUES (?, ?, ?)", runs)
            database.executemany("INSERT INTO failures VALUES (?, ?)", failures)

    def _rows(self, query: str, *values: str) -> list[Any]:
        return self._connection.execute(query, values).fetchall()  # an open cursor blocks commits

    def _unpacked(self, query: str, *values: str) -> Any:
        rows = self._rows(query, *values)
        return unpack(rows[0][0]) if rows and rows[0][0] is not None else None


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """The folder's store, made or brought up to date if need be. Claim the folder first."""
    path = folder / FILE_NAME
    with _explaining(path, "written"), closing(_connect(path, "rwc")) as connection:
        _migrate(connection, _checked_version(connection, path))
        yield Store(connection)


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """The folder's store as it is at this moment, and left as it is."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder}: no study was run here: there is no {FILE_NAME}")
    # Not read-only, so that SQLite can undo the transaction of a process that was killed.
    with _explaining(path, "read"), closing(_connect(path, "rw")) as connection:
        connection.execute("BEGIN")
        version = _checked_version(connection, path)
        if version == len(MIGRATIONS):
            yield Store(connection)
            return
        with closing(sqlite3.connect(":memory:")) as copy:
            connection.backup(copy)
            _migrate(copy, version)
            yield Store(copy)


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", _WAIT_SECONDS, uri=True)


def _checked_version(connection: sqlite3.Connection, path: Path) -> int:
    def ask(query: str) -> Any:
        try:
            return connection.execute(query).fetchall()[0][0]
        except UnicodeDecodeError as error:  # SQLite's complaint quotes the garbled schema
            raise _damaged(path, "its schema is garbled") from error

    if ask("PRAGMA application_id") != _APPLICATION and ask("SELECT count(*) FROM sqlite_schema"):
        raise InputError(f"{path}: not a store of mqsrun's; choose another folder")
    if (version := ask("PRAGMA user_version")) > len(MIGRATIONS):
        raise InputError(
            f"{path}: written by a newer mqsrun (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}); upgrade mqsrun, or choose another folder"
        )
    if ask("PRAGMA integrity_check(1)") != "ok":
        raise _damaged(path, "it fails SQLite's integrity check")
    return version


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    for reached, script in enumerate(MIGRATIONS[version:], start=version + 1):
        marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {reached};"
        connection.executescript(f"BEGIN; {script} {marks} COMMIT;")


@contextmanager
def _explaining(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR:
            raise _damaged(path, error) from error  # a table is gone, or text is garbled
        raise InputError(f"{path}: cannot be {verb}: {error}") from error
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path}: the store is damaged ({cause}); move it away and run the study again"
    )

"""Opening a store's SQLite file: its format, and what can be wrong with it.

Only the parent process writes, in the default journal mode, which also works on a network disk.
Nothing here needs more than SQLite 3.34, which RHEL 9 has.
"""

import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mqsrun.errors import InputError
from mqsrun.study.results.migration import MIGRATIONS

_APPLICATION = int.from_bytes(b"MQSr")
_WAIT_SECONDS = 60  # for a reader to finish
# SQLite gives these the same error code as a feature that it lacks.
_SIGNS_OF_DAMAGE = re.compile(
    "no such table|no such column|has no column|Could not decode|unsupported file format"
)


@contextmanager
def open_to_write(path: Path) -> Iterator[sqlite3.Connection]:
    """The file, made or brought up to date if need be."""
    with _explaining(path, "written"), closing(_connect(path)) as connection:
        _upgrade(connection, path)
        yield connection


@contextmanager
def open_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """The file as it is at this moment. An older format is migrated in memory only."""
    # Not read-only, so that SQLite can undo the transaction of a process that was killed.
    with _explaining(path, "read"), closing(_connect(path)) as connection:
        connection.execute("BEGIN")
        if _version(connection, path) == len(MIGRATIONS):
            _check_integrity(connection, path)
            yield connection
            return
        with closing(sqlite3.connect(":memory:")) as copy:
            connection.backup(copy)
            _upgrade(copy, path)
            yield copy


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_WAIT_SECONDS)  # no URI, which fails on a Windows share


def _ask(connection: sqlite3.Connection, query: str) -> Any:
    return connection.execute(query).fetchall()[0][0]


def _version(connection: sqlite3.Connection, path: Path) -> int:
    is_ours = _ask(connection, "PRAGMA application_id") == _APPLICATION
    if not is_ours and _ask(connection, "SELECT count(*) FROM sqlite_master"):
        raise InputError(f"{path}: not a store of mqsrun's; choose another folder")
    if (version := _ask(connection, "PRAGMA user_version")) > len(MIGRATIONS):
        raise InputError(
            f"{path}: written by a newer mqsrun (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}); upgrade mqsrun, or choose another folder"
        )
    return version


def _check_integrity(connection: sqlite3.Connection, path: Path) -> None:
    if _ask(connection, "PRAGMA integrity_check(1)") != "ok":
        raise _damaged(path, "it fails SQLite's integrity check")


def _upgrade(connection: sqlite3.Connection, path: Path) -> None:
    version = _version(connection, path)
    if version == 1:
        _drop_strict(connection)
    _check_integrity(connection, path)
    for reached, step in enumerate(MIGRATIONS[version:], start=version + 1):
        with connection:
            connection.execute("BEGIN")
            step(connection)
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
            connection.execute(f"PRAGMA user_version = {reached}")


def _drop_strict(connection: sqlite3.Connection) -> None:
    """Format 1 was written with STRICT tables, a word that SQLite before 3.37 cannot parse.

    The word changes nothing in how rows are stored, so it is simply taken out of the schema.
    """
    schema_version = _ask(connection, "PRAGMA schema_version")
    connection.executescript(
        f"""
        PRAGMA writable_schema = ON;
        BEGIN;
        UPDATE sqlite_master SET sql = replace(sql, ') STRICT', ')');
        PRAGMA schema_version = {schema_version + 1};
        COMMIT;
        PRAGMA writable_schema = OFF;
        """
    )


@contextmanager
def _explaining(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if _SIGNS_OF_DAMAGE.search(str(error)):
            raise _damaged(path, error) from error
        raise InputError(
            f"{path}: cannot be {verb}: {error} (SQLite {sqlite3.sqlite_version})"
        ) from error
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise _damaged(path, error) from error
    except UnicodeDecodeError as error:  # SQLite's complaint quotes the garbled schema
        raise _damaged(path, "its schema is garbled") from error


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path}: the store is damaged ({cause}); move it away and run the study again"
    )

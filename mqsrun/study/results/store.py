"""The store: an SQLite file in which a folder keeps every run that was ever finished there.

Only the parent process writes, in the default journal mode, which also works on a network disk.
Nothing here needs more than SQLite 3.34, which RHEL 9 has.
"""

import re
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from mqsrun.errors import InputError
from mqsrun.evaluation.metrics import Predictions
from mqsrun.study.results.migration import MIGRATIONS, drop_strict
from mqsrun.study.results.packing import pack, pack_outline, unpack, unpack_matrix, unpack_outline
from mqsrun.study.results.records import Holdout, Outline, Value

FILE_NAME = "runs.sqlite"

_APPLICATION = int.from_bytes(b"MQSr")
_WAIT_SECONDS = 60  # for a reader to finish
# SQLite gives these the same error code as a feature that it lacks.
_SIGNS_OF_DAMAGE = re.compile(
    "no such table|no such column|has no column|Could not decode|unsupported file format"
)

# By positive class, as data sets that differ only in that share their runs: the code of our
# metrics that scored the run, and under each `score_name` the value, or why there is none.
Scores = dict[str, tuple[str, dict[str, float | str]]]


class PlannedRun(NamedTuple):
    """A line in the list of a study's runs."""

    dataset: str
    method: str
    repetition: int
    key: str
    split: str  # the split's key
    fold: int
    value: Value | None  # of the study's variable

    @property
    def place(self) -> tuple[str, str, int, int, Value | None]:
        """Where it stands in the tables."""
        return self.dataset, self.method, self.repetition, self.fold, self.value


class Outcome(NamedTuple):
    """How a task ended, as a row of the table `runs`. The worker packs what is large."""

    record: bytes | None = None  # if it is done: the fields of a `Run`, or what a preparation gave
    tree: bytes | None = None
    probabilities: bytes | None = None
    failure: str | None = None
    traceback: str | None = None
    limit_hit: float | None = None  # in seconds
    used: dict[str, str] | None = None  # the files and libraries of a user's learner
    scores: Scores | None = None
    # These two are for the runner, and are not stored.
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0


_COLUMNS = "record, tree, probabilities, failure, traceback, limit_hit, used, scores"
_ROW = f"INTO runs (key, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"


class Store:
    """A `column` is a field of `Outcome`, and a `key` is that of a run or a preparation."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection, self.folder = connection, folder
        self.holdout = cache(self._holdout)  # the runs on one split share it

    def outline(self) -> Outline:
        if not (packed := self._blob("outline", "study")):
            raise InputError(f"{self.folder}: no study was run here")
        return unpack_outline(packed)

    def planned_runs(self) -> list[PlannedRun]:
        packed = self._blob("runs", "study")
        return [PlannedRun(*fields) for fields in unpack(packed)] if packed else []

    def set_study(self, outline: Outline, runs: Sequence[PlannedRun]) -> None:
        """Name the runs that the folder's report is about."""
        with self._connection as database:
            database.execute("DELETE FROM study")
            database.execute("INSERT INTO study VALUES (?, ?)", (pack_outline(outline), pack(runs)))

    def done(self) -> set[str]:
        return {key for (key,) in self._rows("SELECT key FROM runs WHERE record NOT NULL")}

    def get(self, column: str, key: str) -> Any:
        """None if there is no such value."""
        packed = self._blob(column, "runs WHERE key = ?", key)
        return packed and unpack(packed)

    def column(self, column: str) -> dict[str, Any]:
        """All of its values, by key."""
        rows = self._rows(f"SELECT key, CAST({column} AS BLOB) FROM runs WHERE {column} NOT NULL")
        unpacked = cache(unpack)  # many are equal
        return {key: unpacked(packed) for key, packed in rows}

    def predictions(self, run: PlannedRun, record: Any, positive: str | None) -> Predictions:
        holdout, decisions = self.holdout(run.split), record.get("decisions")
        packed = self._blob("probabilities", "runs WHERE key = ?", run.key)
        return Predictions(
            holdout.truth,
            _labels(record["predictions"]),
            holdout.classes,
            unpack_matrix(packed, len(holdout.truth)) if packed else None,
            None if decisions is None else np.array(decisions),
            positive,
        )

    def add(self, outcomes: Iterable[tuple[str, Outcome]]) -> None:
        """Store all of these or none."""
        columns_of = attrgetter(*_COLUMNS.split(", "))
        rows = ((key, *map(_packed, columns_of(outcome))) for key, outcome in outcomes)
        self._write(f"REPLACE {_ROW}", rows)

    def update(self, column: str, values: Mapping[str, Any]) -> None:
        rows = ((_packed(value), key) for key, value in values.items())
        self._write(f"UPDATE runs SET {column} = ? WHERE key = ?", rows)

    def forget(self, keys: Iterable[str]) -> None:
        self._write("DELETE FROM runs WHERE key = ?", zip(keys))

    def split_keys(self) -> set[str]:
        return {key for (key,) in self._rows("SELECT key FROM splits")}

    def add_splits(self, splits: Iterable[tuple[str, Any, Any]]) -> None:
        """Each comes as its key, what scoring a run needs to know of it, and its row numbers."""
        rows = ((key, _packed(record), _packed(rows)) for key, record, rows in splits)
        self._write("REPLACE INTO splits VALUES (?, ?, ?)", rows)

    def copy_from(self, other: "Store") -> None:
        """The runs of the other's study. One that it has finished replaces what this store has."""
        planned = other.planned_runs()
        keys, splits = {run.key for run in planned}, {run.split for run in planned}
        rows = other._connection.execute("SELECT * FROM splits")
        self.add_splits(row for row in rows if row[0] in splits)
        self.forget(keys & other.done())
        rows = other._connection.execute(f"SELECT key, {_COLUMNS} FROM runs")
        self._write(f"INSERT OR IGNORE {_ROW}", (row for row in rows if row[0] in keys))

    def _holdout(self, split: str) -> Holdout:
        columns = "CAST(record AS BLOB), CAST(rows AS BLOB)"
        record, parts = map(
            unpack, *self._rows(f"SELECT {columns} FROM splits WHERE key = ?", split)
        )
        return Holdout(
            _labels(record["truth"]),
            tuple(record["first_of_its_kind"]),
            frozenset(record["learned_classes"]),
            rows=np.array(parts["holdout"], dtype=np.int32),
            train_rows=np.array(parts["train"], dtype=np.int32),
            tune_rows=np.array(parts["tune"], dtype=np.int32),
            commonest_class=record.get("commonest_class"),
        )

    def _rows(self, query: str, *values: str) -> list[Any]:
        return self._connection.execute(query, values).fetchall()  # an open cursor blocks commits

    def _blob(self, column: str, source: str, *values: str) -> bytes | None:
        query = f"SELECT CAST({column} AS BLOB) FROM {source}"  # damage can change a cell's type
        return next((packed for (packed,) in self._rows(query, *values)), None)

    def _write(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._connection as database:
            database.executemany(statement, rows)


def _packed(value: Any) -> bytes | None:
    return value if value is None or isinstance(value, bytes) else pack(value)


def _labels(labels: list[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, labels))  # one string for a class, not one for each row


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and hold it. The lock ends with the process, however that ends."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / ".lock", timeout=0.5))
        except Timeout:
            cause = "another study is running here; wait for it, or choose another folder"
            raise InputError(f"{folder}: {cause}") from None
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
        yield


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """The folder's store, made or brought up to date if need be. Lock the folder first."""
    with _opened(folder / FILE_NAME, "written") as connection:
        yield _up_to_date(connection, folder)


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """The folder's store as it is at this moment. An older format is migrated in memory only."""
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder}: no study was run here: there is no {FILE_NAME}")
    # Not read-only, so that SQLite can undo the transaction of a process that was killed.
    with _opened(folder / FILE_NAME, "read") as file, closing(sqlite3.connect(":memory:")) as copy:
        file.execute("BEGIN")
        if is_old := _ask(file, "PRAGMA user_version") < len(MIGRATIONS):
            file.backup(copy)
        yield _up_to_date(copy if is_old else file, folder)


def _up_to_date(connection: sqlite3.Connection, folder: Path) -> Store:
    path, version = folder / FILE_NAME, _ask(connection, "PRAGMA user_version")
    is_foreign = _ask(connection, "PRAGMA application_id") != _APPLICATION
    if is_foreign and _ask(connection, "SELECT count(*) FROM sqlite_master"):
        raise InputError(f"{path}: not a store of mqsrun's; choose another folder")
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path}: written by a newer mqsrun (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}); upgrade mqsrun, or choose another folder"
        )
    if version == 1:
        drop_strict(connection)
    if _ask(connection, "PRAGMA integrity_check(1)") != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's integrity check")
    if version < len(MIGRATIONS):
        with connection:
            connection.execute("BEGIN")
            for step in MIGRATIONS[version:]:
                step(connection)
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    return Store(connection, folder)


@contextmanager
def _opened(path: Path, verb: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(_connect(path)) as connection:
            yield connection
    # A UnicodeDecodeError comes from SQLite's complaint, if that quotes a garbled schema.
    except (sqlite3.DatabaseError, zlib.error, UnicodeDecodeError) as error:
        cause = f"the store is damaged ({error}); move it away and run the study again"
        if isinstance(error, sqlite3.OperationalError) and not _SIGNS_OF_DAMAGE.search(str(error)):
            cause = f"cannot be {verb}: {error} (SQLite {sqlite3.sqlite_version})"
        raise InputError(f"{path}: {cause}") from error


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_WAIT_SECONDS)  # no URI, which fails on a Windows share


def _ask(connection: sqlite3.Connection, query: str) -> Any:
    return connection.execute(query).fetchall()[0][0]

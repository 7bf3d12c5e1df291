"""The store, in which a folder keeps every run that was ever finished there."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from filelock import FileLock, Timeout

from mqsrun.errors import InputError
from mqsrun.study.results.database import open_to_read, open_to_write
from mqsrun.study.results.packing import pack, unpack, unpack_matrix
from mqsrun.study.results.records import Outline, Value
from mqsrun.study.results.scoring import USERS, Scores

FILE_NAME = "runs.sqlite"
_OF_TASKS = ("runs", "probabilities", "scores", "preparations", "timeouts", "failures", "used")

TableName = Literal["splits", "preparations", "runs"]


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


class ScoreRow(NamedTuple):
    """Data sets that differ only in their positive class share their runs, but no scores."""

    key: str
    positive: str  # empty if there is none
    code: str  # that gave them; see `scoring.OURS`
    values: Scores


class RunRecord(TypedDict):
    """A finished run, as it is stored. `Run` says what the keys mean."""

    predictions: list[str]
    seconds: float
    cpu_seconds: float | None
    machine: str | None
    nodes: int | None
    leaves: int | None
    height: int | None
    importances: dict[str, float]
    details: dict[str, Any]
    versions: dict[str, str]
    decisions: list[list[float]] | None
    train_accuracy: float | None
    chosen: dict[str, Any] | None
    left_out: list[dict[str, Any]]
    warnings: list[str]
    limited_seconds: float  # all that a time limit covers


class Outcome(NamedTuple):
    """How a task ended: with results, which the worker packs, with a failure, or at the limit."""

    record: bytes | None = None  # a `RunRecord`, or what a preparation gave
    tree: bytes | None = None
    probabilities: bytes | None = None
    scores: tuple[str, str, Scores] | None = None  # a `ScoreRow` without its key
    failure: str | None = None
    traceback: str = ""
    limit_hit: float | None = None  # in seconds
    used: dict[str, str] | None = (
        None  # the files and libraries of a user's learner; see `usage.py`
    )
    # These two are for the runner, and are not stored.
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def keys(self, table: TableName) -> set[str]:
        return {key for (key,) in self._rows(f"SELECT key FROM {table}")}

    def record(self, table: TableName, key: str) -> Any:
        """The record, or None if there is none."""
        return self._unpacked("record", table, key)

    def run(self, key: str) -> RunRecord | None:
        return self.record("runs", key)

    def split_rows(self, key: str) -> dict[str, list[int]]:
        return self._unpacked("rows", "splits", key)

    def tree(self, key: str) -> Any:
        return self._unpacked("tree", "runs", key)

    def probabilities(self, key: str) -> np.ndarray | None:
        """One holdout row's probabilities after another."""
        packed = self._blob("matrix", "probabilities", key)
        return None if packed is None else unpack_matrix(packed)

    def scores(self) -> list[ScoreRow]:
        rows = self._rows("SELECT key, positive, code, CAST(record AS BLOB) FROM scores")
        return [
            ScoreRow(key, positive, code, unpack(values)) for key, positive, code, values in rows
        ]

    def used(self) -> dict[str, dict[str, str]]:
        return self._all_records("used")

    def artefact(self) -> dict[str, str]:
        return self._all_records("artefact")

    def outline(self) -> Any:
        return self._unpacked("outline", "study")

    def planned_runs(self) -> list[PlannedRun]:
        return [PlannedRun(*fields) for fields in self._unpacked("runs", "study") or []]

    def failures(self) -> dict[str, tuple[str, str]]:
        """Each one's message and traceback."""
        rows = self._rows("SELECT key, message, traceback FROM failures")
        return {key: (message, traceback) for key, message, traceback in rows}

    def timeouts(self) -> dict[str, float]:
        """The longest time limit that each task has hit."""
        return self._all_records("timeouts")

    def set_study(
        self, outline: Outline, runs: Sequence[PlannedRun], artefact: dict[str, str]
    ) -> None:
        """Name the runs that the folder's report is about."""
        with self._connection as database:
            database.execute("DELETE FROM study")
            database.execute("DELETE FROM artefact")
            self._put("study", pack(outline.to_json()), pack(runs))
        self.add_to_artefact(artefact)

    def add_to_artefact(self, files: dict[str, str]) -> None:
        with self._connection:
            for path, text in files.items():
                self._put("artefact", path, pack(text))

    def copy_from(self, other: "Store") -> None:
        """The runs of the other's study. One that it has finished replaces what this store has."""
        planned = other.planned_runs()
        keys = {run.key for run in planned} | {run.split for run in planned}
        self.forget(keys & other.keys("runs"))
        with self._connection as database:
            for table in ("splits", *_OF_TASKS):
                rows = other._connection.execute(f"SELECT * FROM {table}")
                marks = ", ".join("?" * len(rows.description))
                wanted = (row for row in rows if row[0] in keys)
                database.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", wanted)

    def forget_users_scores(self) -> None:
        with self._connection as database:
            database.execute("DELETE FROM scores WHERE is_users")

    def add_splits(self, splits: Iterable[tuple[str, Any, Any]]) -> None:
        """Each comes as its key, its record and its row numbers."""
        with self._connection:
            for key, record, rows in splits:
                self._put("splits", key, pack(record), pack(rows))

    def add(self, outcomes: Iterable[tuple[str, bool, Outcome]]) -> None:
        """Store all of these or none. Each comes with its key, and whether it is of a run."""
        with self._connection:
            for key, is_run, outcome in outcomes:
                if outcome.scores:
                    self._put_scores(ScoreRow(key, *outcome.scores))
                if outcome.used:
                    self._put("used", key, pack(outcome.used))
                if outcome.failure is not None:
                    self._put("failures", key, outcome.failure, outcome.traceback)
                elif outcome.limit_hit is not None:
                    self._put("timeouts", key, pack(outcome.limit_hit))
                elif is_run:
                    self._put("runs", key, outcome.record, outcome.tree)
                    self._put("probabilities", key, outcome.probabilities)
                else:
                    self._put("preparations", key, outcome.record)

    def forget(self, keys: Iterable[str]) -> None:
        """Remove all that is stored of these runs and preparations."""
        rows = [(key,) for key in keys]
        with self._connection as database:
            for table in _OF_TASKS:
                database.executemany(f"DELETE FROM {table} WHERE key = ?", rows)

    def add_scores(self, rows: Iterable[ScoreRow]) -> None:
        with self._connection:
            for row in rows:
                self._put_scores(row)

    def _put_scores(self, row: ScoreRow) -> None:
        self._put("scores", row.key, row.positive, row.code == USERS, row.code, pack(row.values))

    def _put(self, table: str, *values: Any) -> None:
        marks = ", ".join("?" * len(values))
        self._connection.execute(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", values)

    def _rows(self, query: str, *values: str) -> list[Any]:
        return self._connection.execute(query, values).fetchall()  # an open cursor blocks commits

    def _all_records(self, table: str) -> dict[str, Any]:
        rows = self._rows(f"SELECT key, CAST(record AS BLOB) FROM {table}")
        unpacked = cache(unpack)  # many are equal
        return {key: unpacked(record) for key, record in rows}

    def _blob(self, column: str, table: str, key: str | None) -> bytes | None:
        query = f"SELECT CAST({column} AS BLOB) FROM {table}"  # damage can change a cell's type
        rows = self._rows(f"{query} WHERE key = ?", key) if key else self._rows(query)
        return rows[0][0] if rows else None

    def _unpacked(self, column: str, table: str, key: str | None = None) -> Any:
        packed = self._blob(column, table, key)
        return None if packed is None else unpack(packed)


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """The folder's store, made or brought up to date if need be. Lock the folder first."""
    with open_to_write(folder / FILE_NAME) as connection:
        yield Store(connection)


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """The folder's store as it is at this moment, and left as it is."""
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder}: no study was run here: there is no {FILE_NAME}")
    with open_to_read(folder / FILE_NAME) as connection:
        yield Store(connection)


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

"""The pieces of work that a study consists of, and what workers are sent and send back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from mqsrun.datasets.split import Split
from mqsrun.study.encoding import Table
from mqsrun.study.recipes import Recipe


@dataclass(frozen=True, eq=False)
class Cell:
    """One method on one data set."""

    dataset: str
    method: str
    table: Table
    recipe: Recipe


@dataclass(frozen=True, eq=False)
class PlannedSplit:
    key: str
    table: Table
    rows: Callable[[], Split]  # drawn when needed: all splits together could outgrow the data

    def as_stored(self) -> tuple[str, dict[str, Any], dict[str, Any]]:
        """The key, what scoring a run needs to know of the split, and its row numbers."""
        split, y = self.rows(), self.table.y
        holdout = {
            "truth": y[split.holdout],
            "first_of_its_kind": ~self.table.X.take(split.holdout).duplicated(),
            "learned_classes": sorted({*y[split.train], *y[split.tune]}),
        }
        return (
            self.key,
            holdout,
            {"train": split.train, "tune": split.tune, "holdout": split.holdout},
        )


@dataclass(frozen=True, eq=False, slots=True)
class Task:
    """A run, or without a seed the preparation that the runs on a split share."""

    key: str
    cell: Cell
    split: PlannedSplit
    seed: int | None = None
    needs: "Task | None" = None

    @property
    def is_run(self) -> bool:
        return self.seed is not None


class Order(NamedTuple):
    """A task as a worker gets it."""

    split: Split
    random_state: int | None  # None for a preparation
    prepared: dict[str, Any] | None


class Outcome(NamedTuple):
    """A packed record and perhaps a tree, or else why there is none."""

    record: bytes = b""
    tree: bytes | None = None
    failure: str | None = None


class Delivery(NamedTuple):
    outcomes: list[Outcome]  # one for each order
    warnings: list[str]
    seconds: float

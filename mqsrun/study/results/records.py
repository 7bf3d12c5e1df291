"""The plain records that reports read. A field that older stores lack has a default."""

from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from mqsrun.evaluation.metrics import METRICS, QUALITY, Metric, Predictions


@dataclass(frozen=True)
class Holdout:
    """The rows of one split on which every method is scored. Runs on one split share it."""

    truth: tuple[str, ...]
    first_of_its_kind: tuple[bool, ...]  # false if an earlier holdout row has equal attributes
    learned_classes: frozenset[str]  # the classes in train and tune
    # Row numbers in the table, from 0. The rows of a given holdout file follow the table's.
    rows: np.ndarray = field(default_factory=lambda: np.arange(0), compare=False)
    train_rows: np.ndarray = field(default_factory=lambda: np.arange(0), compare=False)
    tune_rows: np.ndarray = field(default_factory=lambda: np.arange(0), compare=False)
    commonest_class: str | None = None  # of the learning rows; None if the store does not say

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Those that the columns of a run's probabilities stand for."""
        return tuple(sorted(self.learned_classes | set(self.truth)))


@dataclass(frozen=True)
class Run:
    """One method on one data set, in one repetition and fold."""

    dataset: str
    method: str
    repetition: int  # users know it as the seed
    holdout: Holdout
    predictions: tuple[str, ...]
    seconds: float  # learning and any search, without the shared preparation and any warm-up
    nodes: int | None  # each of these three is None if the estimator does not state it
    leaves: int | None
    height: int | None
    importances: dict[str, float]  # by attribute; empty if the estimator gives none
    details: dict[str, Any]  # the learner's `details_`
    fold: int = 0
    probabilities: np.ndarray | None = field(default=None, compare=False)
    chosen: dict[str, Any] | None = None  # the parameters that a search chose
    scores: dict[str, float] = field(default_factory=dict)  # by metric
    gaps: dict[str, str] = field(default_factory=dict)  # why a metric has no score
    # The values of `decision_function`, rows by classes, if there are no probabilities.
    decisions: np.ndarray | None = field(default=None, compare=False)

    @property
    def total_seconds(self) -> float:
        """With the time that the learner says it took for the step that runs can share."""
        return self.seconds + (self.details.get("solver_seconds") or 0)

    def as_predictions(self, positive: str | None = None) -> Predictions:
        truth, classes = self.holdout.truth, self.holdout.classes
        return Predictions(
            truth, self.predictions, classes, self.probabilities, self.decisions, positive
        )


@dataclass(frozen=True)
class Failure:
    dataset: str
    method: str
    seed: int  # the repetition
    message: str
    fold: int = 0
    traceback: str = field(default="", repr=False)


@dataclass(frozen=True)
class Timeout:
    """A run that did not finish within the study's time limit."""

    dataset: str
    method: str
    seed: int  # the repetition
    fold: int = 0


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    rows: int
    attributes: int
    classes: int
    catalogued: bool  # false for a user's file, even one that bears a catalogued name
    folds: int = 1  # runs in each repetition
    splitting: str = ""  # a phrase such as "stratified 10-fold cross-validation"
    is_redrawn: bool = False  # whether each repetition has new splits
    groups: str | None = None  # the column of the groups that no split cuts
    credit: str = ""
    left_out_rows: tuple[int, ...] = ()  # those of the file that have no class, and no row number
    copied_rows: int = 0  # of a holdout file that equal a learning row, if not by chance
    positive: str | None = None  # the class that the config names
    # By metric, also of a search, the positive class on which its value depends.
    positives: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class SearchInfo:
    grid: dict[str, list[Any]]
    folds: int
    metric: str


@dataclass(frozen=True)
class SweepInfo:
    name: str  # shared by the methods of one sweep
    setting: dict[str, Any]  # this method's values of the swept parameters


@dataclass(frozen=True)
class MethodInfo:
    name: str
    learner: str  # a name in the registry, or "module:Class"
    params: dict[str, Any]  # with the defaults filled in, for our own learners
    given_queries: bool = False  # part of its answer comes from a file, so it enters no ranking
    encoding: str | None = None  # "one-hot", "codes" or "none"; None if the store does not say
    search: SearchInfo | None = None
    sweep: SweepInfo | None = None


@dataclass(frozen=True)
class Outline:
    """What a study sets out to do."""

    name: str
    datasets: tuple[DatasetInfo, ...]
    methods: tuple[MethodInfo, ...]
    seeds: tuple[int, ...]  # the repetitions
    shares: tuple[float, float, float]  # in per cent; a data set's `splitting` says if they apply
    draw: str  # as it was done: "published", "once" or "per-seed"
    coding: str  # "paper" or "natural"
    alpha: float
    compare_with_paper: bool
    notices: tuple[str, ...]  # what was left out or replaced, for the report's first lines
    metrics: tuple[Metric, ...] = QUALITY  # the first leads the report; QUALITY is always there
    control: str | None = None  # the method that the others are compared with
    digits: int | None = None  # decimals in the results table, if the config chose them
    time_limit: float | None = None

    def to_json(self) -> dict[str, Any]:
        metrics = [(one.name, one.digits, one.lower_is_better) for one in self.metrics]
        return asdict(replace(self, metrics=())) | {"metrics": metrics}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Outline":
        """Written out, because importing pydantic for it would slow every report."""
        given = _with_tuples({key: stored[key] for key in stored.keys() & _OUTLINE_FIELDS})
        given["datasets"] = tuple(DatasetInfo(**_with_tuples(one)) for one in stored["datasets"])
        given["methods"] = tuple(map(_method_from_json, stored["methods"]))
        if "metrics" in stored:
            metrics = (Metric(*parts) for parts in stored["metrics"])
            given["metrics"] = tuple(METRICS.get(metric.name, metric) for metric in metrics)
        return Outline(**given)


_OUTLINE_FIELDS = {one.name for one in fields(Outline)}  # format 1 stored empty results beside them


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
    }


def _method_from_json(stored: dict[str, Any]) -> MethodInfo:
    search, sweep = stored.get("search"), stored.get("sweep")
    nested = {"search": search and SearchInfo(**search), "sweep": sweep and SweepInfo(**sweep)}
    given: dict[str, Any] = stored | nested
    return MethodInfo(**given)


@dataclass(frozen=True)
class Results(Outline):
    """The study that was last run in a folder, as far as it got."""

    versions: dict[str, str] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()  # by data set, method, repetition and fold
    failures: tuple[Failure, ...] = ()
    timeouts: tuple[Timeout, ...] = ()

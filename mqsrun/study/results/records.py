"""The plain records that reports read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal

import numpy as np
import pandas as pd

from mqsrun.evaluation.metrics import HEIGHT, NODES, QUALITY, SECONDS, TRAIN_ACCURACY, Metric

Encoding = Literal["one-hot", "codes", "categories", "none"]  # of a user's estimator's input
Value = int | float | str  # of a study's variable
Status = Literal["done", "failed", "timed out", "waiting"]

_SCORE = "score: "  # a user's metric may be called `status`


@dataclass(frozen=True)
class Holdout:
    """The rows of one split on which every method is scored. Runs on one split share it.

    In a study with no holdout, there are no such rows, and runs have no predictions.
    """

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
    """One method on one data set, in one repetition and fold. Unless it is done, it is empty."""

    dataset: str
    method: str
    repetition: int
    holdout: Holdout = field(repr=False)
    fold: int = 0
    value: Value | None = None  # of the study's variable, if it has one
    status: Status = "done"
    message: str = ""  # this and the next say why it failed
    traceback: str = field(default="", repr=False)
    predictions: tuple[str, ...] = ()
    seconds: float = 0.0  # learning and any search, without the shared preparation and any warm-up
    cpu_seconds: float | None = None  # with the shared preparation and any started programs
    machine: str | None = None
    nodes: int | None = None  # each of these three is None if the estimator does not state it
    leaves: int | None = None
    height: int | None = None
    importances: dict[str, float] = field(default_factory=dict)  # by attribute, if it gives any
    details: dict[str, Any] = field(default_factory=dict)  # the learner's `details_`
    probabilities: np.ndarray | None = field(default=None, compare=False)
    chosen: dict[str, Any] | None = None  # the parameters that a search chose
    scores: dict[str, float] = field(default_factory=dict)  # by metric, measures included
    gaps: dict[str, str] = field(default_factory=dict)  # why a metric has no score
    # The values of `decision_function`, rows by classes, if there are no probabilities.
    decisions: np.ndarray | None = field(default=None, compare=False)
    left_out: Sequence[dict[str, Any]] = ()  # the combinations that its search could not fit
    warnings: Sequence[str] = ()

    @property
    def seed(self) -> int:
        """What users call the repetition."""
        return self.repetition

    @property
    def total_seconds(self) -> float:
        """With the time that the learner says it took for the step that runs can share."""
        return self.seconds + (self.details.get("solver_seconds") or 0)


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
    digest: str = ""  # a hash of the table as it was read
    files: dict[str, str] = field(default_factory=dict, hash=False)  # the SHA-256 of the user's
    left_out_rows: tuple[int, ...] = ()  # those of the file that have no class, and no row number
    copied_rows: int = 0  # of a holdout file that equal a learning row, if not by chance
    positive: str | None = None
    is_positive_named: bool = False  # by the config
    # By metric, also of a search, the positive class on which its value depends.
    positives: dict[str, str] = field(default_factory=dict, hash=False)
    # The number of attributes of each kind, and of those with missing cells; None if not recorded.
    kinds: dict[str, int] | None = field(default=None, hash=False)
    gaps: dict[str, int] = field(default_factory=dict, hash=False)
    has_holdout: bool = True
    short_rows: int | None = None  # its learning rows, if they are fewer than `max_rows`
    # The "module:function" that makes new rows for each repetition. The counts are the first's.
    generator: str | None = None
    params: dict[str, Any] = field(default_factory=dict, hash=False)  # the generator's


@dataclass(frozen=True)
class SearchInfo:
    grid: dict[str, list[Any]]
    folds: int
    metric: str
    trials: int | None = None  # so many combinations are drawn at random; None if all are tried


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
    encoding: Encoding | None = None  # None if the store does not say
    search: SearchInfo | None = None
    sweep: SweepInfo | None = None
    latex: str | None = None  # its name as LaTeX code, if the config gives one
    given: tuple[str, ...] = ()  # the keys of `params` that the config's `params` sets
    revision: int | str = 0  # of our own learner, or a hash of the module that has the user's
    fills_gaps: bool = False  # whether it gets the median in place of a missing number or rank
    uses_tune: bool | None = None  # whether it sets the tune rows apart; None if not recorded

    @property
    def entry_name(self) -> str:
        """The name of its entry in the config."""
        return self.sweep.name if self.sweep else self.name


@dataclass(frozen=True)
class Level:
    """What a study is like at one value of its variable. It lacks data sets that are too small."""

    value: Any  # a `Value`, or None if the study has no variable
    datasets: tuple[DatasetInfo, ...]
    methods: tuple[MethodInfo, ...]  # their names are the same at every value
    time_limit: float | None = None


@dataclass(frozen=True)
class Outline:
    """What a study sets out to do. With a variable, it does all of it at each value."""

    name: str
    levels: tuple[Level, ...]  # in the config's order; a study with no variable has one
    seeds: tuple[int, ...]  # the repetitions
    draw: str  # as it was done: "published", "once" or "per-seed"
    coding: str  # "paper" or "natural"
    alpha: float
    compare_with_paper: bool
    notices: tuple[str, ...]  # what was left out or replaced, for the report's first lines
    # The first leads the report. QUALITY is always there, unless the study has no holdout.
    metrics: tuple[Metric, ...] = QUALITY
    control: str | None = None  # the method that the others are compared with
    digits: int | None = None  # decimals in the results table, if the config chose them
    variable: str | None = None  # its name
    chosen_metrics: tuple[str, ...] = ()  # the names of those that the config lists
    metric_code: dict[str, str] = field(default_factory=dict)  # a hash for each of the user's
    split: dict[str, Any] = field(default_factory=dict)  # the config's section of that name
    # The file's name, as "config", and its datasets, methods and seeds before any narrowing.
    listed: dict[str, Any] = field(default_factory=dict)
    artefact: dict[str, str] = field(default_factory=dict, repr=False)  # texts, by path

    @property
    def values(self) -> tuple[Value, ...]:
        return tuple(level.value for level in self.levels)

    @property
    def datasets(self) -> tuple[DatasetInfo, ...]:
        """Those of all levels, in the order and the state that they have in the fullest."""
        infos: dict[str, DatasetInfo] = {}
        for level in sorted(self.levels, key=lambda level: -len(level.datasets)):
            infos |= {info.name: info for info in level.datasets if info.name not in infos}
        return tuple(infos.values())

    @property
    def methods(self) -> tuple[MethodInfo, ...]:
        """As at the first value, like `time_limit`."""
        return self.levels[0].methods

    @property
    def time_limit(self) -> float | None:
        return self.levels[0].time_limit

    @property
    def has_holdout(self) -> bool:
        return any(info.has_holdout for info in self.datasets)

    @property
    def positives(self) -> dict[str, str | None]:
        return {info.name: info.positive for info in self.datasets}

    def score_name(self, metric: Metric) -> str:
        """In the store. That of a user's metric names its code, which configs may differ in."""
        code = self.metric_code.get(metric.name)
        return f"{metric.name} {code}" if code else metric.name


@dataclass(frozen=True)
class Results(Outline):
    """The study that was last run in a folder, as far as it got."""

    versions: dict[str, str] = field(default_factory=dict)
    planned: tuple[Run, ...] = ()  # by value, data set, method, repetition and fold

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each of `planned`: its place, its status, and `column_of` each metric."""
        places = ["dataset", "method", "seed", "fold", "value", "status", "machine"]
        table = pd.DataFrame(map(attrgetter(*places), self.planned), columns=places, dtype=object)
        scores = pd.DataFrame([run.scores for run in self.planned], dtype=float)
        names = dict.fromkeys(m.name for m in (*self.metrics, TRAIN_ACCURACY, *QUALITY))
        scores = scores.reindex(columns=list(names))
        # Every report has these, even where no config names them.
        for metric, name in {NODES: "nodes", HEIGHT: "height", SECONDS: "total_seconds"}.items():
            scores[metric.name] = np.array(list(map(attrgetter(name), self.planned)), dtype=float)
        times = scores.columns.intersection(["seconds", "cpu_seconds"])
        scores.loc[table.dataset.isin(_timed_apart(table)), times] = np.nan
        return table.join(scores.where(table.status == "done", axis=0).add_prefix(_SCORE))

    @property
    def timed_apart(self) -> list[str]:
        """The data sets whose runs come from several machines. The table has no times for them."""
        return _timed_apart(self.table)

    def having(self, status: Status) -> tuple[Run, ...]:
        return tuple(run for run in self.planned if run.status == status)

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return self.having("done")

    @property
    def failures(self) -> tuple[Run, ...]:
        return self.having("failed")

    @property
    def timeouts(self) -> tuple[Run, ...]:
        return self.having("timed out")

    def at(self, value: Value) -> "Results":
        """The study at one value, as one with no variable."""
        level = self.levels[self.values.index(value)]
        planned = tuple(run for run in self.planned if run.value == value)
        return replace(self, variable=None, levels=(level,), planned=planned)

    def only(self, datasets: Collection[str], methods: Collection[str]) -> "Results":
        """With the data sets and methods of these names, in this order."""

        def picked(infos: Sequence[Any], names: Collection[str]) -> tuple[Any, ...]:
            return tuple(info for name in names for info in infos if info.name == name)

        levels = tuple(
            replace(at, datasets=picked(at.datasets, datasets), methods=picked(at.methods, methods))
            for at in self.levels
        )
        planned = (run for run in self.planned if run.dataset in datasets and run.method in methods)
        return replace(self, levels=levels, planned=tuple(planned))


def _timed_apart(table: pd.DataFrame) -> list[str]:
    machines = table.groupby("dataset", sort=False).machine.nunique()
    return list(machines.index[machines > 1])


def column_of(metric: Metric) -> str:
    return _SCORE + metric.name

"""What a study found: the plain records that reports read."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Holdout:
    """The rows of one split on which every method is scored."""

    truth: tuple[str, ...]
    first_of_its_kind: tuple[bool, ...]  # false if an earlier holdout row has equal attributes
    learned_classes: frozenset[str]  # the classes in train and tune


@dataclass(frozen=True)
class Run:
    """One method on one data set with one seed."""

    dataset: str
    method: str
    seed: int
    holdout: Holdout
    predictions: tuple[str, ...]
    seconds: float  # learning, without the shared preparation and without compilation
    nodes: int | None  # these three are None for an estimator that has no tree
    leaves: int | None
    height: int | None
    importances: dict[str, float]  # by attribute; empty if the estimator gives none
    details: dict[str, Any]  # the learner's `details_`


@dataclass(frozen=True)
class Failure:
    dataset: str
    method: str
    seed: int
    message: str


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    rows: int
    attributes: int
    classes: int
    catalogued: bool  # false for a user's file, even one that bears a catalogued name


@dataclass(frozen=True)
class MethodInfo:
    name: str
    learner: str  # a name in the registry, or "module:Class"
    params: dict[str, Any]  # with the defaults filled in, for our own learners
    given_queries: bool  # its query sets come from a file: it enters no ranking or main table


@dataclass(frozen=True)
class Results:
    """The study that was last run in a folder, as far as it got."""

    name: str
    datasets: tuple[DatasetInfo, ...]
    methods: tuple[MethodInfo, ...]
    seeds: tuple[int, ...]
    shares: tuple[float, float, float]  # train, tune and holdout, in per cent
    draw: str  # as it was done: "published", "once" or "per-seed"
    coding: str  # "paper" or "natural"
    alpha: float
    compare_with_paper: bool
    notices: tuple[str, ...]  # what was left out or replaced, for the report's first lines
    versions: dict[str, str]
    runs: tuple[Run, ...]  # by data set, method and seed, in the order above
    failures: tuple[Failure, ...]

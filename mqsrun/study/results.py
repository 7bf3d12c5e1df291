"""What a study found: the plain records that reports read."""

import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from mqsrun.errors import InputError, unknown
from mqsrun.study.store import Store, reading
from mqsrun.trees.model_file import tree_from_json
from mqsrun.trees.tree import Tree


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


def load_results(folder: str | Path) -> Results:
    runs, failures = [], []
    versions: dict[str, set[str]] = defaultdict(set)
    with reading(Path(folder)) as store:
        outline, messages = _outline(store, folder), store.failures()
        holdout_of = cache(lambda split: _holdout(**store.record("splits", split)))
        for dataset, method, seed, key, split in store.planned_runs():
            if record := store.record("runs", key):
                for library, version in record.pop("versions").items():
                    versions[library].add(version)
                record["predictions"] = _labels(record["predictions"])
                runs.append(Run(dataset, method, seed, holdout_of(split), **record))
            elif key in messages:
                failures.append(Failure(dataset, method, seed, messages[key]))
    # Runs of one study may come from before and after an upgrade, or from unlike machines.
    listed = {library: ", ".join(sorted(found)) for library, found in versions.items()}
    return replace(outline, versions=listed, runs=tuple(runs), failures=tuple(failures))


def load_tree(folder: str | Path, dataset: str, method: str, seed: int) -> Tree:
    """The tree of one run. Names match in any letter case."""
    with reading(Path(folder)) as store:
        outline = _outline(store, folder)
        dataset = _spelled(dataset, [info.name for info in outline.datasets], "data set", folder)
        method = _spelled(method, [info.name for info in outline.methods], "method", folder)
        if seed not in outline.seeds:
            raise InputError(f"{folder}: no seed {seed}; the seeds are 0 to {outline.seeds[-1]}")
        key = next(run[3] for run in store.planned_runs() if (*run[:3],) == (dataset, method, seed))
        if tree := store.tree(key):
            return tree_from_json(tree)
        if store.record("runs", key):
            cause = "has no tree that mqsrun can show"
        else:
            failure = store.failures().get(key)
            cause = f"failed: {failure}" if failure else "has not been run yet"
    raise InputError(f"{folder}: {method} on {dataset} with seed {seed} {cause}")


def _outline(store: Store, folder: str | Path) -> Results:
    if (outline := store.outline()) is None:
        raise InputError(f"{folder}: no study was run here")
    return TypeAdapter(Results).validate_python(outline)


def _holdout(
    truth: list[str], first_of_its_kind: list[bool], learned_classes: list[str]
) -> Holdout:
    return Holdout(_labels(truth), tuple(first_of_its_kind), frozenset(learned_classes))


def _labels(labels: list[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, labels))  # one string for a class, not one for each row


def _spelled(name: str, known: list[str], kind: str, folder: str | Path) -> str:
    for spelling in known:
        if spelling.casefold() == name.casefold():
            return spelling
    raise InputError(f"{folder}: {unknown(kind, name, known)}")

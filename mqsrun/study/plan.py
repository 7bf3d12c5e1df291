"""From a config to the runs that it asks for, each with its key."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mqsrun.datasets.dataset import Dataset
from mqsrun.errors import InputError, InputWarning
from mqsrun.study.config import Config, MethodEntry
from mqsrun.study.data import Loaded, load_datasets, published_splits, splits_by_seed
from mqsrun.study.departures import departure_notices
from mqsrun.study.encoding import Table
from mqsrun.study.keys import key_of
from mqsrun.study.query_sets import QuerySets
from mqsrun.study.recipes import Recipe, make_recipe
from mqsrun.study.results import DatasetInfo, MethodInfo, Results
from mqsrun.study.sources import passing_imports
from mqsrun.study.tasks import Cell, PlannedSplit, Task

MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Plan:
    outline: Results  # all but what the runs will find
    runs: tuple[Task, ...]  # by data set, method and seed
    readings: tuple[str, ...]  # what was read from each of the user's own files


@passing_imports()
def make_plan(config: Config, *, strict: bool = False) -> Plan:
    """Load and check everything. What is not fetched is a warning, or with `strict` an error."""
    if (count := len(config.datasets) * len(config.methods) * config.seeds) > MAX_RUNS:
        raise config.error(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}", "seeds")
    notices: list[str] = []

    def notify(lack: str, remedy: str) -> None:
        if strict:
            raise InputError(lack)
        notices.append(f"{lack} and {remedy}.")

    datasets = load_datasets(config, notify)
    published = published_splits(config, datasets, notify)
    draw = "once" if config.split.draw == "published" and not published else config.split.draw
    methods = [
        (method, make_recipe(method, config.path.parent, config.coding))
        for method in _usable_methods(config, draw, notices)
    ]
    if config.compare_with_paper and draw == "published":
        notices += departure_notices(config, methods)
    runs: list[Task] = []
    for entry, dataset in datasets:
        splits = splits_by_seed(config, entry, dataset, published.get(entry.name))
        table = splits[0].table
        for method, recipe in methods:
            fitted = _with_queries(recipe, method, config, entry.name, table)
            runs += _runs(Cell(entry.name, method.name, table, fitted), splits)

    for notice in notices:
        warnings.warn(notice, InputWarning, stacklevel=1)
    readings = tuple(dataset.describe() for entry, dataset in datasets if entry.path)
    return Plan(_outline(config, datasets, methods, draw, notices), tuple(runs), readings)


def _outline(
    config: Config,
    datasets: Loaded,
    methods: list[tuple[MethodEntry, Recipe]],
    draw: str,
    notices: list[str],
) -> Results:
    return Results(
        name=config.name,
        datasets=tuple(_info(entry.name, dataset) for entry, dataset in datasets),
        methods=tuple(
            MethodInfo(method.name, recipe.learner, recipe.params, method.queries is not None)
            for method, recipe in methods
        ),
        seeds=tuple(range(config.seeds)),
        shares=config.split.shares,
        draw=draw,
        coding=config.coding,
        alpha=config.alpha,
        compare_with_paper=config.compare_with_paper,
        notices=tuple(notices),
        versions={},
        runs=(),
        failures=(),
    )


def _usable_methods(config: Config, draw: str, notices: list[str]) -> list[MethodEntry]:
    usable = []
    for entry in config.methods:
        if not entry.queries or draw == "published":
            usable.append(entry)
        else:
            notices.append(f"{entry.name} is left out: its query sets need the published split.")
    if not usable:
        raise InputError(" ".join(notices))
    return usable


def _info(name: str, dataset: Dataset) -> DatasetInfo:
    rows, attributes = dataset.X.shape
    return DatasetInfo(name, rows, attributes, dataset.y.nunique(), dataset.catalogued)


def _with_queries(
    recipe: Recipe, method: MethodEntry, config: Config, dataset: str, table: Table
) -> Recipe:
    if not method.queries:
        return recipe
    if "queries" not in recipe.params:
        raise method.error(f"{method.method} takes no query set", "queries")
    if config.coding != "paper":
        raise method.error("the file holds the paper's codes: set `coding: paper`", "queries")
    queries = QuerySets(config.path.parent / method.queries).of(dataset, table.X)
    return replace(recipe, params=recipe.params | {"queries": queries})


def _runs(cell: Cell, splits: list[PlannedSplit]) -> Iterator[Task]:
    method = key_of(**cell.recipe.identity())
    shared = _preparation(cell.recipe)
    for seed, split in enumerate(splits):
        needs = Task(key_of(split=split.key, **shared), cell, split) if shared else None
        yield Task(key_of(split=split.key, method=method, seed=seed), cell, split, seed, needs)


def _preparation(recipe: Recipe) -> dict[str, Any] | None:
    """All that the recipe's preparation depends on beside the rows; None if it has none."""
    estimator = recipe.build(0)
    step = estimator.preparation_key() if hasattr(estimator, "preparation_key") else None
    if step is None:
        return None
    code = None if recipe.is_ours else recipe.revision
    return {"preparation": step, "code": code, "encoding": recipe.encoding}

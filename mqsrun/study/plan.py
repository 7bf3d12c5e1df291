"""From a config to the runs that it asks for, each with its key."""

import hashlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mqsrun.datasets.catalogue import NotFetched, data_folder, lookup
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.split import Split, draw_split, published_split
from mqsrun.errors import InputError, InputWarning
from mqsrun.shipped import CONFIGS
from mqsrun.study.config import Config, DatasetEntry, MethodEntry
from mqsrun.study.encoding import Table
from mqsrun.study.keys import key_of, seed_of
from mqsrun.study.query_sets import QuerySets
from mqsrun.study.recipes import Recipe, make_recipe
from mqsrun.study.results import DatasetInfo, MethodInfo, Results
from mqsrun.study.tasks import Cell, PlannedSplit, Task

MOST_RUNS = 1_000_000

Notify = Callable[[str, str], None]  # what is lacking, and what is done about it


@dataclass(frozen=True)
class Plan:
    outline: Results  # all but what the runs will find
    runs: tuple[Task, ...]  # by data set, method and seed
    readings: dict[str, str]  # what was read from each of the user's own files


def make_plan(config: Config, *, strict: bool = False) -> Plan:
    """Load and check everything. What is not fetched is a warning, or with `strict` an error."""
    if (count := len(config.datasets) * len(config.methods) * config.seeds) > MOST_RUNS:
        raise config.error(f"that makes {count:,} runs; the limit is {MOST_RUNS:,}", "seeds")
    notices: list[str] = []

    def notify(lack: str, remedy: str) -> None:
        if strict:
            raise InputError(lack)
        notices.append(f"{remedy} {lack}")

    datasets = _load_datasets(config, notify)
    published = _published_splits(config, datasets, notify)
    draw = "once" if config.split.draw == "published" and not published else config.split.draw
    methods = _usable_methods(config, draw, notices)
    recipes = [make_recipe(entry, config.path.parent, config.coding) for entry in methods]

    runs: list[Task] = []
    for entry, dataset in datasets:
        table = _table(dataset, config.coding)
        splits = _splits(config, entry, dataset, table, published.get(entry.name))
        for method, recipe in zip(methods, recipes, strict=True):
            recipe = _with_queries(recipe, method, config, entry.name, table)
            runs += _runs(Cell(entry.name, method.name, table, recipe), splits)

    for notice in notices:
        warnings.warn(notice, InputWarning, stacklevel=2)
    outline = Results(
        name=config.name,
        datasets=tuple(_info(entry.name, dataset) for entry, dataset in datasets),
        methods=tuple(
            MethodInfo(method.name, recipe.learner, recipe.params, _is_given(method))
            for method, recipe in zip(methods, recipes, strict=True)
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
    readings = {entry.name: dataset.describe() for entry, dataset in datasets if entry.path}
    return Plan(outline, tuple(runs), readings)


def _load_datasets(config: Config, notify: Notify) -> list[tuple[DatasetEntry, Dataset]]:
    loaded, absent = [], []
    for entry in config.datasets:
        source = _find_file(entry, config) if entry.path else entry.name
        try:
            loaded.append((entry, load_dataset(source, entry.options, coding=config.coding)))
        except NotFetched:
            absent.append(entry.name)
        except InputError as error:
            raise entry.error(error) from error
    if absent:
        lack = f"Not downloaded: {', '.join(absent)}; run `{_fetch_command(config)}`."
        if not loaded:
            raise InputError(lack)
        notify(lack, f"The study leaves out {', '.join(absent)}.")
    return loaded


def _find_file(entry: DatasetEntry, config: Config) -> Path:
    """Beside the config. Nothing can be put beside a shipped one, so there, look elsewhere."""
    folders = [config.path.parent]
    if not entry.is_in_file or _is_shipped(config):
        folders = [Path(), data_folder()]
    path = Path(str(entry.path)).expanduser()
    for folder in folders:
        if (folder / path).is_file():
            return folder / path
    where = " or in ".join(str(folder.resolve()) for folder in folders)
    cause = f"no file {entry.path!r}" + ("" if path.is_absolute() else f"; put it in {where}")
    raise entry.error(cause, "path")


def _is_shipped(config: Config) -> bool:
    return config.path.resolve().parent == CONFIGS.resolve()


def _fetch_command(config: Config) -> str:
    return f"mqsrun fetch {config.path.stem if _is_shipped(config) else config.path}"


def _published_splits(
    config: Config, datasets: list[tuple[DatasetEntry, Dataset]], notify: Notify
) -> dict[str, Split]:
    """Those of all data sets, or none: a study never mixes published and drawn splits."""
    if config.split.draw != "published":
        return {}
    for entry in config.datasets:
        if entry.path or not lookup(entry.name).has_published_split:
            raise config.error(f"{entry.name!r} has no published split", "split", "draw")
    try:
        return {entry.name: published_split(dataset) for entry, dataset in datasets}
    except NotFetched:
        lack = f"The published split is not downloaded; run `{_fetch_command(config)}`."
        notify(lack, "A seeded split was drawn instead of the authors'.")
        return {}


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


def _is_given(method: MethodEntry) -> bool:
    return method.queries is not None


def _table(dataset: Dataset, coding: str) -> Table:
    key = key_of(data=dataset.digest, coding=coding)
    return Table(key, dataset.X, dataset.y.to_numpy(dtype=object), coding == "paper")


def _info(name: str, dataset: Dataset) -> DatasetInfo:
    rows, attributes = dataset.X.shape
    return DatasetInfo(name, rows, attributes, dataset.y.nunique(), dataset.catalogued)


def _splits(
    config: Config, entry: DatasetEntry, dataset: Dataset, table: Table, published: Split | None
) -> list[PlannedSplit]:
    """The split of each seed."""
    if published:
        return [_planned(table, lambda: published)] * config.seeds
    settings = config.split

    def drawn(number: int) -> PlannedSplit:
        seed = seed_of(use="split", series=settings.seed, number=number)
        rows = partial(draw_split, dataset.y, settings.shares, seed, settings.stratify)
        return _planned(table, rows)

    try:
        if settings.draw == "per-seed":
            return [drawn(number) for number in range(config.seeds)]
        return [drawn(0)] * config.seeds
    except InputError as error:
        raise entry.error(f"{entry.name}: {error}") from error


def _planned(table: Table, rows: Callable[[], Split]) -> PlannedSplit:
    split = rows()
    parts = (np.asarray(part, "<i8").tobytes() for part in (split.train, split.tune, split.holdout))
    key = key_of(table=table.key, rows=[hashlib.sha256(part).hexdigest() for part in parts])
    return PlannedSplit(key, table, rows)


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

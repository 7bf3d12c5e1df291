"""A study's data sets: finding them, loading them and splitting them."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.catalogue import NotFetched, data_folder, lookup
from mqsrun.datasets.split import Split, draw_split, published_split
from mqsrun.errors import InputError
from mqsrun.shipped import CONFIGS
from mqsrun.study.config import Config, DatasetEntry
from mqsrun.study.encoding import Table
from mqsrun.study.keys import key_of, seed_of
from mqsrun.study.tasks import PlannedSplit

Loaded = list[tuple[DatasetEntry, Dataset]]
Notify = Callable[[str, str], None]  # what is lacking, and what is done about it


def load_datasets(config: Config, notify: Notify) -> Loaded:
    loaded, absent = [], []
    for entry in config.datasets:
        source = _find_file(entry, config) if entry.path else entry.name
        if isinstance(source, str) and Path(source).is_file():
            raise entry.error(f"the file {Path(source).resolve()} hides the data set; rename it")
        try:
            loaded.append((entry, load_dataset(source, entry.options, coding=config.coding)))
        except NotFetched:
            absent.append(entry)
        except InputError as error:
            raise entry.error(error) from error
    if absent:
        names = ", ".join(entry.name for entry in absent)
        verb = "is" if len(absent) == 1 else "are"
        commands = dict.fromkeys(
            _fetch_command(config) if entry.is_in_file else f"mqsrun fetch {entry.name}"
            for entry in absent
        )
        lack = f"{names} {verb} not downloaded (run `{'; '.join(commands)}`)"
        if not loaded:
            raise InputError(lack)
        notify(lack, f"{verb} left out")
    return loaded


def published_splits(config: Config, datasets: Loaded, notify: Notify) -> dict[str, Split]:
    """Those of all data sets, or none: a study never mixes published and drawn splits."""
    if config.split.draw != "published":
        return {}
    for entry in config.datasets:
        if entry.path or not lookup(entry.name).has_published_split:
            raise config.error(f"{entry.name!r} has no published split", "split", "draw")
    try:
        return {entry.name: published_split(dataset) for entry, dataset in datasets}
    except NotFetched:
        lack = f"The published split is not downloaded (run `{_fetch_command(config)}`)"
        notify(lack, "a seeded split is drawn in its place")
        return {}


def splits_by_seed(
    config: Config, entry: DatasetEntry, dataset: Dataset, published: Split | None
) -> list[PlannedSplit]:
    key = key_of(data=dataset.digest, coding=config.coding)
    table = Table(key, dataset.X, dataset.y.to_numpy(dtype=object), config.coding == "paper")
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

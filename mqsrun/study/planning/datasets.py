"""A study's data sets: finding and loading each, and the splits that all methods get."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.cache import File, NotFetched, data_folder
from mqsrun.errors import InputError, unknown
from mqsrun.evaluation.splitters import Groups, PredefinedFolds, Split, Splitter
from mqsrun.grouping import group_rows
from mqsrun.shipped import CONFIGS
from mqsrun.study.config.schema import MAX_FOLDS, Config, DatasetEntry
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.planning.tasks import PlannedSplit, key_of, seed_of


@dataclass
class Notices:
    """What a study leaves out or replaces. It is said in a warning and in the report."""

    strict: bool = False
    sentences: list[str] = field(default_factory=list)

    def add(self, sentence: str) -> None:
        self.sentences.append(sentence)

    def not_downloaded(self, what: str, remedy: str) -> None:
        """Something is not downloaded. A strict study stops here."""
        if self.strict:
            raise InputError(what)
        self.add(f"{what} and {remedy}.")


@dataclass(frozen=True)
class PlannedDataset:
    entry: DatasetEntry
    dataset: Dataset
    splitter: Splitter
    is_redrawn: bool  # whether each repetition has new splits
    groups: Groups = None
    copied_rows: int = 0  # of a holdout file

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.dataset.y.unique())


def load_datasets(config: Config, notices: Notices) -> list[PlannedDataset]:
    loaded, absent = [], []
    for entry in config.datasets:
        progress.update(f"Reading {entry.name}")
        try:
            loaded.append(_load(entry, config))
        except NotFetched:
            absent.append(entry)
    if absent:
        names = ", ".join(entry.name for entry in absent)
        verb = "is" if len(absent) == 1 else "are"
        commands = dict.fromkeys(
            fetch_command(config) if entry.is_in_file else f"mqsrun fetch {entry.name}"
            for entry in absent
        )
        lack = f"{names} {verb} not downloaded (run `{'; '.join(commands)}`)"
        if not loaded:
            raise InputError(lack)
        notices.not_downloaded(lack, f"{verb} left out")
    for planned in loaded:
        if copied := planned.copied_rows:
            held = planned.dataset.holdout_rows
            notices.add(
                f"In {planned.entry.name}, {copied:,} of the {held:,} holdout rows "
                f"({100 * copied / held:.3g}%) equal a learning row, which is more than chance "
                f"explains. The scores may be too high; check {planned.entry.holdout}."
            )
    return loaded


def fetch_command(config: Config) -> str:
    return f"mqsrun fetch {config.path.stem if _is_shipped(config) else config.path}"


def _load(entry: DatasetEntry, config: Config) -> PlannedDataset:
    source = _source(entry, config)
    holdout = _find_file(entry, "holdout", config) if entry.holdout else None
    try:
        planned = _read(entry, source, holdout, config)
    except NotFetched:
        raise
    except InputError as error:
        raise entry.error(error) from error
    if entry.positive and entry.positive not in planned.classes:
        raise entry.error(unknown("class", entry.positive, planned.classes), "positive")
    return planned


def _source(entry: DatasetEntry, config: Config) -> str | Path:
    """A file's path, or a data set's name."""
    download = entry.download
    if download is None:
        return _find_file(entry, "path", config)
    if isinstance(download, File):
        return download.verified(f"the data set {entry.name}", fetch_command(config))
    if Path(download).is_file():
        raise entry.error(f"the file {Path(download).resolve()} hides the data set; rename it")
    entry.check_pin()
    return download


def _read(
    entry: DatasetEntry, source: str | Path, holdout: Path | None, config: Config
) -> PlannedDataset:
    aside = tuple(name for name in (entry.groups, entry.folds) if name)
    dataset = load_dataset(
        source, entry.options, coding=config.coding, aside=aside, holdout=holdout
    )
    if entry.url:
        credit = entry.credit or f"Downloaded from {_public_part(entry.url)}"
        dataset = replace(dataset, name=entry.name, credit=credit)
    elif entry.credit:
        dataset = replace(dataset, credit=entry.credit)
    groups = dataset.aside[entry.groups] if entry.groups else None
    if given := _given_splitter(entry, dataset):
        return PlannedDataset(entry, dataset, given, False, groups, _copied_rows(dataset))
    is_redrawn = config.split.draw == "per-seed"
    return PlannedDataset(entry, dataset, config.split.splitter, is_redrawn, groups)


def _public_part(url: str) -> str:
    """A password or a query's token must not reach a report."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"


def _find_file(entry: DatasetEntry, key: str, config: Config) -> Path:
    """Look beside the user's config. If there is none, look here and in the data folder."""
    folders = [config.path.parent]
    if not entry.is_in_file or _is_shipped(config):
        folders = [Path(), data_folder()]
    given = getattr(entry, key)
    path = Path(given).expanduser()
    for folder in folders:
        if (folder / path).is_file():
            return folder / path
    where = " or in ".join(str(folder.resolve()) for folder in folders)
    cause = f"no file {given!r}" + ("" if path.is_absolute() else f"; put it in {where}")
    raise entry.error(cause, key)


def _is_shipped(config: Config) -> bool:
    return config.path.resolve().parent == CONFIGS.resolve()


_CHANCE = 0.001  # the level of the test for copied holdout rows


def _given_splitter(entry: DatasetEntry, dataset: Dataset) -> PredefinedFolds | None:
    if entry.folds:
        fold_of = _numbered(entry.folds, dataset.aside[entry.folds])
        return PredefinedFolds(fold_of, f"the folds given in the column {entry.folds!r}")
    if entry.holdout:
        held = dataset.holdout_rows
        fold_of = np.repeat([-1, 0], [len(dataset.y) - held, held])
        return PredefinedFolds(fold_of, f"the holdout file {Path(entry.holdout).name}")
    return None


def _copied_rows(dataset: Dataset) -> int:
    """How many rows of a holdout file equal a learning row; 0 if chance can explain them.

    By chance, a holdout row has an equal among the learning rows about as often as one of those
    has. Fisher's exact test compares the two shares.
    """
    if not (held := dataset.holdout_rows):
        return 0
    columns = [*(column.values for _, column in dataset.X.items()), dataset.y.to_numpy()]
    kinds = group_rows(columns, len(dataset.y))
    learning, holdout = kinds[:-held], kinds[-held:]
    counts = np.bincount(learning, minlength=len(kinds))
    copied, repeated = int((counts[holdout] > 0).sum()), int((counts[learning] > 1).sum())
    # The test cannot see a copy of all learning rows if those repeat among themselves.
    if not copied or np.array_equal(np.sort(learning), np.sort(holdout)):
        return copied
    from scipy.stats import hypergeom  # slow to import

    p = hypergeom.sf(copied - 1, len(kinds), copied + repeated, held)
    return copied if p < _CHANCE else 0


def _numbered(column: str, labels: np.ndarray) -> np.ndarray:
    """The folds from 0, in the order of their numbers or names.

    As in scikit-learn's PredefinedSplit, the rows of fold -1 are always learned from.
    """
    numbers = pd.to_numeric(labels, errors="coerce")
    if np.any(numbers % 1 > 0):
        raise InputError(f"the column {column!r} has fractions, so it cannot number the folds")
    is_held = numbers != -1
    keys = labels if np.isnan(numbers).any() else numbers
    names, numbered = np.unique(keys[is_held], return_inverse=True)
    if not 2 <= len(names) + (not is_held.all()) <= MAX_FOLDS:
        raise InputError(f"the column {column!r} must name from 2 to {MAX_FOLDS:,} folds")
    fold_of = np.full(len(labels), -1)
    fold_of[is_held] = numbered
    return fold_of


def plan_splits(
    planned: PlannedDataset, data: StudyData, config: Config
) -> list[list[PlannedSplit]]:
    """For each repetition, a split for each fold."""

    def repetition(number: int) -> list[PlannedSplit]:
        seed = seed_of(use="split", series=config.split.seed, number=number)
        rows = partial(_rows, planned.splitter, data, seed)
        return [
            PlannedSplit(_key(data, split), fold, bool(split.tune.size), partial(rows, fold))
            for fold, split in enumerate(_draw(planned.splitter, data, seed))
        ]

    try:
        if planned.is_redrawn:
            return [repetition(number) for number in range(config.seeds)]
        return [repetition(0)] * config.seeds
    except InputError as error:
        raise planned.entry.error(f"{planned.entry.name}: {error}") from error


def study_data(planned: PlannedDataset, config: Config) -> StudyData:
    dataset, groups = planned.dataset, planned.groups
    parts: dict[str, Any] = {"data": dataset.digest, "coding": config.coding}
    if groups is not None:
        parts["groups"] = _digest(pd.factorize(groups)[0])
    declared = dataset.declared_levels
    if config.has_fixed_codes:
        declared = frozenset(dataset.X.columns)
    elif declared:
        parts["declared"] = sorted(declared)
    return StudyData(key_of(**parts), dataset.X, dataset.y.to_numpy(dtype=object), declared, groups)


def _rows(splitter: Splitter, data: StudyData, seed: int, fold: int) -> Split:
    return _draw(splitter, data, seed)[fold]


@lru_cache(maxsize=2)  # the folds of a repetition are asked for one after another
def _draw(splitter: Splitter, data: StudyData, seed: int) -> list[Split]:
    return splitter.split(data.y, data.groups, seed)


def _key(data: StudyData, split: Split) -> str:
    return key_of(table=data.key, rows=list(map(_digest, (split.train, split.tune, split.holdout))))


def _digest(numbers: np.ndarray) -> str:
    return hashlib.sha256(np.asarray(numbers, "<i8").tobytes()).hexdigest()

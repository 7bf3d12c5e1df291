"""The splits that all methods get, each with its key."""

import hashlib
from copy import copy
from functools import cache, lru_cache, partial

import numpy as np
import pandas as pd

from mqsrun.datasets.dataset import Dataset
from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import FewerRows, Split, Splitter
from mqsrun.study.config.schema import Config
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.planning.datasets import PlannedDataset
from mqsrun.study.planning.tasks import PlannedSplit, key_of
from mqsrun.study.seeds import seed_of

_MAX_KEPT_ROWS = 500_000  # in all splits of a data set; more are drawn again when they are needed


def plan_splits(
    planned: PlannedDataset, config: Config
) -> tuple[list[StudyData], list[list[PlannedSplit]]]:
    """The data set's tables, and for each repetition a split for each fold."""
    datasets = planned.generated.tables if planned.generated else [planned.dataset]
    tables = [_study_data(dataset, planned, config) for dataset in datasets]
    splitter = splitter_of(planned, config)

    @cache
    def folds(data: StudyData, number: int) -> list[PlannedSplit]:
        seed = seed_of(use="split", series=config.split.seed, number=number)
        rows = partial(_rows, splitter, data, seed)
        is_kept = len(data.y) * splitter.folds * config.seeds <= _MAX_KEPT_ROWS
        return [
            PlannedSplit(
                _key(data, split),
                data.key,
                fold,
                has_tune=bool(split.tune.size),
                rows=partial(copy, split) if is_kept else partial(rows, fold),
            )
            for fold, split in enumerate(_draw(splitter, data, seed))
        ]

    try:
        return tables, [
            folds(tables[number if planned.generated else 0], number if planned.is_redrawn else 0)
            for number in range(config.seeds)
        ]
    except InputError as error:
        raise planned.entry.error(f"{planned.entry.name}: {error}") from error


def splitter_of(planned: PlannedDataset, config: Config) -> Splitter:
    if max_rows := config.split.max_rows:
        return FewerRows(planned.splitter, max_rows, config.split.stratify)
    return planned.splitter


def _study_data(dataset: Dataset, planned: PlannedDataset, config: Config) -> StudyData:
    groups = planned.groups
    declared = frozenset(dataset.X.columns) if config.coding == "paper" else dataset.declared_levels
    key = key_of(
        data=dataset.digest,
        coding=config.coding,
        groups=None if groups is None else _digest(pd.factorize(groups)[0]),
        declared=sorted(declared),
    )
    readings = dataset.schema if config.coding == "natural" else {}
    return StudyData(key, dataset.X, dataset.y.to_numpy(dtype=object), declared, groups, readings)


def _rows(splitter: Splitter, data: StudyData, seed: int, fold: int) -> Split:
    return _draw(splitter, data, seed)[fold]


@lru_cache(maxsize=2)  # the folds of a repetition are asked for one after another
def _draw(splitter: Splitter, data: StudyData, seed: int) -> list[Split]:
    return splitter.split(data.class_codes, data.groups, seed)


def _key(data: StudyData, split: Split) -> str:
    return key_of(table=data.key, rows=list(map(_digest, (split.train, split.tune, split.holdout))))


def _digest(numbers: np.ndarray) -> str:
    return hashlib.sha256(np.asarray(numbers, "<i8").tobytes()).hexdigest()

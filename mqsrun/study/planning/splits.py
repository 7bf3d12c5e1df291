"""The splits that all methods get, each with its key."""

import hashlib
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import Split, Splitter
from mqsrun.study.config.schema import Config
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.planning.datasets import PlannedDataset
from mqsrun.study.planning.tasks import PlannedSplit, key_of, seed_of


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

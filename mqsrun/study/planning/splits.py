"""The splits that all methods get: drawn, or given by a column of folds or a holdout file."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from mqsrun.datasets.dataset import Dataset
from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import PredefinedFolds, Split, Splitter
from mqsrun.grouping import group_rows
from mqsrun.study.config import Config
from mqsrun.study.config.schema import MAX_FOLDS, DatasetEntry
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.planning.tasks import PlannedSplit, key_of
from mqsrun.study.seeds import seed_of

_MAX_KEPT_ROWS = 500_000  # in all splits of a data set; more are drawn again when they are needed
_CHANCE = 0.001  # the level of the test for copied holdout rows


def study_data(dataset: Dataset, entry: DatasetEntry, coding: str) -> StudyData:
    groups = dataset.aside[entry.groups] if entry.groups else None
    # With the paper's coding, a category keeps the code that it has in the whole file.
    declared = frozenset(dataset.X.columns) if coding == "paper" else dataset.declared_levels
    key = key_of(
        data=dataset.digest,
        coding=coding,
        groups=None if groups is None else _digest(pd.factorize(groups)[0]),
        declared=sorted(declared),
    )
    readings = dataset.schema if coding == "natural" else {}
    return StudyData(key, dataset.X, dataset.y.to_numpy(dtype=object), declared, groups, readings)


def plan_splits(
    tables: Sequence[StudyData], splitter: Splitter, is_redrawn: bool, config: Config
) -> list[list[PlannedSplit]]:
    """For each repetition, a split for each fold. There is one table for all, or one for each."""
    size = len(tables[0].y) * splitter.folds * config.seeds
    draw = partial(cache(_draw) if size <= _MAX_KEPT_ROWS else _draw, splitter, config.split.seed)

    def rows(data: StudyData, number: int, fold: int) -> Split:
        return draw(data, number)[fold]

    @cache
    def folds(data: StudyData, number: int) -> list[PlannedSplit]:
        find = partial(rows, data, number)
        return [
            PlannedSplit(_key(data, one), data.key, fold, len(one.tune) > 0, partial(find, fold))
            for fold, one in enumerate(draw(data, number))
        ]

    return [folds(tables[n % len(tables)], n if is_redrawn else 0) for n in range(config.seeds)]


@lru_cache(maxsize=2)  # the folds of a repetition are asked for one after another
def _draw(splitter: Splitter, series: int, data: StudyData, number: int) -> list[Split]:
    seed = seed_of(use="split", series=series, number=number)
    return splitter.split(data.class_codes, data.groups, seed)


def _key(data: StudyData, split: Split) -> str:
    return key_of(table=data.key, rows=list(map(_digest, (split.train, split.tune, split.holdout))))


def _digest(numbers: np.ndarray) -> str:
    return hashlib.sha256(np.asarray(numbers, "<i8").tobytes()).hexdigest()


def given_splitter(entry: DatasetEntry, dataset: Dataset) -> PredefinedFolds | None:
    if entry.folds:
        fold_of = _numbered(entry.folds, dataset.aside[entry.folds])
        return PredefinedFolds(fold_of, f"the folds given in the column {entry.folds!r}")
    if entry.holdout:
        held = dataset.holdout_rows
        fold_of = np.repeat([-1, 0], [len(dataset.y) - held, held])
        return PredefinedFolds(fold_of, f"the holdout file {Path(entry.holdout).name}")
    return None


def copied_rows(dataset: Dataset) -> int:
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

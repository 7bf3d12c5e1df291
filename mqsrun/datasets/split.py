"""Dividing a data set's rows into train, tune and holdout."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.catalogue import lookup
from mqsrun.errors import InputError
from mqsrun.phrases import counted


@dataclass(frozen=True, eq=False)
class Split:
    """The row numbers of each part."""

    train: np.ndarray
    tune: np.ndarray
    holdout: np.ndarray


def draw_split(
    y: ArrayLike, shares: tuple[float, float, float], seed: int, stratify: bool = False
) -> Split:
    """Deal the rows at random, in the proportions of `shares`; the tune share may be 0."""
    labels = np.asarray(y)
    train, tune = _sizes(len(labels), shares)
    rng = np.random.default_rng(seed)
    order = _spread_evenly(labels, rng) if stratify else rng.permutation(len(labels))
    return Split(*map(rng.permutation, np.split(order, [train, train + tune])))


def _sizes(rows: int, shares: tuple[float, float, float]) -> tuple[int, int]:
    """Rows for train and for tune. The holdout is rounded up, as in the published split."""
    wording = "/".join(f"{share:g}" for share in shares)
    if not (all(0 <= share < math.inf for share in shares) and shares[0] and shares[2]):
        raise InputError(f"cannot split {wording}: only tune may be 0, and no share negative")
    train, tune, holdout = (Fraction(str(share)) for share in shares)  # 0.1 * 30 is above 3
    rest = rows - math.ceil(rows * holdout / (train + tune + holdout))
    train_rows = round(rest * train / (train + tune))
    if not train_rows or (tune and train_rows == rest):
        empty = "tune" if train_rows else "train"
        raise InputError(
            f"too few rows to split {wording}: {counted(rows, 'row')} would leave {empty} empty"
        )
    return train_rows, rest - train_rows


def _spread_evenly(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order of the rows in which every stretch has each class in about its proportion.

    One row of each class comes first, so that train has even a class of one row.
    """
    shuffled = rng.permutation(len(labels))
    classes = pd.Series(pd.factorize(labels[shuffled])[0])
    rank, sizes = classes.groupby(classes).cumcount().to_numpy(), np.bincount(classes)
    position = (rank + rng.random(len(sizes))[classes]) / sizes[classes]
    return shuffled[np.argsort(position - (rank == 0), kind="stable")]


def published_split(dataset: Dataset) -> Split:
    """The split that the paper's authors used, each part in the order of their files."""
    if not dataset.catalogued or not (entry := lookup(dataset.name)).has_published_split:
        raise InputError(f"{dataset.name} has no published split")
    files = [
        file.read(f"the published split of {entry.name}", "mqsrun fetch") for file in entry.split
    ]
    whole = load_dataset(entry.name, coding="paper")
    if len(whole.y) != len(dataset.y):
        raise InputError(f"{entry.name}: the published split needs every row to have a class")
    # Their files hold codes, not row numbers. Rows with equal codes are equal, so any will do.
    unused: defaultdict[tuple[int, ...], deque[int]] = defaultdict(deque)
    for row, codes in enumerate(_codes(whole).tolist()):
        unused[tuple(codes)].append(row)
    parts = ([tuple(map(int, line.split(b","))) for line in file.split()] for file in files)
    return Split(*(np.array([unused[codes].popleft() for codes in part]) for part in parts))


def _codes(dataset: Dataset) -> np.ndarray:
    columns = [*(cells for _, cells in dataset.X.items()), dataset.y.astype("category")]
    return np.column_stack([cells.cat.codes for cells in columns])

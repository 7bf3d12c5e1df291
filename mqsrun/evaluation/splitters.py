"""Splitters. A splitter divides a table's rows for one repetition, into one split or several.

Where rows belong to groups, no group is ever in two parts of a split.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng

from mqsrun.errors import InputError
from mqsrun.phrases import counted
from mqsrun.trees.sample import TRAIN_AND_TUNE

Groups = np.ndarray | None  # each row's group


@dataclass(frozen=True, eq=False)
class Split:
    """The row numbers of each part. A learner learns from train and tune."""

    train: np.ndarray
    tune: np.ndarray
    holdout: np.ndarray

    @property
    def learning(self) -> np.ndarray:
        return np.concatenate([self.train, self.tune])


class Splitter(Hashable, Protocol):
    @property
    def folds(self) -> int: ...

    def split(self, y: np.ndarray, groups: Groups, seed: int) -> list[Split]:
        """A split for each fold. `y` has the classes, as names or as numbers."""

    def describe(self) -> str:
        """A phrase for the report, such as "10-fold cross-validation"."""


@dataclass(frozen=True)
class ShuffleSplit:
    """One random split, in the proportions of `shares`. Those of tune and holdout may be 0."""

    shares: tuple[float, float, float]
    stratify: bool = False
    folds = 1

    def split(self, y: np.ndarray, groups: Groups, seed: int) -> list[Split]:
        rng = default_rng(seed)
        train, tune = self._sizes(len(y))
        if groups is None:
            order = _spread_evenly(y, rng) if self.stratify else rng.permutation(len(y))
            return [Split(*map(rng.permutation, np.split(order, [train, train + tune])))]
        shares = [share for share in self.shares if share]
        part_of = _deal_groups(y, groups, shares, self.stratify, rng)
        parts = [rng.permutation(np.flatnonzero(part_of == part)) for part in range(len(shares))]
        if not self.shares[2]:
            parts.append(parts[0][:0])
        # A user's learner that drew its own tune rows could cut through groups.
        return [Split(*parts) if tune else _with_tune(parts[0], parts[1], y, groups, rng)]

    def describe(self) -> str:
        if not any(self.shares[1:]):
            return "all rows for learning, with no holdout"
        parts = zip(self.shares, ("train", "tune", "holdout"), strict=True)
        shares = ", ".join(f"{share:.3g}% {name}" for share, name in parts if share)
        return f"a {'stratified ' if self.stratify else ''}random split ({shares})"

    def _sizes(self, rows: int) -> tuple[int, int]:
        """Rows for train and for tune. The holdout is rounded up."""
        train, tune, holdout = (Fraction(str(share)) for share in self.shares)  # 0.1 * 30 is over 3
        rest = rows - math.ceil(rows * holdout / (train + tune + holdout))
        train_rows = round(rest * train / (train + tune))
        if not train_rows or (tune and train_rows == rest):
            shares = "/".join(f"{share:g}" for share in self.shares)
            empty = "tune" if train_rows else "train"
            raise InputError(
                f"too few rows to split {shares}: {counted(rows, 'row')} would leave {empty} empty"
            )
        return train_rows, rest - train_rows


@dataclass(frozen=True)
class KFold:
    """Cross-validation: every row is in the holdout of exactly one fold."""

    folds: int
    stratify: bool = False

    def split(self, y: np.ndarray, groups: Groups, seed: int) -> list[Split]:
        rng = default_rng(seed)
        if groups is not None:
            fold_of = _deal_groups(y, groups, [1] * self.folds, self.stratify, rng)
            return _folds(fold_of, y, groups, rng)
        if len(y) < self.folds:
            raise InputError(f"{counted(len(y), 'row')} cannot be split into {self.folds} folds")
        # Deal the rows like cards. If they are sorted by class, each class is dealt evenly.
        # scikit-learn's splitters would refuse a table whose classes have fewer rows than folds.
        order = rng.permutation(len(y))
        if self.stratify:
            order = order[np.argsort(pd.factorize(y[order])[0], kind="stable")]
        return _folds(order.argsort() % self.folds, y, groups, rng)

    def describe(self) -> str:
        return f"{'stratified ' if self.stratify else ''}{self.folds}-fold cross-validation"


@dataclass(frozen=True, eq=False)
class LaterRows:
    """Forward validation: each fold learns from the past, and is tested on the rows that follow.

    Rows of one time stay together, so there may be fewer folds than were asked for. A row without
    a time is in no fold. With groups, a fold is tested only on those that it did not learn from.
    """

    folds: int
    times: np.ndarray

    def split(self, y: np.ndarray, groups: Groups, seed: int) -> list[Split]:
        rng, splits = default_rng(seed), []
        block_of = self._blocks()
        for block in range(1, block_of.max() + 1):
            learning = np.flatnonzero((block_of >= 0) & (block_of < block))
            holdout = np.flatnonzero(block_of == block)
            if groups is not None:
                holdout = holdout[~pd.Index(groups[holdout]).isin(groups[learning])]
            if holdout.size:
                splits.append(_with_tune(learning, holdout, y, groups, rng))
        if not splits:
            raise InputError(
                "the rows cannot be tested on later ones: they all have the same time"
                if block_of.max() < 1
                else "no group begins after the first rows, so none is both new and later; "
                "split by the groups or by the time, and not by both"
            )
        return splits

    def describe(self) -> str:
        return "cross-validation on later rows"

    def _blocks(self) -> np.ndarray:
        """Each row's stretch of time, from 0; -1 if it has no time. They have about equal rows."""
        ranks = pd.factorize(self.times, sort=True)[0]
        sizes = np.bincount(ranks[ranks >= 0])
        middles = (sizes.cumsum() - sizes / 2) * (self.folds + 1) // max(sizes.sum(), 1)
        return np.append(np.unique(middles, return_inverse=True)[1], -1)[ranks]


@dataclass(frozen=True, eq=False)
class PredefinedFolds:
    """Folds that the user gives, numbered from 0. A row of fold -1 is in no holdout."""

    fold_of: np.ndarray
    description: str

    @property
    def folds(self) -> int:
        return int(self.fold_of.max()) + 1

    def split(self, y: np.ndarray, groups: Groups, seed: int) -> list[Split]:
        if groups is not None:
            folds_of_group = pd.Series(self.fold_of).groupby(groups).nunique()
            if len(cut := folds_of_group.index[folds_of_group > 1]):
                raise InputError(f"the group {cut[0]!r} is on both sides of {self.description}")
        return _folds(self.fold_of, y, groups, default_rng(seed))

    def describe(self) -> str:
        return self.description


@dataclass(frozen=True)
class PredefinedSplit:
    """One split whose three parts are given."""

    given: Split
    description: str
    folds = 1

    def split(self, y: np.ndarray, groups: Groups, seed: int) -> list[Split]:
        return [self.given]

    def describe(self) -> str:
        return self.description


@dataclass(frozen=True)
class FewerRows:
    """Another splitter's splits, each with at most so many learning rows and its whole holdout.

    The rows that one limit keeps are among those that a higher one keeps, in the same part.
    """

    splitter: Splitter
    max_rows: int
    stratify: bool = False

    @property
    def folds(self) -> int:
        return self.splitter.folds

    def split(self, y: np.ndarray, groups: Groups, seed: int) -> list[Split]:
        splits = enumerate(self.splitter.split(y, groups, seed), start=1)
        return [self._reduced(split, y, groups, default_rng([seed, n])) for n, split in splits]

    def describe(self) -> str:
        return f"{self.splitter.describe()}, learning from at most {self.max_rows:,} rows"

    def _reduced(self, split: Split, y: np.ndarray, groups: Groups, rng: Generator) -> Split:
        rows = split.learning
        if len(rows) <= self.max_rows:
            return split
        is_tune = np.arange(len(rows)) >= len(split.train)
        # A unit is a group, or else a row. Its first row stands for it.
        unit_of = np.arange(len(rows)) if groups is None else pd.factorize(groups[rows])[0]
        _, first, sizes = np.unique(unit_of, return_index=True, return_counts=True)
        order = _spread_evenly(is_tune[first], rng)
        if self.stratify:  # the classes take turns, and each keeps its own order
            classes = pd.factorize(y[rows[first]])[0]
            turns = np.argsort(classes[_spread_evenly(classes, rng)], kind="stable")
            order[turns] = order[np.argsort(classes[order], kind="stable")]
        if groups is not None and sizes.max() > self.max_rows:
            raise InputError(
                f"max_rows is {self.max_rows:,}, but a group has {sizes.max():,} rows, and no "
                "group is cut"
            )
        is_kept = np.isin(unit_of, order[np.cumsum(sizes[order]) <= self.max_rows])
        train, tune = rows[is_kept & ~is_tune], rows[is_kept & is_tune]
        if not train.size:
            train, tune = tune, train
        return Split(train, tune, split.holdout)


def _folds(fold_of: np.ndarray, y: np.ndarray, groups: Groups, rng: Generator) -> list[Split]:
    rows, masks = np.arange(len(y)), (fold_of == fold for fold in range(fold_of.max() + 1))
    return [_with_tune(rows[~is_held], rows[is_held], y, groups, rng) for is_held in masks]


def _with_tune(
    learning: np.ndarray, holdout: np.ndarray, y: np.ndarray, groups: Groups, rng: Generator
) -> Split:
    """Draw a stratified tune part from the learning rows, for the learners that need one."""
    if groups is None:
        order = learning[_spread_evenly(y[learning], rng)]
        tune_rows = len(order) * TRAIN_AND_TUNE[1] // sum(TRAIN_AND_TUNE)
        train_rows = max(len(order) - tune_rows, len(pd.unique(y[learning])))
        train, tune = np.split(order, [train_rows])
    elif len(set(groups[learning])) == 1:
        train, tune = learning, learning[:0]
    else:
        part_of = _deal_groups(y[learning], groups[learning], TRAIN_AND_TUNE, True, rng)
        train, tune = learning[part_of == 0], learning[part_of == 1]
    return Split(rng.permutation(train), rng.permutation(tune), holdout)


def _spread_evenly(y: np.ndarray, rng: Generator) -> np.ndarray:
    """An order of the rows in which every stretch has each class in about its proportion.

    One row of each class comes first, so that train has even a class of one row.
    """
    shuffled = rng.permutation(len(y))
    classes = pd.factorize(y[shuffled])[0]
    sizes = np.bincount(classes)
    place = np.argsort(np.argsort(classes, kind="stable"))  # if the rows were sorted by class
    rank = place - (sizes.cumsum() - sizes)[classes]
    position = (rank + rng.random(len(sizes))[classes]) / sizes[classes]
    return shuffled[np.argsort(position - (rank == 0), kind="stable")]


def _deal_groups(
    y: np.ndarray, groups: np.ndarray, shares: Sequence[float], stratify: bool, rng: Generator
) -> np.ndarray:
    """Each row's part. One group after another joins the part that is least full.

    With `stratify`, that is the part with the smallest share of the group's own classes.
    """
    group_of, names = pd.factorize(groups)
    if len(names) < len(shares):
        found = counted(len(names), "group")
        raise InputError(f"too few groups: {found} cannot fill {len(shares)} parts")
    class_of = pd.factorize(y)[0] if stratify else np.zeros(len(y), dtype=int)
    content = np.zeros((len(names), class_of.max() + 1))  # each group's share of each class
    np.add.at(content, (group_of, class_of), 1 / np.bincount(class_of)[class_of])

    # Large groups tend to go first, so that small ones can even the parts out.
    order = np.argsort(-np.bincount(group_of) * rng.random(len(names)))
    fullness = np.zeros((len(shares), content.shape[1]))
    part_of = np.empty(len(names), dtype=int)
    for turn, group in enumerate(order):
        is_first_round = turn < len(shares)  # no part may stay empty
        part = turn if is_first_round else int(np.argmin(fullness @ content[group]))
        fullness[part] += content[group] / shares[part]
        part_of[group] = part
    return part_of[group_of]

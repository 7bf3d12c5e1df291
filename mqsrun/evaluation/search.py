"""Grid search: choosing parameters by their mean score on inner folds."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from mqsrun.errors import InputError
from mqsrun.evaluation.metrics import Metric, Predictions, Undefined
from mqsrun.evaluation.splitters import Groups, KFold, Split

Params = dict[str, Any]


def grid(values: Mapping[str, Sequence[Any]]) -> list[Params]:
    """Every combination of the values. The last parameter changes fastest."""
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def inner_splits(outer: Split, y: np.ndarray, groups: Groups, folds: int, seed: int) -> list[Split]:
    """Stratified folds of the outer split's learning rows, as row numbers of the whole table."""
    rows = outer.learning
    inner_groups = None if groups is None else groups[rows]
    splits = KFold(folds, stratify=True).split(y[rows], inner_groups, seed)
    return [Split(rows[split.train], rows[split.tune], rows[split.holdout]) for split in splits]


def best_candidate(
    candidates: Sequence[Params],
    splits: Sequence[Split],
    predict: Callable[[Params, Split], Predictions],
    metric: Metric,
) -> Params:
    """The candidate with the best mean score; of equal ones, the first.

    A fold on which the metric is undefined for any candidate counts for none of them.
    """
    by_fold = []
    cause = None
    for split in splits:
        try:
            by_fold.append([metric.score(predict(params, split)) for params in candidates])
        except Undefined as error:
            cause = error
    if not by_fold:
        raise InputError(f"the search cannot use {metric.name} on any inner fold: {cause}")
    # Rounded, so that the noise of floating point breaks no tie.
    means = [round(fmean(scores), 12) for scores in zip(*by_fold, strict=True)]
    return candidates[means.index(min(means) if metric.lower_is_better else max(means))]

"""Grid and random search: choosing parameters by their mean score on inner folds."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mqsrun.errors import InputError, warn
from mqsrun.evaluation.metrics import Metric, Predictions, Undefined
from mqsrun.evaluation.splitters import Groups, KFold, Split

Params = dict[str, Any]

_MOST_TRIES = 1_000


def grid(values: Mapping[str, Sequence[Any]]) -> list[Params]:
    """Every combination of the values. The last parameter changes fastest."""
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def random_grid(values: Mapping[str, Sequence[Any]], trials: int, seed: int) -> list[Params]:
    """So many different combinations, in the grid's order. The grid itself is never listed."""
    rng, sizes = random.Random(seed), [len(options) for options in values.values()]
    drawn: set[tuple[int, ...]] = set()
    while len(drawn) < min(trials, math.prod(sizes)):
        drawn.add(tuple(map(rng.randrange, sizes)))
    chosen = (zip(values, indices, strict=True) for indices in sorted(drawn))
    return [{name: values[name][index] for name, index in pairs} for pairs in chosen]


def inner_splits(outer: Split, y: np.ndarray, groups: Groups, folds: int, seed: int) -> list[Split]:
    """Stratified folds of the outer split's learning rows, as row numbers of the whole table."""
    rows = outer.learning
    inner_groups = None if groups is None else groups[rows]
    splits = KFold(folds, stratify=True).split(y[rows], inner_groups, seed)
    return [Split(rows[split.train], rows[split.tune], rows[split.holdout]) for split in splits]


class Choice(NamedTuple):
    best: Params
    left_out: list[Params]  # the candidates that could not be fitted


def best_candidate(
    values: Mapping[str, Sequence[Any]],
    candidates: Sequence[Params],
    splits: Sequence[Split],
    predict: Callable[[Params, Split], Predictions],
    metric: Metric,
) -> Choice:
    """Of these combinations of the values, the one with the best mean score; of equals, the first.

    A candidate that cannot be fitted is left out, as in scikit-learn. A fold on which the metric
    is undefined for any candidate counts for none of them.
    """
    causes = []  # of the undefined scores

    def score(predictions: Predictions) -> float:
        try:
            return metric.score(predictions)
        except Undefined as error:
            causes.append(str(error))
            warn(f"an inner fold has no {metric.name}, because {error}")
            return np.nan

    def ever_fits(name: str, value: Any) -> bool:
        """A random search may have drawn only the combinations that fail."""
        for params in random_grid({**values, name: [value]}, _MOST_TRIES, seed=0):
            with suppress(Exception):
                return all(predict(params, split) for split in splits)
        return False

    usable, scores, failed = [], [], []
    for params in candidates:
        try:
            scores.append([score(predict(params, split)) for split in splits])
            usable.append(params)
        except Exception as error:
            failed.append((params, error))
    if not usable:
        raise failed[0][1]
    for params, cause in failed:
        text = f"{type(cause).__name__}: {cause}"
        for name, value in params.items():
            if not (any(other[name] == value for other in usable) or ever_fits(name, value)):
                raise InputError(f"in `search`, {name}={value} fails in every combination: {text}")
        warn(f"the search leaves out {params}: {text}")
    table = np.array(scores)  # candidates by folds
    table = table[:, ~np.isnan(table).any(axis=0)]
    if not table.size:
        problem = f"the search cannot compute {metric.name} on any inner fold"
        raise InputError(f"{problem}, because {causes[0]}")
    means = table.mean(axis=1).round(12)  # so that the noise of floating point breaks no tie
    best = usable[int(means.argmin() if metric.lower_is_better else means.argmax())]
    return Choice(best, [params for params, _ in failed])

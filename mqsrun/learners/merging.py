"""CHAID's merging of a column's values into groups, and the significance of the result."""

import math
from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np
from scipy.special import chdtrc, stirling2

from mqsrun.compiled import kernel, subroutine
from mqsrun.learners.tables import Tables

MAX_GROUPS = 64  # to start from; merging takes time as their cube
_TIE = 1e-9  # p-values this close differ only by rounding, and the first pair wins


class Scale(IntEnum):
    """Which values may share a group, in Kass's terms."""

    FREE = 0  # any
    MONOTONIC = 1  # neighbours
    FLOATING = 2  # neighbours, and the first value (missing) with any


def merge_values(
    tables: Tables, scales: Sequence[Scale], alpha: float
) -> tuple[np.ndarray, list[float]]:
    """In each table, join the two most alike lines until all pairs differ at the level `alpha`.

    Returns a group number for each line, and for each table the logarithm of its p-value with
    Bonferroni's correction. That is infinite for a table of one line.
    """
    sizes = tables.sizes
    groups = np.arange(len(tables.counts)) - tables.starts.repeat(sizes)
    for table in np.flatnonzero(sizes > MAX_GROUPS).tolist():
        if scales[table] == Scale.FREE:
            lines = tables.lines(table)
            groups[lines], sizes[table] = _pool_rare(tables.counts[lines].sum(axis=1)), MAX_GROUPS
    counts = np.ascontiguousarray(tables.counts[:, tables.counts.any(axis=0)])
    bounds = np.append(tables.starts, len(counts))
    n_groups, statistics = _merge_all(counts, bounds, groups, np.array(scales), alpha)
    results = zip(sizes.tolist(), n_groups.tolist(), statistics.tolist(), scales, strict=True)
    return groups, [
        log_p_value(statistic, (after - 1) * (counts.shape[1] - 1))
        + math.log(n_groupings(before, after, scale))
        if after > 1
        else math.inf
        for before, after, statistic, scale in results
    ]


def log_p_value(statistic: float, freedom: int) -> float:
    """The logarithm of a chi-square's p-value, also where that is too small for a float."""
    if (p := chdtrc(freedom, statistic)) > 1e-300:
        return math.log(p)
    power, x = freedom / 2 - 1, statistic / 2
    return power * math.log(x) - x - math.lgamma(power + 1) - math.log1p(-power / x)


@cache
def n_groupings(n_values: int, n_groups: int, scale: Scale) -> int:
    """Bonferroni's factor: in how many ways the values could have made so many groups."""
    if scale == Scale.FREE:
        return stirling2(n_values, n_groups, exact=True)
    if scale == Scale.MONOTONIC:
        return math.comb(n_values - 1, n_groups - 1)
    return math.comb(n_values - 2, n_groups - 2) + n_groups * math.comb(n_values - 2, n_groups - 1)


def _pool_rare(n_rows: np.ndarray) -> np.ndarray:
    """Group numbers for too many values: the rarest values start in one group, the last."""
    groups = np.full(len(n_rows), MAX_GROUPS - 1)
    common = np.sort(np.argsort(-n_rows, kind="stable")[: MAX_GROUPS - 1])
    groups[common] = np.arange(MAX_GROUPS - 1)
    return groups


@kernel
def _merge_all(
    counts: np.ndarray, bounds: np.ndarray, groups: np.ndarray, scales: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Update `groups`, and return each table's number of groups and their chi-square."""
    n_groups, statistics = np.zeros(len(scales), np.int64), np.zeros(len(scales))
    for table in range(len(scales)):
        first, end = bounds[table], bounds[table + 1]
        merged = np.zeros((groups[first:end].max() + 1, counts.shape[1]))
        for line in range(first, end):
            for label in range(counts.shape[1]):
                merged[groups[line], label] += counts[line, label]
        alive = _merge(merged, groups[first:end], scales[table], alpha)
        n_groups[table], statistics[table] = len(alive), _chi_square(merged, alive)[0]
    return n_groups, statistics


@subroutine
def _merge(counts: np.ndarray, groups: np.ndarray, scale: int, alpha: float) -> list[int]:
    """Merge the lines of one table in place, and return those that are left."""
    alive = list(range(len(counts)))
    p_values, pair = np.full((len(counts), len(counts)), np.nan), [0, 0]  # NaN: not yet tested
    while len(alive) > 2:
        kept, gone, best = 0, 0, 0.0
        for i in range(1, len(alive)):
            for j in range(i):
                pair[0], pair[1] = a, b = alive[i], alive[j]
                if scale == Scale.FREE or j == i - 1 or (scale == Scale.FLOATING and b == 0):
                    if math.isnan(p_values[a, b]):
                        p_values[a, b] = _p_value(*_chi_square(counts, pair))
                    if p_values[a, b] > best * (1 + _TIE):
                        kept, gone, best = a, b, p_values[a, b]
        if best < alpha:
            break
        for label in range(counts.shape[1]):
            counts[kept, label] += counts[gone, label]
        for line in range(len(groups)):
            if groups[line] == gone:
                groups[line] = kept
        for other in alive:
            p_values[kept, other] = p_values[other, kept] = np.nan
        alive.remove(gone)
    return alive


@subroutine
def _chi_square(counts: np.ndarray, lines: list[int]) -> tuple[float, int]:
    """Pearson's statistic of some lines, and its degrees of freedom, without absent classes."""
    sizes, total = np.empty(len(lines)), 0.0
    for index, line in enumerate(lines):
        sizes[index] = counts[line].sum()
        total += sizes[index]
    statistic, n_classes = 0.0, 0
    for label in range(counts.shape[1]):
        in_class = 0.0
        for line in lines:
            in_class += counts[line, label]
        if in_class:
            n_classes += 1
            for index, line in enumerate(lines):
                expected = sizes[index] * in_class / total
                statistic += (counts[line, label] - expected) ** 2 / expected
    return statistic, (len(lines) - 1) * max(n_classes - 1, 1)


@subroutine
def _p_value(statistic: float, freedom: int) -> float:
    """A chi-square's p-value, by the finite series that holds for whole degrees of freedom.

    Its terms are made from their logarithms, as the first ones can be too small for a float.
    """
    x, power = max(statistic / 2, 1e-300), freedom % 2 / 2
    p = math.erfc(math.sqrt(x)) if power else 0.0
    log_term = power * math.log(x) - x - math.lgamma(power + 1)
    for _ in range(freedom // 2):
        p, power = p + math.exp(log_term), power + 1
        log_term += math.log(x / power)
    return p

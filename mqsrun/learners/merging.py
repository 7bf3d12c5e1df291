"""CHAID's merging of a column's values into groups, and the significance of the result."""

import ctypes
import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache

import numpy as np
from scipy.special import chdtrc, stirling2

from mqsrun.compiled import kernel, subroutine
from mqsrun.learners.tables import Tables

MAX_GROUPS = 64  # to start from; merging takes time as their cube

Test = tuple[float, float, float]  # the degrees of freedom, a chi-square and its p-value
PValue = Callable[[float, float], float]  # of the degrees of freedom and a chi-square
# SciPy's p-value, in the form that compiled code can call. It is slow, so it only settles ties.
_SCIPY_P_VALUE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_double)(chdtrc)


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
    n_groups, statistics = _merge_all(
        counts, bounds, groups, np.array(scales), alpha, _SCIPY_P_VALUE
    )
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
    counts: np.ndarray,
    bounds: np.ndarray,
    groups: np.ndarray,
    scales: np.ndarray,
    alpha: float,
    exact: PValue,
) -> tuple[np.ndarray, np.ndarray]:
    """Update `groups`, and return each table's number of groups and their chi-square."""
    n_groups, statistics = np.zeros(len(scales), np.int64), np.zeros(len(scales))
    for table in range(len(scales)):
        first, end = bounds[table], bounds[table + 1]
        merged = np.zeros((groups[first:end].max() + 1, counts.shape[1]))
        for line in range(first, end):
            for label in range(counts.shape[1]):
                merged[groups[line], label] += counts[line, label]
        alive = _merge(merged, groups[first:end], scales[table], alpha, exact)
        n_groups[table], statistics[table] = len(alive), _chi_square(merged, alive)
    return n_groups, statistics


@subroutine
def _merge(
    counts: np.ndarray, groups: np.ndarray, scale: int, alpha: float, exact: PValue
) -> list[int]:
    """Merge the lines of one table in place, and return those that are left."""
    alive = list(range(len(counts)))
    # Each pair's degrees of freedom, chi-square and p-value. The first is 0 until it is tested.
    tests = np.zeros((len(counts), len(counts), 3))
    terms = np.empty(counts.shape[1])
    while len(alive) > 2:
        kept, gone = 0, 0
        best = (0.0, 0.0, -1.0)
        for i in range(1, len(alive)):
            for j in range(i):
                a, b = alive[i], alive[j]
                if scale == Scale.FREE or j == i - 1 or (scale == Scale.FLOATING and b == 0):
                    if not tests[a, b, 0]:
                        for field, value in enumerate(_test_pair(counts, a, b, terms, exact)):
                            tests[a, b, field] = value
                    test = tests[a, b, 0], tests[a, b, 1], tests[a, b, 2]
                    if _is_more_alike(test, best, exact):
                        kept, gone, best = a, b, test
        if best[2] < alpha:
            break
        for label in range(counts.shape[1]):
            counts[kept, label] += counts[gone, label]
        for line in range(len(groups)):
            if groups[line] == gone:
                groups[line] = kept
        for other in alive:
            tests[kept, other, 0] = tests[other, kept, 0] = 0
        alive.remove(gone)
    return alive


@subroutine
def _test_pair(counts: np.ndarray, a: int, b: int, terms: np.ndarray, exact: PValue) -> Test:
    """Pearson's test of two lines, without the classes that neither has. `terms` is work space."""
    size_a, size_b, n_classes = counts[a].sum(), counts[b].sum(), 0
    for label in range(len(terms)):
        both = counts[a, label] + counts[b, label]
        terms[label] = (counts[a, label] * size_b - counts[b, label] * size_a) ** 2 / max(both, 1)
        n_classes += both > 0
    freedom, statistic = max(n_classes - 1, 1), _sum(terms) / (size_a * size_b)
    return float(freedom), statistic, _p_value(freedom, statistic, exact)


@subroutine
def _is_more_alike(test: Test, other: Test, exact: PValue) -> bool:
    if abs(test[2] - other[2]) > 1e-9 * test[2]:
        return test[2] > other[2]
    return test != other and exact(test[0], test[1]) > exact(other[0], other[1])


@subroutine
def _p_value(freedom: int, statistic: float, exact: PValue) -> float:
    """A chi-square's p-value, by the finite series that holds for whole degrees of freedom."""
    x = statistic / 2
    if x > 500:  # exp(-x) would soon underflow
        return exact(float(freedom), statistic)
    if freedom % 2:
        p, term, power = math.erfc(math.sqrt(x)), 2 * math.sqrt(x / math.pi) * math.exp(-x), 0.5
    else:
        p, term, power = 0.0, math.exp(-x), 0.0
    for _ in range(freedom // 2):
        p, power = p + term, power + 1
        term *= x / power
    return p


@subroutine
def _chi_square(counts: np.ndarray, lines: list[int]) -> float:
    """Pearson's statistic of some lines of a table."""
    n_classes = counts.shape[1]
    by_class, terms = np.zeros(n_classes), np.empty(len(lines) * n_classes)
    for line in lines:
        for label in range(n_classes):
            by_class[label] += counts[line, label]
    total = by_class.sum()
    for index, line in enumerate(lines):
        size = counts[line].sum()
        for label in range(n_classes):
            expected = size * by_class[label] / total
            terms[index * n_classes + label] = (counts[line, label] - expected) ** 2 / expected
    return _sum(terms)


@subroutine
def _sum(terms: np.ndarray) -> float:
    """Add in eight lanes, as NumPy does. The rounding decides ties, and so shapes the tree."""
    total, in_lanes = 0.0, len(terms) // 8 * 8
    if in_lanes:
        lanes = np.zeros(8)
        for index in range(in_lanes):
            lanes[index % 8] += terms[index]
        a, b, c, d, e, f, g, h = lanes
        total = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for index in range(in_lanes, len(terms)):
        total += terms[index]
    return total

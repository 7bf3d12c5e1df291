"""CHAID's merging of a column's values into groups, and the significance of the result."""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, stirling2

from mqsrun.trees.pruning.by_tune import chi_square

# Which values may share a group: any; neighbours; or neighbours, and the first value with any.
Scale = Literal["free", "monotonic", "floating"]
MAX_GROUPS = 64  # to start from; merging takes time as their cube


class Grouping(NamedTuple):
    groups: list[list[int]]  # lines of the table; in the table's order, unless the scale is free
    log_p: float  # with Bonferroni's correction


def merge_values(table: np.ndarray, scale: Scale, alpha: float) -> Grouping:
    """Join the two most alike lines of a value-by-class table until all pairs differ at `alpha`."""
    groups = _first_groups(table.sum(axis=1), scale)
    table = table[:, table.any(axis=0)]
    counts = np.array([table[group].sum(axis=0) for group in groups])
    n_values, floats = len(groups), scale == "floating"
    alike = np.array([pair_p_values(line, counts) for line in counts])
    alive = np.arange(n_values)
    while len(alive) > 2:
        allowed = np.tri(len(alive), k=-1) if scale == "free" else np.eye(len(alive), k=-1)
        if floats:
            allowed[1:, 0] = 1
        p_values = np.where(allowed, alike[alive][:, alive], -1)
        if p_values.max() < alpha:
            break
        kept, gone = alive[list(divmod(p_values.argmax(), len(alive)))]
        groups[kept] += groups[gone]
        counts[kept] += counts[gone]
        alike[kept] = alike[:, kept] = pair_p_values(counts[kept], counts)
        alive, floats = alive[alive != gone], floats and gone != 0
    log_p = log_p_value(chi_square(counts[alive]), (len(alive) - 1) * (table.shape[1] - 1))
    log_p += math.log(n_groupings(n_values, len(alive), scale))
    return Grouping([sorted(groups[index]) for index in alive], log_p)


def pair_p_values(line: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Pearson's p-value for one line of class counts against each of the others."""
    size, sizes, both = line.sum(), lines.sum(axis=1), line + lines
    gaps = line * sizes[:, None] - lines * size
    statistics = (gaps**2 / np.maximum(both, 1)).sum(axis=1) / (size * sizes)
    freedom = (both > 0).sum(axis=1) - 1
    return chdtrc(np.maximum(freedom, 1), statistics)  # a single class gives 0, and so p = 1


def log_p_value(statistic: float, freedom: int) -> float:
    """The logarithm of a chi-square's p-value, also where that is too small for a float."""
    if (p := chdtrc(freedom, statistic)) > 1e-300:
        return math.log(p)
    power, x = freedom / 2 - 1, statistic / 2
    return power * math.log(x) - x - math.lgamma(power + 1) - math.log1p(-power / x)


def n_groupings(n_values: int, n_groups: int, scale: Scale) -> int:
    """Bonferroni's factor: in how many ways the values could have made so many groups."""
    if scale == "free":
        return stirling2(n_values, n_groups, exact=True)
    if scale == "monotonic":
        return math.comb(n_values - 1, n_groups - 1)
    return math.comb(n_values - 2, n_groups - 2) + n_groups * math.comb(n_values - 2, n_groups - 1)


def _first_groups(sizes: np.ndarray, scale: Scale) -> list[list[int]]:
    """A group for each value; but of very many free ones, the rarest start out together."""
    if scale != "free" or len(sizes) <= MAX_GROUPS:
        return [[line] for line in range(len(sizes))]
    common, rare = np.split(np.argsort(-sizes, kind="stable"), [MAX_GROUPS - 1])
    return [*([line] for line in sorted(common.tolist())), rare.tolist()]

"""Panels by brute force, on lists of rows. None is a missing cell, and a float a measurement."""

from fractions import Fraction
from itertools import combinations


def differ(one, other, difference):
    if one is None or other is None:
        return False
    if isinstance(one, float):
        return abs(Fraction(str(one)) - Fraction(str(other))) >= Fraction(str(difference))
    return not set(str(one).split("/")) & set(str(other).split("/"))


def separating(rows, y, difference=None):
    """For each pair of rows of different class, the columns that separate it."""
    return {
        (a, b): {c for c in range(len(rows[0])) if differ(rows[a][c], rows[b][c], difference)}
        for a, b in combinations(range(len(rows)), 2)
        if y[a] != y[b]
    }


def unresolved(pairs, panel, redundancy=1):
    return [
        pair
        for pair, columns in pairs.items()
        if len(columns & set(panel)) < min(redundancy, len(columns))
    ]


def best_score(pairs, costs, redundancy=1, required=(), max_size=None):
    """The fewest unresolved pairs of any panel, and then its least cost."""
    return min(
        (len(unresolved(pairs, panel, redundancy)), sum(costs[column] for column in panel))
        for size in range((max_size or len(costs)) + 1)
        for panel in combinations(costs, size)
        if set(required) <= set(panel)
    )


def without_waived(pairs, tolerance):
    return {pair: c for pair, c in pairs.items() if not 0 < len(c) <= (tolerance or 0)}


def closest(pairs, y, most):
    """For two classes with rows that 1 to `most` columns separate, the least such number."""
    found = {}
    for (a, b), columns in pairs.items():
        if 0 < len(columns) <= most:
            classes = frozenset({str(y[a]), str(y[b])})
            found[classes] = min(len(columns), found.get(classes, most))
    return found

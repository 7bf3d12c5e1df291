"""A greedy cover from every query of a table, however many: each step sweeps each column once."""

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.compiled import kernel
from mqsrun.errors import InputError
from mqsrun.grouping import group_rows
from mqsrun.learners.mqs.families import Family
from mqsrun.trees.sample import Sample

# A cover may have this many queries, or as many as keep rows × queries under the second limit.
_QUERIES_ALWAYS_ALLOWED = 1000
_MAX_ANSWERS = 2**28


def greedy_ranks(sample: Sample, families: list[Family]) -> list[list[int]]:
    """For each family the queries taken from it, each for separating the most pairs left."""
    most = max(_QUERIES_ALWAYS_ALLOWED, _MAX_ANSWERS // len(sample))
    ranks = [family.ranks(sample.X).astype(np.int32) for family in families]
    orders = [np.argsort(rank, kind="stable").astype(np.int32) for rank in ranks]
    # A group is the rows that have answered alike so far; a cell is its rows of one class.
    groups, cells = np.zeros(len(sample), dtype=np.int64), pd.factorize(sample.y)[0]
    equal_rows = group_rows(ranks, len(sample))
    inseparable = _mixed_pairs(equal_rows, group_rows([equal_rows, cells], len(sample)))
    separable = _mixed_pairs(groups, cells) - inseparable
    taken: list[list[int]] = [[] for _ in families]
    while separable:
        progress.update(f"Choosing the candidate queries: {separable:,} pairs of rows are left")
        # For each row, the number of rows in its group that have another class.
        opponents = np.bincount(groups)[groups] - np.bincount(cells)[cells]
        orders = [order[opponents[order] > 0] for order in orders]
        offers = [
            _best_query(order, rank, family.at_most, groups, cells, opponents)
            for family, rank, order in zip(families, ranks, orders, strict=True)
        ]
        index = max(range(len(families)), key=lambda index: offers[index][0])
        gain, rank = offers[index]
        if sum(map(len, taken)) + separable / gain > most:  # later gains are no greater
            raise InputError(
                f"telling the classes apart takes more than {most:,} queries, the limit for this"
                f" many rows: drop or round columns of very many values, such as"
                f" {sample.schema[families[index].column].name!r}"
            )
        taken[index].append(rank)
        separable -= gain
        yes = ranks[index] <= rank if families[index].at_most else ranks[index] == rank
        groups, cells = pd.factorize(2 * groups + yes)[0], pd.factorize(2 * cells + yes)[0]
    return taken


def _mixed_pairs(groups: np.ndarray, cells: np.ndarray) -> int:
    return int((np.bincount(groups) ** 2).sum() - (np.bincount(cells) ** 2).sum()) // 2


@kernel
def _best_query(
    order: np.ndarray,
    ranks: np.ndarray,
    at_most: bool,
    groups: np.ndarray,
    cells: np.ndarray,
    opponents: np.ndarray,
) -> tuple[int, int]:
    """The most pairs that a query separates, and its rank. Rows turn to yes in rising order."""
    yes_in_group, yes_in_cell = np.zeros(len(groups), np.int32), np.zeros(len(groups), np.int32)
    most = best = gain = start = 0
    for index in range(len(order)):
        row = order[index]
        gain += opponents[row] - 2 * (yes_in_group[groups[row]] - yes_in_cell[cells[row]])
        yes_in_group[groups[row]] += 1
        yes_in_cell[cells[row]] += 1
        if index + 1 < len(order) and ranks[order[index + 1]] == ranks[row]:
            continue
        if gain > most:
            most, best = gain, ranks[row]
        if not at_most:
            for done in range(start, index + 1):
                yes_in_group[groups[order[done]]] = yes_in_cell[cells[order[done]]] = 0
            gain, start = 0, index + 1
    return most, best

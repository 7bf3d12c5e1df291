"""ID3: a branch for every value of the column that a criterion likes best."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from mqsrun.learners import criteria
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.parameters import Count
from mqsrun.learners.tables import (
    MANY_VALUES,
    Tables,
    Tabulator,
    branch_per_value,
    domain,
    is_continuous,
    quantiles,
)
from mqsrun.trees.questions import AtMost, Equals, Question
from mqsrun.trees.sample import Cases, Sample
from mqsrun.trees.tree import Node, Tree

Criterion = Literal["gain", "gain-ratio", "false-positives"]
_CRITERIA: dict[Criterion, Callable[[Tables], int | None]] = {
    "gain": criteria.gain,
    "gain-ratio": criteria.gain_ratio,
    "false-positives": criteria.false_positives,
}


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(TreeClassifier):
    """Quinlan's ID3, with a choice of criteria.

    A column gets a branch for each value in the learning rows, missing among them. A numeric
    column of more than 12 values gets a threshold instead, and may be asked about again.

    Parameters
    ----------
    criterion : {"gain", "gain-ratio", "false-positives"}, default="gain"
        "false-positives" is our reconstruction of Boutsinas and Tsekouronas's criterion.
    max_depth : int or None, default=None
        The most questions on any path.
    prune : str or None, default=None
        How to prune the grown tree.
    random_state : int, RandomState or None
        Only draws a tune part, for the pruning methods that need one.
    """

    criterion: Criterion = "gain"
    max_depth: Count | None = None

    is_randomized: ClassVar[bool] = False

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        expand = _Grower(train, _CRITERIA[self.criterion]).expand
        root = Cases.of(train), self.max_depth or math.inf
        return Tree.build(train.schema, train.classes, root, expand)


class _Grower:
    """A column that was branched on has one value left, so no criterion picks it again."""

    def __init__(self, train: Sample, choose: Callable[[Tables], int | None]) -> None:
        self.train, self.choose = train, choose
        self.is_cut = is_continuous(train)
        self.values = [np.unique(codes) for codes in train.X.T]
        domains = {
            column: quantiles(codes, MANY_VALUES) if self.is_cut[column] else domain(codes)
            for column, codes in enumerate(train.X.T)
        }
        self.tabulator = Tabulator(train, domains)

    def expand(self, state: tuple[Cases, float]) -> tuple[Node, list[tuple[Cases, float]]]:
        cases, levels_left = state
        counts = cases.class_counts(self.train)
        if np.count_nonzero(counts) < 2 or not levels_left:
            return Node(counts), []
        tables = self.tabulator.tables(cases)
        if self.is_cut.any():
            tables = _cut_in_two(tables, self.is_cut)
        if (column := self.choose(tables)) is None:
            return Node(counts), []
        question = self._question(column, tables.values[tables.lines(column)])
        parts = cases.divide(question, self.train.X)[0]
        return Node(counts, question), [(part, levels_left - 1) for part in parts]

    def _question(self, column: int, present: np.ndarray) -> Question:
        if not self.is_cut[column]:
            return branch_per_value(column, self.values[column], present)
        return Equals(column, None) if np.isnan(present[0]) else AtMost(column, float(present[0]))


def _cut_in_two(tables: Tables, is_cut: np.ndarray) -> Tables:
    """Merge the marked tables' lines into the two sides of the cut that gains most.

    A side has the value of its last line. Missing counts as lower than any number.
    """
    table_of_line = np.repeat(np.arange(len(is_cut)), tables.sizes)
    # The class counts on each side of a cut after each line. The running sum has counted all
    # rows once for every earlier table.
    totals = tables.counts[tables.lines(0)].sum(axis=0)
    left = tables.counts.cumsum(axis=0) - table_of_line[:, None] * totals
    entropy = criteria.information(left) + criteria.information(totals - left)

    ends_branch = ~is_cut[table_of_line]
    ends_branch[tables.starts + tables.sizes - 1] = True
    entropy[ends_branch] = np.inf  # a cut needs a line on its right
    best_cuts = np.lexsort((entropy, table_of_line))[tables.starts]
    ends_branch[best_cuts] = True

    last_lines = np.flatnonzero(ends_branch)
    first_lines = np.append(0, last_lines[:-1] + 1)
    merged = np.add.reduceat(tables.counts, first_lines)
    return Tables(merged, tables.values[last_lines], first_lines.searchsorted(tables.starts))

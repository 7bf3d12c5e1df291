"""CHAID: merge each column's alike values, and split on the most significant grouping."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.merging import MAX_GROUPS, Scale, merge_values
from mqsrun.learners.parameters import Count
from mqsrun.learners.tables import (
    Tables,
    Tabulator,
    as_values,
    domain,
    is_continuous,
    quantiles,
)
from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Multiway, Question
from mqsrun.trees.sample import Cases, Sample
from mqsrun.trees.schema import Column
from mqsrun.trees.tree import Node, Tree

Significance = Annotated[float, Field(gt=0, le=1)]
Groups = list[tuple[float | None, ...]]

_N_INTERVALS = 10


@dataclass(kw_only=True, repr=False, eq=False)
class CHAIDClassifier(TreeClassifier):
    """Kass's CHAID, with Bonferroni's correction.

    Any values of a nominal column may merge; of other columns only neighbours, and missing with
    any. A numeric column of more than 12 values is first cut at its deciles.

    Parameters
    ----------
    alpha_merge : float, default=0.05
        Two groups of values merge unless their classes differ at this level.
    alpha_split : float, default=0.05
        A node is split if its best corrected p-value is at most this.
    max_depth : int or None, default=None
        The most splits on a path.
    prune : str or None, default=None
        How to prune the grown tree.
    random_state : int, RandomState or None
        Only draws a tune part, for the pruning methods that need one.
    """

    alpha_merge: Significance = 0.05
    alpha_split: Significance = 0.05
    max_depth: Count | None = None

    revision: ClassVar[int] = 2
    is_randomized: ClassVar[bool] = False

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        root = _State(Cases.of(train), depth=0)
        return Tree.build(train.schema, train.classes, root, _Grower(train, self).expand)


class _State(NamedTuple):
    cases: Cases
    depth: int  # in splits
    unasked: tuple[Question, ...] = ()  # the rest of a split that takes several questions


class _Grower:
    def __init__(self, train: Sample, settings: CHAIDClassifier) -> None:
        self.train, self.settings = train, settings
        domains = dict(enumerate(map(domain, train.X.T)))
        self.in_intervals = is_continuous(train) | [
            column.kind == "ordered" and len(domains[index]) > MAX_GROUPS
            for index, column in enumerate(train.schema)
        ]
        for index in np.flatnonzero(self.in_intervals).tolist():
            domains[index] = quantiles(train.X[:, index], _N_INTERVALS)
        self.tabulator = Tabulator(train, domains)

    def expand(self, state: _State) -> tuple[Node, list[_State]]:
        cases, depth, questions = state
        counts = cases.class_counts(self.train)
        if not questions and np.count_nonzero(counts) > 1 and depth != self.settings.max_depth:
            questions, depth = self._best_split(self.tabulator.tables(cases)), depth + 1
        if not questions:
            return Node(counts), []
        *parts, last = cases.divide(questions[0], self.train.X)[0]
        states = [*(_State(part, depth) for part in parts), _State(last, depth, questions[1:])]
        return Node(counts, questions[0]), states

    def _best_split(self, tables: Tables) -> tuple[Question, ...]:
        has_missing = np.isnan(tables.values[tables.starts]).tolist()
        scales = list(map(_scale, self.train.schema, has_missing))
        group_of_line, log_ps = merge_values(tables, scales, float(self.settings.alpha_merge))
        # Rounding lets the leftmost of equally good columns win.
        significant = [
            (round(log_p, 9), column)
            for column, log_p in enumerate(log_ps)
            if log_p <= math.log(self.settings.alpha_split)
        ]
        if not significant:
            return ()
        column = min(significant)[1]
        lines = tables.lines(column)
        groups = _grouped(as_values(tables.values[lines]), group_of_line[lines].tolist())
        if self.in_intervals[column]:
            return _thresholds(column, groups)
        return (Multiway(column, tuple(groups)),)


def _scale(column: Column, has_missing: bool) -> Scale:
    if column.kind == "nominal":
        return Scale.FREE
    return Scale.FLOATING if has_missing else Scale.MONOTONIC


def _grouped(values: list[float | None], numbers: list[int]) -> Groups:
    """The values that share a number, in the order of each group's last value."""
    groups: dict[int, list[float | None]] = {}
    for value, number in zip(values, numbers, strict=True):
        groups[number] = groups.pop(number, [])  # moves the group to the end
        groups[number].append(value)
    return list(map(tuple, groups.values()))


def _thresholds(column: int, groups: Groups) -> tuple[Question, ...]:
    """Groups of rising intervals as a chain of questions, each of which parts one from the rest."""
    questions: list[Question] = []
    for index, group in enumerate(groups[:-1]):
        if (edge := group[-1]) is None:
            questions.append(Equals(column, None))
        elif None in group:
            questions.append(AtMost(column, edge, YES))
        else:
            comes_later = any(None in later for later in groups[index + 1 :])
            questions.append(AtMost(column, edge, NO if comes_later else UNDECIDED))
    return tuple(questions)

"""mqs-plus with one ingredient taken out or replaced, for ablation.yaml."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.classifier import MQSPlusClassifier
from mqsrun.learners.mqs_plus.sets import consistent_classes, draw_greedy_set, draw_query_set
from mqsrun.learners.mqs_plus.voters import (
    BUDGET,
    PENALTIES,
    Committee,
    Voter,
    draw_rows,
    train_voter,
)


class NoVote(MQSPlusClassifier):
    """A blend keeps the class of its two rows."""

    def _committee(self, table, y, rng):
        return _Silent(super()._committee(table, y, rng).voters)


class FixedPenalty(MQSPlusClassifier):
    """Every voter is pruned by the lightest penalty."""

    def _committee(self, table, y, rng):
        rows = kernels.by_class(np.arange(len(y)), y)
        sets = [voter.queries for voter in super()._committee(table, y, rng).voters]
        trees = [kernels.grow(table.ranks, y, rows, queries, BUDGET) for queries in sets]
        trees = [kernels.pruned(tree, PENALTIES[0]) for tree in trees]
        return Committee(list(map(Voter, sets, trees)))


class SpareQueries(MQSPlusClassifier):
    """The sets keep the queries that they could do without."""

    draw_set = staticmethod(draw_greedy_set)

    def _committee(self, table, y, rng):
        consistent = consistent_classes(table.ranks, y)
        voters = []
        for _ in range(self.query_sets):
            seen, unseen = draw_rows(len(y), rng)
            queries = self.draw_set(table, consistent, seen, rng)
            voters.append(train_voter(table.ranks, y, queries, seen, unseen))
        return Committee(voters)


class RandomSets(SpareQueries):
    """Each voter gets as many queries as a query set has, but picked at random."""

    @staticmethod
    def draw_set(table, y, rows, rng):
        size = len(draw_query_set(table, y, rows, rng))
        return rng.permutation(_all_queries(table))[:size]


class ForestVote(MQSPlusClassifier):
    """No query sets: a random forest labels the blends, and the tree may ask anything."""

    def _committee(self, table, y, rng):
        return _Forest(table, y, self.query_sets, rng)


class _Silent(Committee):
    def vote(self, ranks, favourites):
        return favourites


class _Forest:
    def __init__(self, table, y, n_trees, rng):
        self.queries = _all_queries(table)
        self.forest = RandomForestClassifier(n_trees, random_state=rng.integers(2**31))
        self.forest.fit(self._answers(table.ranks), y)

    def mean_set_size(self):
        return len(self.queries)

    def asked(self):
        return self.queries

    def vote(self, ranks, favourites):
        return self.forest.predict(self._answers(ranks))

    def _answers(self, ranks):
        columns, low, high = self.queries.T
        cells = ranks[columns].T
        return (low <= cells) & (cells <= high)


def _all_queries(table):
    """Every query that a set can draw."""
    queries = []
    for column, chance in enumerate(table.equality_chance):
        ranks = np.unique(table.ranks[column])
        if chance < 1:
            queries += [(column, 0, rank) for rank in ranks[:-1]]
        if chance > 0:
            queries += [(column, rank, rank) for rank in ranks]
    return np.array(queries, dtype=np.int32)

"""`mqs-plus`: many query sets vote, and one small tree sums up the vote.

Which query set a solver happens to return moves the accuracy of MQS by many points. A vote of
many sets averages that luck away but cannot be read, so a single tree is taught to agree with it.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.queries import RankedTable
from mqsrun.learners.mqs_plus.sets import consistent_classes, draw_query_set
from mqsrun.learners.mqs_plus.voters import MAX_ROWS, Committee, draw_rows, train_voter
from mqsrun.learners.parameters import NonNegative
from mqsrun.trees.questions import YES
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Node, Tree

REAL_WEIGHT = 2  # a real row counts as this many blends
BLEND_SHARE = 1 / 3  # of a blend's cells come from the second row
BUDGET = 4_000_000_000  # answers that growing the final tree may read: a few seconds


@dataclass(kw_only=True, repr=False, eq=False)
class MQSPlusClassifier(TreeClassifier):
    """One small tree that sums up the vote of many minimal query sets.

    This is mqsrun's own method, not the paper's. It learns from train and tune alike.

    Parameters
    ----------
    query_sets : int, default=50
        How many query sets vote.
    blends : int, default=8
        Rows made up for each real one, by mixing it with another of its class. The vote labels
        them, and they settle what the real rows are too few to settle.
    leaf_penalty : float, default=0.4
        The errors, in real rows, that a leaf must save to stay. Raise it for a smaller tree.
    prune, random_state
        See `TreeClassifier`.

    Attributes
    ----------
    details_ : dict
        `mean_set_size`: the number of queries in a set, on average.
    """

    query_sets: Annotated[int, Field(ge=1, le=1000)] = 50
    blends: Annotated[int, Field(ge=0, le=100)] = 8
    leaf_penalty: NonNegative = 0.4

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        table = RankedTable.of(train)
        committee = self._committee(table, train.y, rng)
        self.details_["mean_set_size"] = committee.mean_set_size()
        ranks, y = _lessons(table.ranks, train.y, committee, self.blends, rng)
        queries = committee.asked()
        grown = kernels.grow(ranks, y, kernels.by_class(np.arange(len(y)), y), queries, BUDGET)
        nodes = kernels.pruned(grown, float(self.leaf_penalty * (REAL_WEIGHT + self.blends)))
        return _as_tree(nodes, queries, table, train)

    def _committee(self, table: RankedTable, y: np.ndarray, rng: np.random.Generator) -> Committee:
        consistent = consistent_classes(table.ranks, y)
        voters = []
        for _ in range(self.query_sets):
            seen, unseen = draw_rows(len(y), rng)
            queries = draw_query_set(table, consistent, seen, rng)
            voters.append(train_voter(table.ranks, y, queries, seen, unseen))
        return Committee(voters)


def _lessons(
    ranks: np.ndarray, y: np.ndarray, committee: Committee, n_blends: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """What the final tree learns from: real rows with their classes, blends with the vote."""
    rows = rng.choice(len(y), min(len(y), MAX_ROWS), replace=False)
    real, parents = np.tile(rows, REAL_WEIGHT), np.tile(rows, n_blends)
    blends = blend(ranks, y, parents, rng)
    voted = committee.vote(blends, y[parents])
    return np.hstack([ranks.take(real, axis=1), blends]), np.concatenate([y[real], voted])


def blend(
    ranks: np.ndarray, y: np.ndarray, parents: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A new row for each parent, with some of its cells from a random row of the same class."""
    sizes = np.bincount(y)
    starts = np.cumsum(sizes) - sizes
    mates = kernels.by_class(np.arange(len(y)), y)[
        starts[y[parents]] + rng.integers(sizes[y[parents]])
    ]
    blends = np.empty((len(ranks), len(parents)), dtype=ranks.dtype)
    for place, cells in enumerate(ranks):
        blends[place] = cells[np.where(rng.random(len(parents)) < BLEND_SHARE, mates, parents)]
    return blends


def _as_tree(nodes: np.ndarray, queries: np.ndarray, table: RankedTable, train: Sample) -> Tree:
    """The kernels' tree in the table's own terms. Its counts are of real rows only."""

    def expand(seed: tuple[int, np.ndarray]) -> tuple[Node, list[tuple[int, np.ndarray]]]:
        place, rows = seed
        query, yes_child, label, _ = nodes[place].tolist()
        if query == kernels.LEAF:
            return Node(train.class_counts(rows), None, label), []
        question = table.query(*queries[query].tolist())
        says_yes = question.branch(train.X[rows, question.column]) == YES
        children = [(yes_child, rows[says_yes]), (yes_child + 1, rows[~says_yes])]
        return Node(train.class_counts(rows), question, label), children

    return Tree.build(train.schema, train.classes, (0, np.arange(len(train))), expand)

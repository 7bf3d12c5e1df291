"""The paper's Algorithm 1: the tree for queries in a given order."""

from collections.abc import Sequence

import numpy as np

from mqsrun.learners.mqs.candidates import answers
from mqsrun.trees.questions import Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Node, Tree

_Seed = tuple[np.ndarray, np.ndarray, int]  # rows of `distinct`, rows of `train`, the next query


def build_tree(queries: Sequence[Query], distinct: Sample, train: Sample) -> Tree:
    """Each node asks the first query that splits its rows, until they are of one class.

    `distinct`, which the queries must cover, shapes the tree; all of `train` is counted in it.
    """
    distinct_says, train_says = answers(queries, distinct.X).T, answers(queries, train.X).T

    def expand(seed: _Seed) -> tuple[Node, Sequence[_Seed]]:
        rows, counted, first = seed
        counts, labels = train.class_counts(counted), distinct.y[rows]
        if not np.count_nonzero(labels - labels[0]):
            return Node(counts, label=labels[0]), ()
        index = first
        while np.count_nonzero(yes := distinct_says[index][rows]) in (0, len(rows)):
            index += 1
        also = train_says[index][counted]
        sides = (rows[yes], counted[also], index + 1), (rows[~yes], counted[~also], index + 1)
        return Node(counts, queries[index]), sides

    root = np.arange(len(distinct)), np.arange(len(train)), 0
    return Tree.build(train.schema, train.classes, root, expand)

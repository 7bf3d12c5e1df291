"""`mqs-plus`: model distillation. One small tree is trained on an ensemble's predictions."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from mqsrun import progress
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.mqs_plus.augmentation import augmented, blend, count_blends
from mqsrun.learners.mqs_plus.binning import BinnedColumn, BinnedRows, bin_sample, row_numbers
from mqsrun.learners.mqs_plus.kernels import COLUMN, LEAF, NO_CHILD, YES_CHILD, leaves_of
from mqsrun.learners.mqs_plus.search import TreeSearch
from mqsrun.learners.mqs_plus.teacher import Teacher
from mqsrun.learners.parameters import ClassWeight, Count, NonNegative
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import NodeSplit, Tree

TYPICAL_ERRORS = 20  # the teacher's errors for each class at which `leaf_penalty` is not scaled
UNLIMITED_DEPTH = 32  # allows more leaves than any table has rows
PRIOR_ROWS = 0.5  # are spread evenly over the classes of each node, so that no probability is 0


@dataclass(kw_only=True, repr=False, eq=False)
class MQSPlusClassifier(TreeClassifier):
    """One small tree, distilled from an ensemble and searched for within a limit on its size.

    This is mqsrun's own method, not the paper's. It learns from train and tune alike.

    Parameters
    ----------
    max_leaves, max_depth : int or None, default=None
        The tree has at most so many leaves, and at most so many questions on a path.
    class_weight : dict, "balanced" or None, default=None
        The cost of an error on a row of each class.
    query_sets : int, default=50
        The number of trees in the teacher. Each draws a random query set as it grows.
    blends : int, default=8
        New rows for each real one, which the teacher labels. A table counts as having from
        1,000 to 20,000 rows. None are made if it has 100 rows for each leaf that is allowed.
    leaf_penalty : float, default=0.4
        The errors, in real rows, that a leaf must save to stay. It is scaled up if the teacher
        makes many errors, and down if it makes few. Raise it for a smaller tree.
    prune, random_state
        See `TreeClassifier`.

    Attributes
    ----------
    details_ : dict
        `mean_set_size`: the number of different queries in a tree of the teacher, on average.
    """

    max_leaves: Count | None = None
    max_depth: Count | None = None
    class_weight: ClassWeight = None
    query_sets: Annotated[int, Field(ge=1, le=1000)] = 50
    blends: Annotated[int, Field(ge=0, le=100)] = 8
    leaf_penalty: NonNegative = 0.4

    revision: ClassVar[int] = 2
    added_params: ClassVar[tuple[str, ...]] = ("class_weight", "max_depth", "max_leaves")
    _teacher = Teacher.fit  # an ablation in benchmarks/ replaces it

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        columns, real = bin_sample(train)
        class_weight = np.ones(real.n_classes) if train.class_weight is None else train.class_weight
        teacher = self._teacher(real, train.group_numbers(), class_weight, self.query_sets, rng)
        self.details_["mean_set_size"] = teacher.mean_set_size()

        progress.update("labelling new rows")
        blends = blend(real, count_blends(real, self.blends, self._leaf_limit()), rng)
        data = augmented(real, class_weight, blends, teacher.vote(blends))
        row_weight = data.weights.sum() / len(train)  # of a real row with its blends

        progress.update("growing the tree")
        penalty = min(self._penalty(teacher, real), len(train)) * row_weight
        nodes = self._search(data, int(penalty), rng)
        return _as_tree(nodes, _probabilities(nodes, data, PRIOR_ROWS * row_weight), columns, train)

    def _leaf_limit(self) -> int:
        """The number of leaves that both limits allow."""
        by_depth = 2 ** min(int(self.max_depth or UNLIMITED_DEPTH), UNLIMITED_DEPTH)
        return min(int(self.max_leaves or by_depth), by_depth)

    def _penalty(self, teacher: Teacher, real: BinnedRows) -> float:
        """The errors that a leaf must save. Chance moves a count by about its square root."""
        errors_per_class = (teacher.out_of_bag_errors(real) + 1) / len(np.unique(real.y))
        return self.leaf_penalty * math.sqrt(errors_per_class / TYPICAL_ERRORS)

    def _search(self, data: BinnedRows, penalty: int, rng: np.random.Generator) -> np.ndarray:
        n_rows = len(data.y)  # no tree has more leaves or levels
        max_depth, max_leaves = (
            int(min(limit or n_rows, n_rows)) for limit in (self.max_depth, self.max_leaves)
        )
        return TreeSearch(data, penalty, max_depth, max_leaves).run(rng)


def _probabilities(nodes: np.ndarray, data: BinnedRows, prior: float) -> np.ndarray:
    """Each node's class shares among real rows and blends, with additive smoothing."""
    weights = np.zeros((len(nodes), data.n_classes))
    leaves = leaves_of(nodes, 0, data.bins, row_numbers(len(data.y)))
    np.add.at(weights, (leaves, data.y), data.weights)
    for node in np.flatnonzero(nodes[:, COLUMN] != LEAF)[::-1]:
        weights[node] = weights[nodes[node, YES_CHILD]] + weights[nodes[node, NO_CHILD]]
    weights += prior / data.n_classes
    return weights / weights.sum(axis=1, keepdims=True)


def _as_tree(
    nodes: np.ndarray, probabilities: np.ndarray, columns: list[BinnedColumn], train: Sample
) -> Tree:
    """The kernels' tree in the table's own terms. Its counts are of real rows only."""

    def split_at(node: int, rows: np.ndarray) -> NodeSplit:
        column, low, high, yes, no, _, _ = nodes[node].tolist()
        if column == LEAF:
            return NodeSplit(probabilities=probabilities[node])
        query = columns[column].query(low, high, train.X[rows, column])
        return NodeSplit(query, (yes, no), probabilities=probabilities[node])

    return Tree.from_splits(train, split_at)

"""`mqs-plus`: model distillation. One small tree is trained on an ensemble's predictions."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from mqsrun import progress
from mqsrun.errors import InputError
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.inputs import sample_weights
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.augmentation import augmented, blend, count_blends
from mqsrun.learners.mqs_plus.binning import BinnedColumn, BinnedRows, bin_sample, row_numbers
from mqsrun.learners.mqs_plus.kernels import COLUMN, LEAF, NO_CHILD, YES_CHILD
from mqsrun.learners.mqs_plus.risk_teacher import RiskTeacher
from mqsrun.learners.mqs_plus.search import TreeSearch
from mqsrun.learners.mqs_plus.teacher import Teacher, mean_set_size
from mqsrun.learners.parameters import ClassWeight, Count, NonNegative
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import NodeSplit, Tree

# The teacher's loss for each class at which `leaf_penalty` is not scaled. Probabilities from the
# teacher are less noisy than its votes, so a leaf needs less evidence.
TYPICAL_LOSS = {"accuracy": 20, "probability": 320}
VALUE_FEE = 0.5  # of a leaf's penalty, for each further value in a subset
UNLIMITED_DEPTH = 32  # allows more leaves than any table has rows
PRIOR_ROWS = 0.5  # are spread evenly over the classes of each node, so that no probability is 0


@dataclass(kw_only=True, repr=False, eq=False)
class MQSPlusClassifier(TreeClassifier):
    """One small tree, distilled from an ensemble and searched for within a limit on its size.

    This is mqsrun's own method, not the paper's. It learns from train and tune alike.

    Parameters
    ----------
    objective : {"accuracy", "probability"}, default="accuracy"
        Minimise the errors, or the log loss. Use "probability" to rank cases by their risk.
    max_leaves, max_depth : int or None, default=None
        The tree has at most so many leaves, and at most so many questions on a path.
    min_samples_leaf : int or None, default=None
        The training rows that each leaf must have, whatever their weights.
    subsets : bool, default=True
        Whether a node may ask `x in {a, b}` about a nominal column.
    class_weight : dict, "balanced" or None, default=None
        The weight of a row of each class.
    query_sets : int, default=50
        The number of trees in the teacher. Each draws a random query set as it grows.
    blends : int, default=8
        New rows for each real one, which the teacher labels. A table counts as having from
        1,000 to 20,000 rows. For "accuracy", none are made if it has 100 rows for each leaf that
        is allowed.
    leaf_penalty : float, default=0.4
        The loss, in real rows, that a leaf must save to stay. It is scaled up if the teacher's
        loss is high, and down if it is low. Raise it for a smaller tree.
    prune, random_state
        See `TreeClassifier`.

    Attributes
    ----------
    details_ : dict
        `mean_set_size`: the number of different queries in a tree of the teacher, on average.
    """

    objective: Literal["accuracy", "probability"] = "accuracy"
    max_leaves: Count | None = None
    max_depth: Count | None = None
    min_samples_leaf: Count | None = None
    subsets: bool = True
    class_weight: ClassWeight = None
    query_sets: Annotated[int, Field(ge=1, le=1000)] = 50
    blends: Annotated[int, Field(ge=0, le=100)] = 8
    leaf_penalty: NonNegative = 0.4

    revision: ClassVar[int] = 3
    _teacher = Teacher.fit  # an ablation in benchmarks/ replaces it

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        tune: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn a tree. See `TreeClassifier.fit` for `tune` and `groups`.

        Only the ratios of `sample_weight` matter. A row of weight 0 is left out.
        """
        train, aside, rng = self._start(X, y, tune, groups)
        if sample_weight is None:
            return self._finish(train, aside, rng)
        if self.prune:
            raise InputError("prune would ignore sample_weight; use leaf_penalty or max_leaves")
        weights = sample_weights(sample_weight, train)
        return self._finish(train.take(weights > 0), aside, rng, weights=weights[weights > 0])

    def _grow(
        self,
        train: Sample,
        tune: Sample,
        rng: np.random.Generator,
        weights: np.ndarray | None = None,
    ) -> Tree:
        columns, real = bin_sample(train, self.subsets)
        distil = self._distil_risks if self.objective == "probability" else self._distil_classes
        data, teacher_loss = distil(real if weights is None else real.times(weights), train, rng)
        row_weight = data.weights.sum() / len(train)  # of a real row with its blends

        progress.update("growing the tree")
        penalty = int(min(self._penalty(teacher_loss, real), len(train)) * row_weight)
        data = data._replace(
            has_log_loss=self.objective == "probability",
            value_fee=int(VALUE_FEE * penalty),
            min_real=int(min(self.min_samples_leaf or 0, len(train))),
        )
        nodes = self._search(data, penalty, rng)
        tree = _as_tree(nodes, _probabilities(nodes, data, PRIOR_ROWS * row_weight), columns, train)
        return replace(tree, is_risk=data.has_log_loss)

    def _distil_classes(
        self, real: BinnedRows, train: Sample, rng: np.random.Generator
    ) -> tuple[BinnedRows, float]:
        """The real rows with blends that carry a vote, and the teacher's errors."""
        class_weight = np.ones(real.n_classes) if train.class_weight is None else train.class_weight
        teacher = self._teacher(real, train.group_numbers(), class_weight, self.query_sets, rng)
        self.details_["mean_set_size"] = mean_set_size(teacher.trees)

        progress.update("labelling new rows")
        n_blends = count_blends(real, self.blends, self._leaf_limit())
        blends, parents = blend(real, train.y[None], n_blends, rng)
        weighted = real.times(train.row_weights)
        data = augmented(weighted, blends, real.weights[parents], teacher.vote(blends))
        return data, teacher.out_of_bag_errors(real)

    def _distil_risks(
        self, real: BinnedRows, train: Sample, rng: np.random.Generator
    ) -> tuple[BinnedRows, float]:
        """The real rows with blends that carry probabilities, and the teacher's log loss."""
        real = real.times(train.row_weights)
        teacher = RiskTeacher.fit(real, train.group_numbers(), self.query_sets, rng)
        self.details_["mean_set_size"] = mean_set_size(teacher.trees)

        progress.update("labelling new rows")
        n_blends = count_blends(real, self.blends, math.inf)  # real rows never suffice for a risk
        blends, parents = blend(real, teacher.circles(real), n_blends, rng)
        data = augmented(real, blends, real.weights[parents], teacher.label(blends, rng))
        return data, teacher.loss

    def _leaf_limit(self) -> int:
        """The number of leaves that both limits allow."""
        by_depth = 2 ** min(int(self.max_depth or UNLIMITED_DEPTH), UNLIMITED_DEPTH)
        return min(int(self.max_leaves or by_depth), by_depth)

    def _penalty(self, teacher_loss: float, real: BinnedRows) -> float:
        """The loss that a leaf must save. Chance moves a sum by about its square root."""
        loss_per_class = (teacher_loss + 1) / len(np.unique(real.y))
        return self.leaf_penalty * math.sqrt(loss_per_class / TYPICAL_LOSS[self.objective])

    def _search(self, data: BinnedRows, penalty: int, rng: np.random.Generator) -> np.ndarray:
        n_rows = len(data.y)  # no tree has more leaves or levels
        max_depth, max_leaves = (
            int(min(limit or n_rows, n_rows)) for limit in (self.max_depth, self.max_leaves)
        )
        return TreeSearch(data, penalty, max_depth, max_leaves).run(rng)


def _probabilities(nodes: np.ndarray, data: BinnedRows, prior: float) -> np.ndarray:
    """Each node's class shares among real rows and blends, with additive smoothing."""
    weights = kernels.class_weights_of(nodes, data, row_numbers(len(data.y)))
    for node in np.flatnonzero(nodes[:, COLUMN] != LEAF)[::-1]:
        weights[node] = weights[nodes[node, YES_CHILD]] + weights[nodes[node, NO_CHILD]]
    weights += prior / data.n_classes
    return weights / weights.sum(axis=1, keepdims=True)


def _as_tree(
    nodes: np.ndarray, probabilities: np.ndarray, columns: list[BinnedColumn], train: Sample
) -> Tree:
    """The kernels' tree in the table's own terms. Its counts are of real rows only."""

    def split_at(node: int, rows: np.ndarray) -> NodeSplit:
        column, yes, no = nodes[node, [COLUMN, YES_CHILD, NO_CHILD]].tolist()
        if column == LEAF:
            return NodeSplit(probabilities=probabilities[node])
        query = columns[column].query(kernels.yes_bins(nodes[node]), train.X[rows, column])
        return NodeSplit(query, (yes, no), probabilities=probabilities[node])

    return Tree.from_splits(train, split_at)

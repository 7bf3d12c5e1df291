"""`mqs-plus`: model distillation. One small tree is trained on an ensemble's predictions."""

import math
from collections.abc import Sequence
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
from mqsrun.learners.mqs_plus.additive import one_blas_thread
from mqsrun.learners.mqs_plus.augmentation import augmented, blend, count_blends
from mqsrun.learners.mqs_plus.binning import (
    BinnedColumn,
    BinnedRows,
    bin_sample,
    thinned,
)
from mqsrun.learners.mqs_plus.calibration import calibrated, smoothed_shares
from mqsrun.learners.mqs_plus.kernels import COLUMN, LEAF, NO_CHILD, YES_CHILD
from mqsrun.learners.mqs_plus.pruning import without_noise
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
UNLIMITED = 2**30  # leaves, levels or rows

RISK_ROWS = 5  # real rows that a leaf of a risk tree has at least
BALANCE = 0.8  # a risk tree is searched for with the rare classes weighted up, which ranks better
LIMITED_PENALTY = 0.3  # of a risk tree's penalty is needed where a limit keeps the tree small

# Of a larger table, the teacher and the search get a sample.
TEACHER_ROWS, ROWS_PER_LEAF = 50_000, 3_000
TEACHER_CELLS = 10_000_000  # rows × classes
TREES_FOR_LOSS = 12  # suffice if the teacher labels no blend, and only sets the penalty


@dataclass(kw_only=True, repr=False, eq=False)
class MQSPlusClassifier(TreeClassifier):
    """One small tree, distilled from an ensemble and searched for within a limit on its size.

    This is mqsrun's own method, not the paper's. It learns from train and tune alike.

    Parameters
    ----------
    objective : {"accuracy", "probability"}, default="accuracy"
        Minimise the errors, or the log loss. Use "probability" to rank cases by their risk. Each
        risk then lies within the 95% Wilson interval of its leaf's rows.
    max_leaves, max_depth : int or None, default=None
        The tree has at most so many leaves, and at most so many questions on a path.
    min_samples_leaf : int or None, default=None
        The training rows that each leaf must have, whatever their weights. For "probability",
        None means five, or half of a table of under ten rows.
    subsets : bool, default=True
        Whether a node may ask `x in {a, b}` about a nominal column.
    class_weight : dict, "balanced" or None, default=None
        The weight of a row of each class.
    query_sets : int, default=50
        The number of trees in the teacher. Each draws a random query set as it grows.
    blends : int, default=8
        New rows for each real one, which the teacher labels. A table counts as having from
        1,000 to 10,000 rows. For "accuracy", none are made if it has 100 rows for each leaf that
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

    revision: ClassVar[int] = 5
    # The ablations in benchmarks/ replace these.
    _teacher = Teacher.fit
    _search = TreeSearch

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

    def trees_of_sizes(
        self, X: ArrayLike, y: ArrayLike, sizes: Sequence[int], groups: ArrayLike | None = None
    ) -> list[Tree]:
        """A tree for each `max_leaves` in `sizes`, from one teacher and one search."""
        train, _, rng = self._start(X, y, None, groups)
        return self._grow_sizes(train, sizes, np.ones(len(train)), rng)

    def _grow(
        self,
        train: Sample,
        tune: Sample,
        rng: np.random.Generator,
        weights: np.ndarray | None = None,
    ) -> Tree:
        weights = np.ones(len(train)) if weights is None else weights
        return self._grow_sizes(train, [self.max_leaves or UNLIMITED], weights, rng)[0]

    def _grow_sizes(
        self, train: Sample, sizes: Sequence[int], weights: np.ndarray, rng: np.random.Generator
    ) -> list[Tree]:
        is_risk = self.objective == "probability"
        max_leaves = int(min(max(sizes), 2 ** min(int(self.max_depth or 30), 30)))
        # Rows that are left out could not count towards `min_samples_leaf`.
        enough = max(ROWS_PER_LEAF * max_leaves, TEACHER_ROWS)
        rows, factors = thinned(train.y, UNLIMITED if self.min_samples_leaf else enough, rng)
        sample = train if len(rows) == len(train) else train.take(rows)
        columns, real = bin_sample(sample, self.subsets)
        real = real.times(weights[rows] * factors)
        data, teacher_loss = self._distil(real, sample, max_leaves, rng)

        progress.update("growing the tree")
        search = self._searcher(data, len(train), teacher_loss, max_leaves)
        nodes, trees = search.run(rng), {}
        data = data._replace(value_fee=search.data.value_fee)
        for size in sorted(sizes, reverse=True):
            kept = nodes = search.shrunk(nodes, min(size, max_leaves))
            if is_risk and self.leaf_penalty:
                kept = without_noise(nodes, data, teacher_loss)
            tree = _as_tree(kept, smoothed_shares(kept, data, len(train)), columns, train)
            tree = replace(tree, is_risk=is_risk, class_weight=train.class_weight)
            trees[size] = calibrated(tree, train, weights) if is_risk else tree
        return [trees[size] for size in sizes]

    def _distil(
        self, real: BinnedRows, train: Sample, max_leaves: int, rng: np.random.Generator
    ) -> tuple[BinnedRows, float]:
        """The real rows with labelled blends, and the teacher's loss on rows it did not see."""
        rows, factors = thinned(train.y, min(TEACHER_ROWS, TEACHER_CELLS // real.n_classes), rng)
        seen = real.take(rows).times(factors)
        groups = np.unique(train.group_numbers()[rows], return_inverse=True)[1]
        teacher: Teacher | RiskTeacher
        if self.objective == "probability":
            seen = seen.times(train.row_weights[rows])
            with one_blas_thread():
                teacher = RiskTeacher.fit(seen, groups, self.query_sets, rng)
            n_blends = count_blends(seen, self.blends, math.inf)  # no rows suffice for a risk
            blends, parents = blend(seen, teacher.circles(seen), n_blends, rng)
            vote, loss = teacher.label(blends, rng), teacher.loss
        else:
            n_blends = count_blends(real, self.blends, max_leaves)
            n_trees = self.query_sets if n_blends else min(self.query_sets, TREES_FOR_LOSS)
            costs = np.ones(real.n_classes) if train.class_weight is None else train.class_weight
            teacher = self._teacher(seen, groups, costs, n_trees, rng)
            blends, parents = blend(seen, seen.y[None].astype(int), n_blends, rng)
            vote, loss = teacher.vote(blends), teacher.out_of_bag_errors(seen)
        self.details_["mean_set_size"] = mean_set_size(teacher.trees)
        return augmented(real.times(train.row_weights), blends, seen.weights[parents], vote), loss

    def _searcher(
        self, data: BinnedRows, n_rows: int, teacher_loss: float, max_leaves: int
    ) -> TreeSearch:
        """The search, with what a tree costs. `data` stands for `n_rows` real rows."""
        row_weight = data.class_weights().sum() / n_rows  # with its blends
        penalty = min(self._penalty(teacher_loss, data), n_rows) * row_weight
        fee, least = int(VALUE_FEE * penalty), self.min_samples_leaf or 0
        if self.objective == "probability":
            data = data.balanced(BALANCE)._replace(
                has_log_loss=True, counts_errors=data.n_classes > 2
            )
            penalty *= LIMITED_PENALTY if max_leaves < UNLIMITED else 1
            least = least or min(RISK_ROWS, n_rows // 2)
        data = data._replace(value_fee=fee, min_real=int(min(least, n_rows)))
        limits = (
            int(min(limit or UNLIMITED, len(data.y))) for limit in (self.max_depth, max_leaves)
        )
        return self._search(data, int(penalty), *limits)

    def _penalty(self, teacher_loss: float, data: BinnedRows) -> float:
        """The loss that a leaf must save. Chance moves a sum by about its square root."""
        loss_per_class = (teacher_loss + 1) / np.count_nonzero(data.class_weights())
        return self.leaf_penalty * math.sqrt(loss_per_class / TYPICAL_LOSS[self.objective])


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

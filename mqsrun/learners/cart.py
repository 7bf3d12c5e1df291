"""CART, grown by scikit-learn and turned into our tree."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from mqsrun import progress
from mqsrun.grouping import first_rows
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.criteria import information
from mqsrun.learners.parameters import ClassWeight, Count, NonNegative
from mqsrun.learners.tables import MANY_VALUES, as_values, is_continuous
from mqsrun.trees.pruning import cut_where, errors_at, last_within, link_strengths
from mqsrun.trees.questions import NO, YES, AtMost, Equals, Query, midpoint
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import NodeSplit, Tree

Criterion = Literal["gini", "entropy", "log_loss"]  # the last two are the same
Encoding = Literal["codes", "one-hot", "queries"]
Feature = int | Equals  # a column to put thresholds on, or an indicator

_MAX_INDICATOR_CELLS = 2**26  # 256 MB


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(TreeClassifier):
    """scikit-learn's CART: two-way questions by impurity, by default until leaves are pure.

    Parameters
    ----------
    encoding : {"one-hot", "codes", "queries"}, default="one-hot"
        Ordered and numeric columns always get thresholds. "one-hot" asks `x = v` of nominal
        columns. "codes" puts thresholds on their values' indices instead. "queries" is "one-hot"
        with `x = v` also for ordered columns and for numeric ones of at most 12 values.
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
    max_depth : int or None, default=None
    min_samples_leaf : int, default=1
    min_impurity_decrease : float, default=0.0
    ccp_alpha : float, default=0.0
    class_weight : dict, "balanced" or None, default=None
        These six are scikit-learn's.
    max_leaves : int or None, default=None
        Grow best-first, up to this many leaves: scikit-learn's `max_leaf_nodes`.
    cv : int or None, default=None
        Prune by cost-complexity, as strongly as cross-validation in this many folds finds best.
    prune : str or None, default=None
        How to prune the tree after that.
    random_state : int, RandomState or None
        Chooses among equally good questions, and draws the folds.
    """

    encoding: Encoding = "one-hot"
    criterion: Criterion = "gini"
    max_depth: Count | None = None
    min_samples_leaf: Count = 1
    min_impurity_decrease: NonNegative = 0.0
    ccp_alpha: NonNegative = 0.0
    class_weight: ClassWeight = None
    max_leaves: Count | None = None
    cv: Annotated[int, Field(ge=2)] | None = None

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        features, self.details_["values_left_out"] = choose_features(train, self.encoding)
        matrix = _matrix(train, features)
        tree = self._fit_tree(train, matrix, features)
        if self.cv is None or tree.n_nodes == 1:
            return tree
        folds = _stratified_folds(train, self.cv, rng)
        n_folds = folds.max() + 1
        if n_folds == 1:  # all rows are of one group
            return tree

        strengths = ccp_strengths(tree, self.criterion)
        alphas = _candidate_alphas(strengths)
        errors = np.zeros(len(alphas))
        for fold in range(n_folds):
            progress.update(f"Cross-validating the pruning: fold {fold + 1} of {n_folds}")
            held = folds == fold
            trial = self._fit_tree(train.take(~held), matrix[~held], features)
            trial_strengths = ccp_strengths(trial, self.criterion)
            errors += errors_at(alphas, trial, trial_strengths, train.take(held))
        return cut_where(tree, strengths <= last_within(alphas, errors))

    def _fit_tree(self, sample: Sample, matrix: np.ndarray, features: list[Feature]) -> Tree:
        if self.max_leaves == 1:  # which scikit-learn does not allow
            return Tree.from_splits(sample, lambda node, rows: NodeSplit())
        limit = len(sample) + 1  # a higher one means the same, and could overflow in C
        grower = DecisionTreeClassifier(
            criterion=self.criterion,
            max_depth=self.max_depth and min(self.max_depth, limit),
            max_leaf_nodes=self.max_leaves and min(self.max_leaves, limit),
            min_samples_leaf=min(self.min_samples_leaf, limit),
            ccp_alpha=self.ccp_alpha,
            min_impurity_decrease=self.min_impurity_decrease,
            random_state=self.random_state,
        )
        weights = None if sample.class_weight is None else sample.row_weights
        # scikit-learn's checks take longer than a small fit, but they also find the missing values.
        has_missing = bool(np.isnan(matrix).any())
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            # Many classes are not a sign of regression here.
            warnings.filterwarnings("ignore", "The number of unique classes")
            grower.fit(matrix, sample.y, weights, check_input=has_missing)
        return _convert(grower.tree_, sample, matrix, features)


def choose_features(sample: Sample, encoding: Encoding) -> tuple[list[Feature], int]:
    """What scikit-learn may ask about, and how many rare values got no indicator."""
    tallies, continuous = {}, is_continuous(sample)
    for index, column in enumerate(sample.schema):
        if encoding == "queries" or (encoding == "one-hot" and column.kind == "nominal"):
            values, counts = np.unique(sample.X[:, index], return_counts=True)
            asked = np.isnan(values) | ~continuous[index]
            tallies[index] = values[asked], counts[asked]

    sizes = np.array([len(values) for values, _ in tallies.values()], dtype=int)
    max_values = MANY_VALUES
    while (
        max_values > 16 and np.minimum(sizes, max_values).sum() * len(sample) > _MAX_INDICATOR_CELLS
    ):
        max_values //= 2

    features: list[Feature] = []
    for index, column in enumerate(sample.schema):
        if encoding == "codes" or column.kind != "nominal":
            features.append(index)
        if index in tallies:
            values, counts = tallies[index]
            commonest = np.sort(np.argsort(-counts, kind="stable")[:max_values])
            features += [Equals(index, value) for value in as_values(values[commonest])]
    return features, int(np.maximum(sizes - max_values, 0).sum())


def _matrix(sample: Sample, features: list[Feature]) -> np.ndarray:
    """Numbers go in as ranks: scikit-learn rounds to float32, where close timestamps are equal."""
    matrix = np.empty((len(sample), len(features)), dtype=np.float32, order="F")
    for index, feature in enumerate(features):
        if isinstance(feature, Equals):
            matrix[:, index] = feature.branch(sample.X[:, feature.column]) == YES
        else:
            codes = sample.X[:, feature]
            ranks = np.unique(codes, return_inverse=True)[1]
            matrix[:, index] = np.where(np.isnan(codes), np.nan, ranks)
    return matrix


def _convert(grown: Any, sample: Sample, matrix: np.ndarray, features: list[Feature]) -> Tree:
    """scikit-learn's arrays as our tree. The rows go down with it, to turn ranks into values."""
    lefts, rights = grown.children_left.tolist(), grown.children_right.tolist()
    asked, cuts, missing_left = grown.feature, grown.threshold, grown.missing_go_to_left

    def query(node: int, rows: np.ndarray) -> Query:
        feature = features[asked[node]]
        if isinstance(feature, Equals):
            return feature
        codes, ranks = sample.X[rows, feature], matrix[rows, asked[node]]
        above = codes[ranks > cuts[node]]
        if not len(above):  # all numbers go left, and the missing values right
            return Equals(feature, None)
        low, high = float(codes[ranks <= cuts[node]].max()), float(above.min())
        threshold = midpoint(low, high)
        if sample.schema[feature].kind != "numeric":
            threshold //= 1  # the code of a category
        return AtMost(feature, threshold, YES if missing_left[node] else NO)

    def split_at(node: int, rows: np.ndarray) -> NodeSplit:
        left, right = lefts[node], rights[node]
        if left < 0:
            return NodeSplit()
        question = query(node, rows)
        # An indicator is 1 for yes, and scikit-learn sends the higher value to the right.
        return NodeSplit(question, (left, right) if isinstance(question, AtMost) else (right, left))

    return Tree.from_splits(sample, split_at)


def ccp_strengths(tree: Tree, criterion: Criterion) -> np.ndarray:
    """The `ccp_alpha` at which scikit-learn would drop each question."""
    if criterion != "gini":
        return link_strengths(tree, information(tree.counts))
    rows = tree.counts.sum(axis=1)
    return link_strengths(tree, rows - (tree.counts**2).sum(axis=1) / rows)


def _candidate_alphas(strengths: np.ndarray) -> np.ndarray:
    """For each tree of the sequence, the geometric middle of the alphas at which it is best."""
    steps = np.unique(np.maximum(strengths, 0))
    return np.append(np.sqrt(steps[:-1] * steps[1:]), np.inf)


def _stratified_folds(sample: Sample, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. Groups are dealt out class by class, by the class of their first row.

    scikit-learn's splitters would refuse a table whose classes have fewer rows than folds.
    """
    groups = sample.group_numbers()
    y = sample.y[first_rows(groups)]
    folds = np.empty(len(y), dtype=int)
    folds[np.lexsort((rng.random(len(y)), y))] = np.arange(len(y)) % min(n_folds, len(y))
    return folds[groups]

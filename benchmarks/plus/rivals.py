"""Other trees within a limit. They take numbers only, and have `n_nodes_` once fitted."""

from collections import Counter

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.tree import DecisionTreeClassifier

TIME_LIMIT = 3  # seconds for one solve, after which the best tree so far is taken


class CART:
    """scikit-learn's tree. With a grid, five-fold cross-validation chooses from it."""

    def __init__(self, grid=None, **limit):
        self.grid, self.limit = grid, limit

    def fit(self, X, y):
        tree = DecisionTreeClassifier(random_state=0, **self.limit)
        if self.grid:
            grid = self.grid | {"criterion": ["gini", "entropy"]}
            search = GridSearchCV(tree, grid, cv=KFold(5), refit=False).fit(X, y)
            tree.set_params(**search.best_params_)
        self.predict, self.n_nodes_ = tree.fit(X, y).predict, tree.tree_.node_count
        return self


class Forest(RandomForestClassifier):
    n_nodes_ = np.nan


class ConTree:
    """pycontree: the optimal tree over all thresholds, with a cost for each split."""

    COMPLEXITY_COST = 0.01  # of the rows

    def __init__(self, max_depth):
        self.max_depth = max_depth

    def fit(self, X, y):
        import pycontree

        self.medians_ = np.nan_to_num(np.nanmedian(X, axis=0))
        self.classes_, y = np.unique(y, return_inverse=True)
        self.solver_ = pycontree.ConTree(
            max_depth=self.max_depth, complexity_cost=self.COMPLEXITY_COST, time_limit=TIME_LIMIT
        )
        self.n_nodes_ = 2 * self.solver_.fit(self._filled(X), y).get_num_leaf_nodes() - 1
        return self

    def predict(self, X):
        return self.classes_[self.solver_.predict(self._filled(X))]

    def _filled(self, X):
        return np.where(np.isnan(X), self.medians_, X)


class STreeD:
    """pystreed: the optimal tree on a forest's most useful tests, with a tuned leaf penalty."""

    N_TESTS = 32  # at depth 4, the time grows with the fourth power of this
    PENALTIES = (4, 1.5, 0.5)  # errors that a split must save; a third of the rows choose one

    def __init__(self, max_depth):
        self.max_depth = max_depth

    def fit(self, X, y):
        self.medians_ = np.nan_to_num(np.nanmedian(X, axis=0))
        self.columns_, self.thresholds_ = self._useful_tests(self._filled(X), y)
        answers = self._answers(X)
        grow, check, grow_y, check_y = train_test_split(answers, y, test_size=1 / 3, random_state=0)

        def accuracy(penalty):
            solver, classes = self._solve(grow, grow_y, penalty)
            return np.mean(classes[solver.predict(check)] == check_y)

        self.solver_, self.classes_ = self._solve(answers, y, max(self.PENALTIES, key=accuracy))
        self.n_nodes_ = 2 * self.solver_.get_n_leaves() - 1
        return self

    def predict(self, X):
        return self.classes_[self.solver_.predict(self._answers(X))]

    def _useful_tests(self, X, y):
        forest = RandomForestClassifier(20, criterion="entropy", max_depth=4, max_features=0.5)
        gains: Counter = Counter()
        for estimator in forest.set_params(random_state=0).fit(X, y):
            tree = estimator.tree_
            impurity = tree.impurity * tree.weighted_n_node_samples
            gain = impurity - impurity[tree.children_left] - impurity[tree.children_right]
            for node in np.flatnonzero(tree.feature >= 0):
                gains[tree.feature[node], tree.threshold[node]] += gain[node]
        return map(list, zip(*dict(gains.most_common(self.N_TESTS)), strict=True))

    def _solve(self, answers, y, penalty):
        import pystreed

        classes, y = np.unique(y, return_inverse=True)
        solver = pystreed.STreeDClassifier(
            "cost-complex-accuracy",
            max_depth=self.max_depth,
            cost_complexity=penalty / len(y),
            time_limit=TIME_LIMIT,
        )
        return solver.fit(answers, y), classes

    def _filled(self, X):
        return np.where(np.isnan(X), self.medians_, X)

    def _answers(self, X):
        return (self._filled(X)[:, self.columns_] <= self.thresholds_).astype(np.intc)

"""pystreed's optimal trees on the queries that mqs-plus has, tuned by inner cross-validation."""

import time
from typing import NamedTuple

import numpy as np
from pystreed import STreeDClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs.candidates import answers, candidate_queries
from mqsrun.trees.schema import encode

FOLDS = 3
PENALTIES = (4, 1.5, 0.5)  # errors that a split must save
WIDTHS = (None, 16)  # all queries, or the few that a forest values most, which allows more depth
DEPTHS = range(2, 11)
# A level multiplies the time by ten or more, so the depth that takes this long is the last.
LAST_DEPTH_SECONDS = 0.1
TIME_LIMIT = 60


class Setting(NamedTuple):
    depth: int
    penalty: float
    width: int | None


class TunedSTreeD(ClassifierMixin, BaseEstimator):
    def __init__(self, random_state=0):
        self.random_state = random_state

    def fit(self, X, y):
        sample, self.classes_ = to_sample(X, y)
        self.schema_, self.queries_ = sample.schema, candidate_queries(sample, "always")
        table = self._answers(X)
        errors = dict(self._cross_validate(table, sample.y))
        # Among equals the simplest wins.
        best = min(errors, key=lambda setting: (errors[setting], setting.depth, -setting.penalty))
        self.columns_ = self._ranking(table, sample.y)[: best.width]
        self.solver_, self.labels_ = _solve(table[:, self.columns_], sample.y, best)
        self.details_ = best._asdict() | {
            "deepest_tried": max(
                setting.depth for setting in errors if setting.width == best.width
            ),
            "proved": self.solver_.fit_result.is_optimal(),
        }
        return self

    def predict(self, X):
        return self.classes_[self.labels_[self.solver_.predict(self._answers(X)[:, self.columns_])]]

    def get_n_leaves(self):
        return self.solver_.get_n_leaves()

    def get_depth(self):
        return self.solver_.get_depth()

    def _answers(self, X):
        return answers(self.queries_, encode(self.schema_, X)).astype(np.intc)

    def _ranking(self, table, y):
        """The queries by importance, without those that repeat or negate another."""
        distinct = np.unique(table ^ table[0], axis=1, return_index=True)[1]
        forest = RandomForestClassifier(random_state=self.random_state).fit(table[:, distinct], y)
        return distinct[np.argsort(-forest.feature_importances_, kind="stable")]

    def _cross_validate(self, table, y):
        """Yield each setting that is in reach, with its errors."""
        splits = KFold(FOLDS, shuffle=True, random_state=self.random_state).split(y)
        folds = [(grow, test, self._ranking(table[grow], y[grow])) for grow, test in splits]
        for width in WIDTHS:
            for depth in DEPTHS:
                start = time.process_time()
                for penalty in PENALTIES:
                    setting = Setting(depth, penalty, width)
                    yield setting, sum(_errors(table, y, setting, *fold) for fold in folds)
                if time.process_time() - start > LAST_DEPTH_SECONDS * FOLDS * len(PENALTIES):
                    break


def _errors(table, y, setting, grow, test, ranking):
    table = table[:, ranking[: setting.width]]
    solver, labels = _solve(table[grow], y[grow], setting)
    return np.count_nonzero(labels[solver.predict(table[test])] != y[test])


def _solve(table, y, setting):
    labels, y = np.unique(y, return_inverse=True)
    solver = STreeDClassifier(
        "cost-complex-accuracy",
        max_depth=setting.depth,
        cost_complexity=setting.penalty / len(y),
        time_limit=TIME_LIMIT,
    )
    return solver.fit(table, y), labels

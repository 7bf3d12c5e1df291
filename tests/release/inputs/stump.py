"""An outside estimator. Its bytes are part of its runs' keys, so this file must never change."""

from sklearn.tree import DecisionTreeClassifier


def stump(depth=1, random_state=None):
    return DecisionTreeClassifier(max_depth=depth, random_state=random_state)

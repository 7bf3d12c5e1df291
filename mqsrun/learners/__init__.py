"""The tree learners, as scikit-learn estimators."""

"""Finding a fitted learner inside scikit-learn's pipelines, searches and other wrappers."""

from typing import Any

from sklearn.pipeline import Pipeline


def innermost(estimator: Any) -> tuple[Any, list[Any]]:
    """The learner itself, and the steps that transform its input."""
    steps: list[Any] = []
    while True:
        if isinstance(estimator, Pipeline):
            *before, estimator = (step for _, step in estimator.steps)
            steps += [step for step in before if hasattr(step, "transform")]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif hasattr(getattr(estimator, "estimator_", None), "tree_"):  # an ensemble's is unfitted
            estimator = estimator.estimator_
        else:
            return estimator, steps

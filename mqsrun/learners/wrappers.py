"""Finding a fitted learner inside scikit-learn's pipelines and parameter searches."""

from typing import Any

from sklearn.pipeline import Pipeline


def innermost(estimator: Any) -> tuple[Any, list[Any]]:
    """The learner itself, and the steps that transform its input."""
    steps: list[Any] = []
    while isinstance(estimator, Pipeline) or hasattr(estimator, "best_estimator_"):
        if isinstance(estimator, Pipeline):
            *before, estimator = (step for _, step in estimator.steps)
            steps += [step for step in before if hasattr(step, "transform")]
        else:
            estimator = estimator.best_estimator_
    return estimator, steps

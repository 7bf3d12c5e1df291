"""Parameters that name classes, such as `class_weight`.

Users write the classes' names. Many libraries and wrappers work only if the classes are 0, 1, 2,
so these parameters and `y` are turned into such codes together.
"""

from collections.abc import Collection, Sequence
from typing import Any

from mqsrun.errors import InputError, unknown
from mqsrun.learners import wrappers
from mqsrun.learners.base import TreeClassifier
from mqsrun.trees.schema import as_text


def reads_class_names(estimator: Any) -> bool:
    """Our own learners do, unless a wrapper such as bagging recodes `y` on its way to them."""
    are_ours = all(isinstance(one, TreeClassifier) for one in wrappers.receivers(estimator))
    return are_ours and wrappers.fit_keyword(estimator, "tune") is not None


def coded_params(
    estimator: Any, learned: Sequence[str], classes: Collection[str]
) -> dict[str, Any]:
    """The parameters that name classes, with each class's index in `learned` for its name."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    coded: dict[str, Any] = {}
    for key, value in params.items():
        if _are_weights(key, value):
            coded[key] = _coded_weights(value, learned, classes)
        elif key.endswith(("param_grid", "param_distributions")):
            grids = [value] if isinstance(value, dict) else value
            if any(_are_weights(name, one) for grid in grids for name, one in _listed(grid)):
                coded[key] = [_coded_grid(grid, learned, classes) for grid in grids]
        elif _is_dummys_constant(key, params) and as_text(value) in learned:
            coded[key] = learned.index(as_text(value))
    return coded


def _are_weights(key: str, value: Any) -> bool:
    return key.endswith("class_weight") and isinstance(value, dict)


def _is_dummys_constant(key: str, params: dict[str, Any]) -> bool:
    strategy = params.get(key.removesuffix("constant") + "strategy")
    return key.endswith("constant") and isinstance(strategy, str) and strategy == "constant"


def _listed(grid: dict[str, Any]) -> list[tuple[str, Any]]:
    """Each parameter with each of its values, apart from those drawn from a distribution."""
    lists = {name: values for name, values in grid.items() if isinstance(values, list | tuple)}
    return [(name, value) for name, values in lists.items() for value in values]


def _coded_grid(
    grid: dict[str, Any], learned: Sequence[str], classes: Collection[str]
) -> dict[str, Any]:
    coded = dict(grid)
    for name in {name for name, value in _listed(grid) if _are_weights(name, value)}:
        coded[name] = [
            _coded_weights(value, learned, classes) if isinstance(value, dict) else value
            for value in grid[name]
        ]
    return coded


def _coded_weights(
    weights: dict[Any, float], learned: Sequence[str], classes: Collection[str]
) -> dict[int, float]:
    by_name = {as_text(name): weight for name, weight in weights.items()}
    if not_classes := by_name.keys() - set(classes):
        if weights.keys() <= set(range(len(classes))):  # written in Python, for the codes in y
            return weights
        raise InputError(f"class_weight: {unknown('class', min(not_classes), sorted(classes))}")
    return {code: by_name.get(label, 1) for code, label in enumerate(learned)}

"""Parameters that name classes, such as `class_weight`.

Users write the classes' names. Many libraries and wrappers work only if the classes are 0, 1, 2,
so these parameters and `y` are turned into such codes together.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from mqsrun.errors import InputError, unknown
from mqsrun.learners import wrappers
from mqsrun.learners.base import TreeClassifier
from mqsrun.trees.schema import as_text


class CodedWeights(dict[Any, float]):
    """Weights by code, which a learner also finds by the code as text, or by the class's name."""

    def __init__(self, weights: Any = (), names: Sequence[str] = ()) -> None:
        super().__init__(weights)
        self._codes = {name: code for code, name in enumerate(names)}
        self._codes |= {str(code): code for code in range(len(names))}

    def __getitem__(self, key: Any) -> float:
        return super().__getitem__(self._codes.get(key, key))

    def __contains__(self, key: Any) -> bool:
        return super().__contains__(self._codes.get(key, key))

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(self._codes.get(key, key), default)


def reads_class_names(estimator: Any) -> bool:
    """Our own learners do, unless a wrapper such as bagging recodes `y` on its way to them."""
    are_ours = all(isinstance(one, TreeClassifier) for one in wrappers.receivers(estimator))
    return are_ours and wrappers.fit_keyword(estimator, "tune") is not None


def has_own_weights(estimator: Any, searched: Mapping[str, Sequence[Any]]) -> bool:
    """Whether coded weights reach code that is neither scikit-learn's nor ours."""
    takes_them = (
        name.endswith("class_weight") and "__" not in name
        for part in _foreign_parts(estimator)
        for name in _params(part)
    )
    if not any(takes_them):
        return False
    given = [*_params(estimator).items(), *_listed(searched)]
    given += [pair for key, value in given for grid in _grids(key, value) for pair in _listed(grid)]
    return any(_are_weights(name, value) for name, value in given)


def notice_of_codes(
    estimator: Any,
    params: Mapping[str, Any],
    searched: Mapping[str, Sequence[Any]],
    classes: Sequence[str],
    is_encoded: bool,
) -> str | None:
    """For a user's own code that is told of classes by name, and then meets them as codes."""
    has_weights = has_own_weights(estimator, searched)
    has_codes = is_encoded or (has_weights and not reads_class_names(estimator))
    are_codes = list(classes) == [str(code) for code in range(len(classes))]
    if not has_codes or not _foreign_parts(estimator):
        return None
    named = {
        name
        for name, value in [*params.items(), *_listed(searched)]
        if _names_classes(value, classes) and not (has_weights and _are_weights(name, value))
        if not are_codes or _are_weights(name, value)
    }
    codes = "gets the classes as the codes 0, 1, ... in the text order of their names"
    if named:
        advice = "" if has_weights else " To give it the names in y, set `encoding: none`."
        return f"{codes}, but its parameter `{min(named)}` is not turned into those codes.{advice}"
    return f"{codes}, in y and in `class_weight`." if has_weights and not are_codes else None


def coded_params(
    estimator: Any, learned: Sequence[str], classes: Collection[str]
) -> dict[str, Any]:
    """The parameters that name classes, with each class's index in `learned` for its name."""
    params = _params(estimator)
    coded: dict[str, Any] = {}
    for key, value in params.items():
        if _are_weights(key, value):
            coded[key] = _coded_weights(value, learned, classes)
        elif grids := _grids(key, value):
            if any(_are_weights(name, one) for grid in grids for name, one in _listed(grid)):
                coded[key] = [_coded_grid(grid, learned, classes) for grid in grids]
        elif _is_dummys_constant(key, params) and as_text(value) in learned:
            coded[key] = learned.index(as_text(value))
    return coded


def _params(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def _foreign_parts(estimator: Any) -> list[Any]:
    parts = [estimator, *wrappers.descendants(estimator)]
    return [part for part in parts if not type(part).__module__.startswith(("sklearn.", "mqsrun."))]


def _names_classes(value: Any, classes: Sequence[str]) -> bool:
    if isinstance(value, dict):
        return any(as_text(key) in classes for key in value)
    items = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(item, str) and item in classes for item in items)


def _grids(key: str, value: Any) -> list[dict[str, Any]]:
    if not key.endswith(("param_grid", "param_distributions")):
        return []
    return [value] if isinstance(value, dict) else value


def _are_weights(key: str, value: Any) -> bool:
    return key.endswith("class_weight") and isinstance(value, dict)


def _is_dummys_constant(key: str, params: dict[str, Any]) -> bool:
    strategy = params.get(key.removesuffix("constant") + "strategy")
    return key.endswith("constant") and isinstance(strategy, str) and strategy == "constant"


def _listed(grid: Mapping[str, Any]) -> list[tuple[str, Any]]:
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
    return CodedWeights(enumerate(by_name.get(label, 1) for label in learned), learned)

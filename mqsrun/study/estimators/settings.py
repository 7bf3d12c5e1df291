"""What a run sets in a user's estimator, so that every library gets the same treatment.

That is the run's seed and one thread. A library that has categories of its own is told of them.
Many libraries and wrappers work only if the classes are 0, 1, 2, while users write their names. So
`y` and the parameters that name classes, such as `class_weight`, are turned into codes together.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from mqsrun.errors import InputError, unknown
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.wrappers import descendants, fit_keyword, receivers
from mqsrun.trees.schema import as_text

SEEDS = ("random_seed", "random_state")
_THREADS = ("thread_count", "n_jobs")
# The boosting libraries, with parameters that they list only if they are set. Each is given its
# value under the first name, unless it is set under any. CatBoost refuses two names for one thing.
_BOOSTERS: dict[str, dict[tuple[str, ...], Any]] = {
    "catboost": {
        SEEDS: None,
        _THREADS: 1,
        ("verbose", "silent", "logging_level"): False,  # or it prints a line for each tree
        ("allow_writing_files",): False,  # or all workers write into one folder
    },
    "lightgbm": {("verbose", "verbosity"): -1},
    "xgboost": {},
}
_GRIDS = ("param_grid", "param_distributions")


def set_up(estimator: Any, given: Collection[str], seed: int) -> None:
    """Set up the estimator and all inside it. The parameters that the user has `given` stay."""
    parts = {"": estimator} | {f"{key}__": value for key, value in _params(estimator).items()}
    for prefix, part in parts.items():
        now, unlisted = _params(part), _BOOSTERS.get(_booster(part), {})
        settings = {names[0]: value for names, value in unlisted.items() if not now.keys() & names}
        if not any(prefix + name in given for name in SEEDS):
            settings |= dict.fromkeys((now | settings).keys() & SEEDS, seed)
        if not type(part).__module__.startswith("sklearn."):  # joblib governs those
            threads = (name for name in now.keys() & _THREADS if prefix + name not in given)
            settings |= {name: 1 for name in threads if now[name] in (None, -1)}
        if settings:
            part.set_params(**settings)


def takes_categories(estimator: Any, given: dict[str, Any]) -> bool:
    if any(key.endswith("enable_categorical") and not value for key, value in given.items()):
        return False
    return all(
        _booster(part) or getattr(part, "categorical_features", None) is not None
        for part in receivers(estimator)
    )


def needs_whole_categories(estimator: Any) -> bool:
    """Whether a missing cell must be one more category."""
    return "catboost" in map(_booster, receivers(estimator))


def declare_categories(estimator: Any, X: pd.DataFrame) -> None:
    for part in receivers(estimator):
        if _booster(part) == "xgboost":
            part.set_params(enable_categorical=True)
        elif _booster(part) == "catboost" and "cat_features" not in part.get_params():
            # Of a list it would keep a copy, which scikit-learn's `clone` refuses.
            part.set_params(cat_features=tuple(X.select_dtypes("category").columns))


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
    are_ours = all(isinstance(one, TreeClassifier) for one in receivers(estimator))
    return are_ours and fit_keyword(estimator, "tune") is not None


def coded_params(
    estimator: Any, learned: Sequence[str], classes: Collection[str]
) -> dict[str, Any]:
    """The parameters that name classes, with each class's index in `learned` for its name."""

    def coded(key: str, value: Any) -> Any:
        if not _has_weights(key, value):
            return value
        if not isinstance(value, dict):
            return [coded(key, one) for one in value]
        if key.endswith(_GRIDS):
            return {name: coded(name, values) for name, values in value.items()}
        by_name = {as_text(name): weight for name, weight in value.items()}
        if not (strays := by_name.keys() - set(classes)):
            return CodedWeights(enumerate(by_name.get(label, 1) for label in learned), learned)
        if value.keys() <= set(range(len(classes))):  # written in Python, for the codes in y
            return value
        raise InputError(f"class_weight: {unknown('class', min(strays), sorted(classes))}")

    params = _params(estimator)
    found = {key: coded(key, value) for key, value in params.items() if _has_weights(key, value)}
    for key in (key for key in params if key.endswith("constant")):  # as DummyClassifier's
        strategy, label = params.get(key.removesuffix("constant") + "strategy"), params[key]
        if strategy == "constant" and as_text(label) in learned:
            found[key] = learned.index(as_text(label))
    return found


def notice_of_codes(
    estimator: Any,
    params: Mapping[str, Any],
    searched: Mapping[str, Sequence[Any]],
    classes: Sequence[str],
    is_encoded: bool,
) -> str | None:
    """For a user's own code that is told of classes by name, and then meets them as codes."""
    parts, own = [estimator, *descendants(estimator)], _params(estimator)
    if all(type(part).__module__.startswith(("sklearn.", "mqsrun.")) for part in parts):
        return None
    given = [*params.items(), *searched.items()]
    is_weighted = any(key.endswith("class_weight") for key in own) and any(
        _has_weights(*pair) for pair in [*given, *own.items()]
    )
    if not is_encoded and (not is_weighted or reads_class_names(estimator)):
        return None
    are_codes = list(classes) == [str(code) for code in range(len(classes))]
    for name, value in given:
        is_coded = is_weighted if _has_weights(name, value) else are_codes
        if _names_classes(value, classes) and not is_coded:
            advice = "" if is_weighted else " To give it the names in y, set `encoding: none`."
            return (
                "gets the classes as the codes 0, 1, ... in the text order of their names, but its "
                f"parameter `{name}` is not turned into those codes.{advice}"
            )
    return None


def _has_weights(key: str, value: Any) -> bool:
    """Whether a parameter is the classes' weights, or a search's list or grid that has some."""
    if isinstance(value, list | tuple) and key.endswith(("class_weight", *_GRIDS)):
        return any(_has_weights(key, one) for one in value)
    if isinstance(value, dict) and key.endswith(_GRIDS):
        return any(_has_weights(*pair) for pair in value.items())
    return isinstance(value, dict) and key.endswith("class_weight")


def _names_classes(value: Any, classes: Sequence[str]) -> bool:
    if isinstance(value, list | tuple):
        return any(_names_classes(one, classes) for one in value)
    names = map(as_text, value) if isinstance(value, dict) else [value]
    return any(isinstance(name, str) and name in classes for name in names)


def _params(part: Any) -> dict[str, Any]:
    return part.get_params() if hasattr(part, "get_params") and not isinstance(part, type) else {}


def _booster(part: Any) -> str:
    """The boosting library that its class comes from, if any."""
    packages = (kind.__module__.partition(".")[0] for kind in type(part).__mro__)
    return next((package for package in packages if package in _BOOSTERS), "")

"""What a run sets in an estimator, so that every library gets the same treatment.

That is the run's seed and one thread. A library that has categories of its own is told of them.
"""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from mqsrun.learners.wrappers import receivers

SEEDS = ("random_state", "random_seed")
_THREADS = ("n_jobs", "thread_count")
_BOOSTERS = ("catboost", "lightgbm", "xgboost")
# These print a line for each tree, unless one of the names is set. The first is set to be quiet.
_QUIET = {
    "catboost": (("verbose", "silent", "logging_level"), False),
    "lightgbm": (("verbose", "verbosity"), -1),
}


def set_up(estimator: Any, given: Collection[str], seed: int) -> None:
    """`given` has the keys of the parameters that the user set. Those stay."""
    for prefix, part in _parts(estimator):
        now, library = part.get_params(), _library(part)
        settings: dict[str, Any] = {}
        if not any(prefix + name in given for name in SEEDS):
            settings |= dict.fromkeys(_names(part, now, SEEDS), seed)
        if not type(part).__module__.startswith("sklearn."):  # joblib governs those
            threads = (name for name in _names(part, now, _THREADS) if prefix + name not in given)
            settings |= {name: 1 for name in threads if now.get(name) in (None, -1)}
        if library in _QUIET and not now.keys() & (names := _QUIET[library][0]):
            settings[names[0]] = _QUIET[library][1]
        if library == "catboost":  # or all workers would write into one folder
            settings["allow_writing_files"] = now.get("allow_writing_files", False)
        if settings:
            part.set_params(**settings)


def takes_categories(estimator: Any, given: dict[str, Any]) -> bool:
    if any(key.endswith("enable_categorical") and not value for key, value in given.items()):
        return False
    return all(
        _library(part) or getattr(part, "categorical_features", None) is not None
        for part in receivers(estimator)
    )


def needs_whole_categories(estimator: Any) -> bool:
    """Whether a missing cell must be one more category."""
    return any(_library(part) == "catboost" for part in receivers(estimator))


def declare_categories(estimator: Any, X: pd.DataFrame) -> None:
    for part in receivers(estimator):
        if _library(part) == "xgboost":
            part.set_params(enable_categorical=True)
        elif _library(part) == "catboost" and "cat_features" not in part.get_params():
            # Of a list it would keep a copy, which scikit-learn's `clone` refuses.
            part.set_params(cat_features=tuple(X.select_dtypes("category").columns))


def _parts(estimator: Any) -> Iterator[tuple[str, Any]]:
    """The estimator and all inside it, each with the prefix of its parameters."""
    if hasattr(estimator, "get_params"):
        yield "", estimator
        for key, value in estimator.get_params().items():
            if hasattr(value, "get_params") and not isinstance(value, type):
                yield f"{key}__", value


def _names(part: Any, params: dict[str, Any], synonyms: tuple[str, ...]) -> list[str]:
    """Those that the part knows. CatBoost lists only what is set, and refuses two for one thing."""
    listed = [name for name in synonyms if name in params]
    if listed or _library(part) != "catboost":
        return listed
    return [synonyms[-1]]


def _library(part: Any) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(part).__mro__)
    return next((package for package in packages if package in _BOOSTERS), None)

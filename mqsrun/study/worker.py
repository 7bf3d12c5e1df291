"""Doing tasks. This is all that runs in a worker, on this machine or another."""

import inspect
import platform
import random
import traceback
import warnings
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from joblib import parallel_config

from mqsrun import __version__
from mqsrun.compiled import clock
from mqsrun.errors import InputError
from mqsrun.study.encoding import Inputs, Table, make_inputs
from mqsrun.study.measures import measure, own_tree
from mqsrun.study.recipes import Recipe
from mqsrun.study.store import pack
from mqsrun.study.tasks import Delivery, Order, Outcome
from mqsrun.trees.model_file import tree_to_json

_LIBRARIES = ("numba", "numpy", "ortools", "pandas", "scikit-learn", "scipy")
_LONGEST_MESSAGE = 2_000


def work(table: Table, recipe: Recipe, orders: list[Order]) -> Delivery:
    """Do each order. A failure comes back as a value, so that it ends nothing else."""
    start = clock()
    # The study fills the cores already, and processes of a worker's own would outlive it.
    with warnings.catch_warnings(record=True) as caught, parallel_config(backend="sequential"):
        outcomes = [_attempt(table, recipe, order) for order in orders]
    said = dict.fromkeys(f"{found.category.__name__}: {found.message}" for found in caught)
    return Delivery(outcomes, list(said), clock() - start)


def _attempt(table: Table, recipe: Recipe, order: Order) -> Outcome:
    try:
        if recipe.revision_here() != recipe.revision:
            raise InputError(f"the worker has another version of {recipe.learner} than the study")
        random_state = order.random_state or 0
        random.seed(random_state)  # for estimators that take no seed
        np.random.seed(random_state)
        estimator = recipe.build(random_state)
        inputs = make_inputs(table, order.split, recipe.encoding, estimator)
        if order.random_state is None:
            return Outcome(pack(_call(estimator.prepare, inputs)))
        return _run(estimator, inputs, order.prepared)
    except (Exception, SystemExit) as error:
        return Outcome(failure=_message(error, recipe))


def _run(estimator: Any, inputs: Inputs, prepared: dict[str, Any] | None) -> Outcome:
    given = {} if prepared is None else {"prepared": prepared}
    start = clock()
    _call(estimator.fit, inputs, **given)
    seconds = clock() - start
    predictions = _predictions(estimator, inputs)
    record = measure(estimator, inputs.attributes)
    if not prepared:  # then any solving was done in `fit`, and is reported apart all the same
        seconds -= record["details"].get("solver_seconds", 0)
    record |= {"predictions": predictions, "seconds": max(seconds, 0.0), "versions": _versions()}
    tree = own_tree(estimator) if inputs.classes is None else None  # else it speaks in codes
    return Outcome(pack(record), pack(tree_to_json(tree)) if tree else None)


def _call(method: Any, inputs: Inputs, **given: Any) -> Any:
    if "tune" in inspect.signature(method).parameters:
        given["tune"] = inputs.tune
    return method(inputs.learning, inputs.y, **given)


def _predictions(estimator: Any, inputs: Inputs) -> list[str]:
    predicted = np.ravel(estimator.predict(inputs.holdout)).tolist()
    if len(predicted) != len(inputs.holdout):
        raise InputError(f"predict gave {len(predicted)} values for {len(inputs.holdout)} rows")
    if strangers := set(predicted) - set(inputs.y.tolist()):
        raise InputError(f"predict gave {min(strangers, key=str)!r}, which is not a class in y")
    if inputs.classes is None:
        return predicted
    return inputs.classes[np.array(predicted, dtype=int)].tolist()


def _message(error: BaseException, recipe: Recipe) -> str:
    """The exception, and where it left the user's own code."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    own_files = {source.path for source in recipe.sources.values()}
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in own_files]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return text[:_LONGEST_MESSAGE].encode(errors="replace").decode() + place


@cache
def _versions() -> dict[str, str]:
    ours = {"mqsrun": __version__, "python": platform.python_version()}
    return ours | {library: version(library) for library in _LIBRARIES}

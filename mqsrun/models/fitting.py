"""From an estimator, or its name on the command line, to a model that can be saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from mqsrun.datasets.dataset import Dataset
from mqsrun.errors import InputError
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.registry import METHODS, learner_class
from mqsrun.learners.wrappers import fit_keyword, innermost
from mqsrun.masking import masked
from mqsrun.models.metadata import Metadata, layout
from mqsrun.models.model import Model
from mqsrun.plain_json import as_json
from mqsrun.study.config.document import read_value
from mqsrun.study.estimators.inspection import own_tree
from mqsrun.study.estimators.modules import Reference, temporary_imports
from mqsrun.study.estimators.params import param_value
from mqsrun.study.estimators.spec import MethodSpec
from mqsrun.trees.tree import Tree

_ONLY_OUR_TREES = (
    "mqsrun can show and save only its own tree type, which every subclass of "
    "mqsrun.learners.base.TreeClassifier grows. For scikit-learn's decision tree, use the method "
    "cart (CARTClassifier). To test any other estimator, name it in a study's config."
)


def fit_model(
    dataset: Dataset,
    method: str,
    params: dict[str, str],
    seed: int,
    groups: np.ndarray | None = None,
) -> Model:
    """Learn from every row. `method` is a name in the registry, or "module:Class"."""
    with loaded(method, params) as spec:
        estimator = spec.build(seed)
        keyword = groups is not None and fit_keyword(estimator, "groups")
        estimator.fit(dataset.X, dataset.y, **({keyword: groups} if keyword else {}))
        return model_of(estimator, target=str(dataset.y.name)).with_schema(dataset.schema)


@contextmanager
def loaded(method: str, params: dict[str, str]) -> Iterator[MethodSpec]:
    """The method as a study would have it. Inside, a fault in a user's code becomes a message."""
    if ":" not in method:
        if method.endswith(".py"):
            raise InputError(f"name the class in that file too, as in {method}:MyTree")
        yield _our_spec(method, params)
        return
    step, advice = "loaded", ""
    try:
        with temporary_imports():
            spec = _users_spec(method, params)
            if not isinstance(innermost(spec.example())[0], TreeClassifier):
                advice = f"\n{_ONLY_OUR_TREES}"
            step = "fitted"
            yield spec
    except InputError:
        raise
    except Exception as error:  # the user's code may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{method} could not be {step}: {cause}{advice}") from error


def tree_of(estimator: Any) -> Tree:
    """The estimator's tree, or an error that says why it has none that mqsrun can use."""
    if isinstance(estimator, str | Path):
        raise InputError("give a fitted model, not a path; `load_model` reads a model file")
    if tree := own_tree(estimator):
        return tree
    learner = innermost(estimator)[0]
    tree, name = getattr(learner, "tree_", None), type(learner).__name__
    if isinstance(learner, BaseEstimator) and tree is None:
        check_is_fitted(learner)
    found = "has no `tree_`" if tree is None else "has another library's tree in `tree_`"
    raise InputError(f"{name} {found}. {_ONLY_OUR_TREES}")


def model_of(estimator: Any, **about_data: Any) -> Model:
    """A fitted estimator as a model. `about_data` holds further fields of its `Metadata`."""
    tree, (learner, steps) = tree_of(estimator), innermost(estimator)
    if steps or _overrules(estimator):
        raise InputError(
            "a model file holds only a tree, so it cannot hold the earlier steps of a pipeline or "
            "a wrapper's own predictions. Save the tree's learner alone, or save all with joblib."
        )
    if len({column.name for column in tree.schema}) < len(tree.schema):
        raise InputError("a model file needs a different name for each column of X")
    details, target = getattr(learner, "details_", None), getattr(learner, "_target_name", None)
    details = as_json(details, strict=True) if isinstance(details, dict) else {}
    labels = np.asarray(getattr(learner, "classes_", tree.classes)).tolist()
    described = {
        "method": _method_name(type(learner)),
        "params": as_json(getattr(learner, "get_params", dict)(), strict=True),
        # Without the timings, the same call writes the same bytes.
        "details": {k: v for k, v in details.items() if not k.endswith("seconds")},
        "target": "class" if target is None else str(target),
        "labels": labels if all(isinstance(label, int | float) for label in labels) else None,
    }
    return Model(tree, Metadata(**masked(described) | layout(tree) | about_data))


def _overrules(estimator: Any) -> bool:
    """Whether a wrapper can change the tree's predictions, as one with its own threshold does."""
    learner = innermost(estimator)[0]
    while estimator is not learner:
        if hasattr(estimator, "estimator_"):
            return True
        estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator.best_estimator_
    return False


def _our_spec(method: str, params: dict[str, str]) -> MethodSpec:
    learner = learner_class(method)
    for name in params:
        _refuse_others_param(method, learner, name)
    values = {name: param_value(learner, name, read_value(text)) for name, text in params.items()}
    return MethodSpec(method, method, values, revision=learner.revision)


def _users_spec(method: str, params: dict[str, str]) -> MethodSpec:
    module, _, name = method.rpartition(":")
    code = Reference.find(f"{Path(module).name}:{name}", Path(module).parent)
    factory = code.load()
    values = {key: param_value(factory, key, read_value(text)) for key, text in params.items()}
    return MethodSpec(method, str(code), values, revision=code.digest, code=code)


def _refuse_others_param(method: str, learner: type[TreeClassifier], name: str) -> None:
    if name in learner().get_params():
        return
    if owners := [other for other in METHODS if name in learner_class(other)().get_params()]:
        raise InputError(
            f"the method {method} has no parameter {name!r}; set --method to {' or '.join(owners)}"
        )


def _method_name(learner: type) -> str:
    ours = {f"mqsrun.learners.{m.module}:{m.estimator}": name for name, m in METHODS.items()}
    path = f"{learner.__module__}:{learner.__qualname__}"
    return ours.get(path, path)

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


@contextmanager
def method_named(method: str, params: dict[str, str]) -> Iterator[MethodSpec]:
    """A name in the registry, or "module:Class", as a study would have it.

    Inside, a fault in a user's code becomes a message.
    """
    module, _, name = method.rpartition(":")
    if not module:
        if method.endswith(".py"):
            raise InputError(f"name the class in that file too, as in {method}:MyTree")
        for key in params.keys() - learner_class(method)().get_params().keys():
            if owners := [other for other in METHODS if key in learner_class(other)().get_params()]:
                advice = f"set --method to {' or '.join(owners)}"
                raise InputError(f"the method {method} has no parameter {key!r}; {advice}")
        yield _spec(method, None, params)
        return
    step, advice = "loaded", ""
    try:
        with temporary_imports():
            code = Reference.find(f"{Path(module).name}:{name}", Path(module).parent)
            spec = _spec(method, code, params)
            if not isinstance(innermost(spec.example())[0], TreeClassifier):
                advice = f"\n{_ONLY_OUR_TREES}"
            step = "fitted"
            yield spec
    except InputError:
        raise
    except Exception as error:  # the user's code may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{method} could not be {step}: {cause}{advice}") from error


def _spec(method: str, code: Reference | None, params: dict[str, str]) -> MethodSpec:
    factory = code.load() if code else learner_class(method)
    values = {key: param_value(factory, key, read_value(text)) for key, text in params.items()}
    return MethodSpec(method, method, values, code=code)


def fit_model(estimator: Any, dataset: Dataset, groups: np.ndarray | None = None) -> Model:
    """Learn from every row."""
    keyword = groups is not None and fit_keyword(estimator, "groups")
    estimator.fit(dataset.X, dataset.y, **({keyword: groups} if keyword else {}))
    return model_of(estimator, target=str(dataset.y.name)).with_schema(dataset.schema)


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
            "a model file or an export holds only a tree, and not the earlier steps of a pipeline "
            "or a wrapper's own predictions. Give the learner alone, or save all with joblib."
        )
    if len({column.name for column in tree.schema}) < len(tree.schema):
        raise InputError("a model file or an export needs a different name for each column of X")
    details, target = getattr(learner, "details_", None), getattr(learner, "_target_name", None)
    details = as_json(details, strict=True) if isinstance(details, dict) else {}
    labels = np.asarray(getattr(learner, "classes_", tree.classes)).tolist()
    ours = {f"mqsrun.learners.{m.module}:{m.estimator}": name for name, m in METHODS.items()}
    path = f"{type(learner).__module__}:{type(learner).__qualname__}"
    described = {
        "method": ours.get(path, path),
        "params": as_json(getattr(learner, "get_params", dict)(), strict=True),
        # Without the timings, the same call writes the same bytes.
        "details": {k: v for k, v in details.items() if not k.endswith("seconds")},
        "target": "class" if target is None else str(target),
        "labels": labels if all(isinstance(label, int | float) for label in labels) else None,
    }
    return Model.of(tree, **masked(described) | about_data)


def _overrules(estimator: Any) -> bool:
    """Whether a wrapper can change the tree's predictions, as one with its own threshold does."""
    learner = innermost(estimator)[0]
    while estimator is not learner:
        if hasattr(estimator, "estimator_"):
            return True
        estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator.best_estimator_
    return False

"""What all learners share: scikit-learn's protocol around a `Tree`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mqsrun import progress
from mqsrun.errors import InputError
from mqsrun.learners.inputs import EncodedTable, as_table, class_weights, to_sample
from mqsrun.learners.parameters import RandomState, checked
from mqsrun.trees.drawing import preview
from mqsrun.trees.inspection import importances
from mqsrun.trees.pruning import NEEDS_TUNE, Pruning, prune
from mqsrun.trees.sample import TRAIN_AND_TUNE, Sample
from mqsrun.trees.schema import encode
from mqsrun.trees.tree import Tree

TUNE_SHARE = TRAIN_AND_TUNE[1] / sum(TRAIN_AND_TUNE)


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A learner declares its parameters as fields and implements `_grow`.

    If it declares `class_weight`, the samples that `_grow` gets carry those weights.

    Parameters
    ----------
    prune : str or None
        How to prune the grown tree; see `mqsrun.trees.pruning`.
    random_state : int, RandomState or None
        Seeds every random choice, the drawing of a tune part included.

    Attributes
    ----------
    tree_ : Tree
    classes_ : ndarray
    details_ : dict
        What else the learner has to say about the fit, as plain JSON values.
    """

    prune: Pruning | None = None
    random_state: RandomState = None

    # Raise it whenever the same input gives another tree, so that stored runs are redone.
    revision: ClassVar[int] = 1
    # Whether the learner grows on train and steers by tune, or learns from both alike.
    steers_by_tune: ClassVar[bool] = False
    # Whether `_grow` makes random choices.
    is_randomized: ClassVar[bool] = True

    @abstractmethod
    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree: ...

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        tune: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn a tree.

        `tune` marks the tune rows; if they are needed and not given, 3/7 of the rows are drawn.
        `groups` names each row's group. The learner's own splits then keep each group together.
        """
        return self._finish(*self._start(X, y, tune, groups))

    def predict(self, X: ArrayLike) -> np.ndarray:
        codes = self._encode(X)
        in_tree_order = self.classes_[self.tree_.class_indices(self.classes_).argsort()]
        return in_tree_order[self.tree_.predict(codes)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        codes = self._encode(X)
        return self.tree_.predict_proba(codes)[:, self.tree_.class_indices(self.classes_)]

    def apply(self, X: ArrayLike) -> np.ndarray:
        """The number of each row's leaf, or of the first node at which it fits no branch."""
        codes = self._encode(X)
        return self.tree_.apply(codes)

    @property
    def needs_tune(self) -> bool:
        """Whether `fit`, with these parameters, sets tune rows apart from the training rows."""
        return self.steers_by_tune or self.prune in NEEDS_TUNE

    def uses_seed(self, has_tune: bool) -> bool:
        """Whether the tree can depend on `random_state`. `has_tune`: `fit` is given tune rows."""
        return self.is_randomized or (self.needs_tune and not has_tune)

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(importances(self.tree_).values()))

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """In a notebook, a fitted classifier is shown as its tree."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "image/svg+xml": preview(self.tree_)}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _start(
        self, X: ArrayLike, y: ArrayLike, tune: ArrayLike | None, groups: ArrayLike | None = None
    ) -> tuple[Sample, Sample, np.random.Generator]:
        """Check everything, and return the rows to grow on, those set aside, and a generator."""
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        checked(type(self), params, convert=False)
        if isinstance(X, EncodedTable):
            sample, classes = to_sample(X, y)
        else:
            table = as_table(X)
            validate_data(self, X, y, skip_check_array=True)
            sample, classes = to_sample(table, y)
        sample = replace(
            sample,
            class_weight=class_weights(params.get("class_weight"), sample),
            groups=None if groups is None else _group_codes(groups, len(sample)),
        )
        self.classes_: np.ndarray = classes
        self.details_: dict[str, Any] = {}
        self._target_name = getattr(y, "name", None)
        draw = _draw_once if isinstance(self.random_state, int) else _draw_seed
        rng = np.random.default_rng(draw(self.random_state))
        aside = self._rows_set_aside(sample, tune, rng.spawn(1)[0])
        return sample.take(~aside), sample.take(aside), rng

    def _finish(self, train: Sample, tune: Sample, rng: np.random.Generator, **given: Any) -> Self:
        progress.update(f"Growing a tree on {len(train):,} rows")
        tree = self._grow(train, tune, rng, **given)
        if self.prune:
            progress.update(f"Pruning a tree of {tree.n_nodes:,} nodes")
            tree = self._prune(tree, self.prune, train, tune)
        target = None if self._target_name is None else str(self._target_name)
        self.tree_ = replace(tree, class_weight=train.class_weight, target=target)
        return self

    def _prune(self, tree: Tree, method: Pruning, train: Sample, tune: Sample) -> Tree:
        return prune(tree, method, train, tune)

    def _rows_set_aside(
        self, sample: Sample, tune: ArrayLike | None, rng: np.random.Generator
    ) -> np.ndarray:
        mask, n_rows = None if tune is None else np.asarray(tune), len(sample)
        if mask is not None and (mask.dtype != bool or mask.shape != (n_rows,) or mask.all()):
            raise InputError(f"tune must be {n_rows} booleans, one for each row, and not all true")
        if not self.needs_tune:
            return np.zeros(n_rows, dtype=bool)
        return _draw_tune(sample, rng) if mask is None or not mask.any() else mask

    def _encode(self, X: ArrayLike) -> np.ndarray:
        if isinstance(X, EncodedTable):
            assert X.schema is self.tree_.schema, "it must be encoded as the learning rows were"
            return X.codes
        check_is_fitted(self)
        table = as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return encode(self.tree_.schema, table)


def _draw_seed(random_state: RandomState) -> int:
    return check_random_state(random_state).randint(2**31 - 1)


_draw_once = lru_cache(_draw_seed)  # NumPy is slow to set up a RandomState


def _group_codes(groups: ArrayLike, n_rows: int) -> np.ndarray:
    if np.shape(groups) != (n_rows,):
        raise InputError(f"groups must have {n_rows} values, one for each row")
    return pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]


def _draw_tune(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Mark random groups of rows as tune, but leave a row of every class for training."""
    groups = sample.group_numbers()
    n_groups = groups.max() + 1
    is_tune = rng.permutation(n_groups) < int(n_groups * TUNE_SHARE)
    for label in np.setdiff1d(sample.y, sample.y[~is_tune[groups]]):
        is_tune[groups[np.argmax(sample.y == label)]] = False
    return is_tune[groups]

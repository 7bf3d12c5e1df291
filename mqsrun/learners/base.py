"""What all learners share: scikit-learn's protocol around a `Tree`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mqsrun.errors import InputError
from mqsrun.learners.inputs import as_table, to_sample
from mqsrun.learners.parameters import RandomState, checked
from mqsrun.trees.inspection import importances
from mqsrun.trees.pruning import NEEDS_TUNE, Pruning, prune
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import encode
from mqsrun.trees.tree import Tree

TUNE_SHARE = 3 / 7  # the paper's 30% tune beside 40% train


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A learner declares its parameters as fields and implements `_grow`.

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

    def fit(self, X: ArrayLike, y: ArrayLike, tune: ArrayLike | None = None) -> Self:
        """Learn a tree. `tune` marks the tune rows; if needed and not given, 3/7 are drawn."""
        return self._finish(*self._start(X, y, tune))

    def predict(self, X: ArrayLike) -> np.ndarray:
        codes = self._encode(X)
        return self.classes_[self.tree_.predict(codes)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        codes = self._encode(X)
        return self.tree_.predict_proba(codes)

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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _start(
        self, X: ArrayLike, y: ArrayLike, tune: ArrayLike | None
    ) -> tuple[Sample, Sample, np.random.Generator]:
        """Check everything, and return the rows to grow on, those set aside, and a generator."""
        declared = {field.name: getattr(self, field.name) for field in fields(self)}
        checked(type(self), declared, convert=False)
        table = as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        sample, self.classes_ = to_sample(table, y)
        self.details_: dict[str, Any] = {}
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        aside = self._rows_set_aside(len(sample), tune, rng.spawn(1)[0])
        return sample.take(~aside), sample.take(aside), rng

    def _finish(self, train: Sample, tune: Sample, rng: np.random.Generator, **given: Any) -> Self:
        tree = self._grow(train, tune, rng, **given)
        self.tree_ = prune(tree, self.prune, train, tune) if self.prune else tree
        return self

    def _rows_set_aside(
        self, n_rows: int, tune: ArrayLike | None, rng: np.random.Generator
    ) -> np.ndarray:
        mask = None if tune is None else np.asarray(tune)
        if mask is not None and (mask.dtype != bool or mask.shape != (n_rows,) or mask.all()):
            raise InputError(f"tune must be {n_rows} booleans, one a row, and not all true")
        if not self.needs_tune:
            return np.zeros(n_rows, dtype=bool)
        if mask is None or not mask.any():
            return rng.permutation(n_rows) < int(n_rows * TUNE_SHARE)
        return mask

    def _encode(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        table = as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return encode(self.tree_.schema, table)

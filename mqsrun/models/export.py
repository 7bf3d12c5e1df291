"""Printing, drawing, exporting, saving and loading a fitted tree from Python."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mqsrun.errors import InputError
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.inputs import as_table
from mqsrun.models import export_lines
from mqsrun.models.fitting import model_of, tree_of
from mqsrun.models.model import Model, encode_new
from mqsrun.phrases import counted
from mqsrun.trees import drawing
from mqsrun.trees.python import python
from mqsrun.trees.routes import Label
from mqsrun.trees.schema import MISSING, as_text
from mqsrun.trees.sql import sql
from mqsrun.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def export_text(model: Any) -> str:
    """The tree as an outline, with a line for each node.

    `model` is a fitted classifier of mqsrun, a pipeline or parameter search around one, or a
    result of `load_model`.
    """
    return "\n".join(export_lines(tree_of(model), "text"))


def export_rules(model: Any) -> str:
    """The tree as if-then rules, of which each row matches one. `model` is as for `export_text`."""
    return "\n".join(export_lines(tree_of(model), "rules"))


def export_sql(model: Any, *, probability_of: Label | None = None) -> str:
    """An SQL expression that equals `predict`, or else the probability of the given class.

    A missing cell is NULL or empty. `model` is as for `save_model`. A tree that SQL cannot state
    exactly raises an `InputError`.
    """
    name = None if probability_of is None else as_text(probability_of)
    return "\n".join(sql(*_tree_and_labels(model), probability_of=name))


def export_python(model: Any) -> str:
    """The source of `predict(row)` and `predict_proba(row)`, which need no imports.

    A row is a dict, and a missing cell is None or empty. `model` is as for `save_model`.
    """
    return "\n".join(python(*_tree_and_labels(model))) + "\n"


def _tree_and_labels(model: Any) -> tuple[Tree, list[Label]]:
    """The labels are the tree's classes in the type that `predict` gives them."""
    tree = tree_of(model)
    try:
        typed = {as_text(label): label for label in model_of(model).metadata.labels or ()}
    except InputError as error:
        raise InputError(f"only what a model file can hold can be exported, and {error}") from error
    return tree, [typed.get(name, name) for name in tree.classes]


def plot_tree(model: Any, *, max_depth: int | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw the tree with Matplotlib, and return the axes.

    Parameters
    ----------
    model
        As for `export_text`.
    max_depth : int, optional
        Leave out the nodes below this depth. The root has depth 0.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure is made as large as the tree needs.
    """
    if max_depth is not None and max_depth < 0:
        raise InputError(f"max_depth must be 0 or more, not {max_depth}")
    return drawing.plot(tree_of(model), max_depth, ax)


def save_model(model: Any, path: str | Path, *, target: str | None = None) -> None:
    """Write the tree as a JSON file, for `load_model`, `mqsrun predict` and `mqsrun show`.

    `target` names the column in which the commands look for the true classes. By default it is
    the name of `y`, or "class" if `y` had none.
    """
    about_data = model.saved.metadata.model_dump() if isinstance(model, LoadedModel) else {}
    if target is not None:
        about_data["target"] = target
    model_of(model, **about_data).save(Path(path))


def load_model(path: str | Path) -> "LoadedModel":
    """Read a file that `save_model` or `mqsrun fit` wrote. Reading it runs no code."""
    return LoadedModel(Model.load(Path(path)))


class LoadedModel(TreeClassifier):
    """A tree from a file. It predicts like the classifier that was saved, but cannot be fitted.

    A DataFrame needs only the columns that the tree asks about, in any order. An array has the
    columns of the fit, or those of `feature_names_in_`, which are the ones in the file.
    """

    def __init__(self, saved: Model) -> None:
        self.saved = saved
        self.tree_, self.details_ = saved.tree, saved.metadata.details
        self.classes_ = np.sort(saved.metadata.labels or np.array(saved.tree.classes, dtype=object))
        self.feature_names_in_ = np.array(
            [column.name for column in saved.tree.schema], dtype=object
        )
        self.n_features_in_ = len(saved.tree.schema)

    def __repr__(self) -> str:
        return f"<{self.saved.metadata.method} model of {self.tree_.n_nodes} nodes>"

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("a loaded model cannot be fitted again; fit a new classifier instead")

    _grow = fit

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """The accuracy. The class 1 of a file is the text "1", so classes are compared as text."""
        pairs = zip(self.predict(X), np.ravel(y), strict=True)
        hits = [as_text(predicted) == as_text(true) for predicted, true in pairs]
        return float(np.average(hits, weights=sample_weight))

    def _encode(self, X: ArrayLike) -> np.ndarray:
        table, schema, saved = as_table(X), self.tree_.schema, self.saved.metadata
        if not isinstance(X, pd.DataFrame):
            if table.shape[1] == saved.width:
                table = table.iloc[:, list(saved.places.values())].set_axis(saved.places, axis=1)
            elif table.shape[1] == len(schema):
                table = table.set_axis(self.feature_names_in_, axis=1)
            else:
                raise InputError(
                    f"X has {counted(table.shape[1], 'column')}, but needs {saved.width}"
                )
        names = list(map(str, table.columns))
        codes = np.full((len(table), len(schema)), MISSING)
        for index in self.tree_.columns_used:
            name = schema[index].name
            if name not in names:
                raise InputError(f"X has no column {name!r}, which the tree asks about")
            if names.count(name) > 1:
                raise InputError(f"X has more than one column named {name!r}")
            codes[:, index] = encode_new("X", schema[index], table.iloc[:, names.index(name)])
        return codes

"""Printing, drawing, exporting, saving and loading a fitted tree from Python."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mqsrun.errors import InputError
from mqsrun.models.fitting import model_of, tree_of
from mqsrun.models.loaded import LoadedModel
from mqsrun.models.model import Model
from mqsrun.trees import drawing
from mqsrun.trees.python import python
from mqsrun.trees.recipes import Label
from mqsrun.trees.schema import as_text
from mqsrun.trees.sql import sql
from mqsrun.trees.text import outline, rules
from mqsrun.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def export_text(model: Any) -> str:
    """The tree as an outline, with a line for each node.

    `model` is a fitted classifier of mqsrun, a pipeline or parameter search around one, or a
    result of `load_model`.
    """
    return "\n".join(outline(tree_of(model)))


def export_rules(model: Any) -> str:
    """The tree as if-then rules, of which each row matches one. `model` is as for `export_text`."""
    return "\n".join(rules(tree_of(model)))


def export_sql(
    model: Any, *, probability_of: Label | None = None, dialect: str | None = None
) -> str:
    """An SQL expression that equals `predict`, or else the probability of the given class.

    SQLite, DuckDB and PostgreSQL read it as it is; for another database, name its `dialect`, such
    as "mysql". `model` is as for `save_model`. A tree that SQL cannot state exactly raises an
    `InputError`.
    """
    name = None if probability_of is None else as_text(probability_of)
    return "\n".join(sql(*_tree_and_labels(model), probability_of=name, dialect=dialect))


def export_python(model: Any) -> str:
    """The source of `predict(row)` and `predict_proba(row)`, which need no imports.

    A row is a dict by column name. `model` is as for `save_model`.
    """
    return "\n".join(python(*_tree_and_labels(model))) + "\n"


def _tree_and_labels(model: Any) -> tuple[Tree, list[Label]]:
    """The labels are the tree's classes in the type that `predict` gives them."""
    tree, metadata = model_of(model)
    typed = {as_text(label): label for label in metadata.labels or ()}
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


def load_model(path: str | Path) -> LoadedModel:
    """Read a file that `save_model` or `mqsrun fit` wrote. Reading it runs no code."""
    return LoadedModel(Model.load(Path(path)))

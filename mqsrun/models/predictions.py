"""What `mqsrun predict` prints: the user's table, with more columns."""

import numpy as np
import pandas as pd

from mqsrun.models.model import Model
from mqsrun.models.new_rows import NewRows
from mqsrun.panels.key import warn_of_ambiguous_rows
from mqsrun.trees.text import row_rules

PREDICTION = "prediction"


def with_predictions(
    model: Model, table: NewRows, *, probabilities: bool = False, with_rules: bool = False
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table with the predictions added, and for each row with a class: is it right?"""
    tree = model.tree
    if model.is_key:
        warn_of_ambiguous_rows(tree, table.X)
    indices = tree.predict(table.X)
    added = {PREDICTION: np.array(tree.classes, dtype=object)[indices]}
    if probabilities:
        by_class = dict(zip(tree.classes, tree.predict_proba(table.X).T, strict=True))
        added |= {f"probability_{name}": by_class[name] for name in sorted(by_class)}
    if with_rules:
        added["rule"] = row_rules(tree, table.X)
    return _with_columns(table.cells, added), (indices == table.truth)[table.truth >= 0]


def _with_columns(cells: pd.DataFrame, added: dict[str, np.ndarray]) -> pd.DataFrame:
    """A column that already has one of the new names becomes "former ..."."""
    former = {name: name for name in added}
    for name in added:
        while former[name] in cells:
            former[name] = f"former {former[name]}"
    return pd.concat([cells.rename(columns=former), pd.DataFrame(added, cells.index)], axis=1)

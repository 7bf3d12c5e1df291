"""Appending the rows of a given test file to those of its training file."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from mqsrun.datasets import roles
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.messages import quoted, warn
from mqsrun.datasets.parsing import columns
from mqsrun.datasets.parsing.cells import Cells
from mqsrun.datasets.parsing.columns import Coding, Missing, Values
from mqsrun.phrases import listed


def with_holdout(dataset: Dataset, cells: Cells, missing: Missing, coding: Coding) -> Dataset:
    """Columns are matched by name, and keep the types that the training file gave them."""
    cells = replace(cells, usual_decimal=dataset.decimal or cells.usual_decimal)
    target = cells.find(str(dataset.y.name))
    cells, labels, left_out = roles.with_classes(cells, target, missing)
    if dataset.declared_classes:
        labels = columns.with_levels(cells, target, dataset.declared_classes, missing)
    y = pd.Series(labels, name=dataset.y.name).astype(str)
    if new := sorted(set(y.unique()) - set(dataset.y.unique())):
        warn(f"{cells.source}: the training file lacks the classes {listed(map(quoted, new))}")
    X = {
        name: _joined(values.values, cells, name, name in dataset.declared_levels, missing, coding)
        for name, values in dataset.X.items()
    }
    aside = {
        name: np.concatenate([values, roles.set_aside(cells, name, missing)])
        for name, values in dataset.aside.items()
    }
    rows_before = len(dataset.y) + len(dataset.left_out_rows)
    return replace(
        dataset,
        X=pd.DataFrame(X, copy=False),
        y=pd.concat([dataset.y, y], ignore_index=True),
        aside=aside,
        holdout_rows=len(y),
        left_out_rows=(*dataset.left_out_rows, *(rows_before + row for row in left_out)),
    )


def _joined(
    first: Values, cells: Cells, name: str, has_levels: bool, missing: Missing, coding: Coding
) -> Values:
    column = cells.find(name)
    if not isinstance(first, pd.Categorical):
        return np.concatenate([first, cells.numbers(column, missing)])
    if has_levels or first.ordered:
        second = columns.with_levels(cells, column, first.categories, missing)
        return pd.Categorical.from_codes(np.r_[first.codes, second.codes], dtype=first.dtype)
    if coding == "paper":
        second = columns.as_in_paper(cells, column, missing)
    else:
        second = cells.categorical(column, cells.markers(missing))
    return union_categoricals([first, second], sort_categories=True)

"""A given test file, read by the schema of the training file."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from mqsrun.datasets import columns, rows
from mqsrun.datasets.columns import Coding
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.messages import quoted, warn
from mqsrun.datasets.table import Table
from mqsrun.phrases import listed
from mqsrun.schema.cells import Values
from mqsrun.schema.decide import Column
from mqsrun.schema.spelling import matcher


def with_holdout(dataset: Dataset, table: Table, coding: Coding) -> Dataset:
    """Append the rows of a test file. Its columns are found by name."""
    all_lines, name = table.lines, str(dataset.y.name)
    table = rows.without_total(table)
    target = table.find(name)
    classes = pd.Series(columns.applied(table, target, dataset.schema[name]), name=name)
    table = rows.with_classes(table, target, classes.isna().to_numpy())
    known = set(dataset.y.unique())
    y = classes.dropna().map(matcher(known)).astype(str)
    if new := sorted(set(y.unique()) - known):
        warn(f"{table.source}: the training file lacks the classes {listed(map(quoted, new))}")
    X = {
        each: _joined(values.values, table, table.find(each), dataset.schema[each], coding)
        for each, values in dataset.X.items()
    }
    aside = {
        each: np.r_[texts, columns.set_aside(table, each)] for each, texts in dataset.aside.items()
    }
    rows_before = len(dataset.y) + len(dataset.left_out_rows)
    return replace(
        dataset,
        X=pd.DataFrame(X, copy=False),
        y=pd.concat([dataset.y, y], ignore_index=True),
        notes=(*dataset.notes, *(f"{table.source}: {note}" for note in table.notes)),
        aside=aside,
        holdout_rows=len(y),
        left_out_rows=(*dataset.left_out_rows, *rows.left_out(all_lines, table, rows_before)),
    )


def _joined(first: Values, table: Table, column: int, kind: Column, coding: Coding) -> Values:
    if coding == "paper":
        second = columns.in_papers_coding(table, column)
        return union_categoricals([first, second], sort_categories=True)
    second = columns.applied(table, column, kind)
    if not isinstance(first, pd.Categorical):
        return np.concatenate([first, second])
    if columns.has_levels(kind):
        return union_categoricals([first, second])
    second = pd.Series(second).map(matcher(first.categories.tolist()), na_action="ignore")
    categories = sorted({*first.categories, *second.dropna().unique()})
    return pd.Categorical(np.r_[np.asarray(first, object), second.astype(object)], categories)

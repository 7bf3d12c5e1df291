"""Reading a table for a model that is already fitted."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets import load
from mqsrun.datasets.genotypes.calls import spellings
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputWarning
from mqsrun.models.metadata import Metadata
from mqsrun.phrases import counted, listed
from mqsrun.schema.category import Category
from mqsrun.schema.date import Date, Time
from mqsrun.schema.kind import MISSING as MISSING_TEXTS
from mqsrun.schema.number import Number
from mqsrun.schema.spelling import tidy
from mqsrun.trees.schema import MISSING, UNSEEN, Column
from mqsrun.trees.tree import Tree


class NewRows(NamedTuple):
    """New rows, read for one model."""

    cells: pd.DataFrame  # as the file has them
    X: np.ndarray
    truth: np.ndarray  # each row's index in `tree.classes`; their number if new; -1 if missing


def read_rows(tree: Tree, metadata: Metadata, source: str, options: ReadOptions) -> NewRows:
    """Read the columns that the tree asks about, and the target if the file has it."""
    missing = MISSING_TEXTS if metadata.missing is None else ("", *metadata.missing)
    rename = {tidy(name).casefold(): new for name, new in metadata.rename.items()}
    target = options.target or metadata.target

    def kind(name: str, column: Column | None = None) -> Any:
        shared: Any = {"missing": missing, "rename": rename.get(name.casefold(), {})}
        if column is None or column.kind != "numeric":
            return Category(**shared)
        if column.scale in ("date", "datetime", "time"):
            return (Time if column.scale == "time" else Date)(**shared)
        return Number(unit=None, decimal=metadata.decimal, **shared)  # type: ignore[arg-type]

    asked = [tree.schema[index] for index in tree.columns_used]
    schema = {target: kind(target)} | {column.name: kind(column.name, column) for column in asked}
    table, frame = load.read_rows(source, options, schema, () if options.target else [target])
    X = np.full((len(table), len(tree.schema)), MISSING)
    for index, column in zip(tree.columns_used, asked, strict=True):
        values = frame[column.name]
        if table.genotypes and column.kind != "numeric":
            values = values.cat.rename_categories(spellings(column.values, values.cat.categories))
        X[:, index] = encode_new(source, column, values)
    if table.genotypes and (kept := sorted(set(frame) & table.ignored)):
        warn(f"{source}: the model asks for {listed(kept, 5)}, so those calls are still used")
    truth = _truth(tree, metadata, table, frame[target]) if target in frame else np.full(len(X), -1)
    return NewRows(table.frame(), X, truth)


def _truth(tree: Tree, metadata: Metadata, cells: Table, labels: pd.Series) -> np.ndarray:
    known = Column(target := str(labels.name), "nominal", tree.classes)
    found = pd.Series(labels).dropna()
    if len(found) and (known.encode(found) == UNSEEN).all():
        if not metadata.is_key:  # new specimens have names of their own
            warnings.warn(
                f"{cells.source}: no accuracy can be given, because the model knows none of "
                f"the classes in column {target!r}. The file has "
                f"{listed(map(repr, found.unique()))}, and the model has "
                f"{listed(map(repr, known.values))}.",
                InputWarning,
                stacklevel=2,
            )
        return np.full(len(cells), -1)
    codes = encode_new(cells.source, known, pd.Series(labels))
    return np.nan_to_num(codes, nan=-1, posinf=len(tree.classes)).astype(int)


def encode_new(source: str, column: Column, values: pd.Series) -> np.ndarray:
    codes = column.encode(values)
    if len(new := values[codes == UNSEEN]):
        shown = listed(list(map(repr, new.unique().tolist())))
        hint = "" if shown.isascii() else f". If they look wrong, set {option('encoding')}"
        warnings.warn(
            f"{source}: column {column.name!r} has, in {counted(len(new), 'row')}, values that "
            f"the model never saw: {shown}{hint}",
            InputWarning,
            stacklevel=2,
        )
    return codes

"""Reading a table for a model that is already fitted. Its schema is applied, and decides all."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets.genotypes.calls import form, spellings
from mqsrun.datasets.load import read_rows
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import warn
from mqsrun.models.model import Model
from mqsrun.panels.reference import for_key
from mqsrun.phrases import counted, listed
from mqsrun.trees.privacy import checksum
from mqsrun.trees.schema import UNSEEN, Column, as_text


class NewRows(NamedTuple):
    """New rows, read for one model."""

    source: str
    table: Table  # as the file has them
    X: np.ndarray
    truth: np.ndarray  # each row's index in `tree.classes`; their number if new; -1 if missing


def read_new_rows(model: Model, source: str, options: ReadOptions) -> NewRows:
    """Read the columns that the tree asks about, and the target if the file has it."""
    tree, metadata = model
    name = options.target or metadata.target
    target = Column(name, "nominal", tree.classes, reading=metadata.target_reading)
    asked = {index: tree.schema[index] for index in tree.columns_used}
    schema = {each.name: each.reading_in_files for each in (target, *asked.values())}
    optional = {metadata.target} - {options.target, *tree.names_used}
    respell = None
    if model.is_key:
        options, respell = for_key(tree, metadata.params, options)
    elif not any(form(text) == "letters" for each in asked.values() for text in each.values):
        options = options.model_copy(update={"bases": False})  # as the model knows a VCF's calls
    table, frame = read_rows(source, options, schema, optional, respell)

    X = np.zeros((len(table), len(tree.schema)), order="F")
    for index, column in asked.items():
        cells = frame[column.name]
        if table.genotypes and column.kind != "numeric":
            cells = cells.cat.rename_categories(spellings(column.values, cells.cat.categories))
        X[:, index] = encode_new(source, column, cells)
    has_target = name in frame and name not in tree.names_used
    labels = frame[name] if has_target else pd.Series(pd.Categorical.from_codes([-1] * len(X), []))
    return NewRows(source, table, X, _truth(source, target, labels, model.is_key))


def encode_new(source: str, column: Column, values: pd.Series) -> np.ndarray:
    codes = column.encode(values)
    new = values[codes == UNSEEN]
    if found := [one for one in new.unique() if checksum(as_text(one)) not in column.unnamed]:
        shown, rows = listed(map(repr, map(as_text, found))), counted(new.isin(found).sum(), "row")
        hint = "" if shown.isascii() else f". If they look wrong, set {option('encoding')}"
        has = f"has, in {rows}, values that the model never saw"
        warn(f"{source}: column {column.name!r} {has}: {shown}{hint}")
    return codes


def _truth(source: str, target: Column, labels: pd.Series, is_key: bool) -> np.ndarray:
    found = labels.dropna().drop_duplicates()
    if (target.encode(found) != UNSEEN).any():
        codes = encode_new(source, target, labels)
        return np.nan_to_num(codes, nan=-1, posinf=len(target.values)).astype(int)
    if len(found) and not is_key:  # new specimens have names of their own
        warn(
            f"{source}: no accuracy can be given, because the model knows none of the classes in "
            f"column {target.name!r}. The file has {listed(map(repr, found))}, and the model has "
            f"{listed(map(repr, target.values))}."
        )
    return np.full(len(labels), -1)

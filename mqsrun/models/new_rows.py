"""Reading a table for a model that is already fitted."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets.calls import spellings
from mqsrun.datasets.cells import Cells
from mqsrun.datasets.columns import Declared, convert
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.names import tidy
from mqsrun.datasets.numerals import is_number
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.opening import open_table
from mqsrun.errors import InputWarning
from mqsrun.models.metadata import Metadata, Renamings
from mqsrun.phrases import counted, listed
from mqsrun.trees.schema import MISSING, UNSEEN, Column
from mqsrun.trees.tree import Tree


class NewRows(NamedTuple):
    """New rows, read for one model."""

    cells: pd.DataFrame  # as the file has them
    X: np.ndarray
    truth: np.ndarray  # each row's index in `tree.classes`; their number if new; -1 if missing


def read_rows(tree: Tree, metadata: Metadata, source: str, options: ReadOptions) -> NewRows:
    """Read the columns that the tree asks about, and the target if the file has it."""
    if options.missing is None:
        options = options.model_copy(update={"missing": metadata.missing})
    given = options.rename
    _, cells, options = open_table(source, options.model_copy(update={"rename": {}}))
    shown = cells.renamed(given).frame()
    cells = cells.renamed(_renamings(metadata, cells, given))
    # Expect the training table's decimal mark, whatever this file's separator suggests.
    cells = replace(cells, usual_decimal=metadata.decimal or cells.usual_decimal)
    X = np.full((len(cells), len(tree.schema)), MISSING)
    for index in tree.columns_used:
        column = tree.schema[index]
        declared: Declared = "numeric" if column.kind == "numeric" else "nominal"
        values = convert(cells, cells.find(column.name), declared, options.missing)
        if cells.genotypes and isinstance(values, pd.Categorical):
            values = values.rename_categories(spellings(column.values, values.categories))
        X[:, index] = encode_new(source, column, pd.Series(values))
    asked = {tree.schema[index].name for index in tree.columns_used}
    if cells.genotypes and (kept := sorted(asked & cells.ignored)):
        warn(f"{source}: the model asks for {listed(kept, 5)}, so those calls are still used")
    return NewRows(shown, X, _truth(tree, metadata, cells, options))


def _renamings(metadata: Metadata, cells: Cells, given: Renamings) -> Renamings:
    """Those of the fit and the given ones as one step, so that no value is renamed twice."""
    present = {name.casefold() for name in cells.header}
    saved = [pair for pair in metadata.rename.items() if tidy(pair[0]).casefold() in present]
    merged: Renamings = {}
    for name, values in (*saved, *given.items()):
        merged.setdefault(cells.header[cells.find(name)], {}).update(values)
    return merged


def _truth(tree: Tree, metadata: Metadata, cells: Cells, options: ReadOptions) -> np.ndarray:
    target = options.target or metadata.target
    if not options.target and target.casefold() not in map(str.casefold, cells.header):
        return np.full(len(cells), -1)
    known = Column(target, "nominal", tree.classes)
    # The model's classes decide whether NA is missing: among text, it may be a class.
    absent = cells.markers(options.missing, among_numbers=all(map(is_number, known.values)))
    labels = cells.categorical(cells.find(target), absent)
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

"""A tree fitted to a user's table: its file, and its predictions for other tables."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, StrictBool

from mqsrun import __version__
from mqsrun.datasets.calls import spellings
from mqsrun.datasets.cells import Cells
from mqsrun.datasets.columns import Declared, convert
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.names import tidy
from mqsrun.datasets.numerals import is_number
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.opening import open_table
from mqsrun.errors import InputError, InputWarning
from mqsrun.files import check_model_path, write_whole
from mqsrun.panels.key import identification_key, warn_of_ambiguous_rows
from mqsrun.phrases import counted, listed
from mqsrun.trees.model_file import explain, tree_from_json, tree_to_json
from mqsrun.trees.schema import MISSING, UNSEEN, Column, as_text, encode
from mqsrun.trees.text import printable, row_rules
from mqsrun.trees.tree import Tree

FORMAT = "mqsrun-model"
FORMAT_VERSION = 3
MAX_BYTES = 500_000_000
PREDICTION = "prediction"

_BY_COLUMN = {"queries", "columns", "min_difference"}  # among the params and details

Renamings = dict[str, dict[str, str]]


class Metadata(BaseModel):
    """What a model file says beside its tree."""

    method: str
    params: dict[str, Any]
    details: dict[str, Any]
    target: str
    missing: tuple[str, ...] | None = None  # the markers for new rows; None for the defaults
    decimal: str | None = Field(None, pattern="^[.,]$")  # as in `Dataset`
    labels: list[StrictBool | int | float] | None = None  # the classes, if they were not text
    rename: Renamings = {}  # as in `ReadOptions`; new rows are renamed alike
    # For an array, whose columns have no names: its width, and where each asked column stands.
    width: int = Field(0, ge=0)
    places: dict[str, Annotated[int, Field(ge=0)]] = {}


class NewRows(NamedTuple):
    """New rows, read for one model."""

    cells: pd.DataFrame  # as the file has them
    X: np.ndarray
    truth: np.ndarray  # each row's index in `tree.classes`; their number if new; -1 if missing


@dataclass(frozen=True)
class Model:
    tree: Tree
    metadata: Metadata

    @property
    def is_key(self) -> bool:
        """Whether `mqsrun panel` wrote it, to identify samples."""
        return self.metadata.method == "panel"

    @classmethod
    def key(
        cls,
        dataset: Dataset,
        columns: Sequence[str],
        either: str | None,
        differences: Mapping[str, float],
    ) -> Self:
        """An identification key that asks for the columns of a panel."""
        tree = identification_key(dataset.X[list(columns)], dataset.y, either, differences)
        metadata = Metadata(
            method="panel",
            params={"either": either, "min_difference": differences},
            details={"columns": columns},
            target=str(dataset.y.name),
            missing=dataset.missing,
            decimal=dataset.decimal,
            **layout(tree),
        )
        return cls(tree, metadata)

    def save(self, path: Path) -> None:
        check_model_path(path)
        head = {"format": FORMAT, "format_version": FORMAT_VERSION, "mqsrun": __version__}
        metadata = _about_asked_columns(self.metadata, self.tree)
        document = head | metadata.model_dump() | {"tree": tree_to_json(self.tree)}
        write_whole(path, json.dumps(document, ensure_ascii=False, allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        document = _document(path)
        try:
            tree, metadata = tree_from_json(document["tree"]), Metadata.model_validate(document)
            if document["format_version"] < 3:
                metadata = metadata.model_copy(update=layout(tree))
            if any(metadata.places.get(name, inf) >= metadata.width for name in tree.names_used):
                raise ValueError("'places' needs a place below 'width' for each column")
            if metadata.labels and sorted(map(as_text, metadata.labels)) != sorted(tree.classes):
                raise ValueError("'labels' does not match the tree's classes")
        except (KeyError, ValueError) as error:
            raise InputError(f"{path}: the model is damaged: {explain(error)}") from error
        return cls(tree, metadata)

    def read(self, source: str, options: ReadOptions) -> NewRows:
        """Read the columns that the tree asks about, and the target if the file has it."""
        if options.missing is None:
            options = options.model_copy(update={"missing": self.metadata.missing})
        given = options.rename
        _, cells, options = open_table(source, options.model_copy(update={"rename": {}}))
        shown = cells.renamed(given).frame()
        cells = cells.renamed(self._renamings(cells, given))
        # Expect the training table's decimal mark, whatever this file's separator suggests.
        cells = replace(cells, usual_decimal=self.metadata.decimal or cells.usual_decimal)
        X = np.full((len(cells), len(self.tree.schema)), MISSING)
        for index in self.tree.columns_used:
            column = self.tree.schema[index]
            declared: Declared = "numeric" if column.kind == "numeric" else "nominal"
            values = convert(cells, cells.find(column.name), declared, options.missing)
            if cells.genotypes and isinstance(values, pd.Categorical):
                values = values.rename_categories(spellings(column.values, values.categories))
            X[:, index] = encode_new(source, column, pd.Series(values))
        asked = {self.tree.schema[index].name for index in self.tree.columns_used}
        if cells.genotypes and (kept := sorted(asked & cells.ignored)):
            warn(f"{source}: the model asks for {listed(kept, 5)}, so those calls are still used")
        return NewRows(shown, X, self._truth(cells, options))

    def predict(
        self, table: NewRows, *, probabilities: bool = False, with_rules: bool = False
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The table with the predictions added, and for each row with a class: is it right?"""
        tree = self.tree
        if self.is_key:
            warn_of_ambiguous_rows(tree, table.X)
        indices = tree.predict(table.X)
        added = {PREDICTION: np.array(tree.classes, dtype=object)[indices]}
        if probabilities:
            by_class = dict(zip(tree.classes, tree.predict_proba(table.X).T, strict=True))
            added |= {f"probability_{name}": by_class[name] for name in sorted(by_class)}
        if with_rules:
            added["rule"] = row_rules(tree, table.X)
        return _with_columns(table.cells, added), (indices == table.truth)[table.truth >= 0]

    def accuracy_on(self, dataset: Dataset) -> float:
        """On a data set with the very columns that the model was fitted to."""
        indices = self.tree.predict(encode(self.tree.schema, dataset.X))
        return float(np.mean(np.array(self.tree.classes, dtype=object)[indices] == dataset.y))

    def _renamings(self, cells: Cells, given: Renamings) -> Renamings:
        """Those of the fit and the given ones as one step, so that no value is renamed twice."""
        present = {name.casefold() for name in cells.header}
        saved = [
            pair for pair in self.metadata.rename.items() if tidy(pair[0]).casefold() in present
        ]
        merged: Renamings = {}
        for name, values in (*saved, *given.items()):
            merged.setdefault(cells.header[cells.find(name)], {}).update(values)
        return merged

    def _truth(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        target = options.target or self.metadata.target
        if not options.target and target.casefold() not in map(str.casefold, cells.header):
            return np.full(len(cells), -1)
        known = Column(target, "nominal", self.tree.classes)
        # The model's classes decide whether NA is missing: among text, it may be a class.
        absent = cells.markers(options.missing, among_numbers=all(map(is_number, known.values)))
        labels = cells.categorical(cells.find(target), absent)
        found = pd.Series(labels).dropna()
        if len(found) and (known.encode(found) == UNSEEN).all():
            if not self.is_key:  # new specimens have names of their own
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
        return np.nan_to_num(codes, nan=-1, posinf=len(self.tree.classes)).astype(int)


def layout(tree: Tree) -> dict[str, Any]:
    """The `width` and `places` of a tree that still has all the columns of its table."""
    places = dict(zip(tree.names_used, tree.columns_used, strict=True))
    return {"width": len(tree.schema), "places": places}


def _about_asked_columns(metadata: Metadata, tree: Tree) -> Metadata:
    """Without the names and values of the columns that the tree does not ask about."""
    asked = set(tree.names_used)
    starts = tuple(f"{printable(name)} {sign} " for name in asked for sign in ("=", "<=", "is"))

    def is_asked(item: Any) -> bool:
        """The item is a column's name, a query in words, or a query as a list."""
        name = str(item[0] if isinstance(item, list) and item else item)
        return name in asked or name.startswith(starts)

    def narrowed(facts: dict[str, Any]) -> dict[str, Any]:
        facts = dict(facts)
        for key in _BY_COLUMN & facts.keys():
            if isinstance(items := facts[key], Mapping):
                facts[key] = {name: item for name, item in items.items() if is_asked(name)}
            elif isinstance(items, list | tuple):
                facts[key] = list(filter(is_asked, items))
        return facts

    wanted = {name.casefold() for name in (*asked, metadata.target)}
    rename = {name: new for name, new in metadata.rename.items() if tidy(name).casefold() in wanted}
    facts = {"params": narrowed(metadata.params), "details": narrowed(metadata.details)}
    return metadata.model_copy(update=facts | {"rename": rename})


def _with_columns(cells: pd.DataFrame, added: dict[str, np.ndarray]) -> pd.DataFrame:
    """A column that already has one of the new names becomes "former ..."."""
    former = {name: name for name in added}
    for name in added:
        while former[name] in cells:
            former[name] = f"former {former[name]}"
    return pd.concat([cells.rename(columns=former), pd.DataFrame(added, cells.index)], axis=1)


def _document(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the limit is {MAX_BYTES // 10**6} MB")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a model file: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path}: not a model file; `mqsrun fit` writes one")
    if (version := document.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path}: the model has format version {version}, and this mqsrun reads "
            f"up to {FORMAT_VERSION}; upgrade mqsrun"
        )
    return document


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

"""A tree with the facts of its table, and its file. It needs no scikit-learn."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, NonNegativeInt, StrictBool

from mqsrun import __version__
from mqsrun.datasets.dataset import Dataset
from mqsrun.errors import InputError
from mqsrun.files import check_model_path, write_whole
from mqsrun.panels.key import identification_key
from mqsrun.schema.category import Category
from mqsrun.schema.decide import Reading, Readings
from mqsrun.schema.kind import Mark
from mqsrun.schema.number import Number, is_number
from mqsrun.schema.spelling import tidy
from mqsrun.trees.model_file import Json, explain, tree_from_json, tree_to_json
from mqsrun.trees.privacy import asked_queries
from mqsrun.trees.schema import Column, as_text
from mqsrun.trees.tree import Tree

FORMAT = "mqsrun-model"
FORMAT_VERSION = 3
MAX_BYTES = 500_000_000


class Metadata(BaseModel):
    """What a model file says beside its tree."""

    method: str
    params: dict[str, Any]
    details: dict[str, Any]
    target: str
    target_reading: Reading | None = None  # of its cells, if they came from a file
    labels: list[StrictBool | int | float] | None = None  # the classes, if they were not text
    # For an array, whose columns have no names: its width, and where each asked column stands.
    width: NonNegativeInt = 0
    places: dict[str, NonNegativeInt] = {}


class Model(NamedTuple):
    tree: Tree
    metadata: Metadata

    @classmethod
    def of(cls, tree: Tree, **facts: Any) -> Self:
        """From a tree that still has all the columns of its table."""
        places = dict(zip(tree.names_used, tree.columns_used, strict=True))
        return cls(
            tree, Metadata.model_validate({"width": len(tree.schema), "places": places} | facts)
        )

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
        asked = {name: differences[name] for name in tree.names_used if name in differences}
        params, details = {"either": either, "min_difference": asked}, {"columns": tree.names_used}
        key = cls.of(tree, method="panel", params=params, details=details, target=dataset.y.name)
        return key.with_schema(dataset.schema)

    @property
    def is_key(self) -> bool:
        """Whether `mqsrun panel` wrote it, to identify samples."""
        return self.metadata.method == "panel"

    def with_schema(self, schema: Readings) -> Self:
        """Knowing how the cells of its table were read, so that new ones are read alike."""
        name = self.metadata.target
        target = Column(name, "nominal").with_reading(schema.get(name))
        metadata = self.metadata.model_copy(update={"target_reading": target.reading})
        return type(self)(self.tree.with_readings(schema), metadata)

    def save(self, path: Path) -> None:
        check_model_path(path)
        document: Json = {"format": FORMAT, "format_version": FORMAT_VERSION, "mqsrun": __version__}
        document |= self.metadata.model_dump(mode="json")
        for facts in document["params"], document["details"]:
            if isinstance(facts.get("queries"), list):
                facts["queries"] = asked_queries(self.tree, facts["queries"])
        # All the states of a key decide how those of a specimen are read.
        document["tree"] = tree_to_json(self.tree, all_values=self.is_key)
        write_whole(path, json.dumps(document, ensure_ascii=False, allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Model":
        document = _document(path)
        try:
            model = Model(tree_from_json(document["tree"]), Metadata.model_validate(document))
            tree, facts = model = _migrated(model, document)
            if any(facts.places.get(name, facts.width) >= facts.width for name in tree.names_used):
                raise ValueError("'places' needs a place below 'width' for each column")
            if facts.labels and sorted(map(as_text, facts.labels)) != sorted(tree.classes):
                raise ValueError("'labels' does not match the tree's classes")
        except (KeyError, ValueError) as error:
            raise InputError(f"{path}: the model is damaged: {explain(error)}") from error
        return model


def _document(path: Path) -> Json:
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


class _OldFacts(BaseModel):
    """Formats 1 and 2 have no readings, only these few facts about the whole table."""

    missing: tuple[str, ...] | None = None  # in place of the usual markers
    decimal: Mark | None = None
    rename: dict[str, dict[str, str]] = {}  # by the column's name in any letter case

    def column(self, column: Column) -> Column:
        reading = self.reading(column, column.kind == "numeric")
        return replace(column, exact=True, spellings=_old_spellings(column.values), reading=reading)

    def reading(self, column: Column, among_numbers: bool) -> Number | Category:
        """The one that reads new rows as the file's own release did."""
        usual = ["?", *["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"] * among_numbers]
        markers = "", *(usual if self.missing is None else map(tidy, self.missing))
        missing = tuple(marker for marker in markers if marker not in column.values)
        by_column = {tidy(name).casefold(): values for name, values in self.rename.items()}
        values = by_column.get(tidy(column.name).casefold(), {})
        rename = {tidy(old): tidy(new) for old, new in values.items()}
        if column.kind != "numeric":
            return Category(missing=missing, rename=rename)
        gaps = missing if column.has_missing else ()
        return Number(missing=missing, gaps=gaps, rename=rename, decimal=self.decimal, unit=None)


def _old_spellings(values: tuple[str, ...]) -> dict[str, str]:
    """Those releases matched only four ways to write truth values, and 1 with 1.0."""
    pairs = ("False", "True"), ("FALSE", "TRUE"), ("false", "true"), ("0", "1")
    known = {value: value for value in values}
    if own := next((pair for pair in pairs if set(values) <= set(pair)), None):
        known |= {pair[own.index(value)]: value for value in values for pair in pairs}
    for text, value in list(known.items()):
        if whole := re.fullmatch(r"(0|-?[1-9][0-9]{0,14})(\.0)?", text):
            known.setdefault(whole[1] if whole[2] else f"{text}.0", value)
    return {text: value for text, value in known.items() if text != value}


def _migrated(model: Model, document: Json) -> Model:
    if document["format_version"] >= 3:
        return model
    tree, old = model.tree, _OldFacts.model_validate(document)
    schema = tuple(map(old.column, tree.schema))
    classes = Column(model.metadata.target, "nominal", tree.classes)
    facts = model.metadata.model_dump(exclude={"width", "places"})
    facts["target_reading"] = old.reading(classes, all(map(is_number, tree.classes)))
    return Model.of(replace(tree, schema=schema), **facts)

"""The model file: a tree and its metadata as JSON."""

import json
from collections.abc import Mapping
from math import inf
from pathlib import Path
from typing import Any

from mqsrun import __version__
from mqsrun.errors import InputError
from mqsrun.files import check_model_path, write_whole
from mqsrun.models.metadata import Metadata
from mqsrun.models.migration import migrated
from mqsrun.trees.model_file import explain, tree_from_json, tree_to_json
from mqsrun.trees.privacy import published
from mqsrun.trees.schema import as_text
from mqsrun.trees.text import conditions
from mqsrun.trees.tree import Tree

FORMAT = "mqsrun-model"
FORMAT_VERSION = 3
MAX_BYTES = 500_000_000

_BY_COLUMN = {"queries", "columns", "min_difference"}  # among the params and details


def write_model(path: Path, tree: Tree, metadata: Metadata) -> None:
    check_model_path(path)
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "mqsrun": __version__}
    metadata = _about_asked_columns(metadata, tree)
    document = (
        head | metadata.model_dump(mode="json") | {"tree": tree_to_json(tree, metadata.is_key)}
    )
    write_whole(path, json.dumps(document, ensure_ascii=False, allow_nan=False) + "\n")


def read_model(path: Path) -> tuple[Tree, Metadata]:
    document = _document(path)
    try:
        tree, metadata = tree_from_json(document["tree"]), Metadata.model_validate(document)
        if document["format_version"] < 3:
            tree, metadata = migrated(tree, metadata, document)
        if any(metadata.places.get(name, inf) >= metadata.width for name in tree.names_used):
            raise ValueError("'places' needs a place below 'width' for each column")
        if metadata.labels and sorted(map(as_text, metadata.labels)) != sorted(tree.classes):
            raise ValueError("'labels' does not match the tree's classes")
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: the model is damaged: {explain(error)}") from error
    return tree, metadata


def _about_asked_columns(metadata: Metadata, tree: Tree) -> Metadata:
    """Without the names and values of the columns that the tree does not ask about."""
    columns = {tree.schema[index].name: published(tree, index) for index in tree.columns_used}
    asked = {conditions(question, tree.schema)[0] for question in tree.questions if question}

    def is_asked(item: Any) -> bool:
        """The item is a column's name, a query in words, or a query as a list."""
        if isinstance(item, list | tuple) and item and (column := columns.get(str(item[0]))):
            return not column.n_unnamed or str(item[-1]) in column.values
        return str(item) in columns or str(item) in asked

    def narrowed(facts: dict[str, Any]) -> dict[str, Any]:
        facts = dict(facts)
        for key in _BY_COLUMN & facts.keys():
            if isinstance(items := facts[key], Mapping):
                facts[key] = {name: item for name, item in items.items() if is_asked(name)}
            elif isinstance(items, list | tuple):
                facts[key] = list(filter(is_asked, items))
        return facts

    facts = {"params": narrowed(metadata.params), "details": narrowed(metadata.details)}
    return metadata.model_copy(update=facts)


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

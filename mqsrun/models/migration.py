"""Model files of formats 1 and 2. They have no schema, only a few facts about the whole table."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from mqsrun.models.metadata import Metadata, layout
from mqsrun.schema.category import Category
from mqsrun.schema.kind import Mark
from mqsrun.schema.number import Number, is_number
from mqsrun.schema.spelling import tidy
from mqsrun.trees.schema import Column
from mqsrun.trees.tree import Tree

_AMONG_NUMBERS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")


class _Facts(BaseModel):
    missing: tuple[str, ...] | None = None  # in place of the usual markers
    decimal: Mark | None = None
    rename: dict[str, dict[str, str]] = {}  # by the column's name in any letter case


def migrated(tree: Tree, metadata: Metadata, document: dict[str, Any]) -> tuple[Tree, Metadata]:
    """With a schema that reads new rows as the file's own release did."""
    facts = _Facts.model_validate(document)
    renames = {
        tidy(name).casefold(): {tidy(old): tidy(new) for old, new in values.items()}
        for name, values in facts.rename.items()
    }

    def reading(column: Column, among_numbers: bool) -> Number | Category:
        usual = ("?", *(_AMONG_NUMBERS if among_numbers else ()))
        markers = "", *(usual if facts.missing is None else map(tidy, facts.missing))
        missing = tuple(marker for marker in markers if marker not in column.values)
        rename = renames.get(tidy(column.name).casefold(), {})
        if column.kind != "numeric":
            return Category(missing=missing, rename=rename)
        gaps = missing if column.has_missing else ()
        return Number(missing=missing, gaps=gaps, rename=rename, decimal=facts.decimal, unit=None)

    schema = tuple(
        replace(column, exact=True, reading=reading(column, column.kind == "numeric"))
        for column in tree.schema
    )
    classes = Column(metadata.target, "nominal", tree.classes)
    update = layout(tree) | {"target_reading": reading(classes, all(map(is_number, tree.classes)))}
    return replace(tree, schema=schema), metadata.model_copy(update=update)

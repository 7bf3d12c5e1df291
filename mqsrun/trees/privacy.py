"""What a model file or exported code may tell of a column, which may hold names or addresses."""

import math
import re
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from mqsrun.schema.kind import NA_TEXTS
from mqsrun.schema.number import number
from mqsrun.schema.spelling import caseless, is_code, truth
from mqsrun.trees.questions import AtMost
from mqsrun.trees.schema import UNSEEN, Column
from mqsrun.trees.text import describe
from mqsrun.trees.tree import Tree

IGNORED = " \t\u00a0'\u2018’“”"  # in some places of a text, by `spelling.fold`


def published(tree: Tree, index: int) -> Column:
    """A column without the unordered categories that every question treats as unseen.

    Its codes are no longer those of the tree's questions.
    """
    column = tree.schema[index]
    if column.kind != "nominal" or all(truth(value) is not None for value in column.values):
        return column
    codes = np.array([*range(len(column.values)), UNSEEN])
    matters = np.zeros(len(codes), bool)
    for question in tree.questions:
        if question and question.column == index:
            branches = question.branch(codes)
            matters |= branches != branches[-1]
            if isinstance(question, AtMost):  # its words list the first few categories
                matters |= codes <= question.value
    # Look-alikes, codes and markers stay too, as they decide how a new cell is read.
    kept = [column.values[code] for code in np.flatnonzero(matters)]
    kept += [value for value in column.values if is_code(value) or value in NA_TEXTS]
    if kept and all(truth(value) is not None for value in kept):  # they are not truth values
        kept.append(min((value for value in column.values if truth(value) is None), key=len))
    # In SQL, the column's name is an error unless it is a category.
    looks = set(map(_look, [*kept, column.name]))
    values = tuple(value for value in column.values if _look(value) in looks)
    spellings = {text: of for text, of in column.spellings.items() if _look(of) in looks}
    unnamed = tuple(sorted({*column.unnamed, *map(checksum, set(column.values) - set(values))}))
    return replace(column, values=values, spellings=spellings, unnamed=unnamed)


def checksum(value: str) -> int:
    """One byte: enough to notice a mistyped value, and too little to recover a name."""
    return zlib.crc32(caseless(value).encode(errors="replace")) % 256


def asked_queries(tree: Tree, queries: list[Any]) -> list[Any]:
    """Of queries in words, or lists from a column to a value, those that tell nothing more."""
    columns = {tree.schema[index].name: published(tree, index) for index in tree.columns_used}
    asked = {describe(question, tree.schema) for question in tree.questions if question}

    def is_known(query: Any) -> bool:
        if isinstance(query, list) and query and (column := columns.get(str(query[0]))):
            return not column.unnamed or str(query[-1]) in column.values
        return str(query) in asked

    return list(filter(is_known, queries))


def squeezed(text: str) -> str:
    return re.sub(f"[{IGNORED}]", "", text).lower()


def _look(text: str) -> str | float:
    """A database takes 1.10 for 1.1, and exported code stops at "a b" if it knows only "ab"."""
    text = caseless(squeezed(caseless(text))).rstrip(".")
    return text if math.isnan(value := number(text, ".")) else value

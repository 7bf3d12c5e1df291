"""What a model file or exported code may tell of a column, which may hold names or addresses."""

import math
from dataclasses import replace

import numpy as np

from mqsrun.schema.category import Category
from mqsrun.schema.kind import MISSING
from mqsrun.schema.number import number
from mqsrun.schema.spelling import caseless, is_code, truth
from mqsrun.trees.questions import AtMost, OneOf
from mqsrun.trees.schema import UNSEEN, Column
from mqsrun.trees.tree import Tree

MANY_VALUES = 50


def published(tree: Tree, index: int) -> Column:
    """A column of many categories, without those that every question treats as unseen.

    Its codes are no longer those of the tree's questions.
    """
    column = tree.schema[index]
    if column.kind != "nominal" or len(column.values) <= MANY_VALUES:
        return column
    codes = np.array([*range(len(column.values)), UNSEEN])
    matters = np.zeros(len(codes), bool)
    for question in tree.questions:
        if question and question.column == index:
            if isinstance(question, AtMost):  # it counts on the codes
                return column
            branches = question.branch(codes)
            matters |= branches != branches[-1]
            matters |= np.isin(codes, question.values if isinstance(question, OneOf) else ())
    # Look-alikes, codes and markers stay too, as they decide how a new cell is read.
    looks = {_look(column.values[code]) for code in np.flatnonzero(matters)}
    values = tuple(v for v in column.values if _look(v) in looks or is_code(v) or v in MISSING)
    if values and all(truth(value) is not None for value in values):  # they are not truth values
        values += tuple(value for value in column.values if truth(value) is None)[:1]
    if len(values) == len(column.values):
        return column
    looks, reading = set(map(_look, values)), column.reading
    if isinstance(reading, Category):
        merged = {old: new for old, new in reading.merged.items() if _look(new) in looks}
        reading = reading.model_copy(update={"merged": merged})
    spellings = tuple(text for text in column.spellings if _look(text) in looks)
    return replace(column, values=values, spellings=spellings, reading=reading, is_partial=True)


def _look(text: str) -> str | float:
    """A database takes 1.10 for 1.1."""
    return caseless(text) if math.isnan(value := number(text, ".")) else value

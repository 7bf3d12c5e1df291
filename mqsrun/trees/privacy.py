"""What a model file or exported code may tell of a column, which may hold names or addresses."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mqsrun.schema.category import Category
from mqsrun.schema.kind import MISSING
from mqsrun.schema.number import number
from mqsrun.schema.spelling import caseless, is_code, truth
from mqsrun.trees.questions import AtMost, OneOf, Question
from mqsrun.trees.recipes import squeezed
from mqsrun.trees.schema import UNSEEN, Column
from mqsrun.trees.tree import Tree

MANY_VALUES = 50


def published(tree: Tree, index: int) -> Column:
    """A column for a model file. A few categories all stay, so that it can warn of unseen ones."""
    column = tree.schema[index]
    if column.kind != "nominal" or len(column.values) <= MANY_VALUES:
        return column
    questions = _questions(tree, index)
    if any(isinstance(question, AtMost) for question in questions):  # it counts on the codes
        return column
    return needed(tree, index, [c for q in questions if isinstance(q, OneOf) for c in q.values])


def needed(tree: Tree, index: int, named: Sequence[float] = ()) -> Column:
    """A column without the categories that every question treats as unseen, unless `named`.

    Its codes are no longer those of the tree's questions.
    """
    column = tree.schema[index]
    if all(truth(value) is not None for value in column.values):  # or it has no categories
        return column
    codes, name = np.array([*range(len(column.values)), UNSEEN]), _look(column.name)
    matters = np.isin(codes, named)
    for question in _questions(tree, index):
        branches = question.branch(codes)
        matters |= branches != branches[-1]
    # Look-alikes, codes and markers stay too, as they decide how a new cell is read.
    kept = [column.values[code] for code in np.flatnonzero(matters)]
    kept += [value for value in column.values if is_code(value) or value in MISSING]
    # In SQL, the column's name is an error unless it is a category.
    kept += [value for value in column.values if _look(value) == name]
    if kept and all(truth(value) is not None for value in kept):  # they are not truth values
        kept.append(min((value for value in column.values if truth(value) is None), key=len))
    looks = set(map(_look, kept))
    values = tuple(value for value in column.values if _look(value) in looks)
    if len(values) == len(column.values):
        return column
    reading = column.reading
    if isinstance(reading, Category):
        merged = {old: new for old, new in reading.merged.items() if _look(new) in looks}
        reading = reading.model_copy(update={"merged": merged})
    spellings = tuple(text for text in column.spellings if _look(text) in looks)
    return replace(column, values=values, spellings=spellings, reading=reading, is_partial=True)


def _questions(tree: Tree, index: int) -> list[Question]:
    return [question for question in tree.questions if question and question.column == index]


def _look(text: str) -> str | float:
    """A database takes 1.10 for 1.1, and exported code stops at "a b" if it knows only "ab"."""
    text = caseless(squeezed(caseless(text))).rstrip(".")
    return text if math.isnan(value := number(text, ".")) else value

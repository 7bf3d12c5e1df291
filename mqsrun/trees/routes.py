"""Where a question sends each cell, in the user's own values: what SQL and Python are made from."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple, assert_never

import numpy as np

from mqsrun.errors import InputError
from mqsrun.trees.questions import NO, UNDECIDED, AtMost, Equals, Multiway, OneOf, Question
from mqsrun.trees.schema import MISSING, UNSEEN, Column

Label = str | int | float  # a class, in the type that the user gave it


class Route(NamedTuple):
    """The branch, or UNDECIDED, for every cell of one column, once the cell is read.

    A category is then its name, and a date or a time is its text in ISO 8601.
    """

    missing: int
    other: int  # for each value that neither field below takes
    listed: dict[str | float, int]
    at_most: str | float | None = None  # the values up to this one take the branch YES


def route(question: Question, column: Column) -> Route:
    missing, unseen = question.branch(np.array([MISSING, UNSEEN])).tolist()

    def value(code: float) -> str | float:
        is_number = column.kind == "numeric" and column.scale in ("float64", "float32")
        found = float(code) if is_number else column.decode(code)
        assert found is not None
        if column.scale == "time" and len(str(found)) > len("00:00:00"):
            raise InputError(
                f"exported code cannot compare column {column.name!r} with the duration {found}. "
                "Give durations as numbers, and fit again."
            )
        return found

    def listing(codes: Iterable[float | None], other: int) -> Route:
        known = [code for code in codes if code is not None]
        pairs = zip(known, question.branch(np.array(known)).tolist(), strict=True)
        return Route(missing, other, {value(code): way for code, way in pairs if way != other})

    if column.kind != "numeric":
        return listing(range(len(column.values)), unseen)
    match question:
        case AtMost(value=limit):
            return Route(missing, NO, {}, value(limit))
        case Equals(value=code):
            return listing([code], NO)
        case OneOf(values=codes):
            return listing(codes, NO)
        case Multiway(groups=groups):
            return listing(chain.from_iterable(groups), UNDECIDED)
    assert_never(question)

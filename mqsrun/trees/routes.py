"""Where a question sends each cell, in the user's own values: what SQL and Python are made from."""

from typing import NamedTuple, assert_never

import numpy as np

from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Multiway, OneOf, Question
from mqsrun.trees.schema import MISSING, UNSEEN, Column

Label = str | int | float  # a class, in the type that the user gave it


class Route(NamedTuple):
    """The branch, or UNDECIDED, for every cell of one column.

    An empty text is missing, unless it is a category. Among categories, `listed` sees to that.
    """

    missing: int
    other: int  # for each value that neither field below takes
    listed: dict[str | float, int]
    at_most: float | None = None  # the numbers up to this one take the branch YES


def route(question: Question, column: Column) -> Route:
    missing, unseen = question.branch(np.array([MISSING, UNSEEN])).tolist()
    if column.kind != "numeric":
        codes = {"": MISSING} | column.code_of_category
        branches = question.branch(np.array(list(codes.values()))).tolist()
        pairs = zip(codes, branches, strict=True)
        return Route(missing, unseen, {name: branch for name, branch in pairs if branch != unseen})
    match question:
        case AtMost(value=value):
            return Route(missing, NO, {}, float(value))
        case Equals(value=value):
            return Route(missing, NO, {} if value is None else {float(value): YES})
        case OneOf(values=values):
            return Route(missing, NO, dict.fromkeys(map(float, values), YES))
        case Multiway(groups=groups):
            listed: dict[str | float, int] = {
                float(number): branch
                for branch, group in enumerate(groups)
                for number in group
                if number is not None
            }
            return Route(missing, UNDECIDED, listed)
    assert_never(question)

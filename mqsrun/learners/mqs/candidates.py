"""The yes-or-no queries that a table offers."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mqsrun.trees.questions import YES, AtMost, Equals, Query
from mqsrun.trees.sample import Sample

# never: equality only. auto: thresholds in its place on numeric columns of many values.
# always: as auto, and thresholds beside equality on the other numeric and ordered columns.
Thresholds = Literal["never", "auto", "always"]
FEW_VALUES = 12


def candidate_queries(sample: Sample, thresholds: Thresholds) -> list[Query]:
    queries: list[Query] = []
    for place, column in enumerate(sample.schema):
        codes = sample.X[:, place]
        values = np.unique(codes[~np.isnan(codes)]).tolist()
        many = thresholds != "never" and column.kind == "numeric" and len(values) > FEW_VALUES
        if np.isnan(codes).any():
            queries.append(Equals(place, None))
        if not many:
            queries += [Equals(place, value) for value in values]
        if many or (thresholds == "always" and column.kind != "nominal"):
            queries += [AtMost(place, value) for value in values[:-1]]
    return queries


def answers(queries: Sequence[Query], X: np.ndarray) -> np.ndarray:
    """Rows × queries, true where the answer is yes."""
    table = np.empty((len(X), len(queries)), dtype=bool)
    for place, query in enumerate(queries):
        table[:, place] = query.branch(X[:, query.column]) == YES
    return table

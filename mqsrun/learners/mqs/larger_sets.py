"""Query sets that are not minimum ones, to show what the minimality is worth."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mqsrun.learners.mqs.candidates import Thresholds, candidate_queries, query_families
from mqsrun.learners.mqs.greedy import greedy_ranks
from mqsrun.trees.questions import Query
from mqsrun.trees.sample import Sample

QuerySetKind = Literal["minimum", "greedy", "all"]


def greedy_queries(rows: Sample, thresholds: Thresholds) -> list[Query]:
    """The textbook greedy cover: each query is taken for separating the most pairs left."""
    families = query_families(rows, thresholds)
    taken = zip(families, greedy_ranks(rows, families), strict=True)
    return [family.query(rank) for family, ranks in taken for rank in sorted(ranks)]


def random_queries(
    rows: Sample,
    thresholds: Thresholds,
    count: int,
    taken: Sequence[Query],
    rng: np.random.Generator,
) -> list[Query]:
    """So many candidates that are not yet taken, or all of them if they are fewer."""
    excluded = set(taken)
    others = [query for query in candidate_queries(rows, thresholds) if query not in excluded]
    return [others[index] for index in sorted(rng.permutation(len(others))[:count])]

"""Of all the minimum query sets, the one whose queries tell most about the class."""

from collections.abc import Sequence

import numpy as np

from mqsrun import progress
from mqsrun.cover.budget import Budget
from mqsrun.cover.solve import heaviest_cover
from mqsrun.learners.criteria import information
from mqsrun.learners.mqs.candidates import (
    Thresholds,
    answers,
    candidate_queries,
    capped_share,
    query_families,
)
from mqsrun.trees.questions import YES, Query
from mqsrun.trees.sample import Sample

_UNITS_PER_BIT = 1000  # whole numbers add up alike on every machine


def most_informative(
    minimum: Sequence[Query],
    distinct: Sample,
    learning: Sequence[Sample],
    thresholds: Thresholds,
    budget: Budget,
) -> tuple[Sequence[Query], bool]:
    """The set with the greatest sum of information gains, and whether no set was passed over.

    It separates the `distinct` rows with as few queries as `minimum`, which wins a tie.
    """
    progress.update("Choosing the most informative of the minimum sets")
    candidates = candidate_queries(distinct, thresholds)
    capped = capped_share(distinct, query_families(distinct, thresholds)) is not None
    gains = information_gains([*minimum, *candidates], learning)
    size, table = len(minimum), answers(candidates, distinct.X)
    floor = int(gains[:size].sum())
    found, exhausted = heaviest_cover(table, distinct.y, gains[size:], size, floor, budget)
    return [candidates[index] for index in found] if found else minimum, exhausted and not capped


def information_gains(queries: Sequence[Query], samples: Sequence[Sample]) -> np.ndarray:
    """What each query alone tells about the classes of all the rows, in thousandths of a bit."""
    X = np.asfortranarray(np.concatenate([sample.X for sample in samples]))
    y = np.concatenate([sample.y for sample in samples])
    counts = np.bincount(y)
    said_yes = (y[query.branch(X[:, query.column]) == YES] for query in queries)
    yes = np.array([np.bincount(classes, minlength=len(counts)) for classes in said_yes])
    gains = information(counts[None]) - information(yes) - information(counts - yes)
    return np.rint(_UNITS_PER_BIT * gains).astype(np.int64)

"""The yes-or-no queries that a table offers, and the sets of them that need no solver."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from mqsrun.learners.mqs.families import Family
from mqsrun.learners.mqs.greedy import greedy_ranks
from mqsrun.learners.tables import FEW_VALUES
from mqsrun.trees.questions import YES, AtMost, Query
from mqsrun.trees.sample import Sample

# never: equality only. auto: thresholds instead, on numbers. continuous: the same, but a number of
# few values is taken for a code. always: as continuous, with both forms on such codes and on ranks.
Thresholds = Literal["never", "auto", "continuous", "always"]

MAX_CANDIDATES = 2048
_MAX_ANSWERS = 2**27  # rows × candidates
_SMALL_FAMILY = 16  # never thinned


def candidate_queries(sample: Sample, thresholds: Thresholds) -> list[Query]:
    """Queries enough to separate any two rows of different class that differ at all."""
    return choose_candidates(sample, query_families(sample, thresholds))[0]


def query_families(sample: Sample, thresholds: Thresholds) -> list[Family]:
    families = []
    for index, column in enumerate(sample.schema if len(sample) else ()):
        equality = Family.of(sample, index, at_most=False)
        is_code = thresholds != "auto" and np.isfinite(equality.values).sum() <= FEW_VALUES
        only_thresholds = equality.numeric and not is_code and thresholds != "never"
        if not only_thresholds:
            families.append(equality)
        if only_thresholds or (thresholds == "always" and column.kind != "nominal"):
            families.append(replace(equality, at_most=True))
    return families


def families_outside(
    queries: Sequence[Query], sample: Sample, thresholds: Thresholds
) -> list[Family]:
    """The families of those `queries` whose form `query_families` does not offer."""
    offered = {(family.column, family.at_most) for family in query_families(sample, thresholds)}
    used = {(query.column, isinstance(query, AtMost)) for query in queries}
    return [Family.of(sample, column, at_most) for column, at_most in sorted(used - offered)]


def choose_candidates(sample: Sample, families: list[Family]) -> tuple[list[Query], bool]:
    """The candidates, and whether any were left out.

    Past the cap a large family keeps what a greedy cover takes from it, and an even share of the
    cap: thresholds at quantiles, or the most frequent values.
    """
    room = min(MAX_CANDIDATES, _MAX_ANSWERS // max(1, len(sample)))
    large = [len(family) for family in families if len(family) > _SMALL_FAMILY]
    total = sum(map(len, families))
    if total <= room or not large:
        return all_queries(families), False
    share = max(room - (total - sum(large)), room // 2) // len(large)
    queries = []
    for family, needed in zip(families, greedy_ranks(sample, families), strict=True):
        whole = len(family) <= max(share, _SMALL_FAMILY)
        ranks = range(len(family)) if whole else sorted({*needed, *_spread(family, sample, share)})
        queries += [family.query(rank) for rank in ranks]
    return list(dict.fromkeys(queries)), len(queries) < total


def all_queries(families: list[Family]) -> list[Query]:
    queries = (family.query(rank) for family in families for rank in range(len(family)))
    return list(dict.fromkeys(queries))  # both families of a column ask whether it is missing


def answers(queries: Sequence[Query], X: np.ndarray) -> np.ndarray:
    """Rows × queries, true where the answer is yes. Each column is contiguous."""
    table = np.empty((len(X), len(queries)), dtype=bool, order="F")
    column, codes = -1, np.empty(0)
    for index, query in enumerate(queries):
        if query.column != column:
            column, codes = query.column, np.ascontiguousarray(X[:, query.column])
        table[:, index] = query.branch(codes) == YES
    return table


def _spread(family: Family, sample: Sample, share: int) -> list[int]:
    counts = np.bincount(family.ranks(sample.X))
    if not family.at_most:
        return np.argsort(-counts, kind="stable")[:share].tolist()
    quantiles = len(sample) * np.arange(1, share + 1) // (share + 1)
    return np.searchsorted(counts.cumsum()[:-2], quantiles).tolist()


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
    """`count` random candidates that are not yet taken, or all of them if they are fewer."""
    if not count:
        return []
    excluded = set(taken)
    others = [query for query in candidate_queries(rows, thresholds) if query not in excluded]
    return [others[index] for index in sorted(rng.permutation(len(others))[:count])]

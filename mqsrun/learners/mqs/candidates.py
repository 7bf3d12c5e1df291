"""The yes-or-no queries that a table offers, and their answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from mqsrun.learners.mqs.families import Family, greedy_ranks
from mqsrun.learners.tables import FEW_VALUES
from mqsrun.trees.questions import YES, AtMost, Query
from mqsrun.trees.sample import Sample

# never: equality only. auto: thresholds instead, on numbers. continuous: the same, but a number of
# few values is taken for a code. always: as continuous, with both forms on such codes and on ranks.
Thresholds = Literal["never", "auto", "continuous", "always"]

MAX_CANDIDATES = 2048
_MAX_ANSWERS = 2**27  # rows × candidates
_SMALL_FAMILY = 16  # never thinned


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
    queries: Sequence[Query], sample: Sample, families: list[Family]
) -> list[Family]:
    """The families of those `queries` whose form is not among `families`."""
    offered = {(family.column, family.at_most) for family in families}
    used = {(query.column, isinstance(query, AtMost)) for query in queries}
    return [Family.of(sample, column, at_most) for column, at_most in sorted(used - offered)]


def candidate_queries(sample: Sample, thresholds: Thresholds) -> list[Query]:
    """Queries enough to separate any two rows of different class that differ at all.

    Past the cap a large family keeps what a greedy cover takes from it, and an even share of the
    cap: thresholds at quantiles, or the most frequent values.
    """
    families = query_families(sample, thresholds)
    if (share := capped_share(sample, families)) is None:
        return all_queries(families)
    queries = []
    for family, needed in zip(families, greedy_ranks(sample, families), strict=True):
        whole = len(family) <= max(share, _SMALL_FAMILY)
        ranks = range(len(family)) if whole else sorted({*needed, *_spread(family, sample, share)})
        queries += [family.query(rank) for rank in ranks]
    return list(dict.fromkeys(queries))


def capped_share(sample: Sample, families: list[Family]) -> int | None:
    """How many candidates each large family may offer; None if there is room for all."""
    room = min(MAX_CANDIDATES, _MAX_ANSWERS // max(1, len(sample)))
    large = [len(family) for family in families if len(family) > _SMALL_FAMILY]
    total = sum(map(len, families))
    if total <= room or not large:
        return None
    share = max(room - (total - sum(large)), room // 2) // len(large)
    return share if share < max(large) else None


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


def greedy_queries(rows: Sample, families: list[Family]) -> list[Query]:
    """The textbook greedy cover: each query is taken for separating the most pairs left."""
    taken = zip(families, greedy_ranks(rows, families), strict=True)
    return [family.query(rank) for family, ranks in taken for rank in sorted(ranks)]

"""Whether a query set separates some rows only because one of them has a missing value."""

from collections.abc import Sequence

import numpy as np

from mqsrun.cover.bits import pack
from mqsrun.cover.budget import Budget
from mqsrun.cover.scan import Scanner
from mqsrun.grouping import first_rows, group_rows
from mqsrun.learners.mqs.candidates import answers
from mqsrun.trees.questions import Query
from mqsrun.trees.sample import Sample

_MAX_PROFILES, _MAX_PAIRS = 50_000, 100_000  # beyond these, an even sample is looked at


class _KnownAnswers:
    """Queries that separate two rows only if the values of both are known."""

    def __init__(self, is_yes: np.ndarray, is_known: np.ndarray) -> None:
        self._codes = np.where(is_known, is_yes, 2).astype(np.int32)

    def separated_rows(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        codes = self._codes[:, column]
        return codes, pack(np.array([codes == 1, codes == 0, np.zeros_like(codes, dtype=bool)]))


def columns_relying_on_missing(queries: Sequence[Query], rows: Sample) -> list[int]:
    """The columns that separate a pair of the distinct `rows` which no known values separate."""
    columns = np.array([query.column for query in queries], dtype=int)
    is_yes, is_known = answers(queries, rows.X), ~np.isnan(rows.X[:, columns])
    if is_known.all():
        return []
    profiles = first_rows(group_rows([*is_yes.T, *is_known.T], len(rows)))
    profiles = profiles[np.argsort(rows.y[profiles], kind="stable")]
    profiles = profiles[:: 1 + len(profiles) // _MAX_PROFILES]
    is_yes, is_known = is_yes[profiles], is_known[profiles]
    scanner = Scanner(_KnownAnswers(is_yes, is_known), rows.y[profiles], Budget(0))
    unmet = scanner.scan(range(len(queries)), _MAX_PAIRS)
    return np.unique(columns[(is_yes[unmet.first] != is_yes[unmet.second]).any(axis=0)]).tolist()

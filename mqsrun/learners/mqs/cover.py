"""The lazy loop: the fewest queries that tell apart every two rows of different class."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mqsrun.learners.mqs.bits import pack, sizes, unpack
from mqsrun.learners.mqs.bitset import BitsetSolver, Search
from mqsrun.learners.mqs.budget import DEFAULT_BUDGET, Budget, Stop
from mqsrun.learners.mqs.pairs import Pairs

Solver = Literal["cp-sat", "bitset"]
MOST_SETS = 100_000


@dataclass(frozen=True)
class Cover:
    queries: tuple[int, ...]  # columns of the table of answers, rising
    lower_bound: int
    stopped_by: Stop | None
    all_sets: tuple[tuple[int, ...], ...] = ()
    all_counted: bool = False

    @property
    def optimal(self) -> bool:
        return self.lower_bound == len(self.queries)


def minimum_cover(
    answers: np.ndarray,
    y: np.ndarray,
    *,
    solver: Solver = "cp-sat",
    budget: float = DEFAULT_BUDGET,
    time_limit: float | None = None,
    count: bool = False,
) -> Cover:
    limits = Budget(budget, time_limit)
    splits = pack(np.ascontiguousarray((answers ^ answers[:1]).T))
    first: dict[bytes, int] = {}
    for place, split in enumerate(splits):
        if split.any():
            first.setdefault(split.tobytes(), place)
    kept = np.array(list(first.values()), dtype=int)
    pairs = Pairs(answers[:, kept], y, limits)
    best: list[int] = []
    while len(missed := pairs.unseparated(best, 300)):
        if not missed[0].any():
            raise ValueError("two rows of different class have the same answers")
        best.append(int(unpack(missed, len(kept)).sum(axis=0).argmax()))
    clauses, bound = pairs.unseparated([], 300), 0
    exact: Any = BitsetSolver(len(kept))
    if solver == "cp-sat":
        from mqsrun.learners.mqs.cp_sat import CpSatSolver

        exact = CpSatSolver(len(kept))

    def accept(found: list[int]) -> bool:
        nonlocal clauses
        missed = pairs.unseparated(found, 100)
        if len(missed):
            clauses = np.concatenate([clauses, missed])
            clauses = clauses[np.argsort(sizes(clauses), kind="stable")]
        return not len(missed)

    while bound < len(best) and limits.lasts():
        bound, found = exact.advance(clauses, bound, best, limits)
        if found is not None and accept(found):
            best = found
    sets, search = [], Search(len(kept), len(best))
    while count and bound == len(best) and not search.exhausted and limits.lasts():
        found = search.advance(clauses, limits)
        if found is not None and accept(found):
            sets.append(tuple(sorted(kept[found].tolist())))
            search.skip()
    stop = None if bound == len(best) else limits.stop
    return Cover(tuple(sorted(kept[best].tolist())), bound, stop, tuple(sets), search.exhausted)

"""The three hardest proofs of the paper's study: our two solvers against HiGHS.

HiGHS gets the paper's full model, a variable for each query and a constraint for each pair of rows
of different class. Its time leaves out building that model; ours includes it, and each of our
solvers works alone. Times are processor seconds, after a warm-up. Needs `mqsrun fetch`.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from benchmarks.measure import Figure, Program, Usage, compared
from benchmarks.published import parts
from mqsrun.cover.budget import DEFAULT_BUDGET, Budget
from mqsrun.cover.clauses import Pairs
from mqsrun.cover.solve import Solver, solve_cover
from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs.candidates import answers, candidate_queries
from mqsrun.learners.mqs.distinct import merge_rows
from mqsrun.trees.sample import Sample

DATASETS = ("bcw", "derm", "soy-l")

Proof = Callable[[], int]  # proves the minimum size and returns it


def figures(_: Program) -> Iterator[Figure]:
    trains = {name: _train_part(name) for name in DATASETS}
    for warm_up in _proofs(trains[DATASETS[0]])[:2]:
        warm_up()
    seconds = np.array([_seconds(name, train) for name, train in trains.items()])
    bitset, cp_sat, highs = (
        Usage(each.sum(), " + ".join(f"{one:.3g}" for one in each)) for each in seconds.T
    )
    for solver, usage in ("cp-sat", cp_sat), ("bitset", bitset):
        yield compared(f"{', '.join(DATASETS)} by `{solver}`", usage, highs)


def _seconds(name: str, train: Sample) -> list[float]:
    """Each solver's time. They must all prove the same size."""
    sizes, seconds = [], []
    for proof in _proofs(train):
        start = time.process_time()
        sizes.append(proof())
        seconds.append(time.process_time() - start)
    if len(set(sizes)) > 1:
        raise RuntimeError(f"{name}: the solvers proved the sizes {sizes}")
    return seconds


def _train_part(name: str) -> Sample:
    X, y, tune = parts(name)[0]
    return to_sample(X, y)[0].take(~tune)


def _proofs(train: Sample) -> list[Proof]:
    ours = [partial(_ours, train, "bitset"), partial(_ours, train, "cp-sat")]
    return [*ours, partial(_highs, _full_model(train))]


def _ours(train: Sample, solver: Solver) -> int:
    rows = merge_rows(train, "first")[0]
    table = answers(candidate_queries(rows, "never"), rows.X)
    found = solve_cover(Pairs(table, rows.y), solver, Budget(DEFAULT_BUDGET))
    if found.gap:
        raise RuntimeError(f"{solver} was stopped by its budget")
    return len(found.columns)


def _full_model(train: Sample) -> csr_array:
    rows = merge_rows(train, "first")[0]
    table = answers(candidate_queries(rows, "never"), rows.X)
    first, second = np.nonzero(rows.y[:, None] < rows.y)
    return csr_array(table[first] ^ table[second], dtype=float)


def _highs(model: csr_array) -> int:
    ones = np.ones(model.shape[1])
    every_pair = LinearConstraint(model, lb=1)
    result = milp(ones, integrality=ones, bounds=Bounds(0, 1), constraints=every_pair)
    if not result.success:
        raise RuntimeError(f"HiGHS: {result.message}")
    return round(result.fun)

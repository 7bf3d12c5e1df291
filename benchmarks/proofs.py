"""The three hardest proofs of the paper's study: our two solvers against HiGHS.

HiGHS gets the paper's full model, a variable for each query and a constraint for each pair of rows
of different class. Its time leaves out building that model; ours is all of stage 1. Times are
processor seconds, after a warm-up. Needs `mqsrun fetch`.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array
from tabulate import tabulate

from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.split import published_split
from mqsrun.learners.inputs import to_sample
from mqsrun.learners.mqs.candidates import answers, candidate_queries
from mqsrun.learners.mqs.cover import Solver
from mqsrun.learners.mqs.distinct import distinct_rows
from mqsrun.learners.mqs.query_set import solve_query_set
from mqsrun.trees.sample import Sample

DATASETS = ("bcw", "derm", "soy-l")
SOLVERS = ("bitset", "cp-sat", "highs")

Proof = Callable[[], int]  # proves the minimum size and returns it


@dataclass(frozen=True)
class Figures:
    sizes: dict[str, int]  # by data set; all three solvers proved the same
    seconds: dict[str, dict[str, float]]  # by solver, then by data set

    def total(self, solver: str) -> float:
        return sum(self.seconds[solver].values())

    def speed_up(self, solver: str) -> float:
        """How many times faster than HiGHS."""
        return self.total("highs") / self.total(solver)

    def table(self) -> str:
        rows = [
            [solver, *self.seconds[solver].values(), self.total(solver), self.speed_up(solver)]
            for solver in SOLVERS
        ]
        names = [f"{name} ({size} queries)" for name, size in self.sizes.items()]
        return tabulate(rows, ["Seconds", *names, "Sum", "HiGHS / this"], "github", ".3g")


def measure() -> Figures:
    trains = {name: _train_part(name) for name in DATASETS}
    for warm_up in _proofs(trains[DATASETS[0]])[:2]:
        warm_up()
    figures = Figures({}, {solver: {} for solver in SOLVERS})
    for name, train in trains.items():
        for solver, proof in zip(SOLVERS, _proofs(train), strict=True):
            start = time.process_time()
            size = proof()
            figures.seconds[solver][name] = time.process_time() - start
            if figures.sizes.setdefault(name, size) != size:
                raise RuntimeError(f"{name}: {solver} proved {size}, not {figures.sizes[name]}")
    return figures


def _train_part(name: str) -> Sample:
    dataset = load_dataset(name, coding="paper")
    return to_sample(dataset.X, dataset.y)[0].take(published_split(dataset).train)


def _proofs(train: Sample) -> list[Proof]:
    ours = [partial(_ours, train, "bitset"), partial(_ours, train, "cp-sat")]
    return [*ours, partial(_highs, _full_model(train))]


def _ours(train: Sample, solver: Solver) -> int:
    found = solve_query_set(train, thresholds="never", duplicates="first", solver=solver)
    if not found.optimal:
        raise RuntimeError(f"{solver} was stopped by its {found.stopped_by}")
    return len(found.queries)


def _full_model(train: Sample) -> csr_array:
    rows = distinct_rows(train, "first")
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


if __name__ == "__main__":
    print(measure().table())

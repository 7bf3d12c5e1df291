"""The CP-SAT solver: the paper's integer programme, on the clauses found so far."""

import math
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from ortools.sat.python import cp_model

from mqsrun.learners.mqs.bits import unpack
from mqsrun.learners.mqs.budget import Budget


class CpSatSolver:
    def __init__(self, n_queries: int) -> None:
        self._n_queries = n_queries

    def advance(
        self, clauses: np.ndarray, bound: int, best: list[int], budget: Budget
    ) -> tuple[int, list[int] | None]:
        model = cp_model.CpModel()
        chosen = [model.new_bool_var("") for _ in range(self._n_queries)]
        for clause in unpack(clauses, self._n_queries):
            model.add_bool_or([chosen[query] for query in np.flatnonzero(clause)])
        model.add_linear_constraint(sum(chosen), bound, len(best) - 1)
        model.minimize(sum(chosen))
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.linearization_level = 2
        solver.parameters.catch_sigint_signal = False
        solver.parameters.max_deterministic_time = budget.left
        solver.parameters.max_time_in_seconds = budget.wall_left
        with ThreadPoolExecutor(1) as thread:
            solving = thread.submit(solver.solve, model)
            try:
                status = solving.result()
            finally:
                while not solving.done():
                    solver.stop_search()
                    wait([solving], timeout=0.01)
        budget.spent += solver.deterministic_time + 0.01
        if status == cp_model.INFEASIBLE:
            return len(best), None
        if status == cp_model.UNKNOWN:
            return bound, None
        found = [query for query, variable in enumerate(chosen) if solver.value(variable)]
        return max(bound, math.ceil(solver.best_objective_bound - 1e-6)), found

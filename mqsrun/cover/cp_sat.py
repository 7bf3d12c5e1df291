"""The CP-SAT solver: the paper's integer programme, on the clauses met so far."""

import math
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from ortools.sat.python import cp_model

from mqsrun.cover.bits import unpack
from mqsrun.cover.budget import Budget
from mqsrun.cover.clauses import Clauses

_BUDGET_SHARE = 0.85  # if that brings no proof, the rest goes to the local search
_STEPS_PER_LITERAL = 1000  # building and loading the model, which CP-SAT does not count
_POLL_SECONDS = 0.05


class CpSatSolver:
    def advance(
        self, clauses: Clauses, bound: int, size: int, budget: Budget
    ) -> tuple[int, list[int] | None]:
        table = unpack(clauses.words, clauses.n_columns)
        columns = _branching_order(table)
        model = _model(table[:, columns], size)
        budget.charge(2_000_000 + _STEPS_PER_LITERAL * int(table.sum()))
        solver = _solver(budget)
        status = _solve(solver, model)
        budget.spent += solver.deterministic_time
        if status == cp_model.INFEASIBLE:
            return size, None
        if status == cp_model.MODEL_INVALID:
            raise RuntimeError(f"CP-SAT refused its model: {solver.solution_info()}")
        bound = max(bound, min(size, math.ceil(solver.best_objective_bound - 1e-6)))
        if status == cp_model.UNKNOWN:
            return bound, None
        return bound, columns[np.flatnonzero(list(solver.response_proto.solution))].tolist()


def _branching_order(table: np.ndarray) -> np.ndarray:
    """The columns that hit any clause, those that hit many short ones first."""
    weights = 2**40 // table.sum(axis=1) ** 2  # whole numbers add up alike on every machine
    merit = np.einsum("c,cq->q", weights, table)
    return np.argsort(-merit, kind="stable")[: np.count_nonzero(merit)]


def _model(table: np.ndarray, size: int) -> cp_model.CpModel:
    model = cp_model.CpModel()
    taken = [model.new_bool_var("") for _ in range(table.shape[1])]
    for clause in table:
        model.add_bool_or([taken[column] for column in np.flatnonzero(clause).tolist()])
    total = cp_model.LinearExpr.sum(taken)
    model.add(total < size)
    model.minimize(total)  # only an objective makes it prune by the linear relaxation
    model.add_decision_strategy(taken, cp_model.CHOOSE_FIRST, cp_model.SELECT_MAX_VALUE)
    return model


def _solver(budget: Budget) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    settings = solver.parameters
    settings.num_workers = 1  # more are not reproducible
    settings.max_deterministic_time = _BUDGET_SHARE * budget.left
    settings.max_time_in_seconds = budget.wall_left
    settings.catch_sigint_signal = False  # or Ctrl-C would pass for a limit
    settings.stop_after_first_solution = True  # it is rarely a cover yet
    # A plain branch and bound on the relaxation of all the clauses proves fastest.
    settings.linearization_level = 2
    settings.add_lp_constraints_lazily = False
    settings.search_branching = cp_model.FIXED_SEARCH
    settings.cut_level = 0
    settings.symmetry_level = 0
    settings.cp_model_probing_level = 0
    settings.use_sat_inprocessing = False
    return solver


def _solve(solver: cp_model.CpSolver, model: cp_model.CpModel) -> cp_model.CpSolverStatus:
    """Solve on another thread, so that this one can be interrupted and stop it."""
    with ThreadPoolExecutor(1) as thread:
        solving = thread.submit(solver.solve, model)
        try:
            while not solving.done():
                wait([solving], _POLL_SECONDS)
        finally:
            while not solving.done():  # a stop is lost if the search has not yet begun
                solver.stop_search()
                wait([solving], _POLL_SECONDS)
    return solving.result()

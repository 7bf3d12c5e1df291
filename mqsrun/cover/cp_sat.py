"""The integer programmes, solved by OR-Tools' CP-SAT. Import this only when it is needed."""

import math
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from mqsrun.compiled import untimed
from mqsrun.cover.bits import unpack
from mqsrun.cover.budget import STEPS_PER_SECOND, Budget
from mqsrun.cover.clauses import Clauses
from mqsrun.errors import InputError

try:
    with untimed():
        from ortools.sat.python import cp_model
except ImportError as error:
    if "highspy" not in sys.modules:
        raise
    # Each package brings its own build of HiGHS under one name: google/or-tools#5246.
    raise InputError(
        "OR-Tools cannot be loaded, because `highspy` was imported before it (cvxpy does that). "
        "Restart Python and import `ortools.sat.python.cp_model` first or, for a query set, use "
        "solver='bitset'"
    ) from error

_BUDGET_SHARE = 0.85  # if that brings no proof, the rest goes to the local search
_STEPS_PER_LITERAL = 1000  # building and loading the model, which CP-SAT does not count
_POLL_SECONDS = 0.05

Demands = tuple[np.ndarray, int, Sequence[int]]  # the costs, the redundancy, the required columns


def fewest_columns(
    at_least: int, clauses: Clauses, bound: int, cost: int, budget: Budget
) -> tuple[int, list[int] | None]:
    """The paper's programme, as an exact solver. Every cover has `at_least` so many columns."""
    table = unpack(clauses.words, clauses.n_columns)
    # The columns that hit many short clauses come first. Whole numbers add up alike everywhere.
    merit = np.einsum("c,cq->q", 2**40 // table.sum(axis=1) ** 2, table)
    columns = np.argsort(-merit, kind="stable")[: np.count_nonzero(merit)]
    model, taken = _variables(len(columns))
    for clause in table[:, columns]:
        model.add_bool_or(_among(taken, clause))
    if at_least:  # a cover may also have columns that are in no clause yet
        model.add(cp_model.LinearExpr.sum(taken) >= min(at_least, len(taken)))
    model.add_decision_strategy(taken, cp_model.CHOOSE_FIRST, cp_model.SELECT_MAX_VALUE)
    solver = _solver(table, budget)
    settings = solver.parameters
    settings.stop_after_first_solution = True  # it is rarely a cover yet
    # A plain branch and bound on the relaxation of all the clauses proves fastest.
    settings.search_branching = cp_model.FIXED_SEARCH
    settings.cut_level = 0
    settings.use_sat_inprocessing = False
    proved, found = _minimise(solver, model, cp_model.LinearExpr.sum(taken), cost, budget)
    return max(bound, proved), None if found is None else columns[found].tolist()


def cheapest_columns(
    demands: Demands, clauses: Clauses, bound: int, cost: int, budget: Budget
) -> tuple[int, list[int] | None]:
    """An exact solver. A clause needs `redundancy` of its columns, or all if it has fewer."""
    costs, redundancy, required = demands
    table = unpack(clauses.words, clauses.n_columns)
    columns = np.union1d(np.flatnonzero(table.any(axis=0)), required).astype(int)
    model, taken = _variables(len(columns))
    model.add_bool_and(_among(taken, np.isin(columns, required)))
    for clause in table[:, columns]:
        members = _among(taken, clause)
        model.add(cp_model.LinearExpr.sum(members) >= min(redundancy, len(members)))
    total = cp_model.LinearExpr.weighted_sum(taken, costs[columns].tolist())
    proved, found = _minimise(_solver(table, budget), model, total, cost, budget)
    return max(bound, proved), None if found is None else columns[found].tolist()


def maximise_coverage(
    demands: Demands, table: np.ndarray, weights: np.ndarray, size: int, budget: Budget
) -> tuple[list[int] | None, bool]:
    """At most `size` columns that leave the least weight of clauses (rows of `table`) unmet.

    Of such sets it returns the cheapest, if it found any, and whether that is proved.
    """
    costs, redundancy, required = demands
    model, taken = _variables(len(costs))
    model.add_bool_and([taken[column] for column in required])
    model.add(cp_model.LinearExpr.sum(taken) <= size)
    is_unmet = [model.new_bool_var("") for _ in table]
    for clause, unmet in zip(table, is_unmet, strict=True):
        members = _among(taken, clause)
        demand = min(redundancy, len(members))
        model.add(cp_model.LinearExpr.sum(members) + demand * unmet >= demand)
    best = None
    for variables, factors in (is_unmet, weights), (taken, costs):
        total = cp_model.LinearExpr.weighted_sum(variables, factors.tolist())
        solver = _solver(table, budget)
        proved, found = _minimise(solver, model, total, int(factors.sum()) + 1, budget)
        if found is not None:
            best = found[found < len(costs)].tolist()
        if found is None or solver.value(total) > proved:
            return best, False
        model.add(total <= proved)
    return best, True


def _variables(count: int) -> tuple[cp_model.CpModel, list[cp_model.IntVar]]:
    model = cp_model.CpModel()
    return model, [model.new_bool_var("") for _ in range(count)]


def _among(variables: list[cp_model.IntVar], flags: np.ndarray) -> list[cp_model.IntVar]:
    return [variables[index] for index in np.flatnonzero(flags).tolist()]


def _solver(table: np.ndarray, budget: Budget) -> cp_model.CpSolver:
    """Charge for a model of these clauses, and make a solver for most of the remaining budget."""
    budget.charge(2_000_000 + _STEPS_PER_LITERAL * int(table.sum()))
    solver = cp_model.CpSolver()
    settings = solver.parameters
    settings.num_workers = 1  # more are not reproducible
    settings.max_deterministic_time = _BUDGET_SHARE * budget.left
    settings.max_time_in_seconds = budget.wall_left
    settings.catch_sigint_signal = False  # or Ctrl-C would pass for a limit
    settings.linearization_level = 2  # or the bound stays near 0
    settings.add_lp_constraints_lazily = False
    settings.symmetry_level = 0
    settings.cp_model_probing_level = 0
    return solver


def _minimise(
    solver: cp_model.CpSolver,
    model: cp_model.CpModel,
    total: cp_model.LinearExpr,
    below: int,
    budget: Budget,
) -> tuple[int, np.ndarray | None]:
    """A lower bound on `total`, up to `below`, and the true variables of a solution below that."""
    model.add(total < below)
    model.minimize(total)  # only an objective makes it prune by the linear relaxation
    status = _solve(solver, model)
    budget.charge(solver.deterministic_time * STEPS_PER_SECOND)
    if status == cp_model.INFEASIBLE:
        return below, None
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused its model: {solver.solution_info()}")
    bound = min(below, math.ceil(solver.best_objective_bound - 1e-3))
    if status == cp_model.UNKNOWN:
        return bound, None
    return bound, np.flatnonzero(list(solver.response_proto.solution))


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

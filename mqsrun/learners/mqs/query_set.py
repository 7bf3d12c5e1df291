"""Stage 1 of MQS: a minimum query set for a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from mqsrun import progress
from mqsrun.compiled import clock
from mqsrun.cover.bits import pack
from mqsrun.cover.bitset import BitsetSolver
from mqsrun.cover.budget import DEFAULT_BUDGET, Budget, Stop
from mqsrun.cover.lazy import Solver, load_solver
from mqsrun.cover.scan import Scanner
from mqsrun.cover.solve import Cover, class_bound, prove_bound, solve_cover
from mqsrun.grouping import first_rows, group_rows
from mqsrun.learners.inputs import as_table, to_sample
from mqsrun.learners.mqs.candidates import (
    MAX_CANDIDATES,
    Thresholds,
    all_queries,
    answers,
    choose_candidates,
    families_outside,
    query_families,
)
from mqsrun.learners.mqs.distinct import Duplicates, distinct_rows, merge_rows
from mqsrun.learners.mqs.families import Family, search_all_queries
from mqsrun.learners.parameters import Seconds, checked
from mqsrun.trees.questions import Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Schema
from mqsrun.trees.text import describe

# Shares of the budget: for the trial of a proof, and for the search that follows a failed proof.
_TRIAL_SHARE, _SEARCH_SHARE = 0.01, 0.1
# The gap is a set's size less its lower bound. Each unit of it makes a proof several times harder,
# so the whole budget is spent only on gaps up to these, after the first trial and after the second.
_FIRST_GAP, _SECOND_GAP = 4, 2
# Where clauses are long, as with thresholds, CP-SAT's bound lags far behind the bitset solver's.
# It gets the whole budget only if its own trial proves this share of the set's size.
_OWN_BOUND_SHARE = 0.75
# The check for missing values looks at an even sample of a table that has more than these.
_MAX_PROFILES, _MAX_PAIRS = 50_000, 100_000


@dataclass(frozen=True)
class QuerySet:
    """Queries that tell apart every two distinct rows of different class."""

    queries: tuple[Query, ...]  # by column, then by value
    optimal: bool  # proved to be as few as can be
    lower_bound: int  # no query set is smaller
    stopped_by: Stop | None  # the limit that cut the proof or the count short
    seconds: float  # without imports and compilation
    overruled_rows: int  # rows left out because an identical row has another class
    schema: Schema = field(repr=False)
    optima: int | None = None  # the minimum sets counted; None without a count or a proof
    all_counted: bool = False  # if not, there are at least `optima`
    all_sets: tuple[tuple[Query, ...], ...] = field(default=(), repr=False)  # those counted
    # The columns whose missing values are all that separates some rows of different class.
    relies_on_missing: tuple[str, ...] = ()
    proved_by: Solver | None = None  # None if the set is not optimal, or is empty

    def describe(self) -> list[str]:
        """The queries in the table's own names and values."""
        return [describe(query, self.schema) for query in self.queries]


@dataclass(frozen=True)
class Options:
    """Those of `minimum_query_set`, with the types that they are checked against."""

    thresholds: Thresholds = "auto"
    duplicates: Duplicates = "majority"
    solver: Solver = "cp-sat"
    budget: Seconds = DEFAULT_BUDGET
    time_limit: Seconds | None = None
    count: bool = False


def minimum_query_set(
    X: ArrayLike,
    y: ArrayLike,
    *,
    thresholds: Thresholds = "auto",
    duplicates: Duplicates = "majority",
    solver: Solver = "cp-sat",
    budget: float = DEFAULT_BUDGET,
    time_limit: float | None = None,
    count: bool = False,
) -> QuerySet:
    """Find the fewest yes-or-no queries that tell the classes of a table apart.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_columns)
        Text, categories or numbers. Missing is a value like any other.
    y : array-like of shape (n_rows,)
        The classes.
    thresholds : {"auto", "never", "continuous", "always"}, default="auto"
        "auto" asks `x <= v` of numeric columns and `x = v` of the rest. "never" asks only `x = v`.
        "continuous" asks `x <= v` only of numeric columns with more than 12 values, and "always"
        adds it, beside `x = v`, on the other numeric and ordered columns.
    duplicates : {"majority", "first"}, default="majority"
        Whose class stands for rows with equal attributes.
    solver : {"cp-sat", "bitset"}, default="cp-sat"
        Which one proves that no smaller set exists. Both are exact; the second is faster.
    budget : float, default=50
        Counted work, in nominal seconds. The result does not depend on the machine's speed.
    time_limit : float, optional
        Seconds of wall time. If this ends the search, the result is not reproducible.
    count : bool, default=False
        Also count and list the minimum sets, up to 100,000. Queries that split the rows alike or
        oppositely count as one.

    Returns
    -------
    QuerySet
        Always a valid set, with a true lower bound, whether or not it was proved minimal.
    """
    given = {"thresholds": thresholds, "duplicates": duplicates, "solver": solver}
    limits = {"budget": budget, "time_limit": time_limit, "count": count}
    options = Options(**checked(Options, given | limits, convert=False))
    sample = to_sample(as_table(X), y)[0]
    found = solve_query_set(sample, options)
    columns = columns_relying_on_missing(found.queries, distinct_rows(sample, duplicates))
    return replace(found, relies_on_missing=tuple(sample.schema[index].name for index in columns))


def solve_query_set(
    sample: Sample,
    options: Options,
    given: Sequence[Query] = (),
    search_share: float = _SEARCH_SHARE,
) -> QuerySet:
    """`minimum_query_set` for encoded rows and checked options.

    The `given` queries are a cover. Queries of the same forms are candidates too.
    """
    solver, thresholds, count = options.solver, options.thresholds, options.count
    load_solver(solver)  # imports are not timed
    start, limits = clock(), Budget(options.budget, options.time_limit)
    progress.update("Listing the candidate queries")
    rows, overruled = merge_rows(sample, options.duplicates)
    families = query_families(rows, thresholds)
    families += families_outside(given, rows, thresholds) if given else []
    candidates, capped = choose_candidates(rows, families)
    table = answers(candidates, rows.X)
    if capped:
        cover, bound_by = _solve_capped(table, rows, families, limits, count), "bitset"
    else:
        cover, bound_by = _solve(table, rows.y, solver, limits, count)
    queries, stop = tuple(candidates[index] for index in cover.columns), cover.stopped_by
    if not cover.optimal and stop != "time-limit":
        search_limits = limits.part(search_share)
        queries = search_all_queries(queries, cover.lower_bound, rows, families, search_limits)
        if search_limits.timed_out:
            stop = "time-limit"
    if given and len(given) < len(queries):
        queries = tuple(given)
    bound = cover.lower_bound
    if len(queries) == bound and not count:
        stop = None
    if len(queries) == bound and bound_by != solver:
        # Another solver gave this bound. The one that the user chose must prove it by itself.
        proof_limits = limits.part(1)
        of_proof = _uncapped_part(rows, families, every_class=True) if capped else (table, rows.y)
        prover = load_solver(solver, at_least=class_bound(rows.y))
        bound = prove_bound(*of_proof, prover, len(queries), proof_limits)
        stop = stop if bound == len(queries) else proof_limits.stop
    return QuerySet(
        queries=queries,
        optimal=len(queries) == bound,
        lower_bound=bound,
        proved_by=solver if len(queries) == bound > 0 else None,
        stopped_by=stop,
        seconds=clock() - start,
        overruled_rows=overruled,
        schema=sample.schema,
        optima=len(cover.all_sets) or None,
        all_counted=cover.all_counted,
        all_sets=tuple(tuple(candidates[index] for index in one) for one in cover.all_sets),
    )


def _solve(
    table: np.ndarray, y: np.ndarray, solver: Solver, budget: Budget, count: bool
) -> tuple[Cover, str]:
    """A cover, and the solver that its lower bound comes from."""
    trial = solve_cover(table, y, BitsetSolver(), budget.part(_TRIAL_SHARE))
    cover = _after_trial(trial, table, y, solver, budget, count)
    return cover, solver if cover.lower_bound > trial.lower_bound else "bitset"


def _after_trial(
    cover: Cover, table: np.ndarray, y: np.ndarray, solver: Solver, budget: Budget, count: bool
) -> Cover:
    """Spend the whole budget only if the trial's `cover` shows a proof to be within reach."""
    is_done = solver == "bitset" and cover.optimal and not count
    if is_done or cover.stopped_by == "time-limit" or cover.gap > cover.lower_bound:
        return cover
    if cover.gap > _FIRST_GAP:
        cover = _solve_again(cover, table, y, solver, budget.part(2 * _TRIAL_SHARE), count=False)
        if cover.gap > _SECOND_GAP or (cover.optimal and not count):
            return cover
    elif cover.gap and solver == "cp-sat":
        own = solve_cover(table, y, load_solver(solver), budget.part(2 * _TRIAL_SHARE))
        cover = _best_of(own, cover, count=False)
        is_hopeless = cover.gap and own.lower_bound < _OWN_BOUND_SHARE * len(cover.columns)
        if is_hopeless or (own.optimal and not count):
            return cover
    return _solve_again(cover, table, y, solver, budget, count)


def _solve_again(
    trial: Cover, table: np.ndarray, y: np.ndarray, solver: Solver, budget: Budget, count: bool
) -> Cover:
    # Which minimum set is returned must not depend on the trial. A known bound only ends CP-SAT's
    # search sooner, but it would change the course of the bitset solver's.
    known = trial.lower_bound if solver == "cp-sat" else 0
    cover = solve_cover(table, y, load_solver(solver), budget, count=count, bound=known)
    return _best_of(cover, trial, count)


def _best_of(cover: Cover, trial: Cover, count: bool) -> Cover:
    best = min(cover.columns, trial.columns, key=len)
    bound = max(cover.lower_bound, trial.lower_bound)
    stop = None if bound == len(best) and not count else cover.stopped_by
    return replace(cover, columns=best, lower_bound=bound, stopped_by=stop)


def _solve_capped(
    table: np.ndarray, rows: Sample, families: list[Family], budget: Budget, count: bool
) -> Cover:
    """A cover by some of the queries, with a bound that holds for all of them.

    The bound comes from rows few enough to need no cap: what they need, the whole table needs too.
    """
    few = _uncapped_part(rows, families, every_class=False)
    of_few = solve_cover(*few, BitsetSolver(), budget.part(_TRIAL_SHARE / 2))
    bound = max(of_few.lower_bound, class_bound(rows.y))
    share = _TRIAL_SHARE * min(max(len(rows) / 5000, 1 / 2), 10)  # more rows make slower rounds
    cover = solve_cover(table, rows.y, BitsetSolver(), budget.part(share), count=count, bound=bound)
    optimal = bound == len(cover.columns)
    stop: Stop | None = None if optimal and not count else "candidate-cap"
    if "time-limit" in (cover.stopped_by, of_few.stopped_by):
        stop = "time-limit"
    return Cover(cover.columns, bound, stop, cover.all_sets if optimal else ())


def _uncapped_part(
    rows: Sample, families: list[Family], *, every_class: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The answers of a few rows to all queries, and their classes."""
    n_rows = min(len(rows), max(2, MAX_CANDIDATES // 2 // len(families)))
    by_class = np.argsort(rows.y, kind="stable")
    chosen = by_class[np.linspace(0, len(rows) - 1, n_rows, dtype=int)]
    if every_class:  # so that these rows imply the bound that the number of classes gives
        classes, firsts = np.unique(rows.y, return_index=True)
        chosen = np.r_[chosen, firsts[~np.isin(classes, rows.y[chosen])]]
    few = rows.take(chosen)
    queries = all_queries([Family.of(few, family.column, family.at_most) for family in families])
    return answers(queries, few.X), few.y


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

"""Stage 1 of MQS: a minimum query set for a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from mqsrun.compiled import clock
from mqsrun.cover.budget import DEFAULT_BUDGET, MAX_SECONDS, Budget, Stop
from mqsrun.cover.solve import Cover, Solver, class_bound, load_solver, solve_cover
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
from mqsrun.learners.mqs.distinct import Duplicates, merge_rows
from mqsrun.learners.mqs.families import Family
from mqsrun.learners.parameters import checked
from mqsrun.trees.questions import Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Schema
from mqsrun.trees.wording import describe

Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS)]

# With capped candidates a proof is seldom in reach, so only these shares of the budget are spent.
_CAPPED_COVER_SHARE, _CAPPED_BOUND_SHARE = 0.2, 0.05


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

    def describe(self) -> list[str]:
        """The queries in the table's own names and values."""
        return [describe(query, self.schema) for query in self.queries]


@dataclass
class _Options:
    thresholds: Thresholds
    duplicates: Duplicates
    solver: Solver
    budget: Seconds
    time_limit: Seconds | None
    count: bool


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
    thresholds : {"auto", "never", "always"}, default="auto"
        "auto" asks `x <= v` of numeric columns with more than 12 values and `x = v` of the rest.
        "never" asks only `x = v`. "always" adds `x <= v` on the other numeric and ordered columns.
    duplicates : {"majority", "first"}, default="majority"
        Whose class stands for rows with equal attributes.
    solver : {"cp-sat", "bitset"}, default="cp-sat"
        Both are exact; the second is faster.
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
    options = checked(_Options, given | limits, convert=False)
    return solve_query_set(to_sample(as_table(X), y)[0], **options)


def solve_query_set(
    sample: Sample,
    *,
    thresholds: Thresholds = "auto",
    duplicates: Duplicates = "majority",
    solver: Solver = "cp-sat",
    budget: float = DEFAULT_BUDGET,
    time_limit: float | None = None,
    count: bool = False,
    given: Sequence[Query] = (),
) -> QuerySet:
    """`minimum_query_set` for encoded rows and checked options.

    Queries of the same forms as the `given` ones are candidates too.
    """
    exact = load_solver(solver)
    start, limits = clock(), Budget(budget, time_limit)
    rows, overruled = merge_rows(sample, duplicates)
    families = query_families(rows, thresholds)
    families += families_outside(given, rows, thresholds) if given else []
    queries, capped = choose_candidates(rows, families)
    table = answers(queries, rows.X)
    if capped:
        bound = _uncapped_bound(rows, families, solver, limits.part(_CAPPED_BOUND_SHARE))
        cover = solve_cover(table, rows.y, exact, limits.part(_CAPPED_COVER_SHARE), count=count)
        cover = _under_cap(cover, bound, count)
    else:
        cover = solve_cover(table, rows.y, exact, limits, count=count)
    return QuerySet(
        queries=tuple(queries[index] for index in cover.columns),
        optimal=cover.optimal,
        lower_bound=cover.lower_bound,
        stopped_by=cover.stopped_by,
        seconds=clock() - start,
        overruled_rows=overruled,
        schema=sample.schema,
        optima=len(cover.all_sets) or None,
        all_counted=cover.all_counted,
        all_sets=tuple(tuple(queries[index] for index in one) for one in cover.all_sets),
    )


def _uncapped_bound(rows: Sample, families: list[Family], solver: Solver, budget: Budget) -> Cover:
    """Solve for rows few enough to need no cap. What they need, the whole table needs too."""
    n_rows = min(len(rows), max(2, MAX_CANDIDATES // 2 // len(families)))
    by_class = np.argsort(rows.y, kind="stable")
    few = rows.take(by_class[np.linspace(0, len(rows) - 1, n_rows, dtype=int)])
    table = answers(all_queries([family.on(few.X) for family in families]), few.X)
    cover = solve_cover(table, few.y, load_solver(solver), budget)
    return replace(cover, lower_bound=max(cover.lower_bound, class_bound(rows.y)))


def _under_cap(cover: Cover, bound: Cover, count: bool) -> Cover:
    """What is known for all queries, from a cover by some of them and a bound for some rows."""
    optimal = bound.lower_bound == len(cover.columns)
    stop: Stop | None = None if optimal and not count else "candidate-cap"
    if "time-limit" in (cover.stopped_by, bound.stopped_by):
        stop = "time-limit"
    return Cover(cover.columns, bound.lower_bound, stop, cover.all_sets if optimal else ())

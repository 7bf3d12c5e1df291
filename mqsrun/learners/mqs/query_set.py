"""Stage 1 of MQS: a minimum query set for a table."""

from dataclasses import dataclass

from mqsrun.learners.compiled import clock
from mqsrun.learners.mqs.budget import DEFAULT_BUDGET, Stop
from mqsrun.learners.mqs.candidates import Thresholds, answers, candidate_queries
from mqsrun.learners.mqs.cover import Solver, minimum_cover
from mqsrun.learners.mqs.distinct import Duplicates, merge_rows
from mqsrun.trees.questions import Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Schema


@dataclass(frozen=True)
class QuerySet:
    queries: tuple[Query, ...]
    schema: Schema
    optimal: bool
    lower_bound: int
    stopped_by: Stop | None
    seconds: float
    contradictory_rows: int
    optima: int | None = None
    all_counted: bool = False
    all_sets: tuple[tuple[Query, ...], ...] = ()


def solve_query_set(
    sample: Sample,
    *,
    thresholds: Thresholds = "auto",
    duplicates: Duplicates = "majority",
    solver: Solver = "cp-sat",
    budget: float = DEFAULT_BUDGET,
    time_limit: float | None = None,
    count: bool = False,
) -> QuerySet:
    start = clock()
    rows, contradictory = merge_rows(sample, duplicates)
    queries = candidate_queries(rows, thresholds)
    cover = minimum_cover(
        answers(queries, rows.X),
        rows.y,
        solver=solver,
        budget=budget,
        time_limit=time_limit,
        count=count,
    )
    return QuerySet(
        queries=tuple(queries[place] for place in cover.queries),
        schema=sample.schema,
        optimal=cover.optimal,
        lower_bound=cover.lower_bound,
        stopped_by=cover.stopped_by,
        seconds=clock() - start,
        contradictory_rows=contradictory,
        optima=len(cover.all_sets) or None,
        all_counted=cover.all_counted,
        all_sets=tuple(tuple(queries[place] for place in one) for one in cover.all_sets),
    )

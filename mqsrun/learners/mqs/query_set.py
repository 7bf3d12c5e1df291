"""Stage 1 of MQS: a minimum query set for a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mqsrun import progress
from mqsrun.compiled import clock
from mqsrun.cover import solve
from mqsrun.cover.bits import pack
from mqsrun.cover.budget import DEFAULT_BUDGET, Budget
from mqsrun.cover.clauses import Pairs
from mqsrun.cover.solve import Cover, Solver
from mqsrun.grouping import first_rows, group_rows
from mqsrun.learners.criteria import information
from mqsrun.learners.inputs import as_table, to_sample
from mqsrun.learners.mqs import candidates
from mqsrun.learners.mqs.candidates import Family, Thresholds, all_queries, answers
from mqsrun.learners.mqs.distinct import Duplicates, merge_rows
from mqsrun.learners.mqs.search import search_all_queries
from mqsrun.learners.parameters import Seconds, checked
from mqsrun.trees.questions import YES, Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Schema
from mqsrun.trees.text import describe

Stop = Literal["budget", "time-limit", "candidate-cap"]

_SEARCH_SHARE = 0.1  # of the budget, for the search that follows a failed proof
_CHOICE_SHARE = 0.02  # of the budget, to choose among the minimum sets
_UNITS_PER_BIT = 1000  # of information; whole numbers add up alike on every machine
_MAX_PROFILES = 50_000  # the check for missing values looks at an even sample of a larger table
_PAIRS_AT_ONCE = 2**22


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
    choice_capped: bool = field(default=False, repr=False)  # a more informative set may exist

    def describe(self) -> list[str]:
        """The queries in the table's own names and values."""
        return [describe(query, self.schema) for query in self.queries]


@dataclass(kw_only=True, repr=False, eq=False)
class Options:
    """Those of `minimum_query_set`, with the types that they are checked against."""

    solver: Solver = "cp-sat"
    thresholds: Thresholds = "auto"
    duplicates: Duplicates = "majority"
    budget: Seconds = DEFAULT_BUDGET
    time_limit: Seconds | None = None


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
    limits = {"budget": budget, "time_limit": time_limit}
    options = Options(**checked(Options, given | limits, convert=False))
    sample = to_sample(as_table(X), y)[0]
    found = solve_query_set(sample, options, count)
    columns = _relying_on_missing(found.queries, merge_rows(sample, duplicates)[0])
    return replace(found, relies_on_missing=tuple(sample.schema[index].name for index in columns))


def solve_query_set(
    sample: Sample,
    options: Options,
    count: bool = False,
    given: Sequence[Query] = (),
    search_share: float = _SEARCH_SHARE,
    informing: Sequence[Sample] = (),
) -> QuerySet:
    """`minimum_query_set` for encoded rows and checked options.

    The `given` queries are a cover. Queries of the same forms are candidates too. With `informing`
    rows, a minimum set gives way to the one with the greatest sum of information gains on them.
    """
    start, budget, solver = clock(), Budget(options.budget, options.time_limit), options.solver
    progress.update("Listing the candidate queries")
    rows, overruled = merge_rows(sample, options.duplicates)
    families = candidates.query_families(rows, options.thresholds)
    families += candidates.families_outside(given, rows, families)
    if capped := candidates.capped_share(rows, families) is not None:
        # The solver gets all queries for a few rows: what they need, the whole table needs too.
        pairs, offered = _few_pairs(rows, families), candidates.greedy_queries(rows, families)
        bound = solve.solve_cover(pairs, "bitset", budget.part(solve.TRIAL_SHARE / 2)).lower_bound
        cover = Cover(list(range(len(offered))), bound, "bitset")
    else:
        offered = all_queries(families)
        pairs = Pairs(answers(offered, rows.X), rows.y)
        cover = solve.minimum_cover(pairs, solver, budget, count)
    queries, *all_sets = ([offered[i] for i in one] for one in (cover.columns, *cover.all_sets))
    bound = cover.lower_bound
    if cover.gap and not budget.timed_out:
        queries = search_all_queries(queries, bound, rows, families, budget.part(search_share))
    if 0 < len(given) < len(queries):
        queries = list(given)
    if len(queries) == bound and cover.bound_by != solver:
        # Another solver gave this bound. The one that the user chose must prove it by itself.
        bound = solve.prove_bound(pairs, solver, len(queries), budget.part(1))
    optimal = len(queries) == bound
    choice_capped = False
    if optimal and queries and informing:
        progress.update("Choosing the most informative of the minimum sets")
        offered = candidates.candidate_queries(rows, options.thresholds) if capped else offered
        gains, size = _information_gains([*queries, *offered], informing), len(queries)
        table, limits = answers(offered, rows.X), budget.part(_CHOICE_SHARE)
        found, exhausted = solve.heaviest_cover(table, rows.y, gains[size:], gains[:size], limits)
        queries, choice_capped = [offered[i] for i in found] or queries, capped or not exhausted
    if optimal and count and not all_sets:
        all_sets = [queries]
    stop: Stop | None = "candidate-cap" if capped and bound == cover.lower_bound else "budget"
    if optimal and (not count or cover.all_counted or len(all_sets) == solve.MAX_SETS):
        stop = None
    return QuerySet(
        queries=tuple(queries),
        optimal=optimal,
        lower_bound=bound,
        proved_by=solver if optimal and queries else None,
        stopped_by="time-limit" if stop and budget.timed_out else stop,
        seconds=clock() - start,
        overruled_rows=overruled,
        schema=sample.schema,
        optima=len(all_sets) or None,
        all_counted=cover.all_counted,
        all_sets=tuple(map(tuple, all_sets)),
        choice_capped=choice_capped,
    )


def _few_pairs(rows: Sample, families: list[Family]) -> Pairs:
    """Those of rows that are few enough to need no cap, with a row of every class."""
    n_rows = min(len(rows), max(2, candidates.MAX_CANDIDATES // 2 // len(families)))
    chosen = np.argsort(rows.y, kind="stable")[np.linspace(0, len(rows) - 1, n_rows, dtype=int)]
    classes, firsts = np.unique(rows.y, return_index=True)
    few = rows.take(np.r_[chosen, firsts[~np.isin(classes, rows.y[chosen])]])
    queries = all_queries([Family.of(few, family.column, family.at_most) for family in families])
    return Pairs(answers(queries, few.X), few.y)


def _information_gains(queries: Sequence[Query], samples: Sequence[Sample]) -> np.ndarray:
    """What each query alone tells about the classes of all the rows, in thousandths of a bit."""
    X = np.asfortranarray(np.concatenate([sample.X for sample in samples]))
    y = np.concatenate([sample.y for sample in samples])
    counts = np.bincount(y)
    said_yes = (y[query.branch(X[:, query.column]) == YES] for query in queries)
    yes = np.array([np.bincount(classes, minlength=len(counts)) for classes in said_yes])
    gains = information(counts[None]) - information(yes) - information(counts - yes)
    return np.rint(_UNITS_PER_BIT * gains).astype(np.int64)


def _relying_on_missing(queries: Sequence[Query], rows: Sample) -> list[int]:
    """The columns that separate a pair of the distinct `rows` which no known values separate."""
    columns = np.array([query.column for query in queries], dtype=int)
    is_yes, is_known = answers(queries, rows.X), ~np.isnan(rows.X[:, columns])
    if is_known.all():
        return []
    profiles = first_rows(group_rows([*is_yes.T, *is_known.T], len(rows)))
    profiles = profiles[:: 1 + len(profiles) // _MAX_PROFILES]
    is_yes, is_known, y = is_yes[profiles].T, is_known[profiles].T, rows.y[profiles]
    # For each query and each answer (no, yes, unknown), the rows that are known to differ.
    differ = pack(np.stack([is_yes & is_known, ~is_yes & is_known, is_yes & False], axis=1))
    codes, says_yes = np.where(is_known, is_yes, 2), pack(is_yes)
    with_gaps, is_used = np.flatnonzero(~is_known.all(axis=0)), np.zeros(len(queries), dtype=bool)
    for part in np.array_split(with_gaps, 1 + len(with_gaps) * len(y) // _PAIRS_AT_ONCE):
        unmet = pack(y[part, None] != y)
        for bits, code in zip(differ, codes[:, part], strict=True):
            unmet &= ~bits[code]
        for index, yes in enumerate(is_yes[:, part]):
            is_used[index] |= np.any(unmet[yes] & ~says_yes[index])
            is_used[index] |= np.any(unmet[~yes] & says_yes[index])
    return np.unique(columns[is_used]).tolist()

"""The paper's method: a minimum query set, put in order by a genetic algorithm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.base import clone

from mqsrun.errors import InputError, unknown
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.mqs import candidates
from mqsrun.learners.mqs.candidates import answers
from mqsrun.learners.mqs.distinct import merge_rows
from mqsrun.learners.mqs.ordering import Evolution, best_order, build_tree
from mqsrun.learners.mqs.query_set import Options, solve_query_set
from mqsrun.learners.parameters import Probability, Seconds
from mqsrun.trees.model_file import Json, question_from_json, question_to_json
from mqsrun.trees.questions import AtMost, Equals, Query
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Column, Schema
from mqsrun.trees.text import describe
from mqsrun.trees.tree import Tree

_SEARCH_SHARE = 0.04  # of the budget; one query less does little for a tree, so the search is short
_FACTS = ("optimal", "proved_by", "lower_bound", "stopped_by", "overruled_rows")
_UNSOLVED = ("greedy", "all")
_MAX_ENLARGED_SET = 2500  # stage 2 keeps 2·t·ln t orders of t queries: 400 MB at this size


@dataclass(kw_only=True, repr=False, eq=False)
class MQSClassifier(Options, TreeClassifier):
    """A decision tree that asks only the fewest questions that tell the classes apart.

    Stage 1 finds a minimum query set for the train rows. Stage 2 searches for the order of those
    queries whose tree makes the fewest errors on the tune rows.

    Parameters
    ----------
    solver, thresholds, duplicates, budget, time_limit
        Stage 1; see `minimum_query_set`. With ``duplicates="first"`` tune loses its repeats too.
    queries : list of tuples, or None
        A query set to use in place of stage 1: ``(column, value)`` asks for equality, with None
        for a missing value, and ``(column, "<=", value)`` is a threshold.
    check_minimum : bool
        Solve even though `queries` is given, and refuse it if a smaller set exists.
    draw_set : bool
        Draw one of all the minimum sets at random, in place of either way to choose one.
    query_set : {"informative", "minimum", "greedy", "all"}
        Of the minimum sets, the one whose queries have the most information about the class; the
        one that the solver meets first, as in the paper; a greedy cover; or every candidate query.
    extra_queries : int
        How many other candidates to add to the set, drawn at random.
    restarts, iterations_per_query, tournament, mutation
        The genetic algorithm; the defaults are the paper's.
    search_budget : float or None
        Nominal seconds for stage 2. They count work, not time, so a capped search is repeatable.
    prune, random_state
        See `TreeClassifier`.
    """

    queries: Sequence[Sequence[Any]] | None = None
    check_minimum: bool = False
    draw_set: bool = False
    query_set: Literal["informative", "minimum", "greedy", "all"] = "informative"
    extra_queries: Annotated[int, Field(ge=0)] = 0
    restarts: Annotated[int, Field(ge=1, le=1_000_000)] = 30
    iterations_per_query: Annotated[int, Field(ge=0, le=1_000_000)] = 500
    tournament: Annotated[int, Field(ge=2, le=1000)] = 3
    mutation: Probability = 0.01
    search_budget: Seconds | None = 10.0  # on large tables, more brings no accuracy

    revision: ClassVar[int] = 3
    steers_by_tune: ClassVar[bool] = True

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        tune: ArrayLike | None = None,
        prepared: Json | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn a tree. `prepared`, from `prepare` on the same rows, saves solving again."""
        return self._finish(*self._start(X, y, tune, groups), prepared=prepared)

    def prepare(self, X: ArrayLike, y: ArrayLike, tune: ArrayLike) -> Json:
        """Stage 1 alone, as JSON. It needs no seed, so one result serves all the seeds."""
        # Without tune rows, each seed will draw other train rows.
        if not np.any(tune) or self.query_set in _UNSOLVED:
            return {}
        train, aside, _ = clone(self)._start(X, y, tune)  # a fitted model must stay as it is
        return self._solve(train, aside)

    def preparation_key(self) -> Json | None:
        """All that `prepare` depends on beside the rows; None if `fit` has no use for it."""
        if self.query_set in _UNSOLVED or (self.queries is not None and not self.check_minimum):
            return None
        stage = "informative-set" if self._chooses else "query-set-and-proof"
        options = {field.name: getattr(self, field.name) for field in fields(Options)}
        return {"stage": stage, "revision": self.revision, "count": self.draw_set, **options}

    @property
    def _chooses(self) -> bool:
        return self.query_set == "informative" and self.queries is None and not self.draw_set

    def _grow(
        self, train: Sample, tune: Sample, rng: np.random.Generator, prepared: Json | None = None
    ) -> Tree:
        distinct, overruled = merge_rows(train, self.duplicates)
        queries: list
        facts: Json
        if self.query_set in _UNSOLVED:
            queries, facts = self._unsolved_set(distinct), {"overruled_rows": overruled}
        elif self.queries is None:
            solution = prepared or self._solve(train, tune)
            drawn = solution["sets"][rng.spawn(1)[0].integers(len(solution["sets"]))]
            queries = [question_from_json(solution["queries"][i], train.schema) for i in drawn]
            facts = solution["facts"]
        else:
            queries = list(dict.fromkeys(_parse(given, train.schema) for given in self.queries))
            _check_cover(queries, distinct)
            facts = self._check_size(queries, train, tune, prepared) if self.check_minimum else {}
        if extra := self._extra_queries(queries, distinct, rng):
            queries, facts = queries + extra, facts | {"optimal": False, "proved_by": None}
        if (extra or self.query_set == "all") and len(queries) > _MAX_ENLARGED_SET:
            raise InputError(
                f"query_set and extra_queries give {len(queries):,} queries, and at most "
                f"{_MAX_ENLARGED_SET:,} can be put in order"
            )

        if self.duplicates == "first":
            tune = merge_rows(tune, "first")[0]
        ordering = best_order(
            answers(queries, distinct.X),
            distinct.y,
            answers(queries, tune.X),
            tune.y,
            Evolution(self.restarts, self.iterations_per_query, self.tournament, self.mutation),
            self.search_budget,
            rng,
        )
        tree = build_tree([queries[index] for index in ordering.order], distinct, train)
        tune_errors = ordering.errors
        if tune_errors is None:  # the search saw only some of the tune rows
            tune_errors = int(np.count_nonzero(tree.predict(tune.X) != tune.y))
        self.details_ = {
            "queries": [describe(query, train.schema) for query in queries],
            "optimal": False,
            "proved_by": None,
            **facts,
            "train_rows": len(train),
            "tune_errors": tune_errors,
            "search_capped": ordering.capped,
        }
        return tree

    def _unsolved_set(self, distinct: Sample) -> list[Query]:
        if self.queries is not None or self.draw_set:
            other = "draw_set" if self.draw_set else "queries"
            raise InputError(f"query_set={self.query_set!r} cannot be combined with {other}")
        if self.query_set == "all":
            return candidates.candidate_queries(distinct, self.thresholds)
        families = candidates.query_families(distinct, self.thresholds)
        return candidates.greedy_queries(distinct, families)

    def _extra_queries(self, taken: list[Query], rows: Sample, rng: np.random.Generator) -> list:
        if not self.extra_queries:
            return []
        offered, excluded = candidates.candidate_queries(rows, self.thresholds), set(taken)
        others = [query for query in offered if query not in excluded]
        return [others[i] for i in sorted(rng.permutation(len(others))[: self.extra_queries])]

    def _solve(self, train: Sample, tune: Sample, given: Sequence[Query] = ()) -> Json:
        informing = [train, tune] if self._chooses else []
        found = solve_query_set(train, self, self.draw_set, given, _SEARCH_SHARE, informing)
        facts = {name: getattr(found, name) for name in _FACTS} | {"solver_seconds": found.seconds}
        if informing and found.optimal and found.queries:
            facts["choice_capped"] = found.choice_capped
        index_of: dict[Query, int] = {}
        sets = [
            [index_of.setdefault(query, len(index_of)) for query in queries]
            for queries in found.all_sets or [found.queries]
        ]
        pool = [question_to_json(query, train.schema) for query in index_of]
        return {"queries": pool, "sets": sets, "facts": facts}

    def _check_size(
        self, queries: list[Query], train: Sample, tune: Sample, prepared: Json | None
    ) -> Json:
        """Refuse the given queries if fewer are enough; else return what is proved of them."""
        if prepared and len(queries) == prepared["facts"]["lower_bound"] < len(prepared["sets"][0]):
            prepared = None  # fewer than stage 1 found, so no proof of this size has been made
        families = candidates.query_families(train, self.thresholds)
        if candidates.families_outside(queries, train, families):
            prepared = None  # its bound says nothing about queries of another form
        solution = prepared or self._solve(train, tune, queries)
        if len(queries) > (fewest := len(solution["sets"][0])):
            raise InputError(
                f"the {len(queries)} given queries are not a minimum set: {fewest} are enough"
            )
        return solution["facts"]


def _parse(given: Sequence[Any], schema: Schema) -> Query:
    names = [column.name for column in schema]
    match given:
        case [name, *_] if name not in names:
            raise InputError(f"queries: {unknown('column', str(name), names)}")
        case [name, None]:
            return Equals(names.index(name), None)
        case [name, value]:
            return Equals(names.index(name), _code(schema[names.index(name)], value))
        case [name, "<=", value]:
            return AtMost(names.index(name), _code(schema[names.index(name)], value))
    raise InputError(f"queries: {given!r} is neither (column, value) nor (column, '<=', value)")


def _code(column: Column, value: Any) -> float:
    if np.isscalar(value) and math.isfinite(code := column.code_of(cast(str | float, value))):
        return code
    raise InputError(f"queries: column {column.name!r} cannot be compared with {value!r}")


def _check_cover(queries: Sequence[Query], distinct: Sample) -> None:
    class_of: dict[bytes, int] = {}
    for row, label in zip(answers(queries, distinct.X), distinct.y.tolist(), strict=True):
        if (other := class_of.setdefault(row.tobytes(), label)) != label:
            raise InputError(
                f"the given queries do not separate the classes {distinct.classes[other]!r} and "
                f"{distinct.classes[label]!r}: some of their rows give the same answers"
            )

"""The query sets that MQS and similar learners found, with their proofs and limits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT
from mqsrun.phrases import counted, grouped, listed, span
from mqsrun.report.document import Entry, Number, Section, Table, mean_of, number
from mqsrun.report.formats.spreadsheet import Field
from mqsrun.report.summary import Pair, Summary
from mqsrun.study.results import Run

_MAX_SETS_SHOWN = 30
_UNKNOWN_SOLVER = "not recorded"
# The keys of `details_` that are read here. Another learner may mean something else by one of
# them, so a value of another type is ignored.
_DETAIL_TYPES: dict[str, Any] = {
    "queries": list,
    "optimal": bool,
    "proved_by": str,
    "lower_bound": int,
    "stopped_by": str,
    "overruled_rows": int,
    "solver_seconds": int | float,
    "tune_errors": int,
    "search_capped": bool,
    "choice_capped": bool,
}


def _detail(run: Run, key: str) -> Any:
    value = run.details.get(key)
    if not isinstance(value, _DETAIL_TYPES[key]):
        return None
    if isinstance(value, int | float) and not abs(value) < 2**63:  # NaN, too
        return None
    return list(map(str, value)) if key == "queries" else value


RUN_COLUMNS: dict[str, Callable[[Run], Field]] = {
    "queries": lambda run: None if (queries := _detail(run, "queries")) is None else len(queries),
    "optimal": lambda run: _detail(run, "optimal"),
    "solver_seconds": lambda run: (seconds := _detail(run, "solver_seconds")) and round(seconds, 6),
    "tune_errors": lambda run: _detail(run, "tune_errors"),
}


class RunGroup(NamedTuple):
    """One method's runs on one data set."""

    dataset: str
    method: str
    runs: Sequence[Run]
    accuracy: np.ndarray

    @property
    def sets(self) -> int:
        return len({frozenset(queries) for queries in self.details("queries")})

    def details(self, key: str) -> list[Any]:
        return [value for run in self.runs if (value := _detail(run, key)) is not None]

    def mean(self, key: str, digits: int) -> Number | None:
        return mean_of(np.array(self.details(key), dtype=float), digits)


def findings(summary: Summary) -> Iterator[str]:
    groups = _run_groups(summary, summary.methods)
    proofs = [proof for group in groups for proof in group.details("optimal")]
    if proofs and all(proofs):
        methods = dict.fromkeys(group.method for group in groups if group.details("optimal"))
        yield (
            f"Every query set of {listed(methods)} is proved to be of minimum size{_by(groups)}."
        )
    elif proofs:
        limits = sorted({limit for group in groups for limit in group.details("stopped_by")})
        yield (
            "The query sets are valid, but not proved to be minimum for "
            f"{summary.where(_runs_with(groups, 'optimal', False))}."
            + (f" The solver was stopped by its {listed(limits)}." if limits else "")
        )
    given = _run_groups(summary, [m.name for m in summary.results.methods if m.given_queries])
    if given and all(_proved(group) == "yes" for group in given):
        names = listed(dict.fromkeys(group.method for group in given))
        yield f"Every set that was given to {names} is proved to be of minimum size{_by(given)}."
    yield from _against_larger_sets(summary)
    if where := summary.where(_runs_with(groups, "choice_capped", True)):
        yield (
            f"There were too many minimum sets to compare them all for {where}. "
            "The most informative one that was found is used."
        )
    if where := summary.where(_runs_with(groups, "search_capped", True)):
        yield f"The search for the best order of the queries was capped before its end for {where}."
    if dropped := _dropped_rows(groups):
        yield (
            "Training rows were dropped where an identical row has another class: "
            f"{listed(dropped)}."
        )
    if not any(map(summary.has_several_splits, summary.datasets)):
        yield from _effect_of_the_set(summary, groups)


def section(summary: Summary) -> Section:
    groups = _run_groups(summary, summary.methods)
    given = _run_groups(summary, [m.name for m in summary.results.methods if m.given_queries])
    blocks = [
        _solving([*groups, *given]),
        _spread(groups),
        _listing(groups, "queries", "The queries, where all runs used the same set."),
        replace(_listing(given, "given-queries", "The queries that were given."), detail=True),
    ]
    return Section("Query sets", blocks)


def _run_groups(summary: Summary, methods: Sequence[str]) -> list[RunGroup]:
    return [
        RunGroup(dataset, method, runs, summary.values(dataset, method, ACCURACY))
        for method in methods
        for dataset in summary.datasets
        if (runs := summary.runs(dataset, method)) and _detail(runs[0], "queries") is not None
    ]


def _runs_with(groups: Sequence[RunGroup], key: str, value: bool) -> dict[Pair, int]:
    counts = {(group.dataset, group.method): group.details(key).count(value) for group in groups}
    return {pair: count for pair, count in counts.items() if count}


def _by(groups: Sequence[RunGroup]) -> str:
    """As in ", by the solver cp-sat", if every proof says whose it is."""
    solvers = {name for group in groups for name in (_proved_by(group) or "").split(", ") if name}
    is_known = solvers and _UNKNOWN_SOLVER not in solvers
    return f", by the solver {listed(sorted(solvers))}" if is_known else ""


def _against_larger_sets(summary: Summary) -> Iterator[str]:
    """Whether a minimum set gives better trees, where the study has both kinds."""
    kinds = grouped(
        (
            m.params["query_set"] not in ("greedy", "all") and not m.params.get("extra_queries"),
            m.name,
        )
        for m in summary.results.methods
        if "query_set" in m.params and m.name in summary.methods
    )
    for minimum in kinds.get(True, []):
        answers = []
        for metric, word in ((ACCURACY, "more accurate"), (HEIGHT, "shallower")):
            analysis = summary.analysis(metric)
            pairs = analysis.pairs if analysis.is_tested else ()
            tested = {frozenset((pair.better, pair.worse)) for pair in pairs}
            if larger := [m for m in kinds.get(False, []) if {minimum, m} in tested]:
                beaten = [m for m in larger if (minimum, m) in analysis.separated]
                answers.append(
                    f"significantly {word} than those of {listed(beaten)}"
                    if beaten
                    else f"not significantly {word} than those of any larger set"
                )
        if answers:
            yield (
                "Does a minimum query set give better trees than a larger one? The trees of "
                f"{minimum} are {', and '.join(answers)}."
            )


def _dropped_rows(groups: Sequence[RunGroup]) -> list[str]:
    rows: dict[str, list[int]] = {}
    for group in groups:
        rows.setdefault(group.dataset, []).extend(group.details("overruled_rows"))
    return [f"{span(counts, ',')} in {dataset}" for dataset, counts in rows.items() if any(counts)]


def _effect_of_the_set(summary: Summary, groups: Sequence[RunGroup]) -> Iterator[str]:
    """How much the accuracy depends on the query set, where seeds on one split differ in it."""
    for method in summary.methods:
        scored = [group for group in groups if group.method == method and group.accuracy.size]
        if drawn := [group for group in scored if group.sets > 1]:
            widest = max(drawn, key=lambda group: np.ptp(group.accuracy))
            spread = np.mean([np.ptp(group.accuracy) for group in drawn])
            yield (
                f"The seeds of {method} used different query sets on "
                f"{counted(len(drawn), 'data set')}. There, its best and worst accuracy "
                f"differ by {spread:.3f} on average. They differ most on {widest.dataset} "
                f"({span(widest.accuracy, '.3f')}, over {widest.sets} sets)."
                + "".join(_with_one_set(groups, drawn))
            )


def _with_one_set(groups: Sequence[RunGroup], drawn: Sequence[RunGroup]) -> Iterator[str]:
    datasets = {group.dataset for group in drawn}
    for method in dict.fromkeys(group.method for group in groups):
        own = [group for group in groups if group.method == method and group.dataset in datasets]
        if len(own) == len(drawn) and all(group.sets == 1 for group in own):
            spread = np.mean([np.ptp(group.accuracy) for group in own])
            yield f" For {method}, which keeps one set, that average is {spread:.3f}."


def _solving(groups: Sequence[RunGroup]) -> Table:
    rows: list[list[Entry]] = [
        [
            group.method,
            group.dataset,
            mean_of(sizes, 1 if np.ptp(sizes) else 0),
            _proved(group),
            group.mean("solver_seconds", 2),
            group.mean("tune_errors", 1),
            _proved_by(group),
        ]
        for group in groups
        if (sizes := np.array([len(queries) for queries in group.details("queries")])).size
    ]
    header = ["method", "dataset", "queries", "proved minimum"]
    header += ["solver seconds", "tune errors", "proved by"]
    caption = "The query sets' sizes, the time to find them, and the errors on the tune rows."
    return Table("query-sets", caption, header, rows, keys=2)


def _proved(group: RunGroup) -> str | None:
    if not (proofs := group.details("optimal")):
        return None
    if any(proofs):
        return "yes" if all(proofs) else f"{sum(proofs)} of {len(proofs)} runs"
    bounds = group.details("lower_bound")
    return f"no; at least {min(bounds)}" if bounds else "no"


def _proved_by(group: RunGroup) -> str | None:
    proved = [run for run in group.runs if _detail(run, "optimal") and _detail(run, "queries")]
    solvers = {_detail(run, "proved_by") or _UNKNOWN_SOLVER for run in proved}
    return ", ".join(sorted(solvers)) or None


def _spread(groups: Sequence[RunGroup]) -> Table:
    varies = any(group.sets > 1 for group in groups)
    rows: list[list[Entry]] = [
        [
            group.method,
            group.dataset,
            number(group.sets),
            mean_of(group.accuracy, ACCURACY.digits),
            *(number(end(group.accuracy), ACCURACY.digits) for end in (min, max)),
        ]
        for group in groups
        if varies and group.accuracy.size
    ]
    header = ["method", "dataset", "sets", "accuracy", "lowest", "highest"]
    caption = "How many different query sets the runs used, and the spread of their accuracy."
    return Table("query-set-spread", caption, header, rows, keys=2)


def _listing(groups: Sequence[RunGroup], name: str, caption: str) -> Table:
    rows: list[list[Entry]] = [
        [group.method, group.dataset, "; ".join(group.details("queries")[0]) or "(none needed)"]
        for group in groups
        if group.sets == 1
    ]
    header = ["method", "dataset", "queries"]
    return Table(name, caption, header, rows, keys=2, detail=len(rows) > _MAX_SETS_SHOWN)

"""The query sets that MQS and similar learners found, with their proofs and limits."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mqsrun.evaluation.metrics import ACCURACY
from mqsrun.phrases import grouped, listed, span
from mqsrun.report.document import Row, Section, Table, mean_of, number
from mqsrun.report.summary import Summary
from mqsrun.study.results import MethodInfo, Run

_MAX_SETS_SHOWN = 30
_UNKNOWN_SOLVER = "not recorded"
_DETAIL_TYPES: dict[str, Any] = {
    **dict.fromkeys(["optimal", "search_capped", "choice_capped"], bool),
    **dict.fromkeys(["lower_bound", "overruled_rows", "tune_errors"], int),
    **dict.fromkeys(["proved_by", "stopped_by"], str),
    "queries": list,
    "solver_seconds": int | float,
}


def details_of(run: Run) -> dict[str, Any]:
    """Those that are read here. Another learner may mean something else by a key: it is ignored."""
    return {
        key: value
        for key, value in run.details.items()
        if isinstance(value, _DETAIL_TYPES.get(key, ()))
        and (isinstance(value, str | list) or abs(value) < 2**63)  # which NaN is not
    }


class _Group:
    """One method's runs on one data set."""

    def __init__(self, summary: Summary, dataset: str, method: MethodInfo) -> None:
        self.dataset, self.method, self.is_given = dataset, method.name, method.given_queries
        self._details = list(map(details_of, summary.runs(dataset, method.name)))
        self.queries = [list(map(str, queries)) for queries in self["queries"]]
        self.sets = len(set(map(frozenset, self.queries)))
        self.accuracy = summary.values(dataset, method.name, ACCURACY)
        proved = (one for one in self._details if one.get("optimal") and one.get("queries"))
        self.solvers = {one.get("proved_by") or _UNKNOWN_SOLVER for one in proved}

    def __getitem__(self, key: str) -> list[Any]:
        """The detail of each run that has it."""
        return [details[key] for details in self._details if key in details]


def _groups(summary: Summary) -> list[_Group]:
    methods = sorted(summary.results.methods, key=lambda method: method.given_queries)
    groups = (_Group(summary, name, method) for method in methods for name in summary.datasets)
    return [group for group in groups if group.queries]


def findings(summary: Summary) -> Iterator[str]:
    groups = _groups(summary)

    def where(key: str, value: bool) -> str:
        counts = {(group.dataset, group.method): group[key].count(value) for group in groups}
        return summary.where({pair: count for pair, count in counts.items() if count})

    if unproved := where("optimal", False):
        limits = listed(sorted({limit for group in groups for limit in group["stopped_by"]}))
        cause = limits and f" The solver was stopped by its {limits}."
        yield f"The query sets are valid, but not proved to be minimum for {unproved}.{cause}"
    elif methods := listed(dict.fromkeys(group.method for group in groups if group["optimal"])):
        solvers = sorted({solver for group in groups for solver in group.solvers})
        by = "" if _UNKNOWN_SOLVER in solvers else listed(solvers)
        by = by and f", by the solver {by}"
        yield f"Every query set of {methods} is proved to be of minimum size{by}."
    if capped := where("choice_capped", True):
        yield (
            f"There were too many minimum sets to compare them all for {capped}. "
            "The most informative one that was found is used."
        )
    if capped := where("search_capped", True):
        yield f"The search for the queries' best order was capped before its end for {capped}."
    rows = grouped((group.dataset, count) for group in groups for count in group["overruled_rows"])
    if dropped := listed(f"{span(own, ',')} in {name}" for name, own in rows.items() if any(own)):
        yield f"Training rows were dropped where an identical row has another class: {dropped}."
    if not any(map(summary.has_several_splits, summary.datasets)):
        yield from _effect_of_the_set(_scored_if_sets_vary(groups))


def _scored_if_sets_vary(groups: Sequence[_Group]) -> list[_Group]:
    scored = [group for group in groups if group.accuracy.size and not group.is_given]
    return scored if any(group.sets > 1 for group in scored) else []


def _effect_of_the_set(groups: Sequence[_Group]) -> Iterator[str]:
    """How much the accuracy depends on the query set, where seeds on one split differ in it."""
    for method, own in grouped((group.method, group) for group in groups).items():
        sets = "different query sets" if any(group.sets > 1 for group in own) else "one query set"
        spread = np.mean([np.ptp(group.accuracy) for group in own])
        widest = max(own, key=lambda group: np.ptp(group.accuracy))
        yield (
            f"With {sets} for its seeds, the best and worst accuracy of {method} differ by "
            f"{spread:.3f} on average, and most on {widest.dataset} "
            f"({span(widest.accuracy, '.3f')})."
        )


def section(summary: Summary) -> Section:
    groups, keys = _groups(summary), ["method", "dataset"]
    caption = "The query sets' sizes, the time to find them, and the errors on the tune rows."
    header = [*keys, "queries", "proved minimum", "solver seconds", "tune errors", "proved by"]
    sizes = Table("query-sets", caption, header, list(map(_solving, groups)), keys=2)

    caption = "How many different query sets the runs used, and the spread of their accuracy."
    header = [*keys, "sets", "accuracy", "lowest", "highest"]
    rows = list(map(_spread, _scored_if_sets_vary(groups)))
    spread = Table("query-set-spread", caption, header, rows, keys=2)

    listings: dict[bool, list[Row]] = {False: [], True: []}
    for group in (group for group in groups if group.sets == 1):
        text = "; ".join(group.queries[0]) or "(none needed)"
        listings[group.is_given].append([group.method, group.dataset, text])
    caption, header = "The queries, where all runs used the same set.", [*keys, "queries"]
    is_long = len(listings[False]) > _MAX_SETS_SHOWN
    found = Table("queries", caption, header, listings[False], keys=2, detail=is_long)
    caption = "The queries that were given."
    given = Table("given-queries", caption, header, listings[True], keys=2, detail=True)
    return Section("Query sets", [sizes, spread, found, given])


def _solving(group: _Group) -> Row:
    sizes = list(map(len, group.queries))
    return [
        group.method,
        group.dataset,
        mean_of(sizes, 1 if np.ptp(sizes) else 0),
        _proved(group["optimal"], group["lower_bound"]) if group["optimal"] else None,
        mean_of(group["solver_seconds"], 2),
        mean_of(group["tune_errors"], 1),
        ", ".join(sorted(group.solvers)) or None,
    ]


def _proved(proofs: list[bool], bounds: list[int]) -> str:
    if any(proofs):
        return "yes" if all(proofs) else f"{sum(proofs)} of {len(proofs)} runs"
    return f"no; at least {min(bounds)}" if bounds else "no"


def _spread(group: _Group) -> Row:
    mean = mean_of(group.accuracy, ACCURACY.digits)
    ends = (number(end(group.accuracy), ACCURACY.digits) for end in (min, max))
    return [group.method, group.dataset, number(group.sets), mean, *ends]

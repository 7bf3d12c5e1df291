"""The query sets that MQS and its kin found, and what must be known about them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mqsrun.evaluation.metrics import ACCURACY
from mqsrun.phrases import counted, listed
from mqsrun.report.document import Entry, Number, Section, Table, mean_of, number
from mqsrun.report.summary import Summary
from mqsrun.report.wording import on_which, span
from mqsrun.study.results import Run

_MAX_SETS_SHOWN = 30


class Found(NamedTuple):
    """One method's runs on one data set."""

    dataset: str
    method: str
    runs: Sequence[Run]
    accuracy: np.ndarray

    @property
    def sets(self) -> int:
        return len({frozenset(queries) for queries in self.details("queries")})

    def details(self, key: str) -> list[Any]:
        return [run.details[key] for run in self.runs if run.details.get(key) is not None]

    def mean(self, key: str, digits: int) -> Number | None:
        return mean_of(np.array(self.details(key), dtype=float), digits)


def findings(summary: Summary) -> Iterator[str]:
    found = _found(summary, summary.methods)
    proofs = [proof for entry in found for proof in entry.details("optimal")]
    if proofs and all(proofs):
        solvers = dict.fromkeys(entry.method for entry in found if entry.details("optimal"))
        yield f"Every query set of {listed(solvers)} is proved to be of minimum size."
    elif proofs:
        limits = sorted({limit for entry in found for limit in entry.details("stopped_by")})
        yield (
            "Query sets are valid but not proved minimum for "
            f"{_where(found, lambda details: details.get('optimal') is False)}."
            + (f" The solver was stopped by its {listed(limits)}." if limits else "")
        )
    if where := _where(found, lambda details: details.get("search_capped")):
        yield f"The search was capped before its end for {where}."
    if overruled := _overruled(found):
        yield (
            "No query separates equal rows of different class, so some training rows gave way to "
            f"their equals: {listed(overruled)}."
        )
    if summary.results.draw != "per-seed":
        yield from _luck(summary, found)


def section(summary: Summary) -> Section:
    found = _found(summary, summary.methods)
    given = _found(summary, [m.name for m in summary.results.methods if m.given_queries])
    blocks = [
        _solving([*found, *given]),
        _spread(found),
        _listing(found, "queries", "The queries, where all seeds used the same."),
        replace(_listing(given, "given-queries", "The queries that were given."), detail=True),
    ]
    return Section("Query sets", blocks)


def _found(summary: Summary, methods: Sequence[str]) -> list[Found]:
    return [
        Found(dataset, method, runs, summary.values(dataset, method, ACCURACY))
        for method in methods
        for dataset in summary.datasets
        if (runs := summary.runs(dataset, method)) and "queries" in runs[0].details
    ]


def _where(found: Sequence[Found], holds: Callable[[dict[str, Any]], object]) -> str:
    datasets: dict[str, list[str]] = {}
    for entry in found:
        if count := sum(bool(holds(run.details)) for run in entry.runs):
            share = f" ({count} of {len(entry.runs)} seeds)" if count < len(entry.runs) else ""
            datasets.setdefault(entry.method, []).append(entry.dataset + share)
    return on_which(datasets)


def _overruled(found: Sequence[Found]) -> list[str]:
    rows: dict[str, list[int]] = {}
    for entry in found:
        rows.setdefault(entry.dataset, []).extend(entry.details("overruled_rows"))
    return [f"{span(counts, ',')} in {dataset}" for dataset, counts in rows.items() if any(counts)]


def _luck(summary: Summary, found: Sequence[Found]) -> Iterator[str]:
    """On one split, sets that differ between seeds show what the choice of a set is worth."""
    for method in summary.methods:
        if drawn := [entry for entry in found if entry.method == method and entry.sets > 1]:
            widest = max(drawn, key=lambda entry: np.ptp(entry.accuracy))
            spread = np.mean([np.ptp(entry.accuracy) for entry in drawn])
            yield (
                f"The seeds of {method} used different query sets on "
                f"{counted(len(drawn), 'data set')}. There its best and worst accuracy lie "
                f"{spread:.3f} apart on average, and furthest on {widest.dataset} "
                f"({span(widest.accuracy, '.3f')}, over {widest.sets} sets)."
                + "".join(_with_one_set(found, drawn))
            )


def _with_one_set(found: Sequence[Found], drawn: Sequence[Found]) -> Iterator[str]:
    datasets = {entry.dataset for entry in drawn}
    for method in dict.fromkeys(entry.method for entry in found):
        own = [entry for entry in found if entry.method == method and entry.dataset in datasets]
        if len(own) == len(drawn) and all(entry.sets == 1 for entry in own):
            spread = np.mean([np.ptp(entry.accuracy) for entry in own])
            yield f" For {method}, which keeps one set, that average is {spread:.3f}."


def _solving(found: Sequence[Found]) -> Table:
    rows: list[list[Entry]] = [
        [
            entry.method,
            entry.dataset,
            mean_of(sizes, 1 if np.ptp(sizes) else 0),
            _proved(entry),
            entry.mean("solver_seconds", 2),
            entry.mean("tune_errors", 1),
        ]
        for entry in found
        if (sizes := np.array([len(queries) for queries in entry.details("queries")])).size
    ]
    header = ["method", "dataset", "queries", "proved minimum", "solver seconds", "tune errors"]
    caption = "The query sets' sizes, the time to find them, and the errors on the tune rows."
    return Table("query-sets", caption, header, rows, keys=2)


def _proved(entry: Found) -> str | None:
    if not (proofs := entry.details("optimal")):
        return None
    if any(proofs):
        return "yes" if all(proofs) else f"{sum(proofs)} of {len(proofs)} seeds"
    bounds = entry.details("lower_bound")
    return f"no; at least {min(bounds)}" if bounds else "no"


def _spread(found: Sequence[Found]) -> Table:
    varies = any(entry.sets > 1 for entry in found)
    rows: list[list[Entry]] = [
        [
            entry.method,
            entry.dataset,
            number(entry.sets),
            mean_of(entry.accuracy, ACCURACY.digits),
            *(number(end(entry.accuracy), ACCURACY.digits) for end in (min, max)),
        ]
        for entry in found
        if varies
    ]
    header = ["method", "dataset", "sets", "accuracy", "lowest", "highest"]
    caption = "How many different query sets the seeds used, and the spread of their accuracy."
    return Table("query-set-spread", caption, header, rows, keys=2)


def _listing(found: Sequence[Found], name: str, caption: str) -> Table:
    rows: list[list[Entry]] = [
        [entry.method, entry.dataset, "; ".join(entry.details("queries")[0]) or "(none needed)"]
        for entry in found
        if entry.sets == 1
    ]
    header = ["method", "dataset", "queries"]
    return Table(name, caption, header, rows, keys=2, detail=len(rows) > _MAX_SETS_SHOWN)

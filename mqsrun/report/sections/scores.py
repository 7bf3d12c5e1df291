"""All that was measured of each method on each data set: quality, cost and importances."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isfinite

import numpy as np

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT, LEAVES, NODES, TIME, Metric
from mqsrun.phrases import listed, on_which
from mqsrun.report.document import Block, Entry, Section, Table, mean_of
from mqsrun.report.figures.scores import against_size, sweep_curves
from mqsrun.report.sections.results import averaging, cells, overall_means, partial_means_explained
from mqsrun.report.summary import Summary
from mqsrun.study.results import Run

_MAX_ATTRIBUTES = 10
_MAX_ROWS_SHOWN = 30


def findings(summary: Summary) -> Iterator[str]:
    if LEAVES in summary.chosen or NODES in summary.chosen:  # it has a finding of its own
        return
    size = summary.analysis(NODES)
    means = zip(size.mean_scores, size.methods, strict=True)
    by_size = sorted((mean, method) for mean, method in means if isfinite(mean))
    if len(by_size) > 1:
        (fewest, smallest), (most, largest) = by_size[0], by_size[-1]
        sizes = (
            f"The smallest trees are those of {smallest} ({fewest:,.1f} nodes on average), and the "
            f"largest are those of {largest} ({most:,.1f})."
            if fewest < most
            else f"The trees of every method have {most:,.1f} nodes on average."
        )
        yield " ".join([sizes, *summary.without(NODES)])


def quality_section(summary: Summary, title: str) -> Section:
    caption = (
        f"Quality on the holdout rows{averaging(summary)}. Precision, recall and f1 are macro "
        "averages."
    )
    metrics = [metric for metric in summary.results.metrics if not metric.is_measure]
    tables = [_table(summary, "quality", title + caption, metrics), _accuracy(summary)]
    return Section("Quality", tables if summary.results.has_holdout else [])


def cost_section(summary: Summary, title: str, drawn: Sequence[Metric]) -> Section:
    sentences = [
        f"{title}Time, size and height{averaging(summary)}.",
        *_time_explained(summary),
        "Height is the number of tests on the longest path.",
        *summary.without(NODES),
    ]
    blocks: list[Block] = [_table(summary, "cost", " ".join(sentences), (TIME, NODES, HEIGHT))]
    for metric in drawn:
        blocks += [*sweep_curves(summary, metric), *against_size(summary, metric)]
    return Section("Time and size", [*blocks, *_sweeps_without_size(summary)])


def _time_explained(summary: Summary) -> Iterator[str]:
    yield "Time is the seconds of learning, without prediction and compilation."
    staged: dict[str, None] = {}  # as an ordered set
    copied = []
    for dataset, method, runs in summary.complete():
        if any(run.details.get("solver_seconds") for run in runs):
            staged[summary.named(method)] = None
        # Runs that share one fit have equal times, so each time then occurs at least twice.
        if 2 * len({run.seconds for run in runs}) <= len(runs):
            copied.append((summary.named(method), dataset))
    if staged:
        yield (
            f"For {listed(staged)} it includes stage 1, which finds the query set. Where runs "
            "share that stage, it is timed once and each run counts its whole time."
        )
    if copied:
        yield (
            f"For {on_which(copied)}, the seed changes nothing, so one fit on each split is timed."
        )


def _sweeps_without_size(summary: Summary) -> Iterator[str]:
    finished, sized = {method for _, method, _ in summary.complete()}, summary.means(NODES).columns
    if sweeps := dict.fromkeys(
        method.sweep.name
        for method in summary.results.methods
        if method.sweep and method.name in finished and method.name not in sized
    ):
        yield f"There is no curve for {listed(sweeps)}, because the estimator states no size."


def _accuracy(summary: Summary) -> Table:
    rows: list[list[Entry]] = [
        [dataset, *entries]
        for dataset in summary.datasets
        if any(entries := cells(summary, dataset, ACCURACY, ACCURACY.digits))
    ]
    if len(rows) > 1:
        rows.append(["mean", *overall_means(summary, ACCURACY, ACCURACY.digits)])
    caption = f"Accuracy on the holdout rows{averaging(summary)}."
    return Table("accuracy", caption, ["dataset", *summary.methods], rows, detail=True)


def _table(summary: Summary, name: str, caption: str, metrics: Sequence[Metric]) -> Table:
    rows: list[list[Entry]] = [
        [dataset, metric.name, *entries]
        for dataset in summary.datasets
        for metric in metrics
        if any(entries := cells(summary, dataset, metric, metric.digits))
    ]
    caption = " ".join([caption, *partial_means_explained(rows)])
    header = ["dataset", "measure", *summary.methods]
    return Table(name, caption, header, rows, keys=2)


def importance_section(summary: Summary) -> Section:
    runs: dict[str, dict[str, list[Run]]] = {}
    for dataset, method, own in summary.complete():
        if any(run.importances for run in own):
            runs.setdefault(dataset, {})[method] = own
    methods = [m for m in summary.methods if any(m in by_method for by_method in runs.values())]
    rows: list[list[Entry]] = [
        [dataset, attribute, *(_mean_importance(by_method.get(m, []), attribute) for m in methods)]
        for dataset, by_method in runs.items()
        for attribute in _leading_attributes([run for own in by_method.values() for run in own])
    ]
    caption = (
        f"The most important attributes, up to {_MAX_ATTRIBUTES} for each data set: each one's "
        "share of a tree's decrease in impurity, or the importance that another estimator reports."
    )
    header, is_long = ["dataset", "attribute", *methods], len(rows) > _MAX_ROWS_SHOWN
    return Section("Attributes", [Table("importances", caption, header, rows, 2, detail=is_long)])


def _leading_attributes(runs: Sequence[Run]) -> list[str]:
    totals: Counter[str] = Counter()
    for run in runs:
        totals.update(run.importances)
    return [attribute for attribute, total in totals.most_common(_MAX_ATTRIBUTES) if total > 0]


def _mean_importance(runs: Sequence[Run], attribute: str) -> Entry:
    return mean_of(np.array([run.importances.get(attribute, 0.0) for run in runs]), digits=3)

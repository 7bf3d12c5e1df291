"""All that was measured of each method on each data set: quality, cost, speed and importances."""

from collections import Counter
from collections.abc import Sequence
from statistics import geometric_mean

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT, NODES, SECONDS, Metric
from mqsrun.phrases import listed, on_which
from mqsrun.report.document import Number, Row, Table, joined, mean_of, number
from mqsrun.report.sections import results
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import column_of

_MAX_ATTRIBUTES = 10
_MAX_ROWS_SHOWN = 30
_SHORTEST = 1e-6  # seconds; a clock may show no time at all
# What the speed-up is, by whether the method, and then the control, timed out.
_BOUNDS = (("no time-out", "at least"), ("at most", "neither bound"))


def quality(summary: Summary) -> list[Table]:
    """The scores on the holdout rows: all of them, and accuracy alone."""
    if not summary.results.has_holdout:
        return []
    subject = f"on the holdout rows{results.averaging(summary)}."
    rows = [[dataset, *row] for dataset, _, *row in _rows(summary, [ACCURACY])]
    if len(rows) > 1:
        rows.append(["mean", *results.overall_means(summary, ACCURACY, ACCURACY.digits)])
    header = ["dataset", *summary.methods]
    accuracy = Table("accuracy", f"Accuracy {subject}", header, rows, detail=True, filed=True)
    caption = f"Quality {subject} Precision, recall and f1 are macro averages."
    metrics = [metric for metric in summary.results.metrics if not metric.is_measure]
    header = ["dataset", "measure", *summary.methods]
    return [
        Table("quality", caption, header, _rows(summary, metrics), keys=2, filed=True),
        accuracy,
    ]


def cost(summary: Summary) -> Table:
    # Runs that share one fit have equal times, so each time then occurs at least twice.
    copied = on_which(
        (summary.named(method), dataset)
        for (dataset, method), runs in summary.complete.items()
        if 2 * len({run.seconds for run in runs}) <= len(runs)
    )
    caption = joined(
        f"Time, size and height{results.averaging(summary)}.",
        "Time is the seconds of learning, without prediction and compilation.",
        results.solver_time(summary, SECONDS),
        copied and f"For {copied}, the seed changes nothing, so one fit on each split is timed.",
        "Height is the number of tests on the longest path.",
        summary.without(NODES),
    )
    header = ["dataset", "measure", *summary.methods]
    return Table("cost", caption, header, _rows(summary, (SECONDS, NODES, HEIGHT)), keys=2)


def _rows(summary: Summary, metrics: Sequence[Metric]) -> list[Row]:
    return [
        [dataset, "time" if metric == SECONDS else metric.name, *means]
        for dataset in summary.datasets
        for metric in metrics
        if any(means := results.means(summary, [dataset], metric, metric.digits))
    ]


def speed_ups(summary: Summary) -> Table:
    """Over all data sets on which the control has a time. A method that lacks one has no mean."""
    study, control = summary.results, summary.results.control or ""
    base = _mean_times(summary, control)
    late = {method for dataset, method in summary.timed_out if dataset in base}
    rows: list[Row] = []
    for method in (name for name in summary.methods if base and name != control):
        if not (own := _mean_times(summary, method)).keys() >= base.keys():
            rows.append([method, None, None, None])
            continue
        factor = geometric_mean(base[dataset] / own[dataset] for dataset in base)
        text = f"{factor:,.0f}" if factor >= 100 else f"{factor:.3g}"
        shown = None if {method, control} <= late else Number(factor, text)
        rows.append([method, shown, number(len(base)), _BOUNDS[method in late][control in late]])
    caption = joined(
        f"The speed-up over {summary.named(control)}: its mean time divided by the method's, as a "
        "geometric mean over the data sets. Above 1, the method is faster.",
        results.solver_time(summary, SECONDS),
    )
    if warned := dict.fromkeys(summary.named(run.method) for run in study.runs if run.warnings):
        caption += (
            f" There are warnings of {listed(warned)}. If a method stopped at a limit of its own, "
            "its time is only that of the limit."
        )
    header = ["method", "speed-up", "data sets", "bound"]
    if not study.time_limit:
        return Table("speed-ups", caption, header[:-1], [row[:-1] for row in rows])
    caption += " A run that timed out counts as the time limit, so the value may be only a bound."
    return Table("speed-ups", caption, header, rows)


def _mean_times(summary: Summary, method: str) -> dict[str, float]:
    """By data set, wherever each run either finished or timed out."""
    table = summary.results.table
    table = table[~table.dataset.isin(summary.results.timed_apart)]
    table = table[(table.method == method) & table.status.isin(["done", "timed out"])]
    seconds = (
        table[column_of(SECONDS)].fillna(summary.results.time_limit or 0).groupby(table.dataset)
    )
    means = seconds.mean().clip(lower=_SHORTEST)
    return {name: means[name] for name, n in seconds.size().items() if n == summary.planned[name]}


def importances(summary: Summary) -> Table:
    shares = {pair: [run.importances for run in runs] for pair, runs in summary.complete.items()}
    shares = {pair: own for pair, own in shares.items() if any(own)}
    methods = [m for m in summary.methods if any((d, m) in shares for d in summary.datasets)]
    rows: list[Row] = []
    for dataset in summary.datasets:
        by_method = [shares.get((dataset, method), []) for method in methods]
        totals: Counter[str] = Counter()
        for run in (run for runs in by_method for run in runs):
            totals.update(run)
        for attribute, _ in (+totals).most_common(_MAX_ATTRIBUTES):
            means = (mean_of([run.get(attribute, 0) for run in runs], 3) for runs in by_method)
            rows.append([dataset, attribute, *means])
    caption = (
        f"The most important attributes, up to {_MAX_ATTRIBUTES} for each data set: each one's "
        "share of a tree's decrease in impurity, or the importance that another estimator reports."
    )
    header, is_long = ["dataset", "attribute", *methods], len(rows) > _MAX_ROWS_SHOWN
    return Table("importances", caption, header, rows, keys=2, detail=is_long)

"""How many times as fast as the control each method is."""

from statistics import geometric_mean

from mqsrun.evaluation.metrics import SECONDS, TIME
from mqsrun.phrases import listed
from mqsrun.report.document import Entry, Number, Table, number
from mqsrun.report.sections.results import solver_time_explained
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import column_of

_SHORTEST = 1e-6  # seconds; a clock may show no time at all
# What the speed-up is, by whether the method and the control timed out.
_BOUNDS = {
    (False, False): "no time-out",
    (True, False): "at most",
    (False, True): "at least",
    (True, True): "neither bound",
}


def speed_ups(summary: Summary) -> Table:
    """Over all data sets on which the control has a time. A method that lacks one has no mean."""
    results, control = summary.results, summary.results.control or ""
    base = _mean_times(summary, control)
    late = {method for dataset, method in summary.timed_out if dataset in base}
    rows: list[list[Entry]] = []
    for method in summary.methods:
        if not base or method == control:
            continue
        row: list[Entry] = [method, None, None, None]
        if (own := _mean_times(summary, method)).keys() >= base.keys():
            factor = geometric_mean(base[dataset] / own[dataset] for dataset in base)
            shown = Number(factor, f"{factor:,.0f}" if factor >= 100 else f"{factor:.3g}")
            is_unknown = method in late and control in late
            row[1:] = (
                None if is_unknown else shown,
                number(len(base)),
                _BOUNDS[method in late, control in late],
            )
        rows.append(row)
    header = ["method", "speed-up", "data sets", "bound"]
    caption = (
        f"The speed-up over {summary.named(control)}: its mean time divided by the method's, as a "
        "geometric mean over the data sets. Above 1, the method is faster."
    )
    caption = " ".join([caption, *solver_time_explained(summary, SECONDS)])
    if warned := dict.fromkeys(summary.named(run.method) for run in results.runs if run.warnings):
        caption += (
            f" There are warnings of {listed(warned)}. If a method stopped at a limit of its own, "
            "its time is only that of the limit."
        )
    if not results.time_limit:
        return Table("speed-ups", caption, header[:-1], [row[:-1] for row in rows])
    caption += " A run that timed out counts as the time limit, so the value may be only a bound."
    return Table("speed-ups", caption, header, rows)


def _mean_times(summary: Summary, method: str) -> dict[str, float]:
    """By data set, wherever each run either finished or timed out."""
    table = summary.results.table
    table = table[~table.dataset.isin(summary.results.timed_apart)]
    table = table[(table.method == method) & table.status.isin(["done", "timed out"])]
    seconds = table[column_of(TIME)].fillna(summary.results.time_limit or 0).groupby(table.dataset)
    means = seconds.mean().clip(lower=_SHORTEST)
    return {name: means[name] for name, n in seconds.size().items() if n == summary.planned(name)}

"""The table for a paper: one metric, marks against the control, and rows that sum it up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import floor, log10

import numpy as np

from mqsrun.evaluation.metrics import (
    ACCURACY,
    HEIGHT,
    NODES,
    SECONDS,
    TIME,
    TRAIN_ACCURACY,
    Metric,
    in_print,
)
from mqsrun.evaluation.statistics import corrected_t_test
from mqsrun.phrases import grouped, listed, span
from mqsrun.report.document import (
    BETTER,
    WORSE,
    Block,
    Entry,
    Number,
    Section,
    Table,
    best_marked,
    file_stem,
    mean_of,
    number,
)
from mqsrun.report.summary import SIZES, Summary
from mqsrun.study.results import Run

_DIGITS = 3  # unless the user chose
_MOST_DIGITS = 6
_MAX_TABLES_SHOWN = 3
PARTIAL = "†"


def section(summary: Summary, more: Sequence[Block] = ()) -> Section:
    """The tables of the first chosen metrics, then `more`. The others are folded away."""
    tables = [
        _table(summary, metric)
        for metric in dict.fromkeys([*summary.results.metrics, TRAIN_ACCURACY, NODES])
        if metric == summary.lead or not summary.means(metric).empty or metric in summary.chosen
    ]
    shown = [table for table in tables if not table.detail]
    folded = [table for table in tables if table.detail]
    return Section("Results", [*shown, _overview(summary), *more, *folded])


def table_name(summary: Summary, metric: Metric) -> str:
    return "results" if metric == summary.lead else f"results-{file_stem(metric.name)}"


def digits_of(summary: Summary, metric: Metric) -> int:
    """Unless the user chose, a measure gets enough to show two digits of its smallest mean."""
    if metric in SIZES:
        return metric.digits
    if summary.results.digits is not None:
        return summary.results.digits
    sizes = np.abs(summary.means(metric).to_numpy())
    if metric.is_measure and (nonzero := sizes[sizes > 0]).size:
        return min(max(1 - floor(log10(nonzero.min())), _DIGITS), _MOST_DIGITS)
    return _DIGITS


def _table(summary: Summary, metric: Metric) -> Table:
    digits = digits_of(summary, metric)
    rows = [
        [dataset, *entries]
        for dataset in summary.datasets
        if any(entries := _row(summary, dataset, metric, digits))
    ]
    footer = list(_footer(summary, metric, digits, rows)) if len(rows) > 1 else []
    return Table(
        table_name(summary, metric),
        " ".join(_caption(summary, metric, rows, has_footer=bool(footer))),
        ["dataset", *summary.methods],
        [*rows, *footer],
        detail=metric not in summary.chosen[:_MAX_TABLES_SHOWN],
        ruled=[len(rows)] if footer else [],
        two_column=True,
    )


def cells(summary: Summary, dataset: str, metric: Metric, digits: int) -> list[Number | None]:
    """Each method's mean on the data set, with a sign if some runs have no score."""
    values = [summary.values(dataset, method, metric) for method in summary.methods]
    means = best_marked([mean_of(runs, digits) for runs in values], metric.lower_is_better)
    return [
        mean._replace(text=mean.text + PARTIAL)
        if mean and runs.size < summary.planned(dataset)
        else mean
        for mean, runs in zip(means, values, strict=True)
    ]


def partial_means_explained(rows: Sequence[Sequence[Entry]]) -> Iterator[str]:
    if any(isinstance(entry, Number) and PARTIAL in entry.text for row in rows for entry in row):
        yield f"A mean with {PARTIAL} leaves out the runs for which the metric is undefined."


def solver_time_explained(summary: Summary, metric: Metric) -> Iterator[str]:
    """Where the measure `seconds` differs from the column of that name."""
    if metric != SECONDS:
        return
    staged = {run.method for run in summary.results.runs if run.details.get("solver_seconds")}
    if names := listed(summary.named(method) for method in summary.methods if method in staged):
        yield (
            f"For {names}, the time includes the solver's: it is the sum of the columns seconds "
            "and solver_seconds of runs.csv."
        )


def _row(summary: Summary, dataset: str, metric: Metric, digits: int) -> list[Entry]:
    entries: list[Entry] = []
    for method, mean in zip(summary.methods, cells(summary, dataset, metric, digits), strict=True):
        if (dataset, method) in summary.timed_out:
            entries.append(summary.progress(dataset, method))
        else:
            entries.append(mean and mean._replace(mark=_mark(summary, dataset, method, metric)))
    return entries


def _mark(summary: Summary, dataset: str, method: str, metric: Metric) -> str:
    """Whether the method is significantly better or worse than the control on this data set."""
    control = summary.results.control
    if not control or method == control or not (controls := summary.runs(dataset, control)):
        return ""
    # Repetitions on the same split are no new evidence about the data, so they are averaged.
    own, base = (summary.scores(dataset, name, metric) for name in (method, control))
    if not own.size:
        return ""
    folds = summary.datasets[dataset].folds
    repeated = (own - base).reshape(-1, own.size if summary.is_redrawn(dataset) else folds)
    differences = np.ma.masked_invalid(repeated).mean(axis=0).compressed()
    p = corrected_t_test(differences, _holdout_ratio(controls))
    if p is None or p >= summary.results.alpha:
        return ""
    return BETTER if (differences.mean() < 0) == metric.lower_is_better else WORSE


def _holdout_ratio(runs: Sequence[Run]) -> float:
    """Holdout rows for each learning row."""
    learning = sum(len(run.holdout.train_rows) + len(run.holdout.tune_rows) for run in runs)
    return sum(len(run.holdout.truth) for run in runs) / learning


def _footer(
    summary: Summary, metric: Metric, digits: int, rows: Sequence[Sequence[Entry]]
) -> Iterator[list[Entry]]:
    yield ["mean", *overall_means(summary, metric, digits)]
    if len(summary.analysis(metric).methods) > 1:
        yield ["mean rank", *_mean_ranks(summary, metric)]
    if any(records := _records(summary, metric)):
        yield ["wins/ties/losses", *records]
    marks = [
        [entry.mark for entry in column if isinstance(entry, Number)]
        for column in list(zip(*rows, strict=True))[1:]
    ]
    if any(map(any, marks)):
        counts = (
            f"{own.count(BETTER)}/{own.count(WORSE)}"
            if own and method != summary.results.control
            else None
            for method, own in zip(summary.methods, marks, strict=True)
        )
        yield [f"{BETTER}/{WORSE}", *counts]


def overall_means(summary: Summary, metric: Metric, digits: int) -> list[Number | None]:
    """Each method's mean over the data sets. A method that lacks one of them has no mean."""
    means = summary.means(metric).dropna(how="all").dropna(axis="columns").mean().dropna()
    entries = [number(means[m], digits) if m in means else None for m in summary.methods]
    return best_marked(entries, metric.lower_is_better)


def _mean_ranks(summary: Summary, metric: Metric) -> list[Number | None]:
    analysis = summary.analysis(metric)
    ranks = dict(zip(analysis.methods, analysis.mean_ranks, strict=True))
    entries = [number(ranks[m], 2) if m in ranks else None for m in summary.methods]
    return best_marked(entries, lower_is_better=True)


def _records(summary: Summary, metric: Metric) -> list[str | None]:
    """Each method's wins, ties and losses against the control, or else against all the others."""
    analysis, control = summary.analysis(metric), summary.results.control
    if control != analysis.control:  # it could not be ranked
        return [None] * len(summary.methods)
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, dtype=int))
    for pair in analysis.pairs:
        for method in (pair.better, pair.worse):
            totals[method] += pair.record(method)
    return [
        "/".join(map(str, totals[method])) if method in totals and method != control else None
        for method in summary.methods
    ]


def _caption(
    summary: Summary, metric: Metric, rows: Sequence[Sequence[Entry]], has_footer: bool
) -> Iterator[str]:
    """The table goes into a paper alone, so its caption explains every sign in it."""
    results, control = summary.results, summary.results.control
    direction = " (lower is better)" if metric.lower_is_better else ""
    yield f"Results for {in_print(metric.name)}{direction}{averaging(summary)}."
    if positives := summary.positives(metric.name):
        yield f"The positive class is {positives}."
    if control and control in summary.means(metric).columns:
        yield from _marks_explained(summary, summary.named(control))
    if has_footer and any(_records(summary, metric)):
        rival = summary.named(control) if control else "each other method"
        yield f"Wins, ties and losses compare a method's means with those of {rival}."
    if any(isinstance(entry, str) for row in rows for entry in row[1:]):
        yield (
            f"An entry “n of N” means that only n runs finished within {results.time_limit:g} s; "
            "the method then ranks last."
        )
    yield from partial_means_explained(rows)
    yield from summary.without(metric)
    yield from _empty_datasets_explained(summary, [metric])
    yield from solver_time_explained(summary, metric)
    analysis = summary.analysis(metric)
    if has_footer and analysis.datasets and len(analysis.datasets) < len(rows):
        yield (
            f"The ranks and wins leave out {listed(analysis.datasets_left_out, 4)}, where a score "
            "is missing."
        )


def _empty_datasets_explained(summary: Summary, metrics: Iterable[Metric]) -> Iterator[str]:
    """A mean over fewer data sets must not pass for one over all."""
    names = []
    for metric in metrics:
        means = summary.means(metric)
        if not means.empty and (empty := list(means.index[means.isna().all(axis="columns")])):
            names.append((listed(empty, 4), in_print(metric.name)))
    for datasets, own in grouped(names).items():
        yield f"The means of {listed(own)} leave out {datasets}, where no method has a value."


def _marks_explained(summary: Summary, control: str) -> Iterator[str]:
    results = summary.results
    is_tested = list(map(summary.has_several_splits, summary.datasets))
    if any(is_tested):
        yield (
            f"{BETTER} marks a significantly better and {WORSE} a significantly worse result than "
            f"that of {control} (corrected resampled t-test, α = {results.alpha:g})."
        )
    if not all(is_tested):
        yield f"A data set with only one split allows no t-test against {control}."


def averaging(summary: Summary) -> str:
    """The end of a caption's first sentence, for a table of means."""
    runs = sorted(set(map(summary.planned, summary.datasets)))
    if runs == [1]:
        return ""
    return f": mean ± standard deviation over {span(runs, ',')} runs"


def _overview(summary: Summary) -> Table:
    """A line for each method, which is all that the terminal shows of a large study."""
    lead, control = summary.lead, summary.results.control
    rival = summary.named(control) if control else "each other method"
    time = SECONDS if SECONDS in summary.chosen else TIME
    metrics = dict.fromkeys([lead, ACCURACY, TRAIN_ACCURACY, NODES, HEIGHT, time, *summary.chosen])
    columns: dict[str, Sequence[Entry]] = {
        "mean rank": _mean_ranks(summary, lead),
        "wins/ties/losses": _records(summary, lead),
        **{
            metric.name: overall_means(
                summary, metric, digits_of(summary, metric) if metric.is_measure else metric.digits
            )
            for metric in metrics
        },
    }
    columns = {heading: entries for heading, entries in columns.items() if any(entries)}
    caption = (
        f"Each method's means over the data sets. The rank and the wins against "
        f"{rival} are for {in_print(lead.name)}."
    )
    if NODES.name in columns:
        caption = " ".join([caption, *summary.without(NODES)])
    caption = " ".join([caption, *_empty_datasets_explained(summary, metrics)])
    caption = " ".join([caption, *solver_time_explained(summary, time)])
    rows = list(zip(summary.methods, *columns.values(), strict=True))
    is_useful = columns and len(summary.datasets) > 1
    return Table("overview", caption, ["method", *columns], rows if is_useful else [])

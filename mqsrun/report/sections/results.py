"""The table for a paper: one metric, marks against the control, and rows that sum it up."""

from collections.abc import Iterator, Mapping, Sequence
from math import floor, hypot, log10
from statistics import fmean

import numpy as np

from mqsrun.evaluation.metrics import (
    ACCURACY,
    HEIGHT,
    NODES,
    SECONDS,
    TRAIN_ACCURACY,
    Metric,
    in_print,
)
from mqsrun.evaluation.statistics import corrected_t_test
from mqsrun.phrases import grouped, listed, span
from mqsrun.report import document
from mqsrun.report.document import Block, Entry, Number, Row, Section, Table, joined, number
from mqsrun.report.summary import SIZES, Summary

_DIGITS, _MOST_DIGITS = 3, 6  # unless the user chose
_MAX_TABLES_SHOWN = 3


def section(summary: Summary, more: Sequence[Block] = ()) -> Section:
    """The tables of the first chosen metrics, then `more`. The others are folded away."""
    tables = [
        _table(summary, metric)
        for metric in dict.fromkeys([*summary.results.metrics, TRAIN_ACCURACY, NODES])
        if metric in summary.chosen or not summary.means(metric).empty
    ]
    shown = [table for table in tables if not table.detail]
    folded = [table for table in tables if table.detail]
    return Section("Results", [*shown, _overview(summary), *more, *folded])


def table_name(summary: Summary, metric: Metric) -> str:
    return "results" if metric == summary.lead else f"results-{document.file_stem(metric.name)}"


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


def means(
    summary: Summary, datasets: Sequence[str], metric: Metric, digits: int
) -> list[Number | None]:
    """Each method's mean over the data sets, and its standard deviation from run to run."""

    def mean(method: str) -> Number | None:
        samples = {dataset: summary.values(dataset, method, metric) for dataset in datasets}
        parts = [part for own in samples.values() if (part := document.mean_of(own, digits))]
        if len(parts) < len(datasets):
            return None
        sd = hypot(*(part.sd or 0 for part in parts)) / len(parts)
        entry = number(fmean(part.value for part in parts), digits, sd)
        is_partial = any(own.size < summary.planned[name] for name, own in samples.items())
        return entry._replace(text=entry.text + document.PARTIAL * is_partial)

    return document.best_marked(list(map(mean, summary.methods)), metric.lower_is_better)


def entries(summary: Summary, datasets: Sequence[str], metric: Metric, digits: int) -> Row:
    """The `means`, but for a method that timed out, how many of its runs finished."""
    if not summary.datasets.keys() >= set(datasets):
        return [None] * len(summary.methods)
    own = zip(summary.methods, means(summary, datasets, metric, digits), strict=True)
    return [summary.shortfall(datasets, method) or mean for method, mean in own]


def overall_means(summary: Summary, metric: Metric, digits: int) -> Row:
    """Over the data sets that have any value. A method that lacks one of them has no mean."""
    means = summary.means(metric).dropna(how="all").dropna(axis="columns").mean().dropna()
    entries = [number(means[m], digits) if m in means else None for m in summary.methods]
    return document.best_marked(entries, metric.lower_is_better)


def _table(summary: Summary, metric: Metric) -> Table:
    digits, rows = digits_of(summary, metric), []
    for dataset in summary.datasets:
        own = zip(summary.methods, entries(summary, [dataset], metric, digits), strict=True)
        if any(row := [_marked(summary, dataset, method, metric, entry) for method, entry in own]):
            rows.append([dataset, *row])
    footer = {"mean": overall_means(summary, metric, digits)} if rows[1:] else {}
    if footer:
        others = _standings(summary, metric) | _marks_counted(summary, rows)
        if len(summary.analysis(metric).methods) < 2:
            del others["mean rank"]
        footer |= {heading: row for heading, row in others.items() if any(row)}
    return Table(
        table_name(summary, metric),
        joined(*_caption(summary, metric, rows, list(footer))),
        ["dataset", *summary.methods],
        [*rows, *([heading, *row] for heading, row in footer.items())],
        detail=metric not in summary.chosen[:_MAX_TABLES_SHOWN],
        ruled=[len(rows)] if footer else [],
        two_column=True,
        filed=metric not in summary.chosen,
    )


def _marked(summary: Summary, dataset: str, method: str, metric: Metric, entry: Entry) -> Entry:
    """With a mark if the method is significantly better or worse than the control there."""
    control = summary.results.control or method
    if method == control or not isinstance(entry, Number):
        return entry
    if not (splits := [run.holdout for run in summary.runs(dataset, control)]):
        return entry
    lead = summary.scores(dataset, method, metric) - summary.scores(dataset, control, metric)
    # Repetitions on the same split are no new evidence about the data, so they are averaged.
    distinct = lead.size if summary.is_redrawn(dataset) else summary.datasets[dataset].folds
    lead = np.ma.masked_invalid(lead.reshape(-1, distinct)).mean(axis=0).compressed()
    learning = sum(len(split.train_rows) + len(split.tune_rows) for split in splits)
    p = corrected_t_test(lead, sum(len(split.truth) for split in splits) / learning)
    if p is None or p >= summary.results.alpha:
        return entry
    is_better = (lead.mean() < 0) == metric.lower_is_better
    return entry._replace(mark=document.BETTER if is_better else document.WORSE)


def _marks_counted(summary: Summary, rows: Sequence[Row]) -> dict[str, Row]:
    signs, counts = (document.BETTER, document.WORSE), []
    for method, column in zip(summary.methods, list(zip(*rows, strict=True))[1:], strict=True):
        marks = [entry.mark for entry in column if isinstance(entry, Number)]
        is_tested = marks and method != summary.results.control
        counts.append("/".join(str(marks.count(sign)) for sign in signs) if is_tested else None)
    return {"/".join(signs): counts} if set(counts) - {None, "0/0"} else {}


def _standings(summary: Summary, metric: Metric) -> dict[str, Row]:
    """Each method's mean rank, and its record against the control, or else against all others."""
    analysis, control = summary.analysis(metric), summary.results.control
    ranks = {m: number(r, 2) for m, r in zip(analysis.methods, analysis.mean_ranks, strict=True)}
    pairs = analysis.pairs if control == analysis.control else ()  # if not, it has no rank
    records = grouped((m, p.record(m)) for p in pairs for m in (p.better, p.worse) if m != control)
    totals = {method: "/".join(map(str, np.sum(own, axis=0))) for method, own in records.items()}
    return {
        "mean rank": document.best_marked(list(map(ranks.get, summary.methods)), True),
        "wins/ties/losses": list(map(totals.get, summary.methods)),
    }


def _caption(
    summary: Summary, metric: Metric, rows: Sequence[Row], footer: list[str]
) -> Iterator[str]:
    """The table goes into a paper alone, so its caption explains every sign in it."""
    results, analysis = summary.results, summary.analysis(metric)
    yield f"Results for {directed(metric)}{averaging(summary)}."
    if positives := summary.positives(metric.name):
        yield f"The positive class is {positives}."
    rival = _rival(summary)
    if results.control in summary.means(metric).columns:
        if any(is_tested := list(map(summary.has_several_splits, summary.datasets))):
            yield (
                f"{document.BETTER} marks a significantly better and {document.WORSE} a "
                f"significantly worse result than that of {rival} (corrected resampled t-test, "
                f"α = {results.alpha:g})."
            )
        if not all(is_tested):
            yield f"A data set with only one split allows no t-test against {rival}."
    if "wins/ties/losses" in footer:
        yield f"Wins, ties and losses compare a method's means with those of {rival}."
    if any(isinstance(entry, str) for row in rows for entry in row[1:]):
        yield (
            f"An entry “n of N” means that only n runs finished within {results.time_limit:g} s; "
            "the method then ranks last."
        )
    yield summary.without(metric)
    yield from _empty_datasets(summary, {metric: metric.name})
    yield solver_time(summary, metric)
    if footer and 0 < len(analysis.datasets) < len(rows):
        left_out = listed(analysis.datasets_left_out, 4)
        yield f"The ranks and wins leave out {left_out}, where a score is missing."


def _overview(summary: Summary) -> Table:
    """A line for each method, which is all that the terminal shows of a large study."""
    lead, chosen = summary.lead, summary.chosen
    metrics = (lead, ACCURACY, TRAIN_ACCURACY, NODES, HEIGHT, SECONDS, *chosen)
    headings = {m: "time" if m == SECONDS and m not in chosen else m.name for m in metrics}
    columns = _standings(summary, lead)
    for metric, heading in headings.items():
        is_scaled = metric.is_measure and metric in chosen
        digits = digits_of(summary, metric) if is_scaled else metric.digits
        columns[heading] = overall_means(summary, metric, digits)
    columns = {heading: column for heading, column in columns.items() if any(column)}
    caption = joined(
        "Each method's means over the data sets.",
        f"The rank and the wins against {_rival(summary)} are for {in_print(lead.name)}.",
        summary.without(NODES) if NODES.name in columns else "",
        *_empty_datasets(summary, headings),
        solver_time(summary, SECONDS),
    )
    rows = list(zip(summary.methods, *columns.values(), strict=True))
    is_useful = columns and len(summary.datasets) > 1
    return Table("overview", caption, ["method", *columns], rows if is_useful else [], filed=True)


def directed(metric: Metric) -> str:
    return in_print(metric.name) + " (lower is better)" * metric.lower_is_better


def averaging(summary: Summary) -> str:
    """The end of a caption's first sentence, for a table of means."""
    runs = span(summary.planned.values(), ",")
    return "" if runs == "1" else f": mean ± standard deviation over {runs} runs"


def solver_time(summary: Summary, metric: Metric) -> str:
    """Where a time differs from the column `seconds`."""
    runs = summary.results.runs if metric == SECONDS else ()
    staged = {run.method for run in runs if run.details.get("solver_seconds")}
    names = listed(summary.named(method) for method in summary.methods if method in staged)
    return names and (
        f"For {names}, the time includes the solver's (solver_seconds in runs.csv), which counts "
        "in full for each run that shares its query set."
    )


def _rival(summary: Summary) -> str:
    return summary.named(summary.results.control or "") or "each other method"


def _empty_datasets(summary: Summary, headings: Mapping[Metric, str]) -> Iterator[str]:
    """A mean over fewer data sets must not pass for one over all."""
    names = []
    for metric, heading in headings.items():
        means = summary.means(metric)
        if not means.empty and (empty := listed(means.index[means.isna().all(axis="columns")], 4)):
            names.append((empty, in_print(heading)))
    for datasets, own in grouped(names).items():
        yield f"The means of {listed(own)} leave out {datasets}, where no method has a value."

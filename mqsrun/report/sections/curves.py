"""One metric against the study's variable: over all data sets, and on each."""

from collections.abc import Mapping
from math import hypot
from statistics import fmean

from mqsrun.evaluation.metrics import Metric, in_print
from mqsrun.phrases import counted
from mqsrun.report.document import Block, Entry, Number, Table, best_marked, file_stem, number
from mqsrun.report.figures.curves import curves
from mqsrun.report.sections.protocol import short_of_rows
from mqsrun.report.sections.results import (
    PARTIAL,
    cells,
    digits_of,
    partial_means_explained,
    solver_time_explained,
)
from mqsrun.report.stacking import key_of
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import Value


def blocks(variable: str, levels: Mapping[Value, Summary], metric: Metric) -> list[Block]:
    first, stem = next(iter(levels.values())), file_stem(metric.name)
    digits = max(digits_of(level, metric) for level in levels.values())
    # Every mean is over these, so that the points of a curve compare.
    datasets = [
        dataset
        for dataset in dict.fromkeys(name for level in levels.values() for name in level.datasets)
        if any(any(_row(level, [dataset], metric, digits)) for level in levels.values())
    ]
    if not datasets:
        return []

    def panel(names: list[str]) -> dict[Value, list[Entry]]:
        return {value: _row(level, names, metric, digits) for value, level in levels.items()}

    direction = " (lower is better)" if metric.lower_is_better else ""
    subject = f"The mean {in_print(metric.name)}{direction} against {variable}"
    where, spread = f"on {datasets[0]}", "one standard deviation of the runs"
    remarks = (
        text
        for level in levels.values()
        for text in (*short_of_rows(level), *solver_time_explained(level, metric))
    )
    notes = "".join(f" {text}" for text in [*_without(levels, metric), *dict.fromkeys(remarks)])
    on_each: list[Block] = []
    if len(datasets) > 1:
        caption = f"{subject} on each data set. A bar shows ± {spread}.{notes}"
        panels = {dataset: panel([dataset]) for dataset in datasets}
        on_each += curves(panels, first.methods, variable, metric, f"{stem}-curves", caption)
        where = f"over {counted(len(datasets), 'data set')}"
        spread = "one standard deviation of that mean from run to run"
    overall = panel(datasets)
    rows: list[list[Entry]] = [[key_of(value), *row] for value, row in overall.items() if any(row)]
    sentences = [f"{subject}, {where}, ± {spread}.{notes}", *partial_means_explained(rows)]
    if any(isinstance(entry, str) for row in overall.values() for entry in row):
        sentences.append("An entry “n of N” means that only n runs finished in time.")
    header = [variable, *first.methods]
    caption = f"{subject}, {where}. A bar shows ± {spread}.{notes}"
    return [
        Table(f"{stem}-curve", " ".join(sentences), header, rows, two_column=True),
        *curves({"": overall}, first.methods, variable, metric, f"{stem}-curve", caption),
        *on_each,
    ]


def _without(levels: Mapping[Value, Summary], metric: Metric) -> list[str]:
    """The sentence on the methods that lack the metric, if it is the same at every value."""
    said = [list(level.without(metric)) for level in levels.values()]
    return said[0] if all(each == said[0] for each in said) else []


def _row(summary: Summary, datasets: list[str], metric: Metric, digits: int) -> list[Entry]:
    """Each method's mean over the data sets. One that lacks any of them has none."""
    if not summary.datasets.keys() >= set(datasets):
        return [None] * len(summary.methods)
    means: list[Number | None] = []
    for own in zip(*(cells(summary, name, metric, digits) for name in datasets), strict=True):
        if len(known := [cell for cell in own if cell]) < len(own):
            means.append(None)
            continue
        mean = number(fmean(cell.value for cell in known), digits)
        sd = hypot(*(cell.sd or 0 for cell in known)) / len(known)
        sign = PARTIAL if any(PARTIAL in cell.text for cell in known) else ""
        sd_text = number(sd, digits).text if round(sd, digits) else ""
        means.append(mean._replace(text=mean.text + sign, sd=sd, sd_text=sd_text))
    row: list[Entry] = [*best_marked(means, metric.lower_is_better)]
    for index, method in enumerate(summary.methods):
        if any((dataset, method) in summary.timed_out for dataset in datasets):
            finished = sum(summary.finished(dataset, method) for dataset in datasets)
            row[index] = f"{finished:,} of {sum(map(summary.planned, datasets)):,}"
    return row

"""Box plots that compare the methods within each data set."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from mqsrun.evaluation.metrics import Metric
from mqsrun.report.document import Figure
from mqsrun.report.figures.canvas import (
    LINE,
    WIDTH,
    Margins,
    add_panels,
    canvas,
    few_ticks,
    finish,
    label,
    text_width,
)
from mqsrun.report.summary import Summary
from mqsrun.report.wording import in_print, pages

_INCHES_PER_BOX = 0.16
_NARROWEST_PANEL = 1.7
_PAGE_HEIGHT = 8.5
_AROUND_PANEL = Margins(left=0.1, right=0.14, top=0.27, bottom=0.24)
_GREY = "#444444"


def box_plots(summary: Summary, metric: Metric) -> list[Figure]:
    """A panel for each data set, on as many pages as it takes. None if no score varies."""
    scores = summary.means(metric).dropna(how="all")
    datasets, methods = list(scores.index), list(scores.columns)
    values = (summary.values(dataset, method, metric) for dataset in datasets for method in methods)
    if not any(runs.size and np.ptp(runs) for runs in values):
        return []
    names_width = text_width(map(label, methods)) + 0.05
    columns = min(max(int((WIDTH - names_width) / _NARROWEST_PANEL), 1), len(datasets))
    per_page = columns * max(int(_PAGE_HEIGHT / _row_height(methods)), 1)
    outer = Margins(left=names_width, bottom=LINE + 0.03)
    return [
        _box_figure(summary, metric, shown, methods, columns, outer, name)
        for name, shown in pages("box-plots", datasets, per_page)
    ]


def _row_height(methods: Sequence[str]) -> float:
    return len(methods) * _INCHES_PER_BOX + _AROUND_PANEL.top + _AROUND_PANEL.bottom


def _box_figure(
    summary: Summary,
    metric: Metric,
    datasets: Sequence[str],
    methods: Sequence[str],
    columns: int,
    outer: Margins,
    name: str,
) -> Figure:
    with canvas(ceil(len(datasets) / columns) * _row_height(methods) + outer.bottom) as drawing:
        panels = add_panels(drawing, len(datasets), columns, outer, _AROUND_PANEL)
        for index, (axes, dataset) in enumerate(zip(panels, datasets, strict=True)):
            _draw_boxes(axes, [summary.values(dataset, method, metric) for method in methods])
            axes.set(title=label(dataset, 24), ylim=(len(methods) - 0.4, -0.6))
            axes.yaxis.set_visible(False)  # plain text is much faster than ticks
            few_ticks(axes.xaxis)
            axes.grid(axis="x")
            if index % columns == 0:
                at_axis = axes.get_yaxis_transform()
                for y, method in enumerate(methods):
                    axes.text(
                        0, y, f"{label(method)}  ", transform=at_axis, ha="right", va="center"
                    )
            if index >= len(datasets) - columns:
                axes.set_xlabel(label(in_print(metric.name), 24))
        caption = (
            f"The {in_print(metric.name)} of the runs on each data set. A box spans the middle "
            "half of the runs, its thick line is the median, and its whiskers reach the lowest and "
            "the highest run."
        )
        return finish(drawing, name, caption)


def _draw_boxes(axes: Axes, values: Sequence[np.ndarray]) -> None:
    """All boxes in two collections. `Axes.boxplot` makes six artists for each, and is slow."""
    lines: list[list[tuple[float, float]]] = []
    boxes, widths, colours = [], [], []
    for y, runs in enumerate(values):
        if runs.size:
            low, lower, median, upper, high = np.percentile(runs, [0, 25, 50, 75, 100])
            boxes.append([(lower, y - 0.3), (upper, y - 0.3), (upper, y + 0.3), (lower, y + 0.3)])
            lines += [[(low, y), (lower, y)], [(upper, y), (high, y)]]
            lines += [[(end, y - 0.15), (end, y + 0.15)] for end in (low, high)]
            lines += [[(median, y - 0.3), (median, y + 0.3)]]
            widths += [0.7] * 4 + [1.6]
            colours += [_GREY] * 4 + ["#0072b2"]
    axes.add_collection(PolyCollection(boxes, fc="#bfdff2", ec=_GREY, lw=0.7))
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=widths))
    axes.autoscale_view()

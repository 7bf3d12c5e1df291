"""Box plots that compare the methods within each data set.

The panels are drawn straight onto the figure, in inches. A matplotlib `Axes` for each of them
would be much slower.
"""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib import figure
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.transforms import Bbox, BboxTransform, Transform

from mqsrun.evaluation.metrics import Metric, in_print
from mqsrun.report.document import Figure
from mqsrun.report.figures.canvas import (
    LINE,
    WIDTH,
    Margins,
    canvas,
    finish,
    grid_of,
    label,
    pages,
    round_numbers,
    text_width,
)
from mqsrun.report.summary import Summary

_INCHES_PER_BOX = 0.16
_NARROWEST_PANEL = 1.7
_PAGE_HEIGHT = 8.5
_AROUND_PANEL = Margins(left=0.1, right=0.14, top=0.27, bottom=0.24)
_GAP = 0.06  # inches between a panel and its labels
_GREY = "#444444"


def box_plots(summary: Summary, metric: Metric) -> list[Figure]:
    """A panel for each data set, on as many pages as it takes. None if no score varies."""
    scores = summary.means(metric).dropna(how="all")
    datasets, methods = list(scores.index), list(scores.columns)
    values = {name: [summary.values(name, m, metric) for m in methods] for name in datasets}
    if not any(runs.size and np.ptp(runs) for panel in values.values() for runs in panel):
        return []
    names = list(map(label, methods))
    outer = Margins(left=text_width(names), bottom=LINE)
    columns = min(max(int((WIDTH - outer.left) / _NARROWEST_PANEL), 1), len(datasets))
    row_height = len(methods) * _INCHES_PER_BOX + _AROUND_PANEL.top + _AROUND_PANEL.bottom
    caption = (
        f"The {in_print(metric.name)} of the runs on each data set. A box spans the middle half of "
        "the runs, its thick line is the median, and its whiskers reach the lowest and highest run."
    )
    figures = []
    for name, shown in pages(
        "box-plots", datasets, columns * max(int(_PAGE_HEIGHT / row_height), 1)
    ):
        with canvas(ceil(len(shown) / columns) * row_height + outer.bottom) as drawing:
            areas = grid_of(drawing, len(shown), columns, outer, _AROUND_PANEL)
            for index, (dataset, area) in enumerate(zip(shown, areas, strict=True)):
                _draw_panel(drawing, area, label(dataset, 24), values[dataset])
                if index % columns == 0:
                    _name_rows(drawing, area, names)
            centre = (outer.left + WIDTH) / 2
            _write(drawing, centre, 0.03, label(in_print(metric.name)), ha="center", va="bottom")
            figures.append(finish(drawing, name, caption))
    return figures


def _draw_panel(
    drawing: figure.Figure, area: Bbox, title: str, values: Sequence[np.ndarray]
) -> None:
    """A box for each method, from the top down, above a scale of the panel's own."""
    scores = np.concatenate(values)
    margin = max(0.05 * np.ptp(scores), 0.001 * max(abs(scores))) or 0.1
    low, high, bottom, top = scores.min() - margin, scores.max() + margin, len(values) - 0.4, -0.6
    to_inches = BboxTransform(Bbox([[low, bottom], [high, top]]), area)
    to_figure = to_inches + drawing.dpi_scale_trans
    ticks = round_numbers(low, high)
    grid = [[(x, bottom), (x, top)] for x in ticks]
    drawing.add_artist(LineCollection(grid, color="#e6e6e6", lw=0.8, transform=to_figure))
    frame = [[(low, top), (low, bottom), (high, bottom)]]
    frame += [[(x, bottom), (x, bottom + 0.25)] for x in ticks]
    drawing.add_artist(LineCollection(frame, color="black", lw=0.6, transform=to_figure))
    _draw_boxes(drawing, values, to_figure)
    for x, text in ticks.items():
        _write(drawing, to_inches.transform((x, 0))[0], area.y0 - _GAP, text, ha="center", va="top")
    _write(drawing, area.intervalx.mean(), area.y1 + _GAP, title, ha="center", size=10)


def _draw_boxes(drawing: figure.Figure, values: Sequence[np.ndarray], transform: Transform) -> None:
    boxes, medians = [], []
    whiskers: list[list[tuple[float, float]]] = []
    for y, runs in enumerate(values):
        if runs.size:
            low, lower, median, upper, high = np.percentile(runs, [0, 25, 50, 75, 100])
            boxes.append([(lower, y - 0.3), (upper, y - 0.3), (upper, y + 0.3), (lower, y + 0.3)])
            medians.append([(median, y - 0.3), (median, y + 0.3)])
            whiskers.append([(low, y), (high, y)])
            whiskers += [[(end, y - 0.15), (end, y + 0.15)] for end in (low, high)]
    for layer in (
        LineCollection(whiskers, color=_GREY, lw=0.7),
        PolyCollection(boxes, fc="#bfdff2", ec=_GREY, lw=0.7),
        LineCollection(medians, color="#0072b2", lw=1.6),
    ):
        layer.set(transform=transform, zorder=2)  # equal, so that they are drawn in this order
        drawing.add_artist(layer)


def _name_rows(drawing: figure.Figure, area: Bbox, names: Sequence[str]) -> None:
    for row, name in enumerate(names):
        y = area.y1 - area.height * (row + 0.6) / (len(names) + 0.2)
        _write(drawing, area.x0 - _GAP, y, name, ha="right", va="center")


def _write(drawing: figure.Figure, x: float, y: float, text: str, **style: Any) -> None:
    drawing.text(x, y, text, transform=drawing.dpi_scale_trans, **style)

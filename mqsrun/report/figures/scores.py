"""Accuracy over the seeds, and against the size of the trees."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from mqsrun.evaluation.metrics import ACCURACY
from mqsrun.phrases import counted
from mqsrun.report.document import Figure
from mqsrun.report.figures.canvas import (
    CHARACTER_WIDTH,
    WIDTH,
    add_legend,
    canvas,
    finish,
    label,
    look,
    plain_log_ticks,
)
from mqsrun.report.summary import Summary

_INCHES_PER_BOX = 0.14
_MAX_ROWS = 4  # of panels in one figure, which should fit a page


def box_plots(summary: Summary) -> list[Figure]:
    """A panel for each method, as in the paper; or for each data set, if those are fewer."""
    accuracy = {(d, m): summary.values(d, m, ACCURACY) for d, m, _ in summary.complete()}
    if not any(np.ptp(values) for values in accuracy.values()):
        return []
    by_method = len(summary.methods) <= len(summary.datasets)
    panels: dict[str, dict[str, np.ndarray]] = {}
    for (dataset, method), values in accuracy.items():
        panel, box = (method, dataset) if by_method else (dataset, method)
        panels.setdefault(panel, {})[box] = values
    varied = [panel for panel in panels if any(map(np.ptp, panels[panel].values()))]
    boxes = summary.datasets if by_method else summary.methods
    caption = (
        f"Holdout accuracy over {counted(len(summary.results.seeds), 'seed')}: minimum, quartiles "
        f"and maximum. A {'method' if by_method else 'data set'} on which the seed never "
        "matters has no panel."
    )
    at_once = _MAX_ROWS * _side_by_side(boxes)
    return [
        _box_figure(
            {panel: panels[panel] for panel in varied[start : start + at_once]},
            boxes,
            f"box-plots-{start // at_once + 1}" if start else "box-plots",
            caption,
        )
        for start in range(0, len(varied), at_once)
    ]


def accuracy_against_size(summary: Summary, accuracy: pd.DataFrame, nodes: pd.DataFrame) -> Figure:
    """Both tables have the same data sets and methods, and no gaps."""
    with canvas(3.2 + 0.05 * len(nodes.columns)) as drawing:
        axes = drawing.add_subplot(xlabel="nodes", ylabel="accuracy", xscale="log")
        means: dict[str, Artist] = {}
        for method in nodes.columns:
            style = {**look(summary.methods.index(method)), "linestyle": ""}
            axes.plot(nodes[method], accuracy[method], **style, ms=3.5, alpha=0.4, mew=0)
            centre = nodes[method].mean(), accuracy[method].mean()
            (means[method],) = axes.plot(*centre, **style, ms=9, mec="white", zorder=3)
        plain_log_ticks(axes.xaxis)
        axes.grid()
        add_legend(drawing, means)
        caption = "Accuracy against tree size; up and to the left is better."
        if len(nodes) > 1:
            caption += f" Small marks are data sets, large marks the means of all {len(nodes)}."
        return finish(drawing, "accuracy-against-size", caption)


def _side_by_side(boxes: list[str]) -> int:
    return 2 if len(boxes) * _INCHES_PER_BOX < WIDTH / 2.5 else 1


def _box_figure(
    panels: dict[str, dict[str, np.ndarray]], boxes: list[str], name: str, caption: str
) -> Figure:
    labels = list(map(label, boxes))
    width = max(WIDTH, len(boxes) * _INCHES_PER_BOX)
    columns = min(_side_by_side(boxes), len(panels))
    rows = ceil(len(panels) / columns)
    longest = max(map(len, labels)) * CHARACTER_WIDTH
    is_upright = longest * len(boxes) > 0.8 * width / columns
    with canvas(0.3 + rows * (1.75 + is_upright * longest), width) as drawing:
        first: Axes | None = None
        for place, (title, values) in enumerate(panels.items()):
            axes = drawing.add_subplot(rows, columns, place + 1, title=label(title), sharey=first)
            first = first or axes
            _draw_boxes(axes, [boxes.index(box) for box in values], list(values.values()))
            axes.set_xticks(range(len(boxes)), labels, rotation=90 * is_upright)
            axes.set(xlim=(-0.6, len(boxes) - 0.4), ylabel="" if place % columns else "accuracy")
        return finish(drawing, name, caption)


def _draw_boxes(axes: Axes, places: list[int], values: list[np.ndarray]) -> None:
    """All boxes in a few calls; `Axes.boxplot` makes six artists for each, and is far slower."""
    low, lower, median, upper, high = np.percentile(values, [0, 25, 50, 75, 100], axis=1)
    x = np.array(places)
    axes.vlines(x, low, high, color="#444444", lw=0.7, zorder=1)
    axes.hlines([*low, *high], [*x - 0.15] * 2, [*x + 0.15] * 2, color="#444444", lw=0.7)
    corners = np.stack([x[:, None] + [-0.3, 0.3, 0.3, -0.3], np.c_[lower, lower, upper, upper]], -1)
    axes.add_collection(PolyCollection(list(corners), fc="#bfdff2", ec="#444444", lw=0.7, zorder=2))
    axes.hlines(median, x - 0.3, x + 0.3, color="#0072b2", lw=1.5, zorder=3)
    axes.grid(axis="y")

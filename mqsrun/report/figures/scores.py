"""Figures of one metric: its spread over the runs, and its means against the size of the trees."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import NODES, Metric, in_print
from mqsrun.palette import BLUE
from mqsrun.phrases import grouped
from mqsrun.report.document import Figure, file_stem
from mqsrun.report.figures.canvas import (
    LINE,
    WIDTH,
    add_legend,
    add_panels,
    canvas,
    error_bars,
    few_ticks,
    finish,
    label,
    legend_height,
    pages,
    plain_log_ticks,
    series_style,
    spread_out,
    text_width,
)
from mqsrun.report.summary import Summary

_COLUMNS, _PANELS_PER_FIGURE = 3, 12
# In inches.
_PANEL_HEIGHT, _NARROWEST_PANEL, _PAGE_HEIGHT = 1.75, 1.7, 8.5
_INCHES_PER_BOX = 0.16


def box_plots(summary: Summary, metric: Metric) -> list[Figure]:
    """A panel for each data set, on as many pages as it takes. None if no score varies."""
    scores = summary.means(metric).dropna(how="all")
    datasets, methods = list(scores.index), list(scores.columns)
    values = {name: [summary.values(name, m, metric) for m in methods] for name in datasets}
    if not any(runs.size and np.ptp(runs) for panel in values.values() for runs in panel):
        return []
    names = list(map(label, methods))
    columns = min(max(int((WIDTH - text_width(names)) / _NARROWEST_PANEL), 1), len(datasets))
    row_height = len(methods) * _INCHES_PER_BOX + 3 * LINE  # with the title and the scale
    rows_per_page = max(int(_PAGE_HEIGHT / row_height), 1)
    caption = (
        f"The {in_print(metric.name)} of the runs on each data set. A box spans the middle half of "
        "the runs, its thick line is the median, and its whiskers reach the lowest and highest run."
    )
    caption = " ".join([caption, *summary.without(metric)])
    stem = "box-plots" if metric == summary.lead else f"{file_stem(metric.name)}-box-plots"
    figures = []
    for name, shown in pages(stem, datasets, columns * rows_per_page):
        with canvas(ceil(len(shown) / columns) * row_height + LINE) as drawing:
            panels = add_panels(drawing, len(shown), columns)
            for axes, dataset in zip(panels, shown, strict=True):
                axes.set_title(label(dataset, 24))
                _draw_boxes(axes, values[dataset])
                spread_out(axes.xaxis, metric, np.concatenate(values[dataset]))
            for axes in panels[::columns]:
                axes.set_yticks(range(1, len(names) + 1), names)
            drawing.supxlabel(label(in_print(metric.name)))
            figures.append(finish(drawing, name, caption))
    return figures


def against_size(summary: Summary, metric: Metric) -> list[Figure]:
    """Only the data sets on which every method has both values count, so that means compare."""
    scores, nodes = _scores_and_nodes(summary, metric)
    is_common = scores.notna().all(axis="columns")
    scores, nodes = scores[is_common], nodes[is_common]
    if scores.empty:
        return []
    with canvas(3.1 + legend_height(list(scores.columns))) as drawing:
        axes = drawing.add_subplot()
        axes.set(xlabel="nodes", ylabel=label(in_print(metric.name)), xscale="log")
        means: dict[str, Artist] = {}
        for method in scores.columns:
            style = {**series_style(summary.methods.index(method)), "linestyle": ""}
            axes.plot(nodes[method], scores[method], **style, ms=3.5, alpha=0.4, mew=0)
            centre = nodes[method].mean(), scores[method].mean()
            (means[method],) = axes.plot(*centre, **style, ms=9, mec="white", zorder=3)
        plain_log_ticks(axes.xaxis)
        axes.grid()
        add_legend(drawing, means)
        caption = f"The {in_print(metric.name)} against the tree's size. {_where_is_better(metric)}"
        if len(scores) > 1:
            caption += (
                f" A small mark is one data set, and a large mark is the mean of all {len(scores)}."
            )
        caption = " ".join([caption, *summary.without(NODES)])
        return [finish(drawing, f"{file_stem(metric.name)}-against-size", caption)]


def sweep_curves(summary: Summary, metric: Metric) -> list[Figure]:
    """A panel for each data set, with a curve for each sweep and a point for each other method."""
    scores, nodes = _scores_and_nodes(summary, metric)
    methods = [method for method in summary.results.methods if method.name in scores.columns]
    if not any(method.sweep for method in methods):
        return []
    curves = grouped((m.sweep.name if m.sweep else m.name, m.name) for m in methods)
    stem = f"{file_stem(metric.name)}-sweeps"
    return [
        _sweep_figure(summary, scores.loc[datasets], nodes.loc[datasets], curves, metric, name)
        for name, datasets in pages(stem, list(scores.index), _PANELS_PER_FIGURE)
    ]


def _draw_boxes(axes: Axes, values: Sequence[np.ndarray]) -> None:
    """A box for each method, from the top down."""
    line = {"color": "#444444", "linewidth": 0.7}
    axes.boxplot(
        values,
        orientation="horizontal",
        whis=(0, 100),
        widths=0.6,
        showfliers=False,
        manage_ticks=False,
        patch_artist=True,
        boxprops={"facecolor": "#bfdff2", "edgecolor": line["color"], "linewidth": 0.7},
        whiskerprops=line,
        capprops=line,
        medianprops={"color": BLUE, "linewidth": 1.6},
    )
    axes.set(ylim=(len(values) + 0.6, 0.4), yticks=[])
    axes.tick_params(left=False)
    axes.grid(axis="x")
    few_ticks(axes.xaxis)


def _sweep_figure(
    summary: Summary,
    scores: pd.DataFrame,
    nodes: pd.DataFrame,
    curves: Mapping[str, Sequence[str]],
    metric: Metric,
    name: str,
) -> Figure:
    columns, legend = min(len(scores), _COLUMNS), legend_height(list(curves))
    rows = ceil(len(scores) / columns)
    with canvas(rows * _PANEL_HEIGHT + legend) as drawing:
        panels = add_panels(drawing, len(scores), columns)
        marks: dict[str, Artist] = {}
        for index, (axes, dataset) in enumerate(zip(panels, scores.index, strict=True)):
            for order, (curve, methods) in enumerate(curves.items()):
                size = nodes.loc[dataset, methods].dropna().sort_values(kind="stable")
                style = {**series_style(order), "linestyle": "-" if len(methods) > 1 else ""}
                (marks[curve],) = axes.plot(
                    size, scores.loc[dataset, size.index], **style, lw=1, ms=4
                )
                runs = [summary.values(dataset, method, metric) for method in size.index]
                spreads = [own.std(ddof=1) if own.size > 1 else 0 for own in runs]
                error_bars(axes, size, scores.loc[dataset, size.index], spreads, style["color"])
            axes.set(title=label(dataset, 24), xscale="log", xlabel="nodes")
            axes.set_ylabel("" if index % columns else label(in_print(metric.name), 24))
            plain_log_ticks(axes.xaxis, dense_up_to=100)
            few_ticks(axes.yaxis)
            axes.grid()
        add_legend(drawing, marks)
        caption = (
            f"The mean {in_print(metric.name)} against the tree's mean size. A line joins the "
            f"values of one sweep, and a single mark is another method. A bar reaches one "
            f"standard deviation of the runs to each side. {_where_is_better(metric)}"
        )
        return finish(drawing, name, " ".join([caption, *summary.without(NODES)]))


def _scores_and_nodes(summary: Summary, metric: Metric) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables of means with the same gaps, and with no row or column that is all gaps."""
    scores, nodes = summary.means(metric), summary.means(NODES).reindex(columns=summary.methods)
    scores = scores.where(nodes > 0).dropna(how="all").dropna(how="all", axis="columns")
    return scores, nodes.reindex_like(scores).where(scores.notna())


def _where_is_better(metric: Metric) -> str:
    return f"The best place is at the {'bottom' if metric.lower_is_better else 'top'} left."

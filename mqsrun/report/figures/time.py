"""The runs that each method finishes within a given time."""

from collections.abc import Mapping
from math import ceil

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import TIME
from mqsrun.report.document import Figure
from mqsrun.report.figures.canvas import (
    add_legend,
    add_panels,
    canvas,
    columns_for,
    finish,
    label,
    legend_height,
    pages,
    panel_height,
    plain_log_ticks,
    series_style,
)
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import column_of

_PANELS_PER_FIGURE = 12
_SHORTEST = 1e-6  # seconds; a logarithmic axis has no 0
_CAPTION = (
    "The share of each method's runs, on all data sets, that finished within a given time. A curve "
    "that ends below 100% has runs that timed out, failed or are still to do."
)


def runs_finished(panels: Mapping[str, Summary]) -> list[Figure]:
    """A panel for each summary, under its title."""
    times = [time for one in panels.values() for time in _times(one.done)]
    methods = next(iter(panels.values())).methods
    if not (times and methods):
        return []
    ends, figures = (min(times) / 1.5, max(times) * 1.5), []
    for name, titles in pages("runs-finished", list(panels), _PANELS_PER_FIGURE):
        columns = columns_for(len(titles))
        height = ceil(len(titles) / columns) * panel_height(columns) + legend_height(methods)
        with canvas(height) as drawing:
            grid = add_panels(drawing, len(titles), columns)
            for axes, title in zip(grid, titles, strict=True):
                marks = _draw_steps(axes, panels[title], ends)
                axes.set_title(label(title, 24))
            for axes in grid[::columns]:
                axes.set_ylabel("runs finished (%)")
            add_legend(drawing, marks)
            figures.append(finish(drawing, name, _CAPTION))
    return figures


def _draw_steps(axes: Axes, summary: Summary, ends: tuple[float, float]) -> dict[str, Artist]:
    planned = sum(map(summary.planned, summary.datasets))
    last = min(ends[1], summary.results.time_limit or ends[1])  # nothing is known past the limit
    marks: dict[str, Artist] = {}
    for index, method in enumerate(summary.methods):
        times = _times(summary.done[summary.done.method == method])
        shares = [100 * count / planned for count in (*range(len(times) + 1), len(times))]
        style = {**series_style(index), "markevery": [len(times)], "ms": 4, "lw": 1}
        (marks[method],) = axes.step([ends[0], *times, last], shares, where="post", **style)
    axes.set(xscale="log", xlim=ends, ylim=(-3, 104), xlabel="seconds")
    plain_log_ticks(axes.xaxis, dense_up_to=30)
    axes.grid()
    return marks


def _times(runs: pd.DataFrame) -> list[float]:
    return sorted(runs[column_of(TIME)].dropna().clip(lower=_SHORTEST))

"""A metric against the study's variable, with a curve for each method."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import Metric, in_print
from mqsrun.report.document import Entry, Figure, Number
from mqsrun.report.figures.canvas import (
    WIDTH,
    add_legend,
    add_panels,
    canvas,
    columns_for,
    error_bars,
    few_ticks,
    finish,
    label,
    legend_height,
    pages,
    panel_height,
    series_style,
    spread_out,
    text_width,
)
from mqsrun.study.results.records import Value

# For each value of the variable, each method's mean. A text stands for a time-out.
Panel = Mapping[Value, Sequence[Entry]]

_PANELS_PER_FIGURE = 12
_MARGIN = 0.6  # inches of a panel that its scale takes


def curves(
    panels: Mapping[str, Panel],
    methods: list[str],
    variable: str,
    metric: Metric,
    stem: str,
    caption: str,
) -> list[Figure]:
    """A panel under each title, on as many pages as it takes."""
    entries = [entry for panel in panels.values() for row in panel.values() for entry in row]
    if not any(entries):
        return []
    if any(isinstance(entry, str) for entry in entries):
        caption += " A cross at the edge shows where a method timed out, and so has no mean."
    figures = []
    for name, titles in pages(stem, list(panels), _PANELS_PER_FIGURE):
        columns = columns_for(len(titles))
        height = ceil(len(titles) / columns) * panel_height(columns) + legend_height(methods)
        with canvas(height) as drawing:
            marks: dict[str, Artist] = {}
            grid = add_panels(drawing, len(titles), columns)
            for axes, title in zip(grid, titles, strict=True):
                marks |= _draw(axes, panels[title], methods, metric, WIDTH / columns - _MARGIN)
                axes.set(title=label(title, 24), xlabel=label(variable))
            for axes in grid[::columns]:
                axes.set_ylabel(label(in_print(metric.name), 24))
            add_legend(drawing, {method: marks[method] for method in methods if method in marks})
            figures.append(finish(drawing, name, caption))
    return figures


def grows_by_factors(numbers: np.ndarray) -> bool:
    """Whether sorted numbers span a wide range, and lie more evenly on a logarithmic axis."""
    if len(numbers) < 3 or numbers[0] <= 0 or numbers[-1] < 8 * numbers[0]:
        return False
    steps, factors = np.diff(numbers), np.diff(np.log(numbers))
    return bool(factors.std() / factors.mean() < steps.std() / steps.mean())


def _draw(
    axes: Axes, panel: Panel, methods: list[str], metric: Metric, inches: float
) -> dict[str, Artist]:
    has_words = any(isinstance(value, str) for value in panel)
    values = list(panel) if has_words else sorted(panel)
    ticks = np.array(range(len(values)) if has_words else values, dtype=float)
    is_logarithmic = grows_by_factors(ticks)
    places = np.log(ticks) if is_logarithmic else ticks
    span = np.ptp(places) or 1
    # The methods stand a little apart, so that their bars do not hide each other.
    apart = min(0.03 / inches * span, 0.3 * np.diff(places).min(initial=span) / len(methods))
    marks: dict[str, Artist] = {}
    means = []
    for index, method in enumerate(methods):
        entries = [panel[value][index] for value in values]
        if not any(entries):
            continue
        x = places + apart * (index - (len(methods) - 1) / 2)
        x, style = np.exp(x) if is_logarithmic else x, series_style(index)
        y = [entry.value if isinstance(entry, Number) else np.nan for entry in entries]
        spreads = [entry.sd or 0 if isinstance(entry, Number) else 0 for entry in entries]
        (marks[method],) = axes.plot(x, y, **style, lw=1, ms=4, ls=":" if has_words else "-")
        error_bars(axes, x, y, spreads, style["color"])
        _mark_timeouts(axes, x[[isinstance(entry, str) for entry in entries]], metric, index)
        means += y
    ends = places[0] - 0.07 * span, places[-1] + 0.07 * span
    axes.set_xscale("log" if is_logarithmic else "linear")
    axes.set_xlim(*np.exp(ends) if is_logarithmic else ends)
    _label_values(axes, values, ticks, (places - places[0]) / span * inches * 0.85)
    few_ticks(axes.yaxis, most=6)
    spread_out(axes.yaxis, metric, np.array(means), dense_up_to=200)
    axes.grid()
    return marks


def _mark_timeouts(axes: Axes, x: np.ndarray, metric: Metric, index: int) -> None:
    """At the worse edge of the panel."""
    if x.size:
        edge, colour = np.full(x.size, float(metric.lower_is_better)), series_style(index)["color"]
        axes.plot(x, edge, "x", color=colour, transform=axes.get_xaxis_transform(), clip_on=False)


def _label_values(axes: Axes, values: list[Value], ticks: np.ndarray, inches: np.ndarray) -> None:
    """Each value that has room. Words are all needed, so they are turned if they have none."""
    texts = [label(str(value), 16) for value in values]
    room = text_width(texts) + 0.06
    axes.set_xticks([], minor=True)
    if any(isinstance(value, str) for value in values) and (np.diff(inches) < room).any():
        axes.set_xticks(ticks, texts, rotation=40, ha="right", rotation_mode="anchor")
        return
    kept = [0]
    for index in range(1, len(values)):
        if inches[index] - inches[kept[-1]] >= room:
            kept.append(index)
    axes.set_xticks(ticks[kept], [texts[index] for index in kept])

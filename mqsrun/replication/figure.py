"""Our values against the paper's."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.replication.cells import Cell
from mqsrun.report.document import Figure
from mqsrun.report.figures.canvas import (
    add_legend,
    canvas,
    few_ticks,
    finish,
    legend_height,
    plain_log_ticks,
    series_style,
)


def against_published(cells: Sequence[Cell], caption: str, *, mark_misses: bool) -> Figure:
    methods = list(dict.fromkeys(cell.method for cell in cells))
    marks: dict[str, Artist] = {}
    with canvas(2.3 + legend_height([*methods, "miss"])) as drawing:
        for axes, measure in zip(
            drawing.subplots(ncols=3), ["accuracy", "size", "height"], strict=True
        ):
            axes.set(title=measure, xlabel="printed")
            shown = [cell for cell in cells if cell.measure == measure]
            for method in methods:
                own = [cell for cell in shown if cell.method == method]
                marks[method] = _plot(
                    axes, own, **series_style(methods.index(method)), ms=3.5, mew=0
                )
            if mark_misses and (misses := [cell for cell in shown if not cell.reproduced]):
                marks["miss"] = _plot(axes, misses, marker="o", ms=8, mfc="none", mec="k", mew=0.6)
            _square_up(axes, is_logarithmic=measure == "size")
        drawing.axes[0].set_ylabel("ours")
        add_legend(drawing, dict(sorted(marks.items(), key=lambda mark: mark[0] == "miss")))
        return finish(drawing, "ours-against-published", caption)


def _plot(axes: Axes, cells: Sequence[Cell], **style: Any) -> Artist:
    printed, ours = [cell.published for cell in cells], [cell.ours for cell in cells]
    return axes.plot(printed, ours, linestyle="", alpha=0.85, **style)[0]


def _square_up(axes: Axes, *, is_logarithmic: bool) -> None:
    """Give both axes one range, and draw the line on which ours equals the printed value."""
    if is_logarithmic:
        axes.set(xscale="log", yscale="log")
    ends = [*axes.get_xlim(), *axes.get_ylim()]
    limits = min(ends), max(ends)
    axes.plot(limits, limits, color="#999999", lw=0.7, zorder=1)
    axes.set(xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        if is_logarithmic:
            plain_log_ticks(axis, dense_up_to=100)
        else:
            few_ticks(axis)

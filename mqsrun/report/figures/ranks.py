"""The critical-difference diagram."""

from math import ceil

from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import in_print
from mqsrun.evaluation.statistics import Analysis
from mqsrun.palette import BLUE
from mqsrun.report.document import Figure
from mqsrun.report.figures.canvas import LINE, Marks, figures, label

# The axis of ranks is at 0, and heights count lines of text downwards from it.
_ABOVE_AXIS = 3.5
_BAR_SPACING = 0.55
_MAX_NUMBERS = 12


def critical_difference(name: str, caption: str, analysis: Analysis) -> list[Figure]:
    k = len(analysis.methods)
    # A critical difference would contradict the bars where Nemenyi's test does not decide them.
    by_nemenyi = analysis.post_hoc == "nemenyi" and analysis.groups == analysis.cliques
    difference = (by_nemenyi and analysis.critical_difference) or 0
    above = _ABOVE_AXIS if difference else _ABOVE_AXIS / 2
    bars_end = (len(analysis.groups) + 1) * _BAR_SPACING
    depth, margin = bars_end + ceil(k / 2), (k - 1) * 0.04

    def draw(axes: Axes, _: str) -> Marks:
        axes.set_axis_off()
        axes.set(xlim=(1 - margin, max(k, 1 + difference) + margin), ylim=(depth, -above))
        axes.set_title(f"mean rank for {label(in_print(analysis.metric.name))}", pad=0)
        _draw_scale(axes, k, difference)
        _draw_methods(axes, analysis, bars_end + 0.4, margin)
        _draw_groups(axes, analysis)
        return {}

    return figures(name, caption, [""], draw, height=(depth + above) * LINE + 0.25)


def _draw_groups(axes: Axes, analysis: Analysis) -> None:
    """Each at a height of its own, so that overlapping bars never merge."""
    rank = dict(zip(analysis.methods, analysis.mean_ranks, strict=True))
    overhang = (len(rank) - 1) * 0.005  # so that a bar over equal ranks has a length
    alone = [(analysis.control,)] if analysis.control else []
    for index, group in enumerate(analysis.groups or alone, start=1):
        ranks, height = [rank[method] for method in group], index * _BAR_SPACING
        ends, width = (ranks[0] - overhang, ranks[-1] + overhang), 1 if analysis.control else 3
        axes.plot(ends, [height] * 2, color=BLUE, lw=width, solid_capstyle="round")
        if analysis.control:  # its group can skip a method that lies within it
            axes.plot(ranks, [height] * len(ranks), "o", color=BLUE, zorder=3)


def _draw_scale(axes: Axes, k: int, difference: float) -> None:
    axes.hlines(0, 1, k, color="black", lw=0.9)
    axes.vlines(range(1, k + 1), -0.3, 0, color="black", lw=0.9)
    if difference:
        axes.hlines(-2, 1, 1 + difference, color="black", lw=0.9)
        axes.vlines([1, 1 + difference], -2.2, -1.8, color="black", lw=0.9)
        axes.text(1 + difference / 2, -2.2, f"CD = {difference:.2f}", ha="center", va="bottom")
    for rank in range(1, k + 1, ceil(k / _MAX_NUMBERS)):
        axes.text(rank, -0.4, str(rank), ha="center", va="bottom")


def _draw_methods(axes: Axes, analysis: Analysis, top: float, margin: float) -> None:
    """The better half is named on the left and the rest on the right, so that no lines cross."""
    k = len(analysis.methods)
    for index, (method, rank) in enumerate(zip(analysis.methods, analysis.mean_ranks, strict=True)):
        if index < k / 2:
            height, edge, side = top + index, 1 - margin, "right"
            text = f"{label(method)}  {rank:.2f} "
        else:
            height, edge, side = top + k - 1 - index, k + margin, "left"
            text = f" {rank:.2f}  {label(method)}"
        axes.plot([rank, rank, edge], [0, height, height], color="#444444", lw=0.7)
        axes.text(edge, height, text, ha=side, va="center")

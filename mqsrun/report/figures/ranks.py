"""The critical-difference diagram."""

from collections.abc import Iterable
from math import ceil

from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import in_print
from mqsrun.evaluation.statistics import Analysis
from mqsrun.palette import BLUE
from mqsrun.phrases import counted, listed
from mqsrun.report.document import Figure
from mqsrun.report.figures.canvas import (
    LINE,
    canvas,
    finish,
    label,
)

# The axis of ranks is at 0, and heights count lines of text downwards from it.
_ABOVE_AXIS = 3.5
_BAR_SPACING = 0.55
_MAX_NUMBERS = 12


def critical_difference(analysis: Analysis, name: str, remarks: Iterable[str] = ()) -> Figure:
    """`remarks` end the caption."""
    assert analysis.critical_difference is not None
    k = len(analysis.methods)
    # A critical difference would contradict the bars where Nemenyi's test does not decide them.
    by_nemenyi = analysis.post_hoc == "nemenyi" and analysis.groups == analysis.cliques
    difference = analysis.critical_difference if by_nemenyi else 0
    above = _ABOVE_AXIS if difference else _ABOVE_AXIS / 2
    bars_end = (len(analysis.groups) + 1) * _BAR_SPACING
    depth = bars_end + ceil(k / 2)
    margin = (k - 1) * 0.04
    with canvas((depth + above) * LINE + 0.25) as drawing:
        axes = drawing.add_subplot()
        axes.set_axis_off()
        axes.set(xlim=(1 - margin, max(k, 1 + difference) + margin), ylim=(depth, -above))
        axes.set_title(f"mean rank for {label(in_print(analysis.metric.name))}", pad=0)
        _draw_scale(axes, k, difference)
        _draw_methods(axes, analysis, bars_end + 0.4, margin)
        _draw_groups(axes, analysis)
        return finish(drawing, name, " ".join([_caption(analysis), *remarks]))


def _caption(analysis: Analysis) -> str:
    if analysis.friedman and analysis.friedman.p >= analysis.alpha:
        joined = "One line joins all methods, because Friedman's test finds no difference"
    elif analysis.control:
        joined = (
            f"Dots on a line mark {analysis.control} and the methods that Wilcoxon's test with "
            "Holm's correction cannot tell apart from it"
        )
    else:
        joined = "A bar joins methods that Nemenyi's test cannot tell apart"
    left_out = listed(analysis.methods_left_out)
    return (
        f"Mean ranks for {in_print(analysis.metric.name)} over "
        f"{counted(len(analysis.datasets), 'data set')}; 1 is best. {joined} at "
        f"α = {analysis.alpha:g}." + (left_out and f" Left out for lack of values: {left_out}.")
    )


def _draw_groups(axes: Axes, analysis: Analysis) -> None:
    """A control's group can skip a method that lies within it, so its members get dots."""
    rank = dict(zip(analysis.methods, analysis.mean_ranks, strict=True))
    for group, (height, low, high) in zip(analysis.groups, clique_bars(analysis), strict=True):
        width = 1 if analysis.control else 3
        axes.plot([low, high], [height] * 2, color=BLUE, lw=width, solid_capstyle="round")
        if analysis.control:
            axes.plot([rank[m] for m in group], [height] * len(group), "o", color=BLUE, zorder=3)
    if analysis.control and not analysis.groups:
        axes.plot(rank[analysis.control], _BAR_SPACING, "o", color=BLUE, zorder=3)


def clique_bars(analysis: Analysis) -> list[tuple[float, float, float]]:
    """Each bar's height and ends. No two share a height, so overlapping bars never merge."""
    rank = dict(zip(analysis.methods, analysis.mean_ranks, strict=True))
    overhang = (len(rank) - 1) * 0.005  # so that a bar over equal ranks has a length
    return [
        (index * _BAR_SPACING, rank[clique[0]] - overhang, rank[clique[-1]] + overhang)
        for index, clique in enumerate(analysis.groups, start=1)
    ]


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

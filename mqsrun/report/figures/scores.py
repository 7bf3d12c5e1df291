"""Figures of one metric: its spread, and its course against size, time or the study's variable."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import LEAVES, NODES, SECONDS, Metric, in_print
from mqsrun.palette import BLUE
from mqsrun.phrases import grouped
from mqsrun.report.document import Figure, Number, Row, file_stem, joined, mean_of
from mqsrun.report.figures.canvas import LINE, WIDTH, figures, label, series_style, text_width
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import Value, column_of

_NARROWEST_PANEL, _BOX_HEIGHT = 1.7, 0.16  # inches
_LARGE_FACTOR = 20
_SHORTEST = 1e-6  # seconds; a logarithmic axis has no 0
_BOX_LINE = {"color": "#444444", "linewidth": 0.7}
_BOXES: dict[str, Any] = {
    "boxprops": {"facecolor": "#bfdff2", "edgecolor": "#444444", "linewidth": 0.7},
    "whiskerprops": _BOX_LINE,
    "capprops": _BOX_LINE,
    "medianprops": {"color": BLUE, "linewidth": 1.6},
    "patch_artist": True,
    "showfliers": False,
    "manage_ticks": False,
}


def box_plots(summary: Summary, metric: Metric) -> list[Figure]:
    """A panel for each data set, and a box for each method from the top down, if a score varies."""
    means = summary.means(metric).dropna(how="all")
    values = {name: [summary.values(name, m, metric) for m in means] for name in means.index}
    if not any(runs.size and np.ptp(runs) for panel in values.values() for runs in panel):
        return []
    names = list(map(label, means.columns))

    def draw(axes: Axes, dataset: str) -> Mapping[str, Artist]:
        axes.boxplot(values[dataset], orientation="horizontal", whis=(0, 100), widths=0.6, **_BOXES)
        shown = names if list(values).index(dataset) % columns == 0 else []
        axes.set_yticks(range(1, len(shown) + 1), shown)
        axes.set_ylim(len(names) + 0.6, 0.4)
        axes.tick_params(axis="y", left=False, gridOn=False)
        _spread_out(axes, "x", metric, np.concatenate(values[dataset]))
        return {}

    subject = in_print(metric.name)
    caption = joined(
        f"The {subject} of the runs on each data set. A box spans the middle half of the runs, its "
        "thick line is the median, and its whiskers reach the lowest and highest run.",
        summary.without(metric),
    )
    name = "box-plots" if metric == summary.lead else f"{file_stem(metric.name)}-box-plots"
    columns = max(int((WIDTH - text_width(names)) / _NARROWEST_PANEL), 1)
    height = len(names) * _BOX_HEIGHT + 3 * LINE  # with the title and the scale
    return figures(name, caption, list(values), draw, (subject, ""), columns, height)


def against_size(summary: Summary, metric: Metric) -> list[Figure]:
    """The sweeps on each data set, if there are any, and all methods and data sets in one panel."""
    nodes = summary.means(NODES)
    scores = summary.means(metric).where(nodes > 0).dropna(how="all").dropna(how="all", axis=1)
    common = scores.dropna()  # so that the means compare
    infos = [info for name, info in summary.methods.items() if name in scores.columns]
    series = grouped((info.entry_name, info.name) for info in infos)

    def draw_sweeps(axes: Axes, dataset: str) -> Mapping[str, Artist]:
        marks = {}
        for index, (name, methods) in enumerate(series.items()):
            size = nodes.loc[dataset, methods].dropna().sort_values(kind="stable")
            means = [mean_of(summary.values(dataset, method, metric), 0) for method in size.index]
            marks[name] = _curve(axes, size.to_numpy(), means, index, "-" if methods[1:] else "")
        axes.set_xscale("log")
        return marks

    def draw_all(axes: Axes, _: str) -> Mapping[str, Artist]:
        marks = {}
        for method in common.columns:
            x, y = nodes.loc[common.index, method], common[method]
            style = series_style(list(summary.methods).index(method))
            axes.plot(x, y, **style, ls="", ms=3.5, alpha=0.4, mew=0)
            centre = x.mean(), y.mean()
            (marks[method],) = axes.plot(*centre, **style, ls="", ms=9, mec="white", zorder=3)
        axes.set_xscale("log")
        return marks

    stem, labels, drawn = file_stem(metric.name), ("nodes", in_print(metric.name)), []
    caption = joined(
        f"The mean {in_print(metric.name)} against the tree's mean size.",
        f"The best place is at the {'bottom' if metric.lower_is_better else 'top'} left.",
        summary.without(NODES),
    )
    if any(info.sweep for info in infos):
        text = (
            f"{caption} A line joins the values of one sweep, and a single mark is another method. "
            "A bar reaches one standard deviation of the runs to each side."
        )
        drawn += figures(f"{stem}-sweeps", text, list(scores.index), draw_sweeps, labels)
    if (count := len(common)) > 1:
        caption += f" A small mark is one data set, and a large mark is the mean of all {count}."
    if not common.empty:
        drawn += figures(f"{stem}-against-size", caption, [""], draw_all, labels)
    return drawn


def runs_finished(panels: Mapping[str, Summary]) -> list[Figure]:
    """The runs that each method finishes within a given time, for each summary under its title."""

    def times(runs: pd.DataFrame) -> list[float]:
        return sorted(runs[column_of(SECONDS)].dropna().clip(lower=_SHORTEST))

    if not (every := [time for summary in panels.values() for time in times(summary.done)]):
        return []
    first, last = min(every) / 1.5, max(every) * 1.5

    def draw(axes: Axes, title: str) -> Mapping[str, Artist]:
        summary, marks = panels[title], {}
        end = min(last, summary.results.time_limit or last)  # nothing is known past the limit
        timed = summary.datasets.keys() - summary.results.timed_apart
        planned = max(sum(summary.planned[dataset] for dataset in timed), 1)
        for index, method in enumerate(summary.methods):
            own = times(summary.done[summary.done.method == method])
            shares = 100 * np.r_[: len(own) + 1, len(own)] / planned
            style = {**series_style(index), "markevery": [len(own)], "ms": 4, "lw": 1}
            (marks[method],) = axes.step([first, *own, end], shares, where="post", **style)
        axes.set(xscale="log", xlim=(first, last), ylim=(-3, 104))
        return marks

    caption = (
        "The share of each method's runs that finished within a given time. A curve that ends "
        "below 100% has runs that timed out, failed or are still to do."
    )
    return figures("runs-finished", caption, list(panels), draw, ("seconds", "runs finished (%)"))


def curves(
    name: str,
    caption: str,
    panels: Mapping[str, Mapping[Value, Row]],
    methods: Sequence[str],
    variable: str,
    metric: Metric,
) -> list[Figure]:
    """A panel has each method's mean at each value. A text there stands for a time-out."""
    if any(isinstance(e, str) for panel in panels.values() for row in panel.values() for e in row):
        caption += " A cross at the edge shows where a method timed out, and so has no mean."

    def draw(axes: Axes, title: str) -> Mapping[str, Artist]:
        values = list(panels[title])
        has_words = any(isinstance(value, str) for value in values)
        values = values if has_words else sorted(values)
        ticks = np.array(range(len(values)) if has_words else values, dtype=float)
        axes.set_xscale("log" if grows_by_factors(ticks) else "linear")
        scale = axes.xaxis.get_transform()
        places, unscaled = scale.transform(ticks), scale.inverted().transform
        span, inches = np.ptp(places) or 1, axes.get_position().width * WIDTH
        # The methods stand a little apart, so that their bars do not hide each other.
        apart = min(0.03 / inches * span, 0.3 * np.diff(places).min(initial=span) / len(methods))
        on_edge: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        marks, means = {}, list[float]()
        for index, method in enumerate(methods):
            if any(entries := [panels[title][value][index] for value in values]):
                x = unscaled(places + apart * (index - (len(methods) - 1) / 2))
                marks[method] = _curve(axes, x, entries, index, ":" if has_words else "-")
                if (late := x[[isinstance(entry, str) for entry in entries]]).size:
                    edge = np.full(late.size, float(metric.lower_is_better))  # the worse one
                    axes.plot(late, edge, "x", color=series_style(index)["color"], **on_edge)
                means += [entry.value for entry in entries if isinstance(entry, Number)]
        margin = 0.04 * span + apart * len(methods) / 2
        axes.set_xlim(*unscaled(places[[0, -1]] + [-margin, margin]))
        _label_values(axes, values, ticks, places / span * inches * 0.9)
        _spread_out(axes, "y", metric, np.array(means))
        return marks

    return figures(name, caption, list(panels), draw, (variable, in_print(metric.name)))


def grows_by_factors(numbers: np.ndarray) -> bool:
    """Whether sorted numbers span a wide range, and lie more evenly on a logarithmic axis."""
    if len(numbers) < 3 or numbers[0] <= 0 or numbers[-1] < 8 * numbers[0]:
        return False
    steps, factors = np.diff(numbers), np.diff(np.log(numbers))
    return bool(factors.std() / factors.mean() < steps.std() / steps.mean())


def _curve(axes: Axes, x: np.ndarray, means: Row, index: int, linestyle: str) -> Artist:
    """The series with this index, with bars of one standard deviation."""
    y = np.array([mean.value if isinstance(mean, Number) else np.nan for mean in means])
    sd = np.array([mean.sd if isinstance(mean, Number) else np.nan for mean in means])
    style = series_style(index)
    axes.vlines(x, y - sd, y + sd, color=style["color"], lw=0.8, alpha=0.7)
    return axes.plot(x, y, **style, lw=1, ms=4, ls=linestyle)[0]


def _spread_out(axes: Axes, axis: str, metric: Metric, values: np.ndarray) -> None:
    """Times and sizes that differ by large factors get a logarithmic axis."""
    is_cost = metric in (SECONDS, LEAVES, NODES)
    if is_cost and values.size and 0 < _LARGE_FACTOR * values.min() < values.max():
        axes.set(**{f"{axis}scale": "log"})
        low, high = axes.get_xlim() if axis == "x" else axes.get_ylim()
        # An error bar that nears 0 would stretch the axis without end.
        axes.set(**{f"{axis}lim": (max(low, values.min() / 2), high)})


def _label_values(axes: Axes, values: list[Value], ticks: np.ndarray, inches: np.ndarray) -> None:
    """Each value that has room. Words are all needed, so they are turned if they have none."""
    texts = [label(str(value), 16) for value in values]
    room = text_width(texts) + 0.06
    if any(isinstance(value, str) for value in values) and (np.diff(inches) < room).any():
        axes.set_xticks(ticks, texts, rotation=40, ha="right", rotation_mode="anchor")
        return
    kept = [0]
    for index in range(1, len(values)):
        if inches[index] - inches[kept[-1]] >= room:
            kept.append(index)
    axes.set_xticks(ticks[kept], [texts[index] for index in kept])

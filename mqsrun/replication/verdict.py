"""Whether the paper reproduces: the answer, its table and figure, and the caveats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import HEIGHT, QUALITY
from mqsrun.phrases import counted, grouped
from mqsrun.replication import published
from mqsrun.replication.cells import Cell, Replication, accuracies, cells_by, whose_sets
from mqsrun.replication.claims import CLAIMS
from mqsrun.report.document import Block, Entry, Figure, Section, Table
from mqsrun.report.figures.canvas import (
    add_legend,
    canvas,
    few_ticks,
    finish,
    legend_height,
    plain_log_ticks,
    series_style,
)
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import column_of

_MOSTLY = 0.9  # the share of cells from which the answer is "mostly"
_STRICT = 0.01
_MORE_CLAIMS = (
    "This study cannot settle the paper's claims. One split can flatter a method, one fixed query "
    "set makes MQS look stable, and no larger set is tried. docs/replication.md gives a verdict on "
    "each claim, from drawn sets and 30 new splits (mqsrun experiment claims)."
)


def section(summary: Summary, replication: Replication) -> Section:
    judged, unjudged = replication.judged, replication.unjudged
    blocks: list[Block] = []
    if judged:
        caption = (
            "Our values against the printed ones, with MQS on the authors' query sets. Each mark "
            "is one method on one data set, and a circle shows a value outside its tolerance."
        )
        blocks = [
            _numbers(judged),
            _verdicts(judged),
            *_strictness(judged),
            *_claims(summary),
            _against_published(judged, caption, mark_misses=True),
            *_other_query_sets(unjudged),
            " ".join(_other_caveats(summary, judged)),
        ]
    elif unjudged:
        is_other_split = summary.results.draw != "published"
        lacking = "the authors' split" if is_other_split else "the authors' query sets"
        blocks = [
            f"This study did not use {lacking}, so the paper's values stand beside ours without a "
            "verdict.",
            _against_published(unjudged, "Our values against the printed ones.", mark_misses=False),
            *([] if is_other_split else _other_query_sets(unjudged)),
        ]
    heading = "Does the paper reproduce?" if judged else "The paper"
    return Section(heading, [f"The paper is by {published.CITATION}", *blocks] if blocks else [])


def _numbers(cells: Sequence[Cell]) -> str:
    share = _passed(cells) / len(cells)
    if share >= _MOSTLY:
        extent = "reproduce" if share == 1 else "mostly reproduce"
    else:
        extent = "reproduce only in part" if share >= 0.5 else "mostly do not reproduce"
    text = f"Its numbers {extent}: {_share(cells)} cells of Tables 2 and 3 are within tolerance"
    if of_mqs := cells_by(cells, "method").get("mqs"):
        text += f", including {_share(of_mqs)} for MQS with the authors' query sets"
    return f"{text}."


def _strictness(cells: Sequence[Cell]) -> Iterator[Block]:
    """How many cells a strict tolerance passes, and how many the wrong method would."""
    quality = [cell for cell in cells if cell.measure in {metric.name for metric in QUALITY}]
    swapped = [
        replace(cell, ours=other.ours, runs=other.runs)
        for same_place in grouped(((c.dataset, c.measure), c) for c in quality).values()
        for cell, other in permutations(same_place, 2)
    ]
    if not swapped:
        return
    strict, strict_swapped = (
        [replace(cell, tolerance=_STRICT) for cell in some] for some in (quality, swapped)
    )
    pairs = grouped(((cell.runs[0].method, cell.method), cell) for cell in accuracies(swapped))
    (ours, printed), alike = max(pairs.items(), key=lambda pair: _passed(pair[1]))
    yield (
        f"Within a strict tolerance of ±{_STRICT:g}, {_share(strict)} quality cells "
        f"reproduce. Under the usual tolerances, our accuracy of {ours} would pass "
        f"as the printed one of {printed} on {_share(alike)} data sets."
    )
    yield Table(
        "strictness",
        "The quality cells that pass with our value of the same method, and with that of another.",
        ["tolerance", "same method", "another method"],
        [
            ["each method's own", _share(quality), _share(swapped)],
            [f"±{_STRICT:g}", _share(strict), _share(strict_swapped)],
        ],
    )


def _claims(summary: Summary) -> Iterator[Block]:
    """What one split, with one query set for each data set, can show of the claims."""
    datasets = published.tables_2_and_3().index.unique("dataset")
    names = {column_of(measure): measure.name for measure in (*QUALITY, HEIGHT)}
    runs = summary.done[summary.done["dataset"].isin(datasets)].rename(columns=names)
    repeated = {(dataset, method) for dataset, method, own in summary.complete() if len(own) > 1}
    rows: list[list[Entry]] = [
        [claim.text, str(claim.judge(runs))]
        for claim in CLAIMS
        if repeated.issuperset(product(datasets, claim.methods))
    ]
    caption = (
        "The paper's claims on this one split, with our solver's query sets. A signed figure is "
        "the lead of MQS in accuracy. “Open” means neither shown nor contradicted."
    )
    yield Table("claims", caption, ["claim", "on this split"], rows)
    yield _MORE_CLAIMS


def _other_query_sets(unjudged: Sequence[Cell]) -> Iterator[str]:
    if cells := accuracies(unjudged):
        furthest = max(cells, key=lambda cell: abs(cell.ours - cell.published))
        only = "" if all(cell.reproduced for cell in cells) else "only "
        yield (
            "The main caveat is that a data set has many minimum query sets. With the set that our "
            f"solver finds, MQS is within {furthest.tolerance:g} of the printed accuracy on "
            f"{only}{_share(cells)} data sets (on {furthest.dataset}, {furthest.ours:.3f} against "
            f"{furthest.published:.3f}). Our tables and rankings use the solver's sets."
        )


def _other_caveats(summary: Summary, cells: Sequence[Cell]) -> Iterator[str]:
    yield (
        "The tolerances were fixed before our learners first ran, but not blindly: several were "
        "chosen in view of the results of a separate prototype on the same split."
    )
    if "acdt" in cells_by(cells, "method"):
        yield (
            "The paper gives no number of generations for ACDT, so the number in paper.yaml was "
            "inferred from the fit to the printed values."
        )
    if (seeds := len(summary.results.seeds)) < published.REPETITIONS:
        yield (
            f"They are meant for {published.REPETITIONS} seeds and this study has {seeds}, so a "
            "miss may be chance."
        )
    if unchecked := published.tables_2_and_3().size - len(cells):
        yield f"This study has no runs for the other {counted(unchecked, 'cell')}."


def _verdicts(cells: Sequence[Cell]) -> Table:
    rows: list[list[Entry]] = [
        [method, *map(_share, cells_by(own, "measure").values()), _share(own)]
        for method, own in (cells_by(cells, "method") | {"all": list(cells)}).items()
    ]
    caption = f"The cells of the paper's Tables 2 and 3 that reproduce.{whose_sets(cells)}"
    return Table(
        "verdict",
        caption,
        ["method", *cells_by(cells, "measure"), "all"],
        rows,
        ruled=[len(rows) - 1],
    )


def _share(cells: Sequence[Cell]) -> str:
    return f"{_passed(cells)} of {len(cells)}"


def _passed(cells: Sequence[Cell]) -> int:
    return sum(cell.reproduced for cell in cells)


def _against_published(cells: Sequence[Cell], caption: str, *, mark_misses: bool) -> Figure:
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

"""Whether the paper reproduces: the answer, its table and figure, and the caveats."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import HEIGHT, QUALITY
from mqsrun.phrases import counted, grouped
from mqsrun.replication import published
from mqsrun.replication.cells import Cell, cells_by, is_near, whose_sets
from mqsrun.replication.claims import CLAIMS
from mqsrun.report.document import Block, Figure, Section, Table, joined
from mqsrun.report.figures.canvas import Marks, figures, series_style
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import column_of

_MOSTLY = 0.9  # the share of cells from which the answer is "mostly"
_STRICT = 0.01
_MISS: dict[str, Any] = {"marker": "o", "ms": 8, "mfc": "none", "mec": "k", "mew": 0.6}


def section(summary: Summary, judged: Sequence[Cell], unjudged: Sequence[Cell]) -> Section:
    citation = f"The paper is by {published.CITATION}"
    if judged:
        caption = (
            "Our values against the printed ones, with MQS on the authors' query sets. Each mark "
            "is one method on one data set, and a circle shows a value outside its tolerance."
        )
        misses = [cell for cell in judged if not cell.reproduced]
        blocks = [citation, *_answer(judged), *_strictness(judged), *_claims(summary)]
        blocks += _against_published(judged, misses, caption)
        blocks += [_solvers_sets(unjudged), joined(*_caveats(summary, judged))]
        return Section("Does the paper reproduce?", blocks)
    is_theirs = summary.results.draw == "published"
    text = (
        f"This study did not use the authors' {'query sets' if is_theirs else 'split'}, so the "
        "paper's values stand beside ours without a verdict."
    )
    if not unjudged:
        return Section("The paper", [])
    figure = _against_published(unjudged, [], "Our values against the printed ones.")
    return Section("The paper", [citation, text, *figure, _solvers_sets(unjudged) * is_theirs])


def _answer(cells: Sequence[Cell]) -> Iterator[Block]:
    share, methods = _passed(cells) / len(cells), cells_by(cells, "method")
    if share >= _MOSTLY:
        extent = "reproduce" if share == 1 else "mostly reproduce"
    else:
        extent = "reproduce only in part" if share >= 0.5 else "mostly do not reproduce"
    text = f"Its numbers {extent}: {_share(cells)} cells of Tables 2 and 3 are within tolerance"
    if "mqs" in methods:
        text += f", including {_share(methods['mqs'])} for MQS with the authors' query sets"
    yield f"{text}."
    rows = [
        [method, *map(_share, cells_by(own, "measure").values()), _share(own)]
        for method, own in (methods | {"all": list(cells)}).items()
    ]
    caption = f"The cells of the paper's Tables 2 and 3 that reproduce.{whose_sets(cells)}"
    header = ["method", *cells_by(cells, "measure"), "all"]
    yield Table("verdict", caption, header, rows, ruled=[len(rows) - 1])


def _strictness(cells: Sequence[Cell]) -> Iterator[Block]:
    """How many cells a strict tolerance passes, and how many the wrong method would."""
    quality = [cell for cell in cells if cell.measure in {metric.name for metric in QUALITY}]
    swapped = [
        cell._replace(ours=other.ours, source=other.source)
        for same_place in grouped(((c.dataset, c.measure), c) for c in quality).values()
        for cell, other in permutations(same_place, 2)
    ]
    if not swapped:
        return
    pairs = grouped(((c.source, c.method), c) for c in swapped if c.measure == "accuracy")
    (ours, printed), alike = max(pairs.items(), key=lambda pair: _passed(pair[1]))
    yield (
        f"Within a strict tolerance of ±{_STRICT:g}, {_share(quality, _STRICT)} quality cells "
        f"reproduce. Under the usual tolerances, our accuracy of {ours} would pass "
        f"as the printed one of {printed} on {_share(alike)} data sets."
    )
    caption = (
        "The quality cells that pass with our value of the same method, and with that of another."
    )
    rows = [
        ["each method's own", _share(quality), _share(swapped)],
        [f"±{_STRICT:g}", _share(quality, _STRICT), _share(swapped, _STRICT)],
    ]
    yield Table("strictness", caption, ["tolerance", "same method", "another method"], rows)


def _share(cells: Sequence[Cell], tolerance: float | None = None) -> str:
    return f"{_passed(cells, tolerance)} of {len(cells)}"


def _passed(cells: Sequence[Cell], tolerance: float | None = None) -> int:
    return sum(is_near(cell.ours, cell.published, tolerance or cell.tolerance) for cell in cells)


def _claims(summary: Summary) -> Iterator[Block]:
    """What one split, with one query set for each data set, can show of the claims."""
    datasets = published.tables_2_and_3().index.unique("dataset")
    names = {column_of(measure): measure.name for measure in (*QUALITY, HEIGHT)}
    runs = summary.done[summary.done["dataset"].isin(datasets)].rename(columns=names)
    repeated = {pair for pair, own in summary.complete.items() if len(own) > 1}
    claims = (claim for claim in CLAIMS if repeated.issuperset(product(datasets, claim.methods)))
    caption = (
        "The paper's claims on this one split, with our solver's query sets. A signed figure is "
        "the lead of MQS in accuracy. “Open” means neither shown nor contradicted."
    )
    rows = [[claim.text, str(claim.judge(runs))] for claim in claims]
    yield Table("claims", caption, ["claim", "on this split"], rows)
    yield (
        "This study cannot settle the paper's claims. One split can flatter a method, one fixed "
        "query set makes MQS look stable, and no larger set is tried. docs/replication.md gives a "
        "verdict on each claim, from drawn sets and 30 new splits (mqsrun experiment claims)."
    )


def _solvers_sets(unjudged: Sequence[Cell]) -> str:
    if not (cells := cells_by(unjudged, "measure").get("accuracy")):
        return ""
    furthest = max(cells, key=lambda cell: abs(cell.ours - cell.published))
    only = "" if all(cell.reproduced for cell in cells) else "only "
    return (
        "The main caveat is that a data set has many minimum query sets. With the set that our "
        f"solver finds, MQS is within {furthest.tolerance:g} of the printed accuracy on "
        f"{only}{_share(cells)} data sets (on {furthest.dataset}, {furthest.ours:.3f} against "
        f"{furthest.published:.3f}). Our tables and rankings use the solver's sets."
    )


def _caveats(summary: Summary, cells: Sequence[Cell]) -> Iterator[str]:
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


def _against_published(cells: Sequence[Cell], misses: list[Cell], caption: str) -> list[Figure]:
    def draw(axes: Axes, measure: str) -> Marks:
        def plot(some: list[Cell], **style: Any) -> Artist:
            shown = [cell for cell in some if cell.measure == measure]
            printed, ours = [cell.published for cell in shown], [cell.ours for cell in shown]
            return axes.plot(printed, ours, linestyle="", alpha=0.85, **style)[0]

        marks = {
            method: plot(own, **series_style(index), ms=3.5, mew=0)
            for index, (method, own) in enumerate(cells_by(cells, "method").items())
        }
        marks |= {"miss": plot(misses, **_MISS)} if misses else {}
        if measure == "size":
            axes.set(xscale="log", yscale="log")
        # Both axes get one range, and the line on which ours equals the printed value.
        ends = [*axes.get_xlim(), *axes.get_ylim()]
        limits = min(ends), max(ends)
        axes.plot(limits, limits, color="#999999", lw=0.7, zorder=1)
        axes.set(xlim=limits, ylim=limits)
        return marks

    titles, labels = ["accuracy", "size", "height"], ("printed", "ours")
    return figures("ours-against-published", caption, titles, draw, labels, height=2.15)

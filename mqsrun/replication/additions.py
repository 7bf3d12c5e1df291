"""What the paper adds to the report: whether it reproduces, and its Tables 2 to 5 beside ours."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from mqsrun.evaluation.metrics import HEIGHT, QUALITY
from mqsrun.phrases import counted, grouped
from mqsrun.replication import published
from mqsrun.replication.cells import Cell, cells_by, is_near, replicate, whose_sets
from mqsrun.replication.claims import CLAIMS, PaperTest, paper_tests
from mqsrun.replication.published import PRINTED_DIGITS
from mqsrun.report.contents import Additions
from mqsrun.report.document import Block, Entry, Figure, Number, Row, Section, Table, joined, number
from mqsrun.report.figures.canvas import Marks, figures, series_style
from mqsrun.report.formats import records_csv
from mqsrun.report.sections.ranking import p_number
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import column_of

_MOSTLY = 0.9  # the share of cells from which the answer is "mostly"
_STRICT = 0.01
_MISS: dict[str, Any] = {"marker": "o", "ms": 8, "mfc": "none", "mec": "k", "mew": 0.6}


def additions(summary: Summary) -> Additions:
    judged, unjudged = replicate(summary)
    alpha = summary.results.alpha
    tests = paper_tests(pd.concat(map(summary.means, QUALITY)), alpha)
    cells = records_csv(Cell._fields[:-1], map(Cell._asdict, judged))
    return Additions(
        opening=[_verdict(summary, judged, unjudged)],
        sections=[
            Section("Against the paper", list(_cells(judged, unjudged))),
            Section("The paper's tests", list(_tests(tests, alpha)) if tests else []),
        ],
        titles={"quality": "Our Table 2.", "cost": "Our Table 3."},
        leading=("Quality", "Time and size"),
        printed=("quality", "cost", "measures-friedman", "paper-tests"),
        files={"replication.csv": cells} if judged else {},
    )


def _verdict(summary: Summary, judged: Sequence[Cell], unjudged: Sequence[Cell]) -> Section:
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


def _cells(judged: list[Cell], unjudged: list[Cell]) -> Iterator[Block]:
    if not (judged or unjudged):
        return
    yield (
        "The verdict and this section follow the paper's conventions, so their values differ from "
        "those in the other tables. The confusion matrices of all runs are added up and then "
        "scored, while the other tables average the runs' scores. Where a class is rare, as in "
        "zoo, this can change precision, recall and F1 by several hundredths. MQS is scored only "
        "on distinct holdout rows, and C4.5 only on the classes that it learned. C4.5 and EVO-Tree "
        "count height in levels of nodes. The size of an EVO-Tree is its number of leaves plus one."
    )
    if judged:
        yield _misses(judged)
        yield _both_query_sets(judged, unjudged)
    else:
        accuracies = cells_by(unjudged, "measure")["accuracy"]
        yield _side_by_side(accuracies, "accuracy", "The printed accuracy beside ours.")
    caption = f"Every printed cell beside ours.{whose_sets(judged)}"
    yield _side_by_side(judged or unjudged, "ours", caption, detail=True)
    if judged:
        yield _tolerances()


def _misses(cells: Sequence[Cell]) -> Table:
    rows: list[Row] = [
        [cell.method, cell.dataset, cell.measure, *_both(cell), _plain(cell.tolerance), cell.note]
        for cell in cells
        if not cell.reproduced
    ]
    header = ["method", "dataset", "measure", "printed", "ours", "tolerance", "cause"]
    caption = f"The {counted(len(rows), 'cell')} outside the tolerance.{whose_sets(cells)}"
    return Table("misses", caption, header, rows, keys=3)


def _both_query_sets(judged: Sequence[Cell], unjudged: Sequence[Cell]) -> Table:
    authors = {(cell.dataset, cell.measure): cell for cell in judged if cell.method == "mqs"}
    rows: dict[str, list[Entry]] = {}
    for own in unjudged:
        given = authors.get((own.dataset, own.measure))
        if given and own.measure in ("accuracy", "size"):
            rows.setdefault(own.dataset, [own.dataset]).extend([*_both(given), _both(own)[1]])
    caption = "MQS as printed, with the authors' query set, and with the one our solver returns."
    whose = ("printed", "authors'", "solver's")
    header = ["dataset", *(f"{who} {what}" for what in ("acc.", "size") for who in whose)]
    return Table("both-query-sets", caption, header, list(rows.values()))


def _side_by_side(cells: Sequence[Cell], subject: str, caption: str, detail: bool = False) -> Table:
    methods = cells_by(cells, "method")
    rows: list[Row] = []
    for dataset, of_dataset in cells_by(cells, "dataset").items():
        for measure, of_measure in cells_by(of_dataset, "measure").items():
            pairs = {cell.method: _both(cell) for cell in of_measure}
            entries = (entry for method in methods for entry in pairs.get(method, (None, None)))
            rows.append([dataset, measure, *entries])
    header = ["dataset", "measure", *(f"{m} {who}" for m in methods for who in ("printed", "ours"))]
    return Table(f"{subject}-and-published", caption, header, rows, keys=2, detail=detail)


def _tolerances() -> Table:
    rows: list[Row] = []
    for rule in published.tolerances():
        tolerance = f"{rule.tolerance:.0%}" if rule.relative else _plain(rule.tolerance).text
        rows.append([rule.method, ", ".join(rule.measures), tolerance, rule.reason])
    header = ["method", "measures", "tolerance", "reason"]
    return Table("tolerances", "The tolerances and their reasons.", header, rows, 2, detail=True)


def _both(cell: Cell) -> tuple[Number, Number]:
    digits = 1 if cell.measure in ("size", "height") else PRINTED_DIGITS
    return number(cell.published, digits), number(cell.ours, digits)


def _plain(value: float) -> Number:
    return Number(value, f"{value:f}".rstrip("0").rstrip("."))


def printed_tests() -> list[PaperTest]:
    """From the paper's Table 2, as printed."""
    table = published.tables_2_and_3().drop(index=["size", "height"], level="measure")
    return paper_tests(table, published.ALPHA)


def _tests(ours: Sequence[PaperTest], alpha: float) -> Iterator[Block]:
    yield (
        "The paper ranks the methods on four measures for each data set, and treats each ranking "
        "as an independent block. The four measures come from the same predictions, so its "
        "p-values are too small. Its critical difference also has no correction for the number of "
        "pairs. The section “Tests over the data sets” has neither fault."
    )
    names = {"chi-square": "chi-square", "p": "p", "critical difference": "CD"}
    rows: list[Row] = []
    for table, test in enumerate(ours, start=4):
        methods = "all methods" if table == 4 else "without the last"
        both = _printed(table), _figures(test)
        rows.append([f"Table {table}: {methods}", *(each[key] for key in names for each in both)])
    header = ["test", *(f"{who} {name}" for name in names.values() for who in ("printed", "our"))]
    caption = "Friedman's test by the paper's procedure, with its critical difference (CD)."
    yield Table("paper-tests", caption, header, rows)

    captions = (
        "Friedman's test and mean ranks by the paper's procedure (its Table 4). Our critical "
        f"difference is for α = {alpha:g}.",
        "Friedman's test again, without the method ranked last (the paper's Table 5).",
    )
    for index, recomputed in enumerate(printed_tests()):
        columns = {"printed": _printed(4 + index), "from printed Table 2": _figures(recomputed)}
        if index < len(ours):
            columns["ours"] = _figures(ours[index])
        quantities = dict.fromkeys(quantity for column in columns.values() for quantity in column)
        rows = [[name, *(column.get(name) for column in columns.values())] for name in quantities]
        yield Table(f"paper-table-{4 + index}", captions[index], ["quantity", *columns], rows)


def _printed(table: int) -> dict[str, Number]:
    return {name: _plain(value) for name, value in published.table_4_or_5(table).items()}


def _figures(test: PaperTest) -> dict[str, Number]:
    return {
        "blocks": number(test.blocks),
        "chi-square": number(test.chi_square, PRINTED_DIGITS),
        "degrees of freedom": number(len(test.mean_ranks) - 1),
        "p": p_number(test.p),
        "critical difference": number(test.critical_difference, PRINTED_DIGITS),
        **{f"rank of {m}": number(rank, PRINTED_DIGITS) for m, rank in test.mean_ranks.items()},
    }

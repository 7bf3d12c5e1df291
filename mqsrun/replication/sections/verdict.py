"""What reproduces, what does not, and why."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.phrases import counted, listed
from mqsrun.replication import published
from mqsrun.replication.cells import Cell, Replication
from mqsrun.replication.figure import against_published
from mqsrun.report.document import Block, Entry, Number, Section, Table, number
from mqsrun.report.summary import Summary

_CONVENTIONS = (
    "Our values in this section follow the paper's conventions, so they differ a little from the "
    "tables below: the runs' confusion matrices are summed and then scored; MQS is scored on "
    "distinct holdout rows, and C4.5 on the classes it learned; C4.5 and EVO-Tree count height in "
    "levels of nodes; and EVO-Tree's size is its leaves plus one."
)


def findings(summary: Summary, replication: Replication) -> Iterator[str]:
    if cells := replication.judged:
        yield _overall(summary, cells)
        yield from (_of_method(own) for own in _grouped(cells, "method").values())
    elif replication.unjudged and summary.results.draw != "published":
        yield (
            "The study did not run on the authors' split, so the paper's values stand beside ours "
            "without a verdict."
        )
    if summary.results.draw == "published" and (own := _accuracies(replication.unjudged)):
        furthest = max(own, key=lambda cell: abs(cell.ours - cell.published))
        yield (
            "With the solver's own query sets, which the main tables use, mqs is within "
            f"{furthest.tolerance:g} of the printed accuracy on {_share(own)} data sets (furthest "
            f"on {furthest.dataset}: {furthest.ours:.3f} against {furthest.published:.3f}). This "
            "gets no verdict, as a data set has many minimum sets and the paper used one of them."
        )


def section(summary: Summary, replication: Replication) -> Section:
    judged, unjudged = replication.judged, replication.unjudged
    blocks: list[Block] = []
    if judged:
        caption = "Ours against the printed values, with MQS on the authors' query sets."
        blocks += [
            _verdicts(judged),
            against_published(judged, caption, mark_misses=True),
            _misses(judged),
            _both_query_sets(judged, unjudged),
            _every_cell(judged),
            _tolerances(),
        ]
    elif unjudged:
        caption = "Ours against the printed values, with no verdict."
        blocks += [
            _side_by_side(_accuracies(unjudged), "accuracy", "The printed accuracy beside ours."),
            against_published(unjudged, caption, mark_misses=False),
            _every_cell(unjudged),
        ]
    return Section("Against the paper", [_CONVENTIONS, *blocks] if blocks else [])


def _overall(summary: Summary, cells: Sequence[Cell]) -> str:
    text = (
        f"{_share(cells)} cells of the paper's Tables 2 and 3 reproduce within tolerances fixed "
        f"beforehand, and {_share(_accuracies(cells))} for accuracy."
    )
    if unchecked := published.tables_2_and_3().size - len(cells):
        text += f" This study has no runs for the other {unchecked}."
    if (seeds := len(summary.results.seeds)) < published.REPETITIONS:
        text += (
            f" The tolerances are for {published.REPETITIONS} seeds and this study has {seeds}, so "
            "a miss may be chance."
        )
    return text


def _of_method(cells: Sequence[Cell]) -> str:
    method = cells[0].method
    name = "mqs, with the authors' query sets" if method == "mqs" else method
    text = f"{name}: {_share(cells)} cells, and {_share(_accuracies(cells))} for accuracy."
    for note, misses in _grouped([cell for cell in cells if not cell.reproduced], "note").items():
        where = (
            f"{dataset} ({', '.join(cell.measure for cell in own)})"
            for dataset, own in _grouped(misses, "dataset").items()
        )
        text += f" It misses on {listed(where, most=6)}: {note}."
    return text


def _verdicts(cells: Sequence[Cell]) -> Table:
    measures = list(_grouped(cells, "measure"))
    rows: list[list[Entry]] = [
        [
            method,
            *(_share(of_measure) for of_measure in _grouped(own, "measure").values()),
            _share(own),
        ]
        for method, own in (_grouped(cells, "method") | {"all": list(cells)}).items()
    ]
    caption = "The cells of the paper's Tables 2 and 3 that reproduce."
    return Table("verdict", caption, ["method", *measures, "all"], rows)


def _misses(cells: Sequence[Cell]) -> Table:
    rows: list[list[Entry]] = [
        [cell.method, cell.dataset, cell.measure, *_both(cell), _tolerance(cell), cell.note]
        for cell in cells
        if not cell.reproduced
    ]
    header = ["method", "dataset", "measure", "printed", "ours", "tolerance", "cause"]
    return Table("misses", f"The {counted(len(rows), 'cell')} missed.", header, rows, keys=3)


def _both_query_sets(judged: Sequence[Cell], unjudged: Sequence[Cell]) -> Table:
    authors = {(cell.dataset, cell.measure): cell for cell in judged if cell.method == "mqs"}
    rows: dict[str, list[Entry]] = {}
    for own in unjudged:
        if own.measure in ("accuracy", "size") and (
            given := authors.get((own.dataset, own.measure))
        ):
            rows.setdefault(own.dataset, [own.dataset]).extend([*_both(given), _both(own)[1]])
    caption = "MQS as printed, with the authors' query set, and with the one our solver returns."
    whose = ("printed", "authors'", "solver's")
    header = ["dataset", *(f"{who} {what}" for what in ("acc.", "size") for who in whose)]
    return Table("both-query-sets", caption, header, list(rows.values()))


def _every_cell(cells: Sequence[Cell]) -> Table:
    return replace(_side_by_side(cells, "ours", "Every printed cell beside ours."), detail=True)


def _side_by_side(cells: Sequence[Cell], subject: str, caption: str) -> Table:
    methods = list(_grouped(cells, "method"))
    rows: list[list[Entry]] = []
    for dataset, of_dataset in _grouped(cells, "dataset").items():
        for measure, of_measure in _grouped(of_dataset, "measure").items():
            pairs = {cell.method: _both(cell) for cell in of_measure}
            entries = (entry for method in methods for entry in pairs.get(method, (None, None)))
            rows.append([dataset, measure, *entries])
    header = [
        "dataset",
        "measure",
        *(f"{m} {whose}" for m in methods for whose in ("printed", "ours")),
    ]
    return Table(f"{subject}-and-published", caption, header, rows, keys=2)


def _tolerances() -> Table:
    rows: list[list[Entry]] = [
        [
            rule.method,
            ", ".join(rule.measures),
            f"{rule.tolerance:.0%}" if rule.relative else _plain(rule.tolerance),
            rule.reason,
        ]
        for rule in published.tolerances()
    ]
    header = ["method", "measures", "tolerance", "reason"]
    return Table("tolerances", "The tolerances and their reasons.", header, rows, 2, detail=True)


def _both(cell: Cell) -> tuple[Number, Number]:
    digits = next((measure.digits for measure in QUALITY if measure.name == cell.measure), 1)
    return number(cell.published, digits), number(cell.ours, digits)


def _tolerance(cell: Cell) -> Number:
    return Number(cell.tolerance, _plain(cell.tolerance))


def _plain(value: float) -> str:
    return f"{value:f}".rstrip("0").rstrip(".")


def _accuracies(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.measure == "accuracy"]


def _share(cells: Sequence[Cell]) -> str:
    return f"{sum(cell.reproduced for cell in cells)} of {len(cells)}"


def _grouped(cells: Iterable[Cell], attribute: str) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(getattr(cell, attribute), []).append(cell)
    return groups

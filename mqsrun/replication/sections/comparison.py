"""The comparison with the paper in detail: every miss, every cell and every tolerance."""

from collections.abc import Sequence
from dataclasses import replace

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.phrases import counted
from mqsrun.replication import published
from mqsrun.replication.cells import Cell, Replication, accuracies, grouped
from mqsrun.report.document import Block, Entry, Number, Section, Table, number

_CONVENTIONS = (
    "The verdict and this section follow the paper's conventions, so their values differ a little "
    "from those in the other tables. The confusion matrices of all runs are added up and then "
    "scored. MQS is scored only on distinct holdout rows, and C4.5 only on the classes that it "
    "learned. C4.5 and EVO-Tree count height in levels of nodes. The size of an EVO-Tree is its "
    "number of leaves plus one."
)


def section(replication: Replication) -> Section:
    judged, unjudged = replication.judged, replication.unjudged
    tables: list[Block] = []
    if judged:
        both = _both_query_sets(judged, unjudged)
        tables = [_misses(judged), both, _every_cell(judged), _tolerances()]
    elif unjudged:
        caption = "The printed accuracy beside ours."
        tables = [_side_by_side(accuracies(unjudged), "accuracy", caption), _every_cell(unjudged)]
    return Section("Against the paper", [_CONVENTIONS, *tables] if tables else [])


def _misses(cells: Sequence[Cell]) -> Table:
    rows: list[list[Entry]] = [
        [cell.method, cell.dataset, cell.measure, *_both(cell), _tolerance(cell), cell.note]
        for cell in cells
        if not cell.reproduced
    ]
    header = ["method", "dataset", "measure", "printed", "ours", "tolerance", "cause"]
    return Table(
        "misses", f"The {counted(len(rows), 'cell')} outside the tolerance.", header, rows, keys=3
    )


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
    methods = list(grouped(cells, "method"))
    rows: list[list[Entry]] = []
    for dataset, of_dataset in grouped(cells, "dataset").items():
        for measure, of_measure in grouped(of_dataset, "measure").items():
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

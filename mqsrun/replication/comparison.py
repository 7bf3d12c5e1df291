"""The paper's tables beside ours: each cell of Tables 2 and 3, and the tests of Tables 4 and 5."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import pandas as pd

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.phrases import counted
from mqsrun.replication import published
from mqsrun.replication.cells import Cell, Replication, accuracies, cells_by, whose_sets
from mqsrun.replication.conventions import PRINTED_DIGITS, PaperTest, paper_tests
from mqsrun.report.document import Block, Entry, Number, Section, Table, number, p_number
from mqsrun.report.summary import Summary

_CONVENTIONS = (
    "The verdict and this section follow the paper's conventions, so their values differ from "
    "those in the other tables. The confusion matrices of all runs are added up and then "
    "scored, while the other tables average the runs' scores. Where a class is rare, as in zoo, "
    "this can change precision, recall and F1 by several hundredths. "
    "MQS is scored only on distinct holdout rows, and C4.5 only on the classes that it "
    "learned. C4.5 and EVO-Tree count height in levels of nodes. The size of an EVO-Tree is its "
    "number of leaves plus one."
)


def cells_section(replication: Replication) -> Section:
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
    caption = f"The {counted(len(rows), 'cell')} outside the tolerance.{whose_sets(cells)}"
    return Table("misses", caption, header, rows, keys=3)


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
    caption = f"Every printed cell beside ours.{whose_sets(cells)}"
    return replace(_side_by_side(cells, "ours", caption), detail=True)


def _side_by_side(cells: Sequence[Cell], subject: str, caption: str) -> Table:
    methods = list(cells_by(cells, "method"))
    rows: list[list[Entry]] = []
    for dataset, of_dataset in cells_by(cells, "dataset").items():
        for measure, of_measure in cells_by(of_dataset, "measure").items():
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


def our_tests(summary: Summary) -> list[PaperTest]:
    blocks = pd.concat(summary.means(measure) for measure in QUALITY)
    return paper_tests(blocks, summary.results.alpha)


@cache
def printed_tests() -> list[PaperTest]:
    """From the paper's Table 2, as printed."""
    table = published.tables_2_and_3()
    is_quality = table.index.isin([measure.name for measure in QUALITY], level="measure")
    return paper_tests(table[is_quality], published.ALPHA)


def findings(ours: Sequence[PaperTest]) -> Iterator[str]:
    if not ours:
        return
    pairs = [
        (printed, _figures(recomputed)[quantity].value)
        for table, recomputed in enumerate(printed_tests(), start=4)
        for quantity, printed in published.table_4_or_5(table).items()
    ]
    equal = sum(printed == round(value, PRINTED_DIGITS) for printed, value in pairs)
    yield (
        f"{equal} of the {len(pairs)} figures in the paper's Tables 4 and 5 follow from its "
        "printed Table 2."
    )


def tests_section(ours: Sequence[PaperTest], alpha: float) -> Section:
    explanation = (
        "The paper ranks the methods on four measures for each data set, and treats each ranking "
        "as an independent block. The four measures come from the same predictions, so its "
        "p-values are too small. Its critical difference also has no correction for the number of "
        "pairs. The section “Tests over the data sets” has neither fault."
    )
    blocks: list[Block] = []
    for index, recomputed in enumerate(printed_tests()):
        columns = {"printed": _printed(4 + index), "from printed Table 2": _figures(recomputed)}
        if index < len(ours):
            columns["ours"] = _figures(ours[index])
        quantities = dict.fromkeys(quantity for column in columns.values() for quantity in column)
        rows: list[list[Entry]] = [
            [quantity, *(column.get(quantity) for column in columns.values())]
            for quantity in quantities
        ]
        caption = (
            "Friedman's test again, without the method ranked last (the paper's Table 5)."
            if index
            else "Friedman's test and mean ranks by the paper's procedure (its Table 4). Our "
            f"critical difference is for α = {alpha:g}."
        )
        blocks.append(Table(f"paper-table-{4 + index}", caption, ["quantity", *columns], rows))
    return Section("The paper's tests", [explanation, _overview(ours), *blocks] if ours else [])


def _overview(ours: Sequence[PaperTest]) -> Table:
    quantities = ("chi-square", "p", "critical difference")
    rows: list[list[Entry]] = []
    for table, test in enumerate(ours, start=4):
        printed, figures = _printed(table), _figures(test)
        name = f"Table {table}: " + ("without the last" if table == 5 else "all methods")
        rows.append([name, *(each[key] for key in quantities for each in (printed, figures))])
    header = [
        f"{whose} {name}" for name in ("chi-square", "p", "CD") for whose in ("printed", "our")
    ]
    caption = "Friedman's test by the paper's procedure, with its critical difference (CD)."
    return Table("paper-tests", caption, ["test", *header], rows)


def _printed(table: int) -> dict[str, Number]:
    values = published.table_4_or_5(table)
    return {quantity: Number(value, f"{value:g}") for quantity, value in values.items()}


def _figures(test: PaperTest) -> dict[str, Number]:
    return {
        "blocks": number(test.blocks),
        "chi-square": number(test.chi_square, PRINTED_DIGITS),
        "degrees of freedom": number(len(test.mean_ranks) - 1),
        "p": p_number(test.p),
        "critical difference": number(test.critical_difference, PRINTED_DIGITS),
        **{
            f"rank of {method}": number(rank, PRINTED_DIGITS)
            for method, rank in test.mean_ranks.items()
        },
    }

"""What the paper adds to the report: the verdict, and its Tables 2 to 5 beside ours."""

from collections.abc import Iterator, Sequence
from functools import cache

import pandas as pd

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.phrases import counted
from mqsrun.replication import published, verdict
from mqsrun.replication.cells import Cell, cells_by, replicate, whose_sets
from mqsrun.replication.conventions import PRINTED_DIGITS, PaperTest, paper_tests
from mqsrun.report.contents import Additions
from mqsrun.report.document import Block, Entry, Number, Row, Section, Table, number
from mqsrun.report.formats import records_csv
from mqsrun.report.sections.ranking import p_number
from mqsrun.report.summary import Summary


def additions(summary: Summary) -> Additions:
    judged, unjudged = replicate(summary)
    alpha = summary.results.alpha
    tests = paper_tests(pd.concat(map(summary.means, QUALITY)), alpha)
    cells = records_csv(Cell._fields[:-1], map(Cell._asdict, judged))
    return Additions(
        opening=[verdict.section(summary, judged, unjudged)],
        sections=[
            Section(
                "Against the paper", list(_cells(judged, unjudged)) if judged + unjudged else []
            ),
            Section("The paper's tests", list(_tests(tests, alpha)) if tests else []),
        ],
        findings=[_recomputed()] if tests else [],
        titles={"quality": "Our Table 2.", "cost": "Our Table 3."},
        leading=("Quality", "Time and size"),
        printed=("quality", "cost", "measures-friedman", "paper-tests"),
        files={"replication.csv": cells} if judged else {},
    )


def _cells(judged: list[Cell], unjudged: list[Cell]) -> Iterator[Block]:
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


@cache
def printed_tests() -> list[PaperTest]:
    """From the paper's Table 2, as printed."""
    table = published.tables_2_and_3().drop(index=["size", "height"], level="measure")
    return paper_tests(table, published.ALPHA)


def _recomputed() -> str:
    agree = [
        printed == round(_figures(test)[quantity].value, PRINTED_DIGITS)
        for table, test in enumerate(printed_tests(), start=4)
        for quantity, printed in published.table_4_or_5(table).items()
    ]
    share = f"{sum(agree)} of the {len(agree)} figures"
    return f"{share} in the paper's Tables 4 and 5 follow from its printed Table 2."


def _tests(ours: Sequence[PaperTest], alpha: float) -> Iterator[Block]:
    yield (
        "The paper ranks the methods on four measures for each data set, and treats each ranking "
        "as an independent block. The four measures come from the same predictions, so its "
        "p-values are too small. Its critical difference also has no correction for the number of "
        "pairs. The section “Tests over the data sets” has neither fault."
    )
    names = {"chi-square": "chi-square", "p": "p", "critical difference": "CD"}
    rows: list[Row] = []
    for table, methods, test in zip(
        (4, 5), ("all methods", "without the last"), ours, strict=False
    ):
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

"""Tables 4 and 5: the paper's own testing procedure, on its scores and on ours."""

from collections.abc import Iterator, Sequence
from functools import cache

import pandas as pd

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.replication import published
from mqsrun.replication.conventions import PaperTest, paper_tests
from mqsrun.report.document import Block, Entry, Number, Section, Table, number, p_number
from mqsrun.report.summary import Summary

_DIGITS = 4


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
    equal = sum(printed == round(value, _DIGITS) for printed, value in pairs)
    yield (
        f"{equal} of the {len(pairs)} figures in the paper's Tables 4 and 5 follow from its "
        "printed Table 2."
    )


def section(ours: Sequence[PaperTest], alpha: float) -> Section:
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
        "chi-square": number(test.chi_square, _DIGITS),
        "degrees of freedom": number(len(test.mean_ranks) - 1),
        "p": p_number(test.p),
        "critical difference": number(test.critical_difference, _DIGITS),
        **{f"rank of {method}": number(rank, _DIGITS) for method, rank in test.mean_ranks.items()},
    }

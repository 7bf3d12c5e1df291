"""Tables 4 and 5: the paper's own testing procedure, on its scores and on ours."""

from collections.abc import Iterator, Sequence

import pandas as pd

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.phrases import listed
from mqsrun.replication import published
from mqsrun.replication.conventions import PaperTest, paper_tests
from mqsrun.report.document import Block, Entry, Number, Section, Table, number, p_number
from mqsrun.report.summary import Summary
from mqsrun.report.wording import p_clause

_DIGITS = 4


def our_tests(summary: Summary) -> list[PaperTest]:
    blocks = pd.concat(summary.means(measure) for measure in QUALITY)
    return paper_tests(blocks, summary.results.alpha)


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
        f"printed Table 2. On our scores its procedure, which overstates significance, "
        + _outcome(ours[0])
    )


def section(ours: Sequence[PaperTest], alpha: float) -> Section:
    blocks: list[Block] = [
        "The paper ranks the methods on each measure of each data set, and treats these blocks as "
        "independent. They are not, as four measures come from one run, so its p-values are too "
        "small; and its critical difference makes no allowance for the number of pairs. The "
        "section before this one has neither fault."
    ]
    for place, recomputed in enumerate(printed_tests()):
        columns = {
            "printed": {
                quantity: Number(value, f"{value:g}")
                for quantity, value in published.table_4_or_5(4 + place).items()
            },
            "from printed Table 2": _figures(recomputed),
        }
        if place < len(ours):
            columns["ours"] = _figures(ours[place])
        quantities = dict.fromkeys(quantity for column in columns.values() for quantity in column)
        rows: list[list[Entry]] = [
            [quantity, *(column.get(quantity) for column in columns.values())]
            for quantity in quantities
        ]
        caption = (
            "Friedman's test again, without the method ranked last (the paper's Table 5)."
            if place
            else "Friedman's test and mean ranks by the paper's procedure (its Table 4). Our "
            f"critical difference is for α = {alpha:g}."
        )
        blocks.append(Table(f"paper-table-{4 + place}", caption, ["quantity", *columns], rows))
    return Section("The paper's tests", blocks if ours else [])


def _outcome(test: PaperTest) -> str:
    ahead = test.beating(test.last)
    behind = "none" if not ahead else listed(ahead)
    if len(ahead) == len(test.mean_ranks) - 1:
        behind = "all the others"
    return f"gives {p_clause(test.p)} and ranks {test.last} last, critically behind {behind}."


def _figures(test: PaperTest) -> dict[str, Number]:
    return {
        "blocks": number(test.blocks),
        "chi-square": number(test.chi_square, _DIGITS),
        "degrees of freedom": number(len(test.mean_ranks) - 1),
        "p": p_number(test.p),
        "critical difference": number(test.critical_difference, _DIGITS),
        **{f"rank of {method}": number(rank, _DIGITS) for method, rank in test.mean_ranks.items()},
    }

"""Which attributes the models rely on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mqsrun.report.document import Entry, Section, Table, mean_of
from mqsrun.report.summary import Summary
from mqsrun.study.results import Run

_MAX_ATTRIBUTES = 10
_MAX_ROWS_SHOWN = 30
_DIGITS = 3


def section(summary: Summary) -> Section:
    runs: dict[str, dict[str, list[Run]]] = {}
    for dataset, method, own in summary.complete():
        if any(run.importances for run in own):
            runs.setdefault(dataset, {})[method] = own
    methods = [m for m in summary.methods if any(m in by_method for by_method in runs.values())]
    rows: list[list[Entry]] = [
        [dataset, attribute, *(_mean(by_method.get(m, []), attribute) for m in methods)]
        for dataset, by_method in runs.items()
        for attribute in _leading([run for own in by_method.values() for run in own])
    ]
    caption = (
        f"The most important attributes, up to {_MAX_ATTRIBUTES} for each data set: each one's "
        "share of a tree's decrease in impurity, or the importance that another estimator reports."
    )
    header, is_long = ["dataset", "attribute", *methods], len(rows) > _MAX_ROWS_SHOWN
    return Section("Attributes", [Table("importances", caption, header, rows, 2, detail=is_long)])


def _leading(runs: Sequence[Run]) -> list[str]:
    totals: Counter[str] = Counter()
    for run in runs:
        totals.update(run.importances)
    return [attribute for attribute, total in totals.most_common(_MAX_ATTRIBUTES) if total > 0]


def _mean(runs: Sequence[Run], attribute: str) -> Entry:
    return mean_of(np.array([run.importances.get(attribute, 0.0) for run in runs]), _DIGITS)

"""Our runs beside the cells of the paper's Tables 2 and 3."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mqsrun.phrases import grouped
from mqsrun.replication import published
from mqsrun.replication.conventions import PRINTED_FROM_ONE_RUN, as_in_paper
from mqsrun.report.formats.spreadsheet import records_csv
from mqsrun.report.summary import Summary
from mqsrun.study.results import Run

_COLUMNS = ("dataset", "method", "measure", "published", "ours", "tolerance", "reproduced", "note")
_DIGITS = 6  # as written to replication.csv, so that the verdict can be checked from that file
_NOISE = 1e-9  # of floating point, which must not push a cell over its tolerance
_ROUNDING = 0.00005  # of a printed score


@dataclass(frozen=True)
class Cell:
    dataset: str
    method: str  # the paper's column
    measure: str
    published: float
    ours: float
    tolerance: float
    runs: Sequence[Run]

    @property
    def reproduced(self) -> bool:
        return self._is_near(self.published)

    @cached_property
    def note(self) -> str:
        """Why the cell misses, as far as that is known. It never changes the verdict."""
        if self.reproduced:
            return ""
        return self._known_cause() or self._chance() or "the cause is not known"

    def _known_cause(self) -> str | None:
        for cause in published.causes():
            if (
                self.method == cause.method
                and self.dataset in cause.datasets
                and self.measure in cause.measures
                and (cause.correct is None or self._is_near(cause.correct))
            ):
                return cause.cause
        return None

    def _chance(self) -> str | None:
        """Whether our own runs vary enough to account for the gap."""
        singles = np.array([as_in_paper(self.method, [run])[self.measure] for run in self.runs])
        if not np.ptp(singles):
            return None
        if self.method in PRINTED_FROM_ONE_RUN:
            if singles.min() - _ROUNDING <= self.published <= singles.max() + _ROUNDING:
                return "the paper prints one unseeded run, which lies within the range of ours"
            return None
        error = singles.std(ddof=1) * (1 / len(singles) + 1 / published.REPETITIONS) ** 0.5
        if abs(self.ours - self.published) < 2 * error:
            return "the gap is under two standard errors of the runs, so it may be chance"
        return None

    def _is_near(self, value: float) -> bool:
        return abs(self.ours - value) <= self.tolerance + _NOISE


@dataclass(frozen=True)
class Replication:
    """`judged` is empty unless the study ran on the published split."""

    judged: tuple[Cell, ...]  # MQS with the authors' query sets, and the paper's other methods
    unjudged: tuple[Cell, ...]  # MQS with the solver's own sets; on other splits, every method


def replicate(summary: Summary) -> Replication:
    results, printed = summary.results, published.tables_2_and_3()
    judged: dict[str, list[Cell]] = {}
    unjudged: list[Cell] = []
    for method in results.methods:
        is_papers = method.learner in printed.columns and method.name == method.learner
        if not (is_papers or method.given_queries):
            continue
        cells = list(_cells(summary, method.name, method.learner))
        if results.draw == "published" and (method.given_queries or method.learner != "mqs"):
            judged.setdefault(method.learner, cells)
        elif is_papers:
            unjudged += cells
    in_order = [cell for method in printed.columns for cell in judged.get(method, [])]
    return Replication(tuple(in_order), tuple(unjudged))


def accuracies(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.measure == "accuracy"]


def cells_by(cells: Iterable[Cell], attribute: str) -> dict[str, list[Cell]]:
    return grouped((getattr(cell, attribute), cell) for cell in cells)


def whose_sets(cells: Iterable[Cell]) -> str:
    """The end of a caption, if the paper's column `mqs` is filled by a method of another name."""
    for cell in cells:
        if cell.method == "mqs" and (name := cell.runs[0].method) != "mqs":
            return (
                f" Here mqs is the paper's column, and our values are those of {name}, which has "
                "the authors' query sets."
            )
    return ""


def replication_csv(cells: Sequence[Cell]) -> str:
    return records_csv(_COLUMNS, ({key: getattr(cell, key) for key in _COLUMNS} for cell in cells))


def _cells(summary: Summary, method: str, learner: str) -> Iterator[Cell]:
    column = published.tables_2_and_3()[learner].to_dict()
    rules = [rule for rule in published.tolerances() if rule.method == learner]
    for dataset in summary.results.datasets:
        runs = summary.runs(dataset.name, method)
        if not (runs and dataset.catalogued and (dataset.name, "accuracy") in column):
            continue
        ours = as_in_paper(learner, runs)
        for rule in rules:
            for measure in rule.measures:
                printed, value = column[dataset.name, measure], round(ours[measure], _DIGITS)
                tolerance = rule.around(printed)
                yield Cell(dataset.name, learner, measure, printed, value, tolerance, runs)

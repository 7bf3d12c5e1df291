"""Our runs, scored and counted in the paper's way, beside the cells of its Tables 2 and 3."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from statistics import fmean
from typing import NamedTuple

import numpy as np

from mqsrun.evaluation.metrics import Confusion, quality
from mqsrun.phrases import grouped
from mqsrun.replication import published
from mqsrun.report.summary import Summary
from mqsrun.study.results import Run

_PRINTED_FROM_ONE_RUN = ("c45", "cart")  # the paper takes both to be deterministic
_DIGITS = 6  # as written to replication.csv, so that the verdict can be checked from that file
_NOISE = 1e-9  # of floating point, which must not push a cell over its tolerance
_ROUNDING = 0.00005  # of a printed score


class Cell(NamedTuple):
    """All but the last field are the columns of replication.csv."""

    dataset: str
    method: str  # the paper's column
    measure: str
    published: float
    ours: float
    tolerance: float
    reproduced: bool = True
    note: str = ""  # why it misses, as far as that is known; it never changes the verdict
    source: str = ""  # our method


def replicate(summary: Summary) -> tuple[list[Cell], list[Cell]]:
    """The cells that get a verdict, and those that get none.

    A verdict needs the published split, and for MQS the authors' query sets.
    """
    results, columns = summary.results, published.tables_2_and_3().columns
    judged: dict[str, list[Cell]] = {}
    unjudged: list[Cell] = []
    for method in results.methods:
        is_papers = method.learner in columns and method.name == method.learner
        is_as_printed = method.given_queries or (is_papers and method.name != "mqs")
        if is_as_printed and results.draw == "published":
            judged.setdefault(method.learner, list(_cells(summary, method.name, method.learner)))
        elif is_papers:
            unjudged += _cells(summary, method.name, method.learner)
    return [cell for column in columns for cell in judged.get(column, [])], unjudged


def cells_by(cells: Iterable[Cell], field: str) -> dict[str, list[Cell]]:
    return grouped((getattr(cell, field), cell) for cell in cells)


def whose_sets(cells: Iterable[Cell]) -> str:
    """The end of a caption, if the paper's column `mqs` is filled by a method of another name."""
    name = next((cell.source for cell in cells if cell.source != cell.method), "")
    return name and (
        f" Here mqs is the paper's column, and our values are those of {name}, which has the "
        "authors' query sets."
    )


def is_near(ours: float, printed: float, tolerance: float) -> bool:
    return abs(ours - printed) <= tolerance + _NOISE


def _cells(summary: Summary, method: str, learner: str) -> Iterator[Cell]:
    printed = published.tables_2_and_3()[learner].to_dict()
    rules = [rule for rule in published.tolerances() if rule.method == learner]
    for name, dataset in summary.datasets.items():
        runs = summary.runs(name, method)
        if not (runs and dataset.catalogued and (name, "accuracy") in printed):
            continue
        ours = as_in_paper(learner, runs)
        for rule in rules:
            for measure in rule.measures:
                theirs, own = printed[name, measure], round(ours[measure], _DIGITS)
                cell = Cell(name, learner, measure, theirs, own, rule.around(theirs), source=method)
                if not is_near(own, theirs, cell.tolerance):
                    cell = cell._replace(reproduced=False, note=cause_of_miss(cell, runs))
                yield cell


def as_in_paper(learner: str, runs: Sequence[Run]) -> dict[str, float]:
    """One method's cells of Tables 2 and 3 on one data set. The runs are scored as one."""
    confusion: Confusion = Counter(chain.from_iterable(_scored_rows(learner, run) for run in runs))
    learned = frozenset().union(*(run.holdout.learned_classes for run in runs))
    shapes = [_shape(learner, run) for run in runs]
    return {
        **quality(confusion, learned if learner == "c45" else None),
        "size": fmean(size for size, _ in shapes),
        "height": fmean(height for _, height in shapes),
    }


def _shape(learner: str, run: Run) -> tuple[int, int]:
    """Size and height. C4.5 and EVO-Tree count levels, and EVO-Tree's size is its leaves + 1."""
    assert run.nodes and run.leaves and run.height is not None, "the paper's methods have trees"
    size = run.leaves + 1 if learner == "evo-tree" and run.height else run.nodes
    return size, run.height + (learner in ("c45", "evo-tree"))


def _scored_rows(learner: str, run: Run) -> Iterator[tuple[str, str]]:
    """MQS counts equal holdout rows once, and C4.5 skips those of a class it never learned."""
    holdout = run.holdout
    rows = zip(holdout.truth, run.predictions, strict=True)
    if learner == "mqs":
        return compress(rows, holdout.first_of_its_kind)
    if learner == "c45":
        return (row for row in rows if row[0] in holdout.learned_classes)
    return rows


def cause_of_miss(cell: Cell, runs: Sequence[Run]) -> str:
    """One that is known, or else chance if our own runs vary enough to account for the gap."""
    for known in published.causes():
        is_about = cell.dataset in known.datasets and cell.measure in known.measures
        fits = known.correct is None or is_near(cell.ours, known.correct, cell.tolerance)
        if cell.method == known.method and is_about and fits:
            return known.cause
    singles = np.array([as_in_paper(cell.method, [run])[cell.measure] for run in runs])
    if np.ptp(singles) and cell.method in _PRINTED_FROM_ONE_RUN:
        if singles.min() - _ROUNDING <= cell.published <= singles.max() + _ROUNDING:
            return "the paper prints one unseeded run, which lies within the range of ours"
    elif np.ptp(singles):
        error = singles.std(ddof=1) * (1 / len(singles) + 1 / published.REPETITIONS) ** 0.5
        if abs(cell.ours - cell.published) < 2 * error:
            return "the gap is under two standard errors of the runs, so it may be chance"
    return "the cause is not known"

"""runs.csv and replication.csv, whose columns other programs rely on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.files import csv_text
from mqsrun.report.formats.spreadsheet import csv_field
from mqsrun.report.replication import Cell
from mqsrun.report.summary import Summary

RUN_COLUMNS = (
    *("dataset", "method", "seed", *(measure.name for measure in QUALITY)),
    *("nodes", "height", "holdout_rows", "seconds"),
    *("queries", "optimal", "solver_seconds", "tune_errors"),
)
REPLICATION_COLUMNS = (
    *("dataset", "method", "measure"),
    *("published", "ours", "tolerance", "reproduced", "note"),
)


def runs_csv(summary: Summary) -> str:
    """Every finished run, whether or not the other seeds finished."""
    return _csv(RUN_COLUMNS, _runs(summary))


def replication_csv(cells: Iterable[Cell]) -> str:
    records = ({column: getattr(cell, column) for column in REPLICATION_COLUMNS} for cell in cells)
    return _csv(REPLICATION_COLUMNS, records)


def _runs(summary: Summary) -> Iterator[dict[str, Any]]:
    for pair, runs in summary.finished.items():
        for run, scores in zip(runs, summary.scores[pair], strict=True):
            queries, solving = run.details.get("queries"), run.details.get("solver_seconds")
            yield {
                **run.details,
                **vars(run),
                **scores,
                "holdout_rows": len(run.predictions),
                "seconds": round(run.seconds, 6),
                "queries": None if queries is None else len(queries),
                "solver_seconds": solving and round(solving, 6),
            }


def _csv(columns: Sequence[str], records: Iterable[dict[str, Any]]) -> str:
    rows = ([csv_field(record.get(column)) for column in columns] for record in records)
    return csv_text([columns, *rows])

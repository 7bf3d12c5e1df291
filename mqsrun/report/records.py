"""runs.csv, whose columns other programs rely on."""

from collections.abc import Callable, Mapping

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.report.formats.spreadsheet import Field, records_csv
from mqsrun.report.summary import Summary
from mqsrun.study.results import Run

_COLUMNS = (
    *("dataset", "method", "seed", *(metric.name for metric in QUALITY)),
    *("nodes", "height", "holdout_rows", "seconds"),
)


def runs_csv(summary: Summary, added: Mapping[str, Callable[[Run], Field]]) -> str:
    """Every finished run, whether or not the other seeds finished."""
    records = (
        vars(run)
        | scores
        | {"holdout_rows": len(run.predictions), "seconds": round(run.seconds, 6)}
        | {column: value(run) for column, value in added.items()}
        for pair, runs in summary.finished.items()
        for run, scores in zip(runs, summary.scores[pair], strict=True)
    )
    return records_csv([*_COLUMNS, *added], records)

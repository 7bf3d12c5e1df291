"""The runs that failed or timed out."""

from collections import Counter

from mqsrun.report.document import Entry, Section, Table, number
from mqsrun.report.summary import Summary


def section(summary: Summary) -> Section:
    return Section("Unfinished runs", [_finished(summary), _failures(summary), _timeouts(summary)])


def _finished(summary: Summary) -> Table:
    pairs = dict.fromkeys((timeout.dataset, timeout.method) for timeout in summary.results.timeouts)
    rows = [[*pair, summary.progress(*pair)] for pair in pairs]
    caption = "The runs that finished in time, wherever a method timed out. It ranks last there."
    return Table("finished", caption, ["dataset", "method", "finished"], rows, keys=2)


def _failures(summary: Summary) -> Table:
    runs = Counter((each.dataset, each.method, each.message) for each in summary.results.failures)
    rows: list[list[Entry]] = [
        [dataset, method, number(n), message] for (dataset, method, message), n in runs.items()
    ]
    caption = (
        "The failures. The column “seeds” gives the number of runs that had each one, and "
        "failures.txt has the tracebacks."
    )
    return Table("failures", caption, ["dataset", "method", "seeds", "message"], rows, keys=2)


def _timeouts(summary: Summary) -> Table:
    rows: list[list[Entry]] = [
        [timeout.dataset, timeout.method, number(timeout.seed), number(timeout.fold)]
        for timeout in summary.results.timeouts
    ]
    header = ["dataset", "method", "seed", "fold"]
    return Table("timeouts", "Each run that timed out.", header, rows, keys=2, detail=True)

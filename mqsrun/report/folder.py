"""A study's folder, which may hold an earlier report, and anything else."""

from pathlib import Path

from mqsrun.files import Ledger

_USUAL_FILES = ("report.md", "report.html", "runs.csv", "protocol.tex")
_USUAL_TABLES = ("results", "overview", "accuracy", "quality", "cost", "datasets", "methods")


def check_study_folder(folder: Path) -> None:
    """Stop before the runs if their report would replace a file of the user's.

    The names of the rarer tables depend on the results. The ledger guards those when it writes.
    """
    ledger = Ledger(folder, "report")
    earlier = (name for name, _ in ledger.entries if "/" in name)
    tables = (f"tables/{name}.{ending}" for name in _USUAL_TABLES for ending in ("csv", "tex"))
    ledger.check({*_USUAL_FILES, *tables, *earlier})

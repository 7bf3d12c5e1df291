"""A study's folder: whether a report may go there, and what a caller gets once it has."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from mqsrun.errors import InputError
from mqsrun.files import Ledger
from mqsrun.study.results import Run

_USUAL_FILES = ("report.md", "report.html", "runs.csv", "protocol.tex")
_USUAL_TABLES = ("results", "overview", "accuracy", "quality", "cost", "datasets", "methods")


@dataclass(frozen=True)
class Study:
    """A study whose reports are in `folder`."""

    folder: Path
    summary: str = field(repr=False)  # what the command prints
    failures: tuple[Run, ...]
    timeouts: tuple[Run, ...] = ()

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run, as in runs.csv."""
        if not (self.folder / "runs.csv").is_file():
            raise InputError(f"{self.folder}: there is no runs.csv; a dry run writes none")
        names = {"dataset": str, "method": str}
        return pd.read_csv(self.folder / "runs.csv", converters=names)


def check_study_folder(folder: Path) -> None:
    """Stop before the runs if their report would replace a file of the user's.

    The names of the rarer tables depend on the results. The ledger guards those when it writes.
    """
    ledger = Ledger(folder, "report")
    earlier = (name for name, _ in ledger.entries if "/" in name)
    tables = (f"tables/{name}.{ending}" for name in _USUAL_TABLES for ending in ("csv", "tex"))
    ledger.check({*_USUAL_FILES, *tables, *earlier})

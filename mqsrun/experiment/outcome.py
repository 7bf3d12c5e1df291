"""What a caller gets back from a study."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from mqsrun.errors import InputError
from mqsrun.study.results import Run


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

"""Write results/reference/ afresh. Each study runs strictly, from an empty store.

Name some studies as arguments to write only those.
"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from mqsrun import run_study
from mqsrun.replication.claims import claims_table

REFERENCE = Path(__file__).parents[1] / "results" / "reference"
STUDIES = ("paper", "claims", "resampled", "informative", "luck", "minimality", "pruning")
KEPT = (
    "report.md",
    "replication.csv",
    "figures/*.png",
    "tables/verdict.csv",
    "tables/strictness.csv",
    "tables/results.csv",
    "tables/accuracy.csv",
    "tables/quality.csv",
    "tables/cost.csv",
    "tables/measures-*.csv",
    "tables/query-set*.csv",
)


def main(studies: Sequence[str]) -> None:
    with TemporaryDirectory() as scratch:
        for name in studies:
            print(f"Running {name}")
            if failures := run_study(name, Path(scratch, name), strict=True).failures:
                raise SystemExit(f"{name}: {failures[0]}")
        for name in studies:
            keep(Path(scratch, name), REFERENCE / name)


def keep(study: Path, reference: Path) -> None:
    """Copy the report, and add the tables that the manual shows."""
    shutil.rmtree(reference, ignore_errors=True)
    for file in (file for pattern in KEPT for file in study.glob(pattern)):
        copy = reference / file.relative_to(study)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    runs = pd.read_csv(study / "runs.csv")
    if study.name == "claims":
        claims_table(runs).to_csv(reference / "claims.csv", index=False)
    if "mqs-informative" in set(runs["method"]):
        choice_table(runs).to_csv(reference / "choice.csv", float_format="%.6g")


def choice_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The means with the solver's minimum set and with the informative one."""
    sets = runs["method"].map({"mqs": "minimum", "mqs-informative": "informative"})
    runs = runs.assign(seconds=runs["seconds"] + runs["solver_seconds"])
    means = runs.groupby(["dataset", sets])[["accuracy", "queries", "nodes", "seconds"]].mean()
    table = means.unstack()
    table.columns = table.columns.map(" ".join)
    table.loc["mean"] = table.mean()
    return table


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(STUDIES):
        raise SystemExit(f"{min(unknown)} is none of {', '.join(STUDIES)}")
    main(sys.argv[1:] or STUDIES)

"""Write results/reference/ afresh. Each study runs strictly, from an empty store.

Name some studies as arguments to write only those.
"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mqsrun import run_study

REFERENCE = Path(__file__).parents[1] / "results" / "reference"
STUDIES = ("paper", "resampled", "luck", "minimality", "pruning")
KEPT = (
    "report.md",
    "replication.csv",
    "figures/*.png",
    "tables/verdict.csv",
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
            shutil.rmtree(REFERENCE / name, ignore_errors=True)
        for pattern in KEPT:
            for file in Path(scratch).glob(f"*/{pattern}"):
                copy = REFERENCE / file.relative_to(scratch)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(STUDIES):
        raise SystemExit(f"{min(unknown)} is none of {', '.join(STUDIES)}")
    main(sys.argv[1:] or STUDIES)

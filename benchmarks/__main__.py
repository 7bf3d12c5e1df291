"""Take the figures of docs/performance.md in one run. Leave the machine alone meanwhile.

`python -m benchmarks proofs fits` takes only those groups.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from benchmarks import commands, proofs, stage_two

GROUPS = {
    "stage-two": lambda _: stage_two.figures(),
    "proofs": lambda _: proofs.figures(),
    "studies": commands.studies,
    "fits": commands.fits,
}


def main(names: list[str]) -> None:
    if set(names) - set(GROUPS):
        sys.exit(f"choose from {', '.join(GROUPS)}")
    figures = []
    with TemporaryDirectory() as folder:
        for name in names or GROUPS:
            print(f"Measuring {name}", file=sys.stderr)
            figures += GROUPS[name](Path(folder))
    print(tabulate(figures, ["Work", "Measured", "Target"], "github", disable_numparse=True))


if __name__ == "__main__":
    main(sys.argv[1:])

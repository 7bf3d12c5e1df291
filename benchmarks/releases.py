"""Two checks that no speed is lost. Each names the release that was fastest at its work."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.fits import rule, write_categories
from benchmarks.measure import Figure, Program, Usage, compared
from benchmarks.studies import paper

FOR_READING, FOR_THE_STUDY = "89f8ba3", "7dda68c"

_READ = """
import sys, time
from mqsrun import load_dataset
start = time.process_time()
load_dataset(sys.argv[1])
print(time.process_time() - start)
"""


def figures(program: Program, pythons: dict[str, Path]) -> Iterator[Figure]:
    def release(commit: str) -> Program:
        (program.folder / commit).mkdir()
        return Program(str(pythons[commit].absolute()), program.folder / commit)

    studies = map(_study, [program, release(FOR_THE_STUDY)])
    yield compared(f"The paper's study, beside {FOR_THE_STUDY}", *studies)
    table = write_categories(program.folder / "table.csv", 1_000_000, 20, rule)
    readings = (_read(each, table) for each in [program, release(FOR_READING)])
    yield compared(f"Reading 1,000,000 × 20, beside {FOR_READING}", *readings)


def _study(program: Program) -> Usage:
    paper(program, "compiles", "--datasets", "zoo,bcw", "--seeds", "1")
    return paper(program, "timed")


def _read(program: Program, table: Path) -> Usage:
    """The processor time of `load_dataset` alone."""
    usage = program.run("-c", _READ, table)
    return usage._replace(seconds=float(usage.output))

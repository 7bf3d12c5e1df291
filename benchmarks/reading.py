"""Reading wide, tall and oversized tables: `python -m benchmarks.reading [WORD]`.

A time is the processor time of `load_dataset` and `describe` in a new process, after its imports.
It stands beside that of `pandas.read_csv`, which checks nothing, on the same file. A WORD chooses
the tables that have it in their description.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tabulate import tabulate

from benchmarks.measure import Figure

_OURS = """
import sys, time, warnings
from mqsrun import ReadOptions, load_dataset
warnings.simplefilter("ignore")
start = time.process_time()
try:
    options = ReadOptions(transpose=sys.argv[3] == "True")
    load_dataset(sys.argv[1], options, coding=sys.argv[2]).describe()
except ValueError as error:
    assert "too large" in str(error), error
    print("refused in", end=" ")
print(time.process_time() - start)
"""
_PANDAS = """
import sys, time, pandas
start = time.process_time()
pandas.read_csv(sys.argv[1], low_memory=False)
print(time.process_time() - start)
"""

Draw = Callable[[np.random.Generator, int], list[str]]


def _among(*texts: str) -> Draw:
    return lambda rng, count: np.array(texts, object)[rng.integers(len(texts), size=count)].tolist()


def _decimals(rng: np.random.Generator, count: int) -> list[str]:
    return [f"{value:.6f}" for value in rng.random(count).tolist()]


CELLS: dict[str, Draw] = {
    "decimals": _decimals,
    "categories": _among(*"ACGT"),
    "markers": _among(*"012"),
}
# Rows, columns, cells, and whether the file is transposed.
TABLES = [
    (200, 5_000, "decimals", False),
    (200, 5_000, "categories", False),
    (200, 5_000, "decimals", True),
    (200, 50_000, "categories", False),
    (20, 199_999, "decimals", False),
    (2_000, 50_000, "markers", False),
    (2_000, 50_000, "markers", True),
    (1_000_000, 20, "categories", False),
    (1_000_000, 20, "decimals", False),
    (20, 250_000, "categories", False),
    (6_000_000, 2, "categories", False),
]
_MAX_CELLS_FOR_PANDAS = 20_000_000


def figures(folder: Path, word: str = "") -> Iterator[Figure]:
    for rows, columns, cells, transpose in TABLES:
        work = f"Reading {rows:,} × {columns:,} {cells}{', transposed' * transpose}"
        if word not in work:
            continue
        path = _write(folder / "table.csv", rows, columns, CELLS[cells], transpose)
        coding = "states" if cells == "markers" else "natural"
        outcome, seconds, megabytes = _run(_OURS, path, coding, transpose)
        measured = f"{outcome} {seconds:.1f} s, {megabytes:.0f} MB".strip()
        if outcome or rows * columns > _MAX_CELLS_FOR_PANDAS:
            yield Figure(work, measured)
        else:
            rival = _run(_PANDAS, path)[1]
            yield Figure(work, measured, f"{rival:.2g} s", f"{seconds / rival:.1f}")


def _write(path: Path, rows: int, columns: int, draw: Draw, transpose: bool) -> Path:
    rng = np.random.default_rng(0)
    names, classes = [f"x{column}" for column in range(columns)], _among("yes", "no")(rng, rows)
    with path.open("w") as file:
        if transpose:
            file.writelines(f"{name},{','.join(draw(rng, rows))}\n" for name in names)
            file.write(f"class,{','.join(classes)}\n")
        else:
            file.write(f"{','.join(names)},class\n")
            file.writelines(f"{','.join(draw(rng, columns))},{label}\n" for label in classes)
    return path


def _run(program: str, *arguments: object) -> tuple[str, float, float]:
    """The words that the program prints, the seconds after them, and its peak memory in MB."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    watched = [sys.executable, "-m", "benchmarks.measure", *command]
    done = subprocess.run(watched, capture_output=True, text=True, check=True)
    words, _, seconds = done.stdout.rpartition(" ")
    return words, float(seconds), float(done.stderr.split()[-1])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        found = list(figures(Path(folder), *sys.argv[1:2]))
    print(tabulate(found, ["Work", "mqsrun", "pandas", "Ratio"], "github", disable_numparse=True))

"""Reading wide, tall and oversized tables, beside `pandas.read_csv`, which checks nothing.

A time is the processor time of `load_dataset` and `describe` in a new process, after its imports.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Figure, Program, Usage, compared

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
    print("refused")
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


def figures(program: Program) -> Iterator[Figure]:
    for rows, columns, cells, transpose in TABLES:
        work = f"{rows:,} × {columns:,} {cells}{', transposed' * transpose}"
        path = _write(program.folder / "table.csv", rows, columns, CELLS[cells], transpose)
        ours = _run(program, _OURS, path, "states" if cells == "markers" else "natural", transpose)
        if "refused" in ours.note or rows * columns > _MAX_CELLS_FOR_PANDAS:
            yield Figure(work, str(ours))
        else:
            yield compared(work, ours, _run(program, _PANDAS, path))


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


def _run(program: Program, script: str, *arguments: object) -> Usage:
    """The script prints any remark, and then its seconds."""
    usage = program.run("-c", script, *arguments)
    *remark, seconds = usage.output.decode().split()
    return usage._replace(seconds=float(seconds)).noting(*remark)

"""`mqsrun panel` on real and generated marker tables.

The real tables are in the folder that MQSRUN_PANELS names; docs/panel.md lists their sources. Each
command has the default budget, and is timed from the start of Python, after a warm-up.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.measure import Figure, Program, Usage

APPLE = "apple.csv --transpose --missing=-1"
# With the size that the greedy program minimalmarkers gives, where that is known.
REAL_TABLES = {
    APPLE: 21,
    f"{APPLE} --redundancy=2": None,
    "maize.hmp.txt.gz": 12,
    "wheat.csv.gz": 29,
    "barley.vcf.gz": None,
    "soy.vcf.gz": None,
    "ants.csv --either=/": None,
}
N_MARKERS = 50_000


def real(program: Program) -> Iterator[Figure]:
    _compile(program)
    for work, greedy in REAL_TABLES.items():
        file, *options = work.split()
        usage = _panel(program, Path(os.environ["MQSRUN_PANELS"], file), *options)
        yield Figure(f"`{work}`", str(usage), f"size {greedy}" if greedy else "")


def generated(program: Program) -> Iterator[Figure]:
    _compile(program)
    table = program.folder / "markers.csv"
    for n_samples in 200, 2_000:
        calls = write_markers(table, n_samples, N_MARKERS)
        usage = _panel(program, table)
        panel = [int(name.removesuffix("m")) for name in json.loads(usage.output)["columns"]]
        separated = np.any([_separated(calls[:, marker]) for marker in panel], axis=0)
        if separated.sum() != n_samples * (n_samples - 1):
            raise RuntimeError(f"The panel for {n_samples} samples leaves a pair together")
        yield Figure(f"{n_samples:,} × {N_MARKERS:,}", str(usage), f"size {greedy_size(calls)}")


def write_markers(path: Path, n_samples: int, n_markers: int) -> np.ndarray:
    """Genotypes 0, 1 and 2 of independent markers, with 2% missing. Returns them, missing as 3."""
    rng = np.random.default_rng(0)
    frequencies = rng.uniform(0.05, 0.5, n_markers)
    calls = np.empty((n_samples, n_markers), dtype=np.uint8)
    line = np.full(2 * n_markers, ord(","), dtype=np.uint8)
    with path.open("wb") as file:
        file.write(",".join([*map(str, range(n_markers)), "sample\n"]).replace(",", "m,").encode())
        for sample, row in enumerate(calls):
            row[:] = np.where(rng.random(n_markers) < 0.02, 3, rng.binomial(2, frequencies))
            line[::2] = np.frombuffer(b"012?", dtype=np.uint8)[row]
            file.write(line.tobytes() + f"s{sample}\n".encode())
    return calls


def greedy_size(calls: np.ndarray) -> int:
    """The textbook greedy panel: each time the marker that separates most of the pairs left."""
    left, size = ~np.eye(len(calls), dtype=bool), 0
    while left.any():
        weights = left.astype(np.float32) if left.mean() > 0.02 else csr_array(left, dtype="f4")
        gains = []
        for block in np.array_split(calls, 1 + calls.shape[1] // 5000, axis=1):
            zero, one, two = ((block == state).astype(np.float32) for state in range(3))
            gains.append((zero * (weights @ (one + two)) + one * (weights @ two)).sum(axis=0))
        left &= ~_separated(calls[:, np.concatenate(gains).argmax()])
        size += 1
    return size


def _separated(marker: np.ndarray) -> np.ndarray:
    return (marker[:, None] != marker) & (marker[:, None] < 3) & (marker < 3)


def _compile(program: Program) -> None:
    write_markers(program.folder / "small.csv", 100, 200)
    _panel(program, "small.csv", "--budget=0.5")


def _panel(program: Program, *arguments: object) -> Usage:
    usage = program.command("panel", *arguments, "--json")
    found = json.loads(usage.output)
    proof = "proved" if found["optimal"] else f"bound {found['lower_bound']}"
    if found.get("inseparable"):
        proof += f", {len(found['inseparable'])} inseparable"
    return usage.noting(f"size {found['size']}", proof)

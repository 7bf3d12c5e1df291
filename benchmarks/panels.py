"""`mqsrun panel` on real and generated marker tables, and `mqsrun queries` on wdbc.

The real tables are in the folder that MQSRUN_PANELS names; docs/panel.md lists their sources. Each
command has the default budget, and is timed from the start of Python, after a warm-up.
"""

import io
import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer

from benchmarks.measure import Figure, Program, Programs, Usage

APPLE = "apple.csv --transpose --missing=-1"
TARGETS = {
    APPLE: "16, proved, 5 s",
    f"{APPLE} --redundancy=2": "31",
    f"{APPLE} --tolerance=12": "8, 51 near-duplicates, 1 inseparable",
    "maize.hmp.txt.gz": "10, 10 s",
    "maize.hmp.txt.gz --max-heterozygosity=0.05 --min-call-rate=0.9": "",
    "wheat.csv.gz": "23, 10 s",
    "barley.vcf.gz": "17, 30 s",
    "soy.vcf.gz": "13, 30 s",
    "ants.csv --either=/": "16, proved, 13 inseparable",
}
N_MARKERS = 50_000


def figures(programs: Programs) -> Iterator[Figure]:
    program, table = programs.now, programs.folder / "markers.csv"
    write_markers(table, 100, 200)
    _panel(program, table, "--budget=0.5")  # compiles
    if folder := os.environ.get("MQSRUN_PANELS"):
        for work, target in TARGETS.items():
            file, *options = work.split()
            yield Figure(work, str(_panel(program, Path(folder, file), *options)), target)
        yield _printed_key(program, Path(folder, "ants.csv"), programs.folder / "key.json")
    else:
        yield Figure("The real tables", "skipped, as MQSRUN_PANELS is not set")
    yield from _generated(program, table)
    yield _identified(program, table)

    load_breast_cancer(as_frame=True).frame.to_csv(table, index=False)
    before, now = map(_with_size, programs.command("queries", table, "--json"))
    yield Figure("`queries` on wdbc", str(now), "8", str(before))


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


def _generated(program: Program, table: Path) -> Iterator[Figure]:
    seconds = []
    for n_samples, target in (200, ""), (2_000, "valid, greedy's size, 120 s, 2 GB"):
        calls = write_markers(table, n_samples, N_MARKERS)
        usage = _panel(program, table)
        panel = [int(name.removesuffix("m")) for name in json.loads(usage.output)["columns"]]
        separated = np.any([_separated(calls[:, marker]) for marker in panel], axis=0)
        validity = "valid" if separated.sum() == n_samples * (n_samples - 1) else "NOT VALID"
        measured = f"{usage}, {validity}; greedy needs {greedy_size(calls)}"
        yield Figure(f"Generated, {n_samples:,} × {N_MARKERS:,}", measured, target)
        seconds.append(usage.seconds)
    yield Figure("Ten times the samples", f"{seconds[1] / seconds[0]:.1f} times as long", "15")


def _printed_key(program: Program, table: Path, key: Path) -> Figure:
    _panel(program, table, "--either=/", "--key", key)
    lines = program.command("show", key, "--format=key").output.splitlines()
    n_couplets = sum(line[:1].isdigit() for line in lines)
    return Figure("The key to ants", f"{n_couplets} couplets, {len(lines)} lines", "a few pages")


def _identified(program: Program, table: Path) -> Figure:
    """Each sample is a profile with one wrong call."""
    calls, names = write_markers(table, 10_000, 100), [f"s{row}" for row in range(10_000)]
    spelt = np.array(["A:A", "A:G", "G:G", "?"])
    pd.DataFrame(spelt[calls], names).add_prefix("m").to_csv(table, index_label="name")
    calls[:, 0] = (calls[:, 0] + 1) % 3
    samples = table.with_name("samples.csv")
    pd.DataFrame(spelt[calls], names).add_prefix("m").to_csv(samples, index_label="name")
    usage = program.command("identify", table, samples)
    found = pd.read_csv(io.BytesIO(usage.output))
    right = ((found["verdict"] == "match") & (found["best"] == found["sample"])).sum()
    return Figure("`identify`, 10,000 × 10,000 × 100", f"{usage}, {right:,} right", "10 s, 1 GB")


def _panel(program: Program, *arguments: object) -> Usage:
    return _with_size(program.command("panel", *arguments, "--json"))


def _with_size(usage: Usage) -> Usage:
    found = json.loads(usage.output)
    proof = "proved" if found["optimal"] else f"bound {found['lower_bound']}"
    notes = [usage.note, f"size {found['size']}", proof]
    if found.get("near_duplicates"):
        notes.append(f"{len(found['near_duplicates'])} near-duplicates")
    if found.get("inseparable"):
        notes.append(f"{len(found['inseparable'])} inseparable")
    return usage._replace(note=", ".join(notes))

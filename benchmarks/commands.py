"""Whole commands: start-up, compilation, the studies, and fits to large or hopeless tables."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, Program, Programs, Usage, compared

FIVE_METHODS = "mqs,c45,cart,evo-tree,acdt"
TIMINGS = ["seconds", "solver_seconds"]


def studies(programs: Programs) -> Iterator[Figure]:
    def study(config: str, out: str, *options: str) -> list[Usage]:
        options = ("--out", out, "--jobs", "2", "--strict", *options)
        cache = str(programs.folder / "kernels")  # empty at first
        return programs.command("experiment", config, *options, NUMBA_CACHE_DIR=cache)

    def checked(usages: list[Usage], out: str) -> list[Usage]:
        before, now = (pd.read_csv(program.folder / out / "runs.csv") for program in programs)
        columns = before.columns.drop(TIMINGS)
        verdict = "same results" if before[columns].equals(now[columns]) else "OTHER RESULTS"
        return [usages[0], usages[1]._replace(note=f"{usages[1].note}, {verdict}")]

    def quickest(repeats: int, *args: str) -> list[Usage]:
        return list(map(min, *(programs.command(*args) for _ in range(repeats))))

    cold, warm = study("paper", "cold"), study("paper", "warm")
    yield compared("`paper.yaml`", checked(warm, "warm"), "2 times")
    yield compared("`paper.yaml`, the first time, with compiling", cold)
    yield compared("`paper.yaml` with every run stored", study("paper", "warm"))
    yield compared("`mqsrun report` of that study", quickest(7, "report", "warm"), "2 times")
    five = study("resampled", "resampled", "--methods", FIVE_METHODS)
    yield compared("`resampled.yaml`, the paper's five methods", checked(five, "resampled"))
    yield compared("`mqsrun --help`", quickest(7, "--help"), "0.3 s")


def fits(programs: Programs) -> Iterator[Figure]:
    def both(work: str, source: object, target: str) -> Figure:
        return compared(work, (_fit(program, source) for program in programs), target)

    table = programs.folder / "table.csv"
    for program in programs:  # compiles
        _fit(program, _write_numbers(table, 300), "--set", "budget=1")
    yield both("mushroom", "mushroom", "5 s")
    yield both("A rule of 8 queries, 100,000 × 20", _write(table, 100_000, 20, _rule), "60 s, 1 GB")
    yield both("The same rule, 1,000,000 × 20", _write(table, 1_000_000, 20, _rule), "")
    yield both("Random classes, 5,000 × 50", _write(table, 5_000, 50, _noise), "120 s")
    yield both("Noisy numbers, 1,000 × 10", _write_numbers(table, 1_000), "5 s")
    # The release is not run here, because it needs several minutes.
    usage = _fit(programs.now, _write_numbers(table, 20_000))
    yield Figure("Noisy numbers, 20,000 × 10", str(usage), "the budgets")


def _fit(program: Program, source: object, *options: str) -> Usage:
    usage = program.command("fit", source, "--out", "model.json", "--json", *options)
    facts = json.loads(usage.output)
    proof = "proved" if facts["optimal"] else "not proved"
    return usage._replace(note=f"{usage.note}, {len(facts['queries'])} queries, {proof}")


def _write_numbers(path: Path, n_rows: int) -> Path:
    """Ten normal columns. The class is the sign of the sum of three of them and of noise."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 10)).round(3)).add_prefix("x")
    is_positive = table.x0 + table.x1 + table.x2 + rng.normal(size=n_rows) > 0
    table.assign(label=np.where(is_positive, "yes", "no")).to_csv(path, index=False)
    return path


def _rule(codes: np.ndarray) -> np.ndarray:
    """Four pairs of conditions, any of which makes the class."""
    holds = codes[:, 0:16:2] == np.arange(8) % 4
    return (holds[:, 0::2] & holds[:, 1::2]).any(axis=1)


def _noise(codes: np.ndarray) -> np.ndarray:
    return np.random.default_rng(1).random(len(codes)) < 0.5


def _write(path: Path, n_rows: int, n_attributes: int, classify) -> Path:
    codes = np.random.default_rng(0).integers(4, size=(n_rows, n_attributes), dtype=np.int8)
    columns = {f"a{n}": pd.Categorical.from_codes(c, list("pqrs")) for n, c in enumerate(codes.T)}
    labels = pd.Categorical.from_codes(classify(codes).astype(np.int8), ["no", "yes"])
    pd.DataFrame(columns | {"class": labels}).to_csv(path, index=False)
    return path

"""Whole commands: start-up, compilation, the studies, and fits to large or hopeless tables."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, mqsrun

FIVE_METHODS = "mqs,c45,cart,evo-tree,acdt"


def studies(folder: Path) -> Iterator[Figure]:
    def study(config: str, name: str, *options: str, **environment: str):
        options = ("--out", str(folder / name), "--jobs", "2", "--strict", *options)
        return mqsrun("experiment", config, *options, **environment)

    start_up = median(mqsrun("--help").seconds for _ in range(5))
    yield Figure("`mqsrun --help`", f"{start_up:.2f} s", "0.3 s")
    cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    cold, warm = study("paper", "cold", **cache), study("paper", "warm", **cache)
    yield Figure("`paper.yaml`", str(warm), "60 s, 1 GB")
    yield Figure(
        "Extra for compiling, on its first run", f"{cold.seconds - warm.seconds:.1f} s", "30 s"
    )
    yield Figure("`paper.yaml` with every run stored", str(study("paper", "warm", **cache)))
    study("resampled", "compiled", "--datasets", "zoo", "--seeds", "1", **cache)
    five = study("resampled", "resampled", "--methods", FIVE_METHODS, **cache)
    yield Figure("`resampled.yaml`, the paper's five methods", str(five), "180 s")


def fits(folder: Path) -> Iterator[Figure]:
    def fit(source: object):
        usage = mqsrun("fit", source, "--out", folder / "model.json", "--json")
        facts = json.loads(usage.output)
        proof = "proved" if facts["optimal"] else "not proved"
        return usage.seconds, f"{usage}; {len(facts['queries'])} queries, {proof}"

    fit("zoo")  # compiles
    yield Figure("`mqsrun fit mushroom`", fit("mushroom")[1], "5 s")
    seconds, text = fit(_write(folder / "rule.csv", 100_000, 20, _rule))
    yield Figure("`fit`, 100,000 rows, 20 attributes, a rule of 8 queries", text, "60 s, 1 GB")
    longer, text = fit(_write(folder / "rule.csv", 1_000_000, 20, _rule))
    yield Figure(
        "The same with 1,000,000 rows", f"{longer / seconds:.1f} times as long: {text}", "15 times"
    )
    text = fit(_write(folder / "noise.csv", 5_000, 50, _noise))[1]
    yield Figure("`fit`, random classes, 5,000 rows, 50 attributes", text, "120 s")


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

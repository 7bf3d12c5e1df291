"""`mqsrun fit` on large and on hopeless tables, beside a script with pandas and scikit-learn."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, Program, Usage, compared

# Prints how many different questions the tree asks.
_SCIKIT_LEARN = """
import sys, pandas
from sklearn.tree import DecisionTreeClassifier
table = pandas.read_csv(sys.argv[1])
X, y = pandas.get_dummies(table.iloc[:, :-1]), table.iloc[:, -1]
tree = DecisionTreeClassifier(random_state=0).fit(X, y).tree_
print(len({query for query in zip(tree.feature, tree.threshold) if query[0] >= 0}))
"""


def figures(program: Program) -> Iterator[Figure]:
    def both(work: str, source: Path) -> Figure:
        rival = program.run("-c", _SCIKIT_LEARN, source)
        return compared(work, _fit(program, source), rival.noting(f"{int(rival.output)} queries"))

    table = program.folder / "table.csv"
    for small in _write_numbers, partial(write_categories, n_attributes=20, classify=rule):
        _fit(program, small(table, 3_000), "--set", "budget=1")  # compiles
    yield both("A rule, 100,000 × 20", write_categories(table, 100_000, 20, rule))
    yield both("A rule, 1,000,000 × 20", write_categories(table, 1_000_000, 20, rule))
    yield both("Random classes, 5,000 × 50", write_categories(table, 5_000, 50, _noise))
    yield both("Noisy numbers, 1,000 × 10", _write_numbers(table, 1_000))


def _fit(program: Program, source: object, *options: str) -> Usage:
    usage = program.command(
        "fit", source, "--method", "mqs", "--out", "model.json", "--json", *options
    )
    facts = json.loads(usage.output)
    proof = "proved" if facts["optimal"] else "not proved"
    return usage.noting(f"{len(facts['queries'])} queries", proof)


def _write_numbers(path: Path, n_rows: int) -> Path:
    """Ten normal columns. The class is the sign of the sum of three of them and of noise."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 10)).round(3)).add_prefix("x")
    is_positive = table.x0 + table.x1 + table.x2 + rng.normal(size=n_rows) > 0
    table.assign(label=np.where(is_positive, "yes", "no")).to_csv(path, index=False)
    return path


def rule(codes: np.ndarray) -> np.ndarray:
    """Four pairs of conditions, any of which makes the class."""
    holds = codes[:, 0:16:2] == np.arange(8) % 4
    return (holds[:, 0::2] & holds[:, 1::2]).any(axis=1)


def _noise(codes: np.ndarray) -> np.ndarray:
    return np.random.default_rng(1).random(len(codes)) < 0.5


def write_categories(path: Path, n_rows: int, n_attributes: int, classify) -> Path:
    codes = np.random.default_rng(0).integers(4, size=(n_rows, n_attributes), dtype=np.int8)
    columns = {f"a{n}": pd.Categorical.from_codes(c, list("pqrs")) for n, c in enumerate(codes.T)}
    labels = pd.Categorical.from_codes(classify(codes).astype(np.int8), ["no", "yes"])
    pd.DataFrame(columns | {"class": labels}).to_csv(path, index=False)
    return path

"""`mqsrun predict` on a million rows, beside pandas, a scikit-learn tree and `to_csv`.

Both load a saved tree of at most 64 leaves, and print the whole table with its predictions.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fits import rule, write_categories
from benchmarks.measure import Figure, Program, compared

_FIT = """
import pandas, pickle
from sklearn.tree import DecisionTreeClassifier
table = pandas.read_csv("train.csv")
X, y = pandas.get_dummies(table.iloc[:, :-1]), table.iloc[:, -1]
pickle.dump(DecisionTreeClassifier(max_leaf_nodes=64).fit(X, y), open("tree.pickle", "wb"))
"""
_PREDICT = """
import pandas, pickle, sys
tree, table = pickle.load(open("tree.pickle", "rb")), pandas.read_csv("new.csv")
X = pandas.get_dummies(table.iloc[:, :-1])[tree.feature_names_in_]
table.assign(prediction=tree.predict(X)).to_csv(sys.stdout, index=False)
"""


def figures(program: Program) -> Iterator[Figure]:
    for rows, columns, cells in [
        (1_000, 20, "decimals"),
        (1_000_000, 4, "decimals"),
        (1_000_000, 20, "decimals"),
        (1_000_000, 20, "categories"),
    ]:
        for name, n_rows in ("train.csv", 5_000), ("new.csv", rows):
            if cells == "categories":
                write_categories(program.folder / name, n_rows, columns, rule)
            else:
                _write_decimals(program.folder / name, n_rows, columns)
        program.command(
            "fit", "train.csv", "--method=cart", "--set=max_leaves=64", f"--out={cells}.json"
        )
        program.run("-c", _FIT)
        ours = program.command("predict", f"{cells}.json", "new.csv")
        yield compared(f"{rows:,} × {columns} {cells}", ours, program.run("-c", _PREDICT))


def _write_decimals(path: Path, n_rows: int, n_columns: int) -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(4)).add_prefix("x")
    is_positive = table.sum(axis=1) + rng.normal(size=n_rows) > 0
    table.assign(label=np.where(is_positive, "yes", "no")).to_csv(path, index=False)

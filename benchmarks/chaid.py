"""CHAID on 20,000 rows. `make bench` runs this script in the release too, and compares.

The times are CPU seconds of one fit, after a small fit has loaded the compiled code.
"""

import hashlib
import json
import time

import numpy as np
import pandas as pd

from mqsrun import CHAIDClassifier
from mqsrun.trees.model_file import tree_to_json

ROWS = 20_000


def tables() -> dict[str, tuple]:
    rng = np.random.RandomState(0)
    numbers, noise = rng.randn(ROWS, 20), rng.randn(ROWS) / 2
    signal = numbers[:, :5].sum(axis=1) + noise
    found = {
        "20 numeric columns, 2 classes": (numbers, signal > 0),
        "8 numeric columns, 20 classes": (
            numbers[:, :8],
            np.digitize(signal, np.linspace(-4, 4, 19)),
        ),
    }
    for n_columns, n_values in (20, 5), (10, 30):
        codes = rng.randint(n_values, size=(ROWS, n_columns))
        effects = rng.randn(n_values, n_columns)[codes, np.arange(n_columns)]
        X = pd.DataFrame(codes).add_prefix("x").astype("category")
        found[f"{n_columns} columns of {n_values} categories"] = X, effects.sum(axis=1) + noise > 0
    return found


def measure() -> dict[str, tuple[float, str]]:
    """The seconds and a digest of the tree, for each table."""
    found = {}
    for name, (X, y) in tables().items():
        CHAIDClassifier().fit(X[:100], y[:100])
        start = time.process_time()
        tree = CHAIDClassifier().fit(X, y).tree_
        seconds = time.process_time() - start
        found[name] = seconds, hashlib.sha256(json.dumps(tree_to_json(tree)).encode()).hexdigest()
    return found


if __name__ == "__main__":
    print(json.dumps(measure()))

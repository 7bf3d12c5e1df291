"""Time and memory on large tables: `python -m benchmarks.plus.scale`."""

import resource
import time

import numpy as np
import pandas as pd

from mqsrun import MQSPlusClassifier

N_TEST = 20_000


def numbers(n_rows, rng):
    """20 columns, a curved boundary in six of them, and 10% of wrong classes."""
    X = pd.DataFrame(rng.normal(size=(n_rows, 20))).add_prefix("x")
    truth = X["x0"] * X["x1"] + np.sin(2 * X["x2"]) + X["x3"] + (X["x4"] - X["x5"]) / 2 > 0
    return X, truth ^ (rng.random(n_rows) < 0.1)


def categories(n_rows, rng):
    """The same, with a column of 5,000 categories that says nothing."""
    X, y = numbers(n_rows, rng)
    return X.assign(shop=rng.integers(5000, size=n_rows).astype(str)), y


def measure(make_table, n_rows, **params):
    X, y = make_table(n_rows + N_TEST, np.random.default_rng(0))
    start = time.process_time()
    model = MQSPlusClassifier(random_state=0, **params).fit(X[N_TEST:], y[N_TEST:])
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{params}, {n_rows:,} rows of {make_table.__name__}: {seconds:.1f} s,",
        f"process peak so far {megabytes:.0f} MB, {model.tree_.n_nodes} nodes,",
        f"accuracy {model.score(X[:N_TEST], y[:N_TEST]):.3f}",
    )


if __name__ == "__main__":
    MQSPlusClassifier().fit([[0], [1], [2]] * 9, [0, 1, 0] * 9)  # compile first
    measure(categories, 20_000, max_leaves=16, subsets=False)
    measure(categories, 20_000, max_leaves=16)
    measure(numbers, 1_000_000, max_leaves=16, objective="probability")
    measure(numbers, 200_000, objective="probability")
    measure(numbers, 200_000)

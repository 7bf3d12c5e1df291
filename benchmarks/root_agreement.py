"""How often information gain and our False-Positives reconstruction put one column at the root.

Run `mqsrun fetch false-positives`, then `python -m benchmarks.root_agreement`.
"""

import sys

import numpy as np
from scipy.stats import binomtest
from tabulate import tabulate

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.load import load_dataset
from mqsrun.errors import InputError
from mqsrun.learners.id3 import Criterion, ID3Classifier

N_SAMPLES = 100
SEED = 0
# A data set, the rows in a sample, and the agreement that Boutsinas and Tsekouronas (2004) report.
EXPERIMENTS = (("promoters", 64, 0.62), ("mushroom", 25, 0.77))


def root_column(dataset: Dataset, rows: np.ndarray, criterion: Criterion) -> int | None:
    model = ID3Classifier(criterion=criterion).fit(dataset.X.iloc[rows], dataset.y.iloc[rows])
    root = model.tree_.questions[0]
    return root.column if root else None


def count_agreements(dataset: Dataset, n_rows: int) -> int:
    rng = np.random.default_rng(SEED)
    samples = (rng.choice(len(dataset.y), n_rows, replace=False) for _ in range(N_SAMPLES))
    return sum(
        root_column(dataset, rows, "gain") == root_column(dataset, rows, "false-positives")
        for rows in samples
    )


def main() -> None:
    lines = []
    for name, n_rows, published in EXPERIMENTS:
        agreed = count_agreements(load_dataset(name), n_rows)
        low, high = binomtest(agreed, N_SAMPLES).proportion_ci()
        ours, interval = f"{agreed / N_SAMPLES:.0%}", f"{low:.0%} to {high:.0%}"
        lines.append((name, n_rows, ours, interval, f"{published:.0%}"))
    print(f"Same root by gain and by False-Positives (a reconstruction), {N_SAMPLES} samples\n")
    print(tabulate(lines, ["data set", "rows", "ours", "95% interval", "published"], "github"))


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))

"""Fit the methods of some studies: `python -m benchmarks.plus.run targets unseen`.

Each fit is added to results/plus/runs.csv, and a fit that is already there is not repeated.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.plus import suites
from benchmarks.plus.risk import DefaultTree
from benchmarks.plus.rivals import CART, ConTree, Forest, STreeD
from benchmarks.plus.variants import FixedPenalty, MinimalSets, NoSearch
from mqsrun import C45Classifier, CARTClassifier, MQSPlusClassifier
from mqsrun.learners.base import TreeClassifier

RUNS = Path("results/plus/runs.csv")
KEY = ["part", "dataset", "seed", "method"]

TARGETS = {
    "mqs-plus": MQSPlusClassifier(),
    "default of fit": DefaultTree(),
    "c45": C45Classifier(),
    "cart, pruned": CARTClassifier(prune="error-based"),
    "mqs-plus, 16 leaves": MQSPlusClassifier(max_leaves=16),
    "cart, 16 leaves": CART(max_leaf_nodes=16),
    "mqs-plus, depth 4": MQSPlusClassifier(max_depth=4),
    "cart, depth 4": CART(max_depth=4),
    "mqs-plus, depth 3": MQSPlusClassifier(max_depth=3),
    "cart, depth 3": CART(max_depth=3),
}
TUNED = {
    "tuned cart, 16 leaves": CART({"max_leaf_nodes": [2, 4, 8, 16]}),
    "tuned cart, depth 4": CART({"max_depth": [1, 2, 3, 4]}),
}
OPTIMAL = {
    "pycontree, depth 2": ConTree(2),
    **{f"pystreed, depth {depth}": STreeD(depth) for depth in (2, 3, 4)},
}
CONTREE = {"pycontree, depth 3": ConTree(3)}
SIZES = {
    **{f"mqs-plus, {n} leaves": MQSPlusClassifier(max_leaves=n) for n in (4, 8, 32)},
    **{f"cart, {n} leaves": CART(max_leaf_nodes=n) for n in (4, 8, 32)},
    "forest": Forest(),
}
NO_SUBSETS = {
    "no subsets": MQSPlusClassifier(subsets=False),
    **{
        f"no subsets, {n} leaves": MQSPlusClassifier(subsets=False, max_leaves=n)
        for n in (4, 8, 16, 32)
    },
}
ABLATION = {
    "no blends": MQSPlusClassifier(blends=0),
    "fixed penalty": FixedPenalty(),
    "no search": NoSearch(),
    "no search, 8 leaves": NoSearch(max_leaves=8),
}
MINIMAL = {"minimal query sets": MinimalSets()}  # too slow for the large data sets
STUDIES = {
    "default": (
        suites.wide,
        {name: TARGETS[name] for name in ("default of fit", "mqs-plus, 16 leaves")},
    ),
    "targets": (suites.wide, TARGETS),
    "tuned": (suites.wide, TUNED),
    "optimal": (suites.wide, OPTIMAL),
    "sizes": (suites.wide, SIZES),
    "subsets": (suites.with_categories, NO_SUBSETS),
    "ablation": (suites.wide, ABLATION),
    "minimal": (suites.small, MINIMAL),
    "unseen": (suites.unseen, TARGETS | TUNED),
    "contree": (suites.wide, CONTREE),  # its time limit is by the clock: use an idle machine
    "unseen-contree": (suites.unseen, CONTREE),
}


def measure(model, X, y, seed, train, test):
    is_ours = isinstance(model, TreeClassifier)
    if hasattr(model, "random_state"):
        model.random_state = seed
    table = X.iloc if is_ours else pd.get_dummies(X).to_numpy(float)
    start = time.process_time()
    model.fit(table[train], y[train])
    result = {"seconds": time.process_time() - start, "log_loss": np.nan}
    if is_ours:
        is_true = model.classes_ == y[test, None]
        of_truth = model.predict_proba(table[test])[is_true]  # for the classes that it has seen
        result["log_loss"] = -np.log(of_truth).mean()
    result["accuracy"] = np.mean(model.predict(table[test]) == y[test])
    return result | {"nodes": model.tree_.n_nodes if is_ours else model.n_nodes_}


def run(suite, methods):
    done = set(pd.read_csv(RUNS)[KEY].itertuples(index=False, name=None)) if RUNS.exists() else ()
    for part, name, X, y in suite():
        for seed, train, test in suites.splits(len(y)):
            for method, model in methods.items():
                if (part, name, seed, method) not in done:
                    row = {"part": part, "dataset": name, "seed": seed, "method": method}
                    row |= measure(model, X, np.asarray(y, dtype=str), seed, train, test)
                    pd.DataFrame([row]).to_csv(
                        RUNS, mode="a", header=not RUNS.exists(), index=False
                    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # empty columns, and the logarithm of a rival's probability 0
    RUNS.parent.mkdir(parents=True, exist_ok=True)
    for learner in (MQSPlusClassifier(), C45Classifier()):  # compile before anything is timed
        learner.fit([[0], [1], [2]] * 9, [0, 1, 0] * 9)
    for study in sys.argv[1:] or STUDIES:
        run(*STUDIES[study])

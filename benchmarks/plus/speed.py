"""Processor time against another release and the rivals, taken in turns.

`python -m benchmarks.plus.speed OTHER_PYTHON TABLE.csv`, where the other Python has that release.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.plus import suites
from benchmarks.plus.risk import Rpart

# Prints the seconds and the accuracy of one fit on 70% of each table.
ONE_FIT = """
import json, sys, time, warnings
import numpy as np, pandas as pd
warnings.simplefilter("ignore")

def ours(X, y, new):
    from mqsrun import MQSPlusClassifier
    model = MQSPlusClassifier(objective=sys.argv[2], max_leaves=16, random_state=0)
    return model.fit(X, y).predict(new)

def lickety(X, y, new):
    from licketysplit import LicketySPLITClassifier, ThresholdGuessBinarizer
    cells = pd.get_dummies(pd.concat([X, new])).astype(float)
    X, new = np.split(cells.fillna(cells.median()).fillna(0).to_numpy(), [len(X)])
    classes, y = np.unique(y, return_inverse=True)
    tests = ThresholdGuessBinarizer(n_estimators=40, max_depth=2, column_elimination=False)
    model = LicketySPLITClassifier(lambda_leaf=0.005, depth_budget=5)
    model.fit(tests.fit(X, y).transform(X), y)
    return classes[model.predict(tests.transform(new))]

learn, results = lickety if sys.argv[2] == "lickety" else ours, []
tables = pd.read_pickle(sys.argv[1])
for X, y in tables[:1] + tables:  # the first fit also loads the code
    is_new = np.random.default_rng(0).random(len(y)) < 0.3
    start = time.process_time()
    predicted = learn(X[~is_new], y[~is_new], X[is_new])
    results.append((time.process_time() - start, np.mean(predicted == y[is_new])))
print(json.dumps(np.mean(results[1:], axis=0).tolist()))
"""


def run(folder, *command):
    """The command's processor seconds, and its output."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def one_fit(folder, pythons):
    """On the sets of two classes, as LicketySPLIT's boosted trees take no more."""
    tables = [(X, pd.factorize(y)[0]) for _, _, X, y in suites.wide() if y.nunique() == 2]
    pd.to_pickle(tables, f"{folder}/tables.pkl")
    learners = [(name, aim) for aim in ("accuracy", "probability") for name in pythons]
    for name, aim in [*learners, ("this", "lickety")]:
        seconds, accuracy = json.loads(
            run(folder, pythons[name], "-c", ONE_FIT, "tables.pkl", aim)[1]
        )
        print(
            f"One fit, {name} release, {aim}: {seconds:.3f} s, accuracy {accuracy:.3f}", flush=True
        )


def commands(folder, pythons, table):
    fit = "-m", "mqsrun", "fit", table, "--out", "model.json"
    print(f"fit with no option: {run(folder, pythons['this'], *fit)[0]:.1f} s")
    rows = pd.read_csv(table)
    X, y = rows.iloc[:, :-1], pd.factorize(rows.iloc[:, -1])[0]
    print(f"rpart, with its cross-validation: {Rpart('default').run(X, y, X[:9])[1]:.1f} s")
    sizes = "--method", "mqs-plus", "--set", "objective=probability", "--sizes", "2,4,8,16"
    for name, python in pythons.items():
        print(f"--sizes, {name} release: {run(folder, python, *fit, *sizes)[0]:.1f} s", flush=True)


if __name__ == "__main__":
    pythons = {"this": sys.executable, "other": sys.argv[1]}
    with TemporaryDirectory() as folder:
        one_fit(folder, pythons)
        commands(folder, pythons, Path(sys.argv[2]).resolve())

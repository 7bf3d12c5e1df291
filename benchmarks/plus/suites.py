"""The data sets of the benchmark, and their splits."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets as bundled
from sklearn.model_selection import KFold
from statsmodels import datasets as surveys

from mqsrun import load_dataset

OTHER_CATALOGUED = ("monk2", "monk3", "mushroom", "promoters")
LARGE = 1500  # rows, from which a data set is too slow for some methods
FOLDS = 5
SEGMENTS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"


def wide():
    """Yield (part, name, X, y). In the order of their names, every second set is held out."""
    for index, path in enumerate(sorted(Path(os.environ["MQSRUN_MIRROR"]).glob("*.arff"))):
        data = load_dataset(path)
        X = data.X.drop(columns="Instance_name", errors="ignore")
        yield "held out" if index % 2 else "development", path.stem, X, data.y


def small():
    return (entry for entry in wide() if len(entry[2]) < LARGE)


def with_categories():
    """The sets with a text column of three values or more. On the others, no subset is asked."""
    for entry in wide():
        if (entry[2].select_dtypes(exclude="number").nunique(dropna=False) > 2).any():
            yield entry


def unseen():
    for data in map(load_dataset, OTHER_CATALOGUED):
        yield "unseen", data.name, data.X, data.y
    for name, (X, y) in bundled_tables().items():
        yield "unseen", name, pd.DataFrame(X).add_prefix("x"), np.asarray(y, dtype=int)


def splits(n_rows):
    """Yield (seed, training rows, test rows), for each fold of a cross-validation."""
    for seed, rows in enumerate(KFold(FOLDS, shuffle=True, random_state=0).split(range(n_rows))):
        yield seed, *rows


def with_wrong_classes(table, share, rng):
    X, y = table
    n_classes = y.max() + 1
    others = (y + rng.randint(1, n_classes, len(y))) % n_classes
    return X, np.where(rng.rand(len(y)) < share, others, y)


def led(n_rows, n_useless, rng):
    """Breiman's display of a digit, on which each of seven segments is wrong one time in ten."""
    y = rng.randint(10, size=n_rows)
    lit = np.array([list(digit) for digit in SEGMENTS.split()]).astype(int)[y]
    useless = rng.randint(2, size=(n_rows, n_useless))
    return np.hstack([lit ^ (rng.rand(n_rows, 7) < 0.1), useless]), y


def waveform(n_rows, rng):
    """Breiman's waves: a class mixes two of three triangles, under Gaussian noise."""
    triangles = np.maximum(6 - abs(np.arange(21) - np.array([[6], [10], [14]])), 0)
    y, mix = rng.randint(3, size=n_rows), rng.rand(n_rows, 1)
    waves = mix * triangles[y] + (1 - mix) * triangles[(y + 1) % 3]
    return (waves + rng.randn(n_rows, 21)).round(2), y


def bundled_tables():
    rng = np.random.RandomState(0)  # its stream is frozen across NumPy's versions
    iris, wine = bundled.load_iris(return_X_y=True), bundled.load_wine(return_X_y=True)
    patients, progress = bundled.load_diabetes(return_X_y=True, scaled=False)
    anes, fair, spector = (
        source.load_pandas().data for source in (surveys.anes96, surveys.fair, surveys.spector)
    )
    return {
        "iris": iris,
        "wine": wine,
        "wdbc": bundled.load_breast_cancer(return_X_y=True),
        "digits": bundled.load_digits(return_X_y=True),
        "diabetes": (patients, progress > np.median(progress)),
        "anes96": (anes.drop(columns=["vote", "logpopul"]), anes["vote"]),
        "fair": (fair.drop(columns="affairs"), fair["affairs"] > 0),
        "spector": (spector.drop(columns="GRADE"), spector["GRADE"]),
        "led7": led(200, 0, rng),
        "led24": led(300, 17, rng),
        "waveform": waveform(300, rng),
        "noisy-iris": with_wrong_classes(iris, 0.2, rng),
        "noisy-wine": with_wrong_classes(wine, 0.2, rng),
    }

"""Fitting and scoring on the authors' split, outside a study. Needs `mqsrun fetch`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mqsrun import MQSClassifier, load_dataset
from mqsrun.learners.base import TreeClassifier
from mqsrun.replication.authors import published_split
from mqsrun.study.config import load_config
from mqsrun.study.seeds import random_state_of

DATASETS = [entry.name for entry in load_config("paper").datasets]

Recode = Callable[[pd.Series], pd.Series]


def parts(name: str, recode: Recode = pd.Series.copy) -> tuple[tuple, tuple]:
    """The arguments of `fit`, and those of `score`."""
    dataset = load_dataset(name, coding="paper")
    split, X, y = published_split(dataset), dataset.X.apply(recode), dataset.y
    rows = np.concatenate([split.train, split.tune])
    learning = X.iloc[rows], y.iloc[rows], np.isin(rows, split.tune)
    return learning, (X.iloc[split.holdout], y.iloc[split.holdout])


def mean_scores(
    model: TreeClassifier, seeds: int = 30, recode: Recode = pd.Series.copy
) -> pd.DataFrame:
    """Each data set's holdout accuracy and nodes, with the seeds that a study uses."""
    runs = []
    for name in DATASETS:
        learning, holdout = parts(name, recode)
        solved = {"prepared": model.prepare(*learning)} if isinstance(model, MQSClassifier) else {}
        for seed in range(seeds):
            model.set_params(random_state=random_state_of(seed, 0)).fit(*learning, **solved)
            runs.append((name, model.score(*holdout), model.tree_.n_nodes))
    table = pd.DataFrame(runs, columns=["dataset", "accuracy", "nodes"])
    return table.groupby("dataset", sort=False).mean()

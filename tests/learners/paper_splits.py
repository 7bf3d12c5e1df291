"""The paper's data sets as its authors divided and coded them. Needs the `fetched` fixture."""

from functools import cache

import numpy as np

from mqsrun.datasets.load import load_dataset
from mqsrun.replication.authors import published_split


@cache
def learning_and_holdout(name):
    """X and y of train and tune together, then of the holdout."""
    dataset = load_dataset(name, coding="paper")
    split = published_split(dataset)
    learning = np.concatenate([split.train, split.tune])
    X, y = dataset.X, dataset.y
    return X.iloc[learning], y.iloc[learning], X.iloc[split.holdout], y.iloc[split.holdout]

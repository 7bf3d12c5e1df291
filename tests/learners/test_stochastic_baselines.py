"""EVO-Tree and ACDT against the paper's accuracies, on its split and as a mean of 30 seeds."""

import numpy as np
import pandas as pd
import pytest

from mqsrun.datasets.load import load_dataset
from mqsrun.learners.registry import learner_class
from mqsrun.replication.authors import published_split
from mqsrun.shipped import CONFIGS


def mean_accuracy(method, params, name):
    dataset = load_dataset(name, coding="paper")
    split = published_split(dataset)
    X = np.column_stack([cells.cat.codes for _, cells in dataset.X.items()])
    y, rows = dataset.y.to_numpy(), np.concatenate([split.train, split.tune])
    tune = np.isin(rows, split.tune)
    learners = (learner_class(method)(**params, random_state=seed) for seed in range(30))
    fitted = (learner.fit(X[rows], y[rows], tune=tune) for learner in learners)
    return np.mean([learner.score(X[split.holdout], y[split.holdout]) for learner in fitted])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "params", "tolerance"), [("evo-tree", {}, 0.08), ("acdt", {"generations": 40}, 0.05)]
)
def test_accuracy_is_near_the_papers(fetched, method, params, tolerance):
    printed = pd.read_csv(CONFIGS / "published" / "tables-2-and-3.csv", index_col="dataset")
    accuracies = printed.loc[printed["measure"] == "accuracy", method].astype(float)
    assert len(accuracies) == 11
    ours = {name: mean_accuracy(method, params, name) for name in accuracies.index}
    assert ours == pytest.approx(accuracies.to_dict(), abs=tolerance)

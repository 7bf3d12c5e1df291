"""What a user's learner is told of the classes, and what it may say of itself."""

import pytest

from mqsrun.errors import InputWarning

WEIGHING = """
import numpy as np
from sklearn.base import BaseEstimator

class Plain:
    def __init__(self, class_weight=None, costs=None):
        self.class_weight, self.costs = class_weight, costs

    def fit(self, X, y):
        labels, counts = np.unique(y, return_counts=True)
        weights = self.class_weight or self.costs or {{}}
        self.label_ = labels[np.argmax(counts * [{lookup} for label in labels])]
        return self

    def predict(self, X):
        return np.full(len(X), self.label_)

class Mine(Plain, BaseEstimator):
    pass
"""
WEIGHTS = {"negative": 10}


def weighing(lab, kind, lookup="weights.get(str(label), 1)", **keys):
    lab.write("mine.py", WEIGHING.format(lookup=lookup))
    return lab.configure({"estimator": f"mine:{kind}", **keys}, datasets=["ttt"], seeds=1)


@pytest.mark.parametrize(
    "lookup",
    [
        "weights.get(str(label), 1)",
        "weights[str(label)] if str(label) in weights else 1",
        "weights[label]",
        "weights['positive' if label else 'negative']",
    ],
)
def test_a_learner_finds_its_weights_however_it_looks_them_up(lab, lookup):
    with pytest.warns(InputWarning, match="Mine gets the classes as the codes"):
        (run,) = weighing(lab, "Mine", lookup, params={"class_weight": WEIGHTS}).run().runs
    assert set(run.predictions) == {"negative"}


@pytest.mark.parametrize(("kind", "name"), [("Plain", "class_weight"), ("Mine", "costs")])
def test_names_that_cannot_become_codes_get_a_notice_whose_advice_works(lab, kind, name):
    with pytest.warns(InputWarning):
        (notice,) = weighing(lab, kind, params={name: WEIGHTS}).plan().outline.notices
    assert f"`{name}` is not turned into those codes" in notice
    results = weighing(lab, kind, params={name: WEIGHTS}, encoding="none").run()
    assert (results.notices, set(results.runs[0].predictions)) == ((), {"negative"})

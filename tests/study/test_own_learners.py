"""What a user's learner is told of the classes, and what it may say of itself."""

import csv
import math
import sys

import pytest

from mqsrun.datasets.load import load_dataset
from mqsrun.errors import InputError, InputWarning
from mqsrun.experiment.reporting import report_study
from mqsrun.models.fitting import fit_model, method_named
from mqsrun.models.model import Model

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
    results = weighing(lab, "Mine", lookup, params={"class_weight": WEIGHTS}).run()
    assert (results.notices, set(results.runs[0].predictions)) == ((), {"negative"})


@pytest.mark.parametrize(("kind", "name"), [("Plain", "class_weight"), ("Mine", "costs")])
def test_names_that_cannot_become_codes_stop_with_advice_that_works(lab, kind, name):
    with pytest.raises(InputError, match="If it is right as it is, set `encoding: one-hot`"):
        weighing(lab, kind, params={name: WEIGHTS}).plan()
    with pytest.warns(InputWarning):
        plan = weighing(lab, kind, params={name: WEIGHTS}, encoding="one-hot").plan()
    (notice,) = plan.outline.notices
    assert f"`{name}` is not turned into those codes" in notice
    results = weighing(lab, kind, params={name: WEIGHTS}, encoding="none").run()
    assert (results.notices, set(results.runs[0].predictions)) == ((), {"negative"})


ODD = """
import math
from fractions import Fraction
import numpy as np
from mqsrun import CARTClassifier

class Mute:
    def __str__(self):
        raise RuntimeError

class Odd(CARTClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        deep, loop = [], []
        for _ in range(5000):
            deep = [deep]
        loop += [loop] * 9
        self.details_ = {
            "orders": math.factorial(200), "more": math.factorial(5000), "nan": math.nan,
            "bytes": b"\\xff", "deep": deep, "loop": loop, "mute": Mute(), Mute(): 1,
            "\\ud800": 2, (1, 2): {3}, "array": np.eye(2), "wide": np.longdouble(0.5),
            "class": np.ndarray, "complex": np.complex64(1j), "share": Fraction(1, 3),
            "queries": ["a"], "optimal": True, "tune_errors": 10**400, "count": np.int8(3),
        }
        return self
"""


def test_odd_details_cost_neither_the_run_nor_the_report(lab):
    lab.write("mine.py", ODD)
    assert not lab.configure("mine:Odd", seeds=1).run().failures
    report_study(lab.out)
    (row,) = csv.DictReader((lab.out / "runs.csv").read_text().splitlines())
    assert (row["orders"], row["wide"], row["count"]) == (str(math.factorial(200)), "0.5", "3")


def test_odd_details_fit_into_a_model_file(lab):
    lab.write("odd.py", ODD)
    with method_named(f"{lab.folder}/odd.py:Odd", {}) as spec:
        fit_model(spec.build(0), load_dataset("zoo")).save(lab.folder / "m.json")
    details = Model.load(lab.folder / "m.json").metadata.details
    assert (details["orders"], details["nan"]) == (math.factorial(200), "nan")


KEEPING = """
from mqsrun import CARTClassifier

class Keeps(CARTClassifier):
    def __init__(self, shortcut=True, word="a", sizes=(1,), anything=None, max_depth=None):
        super().__init__(max_depth=max_depth)
        self.shortcut, self.word, self.sizes, self.anything = shortcut, word, sizes, anything

    def fit(self, X, y):
        super().fit(X, y)
        self.details_ = {name: repr(value) for name, value in self.get_params().items()}
        return self
"""


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("shortcut", "no", False),
        ("shortcut", "TRUE", True),
        ("word", "no", "no"),
        ("word", "'5'", "5"),
        ("sizes", "[2, a, null]", (2, "a", None)),
        ("anything", "1e-3", 0.001),
        ("anything", "010", 10),
        ("anything", "None", None),
        ("anything", '{a: 1, "2": [true]}', {"a": 1, "2": [True]}),
        ("max_depth", "none", None),
        ("max_depth", "2.0", 2),
    ],
)
def test_fit_and_a_config_read_a_parameter_alike(lab, name, text, value):
    lab.write("keeping.py", KEEPING)
    method = f"{{estimator: 'keeping:Keeps', params: {{{name}: {text}}}}}"
    lab.write("s.yaml", f"datasets: [zoo]\nseeds: 1\nmethods: [{method}]")
    assert repr(lab.plan().runs[0].cell.spec.params[name]) == repr(value)
    try:
        with method_named(f"{lab.folder}/keeping.py:Keeps", {name: text}) as spec:
            model = fit_model(spec.build(0), load_dataset("zoo"))
    finally:
        sys.modules.pop("keeping", None)
    assert model.metadata.details[name] == repr(value)

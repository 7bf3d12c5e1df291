"""Boosting libraries get real categories, one thread and the run's seed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

STAND_INS = """
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline

class Spy(ClassifierMixin):
    def fit(self, X, y):
        self.details_ = {"set": self.get_params(), "y": sorted(set(y)), "gaps": X.isna().any()}
        return self
    def predict(self, X):
        return [0] * len(X)

class Cat(Spy):
    def __init__(self, random_seed=None, random_state=None, thread_count=None):
        self.given = {k: v for k, v in locals().items() if k != "self" and v is not None}
    def get_params(self, deep=True):
        assert not {"random_seed", "random_state"} <= self.given.keys()
        return dict(self.given)
    def set_params(self, **params):
        self.given |= params

class XGB(Spy, BaseEstimator):
    def __init__(self, enable_categorical=False):
        self.enable_categorical = enable_categorical
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

Cat.__module__, XGB.__module__ = "catboost.core", "xgboost.sklearn"
"""


@pytest.fixture
def table(lab):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"size [cm]": random.normal(size=300).round(2)})
    X["town"] = random.choice(list("abcdefg"), 300)
    y = np.where((X["town"] < "d") ^ (X["size [cm]"] > 0) ^ (random.random(300) < 0.1), "up", "low")
    X = X.mask(random.random(X.shape) < 0.1)
    X.assign(kind=y).to_csv(lab.folder / "t.csv", index=False)
    lab.write("mine.py", STAND_INS)
    return X.set_axis(["size", "town"], axis=1).astype({"town": "category"}), y


def only_run(lab, method):
    (run,) = lab.configure(method, datasets=["t.csv"], seeds=1).run().runs
    return run


def test_a_tag_for_text_does_not_cover_the_classes(lab, table):
    details = only_run(lab, "mine:XGB").details
    assert (details["y"], details["set"]) == ([0, 1], {"enable_categorical": True})


@pytest.mark.parametrize("params", [{}, {"random_seed": 7, "thread_count": 3}])
def test_parameters_that_are_listed_only_when_set(lab, table, params):
    details = only_run(lab, {"estimator": "mine:Cat", "params": params}).details
    usual = {"random_state": lab.done[0].random_state, "thread_count": 1}
    quiet = {"verbose": False, "allow_writing_files": False, "cat_features": ["town"]}
    assert (details["set"], details["gaps"]) == ((params or usual) | quiet, [True, False])


def direct(name, seed):
    if name == "sklearn":
        return HistGradientBoostingClassifier(random_state=seed)
    library = pytest.importorskip(name)
    if name == "lightgbm":
        return library.LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)
    if name == "xgboost":
        return library.XGBClassifier(random_state=seed, n_jobs=1, enable_categorical=True)
    quiet = {"verbose": False, "allow_writing_files": False}
    return library.CatBoostClassifier(20, random_seed=seed, cat_features=["town"], **quiet)


@pytest.mark.parametrize("wrapped", ["{}", "make_pipeline({})", "GridSearchCV({}, {{}}, cv=2)"])
@pytest.mark.parametrize(
    ("name", "built"),
    [
        ("sklearn", "sklearn.ensemble.HistGradientBoostingClassifier()"),
        ("lightgbm", "lightgbm.LGBMClassifier()"),
        ("xgboost", "xgboost.XGBClassifier()"),
        ("catboost", "catboost.CatBoostClassifier(20)"),
    ],
)
def test_a_study_gives_what_a_direct_call_gives(lab, table, name, built, wrapped):
    pytest.importorskip(name)
    lab.write(
        "mine.py",
        f"import sklearn.ensemble, {name}\nfrom sklearn.model_selection import GridSearchCV\n"
        f"from sklearn.pipeline import make_pipeline\ndef make(): return {wrapped.format(built)}",
    )
    run, (X, y) = only_run(lab, "mine:make"), table
    if name == "catboost":
        X["town"] = X["town"].cat.add_categories("(missing cell)").fillna("(missing cell)")
    rows = np.concatenate([run.holdout.train_rows, run.holdout.tune_rows])
    model = direct(name, lab.done[0].random_state).fit(X.iloc[rows], (y[rows] == "up").astype(int))
    assert run.probabilities == pytest.approx(model.predict_proba(X.iloc[run.holdout.rows]))

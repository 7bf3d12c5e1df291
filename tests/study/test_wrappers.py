"""A wrapper changes nothing but what it does itself."""

import numpy as np
import pytest

from mqsrun.study.estimators.fitting import EstimatorOnSplit
from mqsrun.study.results import load_tree
from tests.study.test_estimators import MIXED
from tests.study.test_protocols import table

WRAPPERS = """
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from mqsrun import C45Classifier, CARTClassifier, MQSClassifier
from stunts import Guess

def alone(kind):
    quick_mqs = MQSClassifier(solver="bitset", restarts=2)
    if kind == "weighted":
        return CARTClassifier(max_depth=1, class_weight={2: 1000})
    return {"c45": C45Classifier(), "mqs": quick_mqs, "tree": DecisionTreeClassifier()}[kind]

def grid(kind):
    return GridSearchCV(alone(kind), {}, cv=2)

def nested(kind):
    chain = Pipeline([("nothing", "passthrough"), ("learner", alone(kind))])
    return RandomizedSearchCV(chain, {"nothing": ["passthrough"]}, n_iter=1, cv=2)

def vote(kind):
    return VotingClassifier([("only", alone(kind))])

def bag(kind):
    return BaggingClassifier(alone(kind), n_estimators=1, bootstrap=False)

def weight_grid(kind):
    return GridSearchCV(DecisionTreeClassifier(max_depth=1), {"class_weight": [{2: 1000}]}, cv=2)

def scaled(kind):
    return make_pipeline(StandardScaler(), LogisticRegression())

def imputed(kind):
    return make_pipeline(StandardScaler(), SimpleImputer(), LogisticRegression())

def vote_of_grid(kind):
    return VotingClassifier([("only", grid(kind))])

def bag_of_grid(kind):
    return BaggingClassifier(grid(kind))

class Threaded(Guess):
    def __init__(self, n_jobs=None, random_state=None):
        super().__init__(random_state=random_state)
        self.n_jobs = n_jobs

def inside():
    return GridSearchCV(Threaded(), {})
"""


def run_each(lab, wrappers, kind, dataset):
    lab.write("wrap.py", WRAPPERS)
    lab.write("t.csv", MIXED)
    methods = [{"estimator": f"wrap:{name}", "params": {"kind": kind}} for name in wrappers]
    results = lab.configure(*methods, datasets=[dataset], seeds=1).run()
    assert results.failures == ()
    return results


@pytest.mark.parametrize(("kind", "dataset"), [("c45", "ttt"), ("mqs", "zoo"), ("tree", "t.csv")])
@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
def test_a_search_of_nothing_gives_the_learners_own_result(lab, kind, dataset):
    results = run_each(lab, ["alone", "grid", "nested"], kind, dataset)
    assert len({(run.predictions, run.nodes, str(run.importances)) for run in results.runs}) == 1
    encoding = "one-hot" if kind == "tree" else "none"
    assert [method.encoding for method in results.methods] == [encoding] * 3
    if kind != "tree":
        assert load_tree(lab.out, dataset, "nested", 0).n_nodes == results.runs[0].nodes


def test_a_vote_of_one_gives_the_learners_own_result(lab):
    alone, vote = run_each(lab, ["alone", "vote"], "c45", "ttt").runs
    assert vote.predictions == alone.predictions


def test_a_library_gets_one_thread_unless_the_config_says_otherwise(lab):
    lab.write("wrap.py", WRAPPERS)
    asked = {"name": "asked", "estimator": "wrap:Threaded", "params": {"n_jobs": 2}}
    tasks = lab.configure("wrap:Threaded", "wrap:inside", asked, seeds=1).plan().runs
    plain, wrapped, asked = (task.cell.spec.build(0) for task in tasks)
    assert (plain.n_jobs, wrapped.estimator.n_jobs, asked.n_jobs) == (1, 1, 2)


@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
def test_class_weights_reach_their_class_through_any_wrapper(lab):
    """zoo's classes are 1 to 7, so the class 2 has the code 1."""
    results = run_each(lab, ["alone", "grid", "vote", "bag", "weight_grid"], "weighted", "zoo")
    for run in results.runs:
        pairs = zip(run.holdout.truth, run.predictions, strict=True)
        assert {predicted for truth, predicted in pairs if truth == "2"} == {"2"}, run.method
        assert set(run.predictions) <= set(results.runs[0].predictions), run.method


def on_split(lab, task):
    return EstimatorOnSplit(
        task.cell.spec, lab.plan().data[task.split.table], task.split.rows(), 0, {}
    )


def test_a_pipeline_gets_nan_only_if_it_can_deal_with_it(lab):
    run_each(lab, ["scaled", "imputed"], "", "t.csv")
    assert [np.isnan(on_split(lab, task).inputs.learning).any() for task in lab.done] == [
        False,
        True,
    ]


@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
def test_groups_reach_a_search_inside_a_wrapper_or_the_run_is_refused(lab):
    lab.write("wrap.py", WRAPPERS)
    lab.write("t.csv", table(60))
    kinds = {"vote_of_grid": "tree", "bag_of_grid": "tree", "bag": "mqs"}
    methods = [{"estimator": f"wrap:{name}", "params": {"kind": kinds[name]}} for name in kinds]
    results = lab.configure(
        *methods, datasets=[{"path": "t.csv", "groups": "person"}], seeds=1
    ).run()
    assert ["cannot reach it" in failure.message for failure in results.failures] == [True, True]
    task = lab.plan().runs[0]
    groups = lab.plan().data[task.split.table].groups[task.split.rows().learning]
    folds = on_split(lab, task).estimator.estimators[0][1].cv
    assert [set(groups[one]) & set(groups[other]) for one, other in folds] == [set(), set()]

"""A wrapper changes nothing but what it does itself."""

import pytest

from mqsrun.study.results import load_tree
from tests.study.test_estimators import MIXED

WRAPPERS = """
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from mqsrun import C45Classifier, MQSClassifier
from stunts import Guess

def alone(kind):
    quick_mqs = MQSClassifier(solver="bitset", restarts=2)
    return {"c45": C45Classifier(), "mqs": quick_mqs, "tree": DecisionTreeClassifier()}[kind]

def grid(kind):
    return GridSearchCV(alone(kind), {}, cv=2)

def nested(kind):
    chain = Pipeline([("nothing", "passthrough"), ("learner", alone(kind))])
    return RandomizedSearchCV(chain, {"nothing": ["passthrough"]}, n_iter=1, cv=2)

def vote(kind):
    return VotingClassifier([("only", alone(kind))])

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

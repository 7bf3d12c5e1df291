"""A learner of the user's own in a study."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from sklearn.tree import DecisionTreeClassifier

from mqsrun.errors import InputError, InputWarning
from tests.study.conftest import found

MINE = "from stunts import Guess\nclass Mine(Guess):\n    pass\n"
PIPELINES = """
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

def scaled():
    return make_pipeline(StandardScaler(), ExtraTreeClassifier(random_state=0))

def by_name():
    columns = make_column_transformer((OneHotEncoder(), ["a5"]))
    return make_pipeline(columns, DecisionTreeClassifier())

def rotated():
    return make_pipeline(PCA(), DecisionTreeClassifier())

def searched():
    return GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1]}, cv=2)
"""
MIXED = "colour,size,class\n" + "".join(
    f"{['red', 'blue', '?'][n % 3]},{'?' if n % 4 == 0 else n % 7},c{n % 2}\n" for n in range(40)
)


def test_a_scikit_learn_tree_is_measured_as_it_measures_itself(lab):
    methods = "sklearn.tree:DecisionTreeClassifier", "stunts:Spy"
    run, spied = lab.configure(*methods, seeds=1).run().runs
    seen = spied.details
    tree = DecisionTreeClassifier(random_state=seen["seed"]).fit(seen["X"], seen["y"])
    assert (run.nodes, run.height) == (tree.tree_.node_count, tree.tree_.max_depth)
    assert run.predictions == tuple(map(str, tree.predict(seen["holdout"])))
    assert list(run.importances) == [f"a{n}" for n in range(1, 7)]
    assert run.importances["a1"] == pytest.approx(tree.feature_importances_[:3].sum())
    assert (spied.nodes, spied.leaves, spied.height, spied.importances) == (None, None, None, {})


def test_a_forest_has_importances_but_no_size(lab):
    forest = {"estimator": "sklearn.ensemble:RandomForestClassifier"}
    forest["params"] = {"n_estimators": 3, "n_jobs": 2}
    (run,) = lab.configure(forest, seeds=1).run().runs
    assert run.nodes is None
    assert sum(run.importances.values()) == pytest.approx(1)


def test_our_own_learner_as_an_estimator_is_the_same_learner(lab):
    ours, theirs = lab.configure("c45", "mqsrun:C45Classifier", seeds=1).run().runs
    assert (ours.predictions, ours.nodes) == (theirs.predictions, theirs.nodes)


def test_a_pipeline_is_seeded_per_run(lab):
    lab.write("chains.py", PIPELINES)
    results = lab.configure("chains:scaled", split={"draw": "once"}).run()
    assert len({run.predictions for run in results.runs}) == 3
    assert found(lab.run(lab.out / "again")) == found(results)


def test_the_tree_inside_a_pipeline_or_a_search_is_measured(lab):
    lab.write("chains.py", PIPELINES)
    scaled = {"estimator": "chains:scaled", "params": {"extratreeclassifier__max_depth": 2}}
    lab.configure(scaled, "chains:by_name", "chains:rotated", "chains:searched", seeds=1)
    scaled, by_name, rotated, searched = lab.run().runs
    assert (scaled.height, searched.nodes, searched.importances["a5"]) == (2, 3, 1)
    assert sum(scaled.importances.values()) == pytest.approx(1)
    assert by_name.leaves <= 4
    assert rotated.importances == {}  # its columns are no attributes


def test_a_plain_class_that_draws_from_numpy_is_repeatable(lab):
    lab.write(
        "plain.py",
        "import numpy as np\nclass Plain:\n"
        "    def fit(self, X, y): self.y = y\n"
        "    def predict(self, X): return np.random.choice(self.y, len(X))",
    )
    results = lab.configure("plain:Plain", split={"draw": "once"}).run()
    assert len({run.predictions for run in results.runs}) == 3
    assert found(lab.run(lab.out / "again")) == found(results)


@pytest.mark.parametrize("encoding", ["one-hot", "codes"])
def test_encoded_input_has_no_gaps_and_learns_nothing_from_the_holdout(lab, encoding):
    lab.write("t.csv", MIXED)
    lab.configure({"estimator": "stunts:Spy", "encoding": encoding}, datasets=["t.csv"], seeds=1)
    seen, split = lab.run().runs[0].details, lab.plan().runs[0].split.rows()
    learning = [*split.train, *split.tune]
    median = np.median([n % 7 for n in learning if n % 4])
    colours = [[0, 1, 0], [1, 0, 0], [0, 0, 1]] if encoding == "one-hot" else [[1], [0], [2]]
    expected = [[*colours[n % 3], n % 7 if n % 4 else median] for n in (*learning, *split.holdout)]
    assert seen["X"] + seen["holdout"] == expected
    assert seen["y"] == [n % 2 for n in learning]


@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
def test_an_unseen_value_sets_no_column_and_a_huge_encoding_is_refused(lab, monkeypatch):
    lab.write("t.csv", "id,class\n" + "".join(f"r{n},c{n % 2}\n" for n in range(20)))
    run = lab.configure("stunts:Spy", datasets=["t.csv"], seeds=1).run().runs[0]
    assert run.details["holdout"] == [[0] * 14] * 6
    monkeypatch.setattr("mqsrun.study.estimators.encoding.MAX_ENCODED_CELLS", 100)
    assert "drop the column 'id'" in lab.run(lab.out / "again").failures[0].message


def test_parameters_may_name_classes(lab):
    dummy = {"estimator": "sklearn.dummy:DummyClassifier"}
    dummy["params"] = {"strategy": "constant", "constant": "good"}
    tree = {"estimator": "sklearn.tree:DecisionTreeClassifier"}
    tree["params"] = {"min_samples_split": 9999, "class_weight": {"good": 1000}}
    runs = lab.configure(dummy, tree, datasets=["car"], seeds=1).run().runs
    assert [set(run.predictions) for run in runs] == [{"good"}, {"good"}]


def test_unquoted_parameters_are_what_they_would_be_in_python(lab):
    lab.write(
        "s.yaml",
        "datasets: [car]\nmethods:\n- estimator: stunts:Spy\n  params:\n"
        "    anything: [1e-3, 010, -2., '5', no, True, None, null, 1.5.2, {k: 1, 2: 3}]\n"
        "    switch: no\n    pair: [1, 2]",
    )
    assert repr(lab.plan().outline.methods[0].params) == repr(
        {
            "anything": [0.001, 10, -2.0, "5", "no", True, None, None, "1.5.2", {"k": 1, 2: 3}],
            "switch": False,
            "pair": (1, 2),
        }
    )


@pytest.mark.parametrize("edited", ["mine.py", "kit/parts.py"])
def test_editing_a_source_reruns_its_runs_alone(lab, edited):
    lab.write("mine.py", "import kit.base\n" + MINE)
    lab.write("kit/base.py", "from . import parts")
    lab.write("kit/parts.py", "SIZE = 1")
    lab.configure("mine:Mine", "stunts:Guess", "cart").run()
    lab.write("unrelated.py", "SIZE = 1")
    lab.write(edited, (lab.folder / edited).read_text() + "\nSIZE = 2")
    assert len(lab.run().runs) == 9
    assert [task.cell.method for task in lab.done] == ["Mine"] * 3


def test_the_callers_own_import_of_the_file_is_left_alone(lab, monkeypatch):
    lab.write("own.py", "from sklearn.dummy import DummyClassifier as Mine\nSIZE = 1")
    monkeypatch.syspath_prepend(lab.folder)
    own = importlib.import_module("own")
    lab.configure("own:Mine").plan()
    lab.write("own.py", "SIZE = 22")
    assert importlib.reload(own).SIZE == 22
    assert sys.modules.pop("own") is own


@pytest.mark.parametrize(
    ("method", "source", "message"),
    [
        ("mine:Mine", "def broken(:", "SyntaxError.*mine.py, line 1"),
        ("mine:Mine", "raise SystemExit(3)", "SystemExit"),
        ("mine:Nine", MINE, "no attribute 'Nine'"),
        ("nine:Mine", MINE, "neither installed nor in"),
        ("mine:Mine", "class Mine: pass", "needs `fit` and `predict`"),
        ({"estimator": "mine:Mine", "params": {"stund": 1}}, MINE, "did you mean 'stunt'"),
    ],
)
def test_an_estimator_that_cannot_be_built_stops_the_study_at_once(lab, method, source, message):
    lab.write("mine.py", source)
    with pytest.raises(InputError, match=rf"s.yaml, line \d+: methods.*{message}"):
        lab.configure(method).plan()


@pytest.mark.parametrize("name", ["random", "numpy"])
def test_a_file_may_not_take_the_name_of_another_module(lab, name):
    lab.write(f"{name}.py", "")
    with pytest.raises(InputError, match="rename this file"):
        lab.configure(f"{name}:Mine").plan()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [0]", "1 values for 130 rows"),
        ("return [0.5] * len(X)", "0.5, which is not a class"),
        ("raise SystemExit('enough')", "SystemExit: enough"),
    ],
)
def test_a_wrong_prediction_is_a_failed_run(lab, body, message):
    lab.write("mine.py", MINE + f"    def predict(self, X): {body}")
    (failure,) = lab.configure("mine:Mine", seeds=1).run().failures
    assert message in failure.message


def test_a_folder_of_scripts_does_not_hide_an_installed_package(lab):
    lab.write("sklearn/trial.py", "")
    assert len(lab.configure("stunts:Guess").run().runs) == 3


def test_the_manuals_learner_runs_and_has_a_size(lab):
    manual = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
    lab.write("my_learner.py", manual.split("my_learner.py <<'END'")[1].split("END")[0])
    (run,) = lab.configure("my_learner:ShallowTree", seeds=1).run().runs
    assert (run.height, run.nodes) == (2, 2 * run.leaves - 1)


def test_a_tree_of_another_library_is_measured_by_its_methods(lab):
    methods = "    def get_n_leaves(self): return 4\n    def get_depth(self): return 3"
    lab.write("mine.py", MINE + methods)
    (run,) = lab.configure("mine:Mine", seeds=1).run().runs
    assert (run.nodes, run.leaves, run.height) == (7, 4, 3)


def test_leaves_alone_give_no_nodes_and_no_warning(lab):
    lab.write("mine.py", MINE + "    def get_n_leaves(self): return 4")
    (run,) = lab.configure("mine:Mine", seeds=1).run().runs
    assert (run.nodes, run.leaves, list(run.warnings)) == (None, 4, [])


def test_details_take_any_keys_but_no_false_time(lab):
    source = """
import numpy as np
from sklearn.dummy import DummyClassifier
class Asker(DummyClassifier):
    details_ = {"queries": 3, "solver_seconds": "none", "by_class": {np.int64(1): [{(0, 1): 2}]}}
"""
    lab.write("asker.py", source)
    with pytest.warns(InputWarning, match="is left out, as it is not"):
        run = lab.configure("asker:Asker", seeds=1).run().runs[0]
    assert run.details == {"queries": 3, "by_class": {"1": [{"(0, 1)": 2}]}}


@pytest.mark.parametrize(("dataset", "favoured"), [("monk1", "1"), ("monk1", "0"), ("zoo", "2")])
def test_class_weights_go_to_the_classes_that_they_name(lab, dataset, favoured):
    """zoo's classes are 1 to 7, so their names are not their codes."""
    params = f"{{n_estimators: 3, min_samples_split: 9999, class_weight: {{{favoured}: 1000}}}}"
    forest = f"{{estimator: 'sklearn.ensemble:RandomForestClassifier', params: {params}}}"
    lab.write("s.yaml", f"datasets: [{dataset}]\nseeds: 1\nmethods: [{forest}]")
    assert set(lab.run().runs[0].predictions) == {favoured}


def test_a_class_weight_for_no_class_is_refused(lab):
    tree = {"estimator": "sklearn.tree:DecisionTreeClassifier", "params": {"class_weight": {0: 2}}}
    (failure,) = lab.configure(tree, datasets=["car"], seeds=1).run().failures
    assert "class_weight: unknown class '0'; choose from acc, good" in failure.message


@pytest.mark.parametrize(
    ("stated", "size"),
    [
        ({"n_nodes": 6, "n_leaves": 4, "depth": 2}, (6, 4, 2)),
        ({"n_nodes": 11}, (11, None, None)),
        ({"n_leaves": 5, "depth": 1}, (None, 5, 1)),  # no binary tree has that shape
    ],
)
@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
def test_an_estimator_states_its_size(lab, stated, size):
    methods = "".join(f"    def get_{name}(self): return {n}\n" for name, n in stated.items())
    lab.write("mine.py", MINE + methods)
    (run,) = lab.configure("mine:Mine", seeds=1).run().runs
    assert (run.nodes, run.leaves, run.height) == size


def test_the_versions_of_the_users_libraries_are_recorded(lab):
    lab.write("mine.py", "import json, yaml\n" + MINE)
    versions = lab.configure("mine:Mine", seeds=1).run().versions
    assert versions["yaml"] == yaml.__version__
    assert not versions.keys() & {"json", "mine", "stunts", "sklearn"}

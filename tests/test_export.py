import csv
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib import pyplot
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from mqsrun import C45Classifier, CARTClassifier, InputError, InputWarning, load_dataset
from mqsrun.cli import main
from mqsrun.learners.registry import METHODS, learner_class
from mqsrun.models.export import export_rules, export_text, load_model, plot_tree, save_model
from tests.learners.test_battery import QUICK, mixed_table

X = pd.DataFrame({"age": [20, 30, 60, 70] * 2, "town": ["a"] * 8})
Y = pd.Series(["no", "no", "$yes$", "$yes$"] * 2, name="retired")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.json"


@pytest.fixture
def model():
    yield CARTClassifier().fit(X, Y)
    pyplot.close("all")


def test_text_and_rules(model):
    assert export_text(model).splitlines()[1:] == [
        "|-- age <= 45 -> no (4 rows)",
        "`-- age > 45 -> $yes$ (4 rows)",
    ]
    assert export_rules(model) == (
        "if age <= 45 then no (4 rows)\nif (age > 45 or missing) then $yes$ (4 rows)"
    )


@pytest.mark.parametrize("name", METHODS)
def test_a_loaded_model_predicts_as_its_estimator(name, path):
    X, y = mixed_table()
    model = learner_class(name)(random_state=np.int64(0), **QUICK.get(name, {}))
    if "class_weight" in model.get_params():
        model.set_params(class_weight={np.str_("01"): 3.0})
    save_model(model.fit(X[:100], y[:100]), path)
    loaded = pickle.loads(pickle.dumps(load_model(path)))
    shuffled = X.iloc[:, ::-1].assign(extra=1)
    np.testing.assert_array_equal(loaded.predict_proba(shuffled), model.predict_proba(X))
    assert loaded.predict(shuffled).tolist() == model.predict(X).tolist()
    assert export_text(loaded) == export_text(model)
    saved = path.read_bytes()
    save_model(loaded, path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("labels", [(10, 9), (True, False), (2.0, -1.0), ("10", "9")])
def test_classes_keep_their_type(labels, path):
    y = np.array(labels * 2)
    save_model(CARTClassifier().fit([[0], [1]] * 2, y), path)
    loaded = load_model(path)
    assert repr(loaded.predict([[0], [1]]).tolist()) == repr(list(labels))
    assert get_scorer("roc_auc")(loaded, [[0], [1]] * 2, y) == 1


def test_files_go_both_ways_between_python_and_the_commands(model, path, tmp_path):
    def run(*args):
        return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)

    table = tmp_path / "t.csv"
    X.assign(retired=Y).to_csv(table, index=False)
    save_model(model, path)
    result = run("predict", path, table)
    assert [row["prediction"] for row in csv.DictReader(result.stdout.splitlines())] == list(Y)
    assert "Accuracy: 1.0000" in result.stderr

    run("fit", "soy-l", "--method", "c45", "--out", path)
    soy = load_dataset("soy-l")
    assert load_model(path).score(soy.X, soy.y) == C45Classifier().fit(soy.X, soy.y).score(
        soy.X, soy.y
    )


def test_a_loaded_model_names_what_it_cannot_do(model, path):
    save_model(model, path)
    loaded = load_model(path)
    with pytest.raises(InputError, match="X has no column 'age'"):
        loaded.predict(X[["town"]])
    with pytest.raises(InputError, match="X has 3 columns, but needs 2"):
        loaded.predict([[1, 2, 3]])
    with pytest.raises(InputError, match="cannot be fitted"):
        loaded.fit(X, Y)


def test_a_search_stands_for_its_best_tree_but_a_pipeline_cannot_be_saved(model, path):
    search = GridSearchCV(CARTClassifier(), {"max_depth": [1]}, cv=2).fit(X, Y)
    save_model(search, path)
    assert export_text(search) == export_text(load_model(path)) == export_text(model)
    pipeline = make_pipeline(StandardScaler(), CARTClassifier()).fit(X[["age"]], Y)
    assert "x0 <= 0" in export_text(pipeline)
    with pytest.raises(InputError, match="earlier steps"):
        save_model(pipeline, path)


def test_a_wrapper_that_predicts_by_its_own_rule_is_shown_but_not_saved(model, path):
    wrapper = FixedThresholdClassifier(CARTClassifier(), threshold=0.9).fit(X, Y)
    assert export_text(wrapper) == export_text(model)
    with pytest.raises(InputError, match="a wrapper's own predictions"):
        save_model(wrapper, path)


def test_what_has_no_tree_of_ours_is_refused():
    with pytest.raises(NotFittedError):
        export_text(CARTClassifier())
    with pytest.raises(InputError, match="another library's tree"):
        export_text(DecisionTreeClassifier().fit(X[["age"]], Y))


def test_the_plot_has_the_names_and_fits_given_axes(model):
    whole = plot_tree(model)
    assert {"age", "≤ 45", "$yes$", "100% right"} <= {text.get_text() for text in whole.texts}
    assert not any(text.get_parse_math() for text in whole.texts)
    small = plot_tree(model, ax=pyplot.subplots(figsize=(1, 1))[1])
    assert small.texts[0].get_fontsize() < whole.texts[0].get_fontsize() / 2
    assert "+ 2 nodes" in {text.get_text() for text in plot_tree(model, max_depth=0).texts}


def test_a_notebook_shows_the_top_of_a_fitted_tree():
    car = load_dataset("car")
    model = CARTClassifier(random_state=0)
    assert "image/svg+xml" not in model._repr_mimebundle_()
    picture = ElementTree.fromstring(model.fit(car.X, car.y)._repr_mimebundle_()["image/svg+xml"])
    assert 40 < len(picture.findall("*[@rx]")) <= 80 < model.tree_.n_nodes


@pytest.mark.parametrize(("no", "yes"), [("FALSE", "TRUE"), ("false", "true"), ("False", "True")])
def test_a_files_model_takes_pandas_own_truths_and_classes(path, no, yes):
    table = path.with_name("t.csv")
    table.write_text("vip,y\n" + f"{yes},1\n{no},0\n" * 4)
    options = ["--method", "cart", "--set", "class_weight={1:2}", "--out", path]
    assert CliRunner().invoke(main, ["fit", *map(str, [table, *options])]).exit_code == 0
    frame = pd.read_csv(table)
    assert frame["vip"].dtype == bool
    assert load_model(path).score(frame, frame["y"]) == 1
    with pytest.warns(InputWarning, match="never saw: 'maybe'"):
        load_model(path).predict(pd.DataFrame({"vip": ["maybe"]}))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--method", "mqs", "--set", "max_leaves=4"], "set --method to mqs-plus or cart"),
        (["--method", "mine.py"], "as in mine.py:MyTree"),
        (["--drop", "legs,eggs"], "unknown column 'legs,eggs'"),
    ],
)
def test_a_near_miss_is_told_the_way_out(path, options, advice):
    assert advice in CliRunner().invoke(main, ["fit", "zoo", "--out", str(path), *options]).stderr

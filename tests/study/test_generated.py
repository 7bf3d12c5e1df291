import numpy as np
import pytest
from sklearn.datasets import make_moons

from mqsrun.errors import InputError, InputWarning
from mqsrun.study.planning import generated

MAKERS = """
import numpy as np
import pandas as pd

def unseeded(rows=40):
    X = np.random.rand(rows, 2)
    return X, X[:, 0] > np.random.rand(rows)

def mixed(seed):
    rng = np.random.default_rng(seed)
    size = pd.Categorical(rng.choice(["low", "high"], 40), ["low", "high"], ordered=True)
    X = pd.DataFrame({"n": rng.integers(9, size=40), "c": ["u", None] * 20, "size": size})
    return X.set_axis(range(40, 0, -1)), (X.n > 4) * 1.0

def wild():
    return np.random.default_rng().random((40, 2)), [0, 1] * 20

def given(X, y):
    return X, y
"""


def configure(lab, generator, **params):
    lab.write("makers.py", MAKERS)
    return lab.configure("cart", datasets=[{"generator": generator, "params": params}])


def tables(plan):
    return [plan.data[run.split.table] for run in plan.runs]


def test_each_repetition_has_the_rows_of_its_seed(lab):
    results = configure(lab, "sklearn.datasets:make_moons", n_samples=60, noise=0.3).run()
    for run, table in zip(results.runs, tables(lab.plan()), strict=True):
        X, y = make_moons(60, noise=0.3, random_state=run.repetition)
        assert np.array_equal(table.X, X)
        assert run.holdout.truth == tuple(map(str, y[run.holdout.rows]))
        assert run.scores["accuracy"] > 0.6
    (info,) = results.datasets
    assert (info.name, info.rows, info.params["noise"]) == ("make_moons", 60, 0.3)


def test_a_function_with_no_seed_is_seeded_too(lab):
    np.random.seed(7)
    first = [table.key for table in tables(configure(lab, "makers:unseeded").plan())]
    assert np.random.rand() == np.random.RandomState(7).rand()
    assert len(set(first)) == 3
    assert first == [table.key for table in tables(lab.plan())]


def test_only_other_rows_repeat_the_runs(lab):
    configure(lab, "makers:unseeded").run()
    lab.run()
    assert lab.done == []
    lab.write("makers.py", MAKERS + "\nCHANGED = True\n")
    lab.run()
    assert lab.done == []
    lab.write("makers.py", MAKERS + "\nunseeded = mixed\n")
    lab.run()
    assert len(lab.done) == 3


def test_columns_keep_their_kinds(lab):
    table = tables(configure(lab, "makers:mixed").plan())[0]
    assert (table.X.n.dtype, table.X.c.isna().sum(), table.classes) == (float, 20, {"0", "1"})
    assert table.X["size"].cat.ordered
    assert list(table.X["size"].cat.categories) == ["low", "high"]
    assert np.array_equal(table.X.n > 4, table.y == "1")


def test_a_function_that_ignores_the_seed_is_noted(lab):
    with pytest.warns(InputWarning, match="gave other rows for the same seed"):
        configure(lab, "makers:wild").plan()
    with pytest.warns(InputWarning, match="the same rows for every seed"):
        configure(lab, "makers:given", X=[[1], [2]] * 9, y=["a", "b"] * 9).plan()


@pytest.mark.slow
def test_workers_get_each_repetitions_rows(lab, tmp_path):
    inline = configure(lab, "makers:unseeded").run(tmp_path / "inline")
    assert [run.predictions for run in lab.run(jobs=1).runs] == [r.predictions for r in inline.runs]


@pytest.mark.parametrize(
    ("generator", "params", "message"),
    [
        ("makers.given", {}, 'must have the form "module:function"'),
        ("makers:gone", {}, "datasets.generator: cannot load 'makers:gone'"),
        ("makers:unseeded", {"row": 3}, "params.row: unknown parameter 'row'; did you mean 'rows'"),
        ("makers:unseeded", {"rows": -1}, "with the seed 0, makers:unseeded raised ValueError"),
        ("random:random", {}, "did not return two things"),
        ("makers:given", {"X": 1, "y": 2}, "did not return a table X"),
        ("makers:given", {"X": [[1], [2]], "y": [1]}, r"shape \(2, 1\) and 1 classes"),
        ("makers:given", {"X": [[1], [2]], "y": [1, 1]}, "a single class"),
        ("makers:given", {"X": [[1], [2]], "y": [1, None]}, "a row with no class"),
        ("makers:given", {"X": [[1], [2]], "y": [1, 0.5]}, "fractions in y"),
        ("makers:given", {"X": [[1], ["inf"]], "y": [1, 0]}, "an infinite number"),
    ],
)
def test_a_mistake_is_named_with_its_line(lab, generator, params, message):
    with pytest.raises(InputError, match=rf"line \d+: .*{message}"):
        configure(lab, generator, **params).plan()


def test_too_many_cells_are_refused(lab, monkeypatch):
    monkeypatch.setattr(generated, "MAX_CELLS", 239)
    with pytest.raises(InputError, match="over 239 cells"):
        configure(lab, "makers:unseeded").plan()

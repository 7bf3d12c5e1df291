"""The studies of docs/experiments.md run, in small form."""

import re
from pathlib import Path

import pandas as pd
import pytest

from mqsrun import run_study
from mqsrun.study.config import load_config
from mqsrun.study.config.schema import Settings

MANUAL = (Path(__file__).parents[2] / "docs/experiments.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


def run(config, out, **options):
    study = run_study(config, out, seeds=1, debug=True, **options)
    assert study.failures == ()
    return study.runs


@pytest.mark.parametrize(("name", "number"), [("depth", 1), ("learning-curve", 3), ("noise", 4)])
def test_the_manual_shows_the_shipped_config(lab, name, number):
    lab.write("s.yaml", EXAMPLES[number])
    shown, shipped = (load_config(config).model_dump() for config in (lab.config, name))
    for key in Settings.model_fields.keys() - {"name", "description"}:
        if key in ("datasets", "methods"):
            assert all(entry in shipped[key] for entry in shown[key])
        else:
            assert shown[key] == shipped[key]


@pytest.mark.slow
def test_methods_by_depth(tmp_path):
    runs = run("depth", tmp_path, datasets=["monk1"]).set_index(["method", "depth"])
    assert runs.height["cart"].to_dict() == {2: 2, 3: 3, 4: 4, 5: 5}
    assert runs.train_accuracy["cart"].is_monotonic_increasing
    assert runs.objective.count() == 8
    assert runs.objective["greedy"].is_monotonic_decreasing
    assert runs.objective["greedy", 5] < runs.objective["greedy", 2]


@pytest.mark.slow
def test_a_learning_curve(tmp_path):
    runs = run("learning-curve", tmp_path, datasets=["ttt"], methods=["cart"])
    accuracy = runs.groupby("rows").accuracy.mean()
    assert accuracy[25] + 0.1 < accuracy[400]
    assert (runs.groupby("fold").holdout_rows.nunique() == 1).all()


@pytest.mark.slow
def test_accuracy_against_noise(tmp_path):
    options = {"datasets": ["two-classes"], "methods": ["cart-tuned"], "predictions": True}
    accuracy = run("noise", tmp_path, **options).set_index("noise").accuracy
    assert accuracy[0.4] + 0.1 < accuracy[0]
    rows = pd.read_csv(tmp_path / "predictions.csv")
    shares = (rows.truth == rows.prediction).groupby(rows.noise).mean()
    assert shares.to_dict() == pytest.approx(accuracy.to_dict())


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*get_n_nodes")
def test_two_optimal_solvers_agree(lab):
    pytest.importorskip("pystreed")
    pytest.importorskip("pycontree")
    lab.write("solvers.py", re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0])
    lab.write("s.yaml", EXAMPLES[2])
    runs = run(lab.config, lab.out, datasets=["monk1"]).set_index(["method", "depth"])
    optimal = runs.train_accuracy["contree"].tolist()
    assert runs.objective["streed"].tolist() == pytest.approx(optimal)
    assert (runs.train_accuracy["cart"] <= optimal).all()
    assert runs.leaves.notna().all()

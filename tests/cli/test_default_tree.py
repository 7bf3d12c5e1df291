"""`fit` with no option, its honest scores, and `show --data` on a later file."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from mqsrun import load_model
from mqsrun.cli.fit import default_leaves
from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import LaterRows
from mqsrun.models import validation


def customers(seed=3, n_rows=600):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"calls": rng.integers(6, size=n_rows), "plan": rng.choice(["basic", "gold"], n_rows)}
    )
    leaves = rng.random(n_rows) < np.where(table["calls"] > 3, 0.45, 0.05)
    return table.assign(churn=np.where(leaves, "yes", "no"))


def fitted(mqsrun, table, *options):
    table.to_csv("t.csv", index=False)
    return json.loads(mqsrun("fit", "t.csv", "--json", *options).stdout)


def test_it_prints_the_tree_its_scores_and_its_columns(mqsrun):
    table = customers()
    result = fitted(mqsrun, table)
    assert (result["leaves"], result["importances"]) == (2, {"calls": 1})
    assert result["cv"]["brier"] < result["cv"]["baseline"]["brier"]
    assert "likely_leak" not in result
    assert [path.name for path in Path().iterdir()] == ["t.csv"]

    text, often = mqsrun("fit", "t.csv", "--out", "m.json").stdout, table[table["calls"] > 3]
    cases = f"{(often['churn'] == 'yes').sum()} of {len(often)} rows"
    assert "always 'no'" in text
    assert "matter most: calls (100%)" in text
    for shown in (
        text,
        *(mqsrun("show", "m.json", "--format", f).stdout for f in ("rules", "svg")),
    ):
        assert "risk of churn = yes" in shown
        assert cases in shown


def test_a_named_method_keeps_its_own_defaults(mqsrun):
    assert "cv" not in fitted(mqsrun, customers(), "--method", "mqs-plus", "--out", "m.json")
    params = json.loads(Path("m.json").read_bytes())["params"]
    assert (params["objective"], params["max_leaves"]) == ("accuracy", None)


def test_many_classes_get_more_leaves():
    assert [default_leaves(n) for n in (2, 4, 10, 26, 100)] == [16, 16, 40, 64, 200]


def test_the_chosen_class_is_saved_with_the_tree(mqsrun):
    fitted(mqsrun, customers(), "--positive", "NO", "--out", "m.json")
    text = mqsrun("show", "m.json").stdout
    assert "risk of churn = no" in text
    assert "churn = yes" not in text


def test_the_result_does_not_depend_on_the_cores(mqsrun, monkeypatch):
    results = []
    for cores in (1, 5):
        monkeypatch.setattr(validation, "cpu_count", lambda cores=cores: cores)
        results.append(fitted(mqsrun, customers(), "--sizes", "1,2,8"))
    assert results[0] == results[1]
    assert results[0]["cv"]["max_leaves"] == 2


def test_groups_stop_a_tree_from_recognising_patients(mqsrun):
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(
        {"patient_id": [f"P{n}" for n in range(30)], "height": rng.normal(170, 9, 30).round(1)}
    )
    visits = pd.concat([patients.assign(ill=rng.choice(["yes", "no"], 30))] * 10)
    assert fitted(mqsrun, visits, "--drop", "patient_id")["cv"]["roc_auc"] > 0.85
    assert fitted(mqsrun, visits, "--groups", "patient_id")["cv"]["roc_auc"] < 0.7
    assert "matter most" not in mqsrun("fit", "t.csv", "--groups", "patient_id").stdout


def test_later_rows_show_a_rule_that_does_not_last(mqsrun):
    rng = np.random.default_rng(0)
    days, x = rng.integers(180, size=900), rng.integers(2, size=900)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    table = pd.DataFrame({"day": dates, "x": x, "late": (x + days // 30) % 2})
    assert fitted(mqsrun, table)["cv"]["accuracy"] > 0.9
    assert fitted(mqsrun, table, "--order-by", "day", "--cv", 2)["cv"]["accuracy"] < 0.6


def test_each_fold_is_tested_on_later_rows_of_new_groups():
    rng = np.random.default_rng(0)
    times, y = rng.integers(30, size=300).astype(float), rng.integers(2, size=300)
    groups = (times + rng.integers(6, size=300)).astype(int)
    times[:9] = np.nan
    for given in (None, groups):
        splits = LaterRows(4, times).split(y, given, 0)
        assert len(splits) == 4
        for split in splits:
            assert times[split.learning].max() < times[split.holdout].min()
            assert given is None or not set(groups[split.learning]) & set(groups[split.holdout])
    with pytest.raises(InputError, match="same time"):
        LaterRows(4, np.zeros(300)).split(y, None, 0)
    with pytest.raises(InputError, match="not by both"):
        LaterRows(4, times).split(y, np.zeros(300), 0)


def test_a_column_that_gives_the_outcome_away_is_named(mqsrun):
    table = customers()
    table.insert(0, "exit fee", np.where(table["churn"] == "yes", 20, 0))
    assert fitted(mqsrun, table)["likely_leak"] == "exit fee"
    assert re.search("likely leak.*--drop 'exit fee'", mqsrun("fit", "t.csv").stderr, re.DOTALL)


def test_a_later_file_is_scored_leaf_by_leaf(mqsrun):
    fitted(mqsrun, customers(), "--out", "m.json")
    later = customers(seed=1)
    later.loc[later["calls"] == 0, "churn"] = "yes"
    later.to_csv("later.csv", index=False)
    text = mqsrun("show", "m.json", "--data", "later.csv").stdout

    risks, left = load_model("m.json").predict_proba(later)[:, 1], later["churn"] == "yes"
    scores = (
        np.mean((risks > 0.5) == left),
        roc_auc_score(left, risks),
        brier_score_loss(left, risks),
    )
    assert re.search("this tree +" + " +".join(f"{score:.4f}" for score in scores), text)
    seldom = left[later["calls"] <= 3]
    assert re.search(
        rf"1 +{risks.min():.1%} +{seldom.mean():.1%} +{seldom.sum()} +{len(seldom)} +\*", text
    )

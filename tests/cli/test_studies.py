import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from mqsrun import run_study

SMALL = ("--datasets", "zoo,Balance Scale", "--methods", "c45,cart", "--seeds", 2, "--jobs", 1)


def loaded_by(imports):
    code = f"import sys, {imports}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    return set(done.stdout.split())


def test_help_and_import_load_no_heavy_library():
    loaded = loaded_by("mqsrun, mqsrun.cli")
    assert {"click", "numpy", "pandas", "pydantic", "rich"} & loaded == {"click"}


def test_importing_the_runner_loads_no_numba():
    assert {"joblib", "numba"} & loaded_by("mqsrun.study.running.runner") == {"joblib"}


@pytest.mark.slow
def test_a_study_its_report_and_one_of_its_trees(mqsrun):
    assert "8 are still to do" in mqsrun("experiment", "quick", *SMALL, "--dry-run").stdout
    assert not Path("results").exists()

    first = mqsrun("experiment", "quick", *SMALL)
    runs = pd.read_csv("results/quick/runs.csv")
    assert len(runs) == 8
    assert "8 of 8 runs done" in first.stderr

    Path("results/quick/report.md").unlink()
    assert mqsrun("report", "results/quick").stdout == first.stdout
    assert Path("results/quick/report.md").exists()

    run = ("--dataset", "ZOO", "--method", "cart", "--seed", 1)
    rules = mqsrun("show", "results/quick", *run, "--format", "rules").stdout.splitlines()
    nodes = runs.set_index(["dataset", "method", "seed"]).loc[("zoo", "cart", 1), "nodes"]
    assert 2 * len(rules) - 1 == nodes

    compared = mqsrun("compare", "results/quick/runs.csv", "--score", "accuracy", "--json")
    assert set(json.loads(compared.stdout)["mean_ranks"]) == {"c45", "cart"}


def test_without_downloads_the_paper_study_says_what_it_left_out(mqsrun):
    few = ("--methods", "c45,cart", "--seeds", 1, "--jobs", 1)
    assert "SHS" in mqsrun("experiment", "paper", *few, "--strict", code=2).stderr
    planned = mqsrun("experiment", "paper", *few, "--dry-run")
    result = mqsrun("experiment", "paper", *few)
    opening = Path("results/paper/report.md").read_text("utf-8")[:1500]
    for told in ("SHS is not downloaded", "The published split is not downloaded"):
        assert (result.stderr + result.stdout).count(told) == 1
        assert result.stderr.index(told) < result.stderr.index("runs done")
        assert told in planned.stderr
        assert told in opening
    assert pd.read_csv("results/paper/runs.csv")["dataset"].nunique() == 10


@pytest.mark.slow
def test_failed_runs_end_in_exit_code_1_with_the_others_reported(mqsrun):
    Path("mine.yaml").write_text(
        "datasets: [zoo]\nseeds: 1\nmethods:\n  - cart\n"
        "  - {name: bad, estimator: 'sklearn.svm:SVC', params: {C: -1}}\n"
    )
    assert "bad on zoo" in mqsrun("experiment", "mine.yaml", "--jobs", 1, code=1).stderr
    study = run_study("mine.yaml", jobs=1)
    assert study.runs["method"].tolist() == ["cart"]
    assert [failure.method for failure in study.failures] == ["bad"]


def test_a_failed_fetch_names_the_place_and_ends_in_exit_code_1(mqsrun, monkeypatch):
    monkeypatch.setenv("MQSRUN_DATA", "data")
    Path("mirror").mkdir()
    assert "mirror/" in mqsrun("fetch", "mushroom", "--mirror", "mirror", code=1).stderr
    calm = mqsrun("fetch", "zoo", "mushroom", "--mirror", "mirror", "--allow-missing")
    assert (calm.stderr, "1 not available" in calm.stdout) == ("", True)
    Path("mirror/agaricus-lepiota.data").write_text("changed")
    told = mqsrun("fetch", "mushroom", "--mirror", "mirror", "--allow-missing")
    assert "wrong SHA-256" in told.stderr
    assert "5 shipped" in mqsrun("fetch", "quick", "--mirror", "mirror").stdout


def test_list(mqsrun):
    lines = {line.split()[0]: line for line in mqsrun("list").stdout.splitlines() if line}
    assert "shipped" in lines["zoo"]
    assert "shipped" not in lines["SHS"]
    assert {"mqs-plus", "paper", "resampled"} <= set(lines)


def test_ctrl_c_ends_in_exit_code_130(mqsrun, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("mqsrun.datasets.load.load_dataset", interrupt)
    assert mqsrun("queries", "zoo", code=130).stderr == "Interrupted.\n"

"""The tutorial, run from an installed wheel in an empty folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.test_metrics import by_scikit_learn
from tests.test_docs import ROOT, blocks, untimed

# A new installation compiles its kernels.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def run(command, folder, env=None):
    done = subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def shell(tmp_path):
    """Run a script in the folder `work`, where `mqsrun` is that of a wheel built from here."""
    site, work = tmp_path / "site", tmp_path / "work"
    work.mkdir()
    run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    install = ["install", "--no-deps", "--no-index", "--target", site, wheel]
    run([sys.executable, "-m", "pip", *install], work)
    folders = [site / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    env = os.environ | {"PYTHONPATH": str(site), "PATH": os.pathsep.join(map(str, folders))}

    def shell(script):
        return run(["bash", "-e", "-c", script], work, env)

    assert str(site) in shell("python -c 'import mqsrun; print(mqsrun.__file__)'")
    return shell


def test_the_tutorial(shell, tmp_path):
    printed = untimed(shell("\n".join(blocks("tutorial.md", "sh"))))
    for shown in blocks("tutorial.md", "text"):
        assert untimed(shown) in printed

    work = tmp_path / "work"
    config = (work / "harvest.yaml").read_text("utf-8")
    others = (
        "balanced_accuracy, mean_class_accuracy, kappa, mcc, average_precision, log_loss, brier"
    )
    (work / "harvest.yaml").write_text(config.replace("[roc_auc]", f"[roc_auc, {others}]"), "utf-8")
    assert "of which 0 are still to do" in shell("mqsrun experiment harvest.yaml --dry-run")
    shell("mqsrun experiment harvest.yaml --predictions")
    check_metrics(work / "results/harvest")

    table = (work / "results/harvest/tables/results.tex").read_text("utf-8")
    assert table.count(r"\begin{table") == 1
    if shutil.which("pdflatex"):
        assert "Overfull" not in shell("pdflatex -halt-on-error paper")


def check_metrics(folder):
    """Every score in runs.csv is scikit-learn's on the exported predictions."""
    keys = ["dataset", "method", "seed", "fold"]
    runs = pd.read_csv(folder / "runs.csv", index_col=keys)
    predictions = pd.read_csv(folder / "predictions.csv", dtype={"truth": str, "prediction": str})
    by_run = predictions.groupby(keys)
    assert len(by_run) == len(runs) == 420
    for key, rows in by_run:
        shares = pd.DataFrame(map(json.loads, rows["probabilities"])).sort_index(axis="columns")
        labels = rows["truth"].tolist(), rows["prediction"].tolist()
        rarer = predictions.truth[predictions.dataset == key[0]].value_counts().idxmin()
        classes = list(shares.columns)
        expected = by_scikit_learn(*labels, classes, np.array(shares), classes.index(rarer))
        assert runs.loc[key, list(expected)].to_dict() == pytest.approx(expected), key

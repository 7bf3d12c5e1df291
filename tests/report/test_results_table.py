"""The table for a paper: its marks, its last rows, and its LaTeX."""

import shutil
import subprocess

import numpy as np
import pytest
from scipy import stats

from mqsrun.evaluation.metrics import METRICS, QUALITY
from mqsrun.report.formats import to_csv
from mqsrun.report.latex import to_latex
from mqsrun.report.sections.results import section
from mqsrun.report.summary import Summary
from mqsrun.report.write import write_report
from tests.report.studies import grid, run, study

SEVEN = ["my-tree", "cart-tuned", "c45", "mqs-plus", "small[max_leaves=16]", "forest", "LightGBM"]
DATASETS = ["breast-cancer-wisconsin", "car", "credit-g", "hypothyroid", "tic-tac-toe", "zoo"]


def table_for(results):
    return section(Summary(results)).blocks[0]


def folds(dataset, method, errors, seed=0):
    return [run(dataset, method, seed, fold=fold, errors=e) for fold, e in enumerate(errors)]


def test_cells_are_marked_against_the_control_and_the_last_rows_sum_them_up():
    errors = {"c": [8, 9, 8, 9, 8], "good": [1, 1, 2, 2, 1], "bad": [14, 16, 15, 15, 14]}
    runs = [each for name, own in errors.items() for each in folds("d", name, own)]
    runs += [each for name in errors for each in folds("e", name, [1, 2, 3, 4, 5])]
    table = table_for(study(runs, control="c", digits=2))
    assert [[entry and str(entry) for entry in row] for row in table.rows] == [
        ["d", "0.79 ± 0.01", "0.96 ± 0.01 ○", "0.63 ± 0.02 ●"],
        ["e", *["0.93 ± 0.04"] * 3],
        ["mean", "0.86", "0.94", "0.78"],
        ["mean rank", "2.00", "1.50", "2.50"],
        ["wins/ties/losses", None, "1/1/0", "0/1/1"],
        ["○/●", None, "1/0", "0/1"],
    ]
    header, first, *_ = (line.split(",") for line in to_csv(table).splitlines())
    assert [first[header.index(f"{name} mark")] for name in ("good", "bad")] == ["better", "worse"]


def test_the_correction_for_overlapping_learning_rows_decides_the_mark():
    gains = np.array([1, 1, 2, 3, 5])
    t = gains.mean() / np.sqrt((1 / 5 + 40 / 160) * gains.var(ddof=1))
    corrected, plain = 2 * stats.t.sf(t, 4), stats.ttest_1samp(gains, 0).pvalue
    assert plain < 0.05 < corrected
    runs = [*folds("d", "c", [10] * 5), *folds("d", "m", 10 - gains)]
    for alpha, mark in [(corrected - 0.001, ""), (corrected + 0.001, "○")]:
        assert table_for(study(runs, control="c", alpha=alpha)).rows[0][2].mark == mark


@pytest.mark.parametrize(("is_redrawn", "mark"), [(True, "○"), (False, "")])
def test_repeating_the_same_splits_is_no_evidence(is_redrawn, mark):
    errors = {"c": [10] * 5, "m": [9, 9, 8, 7, 5]}
    runs = [each for m in errors for seed in range(10) for each in folds("d", m, errors[m], seed)]
    table = table_for(study(runs, control="c", is_redrawn=is_redrawn))
    assert table.rows[0][2].mark == mark


def test_a_lower_loss_is_marked_as_better():
    losses = {"c": [0.9, 0.8, 0.9], "m": [0.1, 0.1, 0.2]}
    runs = [
        run(method=name, fold=fold, scores={"log_loss": loss})
        for name in losses
        for fold, loss in enumerate(losses[name])
    ]
    entry = table_for(study(runs, control="c", metrics=(METRICS["log_loss"], *QUALITY))).rows[0][2]
    assert (entry.mark, entry.best) == ("○", True)


def test_a_mean_over_fewer_data_sets_says_which_it_leaves_out():
    scores = {"zoo": {"mcc": 0.5}, "car": {"mcc": 0.7}, "bcw": {}}
    runs = [run(dataset, method, scores=own) for dataset, own in scores.items() for method in "ab"]
    results = study(runs, metrics=(*QUALITY, METRICS["mcc"]), chosen_metrics=("accuracy", "mcc"))
    captions = {table.name: table.caption for table in section(Summary(results)).blocks}
    sentence = "The means of MCC leave out bcw, where no method has a value."
    assert sentence in captions["results-mcc"]
    assert sentence in captions["overview"]
    assert "leave out" not in captions["results"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(
    ("methods", "digits", "environment"),
    [(SEVEN[:2], 3, "table"), (SEVEN, None, "table*"), (SEVEN, 5, "table*")],
)
def test_it_is_one_float_that_fits_a_two_column_article(tmp_path, methods, digits, environment):
    runs = grid(DATASETS, methods, seeds=30)
    latex = to_latex(table_for(study(runs, control="my-tree", is_redrawn=True, digits=digits)))
    assert latex.count(r"\begin{table") == latex.count(rf"\begin{{{environment}}}") == 1
    assert_fits(latex, r"\documentclass[twocolumn]{article}\usepackage{booktabs}", tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("count", [3, 7, 14])
def test_every_table_and_an_ablation_fit_a_two_column_article(undrawn, tmp_path, count):
    methods = [*SEVEN, *map(str.upper, SEVEN)][:count]
    write_report(study(grid(DATASETS, methods), control="my-tree", is_redrawn=True), tmp_path)
    write_report(study(grid(DATASETS, methods[-3:])), tmp_path / "ablation", view="ablation")
    files = [tmp_path / "ablation/tables/results.tex", *tmp_path.glob("tables/*.tex")]
    latex = r"\clearpage".join(file.read_text("utf-8") for file in files)
    assert_fits(latex, r"\documentclass[twocolumn]{article}\usepackage{booktabs}", tmp_path)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_with_graphicx_it_shrinks_to_a_narrower_page(tmp_path):
    latex = to_latex(table_for(study(grid(DATASETS, SEVEN))))
    assert_fits(latex, r"\documentclass{article}\usepackage{booktabs,graphicx}", tmp_path)


def assert_fits(latex, preamble, tmp_path):
    (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}{latex}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout

"""Views of a study, and its tables together in one paper."""

import re
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from mqsrun.cli.studies import report
from mqsrun.errors import InputWarning
from mqsrun.report.view import View
from mqsrun.study.results.records import MethodInfo, SweepInfo
from tests.report.studies import grid, study
from tests.report.test_results_table import assert_fits
from tests.report.test_varied import crossing, read, varied

CODE = r"\textsc{Tree}$_{k=2}$"
METHODS = (
    MethodInfo("the", "cart", {}, latex=CODE),
    MethodInfo(r"\b_", "cart", {}),
    MethodInfo("s[a=1,b=2]", "cart", {}, sweep=SweepInfo("s", {"a": 1, "b": 2}), latex="$S$"),
    MethodInfo("s[a=2,b=2]", "cart", {}, sweep=SweepInfo("s", {"a": 2, "b": 2}), latex="$S$"),
)
STUDY = study(grid(["the", "e", "f"], [m.name for m in METHODS]), methods=METHODS, control="the")


@pytest.fixture
def reported(undrawn, tmp_path, monkeypatch):
    def reported(*flags, results=STUDY):
        monkeypatch.setattr("mqsrun.experiment.reporting.load_results", lambda folder: results)
        return CliRunner().invoke(report, [str(tmp_path), *flags])

    return reported


@pytest.mark.slow
def test_a_view_ranks_only_what_it_shows_and_leaves_the_study_alone(reported, tmp_path):
    (tmp_path / "runs.csv").write_text("the study's")
    for _ in range(2):
        done = reported("--name", "ablation", "--methods", r"s[a=2,b=2],\B_", "--datasets", "f,e")
        assert done.exit_code == 0, done.exception
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ablation", "runs.csv"]
    assert (tmp_path / "runs.csv").read_text() == "the study's"
    rows = {row["dataset"]: row for row in read(tmp_path / "ablation/tables/results.csv")}
    assert list(rows)[:3] == ["f", "e", "mean"]
    assert float(rows["mean rank"]["s[a=2,b=2]"]) + float(rows["mean rank"][r"\b_"]) == 3
    assert len(read(tmp_path / "ablation/runs.csv")) == 8


@pytest.mark.slow
def test_a_view_follows_the_study_and_is_emptied_while_it_does_not_fit(reported, tmp_path):
    def studied(methods, seeds):
        done = reported(results=study(grid("d", methods, seeds)))
        assert done.exit_code == 0, done.exception

    reported("--name", "v", "--methods", "m", "--digits", "1", results=study(grid("d", "mn", 1)))
    (tmp_path / "v/notes.txt").touch()
    with pytest.warns(InputWarning, match="v does not fit the study.*unknown method 'm'"):
        studied("n", seeds=2)
    assert [path.name for path in (tmp_path / "v").rglob("[!.]*.*")] == ["notes.txt"]
    studied("mn", seeds=3)
    assert [row["method"] for row in read(tmp_path / "v/runs.csv")] == ["m"] * 3
    assert not re.search(r"\d\.\d\d", (tmp_path / "v/tables/results.tex").read_text())


def test_a_sweeps_name_stands_for_its_methods():
    assert View(methods=["s"]).of(STUDY, "v").methods == METHODS[2:]


def test_a_view_of_one_value_is_an_ordinary_report(reported, tmp_path):
    reported("--name", "v", "--value", "3", results=varied([2, 3], crossing))
    assert read(tmp_path / "v/tables/results.csv")[0]["m"] == "0.8"
    assert "All results are for k = 3." in (tmp_path / "v/tables/results.tex").read_text()


def test_a_view_of_one_value_exports_its_predictions(reported, tmp_path):
    reported("--name", "v", "--value", "3", "--predictions", results=varied([2, 3], crossing))
    assert len(read(tmp_path / "v/predictions.csv")) == 12 * 40


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *((["--name", name], "must have") for name in ("../x", "runs.sqlite", "", "a b")),
        *((["--name", name], "in use") for name in ("Tables", "figures", "mine", "other")),
        (["--methods", "the"], "give --name"),
        (["--name", "v", "--methods", "teh"], "unknown method 'teh'"),
        (["--name", "v", "--datasets", ""], "at least one"),
        (["--name", "v", "--value", "2"], "no variable"),
    ],
)
def test_a_bad_view_is_refused_and_writes_nothing(reported, tmp_path, flags, message):
    for name in ("mine/report.md", "other/runs.sqlite", "other/.view"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    before = set(tmp_path.rglob("*"))
    assert message in str(reported(*flags).exception)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.slow
def test_a_latex_name_stands_only_in_latex_and_only_for_its_method(reported, tmp_path):
    text = reported().output
    table = (tmp_path / "tables/results.tex").read_text()
    assert f"dataset & {{{CODE}}} & \\textbackslash{{}}b\\_ & {{$S${{}}{{[}}a=1,b=2" in table
    assert f"with those of {{{CODE}}}." in table
    assert "\nthe & " in table
    assert table.count(CODE) == 3
    assert CODE in (tmp_path / "protocol.tex").read_text()
    assert f"\n{{{CODE}}} & " in (tmp_path / "tables/overview.tex").read_text()
    for path in [*tmp_path.glob("report.*"), *tmp_path.rglob("*.csv")]:
        text += path.read_text(encoding="utf-8")
    assert "textsc" not in text
    assert "\ue000" not in text


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_main_table_and_an_ablation_table_go_into_one_article(reported, tmp_path):
    reported()
    reported("--name", "ablation_1", "--methods", "the,s")
    reported("--name", "axis", results=replace(varied([2, 3], crossing), control="m"))
    files = ["tables/results", "ablation_1/tables/results", "protocol"]
    files += ["axis/tables/results", "axis/tables/accuracy-curve"]
    latex = "".join(rf"\input{{{file}}}" for file in files)
    for _ in range(2):
        assert_fits(
            latex + r"\ref{tab:results}, \ref{tab:ablation_1:results}",
            r"\documentclass[twocolumn]{article}\usepackage{booktabs}\sloppy",
            tmp_path,
        )
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert "multiply" not in log
    assert "undefined" not in log

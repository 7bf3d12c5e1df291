"""A call that runs a part of a study takes nothing out of the folder's report."""

import pytest

from mqsrun import run_study
from mqsrun.experiment.reporting import report_study

pytestmark = pytest.mark.slow


def files(folder):
    paths = (path for path in folder.rglob("*.*") if path.suffix != ".sqlite")
    return {path: path.read_bytes() for path in paths if "narrowed" not in path.parts[-3:]}


@pytest.fixture
def run(lab):
    metrics = ["sklearn.metrics:cohen_kappa_score"]
    methods = "cart", "c45", lab.stunt("raise")
    lab.configure(*methods, datasets=["zoo", "monk1"], seeds=2, metrics=metrics)
    return lambda **options: run_study(lab.config, lab.out, jobs=1, **options)


def test_the_part_is_a_view_and_the_report_stays(lab, run):
    run(predictions=True)
    before = files(lab.out)
    part = run(datasets=["zoo", "lymp"], methods=["cart"], seeds=1)
    assert (part.folder, list(part.runs.dataset)) == (lab.out / "narrowed", ["zoo", "lymp"])
    assert part.runs.cohen_kappa_score.notna().all()
    assert "tab:narrowed:results" in (part.folder / "tables/results.tex").read_text()
    assert files(lab.out) == before
    report_study(lab.out)
    assert files(lab.out) == before


def test_a_call_that_loses_no_run_writes_the_report_itself(lab, run):
    assert run(methods=["cart"], seeds=1).folder == lab.out
    assert run(methods=["cart"], seeds=3).folder == lab.out

"""A study that is split, merged and handed in."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

from mqsrun import InputError, merge_studies, run_study
from mqsrun.cli import main
from mqsrun.report.write import write_report
from mqsrun.study.results import load_results
from mqsrun.study.results.merging import merge_stores
from tests.study.conftest import found

TIMINGS = ["seconds", "cpu_seconds", "solver_seconds"]
MINE = """
import json
from pathlib import Path
from stunts import Guess

API_KEY = "sk-in-the-code-0123456789"

class Mine(Guess):
    def fit(self, X, y):
        Path(__file__).with_name("t.csv").read_text()
        Path(__file__).with_name("rows.json").read_text()
        settings = json.loads(Path(__file__).with_name("settings.json").read_text())
        self.details_ = {"n": settings["n"]}
        return super().fit(X, y)
"""
TABLE = "x,class\n" + "".join(f"{n % 7}.5,{'ab'[n % 7 > 3]}\n" for n in range(60))


def configure(lab, n=1, depth=2, table=TABLE, code="", **keys):
    lab.write("mine.py", MINE + code)
    lab.write("settings.json", f'{{"n": {n}, "password": "pw1"}}')
    lab.write("t.csv", table)
    lab.write("rows.json", '[{"name": "Ada"}]')
    methods = {"name": "cart", "sweep": {"max_depth": [1, depth]}}, "c45", "mine:Mine"
    metrics = ["accuracy", "sklearn.metrics:cohen_kappa_score"]
    return lab.configure(*methods, **{"datasets": ["zoo", "t.csv"], "metrics": metrics} | keys)


def run(lab, name, **options):
    return run_study(lab.config, lab.out / name, debug=True, **options)


def untimed(study):
    return study.runs.drop(columns=TIMINGS)


@pytest.mark.parametrize("count", [1, 3, 50])
def test_shards_share_out_all_runs_and_split_no_shared_work(lab, count):
    plan = lab.configure(
        "mqs", "c45", "acdt", split={"draw": "once"}, datasets=["zoo", "ttt"]
    ).plan()
    shares = [replace(plan, shard=(number + 1, count)).share for number in range(count)]
    assert sorted(run.key for share in shares for run in share) == sorted(r.key for r in plan.runs)
    for method in ("mqs", "c45"):
        homes = [{r.cell.dataset for r in share if r.cell.method == method} for share in shares]
        assert sum(map(len, homes)) == 2


@pytest.mark.parametrize("shard", ["0/3", "4/3", "2", "a/b"])
def test_a_wrong_shard_is_refused(shard):
    with pytest.raises(InputError, match="I from 1 to N"):
        run_study("quick", shard=shard)


@pytest.mark.slow
def test_shards_merge_into_the_whole_and_stay_as_they_are(lab):
    configure(lab)
    whole = untimed(run(lab, "whole"))
    folders = [run(lab, f"s{number}", shard=f"{number}/2").folder for number in (1, 2)]
    stores = [(folder / "runs.sqlite").read_bytes() for folder in folders]
    command = ["merge", str(folders[1]), "--out", str(lab.out / "all")]
    said = " ".join(CliRunner().invoke(main, command).output.split())
    assert "of 24 runs still to do: cart[max_depth=1]" in said
    pd.testing.assert_frame_equal(untimed(merge_studies(folders[:1], lab.out / "all")), whole)
    assert stores == [(folder / "runs.sqlite").read_bytes() for folder in folders]
    assert "of which 0 are still to do" in run(lab, "all", dry_run=True).summary
    with pytest.raises(InputError, match="another one as --out"):
        merge_studies(folders, folders[0])


@pytest.mark.slow
def test_parts_that_were_narrowed_merge_in_the_configs_order(lab):
    whole = configure(lab).run(lab.out / "whole")
    parts = [
        run(lab, "a", datasets=["t"]).folder,
        run(lab, "b", datasets=["zoo"], methods=["Mine", "cart"]).folder,
        run(lab, "c", datasets=["zoo"], methods=["c45"]).folder,
    ]
    (lab.out / "all").mkdir()
    merge_stores(parts, lab.out / "all")
    assert list(found(load_results(lab.out / "all")).items()) == list(found(whole).items())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"table": TABLE + "9.5,a\n"}, "the data of t"),
        ({"code": "# edited"}, "the code of Mine"),
        ({"n": 2}, "the file settings.json that Mine used"),
        ({"split": {"seed": 1}}, "`split`"),
        ({"methods": [{"name": "c45", "params": {"max_depth": 1}}]}, "the parameters of c45"),
    ],
)
def test_stores_that_disagree_are_refused(lab, change, cause):
    configure(lab, seeds=1).run(lab.out / "a")
    configure(lab, seeds=1, **change).run(lab.out / "b")
    with pytest.raises(InputError, match=f"they differ in {cause}"):
        merge_studies([lab.out / "a", lab.out / "b"], lab.out / "all")
    assert not (lab.out / "all/runs.sqlite").exists()


@pytest.mark.slow
def test_the_artefact_runs_again_and_holds_no_data_and_no_secret(lab, monkeypatch):
    configure(lab).config.write_text(lab.config.read_text() + "# api_key: old-secret\n")
    first = run(lab, "first", seeds=2)
    copy = shutil.copytree(first.folder / "artefact", lab.out / "review")
    shutil.rmtree(lab.folder)
    texts = {path.name: path.read_text() for path in copy.iterdir()}
    given = {"s.yaml", "mine.py", "stunts.py", "settings.json"}
    assert texts.keys() == {*given, "README.md", "data-hashes.csv"}
    assert not any(word in "".join(texts.values()) for word in ("sk-in-the", "pw1", "old-secret"))
    assert f"t,t.csv,{hashlib.sha256(TABLE.encode()).hexdigest()}" in texts["data-hashes.csv"]
    (copy / "t.csv").write_text(TABLE)
    (copy / "rows.json").write_text("[]")
    monkeypatch.chdir(copy)
    for line in texts["README.md"].splitlines():
        if line.startswith("mqsrun "):
            assert CliRunner().invoke(main, line.split()[1:]).exit_code == 0
    again = pd.read_csv("again/runs.csv").drop(columns=TIMINGS)
    pd.testing.assert_frame_equal(again, untimed(first))
    assert (copy / "again/artefact/data-hashes.csv").read_text() == texts["data-hashes.csv"]


@pytest.mark.slow
def test_a_narrowed_call_leaves_no_runs_of_an_earlier_version(lab):
    configure(lab, seeds=1).run()
    configure(lab, seeds=1, n=2)
    run_study(lab.config, lab.out, datasets=["zoo"], debug=True)
    mine = [run for run in load_results(lab.out).planned if run.method == "Mine"]
    assert {run.dataset: run.status for run in mine} == {"zoo": "done", "t": "waiting"}


def test_a_run_that_was_done_again_replaces_the_merged_one(lab, monkeypatch):
    lab.write("mine.py", MINE.replace('settings["n"]', '__import__("os").environ["N"]'))
    source = (lab.folder / "mine.py").read_text()
    configure(lab, seeds=1).write("mine.py", source)
    (lab.out / "all").mkdir(parents=True)
    for n in "12":
        monkeypatch.setenv("N", n)
        shutil.rmtree(lab.out / "a", ignore_errors=True)
        lab.run(lab.out / "a")
        merge_stores([lab.out / "a"], lab.out / "all")
        assert load_results(lab.out / "all").runs[-1].details == {"n": n}


def test_stores_with_two_versions_of_a_metric_are_refused(lab):
    for n in "12":
        lab.write("own.py", f"def score(y_true, y_pred): return {n}")
        lab.configure("cart", metrics=["own:score"]).run(lab.out / n)
    with pytest.raises(InputError, match="the code of the metric score"):
        merge_studies([lab.out / "1", lab.out / "2"], lab.out / "all")


@pytest.mark.skipif(os.name != "posix", reason="starts a shell script")
def test_a_script_in_the_artefact_can_be_started(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    lab.write("step.sh", "#!/bin/sh\necho done\n")
    write_report(lab.configure(lab.stunt("step.sh"), seeds=1).run(), lab.out / "report")
    assert subprocess.check_output([lab.out / "report/artefact/step.sh"]) == b"done\n"


def test_parts_must_leave_no_value_without_one_of_the_methods(lab):
    for method, sizes in {"cart": [20, 30], "c45": [20, 40]}.items():
        lab.configure(method, split={"max_rows": "$n"}, vary={"n": sizes}, seeds=1)
        lab.run(lab.out / method)
    with pytest.raises(InputError, match="the same methods at every value of n"):
        merge_studies([lab.out / "cart", lab.out / "c45"], lab.out / "all")

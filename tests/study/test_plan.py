import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from mqsrun.cli import main
from mqsrun.errors import InputError, InputWarning
from mqsrun.experiment.planning import plan_study
from mqsrun.experiment.running import run_study
from mqsrun.shipped import CONFIGS
from mqsrun.study.config import load_config, shipped_configs

TABLE = "a,b,class\n" + "".join(f"v{n % 3},{n % 5},c{n % 2}\n" for n in range(40))


def keys(plan):
    return {(run.cell.dataset, run.cell.method, run.repetition): run.key for run in plan.runs}


def cart(**params):
    return {"name": "cart", "params": params}


def test_keys_do_not_depend_on_order_or_company(lab):
    alone = keys(lab.configure("cart", datasets=["zoo"], seeds=2).plan())
    crowd = keys(lab.configure("c45", "cart", datasets=["monk1", "zoo"], seeds=4).plan())
    assert alone.items() <= crowd.items()
    assert len(set(crowd.values())) == 16


def test_spelling_out_a_default_changes_no_key(lab):
    plain = keys(lab.configure("cart").plan())
    assert keys(lab.configure(cart(min_samples_leaf=1, max_depth=None)).plan()) == plain


@pytest.mark.parametrize(
    "change",
    [
        {"methods": [cart(max_depth=3)]},
        {"coding": "paper"},
        {"split": {"seed": 1}},
        {"split": {"stratify": True}},
        {"split": {"train": 50, "tune": 20, "holdout": 30}},
        {"datasets": [{"path": "t.csv", "nominal": ["b"]}]},
        {"datasets": [{"path": "t.csv", "target": "a"}]},
        {"datasets": [{"path": "t.csv", "missing": ["v0"]}]},
    ],
)
def test_whatever_could_change_a_result_changes_its_key(lab, change):
    lab.write("t.csv", TABLE)
    before = keys(lab.configure("cart", datasets=["t.csv"]).plan())
    after = keys(lab.configure("cart", **{"datasets": ["t.csv"]} | change).plan())
    assert before.keys() == after.keys()
    assert not set(before.values()) & set(after.values())


def test_a_new_revision_changes_that_learners_keys_alone(lab, monkeypatch):
    before = keys(lab.configure("cart", "c45").plan())
    monkeypatch.setattr("mqsrun.learners.cart.CARTClassifier.revision", 99)
    assert {run[1] for run, _ in keys(lab.plan()).items() - before.items()} == {"cart"}


@pytest.mark.parametrize(("draw", "count"), [("once", 1), ("per-seed", 3)])
def test_every_method_gets_the_same_splits(lab, draw, count):
    runs = lab.configure("cart", "c45", split={"draw": draw}).plan().runs
    holdouts = [tuple(run.split.rows().holdout) for run in runs]
    assert holdouts[:3] == holdouts[3:]
    assert len(set(holdouts)) == count


def test_parameters_are_read_as_their_declared_types(lab):
    params = "{min_impurity_decrease: 1e-3, max_depth: 010, cv: None, prune: ~}"
    lab.write("s.yaml", f"datasets: [zoo]\nmethods: [{{name: cart, params: {params}}}]")
    read = lab.plan().outline.methods[0].params
    assert read["min_impurity_decrease"] == 0.001
    assert (read["max_depth"], read["cv"], read["prune"]) == (10, None, None)


@pytest.mark.parametrize(
    ("param", "message"),
    [("max_dept: 3", "did you mean 'max_depth'"), ("max_depth: deep", "cannot be 'deep'")],
)
def test_a_wrong_parameter_is_named_with_its_line(lab, param, message):
    lab.write("s.yaml", f"datasets: [zoo]\nmethods:\n- name: cart\n  params:\n    {param}")
    with pytest.raises(InputError, match=rf"s.yaml, line 5: methods.params.max_dept.*{message}"):
        lab.plan()


def test_too_many_runs_are_refused(lab):
    methods = [{"name": f"m{n}", "method": "cart"} for n in range(101)]
    with pytest.raises(InputError, match="1,010,000 runs"):
        lab.configure(*methods, seeds=10_000).plan()


def test_too_few_rows_name_the_data_set(lab):
    lab.write("t.csv", "a,class\nx,p\ny,q\n")
    with pytest.raises(InputError, match=r"line 2: datasets: t: too few rows"):
        lab.configure("cart", datasets=["t.csv"]).plan()


def test_without_downloads_the_papers_study_says_what_it_leaves_out():
    with pytest.warns(InputWarning) as warned:
        run_study("paper", seeds=1, dry_run=True)
    outline = plan_study(load_config("paper", seeds=1)).outline
    assert [str(warning.message) for warning in warned] == list(outline.notices)
    assert (len(outline.datasets), len(outline.methods), outline.draw) == (10, 5, "once")
    for notice, subject in zip(outline.notices, ["SHS", "split", "mqs-published"], strict=True):
        assert subject in notice


@pytest.mark.parametrize(("datasets", "lack"), [(["zoo", "SHS"], "SHS"), (["zoo"], "split")])
def test_strict_substitutes_nothing(datasets, lack):
    with pytest.raises(InputError, match=f"{lack} is not downloaded.*mqsrun fetch paper"):
        plan_study(load_config("paper", datasets=datasets), strict=True)


def test_a_data_set_added_by_name_is_fetched_by_name():
    with pytest.raises(InputError, match="run `mqsrun fetch mushroom`"):
        plan_study(load_config("paper", datasets="mushroom"))


def test_a_judged_study_names_its_departures_from_the_paper(lab, fetched):
    keys = {"split": {"draw": "published"}, "compare_with_paper": True}
    zoo = {"name": "zoo", "drop": ["legs"]}
    lab.configure(cart(max_depth=2, encoding="codes"), "id3", datasets=[zoo], **keys)
    departures = r"natural, zoo is read with options and cart has max_depth=2 \(paper.yaml has None"
    with pytest.warns(InputWarning, match=departures):
        lab.plan()
    lab.configure(cart(encoding="codes"), "id3", coding="paper", **keys)
    assert lab.plan().outline.notices == ()


def test_a_file_has_no_published_split(lab):
    lab.write("zoo.csv", TABLE)
    with pytest.raises(InputError, match=r"split\.draw: 'zoo' has no published split"):
        lab.configure("cart", datasets=["zoo.csv"], split={"draw": "published"}).plan()


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_configs())
def test_every_shipped_config_can_be_planned(name, fetched, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MQSRUN_DATA", str(tmp_path / "data"))
    if name == "pima":
        shutil.copy(fetched / "pima-indians-diabetes.data", tmp_path)
    assert CliRunner().invoke(main, ["fetch", name, "--mirror", str(fetched)]).exit_code == 0
    assert plan_study(load_config(name, seeds=1), strict=True).outline.notices == ()


def test_a_shipped_config_finds_its_file_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config("pima", methods=["cart"], seeds=1)
    with pytest.raises(InputError, match=f"no file .*; put it in {tmp_path} or in"):
        plan_study(config)
    rows = np.random.default_rng(0).integers(2, size=(40, 9))
    np.savetxt(config.datasets[0].path, rows, fmt="%d", delimiter=",")
    assert plan_study(config).outline.datasets[0].rows == 40


def test_any_other_config_looks_beside_itself_alone(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(TABLE)
    with pytest.raises(InputError, match=f"put it in {lab.folder}$"):
        lab.configure("cart", datasets=["t.csv"]).plan()


class TestGivenQuerySets:
    @pytest.fixture
    def study(self, lab, fetched):
        shutil.copy(CONFIGS / "published/query-sets.csv", lab.folder / "q.csv")
        params = {"duplicates": "first", "check_minimum": True, "solver": "bitset"}
        method = {"name": "given", "method": "mqs", "queries": "q.csv", "params": params}
        split = {"draw": "published"}
        return lab.configure(method, datasets=["lymp"], coding="paper", split=split, seeds=1)

    def test_the_authors_set_gives_the_authors_tune_errors(self, study):
        results = study.run()
        assert results.methods[0].given_queries
        assert results.runs[0].details["tune_errors"] == 9

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("a,b,c\nlymp,0,0\n", "unknown column 'dataset'"),
            ("dataset,column,value\nlymp,0,x\n", "line 2: expected"),
            ("dataset,column,value\nlymp,0,0\nlymp,0,99\n", "line 3: 'lymp' has no value 99"),
            ("dataset,column,value\nzoo,0,0\n", "no queries for 'lymp'"),
        ],
    )
    def test_a_wrong_file_is_refused(self, study, text, message):
        study.write("q.csv", text)
        with pytest.raises(InputError, match=message):
            study.plan()


def test_a_new_revision_changes_the_key_of_a_wrapper_around_that_learner(lab, monkeypatch):
    imports = "from mqsrun import C45Classifier\nfrom sklearn.pipeline import make_pipeline\n"
    lab.write("mine.py", imports + "def chain(): return make_pipeline(C45Classifier())")
    before = keys(lab.configure("mine:chain").plan())
    monkeypatch.setattr("mqsrun.learners.c45.C45Classifier.revision", 99)
    assert not keys(lab.plan()).items() & before.items()

import sys
from importlib.machinery import SourceFileLoader
from types import SimpleNamespace

import pytest

from mqsrun.errors import InputError, InputWarning
from mqsrun.experiment.planning import describe_plan
from mqsrun.learners.mqs.classifier import MQSClassifier
from mqsrun.study.results import load_results, load_tree
from mqsrun.study.running.stopwatch import Stopwatch
from tests.study.conftest import InlineBackend, found
from tests.study.test_plan import TABLE

MQS = {"name": "mqs", "params": {"solver": "bitset", "restarts": 2}}
SPY = {"name": "spy", "estimator": "stunts:Spy", "encoding": "none"}


@pytest.mark.slow
def test_neither_jobs_nor_order_nor_company_changes_a_result(lab):
    lab.configure(MQS, "cart", lab.stunt(), datasets=["zoo", "monk1"])
    one = lab.run(lab.out / "one", jobs=1)
    assert len(one.runs) == 18
    assert found(lab.run(lab.out / "two", jobs=2)) == found(one)
    lab.configure("c45", lab.stunt(), "cart", MQS, datasets=["monk1", "zoo"], seeds=4)
    assert found(one).items() <= found(lab.run()).items()


def test_a_second_call_does_only_what_is_missing(lab):
    first = lab.configure("cart").run()
    assert lab.run() == first
    assert lab.done == []
    steps = []
    lab.configure("cart", "c45", seeds=4).run(on_progress=lambda *step: steps.append(step))
    assert sorted((task.cell.method, task.repetition) for task in lab.done) == [
        *(("c45", seed) for seed in range(4)),
        ("cart", 3),
    ]
    assert (steps[0], steps[-1], steps) == ((3, 8), (8, 8), sorted(steps))


def test_results_hold_the_latest_study_alone_and_earlier_runs_are_kept(lab):
    lab.configure("cart", "c45").run()
    assert [run.method for run in lab.configure("c45", seeds=1).run().runs] == ["c45"]
    assert len(lab.configure("cart", "c45").run().runs) == 6
    assert lab.done == []


def test_one_method_under_two_names_is_run_once(lab):
    results = lab.configure("cart", {"name": "twin", "method": "cart"}).run()
    assert (len(results.runs), len(lab.done)) == (6, 3)


def test_an_edited_data_file_is_never_answered_from_the_store(lab):
    lab.write("t.csv", TABLE)
    lab.configure("cart", datasets=["t.csv", "zoo"]).run()
    lab.write("t.csv", TABLE.replace("v0,0,c0", "v0,0,c1", 1))
    results = lab.run()
    assert [task.cell.dataset for task in lab.done] == ["t"] * 3
    assert found(results) == found(lab.run(lab.out / "fresh"))


def test_a_failure_is_recorded_spares_the_others_and_is_tried_again(lab):
    results = lab.configure(lab.stunt("raise"), "cart").run()
    assert [run.method for run in results.runs] == ["cart"] * 3
    assert [failure.seed for failure in results.failures] == [0, 1, 2]
    assert "ArithmeticError: no luck today" in results.failures[0].message
    assert "stunts.py, line" in results.failures[0].message
    assert lab.run().failures == results.failures
    assert len(lab.done) == 3


def test_a_preparation_comes_first_and_serves_all_seeds_methods_and_later_calls(lab):
    methods = [lab.stunt(name=f"m{n}", kind="Prepared", after=n) for n in range(2)]
    lab.configure("cart", *methods, split={"draw": "once"}).run()
    assert not lab.done[0].is_run
    results = lab.configure(*methods, split={"draw": "once"}, seeds=5).run()
    assert (len(lab.logged("prepare")), len(lab.logged("fit"))) == (1, 10)
    assert [run.details for run in results.runs] == [{"rows": 302, "tune": 129}] * 10


def test_a_failed_preparation_fails_its_runs(lab):
    results = lab.configure(lab.stunt("raise", kind="Prepared"), split={"draw": "once"}).run()
    assert ["no luck" in failure.message for failure in results.failures] == [True] * 3
    assert (len(lab.logged("prepare")), lab.logged("fit")) == (1, [])


@pytest.mark.slow
def test_workers_neither_flood_the_terminal_nor_print_among_the_results(lab, capfd):
    with pytest.warns(InputWarning) as warned:
        lab.configure(lab.stunt("warn"), seeds=20).run(jobs=1)
    assert len(warned) == 3
    assert str(warned[0].message) == "stunt: UserWarning: always"
    out, err = capfd.readouterr()
    assert (out, set(err.split())) == ("", {"chatter"})


def test_variants_of_a_learner_share_a_seed_and_seeds_differ(lab):
    other = SPY | {"name": "other", "params": {"anything": 1}}
    seeds = [run.details["seed"] for run in lab.configure(SPY, other).run().runs]
    assert seeds[:3] == seeds[3:]
    assert len(set(seeds)) == 3


@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
@pytest.mark.parametrize("coding", ["natural", "paper"])
def test_a_learner_gets_train_then_tune_and_nothing_of_the_holdout(lab, coding):
    lab.write("t.csv", "row,class\n" + "".join(f"r{n:02},c{n % 2}\n" for n in range(20)))
    run = lab.configure(SPY, datasets=["t.csv"], coding=coding, seeds=1).run().runs[0]
    split = lab.plan().runs[0].split.rows()
    learning = [f"r{n:02}" for n in (*split.train, *split.tune)]
    assert run.details["X"] == [[row] for row in learning]
    assert run.details["tune"] == [False] * 8 + [True] * 6
    every = [f"r{n:02}" for n in range(20)]
    assert run.details["values"]["row"] == (every if coding == "paper" else sorted(learning))
    assert run.holdout.truth == tuple(f"c{n % 2}" for n in split.holdout)


def test_the_holdout_marks_repeated_rows(lab):
    run = lab.configure(SPY, datasets=["zoo"], coding="paper", seeds=1).run().runs[0]
    rows = run.details["holdout"]
    assert run.holdout.first_of_its_kind == tuple(r not in rows[:n] for n, r in enumerate(rows))
    assert not all(run.holdout.first_of_its_kind)
    assert run.holdout.learned_classes == set(run.details["y"])


def test_a_dry_run_counts_and_writes_nothing(lab):
    assert "Runs: 3, of which 3 are" in describe_plan(lab.configure("cart").plan(), lab.out)
    assert not lab.out.exists()
    lab.run()
    before = {path: path.read_bytes() for path in lab.out.iterdir()}
    assert "Runs: 5, of which 2 are" in describe_plan(
        lab.configure("cart", seeds=5).plan(), lab.out
    )
    assert {path: path.read_bytes() for path in lab.out.iterdir()} == before


def test_a_runs_tree_can_be_loaded(lab):
    run = lab.configure("cart", lab.stunt()).run().runs[1]
    tree = load_tree(lab.out, "MONK1", "Cart", 1)
    assert (tree.n_nodes, tree.n_leaves, tree.height) == (run.nodes, run.leaves, run.height)
    for wrong, message in [
        (("monk", "cart", 0), "did you mean 'monk1'"),
        (("monk1", "cart", 3), "the seeds are 0 to 2"),
        (("monk1", "stunt", 0), "has no tree"),
    ]:
        with pytest.raises(InputError, match=message):
            load_tree(lab.out, *wrong)


def test_a_folder_without_a_study(tmp_path):
    with pytest.raises(InputError, match="no study was run here"):
        load_results(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("tune", [30, 0])
def test_seconds_never_include_solving(lab, monkeypatch, tune):
    """Without tune rows nothing can be prepared, and each run solves for itself."""
    solve, now = MQSClassifier._solve, [0]

    def slow_solve(*args):
        now[0] += 100
        solution = solve(*args)
        solution["facts"]["solver_seconds"] = 100
        return solution

    monkeypatch.setattr(MQSClassifier, "_solve", slow_solve)
    monkeypatch.setattr(
        "mqsrun.study.running.stopwatch.time",
        SimpleNamespace(perf_counter=lambda: now[0], process_time=float),
    )
    split = {"train": 70 - tune, "tune": tune, "holdout": 30}
    (run,) = lab.configure(MQS, split=split, seeds=1).run().runs
    assert (run.seconds, run.details["solver_seconds"]) == (0, 100)


@pytest.mark.parametrize("how", ["import heavy", "heavy = import_module('heavy')"])
def test_an_import_in_a_workers_first_run_is_not_timed(lab, monkeypatch, how):
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now, process_time=float)
    monkeypatch.setattr("mqsrun.study.running.stopwatch.time", clock)
    lab.write("heavy.py", "from mqsrun.study.running.stopwatch import time\ntime.now += 100")
    fit = f"def fit(self, X, y):\n        {how}\n        heavy.time.now += 1\n"
    imports = "from importlib import import_module\nfrom stunts import Guess"
    lab.write("mine.py", f"{imports}\nclass Mine(Guess):\n    {fit}")
    lab.write("mine.py", (lab.folder / "mine.py").read_text() + "        super().fit(X, y)")
    assert [run.seconds for run in lab.configure("mine:Mine").run().runs] == [1, 1, 1]
    assert clock.now > 100


def test_a_module_that_a_run_imports_keeps_its_own_loader(tmp_path, monkeypatch):
    (tmp_path / "late_comer.py").write_text("seen = type(__loader__), type(__spec__.loader)")
    monkeypatch.syspath_prepend(tmp_path)
    finders = list(sys.meta_path)
    with Stopwatch().running():
        import late_comer
    assert late_comer.seen == (SourceFileLoader, SourceFileLoader)
    assert sys.meta_path == finders


def test_a_failure_keeps_its_traceback_and_debug_raises_it(lab):
    (failure,) = lab.configure(lab.stunt("raise"), seeds=1).run().failures
    assert 'in _perform\n    raise ArithmeticError("no luck today")' in failure.traceback
    with pytest.raises(ArithmeticError, match="no luck today"):
        lab.run(debug=True)
    assert found(lab.configure("cart").run(debug=True)) == found(lab.run(lab.out / "again"))


def test_progress_names_a_long_run(lab, monkeypatch):
    said = []
    monkeypatch.setattr("mqsrun.study.running.runner.LONG_RUN_SECONDS", 0)
    monkeypatch.setattr("mqsrun.progress.update", said.append)
    lab.configure("cart", seeds=1).run()
    assert any(text.startswith("Waiting for cart on monk1, seed 0, fold 0") for text in said)


def test_runs_that_wait_for_a_commit_are_stored_at_ctrl_c(lab, monkeypatch):
    reply = InlineBackend.reply

    def interrupted(backend, ended):
        if len(backend.done) >= 2:
            raise KeyboardInterrupt
        return reply(backend, ended)

    monkeypatch.setattr(InlineBackend, "reply", interrupted)
    monkeypatch.setattr("mqsrun.study.running.runner.COMMIT_SECONDS", 1000)
    with pytest.raises(KeyboardInterrupt):
        lab.configure("cart", seeds=4).run()
    assert len(load_results(lab.out).runs) == 2

"""The contract of both back ends, and studies on a real dask scheduler with two workers."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from mqsrun.errors import InputError, InputWarning
from mqsrun.study.results import load_results
from mqsrun.study.running.runner import open_backend, run_plan
from tests.study.conftest import found, posix_only, wait_until

dask = pytest.importorskip("dask")
pytestmark = [pytest.mark.slow, posix_only]

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_process(folder, *args):
    # dask would try each deadly task four times, which only makes the tests longer.
    env = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with (folder / f"{args[0]}.log").open("w") as log:
        command = [sys.executable, "-m", "dask", *args, *LOOPBACK]
        process = subprocess.Popen(command, cwd=folder, env=env, stderr=log, start_new_session=True)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def scheduler_in(folder):
    file = folder / "scheduler.json"
    with dask_process(folder, "scheduler", "--port", "0", "--scheduler-file", file) as process:
        wait_until(lambda: process.poll() or (file.exists() and "}" in file.read_text()))
        yield json.loads(file.read_text())["address"], process


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        address, _ = stack.enter_context(scheduler_in(folder))
        options = ["--nworkers", "2", "--nthreads", "1", "--local-directory", folder]
        stack.enter_context(dask_process(folder, "worker", address, *options))
        wait_until(lambda: (folder / "scheduler.log").read_text().count("Register worker") >= 2)
        yield address


@pytest.fixture(params=["local", "dask"])
def how(request):
    if request.param == "local":
        return {"jobs": 2}
    return {"scheduler": request.getfixturevalue("scheduler")}


def test_a_time_limit_ends_a_run_that_is_stuck_in_c(lab, how):
    """The stunt hangs under an odd `random_state`, so some runs of one batch finish."""
    lab.configure(lab.stunt("slow", after=600), seeds=4, time_limit=2)
    slow = [run.repetition for run in lab.plan().runs if run.random_state % 2]
    results = lab.run(**how)
    assert 0 < len(slow) < 4
    assert [timeout.seed for timeout in results.timeouts] == slow
    assert (len(results.runs), results.failures) == (4 - len(slow), ())
    assert (lab.run(), lab.done) == (results, [])


def test_a_cluster_needs_no_files_and_gives_the_local_results(lab, scheduler):
    lab.write("t.csv", "a,class\n" + "".join(f"v{n % 3},c{n % 2}\n" for n in range(40)))
    mqs = {"name": "mqs", "params": {"restarts": 2}}
    tuned = {"name": "cart", "search": {"max_depth": [1, 3]}, "search_folds": 2}
    keys = {"datasets": ["zoo", "t.csv"], "split": {"folds": 3}, "seeds": 1, "metrics": ["roc_auc"]}
    local = lab.configure(mqs, tuned, "stunts:Guess", **keys).run()
    plan = lab.plan()
    shutil.rmtree(lab.folder)
    (lab.out / "cluster").mkdir()
    run_plan(plan, lab.out / "cluster", scheduler=scheduler)
    assert len(local.runs) == 18
    assert found(load_results(lab.out / "cluster")) == found(local)


def test_workers_that_outlive_an_edit_run_the_new_source(lab, scheduler):
    lab.configure("mine:Mine", seeds=6)
    for label in (0, 1):
        source = f"class Mine(Guess):\n    def predict(self, X): return [{label}] * len(X)"
        lab.write("mine.py", f"from stunts import Guess\n{source}")
        runs = lab.run(scheduler=scheduler).runs
        assert [set(run.predictions) for run in runs] == [{str(label)}] * 6


def test_a_killed_dask_worker_costs_no_run(lab, scheduler):
    lab.configure(lab.stunt("die-once", after=3), "cart", seeds=8)
    results = lab.run(scheduler=scheduler)
    assert lab.log.with_suffix(".died").exists()
    assert (len(results.runs), results.failures) == (16, ())
    assert found(results) == found(lab.run(lab.out / "undisturbed"))


def test_a_learner_that_always_kills_its_dask_worker_fails_alone(lab, scheduler):
    results = lab.configure(lab.stunt("die"), "cart", seeds=1).run(scheduler=scheduler)
    assert [(run.method, run.message[:15]) for run in results.failures] == [
        ("stunt", "the worker died")
    ]
    assert [run.method for run in results.runs] == ["cart"]


def test_a_scheduler_without_workers_and_then_none_at_all(tmp_path, monkeypatch):
    monkeypatch.setattr("mqsrun.study.running.backends._PATIENCE_SECONDS", 0.05)
    with scheduler_in(tmp_path) as (address, process), closing(open_backend(1, address)) as backend:
        backend.submit("data", "batch")
        warned = []
        monkeypatch.setattr(
            "warnings.warn", lambda *args, **_: (warned.append(args), process.kill())
        )
        with pytest.raises(InputError, match="the scheduler is gone"):
            wait_until(lambda: not backend.capacity())
    assert (f"{address} has no workers; waiting for some", InputWarning) in warned


def test_an_address_where_nothing_answers_leaves_the_last_study_in_place(lab):
    before = lab.configure("cart").run()
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no dask scheduler answers"):
            lab.configure("c45").run(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert load_results(lab.out) == before

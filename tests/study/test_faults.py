"""Real processes, really killed."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from mqsrun.errors import InputError
from mqsrun.study.results import load_results
from tests.study.conftest import found, posix_only, wait_until

pytestmark = [pytest.mark.slow, posix_only]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands over orphans")

# No `if __name__ == "__main__"`: workers must not run a caller's script again.
SCRIPT = """
import signal, sys
from mqsrun import run_study

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell job ignores it
signal.signal(signal.SIGHUP, signal.SIG_DFL)
try:
    run_study(sys.argv[1], sys.argv[2], jobs=2)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def start(lab):
    """Start the lab's study in a process group of its own, and wait until it stalls."""
    started = []

    def start():
        lab.write("script.py", SCRIPT)
        command = [sys.executable, lab.folder / "script.py", lab.config, lab.out]
        parent = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True)
        started.append(parent)
        wait_until(lambda: parent.poll() or lab.log.with_suffix(".stalled").exists())
        wait_until(lambda: parent.poll() or len(load_results(lab.out).runs) >= 3)
        assert parent.poll() is None, parent.stderr.read()
        return parent

    yield start
    for parent in started:
        with suppress(ProcessLookupError):
            os.killpg(parent.pid, signal.SIGKILL)
        parent.wait()
        parent.stderr.close()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def check_resumption(lab):
    kept = found(load_results(lab.out))
    lab.log.with_suffix(".go").touch()
    resumed = lab.run()
    assert sum(task.is_run for task in lab.done) == len(resumed.runs) - len(kept)
    assert kept.items() < found(resumed).items()
    assert found(resumed) == found(lab.run(lab.out / "undisturbed"))


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_killed_study_leaves_no_worker_and_resumes(lab, start, number, code):
    lab.configure("cart", lab.stunt("stall", after=2), seeds=2, split={"folds": 3})
    parent = start()
    family = psutil.Process(parent.pid).children(recursive=True)
    assert set(lab.logged("fit")) <= {process.pid for process in family}
    with pytest.raises(InputError, match="another study is running here"):
        lab.run()

    parent.send_signal(number)
    assert parent.wait() == code
    if number == signal.SIGTERM:
        assert not any(map(psutil.pid_exists, lab.logged("fit")))
    wait_until(lambda: all(map(is_gone, family)))
    assert parent.stderr.read() == b""
    check_resumption(lab)


def all_end(pids):
    assert len(pids) == 2
    wait_until(lambda: not any(map(psutil.pid_exists, pids)))


@linux_only
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_a_learners_subprocesses_end_with_the_study(lab, number):
    lab.configure(lab.stunt("spawn", after=600), seeds=1).write("script.py", SCRIPT)
    command = [sys.executable, lab.folder / "script.py", lab.config, lab.out]
    with subprocess.Popen(command) as parent:
        wait_until(lambda: parent.poll() or len(lab.logged("child")) == 2)
        parent.send_signal(number)
    all_end(lab.logged("child"))


@linux_only
def test_a_learners_subprocesses_end_at_the_time_limit(lab):
    lab.configure(lab.stunt("spawn", after=600), seeds=1, time_limit=1)
    assert len(lab.run(jobs=1).timeouts) == 1
    all_end(lab.logged("child"))


def test_ctrl_c_keeps_finished_runs_and_no_unfinished_preparation(lab, start):
    lab.configure(lab.stunt("stall", kind="Prepared"), "cart", split={"draw": "once"})
    parent = start()
    os.killpg(parent.pid, signal.SIGINT)  # as a terminal does
    assert (parent.communicate()[1], parent.returncode) == (b"", 130)
    results = load_results(lab.out)
    assert ([run.method for run in results.runs], results.failures) == (["cart"] * 3, ())
    check_resumption(lab)
    assert len(lab.logged("prepare")) == 3  # interrupted, resumed and undisturbed


def test_a_killed_worker_costs_no_run(lab):
    results = lab.configure(lab.stunt("die-once", after=3), "cart", seeds=8).run(jobs=2)
    assert lab.log.with_suffix(".died").exists()
    assert (len(results.runs), results.failures) == (16, ())
    assert found(results) == found(lab.run(lab.out / "undisturbed"))


def test_a_learner_that_always_kills_its_worker_fails_alone(lab):
    results = lab.configure(lab.stunt("die"), "cart", seeds=8).run(jobs=1)
    assert [(failure.method, failure.seed) for failure in results.failures] == [
        ("stunt", seed) for seed in range(8)
    ]
    assert all("the worker died (Killed" in failure.message for failure in results.failures)
    assert found(results) == found(lab.configure("cart", seeds=8).run(lab.out / "alone"))


def test_a_workers_death_is_seen_though_its_child_lives_on(lab):
    (failure,) = lab.configure(lab.stunt("orphan"), seeds=1).run(jobs=1).failures
    assert failure.message == "the worker died (exit code 3)"

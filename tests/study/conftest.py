import pickle
import shutil
import sys
import time
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from mqsrun.experiment.planning import plan_study
from mqsrun.experiment.running import warn_of_notices
from mqsrun.study.config import load_config
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.results import load_results
from mqsrun.study.results.store import locked
from mqsrun.study.running import runner
from mqsrun.study.running.backends import Backend
from mqsrun.study.running.worker import attempt


class InlineBackend(Backend):
    """Works in the test's own process, which saves a worker's start of some seconds."""

    def __init__(self, done):
        self.done = done

    def capacity(self):
        return 2

    def submit(self, data, batch):
        future = Future()
        future.set_result((batch, pickle.dumps((data, batch))))
        return future

    def reply(self, ended):
        batch, call = ended.result()
        data, sent = pickle.loads(call)
        self.done += batch
        with temporary_imports():
            return [attempt(data, task) for task in sent]


class Lab:
    """A folder with a config, and the stunt learners beside it."""

    def __init__(self, folder):
        self.folder, self.config, self.out = folder / "lab", folder / "lab/s.yaml", folder / "out"
        self.log = folder / "log"
        self.done = []  # the tasks of the last inline call
        self.folder.mkdir()
        shutil.copy(Path(__file__).with_name("stunts.py"), self.folder)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def configure(self, *methods, **keys):
        content = {"datasets": ["monk1"], "seeds": 3, "methods": list(methods)} | keys
        self.config.write_text(yaml.safe_dump(content))
        return self

    def stunt(self, stunt=None, name="stunt", kind="Guess", **params):
        params |= {"stunt": stunt, "log": str(self.log)}
        return {"name": name, "estimator": f"stunts:{kind}", "params": params}

    def plan(self, **options):
        plan = plan_study(load_config(self.config), **options)
        warn_of_notices(plan)
        return plan

    def run(self, out=None, **how):
        """Inline, unless `jobs` or `scheduler` is given."""
        self.done = []
        with pytest.MonkeyPatch.context() as patch:
            if not how.keys() & {"jobs", "scheduler", "debug"}:
                patch.setattr(runner, "open_backend", lambda **_: InlineBackend(self.done))
            with locked(out or self.out):
                runner.run_plan(self.plan(), out or self.out, **how)
        return load_results(out or self.out)

    def logged(self, step):
        """The process id of each time that a stunt learner began this step."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [int(line.split()[1]) for line in lines if line.startswith(step)]


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def found(results):
    """What the runs found, without timings."""
    by_name = {
        (run.dataset, run.method, run.repetition, run.fold): (
            replace(run, seconds=0, cpu_seconds=0, details=run.details | {"solver_seconds": 0}),
            run.holdout.rows.tolist(),
            None if run.probabilities is None else run.probabilities.tolist(),
        )
        for run in results.runs
    }
    assert len(by_name) == len(results.runs)
    return by_name


def wait_until(condition):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

"""A store of each release, resumed, equals a fresh run.

If this fails, a change has altered a result and kept its key: raise the learner's `revision`.
The stores in `resume/` were written by the releases, through `record.py` there.
"""

import shutil
from collections import Counter

import pytest

from mqsrun.learners import first_release
from mqsrun.learners.registry import METHODS
from mqsrun.study.config import load_config
from mqsrun.study.results.store import FILE_NAME, reading
from tests.release.resume.record import CONFIGS, HERE, lay_out
from tests.study.conftest import Lab

RELEASES = sorted(path.stem for path in HERE.glob("*.sqlite"))

# The number of runs that are repeated, by release and config. A new revision adds to these.
REPEATED = {
    "0.1.0": {
        "learners.yaml": {(data, m): 1 for data in ("zoo", "lymp") for m in ("mqs-plus", "acdt")},
        "proofs.yaml": {("noise", "mqs"): 1, ("wide", "mqs"): 1, ("wide-easy", "mqs"): 1},
        "tune.yaml": {("soy-l", "reduced"): 1, ("soy-l", "mqs"): 3},
    },
    "0.2.0": {
        "learners.yaml": {(data, m): 1 for data in ("zoo", "lymp") for m in ("mqs-plus", "acdt")},
        # Its store does not show whether these took over a query set of the first release.
        "proofs.yaml": {("noise", "mqs"): 1, ("wide", "mqs"): 1, ("wide-easy", "mqs"): 1},
        "tune.yaml": {("soy-l", "mqs"): 3},
    },
}


def results(folder):
    """What each run found. Times differ, and so may the details that a release reports."""
    found = {}
    with reading(folder) as store:
        assert not store.failures()
        for run in store.planned_runs():
            record = store.record("runs", run.key)
            found[run.dataset, run.method, run.repetition] = {
                **{key: record[key] for key in ("predictions", "nodes", "leaves", "height")},
                **{key: record["details"].get(key) for key in ("queries", "optimal")},
                "importances": {name: round(x, 9) for name, x in record["importances"].items()},
            }
    return found


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Run a config afresh or on a release's store; return its results, and the runs it did."""
    lab, studies = Lab(tmp_path_factory.mktemp("resume")), {}
    lay_out(lab.folder)

    def study(config, release=None):
        if (config, release) not in studies:
            lab.config, out = lab.folder / config, lab.out / f"{config}-{release}"
            out.mkdir(parents=True)
            if release:
                shutil.copy(HERE / f"{release}.sqlite", out / FILE_NAME)
            lab.run(out)
            done = Counter((t.cell.dataset, t.cell.method) for t in lab.done if t.is_run)
            studies[config, release] = results(out), done
            lab.run(out)
            assert lab.done == []  # what was repeated once is not repeated again
        return studies[config, release]

    return study


def test_the_configs_have_every_learner():
    entries = [entry for config in CONFIGS for entry in load_config(HERE / config).methods]
    assert {entry.method for entry in entries} >= METHODS.keys()


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("config", CONFIGS)
def test_a_resumed_store_equals_a_fresh_run(study, config, release):
    assert study(config, release)[0] == study(config)[0]


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("config", CONFIGS)
def test_no_other_run_is_repeated(study, config, release):
    assert study(config, release)[1] == REPEATED.get(release, {}).get(config, {})


@pytest.mark.parametrize("config", ["proofs.yaml", "tune.yaml"])
def test_a_stale_run_would_be_noticed(study, config, tmp_path, monkeypatch):
    monkeypatch.setattr(first_release, "differs", lambda *_: False)
    lab = Lab(tmp_path)
    lay_out(lab.folder)
    lab.config = lab.folder / config
    shutil.copy(HERE / "0.1.0.sqlite", tmp_path / FILE_NAME)
    lab.run(tmp_path)
    monkeypatch.undo()
    assert results(tmp_path) != study(config)[0]

"""Times are the processor's too, and compare only on one machine."""

import pandas as pd
import pytest

from mqsrun.experiment.reporting import report_study

BURNER = """
import subprocess, sys, time
from stunts import Guess

BURN = "import time\\nwhile time.process_time() < 0.3: pass"

class Sleeps(Guess):
    def fit(self, X, y):
        time.sleep(0.3)
        return super().fit(X, y)

class Starts(Guess):
    def fit(self, X, y):
        subprocess.run([sys.executable, "-c", BURN])
        return super().fit(X, y)

class Shares(Starts):
    def preparation_key(self):
        return {}
    def prepare(self, X, y):
        Starts.fit(self, X, y)
        return 1
    def fit(self, X, y, prepared):
        return Guess.fit(self, X, y)
"""


def test_cpu_seconds_leave_out_waiting_and_count_a_started_program(lab):
    lab.write("mine.py", BURNER)
    lab.configure("mine:Sleeps", "mine:Starts", "mine:Shares", seeds=1, metrics=["cpu_seconds"])
    sleeps, starts, shares = lab.run().runs
    assert sleeps.scores["cpu_seconds"] < sleeps.seconds - 0.25
    assert min(starts.cpu_seconds, shares.cpu_seconds) > 0.25


@pytest.mark.slow
def test_times_from_two_machines_are_not_ranked(lab, monkeypatch):
    keys = {"datasets": ["zoo", "monk1"], "metrics": ["seconds"], "control": "cart", "seeds": 2}
    for host, methods in [("here", ["cart"]), ("there", ["cart", "c45"])]:
        monkeypatch.setattr("platform.node", lambda host=host: host)
        lab.configure(*methods, **keys).run()
    text = report_study(lab.out).summary
    assert "zoo and monk1 come from different machines" in text
    assert "nothing is ranked" in text
    assert not (lab.out / "tables/speed-ups.csv").exists()
    runs = pd.read_csv(lab.out / "runs.csv")
    assert (runs.machine.nunique(), (runs.seconds > 0).all()) == (2, True)
    assert "there" not in runs.machine.iloc[-1]
    protocol = (lab.out / "report.md").read_text()
    assert all(name.rpartition("host")[2] in protocol for name in runs.machine)

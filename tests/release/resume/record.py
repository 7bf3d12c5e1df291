"""Write the installed release's store of the configs here to `<version>.sqlite`.

Run it once for a release, with that release's Python:

    RELEASE/bin/python tests/release/resume/record.py
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import mqsrun

HERE = Path(__file__).resolve().parent
CONFIGS = sorted(path.name for path in HERE.glob("*.yaml"))


def lay_out(folder):
    """The configs, with their learner and their tables."""
    for name in (*CONFIGS, "shallow.py"):
        shutil.copy(HERE / name, folder)
    random = np.random.RandomState(0)  # its stream is the same in every NumPy
    noise = random.randint(2, size=(400, 30))
    wide = random.randint(1000, size=(200, 80)) / 10  # it has more candidates than the cap
    tables = {
        "noise": (noise, random.randint(2, size=400)),
        "wide": (wide, wide[:, 0] + wide[:, 1] > 100),
        "wide-easy": (wide, (wide[:, 0] > 50) & (wide[:, 1] > 30)),
    }
    for name, (X, y) in tables.items():
        table = pd.DataFrame(X).add_prefix("x").assign(kind=np.where(y, "a", "b"))
        table.to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lay_out(folder)
        for config in CONFIGS:
            assert not mqsrun.run_study(folder / config, folder / "study", jobs=1).failures
        with closing(sqlite3.connect(folder / "study/runs.sqlite")) as store:
            store.execute("VACUUM INTO ?", [str(HERE / f"{mqsrun.__version__}.sqlite")])

"""Tables with a row for each marker."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize("total", ["Total", "SUM", "Grand total:"])
def test_no_proof_rests_on_a_total(mqsrun, total):
    Path("t.csv").write_text(f"test,Eve,Bea,Cleo\nt1,0,1,1\nt2,0,0,1\nt3,1,1,1\n{total},1,2,3\n")
    found = json.loads(mqsrun("panel", "t.csv", "--transpose", "--json").stdout)
    assert sorted(found["columns"]) == ["t1", "t2"]
    pd.read_csv("t.csv", index_col=0).T.to_csv("plain.csv", index_label="name")
    assert "sum up" in mqsrun("panel", "plain.csv", "--target=name", code=2).stderr
    mqsrun("panel", "plain.csv", "--target=name", f"--require={total}")


@pytest.mark.parametrize("states", [(0, 1, 2), ("AA", "AG", "GG")])
@pytest.mark.parametrize("shape", [(25, 60), (60, 25)])
@pytest.mark.parametrize("spread", [0, 0.45])
def test_a_table_is_not_read_sideways(mqsrun, states, shape, spread):
    random = np.random.default_rng(0)
    dosages = random.binomial(2, random.uniform(0.5 - spread, 0.5 + spread, shape[1]), shape)
    table = pd.DataFrame(np.array(states)[dosages]).add_prefix("x").add_prefix("y", axis=0)
    table.to_csv("samples.csv", index_label="code")
    table.T.to_csv("markers.csv", index_label="code")
    mqsrun("panel", "samples.csv", "--max-size=1")
    if spread:
        assert "--transpose" in mqsrun("panel", "markers.csv", code=2).stderr
        mqsrun("panel", "markers.csv", "--max-size=1", "--transpose")
        mqsrun("panel", "markers.csv", "--max-size=1", "--target=code")

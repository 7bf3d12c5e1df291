"""The paper's study really has its query sets proved by CP-SAT."""

import pytest
from ortools.sat.python import cp_model

from mqsrun.experiment.planning import plan_study
from mqsrun.study.config import load_config


@pytest.mark.filterwarnings("ignore:The published split is not downloaded")
def test_cp_sat_refutes_a_smaller_set(lab, monkeypatch):
    solve, statuses = cp_model.CpSolver.solve, []

    def watched(solver, model):
        statuses.append(solve(solver, model))
        return statuses[-1]

    monkeypatch.setattr(cp_model.CpSolver, "solve", watched)
    # On these, a brief trial by the bitset solver already knows the minimum.
    for dataset in ("lymp", "monk1", "zoo"):
        config = load_config("paper", datasets=[dataset], methods=["mqs"], seeds=1)
        monkeypatch.setattr(lab, "plan", lambda config=config: plan_study(config))
        statuses.clear()
        runs = lab.run(lab.out / dataset).runs
        assert [run.details["proved_by"] for run in runs] == ["cp-sat"]
        assert cp_model.INFEASIBLE in statuses

"""Stored runs that have the right key, and must be done again all the same.

A key cannot gain a part without losing every stored run. So what keys left out at first is
checked against each run's record.
"""

from typing import Any

from mqsrun.learners import first_release
from mqsrun.learners.base import TreeClassifier
from mqsrun.study.estimators.encoding import encoded_inputs
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.plan import Plan
from mqsrun.study.planning.tasks import Task
from mqsrun.study.results.store import Store


@temporary_imports()
def outdated_keys(plan: Plan, store: Store) -> set[str]:
    """Those of the runs, and of the preparations of the methods that are to be run again."""
    again = [run for run in plan.runs if run.cell.method in plan.rerun]
    keys = {task.key for run in again for task in (run, run.needs) if task}
    verdicts: dict[str, bool] = {}  # the runs that share a preparation share their stage 1 too
    for run in plan.runs:
        if run.key in keys or not (record := store.record("runs", run.key)):
            continue
        if _has_other_libraries(run, record):
            keys.add(run.key)
        elif record["versions"]["mqsrun"] == first_release.VERSION:
            case = run.needs.key if run.needs and run.split.has_tune else run.key
            if case not in verdicts:
                verdicts[case] = _differs_from_first_release(run, record)
            if verdicts[case]:
                keys.add(run.key)
    return keys


def _has_other_libraries(run: Task, record: dict[str, Any]) -> bool:
    now = run.cell.spec.libraries
    if "libraries" in record:
        return record["libraries"] != now
    return any(record["versions"].get(name, version) != version for name, version in now.items())


def _differs_from_first_release(run: Task, record: dict[str, Any]) -> bool:
    spec = run.cell.spec
    learner = spec.build(run.random_state or 0)
    if not isinstance(learner, TreeClassifier) or spec.encoding != "none":
        # Which rows the user's code gave to a learner of ours cannot be known.
        codes = (source.code for part in spec.references for source in part.sources.values())
        return any(b"mqsrun" in code for code in codes)
    if not learner.needs_tune:
        return False
    data, rows = run.cell.data, run.split.rows()
    X, y = encoded_inputs(data, rows).learning, data.y[rows.learning]
    return first_release.differs(learner, X, y, len(rows.train), record["details"])

"""Which of a plan's runs are still to do: those that the store lacks, and outdated ones."""

from functools import cache

from mqsrun.evaluation.metrics import TRAIN_ACCURACY
from mqsrun.learners import first_release
from mqsrun.learners.base import TreeClassifier
from mqsrun.study.estimators.encoding import StudyData, encoded_inputs
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.plan import Plan
from mqsrun.study.planning.tasks import Task
from mqsrun.study.results.store import RunRecord, Store


def missing_runs(plan: Plan, store: Store, outdated: set[str]) -> list[Task]:
    """A run that hit a time limit is missing only if the limit has grown."""
    outline = plan.outline
    # A run of the store's first format lacks both probabilities and train accuracy.
    needs_more = any(m.needs_probabilities or m == TRAIN_ACCURACY for m in outline.metrics)
    settled = store.keys("probabilities" if needs_more else "runs")
    if any(metric.takes_decisions for metric in outline.metrics):
        settled -= _lacking_decisions([run for run in plan.runs if run.key in settled], store)
    limits_hit = store.timeouts()

    def is_settled(run: Task) -> bool:
        return run.key in settled or limits_hit.get(run.key, 0) >= run.cell.seconds_allowed

    return [run for run in plan.runs if not is_settled(run) or run.key in outdated]


@temporary_imports()
def _lacking_decisions(runs: list[Task], store: Store) -> set[str]:
    """The keys of the runs that were stored without their estimator's `decision_function`."""
    decides = cache(lambda cell: hasattr(cell.spec.example(), "decision_function"))
    return {
        run.key
        for run in runs
        if not run.cell.spec.is_ours
        and decides(run.cell)
        and store.probabilities(run.key) is None
        and "decisions" not in (store.run(run.key) or {})
    }


@temporary_imports()
def outdated_keys(plan: Plan, store: Store) -> set[str]:
    """The keys of stored runs and preparations that must be done again all the same.

    A key cannot gain a part without losing every stored run. So what keys left out at first is
    checked against each run's record.
    """
    again = [run for run in plan.runs if run.cell.method in plan.rerun]
    keys = {task.key for run in again for task in (run, run.needs) if task}
    verdicts: dict[str, bool] = {}  # one verdict holds for all runs that share a preparation
    for run in plan.runs:
        if run.key in keys or not (record := store.run(run.key)):
            continue
        if _has_other_libraries(run, record):
            keys.add(run.key)
        elif _may_stem_from_first_release(run, record):
            case = run.needs.key if run.needs and run.split.has_tune else run.key
            if case not in verdicts:
                verdicts[case] = _differs_from_first_release(
                    run, plan.data[run.split.table], record
                )
            if verdicts[case]:
                keys.add(run.key)
    return keys


def _has_other_libraries(run: Task, record: RunRecord) -> bool:
    now = run.cell.spec.libraries
    if "libraries" in record:
        return record["libraries"] != now
    return any(record["versions"].get(name, version) != version for name, version in now.items())


def _may_stem_from_first_release(run: Task, record: RunRecord) -> bool:
    """Release 0.2.0 reused the query sets that the first had stored. Neither names the prover."""
    details = record["details"]
    has_old_set = run.cell.spec.is_ours and "lower_bound" in details and "proved_by" not in details
    return has_old_set or record["versions"]["mqsrun"] == first_release.VERSION


def _differs_from_first_release(run: Task, data: StudyData, record: RunRecord) -> bool:
    spec = run.cell.spec
    learner = spec.build(run.random_state)
    if not isinstance(learner, TreeClassifier) or spec.encoding != "none":
        # Which rows the user's code gave to a learner of ours cannot be known.
        return bool(spec.sources_naming_mqsrun)
    if not learner.needs_tune:
        return False
    rows = run.split.rows()
    X, y = encoded_inputs(data, rows).learning, data.y[rows.learning]
    return first_release.differs(learner, X, y, len(rows.train), record["details"])

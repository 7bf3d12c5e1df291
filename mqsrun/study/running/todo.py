"""Which of a plan's runs are still to do: those that the store lacks, and stale ones."""

from mqsrun import __version__
from mqsrun.errors import InputError, warn
from mqsrun.phrases import counted, listed
from mqsrun.study.estimators.usage import Present
from mqsrun.study.planning.plan import Plan
from mqsrun.study.planning.tasks import Cell, Task
from mqsrun.study.results.store import Outcome, PlannedRun, Store


class ToDo:
    def __init__(self, plan: Plan, store: Store) -> None:
        specs = {_variant(run.cell): run.cell.spec for run in plan.runs}
        self._present = {key: Present(s.references) for key, s in specs.items() if s.references}
        tasks = [task for run in plan.runs for task in (run, run.needs) if task]
        used = store.column("used")
        # One run speaks for all of its method, because a worker may have read a file only once.
        stale = {
            _variant(task.cell)
            for task in tasks
            if used.get(task.key) and self._present[_variant(task.cell)].is_changed(used[task.key])
        }
        # A call that runs a part of the study must not leave old runs beside its new ones.
        self.discarded = {run.key for run in store.planned_runs() if _variant(run) in stale}
        stale |= {(method, value) for method, value in specs if method in plan.rerun}
        self.discarded |= {task.key for task in tasks if _variant(task.cell) in stale}
        stored, limits_hit = store.done(), store.column("limit_hit")
        self.runs = [
            run
            for run in plan.share
            if run.key in self.discarded
            # A run that hit a time limit is tried again only if the limit has grown.
            or not (run.key in stored or limits_hit.get(run.key, 0) >= run.cell.seconds_allowed)
        ]
        _warn_of_upgrade(self.runs, store)

    def checked(self, cell: Cell, outcome: Outcome) -> Outcome:
        """A failure, if the worker ran other code than this machine has."""
        if not (present := self._present.get(_variant(cell))):
            return outcome
        try:
            used = (
                present.all_modules() if outcome.limit_hit else present.checked(outcome.used or {})
            )
        except InputError as error:
            return Outcome(failure=str(error))
        return outcome._replace(used=used)


def _variant(cell: Cell | PlannedRun) -> tuple[str, object]:
    return cell.method, cell.value


def _warn_of_upgrade(missing: list[Task], store: Store) -> None:
    """Nothing in the config explains why runs of another release are done again."""
    places = {run.as_planned.place for run in missing}
    earlier = (store.get("record", run.key) for run in store.planned_runs() if run.place in places)
    releases = [record["versions"]["mqsrun"] for record in earlier if record]
    if others := [release for release in releases if release != __version__]:
        text = (
            f"{counted(len(others), 'run')} that mqsrun {listed(sorted(set(others)))} stored will "
            "be done again, as this release may give other results"
        )
        warn(text)

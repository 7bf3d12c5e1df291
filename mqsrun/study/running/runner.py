"""Doing what a plan has and a folder lacks."""

import signal
import sys
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from joblib import cpu_count

from mqsrun import progress
from mqsrun.errors import InputError, InputWarning
from mqsrun.evaluation.metrics import TRAIN_ACCURACY
from mqsrun.plain_json import as_json
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.plan import Plan
from mqsrun.study.planning.tasks import Task
from mqsrun.study.results.store import PlannedRun, Store, writing
from mqsrun.study.running.backends import Backend, ClusterBackend, DebugBackend, LocalBackend
from mqsrun.study.running.jobs import Died, Job, JobBatch
from mqsrun.study.running.missing import outdated_keys
from mqsrun.study.running.own_metrics import store_own_scores
from mqsrun.study.running.scheduler import Batch, Scheduler, Settled

MAX_JOBS = 4096
MAX_WARNINGS_PER_METHOD = 3
LONG_RUN_SECONDS = 10
COMMIT_SECONDS = 0.25  # a commit waits for the disk, so results that come faster share one

Progress = Callable[[int, int], None]


def run_plan(
    plan: Plan,
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    debug: bool = False,
    on_progress: Progress = lambda done, total: None,
) -> None:
    """Store each missing run, or why it has no result. Lock the folder first.

    The work goes to `jobs` processes, by default one for each core, or to a dask `scheduler`.
    With `debug` it is done in this process.
    """
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs must be from 1 to {MAX_JOBS:,}, not {jobs:,}")
    with _exiting_on_signals(), writing(out) as store:
        outdated = outdated_keys(plan, store)
        missing = missing_runs(plan, store, outdated)
        total = len(plan.runs)
        done = total - len(missing)
        # Nothing is connected to for nothing, and a wrong address leaves the last study in place.
        with closing(open_backend(jobs, scheduler if missing else None, debug)) as backend:
            store.forget(outdated)
            _begin(plan, store)
            on_progress(done, total)
            queue = Scheduler(missing, store.keys("preparations"))
            for count in _stored(_dispatch(queue, backend, store, plan.outline.time_limit), store):
                done += count
                on_progress(done, total)
        store_own_scores(plan.own_metrics, store)


def missing_runs(plan: Plan, store: Store, outdated: set[str]) -> list[Task]:
    """A run that hit a time limit is missing only if the limit has grown."""
    outline = plan.outline
    # A run of the store's first format lacks both probabilities and train accuracy.
    needs_more = any(m.needs_probabilities or m == TRAIN_ACCURACY for m in outline.metrics)
    settled = store.keys("probabilities" if needs_more else "runs")
    if any(metric.takes_decisions for metric in outline.metrics):
        settled -= _lacking_decisions([run for run in plan.runs if run.key in settled], store)
    if limit := outline.time_limit:
        settled |= {key for key, hit in store.timeouts().items() if hit >= limit}
    return [run for run in plan.runs if run.key not in settled or run.key in outdated]


@temporary_imports()
def _lacking_decisions(runs: list[Task], store: Store) -> set[str]:
    """The keys of the runs that were stored without their estimator's `decision_function`."""
    decides = cache(lambda cell: hasattr(cell.spec.example(), "decision_function"))
    return {
        run.key
        for run in runs
        if not run.cell.spec.is_ours
        and store.probabilities(run.key) is None
        and "decisions" not in store.record("runs", run.key)
        and decides(run.cell)
    }


def open_backend(jobs: int | None, scheduler: str | None, debug: bool = False) -> Backend:
    if debug:
        return DebugBackend()
    return ClusterBackend(scheduler) if scheduler else LocalBackend(jobs or cpu_count())


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Unlike a signal's own effect, an exit stops the workers on its way."""
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    numbers = [signal.SIGTERM]
    # Under `nohup` it is ignored, and must stay so.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        numbers.append(signal.SIGHUP)
    previous = [signal.signal(n, lambda number, _: sys.exit(128 + number)) for n in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def _begin(plan: Plan, store: Store) -> None:
    listed = [
        PlannedRun(
            run.cell.dataset,
            run.cell.method,
            run.repetition or 0,
            run.key,
            run.split.key,
            run.split.fold,
        )
        for run in plan.runs
    ]
    # A split of the store's first format says less, and is written anew.
    known = {
        key for key in store.keys("splits") if "commonest_class" in store.record("splits", key)
    }
    new = {run.split.key: run.split for run in plan.runs if run.split.key not in known}
    outline = as_json(plan.outline.to_json(), whole=True)
    store.begin_study(outline, listed, (split.as_stored() for split in new.values()))


def _dispatch(
    queue: Scheduler, backend: Backend, store: Store, time_limit: float | None
) -> Iterator[Settled]:
    """Keep the workers busy, and yield what is settled each time that one is done, or nothing."""
    warned: dict[str, set[str]] = defaultdict(set)
    sent_at: dict[Batch, float] = {}
    while True:
        capacity = backend.capacity()
        while queue.under_way < capacity and (batch := queue.take()):
            cell, sent_at[batch] = batch[0].cell, time.monotonic()
            backend.submit(batch, cell.data, JobBatch(cell.spec, _jobs(batch, store), time_limit))
        if not queue.under_way:
            return
        _name_long_run(sent_at)
        if not (ended := backend.wait(COMMIT_SECONDS)):
            yield []
            continue
        batch, result = ended
        del sent_at[batch]
        if isinstance(result, Died):
            yield queue.lost(batch, result.cause)
        else:
            yield queue.finished(batch, result)
            _pass_on(result.warnings, batch[0].cell.method, warned)


def _stored(arrivals: Iterator[Settled], store: Store) -> Iterator[int]:
    """Store what arrives, and yield the number of runs in each commit."""
    pending: Settled = []

    def commit() -> int:
        settled, pending[:] = pending.copy(), []
        store.add((task.key, task.is_run, outcome) for task, outcome in settled)
        return sum(task.is_run for task, _ in settled)

    due = 0.0
    try:
        for settled in arrivals:
            pending += settled
            is_awaited = not all(task.is_run for task, _ in settled)  # runs wait for a preparation
            if pending and (is_awaited or time.monotonic() >= due):
                yield commit()
                due = time.monotonic() + COMMIT_SECONDS
    finally:  # after Ctrl-C too
        last = commit()
    if last:
        yield last


def _jobs(batch: Batch, store: Store) -> list[Job]:
    return [
        Job(
            task.split.rows(),
            task.random_state,
            store.record("preparations", task.needs.key) if task.needs else None,
        )
        for task in batch
    ]


def _name_long_run(sent_at: dict[Batch, float]) -> None:
    (task, *others), since = next(iter(sent_at.items()))  # the oldest
    if (seconds := time.monotonic() - since) < LONG_RUN_SECONDS:
        progress.update("")
        return
    which = "" if others or not task.is_run else f", seed {task.repetition}, fold {task.split.fold}"
    progress.update(
        f"Waiting for {task.cell.method} on {task.cell.dataset}{which}: {seconds:.0f} s"
    )


def _pass_on(messages: list[str], method: str, warned: dict[str, set[str]]) -> None:
    """Repeat a method's first few warnings, each once, however many runs raise them."""
    for message in messages:
        if message not in warned[method] and len(warned[method]) < MAX_WARNINGS_PER_METHOD:
            warned[method].add(message)
            warnings.warn(f"{method}: {message}", InputWarning, stacklevel=1)

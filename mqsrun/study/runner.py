"""Doing what a plan has and a folder lacks."""

import signal
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from joblib import cpu_count

from mqsrun.errors import InputError, InputWarning
from mqsrun.study.agenda import Agenda, Batch, Settled
from mqsrun.study.backends import Backend, Died
from mqsrun.study.backends.cluster import ClusterBackend
from mqsrun.study.backends.local import LocalBackend
from mqsrun.study.folder import claim
from mqsrun.study.keys import seed_of
from mqsrun.study.plan import Plan
from mqsrun.study.signals import handling
from mqsrun.study.store import FILE_NAME, Store, reading, writing
from mqsrun.study.tasks import Order, Task
from mqsrun.study.worker import work

MAX_WARNINGS_PER_METHOD = 3

Progress = Callable[[int, int], None]


def run_plan(
    plan: Plan,
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> None:
    """Store each missing run, or why it failed. `progress` is told the runs done, and of how many.

    The work goes to `jobs` processes, by default one for each core, or to a dask `scheduler`.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    tell = progress or (lambda done, total: None)
    with handling(signal.SIGTERM, _exit), claim(out), writing(out) as store:
        missing = _missing(plan, store.keys("runs"))
        total = len(plan.runs)
        done = total - len(missing)
        # Nothing is connected to for nothing, and a wrong address leaves the last study in place.
        with closing(open_backend(jobs, scheduler if missing else None)) as backend:
            _begin(plan, store)
            tell(done, total)
            for settled in _work_off(Agenda(missing, store.keys("preparations")), backend, store):
                done += sum(task.is_run for task, _ in settled)
                tell(done, total)


def dry_run(plan: Plan, out: Path) -> str:
    """Say what `run_plan` would do, and write nothing."""
    stored: set[str] = set()
    if (out / FILE_NAME).exists():
        with reading(out) as store:
            stored = store.keys("runs")
    outline, missing = plan.outline, _missing(plan, stored)
    return "\n".join(
        [
            f"Study: {outline.name}",
            f"Data sets: {', '.join(dataset.name for dataset in outline.datasets)}",
            f"Methods: {', '.join(method.name for method in outline.methods)}",
            f"Split: {'/'.join(f'{share:g}' for share in outline.shares)}, {outline.draw}",
            f"Seeds: {len(outline.seeds)}",
            f"Runs: {len(plan.runs)}, of which {len(missing)} are still to do in {out}",
        ]
    )


def open_backend(jobs: int | None, scheduler: str | None) -> Backend:
    return ClusterBackend(scheduler) if scheduler else LocalBackend(jobs or cpu_count())


def _exit(number: int, frame: Any) -> None:
    sys.exit(128 + number)  # unlike the signal's own effect, this stops the workers on the way


def _missing(plan: Plan, stored: Container[str]) -> list[Task]:
    """Methods that differ in name alone have the same runs, which are done once."""
    return list({run.key: run for run in plan.runs if run.key not in stored}.values())


def _begin(plan: Plan, store: Store) -> None:
    listed = [
        (run.cell.dataset, run.cell.method, run.seed or 0, run.key, run.split.key)
        for run in plan.runs
    ]
    known = store.keys("splits")
    new = {run.split.key: run.split for run in plan.runs if run.split.key not in known}
    store.begin_study(asdict(plan.outline), listed, (split.as_stored() for split in new.values()))


def _work_off(agenda: Agenda, backend: Backend, store: Store) -> Iterator[Settled]:
    """Keep the workers busy, and yield what has been stored each time that one is done."""
    warned: dict[str, set[str]] = defaultdict(set)
    while True:
        capacity = backend.capacity()
        while agenda.under_way < capacity and (batch := agenda.take()):
            cell = batch[0].cell
            backend.submit(batch, work, cell.table, cell.recipe, _orders(batch, store))
        if not agenda.under_way:
            return
        batch, result = backend.wait()
        if isinstance(result, Died):
            yield _stored(agenda.lost(batch, result.cause), store)
        else:
            yield _stored(agenda.delivered(batch, result), store)
            _pass_on(result.warnings, batch[0].cell.method, warned)


def _orders(batch: Batch, store: Store) -> list[Order]:
    splits = {split: split.rows() for split in {task.split for task in batch}}
    return [
        Order(
            splits[task.split],
            # The seed alone decides, so that variants of a learner make the same random choices.
            seed_of(use="run", number=task.seed) if task.is_run else None,
            store.record("preparations", task.needs.key) if task.needs else None,
        )
        for task in batch
    ]


def _stored(settled: Settled, store: Store) -> Settled:
    good = [(task, outcome) for task, outcome in settled if outcome.failure is None]
    store.add(
        preparations=[(task.key, done.record) for task, done in good if not task.is_run],
        runs=[(task.key, done.record, done.tree) for task, done in good if task.is_run],
        failures=[(task.key, done.failure) for task, done in settled if done.failure is not None],
    )
    return settled


def _pass_on(messages: list[str], method: str, warned: dict[str, set[str]]) -> None:
    """Repeat a method's first few warnings, each once, however many runs raise them."""
    for message in messages:
        if message not in warned[method] and len(warned[method]) < MAX_WARNINGS_PER_METHOD:
            warned[method].add(message)
            warnings.warn(f"{method}: {message}", InputWarning, stacklevel=1)

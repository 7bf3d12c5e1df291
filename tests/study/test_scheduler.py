from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from mqsrun.study.planning.tasks import Cell, Task
from mqsrun.study.results.store import Outcome
from mqsrun.study.running.scheduler import Scheduler


def runs_of(method, seeds, prepared=False):
    cell = Cell("data", SimpleNamespace(name=method))
    split = SimpleNamespace(table="table")
    needs = Task("preparation", cell, split) if prepared else None
    return [Task(f"{method}{seed}", cell, split, seed, needs) for seed in range(seeds)]


def simulate(runs, killers, workers=2, random=None):
    """Return each settled task's failure, and the number of deaths.

    With `random`, batches end in any order and a killer takes bystanders along, as on a worker
    with several threads.
    """
    scheduler, busy, settled, deaths = Scheduler(runs, ()), [], [], 0
    while True:
        while len(busy) < workers and (batch := scheduler.take()):
            assert all(not t.needs or (t.needs.key, None) in settled for t in batch)
            busy.append(batch)
        if not busy:
            assert max(Counter(key for key, _ in settled).values()) == 1
            return dict(settled), deaths
        batch = busy.pop(random.randrange(len(busy)) if random else 0)
        if any(task.key in killers for task in batch):
            deaths += 1
            bystanders = [busy.pop()] if random and busy and random.random() < 0.5 else []
            news = [pair for lost in (batch, *bystanders) for pair in scheduler.lost(lost, "died")]
        else:
            news = scheduler.finished(batch, [Outcome(b"done", seconds=0.1)] * len(batch))
        settled += [(task.key, outcome.failure) for task, outcome in news]


@given(st.sets(st.integers(0, 11)), st.integers(1, 5), st.randoms())
def test_every_run_is_settled_once_and_only_killers_are_blamed(seeds, workers, random):
    runs = runs_of("a", 12, prepared=True) + runs_of("bad", 12) + runs_of("c", 12, prepared=True)
    killers = {f"bad{seed}" for seed in seeds}
    failures, _ = simulate(runs, killers, workers, random)
    assert failures.keys() == {"preparation", *(run.key for run in runs)}
    assert killers <= {key for key, failure in failures.items() if failure}
    assert {key for key, failure in failures.items() if failure == "died"} <= killers
    if len(killers) < 2:
        assert {key for key, failure in failures.items() if failure} == killers
    assert not any(failure for key, failure in failures.items() if not key.startswith("bad"))


def test_a_method_that_does_nothing_but_kill_is_given_up():
    runs = runs_of("bad", 1000, prepared=True)
    failures, deaths = simulate(runs, {run.key for run in runs})
    assert sum(map(bool, failures.values())) == 1000
    assert deaths == 5


def test_a_preparation_that_kills_fails_its_runs():
    failures, _ = simulate(runs_of("a", 2, prepared=True) + runs_of("b", 1), {"preparation"})
    assert failures == {"preparation": "died", "a0": "died", "a1": "died", "b0": None}


def test_others_run_while_a_preparation_is_under_way():
    scheduler = Scheduler(runs_of("a", 1) + runs_of("b", 2, prepared=True), ())
    assert [[task.key for task in scheduler.take()] for _ in range(3)] == [
        ["preparation"],
        ["a0"],
        [],
    ]


def test_quick_runs_go_in_batches_and_slow_ones_singly():
    for seconds, size in [(0.01, 50), (60, 1)]:
        scheduler = Scheduler(runs_of("a", 100), ())
        scheduler.finished(scheduler.take(), [Outcome(b"done", seconds=seconds)])
        assert len(scheduler.take()) == size


def test_workers_begin_with_different_methods_so_that_each_is_compiled_once():
    scheduler = Scheduler(runs_of("a", 2) + runs_of("b", 2), ())
    assert [scheduler.take()[0].key for _ in range(4)] == ["a0", "b0", "a1", "b1"]

"""Every command and its Python form, on a small and a large table, beside a plain script."""

import io
import re
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import numpy as np
import pandas as pd

import mqsrun
from benchmarks import plain
from benchmarks.measure import Figure, Program, Usage, compared, ratio
from benchmarks.panels import write_markers
from mqsrun.learners.registry import METHODS, learner_class

SIZES = 200, 20_000
STUDY = """
datasets: [table.csv]
split: {folds: 5}
seeds: 2
methods:
  - {name: three, estimator: "sklearn.tree:DecisionTreeClassifier", params: {max_depth: 3}}
  - {name: six, estimator: "sklearn.tree:DecisionTreeClassifier", params: {max_depth: 6}}
"""


class Job(NamedTuple):
    arguments: str
    script: Callable[[], None]
    call: Callable[[], object] | None = None  # the Python form


def _read(path: str = "table.csv") -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path, na_values="?")
    return table.iloc[:, :-1], table.iloc[:, -1]


def _fit(method: str) -> None:
    mqsrun.save_model(learner_class(method)().fit(*_read()), "called.json")


def _predict() -> None:
    X, y = _read()
    print(X.assign(outcome=y, prediction=mqsrun.load_model("small.json").predict(X)).to_csv())


def _shards() -> None:
    for shard in 1, 2:
        mqsrun.run_study("study.yaml", out=f"shard{shard}", shard=f"{shard}/2", jobs=1)


# In order, as some use the files of earlier ones.
JOBS = {
    "fit": Job("table.csv --out small.json", plain.small_tree),
    **{
        f"fit --method {name}": Job(f"table.csv --out {name}.json", plain.tree, partial(_fit, name))
        for name in METHODS
    },
    "predict": Job("small.json table.csv", plain.predict, _predict),
    "show": Job(
        "cart.json", plain.show, lambda: mqsrun.export_text(mqsrun.load_model("cart.json"))
    ),
    "queries": Job("table.csv", plain.queries, lambda: mqsrun.minimum_query_set(*_read())),
    "panel": Job("markers.csv", plain.panel, lambda: mqsrun.minimum_panel(*_read("markers.csv"))),
    "identify": Job(
        "profiles.csv samples.csv",
        plain.identify,
        lambda: mqsrun.identify("profiles.csv", "samples.csv").to_csv(),
    ),
    "compare": Job("scores.csv", plain.compare),
    "experiment": Job(
        "study.yaml --out study --jobs 1",
        plain.experiment,
        lambda: mqsrun.run_study("study.yaml", out=mkdtemp(dir="."), jobs=1),
    ),
    "report": Job("study", plain.report),
    "merge": Job(
        "shard1 shard2 --out merged",
        plain.report,
        lambda: mqsrun.merge_studies(["shard1", "shard2"], mkdtemp(dir=".")),
    ),
}


def figures(program: Program) -> Iterator[Figure]:
    small, large = (_with_tables(program, n_rows) for n_rows in SIZES)
    for name in "fit", "queries", "panel":
        first = _command(small, name, NUMBA_CACHE_DIR=mkdtemp(dir=small.folder))
        yield compared(f"`{name}`, the first call", first, _script(small, JOBS[name].script))
    _command(small, "fit")  # compiles, as the first call of each Python form does
    for name, job in JOBS.items():
        if job.call:
            _seconds(small, job.call)
        for each, n_rows in zip([small, large], SIZES, strict=True):
            yield _figure(each, name, n_rows)


def million_rows(program: Program) -> Iterator[Figure]:
    program = _with_tables(program, SIZES[1])
    _command(program, "fit")
    _script(program, plain.small_tree)
    write_table(program.folder / "table.csv", 1_000_000)
    yield _figure(program, "predict", 1_000_000)


def _figure(program: Program, name: str, n_rows: int) -> Figure:
    job = JOBS[name]
    figure = compared(
        f"`{name}`, {n_rows:,}", _command(program, name), _script(program, job.script)
    )
    if not job.call:
        return figure
    ours, rival = _seconds(program, job.call), _script_seconds(program, job.script)
    return figure._replace(in_python=f"{Usage(ours)}, ratio {ratio(ours, rival)}")


def _command(program: Program, name: str, **variables: str) -> Usage:
    return _with_size(program.command(*name.split(), *JOBS[name].arguments.split(), **variables))


@cache
def _script(program: Program, script: Callable[[], None]) -> Usage:
    return _with_size(program.run(plain.__file__, script.__name__))


def _with_size(usage: Usage) -> Usage:
    """Note the size of the query set or panel, where the output starts with one."""
    found = re.match(rb"(?:size|Queries:|Panel:) (\d+)", usage.output)
    return usage.noting(f"size {int(found[1])}") if found else usage


@cache
def _script_seconds(program: Program, script: Callable[[], None]) -> float:
    if program.folder.name == str(SIZES[0]):
        _seconds(program, script)  # imports
    return _seconds(program, script)


def _seconds(program: Program, call: Callable[[], object]) -> float:
    with chdir(program.folder), redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = time.perf_counter()
        call()
        return time.perf_counter() - start


def _with_tables(program: Program, n_rows: int) -> Program:
    folder, rng = program.folder / str(n_rows), np.random.default_rng(0)
    folder.mkdir()
    write_table(folder / "table.csv", n_rows)
    calls = write_markers(folder / "markers.csv", n_rows, 60)
    profiles = pd.DataFrame(np.array([*"012?"])[calls]).add_prefix("m").add_prefix("s", axis=0)
    profiles.to_csv(folder / "profiles.csv", index_label="name")
    profiles[::10].assign(m0="1").to_csv(folder / "samples.csv", index_label="name")
    scores = rng.normal(np.linspace(0.7, 0.8, 10), 0.04, size=(n_rows // 10, 10)).round(4)
    named = pd.DataFrame(scores).add_prefix("method").add_prefix("d", axis=0)
    named.to_csv(folder / "scores.csv", index_label="dataset")
    (folder / "study.yaml").write_text(STUDY)
    program = program._replace(folder=folder)
    _seconds(program, _shards)
    return program


def write_table(path: Path, n_rows: int) -> None:
    """Six columns of numbers and six of categories, with 3% missing. Four and noise decide."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(50, 10, size=(n_rows, 6)).round(1)).add_prefix("x")
    words = np.array(["north", "south", "east", "west", "centre"])
    table = numbers.join(pd.DataFrame(rng.choice(words, (n_rows, 6))).add_prefix("c"))
    signal = (table.x0 - table.x1) / 10 + 2 * (table.c0 == "north") - (table.c1 == "east")
    outcome = np.where(signal + rng.logistic(size=n_rows) > 1, "yes", "no")
    table.mask(rng.random(table.shape) < 0.03).assign(outcome=outcome).to_csv(path, index=False)

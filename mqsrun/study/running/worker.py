"""Doing one task. This is the work of a worker, on this machine or another."""

import hashlib
import os
import platform
import re
import time
import traceback
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from joblib import parallel_config

from mqsrun import __version__
from mqsrun.errors import InputError, InputWarning
from mqsrun.evaluation.metrics import METRICS, Predictions
from mqsrun.masking import masked
from mqsrun.phrases import shortened
from mqsrun.plain_json import as_json
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.fitting import EstimatorOnSplit, searched_params
from mqsrun.study.estimators.inspection import details_of, importances_of, own_tree, size_of
from mqsrun.study.estimators.spec import MethodSpec
from mqsrun.study.estimators.usage import Used, recording
from mqsrun.study.planning.tasks import Task
from mqsrun.study.results import scoring
from mqsrun.study.results.packing import pack, pack_matrix
from mqsrun.study.results.store import Outcome
from mqsrun.study.running.stopwatch import Stopwatch
from mqsrun.trees.model_file import tree_to_json
from mqsrun.trees.tree import Tree

_LIBRARIES = ("numba", "numpy", "ortools", "pandas", "scikit-learn", "scipy")
_MAX_MESSAGE = 2_000
_MAX_TRACEBACK = 20_000
_MAX_WARNINGS = 10  # of one run


def attempt(data: StudyData, task: Task, alarm: IO[bytes] | None = None) -> Outcome:
    """A failure comes back as a value, so that it ends nothing else."""
    try:
        return do(data, task, alarm)
    except (Exception, SystemExit) as error:
        spec = task.cell.spec
        trace = _printable(spec.masked(traceback.format_exc())[-_MAX_TRACEBACK:])
        return Outcome(failure=_message(error, spec), traceback=trace)


def do(data: StudyData, task: Task, alarm: IO[bytes] | None = None) -> Outcome:
    """The time limit applies only with an `alarm`; see `Stopwatch`."""
    cell, spec, stopwatch = task.cell, task.cell.spec, Stopwatch(task.cell.time_limit, alarm)
    with recording(spec.references, [spec.params, spec.grid]) as used:
        spec.factory()  # its import is no part of the run
        # The study fills the cores already, and processes of a worker's own would outlive it.
        sequential = parallel_config(backend="sequential")
        with warnings.catch_warnings(record=True) as caught, sequential, stopwatch.running():
            if task.is_run:
                record, predictions, tree = _run(data, task, stopwatch)
            else:
                record = _prepare(data, task, stopwatch)
    said, start = _texts(caught, spec), time.perf_counter()
    record |= {"warnings": [*task.prepared.get("warnings", ()), *said], "versions": _versions(used)}
    outcome = Outcome(pack(record), used=used, warnings=said)
    if not task.is_run:
        return outcome
    predictions = replace(predictions, positive=cell.positive)
    scores = {name: scoring.score_or_gap(METRICS[name], predictions) for name in cell.metrics}
    scoring_seconds = time.perf_counter() - start  # they fill a batch too
    return outcome._replace(
        tree=pack(tree_to_json(tree.with_readings(data.readings))) if tree else None,
        probabilities=pack_matrix(predictions.probabilities),
        scores={cell.positive or "": (scoring.OURS, scores)},
        seconds=record["limited_seconds"] + scoring_seconds,
    )


def _prepare(data: StudyData, task: Task, stopwatch: Stopwatch) -> dict[str, Any]:
    model = EstimatorOnSplit(task.cell.spec, data, task.split.rows(), task.random_state, {})
    start = stopwatch.times
    value = as_json(model.prepare(), whole=True)
    _, cpu_seconds = stopwatch.times - start
    return {"value": value, "cpu_seconds": cpu_seconds}


def _run(
    data: StudyData, task: Task, stopwatch: Stopwatch
) -> tuple[dict[str, Any], Predictions, Tree | None]:
    spec, split, seed = task.cell.spec, task.split.rows(), task.random_state
    chosen, left_out = searched_params(spec, data, split, seed)
    searching = stopwatch.times if spec.search else 0
    model = EstimatorOnSplit(spec, data, split, seed, chosen)
    start = stopwatch.times
    model.fit(task.prepared.get("value"))
    seconds, cpu_seconds = (searching + stopwatch.times - start).tolist()

    predictions, estimator = model.predict_holdout(), model.estimator
    details = details_of(estimator)
    if not task.prepared.get("value"):  # then `fit` did any solving, which is no part of `seconds`
        seconds -= details.get("solver_seconds", 0)
    record = size_of(estimator) | {
        "importances": importances_of(estimator, model.inputs.attributes),
        "details": details if spec.is_ours else spec.masked(details),
        "predictions": predictions.predicted,
        "decisions": None if predictions.decisions is None else predictions.decisions.tolist(),
        "train_accuracy": model.train_accuracy(),
        "chosen": masked(as_json(chosen, whole=True)) or None,
        "left_out": masked(as_json(left_out, whole=True)),
        "seconds": max(seconds, 0.0),
        "cpu_seconds": cpu_seconds + task.prepared.get("cpu_seconds", 0),
        "machine": os.environ.get("MQSRUN_MACHINE") or _machine(platform.node()),
        "limited_seconds": stopwatch.times[0],  # all that a time limit covers
    }
    # A stored tree names its classes.
    return record, predictions, None if model.has_class_codes else own_tree(estimator)


def _texts(caught: list[warnings.WarningMessage], spec: MethodSpec) -> tuple[str, ...]:
    said = (_worded(found.message, spec) for found in caught)
    return tuple(dict.fromkeys(said))[:_MAX_WARNINGS]


def _message(error: BaseException, spec: MethodSpec) -> str:
    """The exception, and where it left the user's own code."""
    own_files = {source.path for source in spec.code.sources.values()} if spec.code else set()
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in own_files]
    line = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return _worded(error, spec) + _printable(line)


def _worded(raised: object, spec: MethodSpec) -> str:
    is_ours = isinstance(raised, InputError | InputWarning)
    text = str(raised) if is_ours else f"{type(raised).__name__}: {raised}"
    return _printable(shortened(spec.masked(text), _MAX_MESSAGE))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _versions(used: Used) -> dict[str, str]:
    """Of mqsrun, its libraries, and those that the user's estimator brings."""
    libraries = (item.removeprefix("library ") for item in used if item.startswith("library "))
    theirs = {name: used[f"library {name}"].split()[0] for name in libraries if name != "sklearn"}
    return _our_versions() | theirs


@cache
def _our_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"mqsrun": __version__, "python": platform.python_version(), **libraries}


@cache
def _machine(host: str) -> str:
    """With only a hash of the host's name, as a report may go to a blind review."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        found = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
        processor = " ".join(found[1].split()) if found else processor
    tag = hashlib.sha256(host.encode()).hexdigest()[:6]
    return f"{processor} ({os.cpu_count()} logical cores, {platform.system()}, host {tag})"

"""The files with a line for each run or row. Other programs rely on their columns."""

import json
from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import Any

import numpy as np

from mqsrun.evaluation.metrics import QUALITY, TRAIN_ACCURACY
from mqsrun.files import csv_text
from mqsrun.report.formats.spreadsheet import Field, records_csv
from mqsrun.study.results import DatasetInfo, Holdout, Results, Run
from mqsrun.study.seeds import random_state_of

_FIRST_COLUMNS = (
    *("dataset", "method", "seed", *(metric.name for metric in QUALITY)),
    *("nodes", "height", "holdout_rows", "seconds"),
)
_PREDICTION_COLUMNS = (
    *("dataset", "method", "seed", "fold"),
    *("row", "truth", "prediction", "probabilities"),
)


def runs_csv(results: Results, added: Mapping[str, Callable[[Run], Field]]) -> str:
    """Every finished run, even if other runs of its method did not finish."""
    metrics = [metric.name for metric in results.metrics]
    fixed = [*_FIRST_COLUMNS, *added, "fold", TRAIN_ACCURACY.name, *metrics, "chosen", "leaves"]
    fixed += [*_variable(results), "cpu_seconds", "machine", "random_state"]
    unranked = {method.name for method in results.methods if method.given_queries}
    fixed += ["ranked"] * bool(unranked)
    shown = {*added, *(metric.name for metric in results.metrics if metric.name == metric.detail)}
    columns = dict.fromkeys(fixed)  # as an ordered set
    records = []
    for run in results.runs:
        record = _run_record(run) | {name: value(run) for name, value in added.items()}
        record |= dict.fromkeys(_variable(results), run.value)
        record["ranked"] = run.method not in unranked
        for key, value in run.details.items():
            if key not in shown and _is_number(value):
                column = f"details_{key}" if key in fixed else key
                record[column], columns[column] = value, None
        records.append(record)
    return records_csv(list(columns), records)


def predictions_csv(results: Results) -> str:
    datasets = _datasets(results)
    return csv_text([(*_PREDICTION_COLUMNS, *_variable(results))]) + "".join(
        csv_text(_predictions(run, datasets(run), _value(results, run))) for run in results.runs
    )


def folds_csv(results: Results) -> str:
    """The part that each row is in, for every split on which a run finished."""
    datasets = _datasets(results)
    splits = {(run.value, run.dataset, run.repetition, run.fold): run for run in results.runs}
    return csv_text([("dataset", "seed", "fold", "row", "part", *_variable(results))]) + "".join(
        csv_text(
            (run.dataset, run.repetition, run.fold, row, part, *_value(results, run))
            for row, part in _parts(run.holdout, datasets(run))
        )
        for run in splits.values()
    )


def failures_text(results: Results) -> str:
    """Each different failure once, with the runs that had it."""
    runs: dict[tuple[str, str], list[str]] = {}
    for failure in results.failures:
        runs.setdefault((failure.message, failure.traceback), []).append(
            f"{failure.method} on {failure.dataset}, seed {failure.seed}, fold {failure.fold}"
            + "".join(f", {name} = {failure.value}" for name in _variable(results))
        )
    return "\n".join(
        "\n".join([*names, f"Failed: {message}", traceback]).rstrip() + "\n"
        for (message, traceback), names in runs.items()
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and -inf < value < inf


def _variable(results: Results) -> list[str]:
    """The heading of its column, if the study has one."""
    return [results.variable.name] if results.variable else []


def _value(results: Results, run: Run) -> list[Field]:
    return [run.value] if results.variable else []


def _datasets(results: Results) -> Callable[[Run], DatasetInfo]:
    at: dict[Any, Results] = (
        {value: results.at(value) for value in results.variable.values} if results.variable else {}
    )
    return lambda run: next(d for d in at.get(run.value, results).datasets if d.name == run.dataset)


def _run_record(run: Run) -> dict[str, Field]:
    return {
        "random_state": random_state_of(run.repetition, run.fold),
        **run.scores,
        "dataset": run.dataset,
        "method": run.method,
        "seed": run.repetition,
        "fold": run.fold,
        "nodes": run.nodes,
        "leaves": run.leaves,
        "height": run.height,
        "holdout_rows": len(run.predictions),
        "seconds": round(run.seconds, 6),
        "cpu_seconds": run.cpu_seconds and round(run.cpu_seconds, 6),
        "machine": run.machine,
        "chosen": None if run.chosen is None else _json(run.chosen),
    }


def _predictions(
    run: Run, dataset: DatasetInfo, value: list[Field]
) -> Iterator[tuple[object, ...]]:
    holdout, probabilities = run.holdout, [""] * len(run.predictions)
    if run.probabilities is not None:
        rows = run.probabilities.tolist()
        probabilities = [_json(dict(zip(holdout.classes, row, strict=True))) for row in rows]
    numbers = _in_file(holdout.rows, dataset)
    lines = zip(numbers, holdout.truth, run.predictions, probabilities, strict=True)
    return (
        (run.dataset, run.method, run.repetition, run.fold, *line, *value) for line in sorted(lines)
    )


def _parts(holdout: Holdout, dataset: DatasetInfo) -> list[tuple[int, str]]:
    """In the order in which a learner gets them, on which its random choices depend."""
    parts = {"train": holdout.train_rows, "tune": holdout.tune_rows, "holdout": holdout.rows}
    return [(row, part) for part, rows in parts.items() for row in _in_file(rows, dataset)]


def _in_file(rows: np.ndarray, dataset: DatasetInfo) -> list[int]:
    """The rows' numbers in the user's file, where the rows without a class count too."""
    kept_before = np.sort(dataset.left_out_rows) - np.arange(len(dataset.left_out_rows))
    return (rows + np.searchsorted(kept_before, rows, side="right")).tolist()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

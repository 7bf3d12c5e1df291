"""The files from which others check a study: its runs, rows and failures, and its artefact."""

import json
import shlex
from collections.abc import Callable, Iterable, Iterator
from math import inf

import numpy as np

from mqsrun.evaluation.metrics import QUALITY, TRAIN_ACCURACY
from mqsrun.files import csv_text
from mqsrun.phrases import grouped
from mqsrun.report.formats import records_csv
from mqsrun.report.sections.query_sets import details_of
from mqsrun.study.results import DatasetInfo, Results, Run
from mqsrun.study.seeds import random_state_of

_Lines = Iterable[tuple[object, ...]]
_DETAILS = ("queries", "optimal", "solver_seconds", "tune_errors")  # columns in every study


def runs_csv(results: Results) -> str:
    """Every finished run, even if others of its method did not finish. Programs rely on this."""
    variable = [results.variable] if results.variable else []
    unranked = {method.name for method in results.methods if method.given_queries}
    fixed = [
        *("dataset", "method", "seed", *(metric.name for metric in QUALITY)),
        *("nodes", "height", "holdout_rows", "seconds", *_DETAILS, "fold", TRAIN_ACCURACY.name),
        *(metric.name for metric in results.metrics),
        *("chosen", "leaves", *variable, "cpu_seconds", "machine", "random_state"),
        *(["ranked"] if unranked else []),
    ]
    shown = {*_DETAILS, *(m.name for m in results.metrics if m.name == m.detail)}
    columns = dict.fromkeys(fixed)  # as an ordered set
    records = []
    for run in results.runs:
        record = _record(run) | dict.fromkeys(variable, run.value)
        record["ranked"] = run.method not in unranked
        for key, value in run.details.items():
            if key not in shown and isinstance(value, int | float) and -inf < value < inf:
                column = f"details_{key}" if key in fixed else key
                record[column], columns[column] = value, None
        records.append(record)
    return records_csv(list(columns), records)


def _record(run: Run) -> dict[str, object]:
    details = details_of(run)
    solver_seconds = details.get("solver_seconds")
    return {
        "random_state": random_state_of(run.repetition, run.fold),
        **run.scores,
        **{key: getattr(run, key) for key in ("dataset", "method", "seed", "fold", "machine")},
        **{key: getattr(run, key) for key in ("nodes", "leaves", "height")},
        "holdout_rows": len(run.predictions),
        "seconds": round(run.seconds, 6),
        "cpu_seconds": run.cpu_seconds and round(run.cpu_seconds, 6),
        "solver_seconds": solver_seconds and round(solver_seconds, 6),
        "chosen": None if run.chosen is None else json.dumps(run.chosen, ensure_ascii=False),
        "queries": len(details["queries"]) if "queries" in details else None,
        "optimal": details.get("optimal"),
        "tune_errors": details.get("tune_errors"),
    }


def predictions_csv(results: Results) -> str:
    def lines(run: Run, dataset: DatasetInfo) -> _Lines:
        holdout, probabilities = run.holdout, [""] * len(run.predictions)
        if run.probabilities is not None:
            rows = (zip(holdout.classes, row, strict=True) for row in run.probabilities.tolist())
            probabilities = [json.dumps(dict(row), ensure_ascii=False) for row in rows]
        columns = _in_file(holdout.rows, dataset), holdout.truth, run.predictions, probabilities
        place = run.dataset, run.method, run.seed, run.fold
        return ((*place, *line) for line in sorted(zip(*columns, strict=True)))

    header = ["dataset", "method", "seed", "fold", "row", "truth", "prediction", "probabilities"]
    return "".join(_csv_by_run(results, header, results.runs, lines))


def folds_csv(results: Results) -> str:
    """The rows of each split in the order in which a learner gets them, which steers its draws."""

    def lines(run: Run, dataset: DatasetInfo) -> _Lines:
        split = run.holdout
        parts = {"train": split.train_rows, "tune": split.tune_rows, "holdout": split.rows}
        for part, rows in parts.items():
            for row in _in_file(rows, dataset):
                yield run.dataset, run.seed, run.fold, row, part

    header = ["dataset", "seed", "fold", "row", "part"]
    splits = {(run.value, run.dataset, run.seed, run.fold): run for run in results.runs}
    return "".join(_csv_by_run(results, header, splits.values(), lines))


def _csv_by_run(
    results: Results,
    header: list[str],
    runs: Iterable[Run],
    lines: Callable[[Run, DatasetInfo], _Lines],
) -> Iterator[str]:
    """The lines of each run, with a last column for any variable."""
    variable = results.variable
    datasets = {(at.value, info.name): info for at in results.levels for info in at.datasets}
    yield csv_text([[*header, variable] if variable else header])
    for run in runs:
        own = lines(run, datasets[run.value, run.dataset])
        yield csv_text(((*line, run.value) for line in own) if variable else own)


def _in_file(rows: np.ndarray, dataset: DatasetInfo) -> list[int]:
    """The rows' numbers in the user's file, where the rows without a class count too."""
    kept_before = np.sort(dataset.left_out_rows) - np.arange(len(dataset.left_out_rows))
    return (rows + np.searchsorted(kept_before, rows, side="right")).tolist()


def failures_text(results: Results) -> str:
    """Each different failure once, with the runs that had it."""

    def place(run: Run) -> str:
        value = f", {results.variable} = {run.value}" if results.variable else ""
        return f"{run.method} on {run.dataset}, seed {run.seed}, fold {run.fold}{value}"

    places = grouped((f"Failed: {r.message}\n{r.traceback}", place(r)) for r in results.failures)
    return "\n".join("\n".join([*own, cause]).rstrip() + "\n" for cause, own in places.items())


def artefact(study: Results) -> dict[str, bytes]:
    """The folder with which a reviewer can run the study again."""
    hashes = dict.fromkeys(
        (info.name, what, digest)
        for level in study.levels
        for info in level.datasets
        for what, digest in {"the table as it was read": info.digest, **info.files}.items()
    )
    texts = study.artefact | {
        "README.md": _readme(study),
        "data-hashes.csv": csv_text([("dataset", "of", "sha256"), *hashes]),
    }
    return {f"artefact/{n}": text.encode(errors="surrogateescape") for n, text in texts.items()}


def _readme(study: Results) -> str:
    config = study.listed["config"]
    command = ["mqsrun", "experiment", config, "--out", "again"]
    for key, names in [
        ("datasets", [info.name for info in study.datasets]),
        ("methods", [info.entry_name for info in study.methods]),
    ]:
        if (names := list(dict.fromkeys(names))) != study.listed[key]:
            command += [f"--{key}", ",".join(names)]
    if len(study.seeds) != study.listed["seeds"]:
        command += ["--seeds", str(len(study.seeds))]
    versions = ", ".join(f"{name} {version}" for name, version in study.versions.items())
    return f"""# To run this study again

1. Copy this folder, and install the software: {versions}.
2. Put any data files where the config expects them, and any other file that a learner needs.
   Fill in each secret that reads `MASKED`.
3. In the copy, type:

```sh
mqsrun fetch {shlex.quote(config)}
{shlex.join(command)}
```

`again/runs.csv` should then equal this study's, except for times and machines.
`again/artefact/data-hashes.csv` equals the file of that name here if the data are the same.
"""

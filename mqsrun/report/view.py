"""A view: a part of a study, with a report of its own in a folder inside the study's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mqsrun.errors import InputError, spelled
from mqsrun.phrases import grouped
from mqsrun.study.results import Results
from mqsrun.study.results.records import Failure, Run, Timeout
from mqsrun.study.results.store import FILE_NAME

Outcome = TypeVar("Outcome", Run, Failure, Timeout)

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")  # safe as a folder and in a LaTeX label
_TAKEN = ("tables", "figures")
_COMMA = re.compile(r",(?![^\[]*\])")  # but not one in the brackets of a sweep's method


def folder_of(study: Path, name: str) -> Path:
    """A folder that is new, empty or an earlier view's, so that nothing else is overwritten."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"--name: {name!r} must have up to 64 letters A to Z, digits, - and _, and start with "
            "a letter or digit"
        )
    folder = study / name
    is_view = (folder / ".report-files").is_file() and not (folder / FILE_NAME).exists()
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if name.casefold() in _TAKEN or not (is_view or is_free):
        raise InputError(f"--name: {folder} is in use for other files; choose another name")
    return folder


def select(
    study: Results,
    name: str,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    value: str | None = None,
) -> Results:
    """The study with only these, in the order given. A sweep's name stands for its methods."""
    if value is not None:
        study = _at(study, value)
    if methods is not None:
        known = grouped((m.sweep.name, m) for m in study.methods if m.sweep)
        known |= {m.name: [m] for m in study.methods}
        given = _spelled("method", _COMMA.split(",".join(methods)), list(known), "--methods")
        study = replace(study, methods=tuple({m.name: m for n in given for m in known[n]}.values()))
    if datasets is not None:
        infos = {info.name: info for info in study.datasets}
        given = _spelled("data set", datasets, list(infos), "--datasets")
        study = replace(study, datasets=tuple(infos[each] for each in given))
    if all(method.given_queries for method in study.methods):
        raise InputError("--methods: a method with given query sets is in no table; add another")
    shown = {(dataset.name, method.name) for dataset in study.datasets for method in study.methods}

    def kept(outcomes: Sequence[Outcome]) -> tuple[Outcome, ...]:
        return tuple(each for each in outcomes if (each.dataset, each.method) in shown)

    return replace(
        study,
        name=f"{study.name}, {name}",
        control=study.control if any(m.name == study.control for m in study.methods) else None,
        compare_with_paper=False,  # its verdict is on the whole study
        runs=kept(study.runs),
        failures=kept(study.failures),
        timeouts=kept(study.timeouts),
    )


def _spelled(kind: str, names: Sequence[str], known: list[str], option: str) -> list[str]:
    if not any(names):
        raise InputError(f"{option}: name at least one {kind}")
    return list(dict.fromkeys(spelled(kind, name, known, option) for name in names))


def _at(study: Results, given: str) -> Results:
    if not (variable := study.variable):
        raise InputError("--value: the study has no variable")
    values = {str(value): value for value in variable.values}
    value = values[spelled("value", given, list(values), "--value")]
    part = study.at(value)
    return replace(
        part,
        name=f"{study.name} with {variable.name} = {value}",
        runs=tuple(replace(run, value=None) for run in part.runs),
    )

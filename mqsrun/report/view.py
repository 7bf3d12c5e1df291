"""A view: a part of a study, with a report of its own in a folder inside the study's."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

from mqsrun.errors import InputError, spelled, warn
from mqsrun.files import Ledger, write_whole
from mqsrun.phrases import grouped
from mqsrun.report.write import write_report
from mqsrun.study.results import Results
from mqsrun.study.results.store import FILE_NAME

Item = TypeVar("Item")

_OPTIONS_FILE = ".view"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")  # safe as a folder and in a LaTeX label
_TAKEN = ("tables", "figures", "artefact")
_COMMA = re.compile(r",(?![^\[]*\])")  # but not one in the brackets of a sweep's method


@dataclass(frozen=True)
class View:
    """The options of a view. Its folder keeps them, so that it can follow the study."""

    methods: Sequence[str] | None = None
    datasets: Sequence[str] | None = None
    value: str | None = None
    digits: int | None = None
    predictions: bool = False

    def of(self, study: Results, name: str) -> Results:
        """The study with only these, in the order given. A sweep's name stands for its methods."""
        if self.value is not None:
            if not study.variable:
                raise InputError("--value: the study has no variable")
            values = {str(value): value for value in study.values}
            value = values[spelled("value", self.value, list(values), "--value")]
            study = replace(study.at(value), name=f"{study.name} with {study.variable} = {value}")
        methods = {info.name: info for info in study.methods}
        datasets = {info.name: info for info in study.datasets}
        if self.methods is not None:
            known = grouped((m.sweep.name, m) for m in study.methods if m.sweep)
            known |= {m.name: [m] for m in study.methods}
            picked = _picked("method", _COMMA.split(",".join(self.methods)), known, "--methods")
            methods = {info.name: info for own in picked.values() for info in own}
        if self.datasets is not None:
            datasets = _picked("data set", self.datasets, datasets, "--datasets")
        if all(info.given_queries for info in methods.values()):
            raise InputError(
                "--methods: a method with given query sets is in no table; add another"
            )
        return replace(
            study.only(datasets, methods),
            name=f"{study.name}, {name}",
            control=study.control if study.control in methods else None,
            digits=self.digits or study.digits,
            compare_with_paper=False,  # its verdict is on the whole study
        )

    def write(self, study: Results, folder: Path, full: bool = False) -> str:
        """Returns the text for the terminal."""
        part, remark = self.of(study, folder.name), ""
        if study.variable and self.value is not None:  # a table goes into a paper alone
            remark = f"All results are for {study.variable} = {self.value}."
        write_whole(folder / _OPTIONS_FILE, json.dumps(asdict(self)))
        return write_report(
            part, folder, full=full, predictions=self.predictions, view=folder.name, remark=remark
        )


def _picked(
    kind: str, given: Sequence[str], known: Mapping[str, Item], option: str
) -> dict[str, Item]:
    if not any(given):
        raise InputError(f"{option}: name at least one {kind}")
    names = (spelled(kind, name, list(known), option) for name in given)
    return {name: known[name] for name in names}


def refresh_views(study: Results, study_folder: Path) -> None:
    """Write each view again. One that no longer fits the study is emptied, until it fits again."""
    folders = (file.parent for file in study_folder.glob(f"*/{_OPTIONS_FILE}"))
    for folder in sorted(filter(_is_view, folders)):
        try:
            view = View(**json.loads((folder / _OPTIONS_FILE).read_bytes()))
            view.of(study, folder.name)
        except (InputError, OSError, TypeError, ValueError) as error:
            Ledger(folder, "report").write({})
            warn(f"The view {folder} does not fit the study, so its report is removed: {error}")
        else:
            view.write(study, folder)


def _is_view(folder: Path) -> bool:
    has_options = _NAME.fullmatch(folder.name) and (folder / _OPTIONS_FILE).is_file()
    return bool(has_options) and not (folder / FILE_NAME).exists()


def folder_of(study: Path, name: str) -> Path:
    """A folder that is new, empty or an earlier view's, so that nothing else is overwritten."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"--name: {name!r} must have up to 64 letters A to Z, digits, - and _, and start with "
            "a letter or digit"
        )
    folder = study / name
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if name.casefold() in _TAKEN or not (_is_view(folder) or is_free):
        raise InputError(f"--name: {folder} is in use for other files; choose another name")
    return folder

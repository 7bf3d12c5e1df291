"""Writing the reports of stored runs, of one folder or of several."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mqsrun import progress
from mqsrun.errors import InputError
from mqsrun.experiment.folder import Study, check_study_folder
from mqsrun.report.view import View, folder_of, refresh_views
from mqsrun.report.write import write_report
from mqsrun.study.results import Results, load_results
from mqsrun.study.results.merging import merge_stores
from mqsrun.study.results.store import locked


def report_study(
    folder: Path,
    *,
    full: bool = False,
    predictions: bool = False,
    digits: int | None = None,
    name: str | None = None,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    value: str | None = None,
) -> Study:
    """Write the report and the views of the folder's stored runs; with `name`, one view."""
    if name is None and (methods, datasets, value) != (None, None, None):
        raise InputError("a part of the study is written into a folder of its own; give --name")
    results = load_results(folder)
    if name is None:
        return write_reports(results, folder, digits=digits, full=full, predictions=predictions)
    progress.update("Writing the view")
    view = View(methods, datasets, value, digits, predictions)
    folder, part = folder_of(folder, name), view.of(results, name)
    return Study(folder, view.write(results, folder, full), part.failures, part.timeouts)


def merge_studies(
    folders: Sequence[str | Path], out: str | Path, *, full: bool = False, predictions: bool = False
) -> Study:
    """Do what `mqsrun merge` does: join the stores of one study in `out`, and write its report."""
    inputs, out = list(map(Path, folders)), Path(out)
    if not inputs or out.resolve() in [folder.resolve() for folder in inputs]:
        raise InputError("name the folders to merge, and another one as --out")
    check_study_folder(out)
    with locked(out):
        merge_stores(inputs, out)
        return report_study(out, full=full, predictions=predictions)


def write_reports(
    results: Results,
    folder: Path,
    *,
    digits: int | None = None,
    view: str | None = None,
    **how: Any,
) -> Study:
    """The folder's report and all its views, or else only the report of a narrowed call."""
    progress.update("Writing the report")
    add = None
    if results.compare_with_paper:
        from mqsrun.replication.additions import additions

        add = additions
    shown = replace(results, digits=digits or results.digits)
    summary = write_report(shown, folder, add, view=view, **how)
    if not view:
        refresh_views(results, folder)
    return Study(folder, summary, results.failures, results.timeouts)

"""A study from end to end: plan it, run what is missing, write the reports.

Each step imports its own libraries. So a worker starts before any is loaded, and a report does not
wait for those of the learners.
"""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mqsrun import progress
from mqsrun.errors import InputError, InputWarning
from mqsrun.study.running.launch import started_early

if TYPE_CHECKING:
    import pandas as pd

    from mqsrun.study.config import Config
    from mqsrun.study.planning.plan import Plan
    from mqsrun.study.results.records import Results, Run

Progress = Callable[[int, int], None]

NARROWED = "narrowed"  # the folder, inside a study's, for the report of a call that runs a part


@dataclass(frozen=True)
class Study:
    """A study whose reports are in `folder`."""

    folder: Path
    summary: str = field(repr=False)  # what the command prints
    failures: tuple["Run", ...]
    timeouts: tuple["Run", ...] = ()

    @property
    def runs(self) -> "pd.DataFrame":
        """A row for each run, as in runs.csv."""
        import pandas as pd

        if not (self.folder / "runs.csv").is_file():
            raise InputError(f"{self.folder}: there is no runs.csv; a dry run writes none")
        names = {"dataset": str, "method": str}
        return pd.read_csv(self.folder / "runs.csv", converters=names)


def warn_of_notices(plan: "Plan") -> None:
    for sentence in plan.outline.notices:
        warnings.warn(sentence, InputWarning, stacklevel=1)


def run_study(
    config: str | Path,
    out: str | Path | None = None,
    *,
    datasets: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    seeds: int | None = None,
    shard: str | None = None,
    rerun: str | Sequence[str] | None = None,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    debug: bool = False,
    full: bool = False,
    predictions: bool = False,
    on_plan: Callable[["Plan"], None] = warn_of_notices,
    on_progress: Progress = lambda done, total: None,
) -> Study:
    """Do what `mqsrun experiment` does; the arguments are its options.

    Parameters
    ----------
    config : str or Path
        A YAML file, or the name of a shipped config.
    out : str or Path, optional
        The study's folder; by default ``results/<name>``.
    datasets, methods, seeds : optional
        Run a part of the study. If the folder has a report with other runs, that stays, and the
        part's report goes into the folder ``narrowed`` inside it.
    shard : str, optional
        Such as "2/8": do only the second of eight fixed shares of the runs.
    rerun : str or list of str, optional
        Methods whose stored runs are discarded and done again.
    dry_run : bool
        Check everything and write nothing. The summary says what is left to do.
    debug : bool
        Do the runs in this process, where a debugger can stop, and raise a learner's exception.
    on_plan : callable
        Gets the checked plan before any run. By default, it warns of the plan's notices,
        which the summary does not repeat.
    on_progress : callable
        Gets the number of runs that are done and the number of all runs, as the study goes on.
    """
    number, count = _shard_of(shard or "1/1")
    is_local = not (dry_run or debug or scheduler)
    with started_early(is_local) as start_another:
        from mqsrun.study.config import load_config
        from mqsrun.study.results.store import FILE_NAME, locked

        chosen = load_config(config, datasets=datasets, methods=methods, seeds=seeds)
        name = f"{chosen.name}-shard-{number}-of-{count}" if shard else chosen.name
        folder = Path("results", name) if out is None else Path(out)
        if jobs != 1 and not (folder / FILE_NAME).exists():  # only a new study is sure to need two
            start_another()
        again = [rerun] if isinstance(rerun, str) else rerun
        plan = replace(plan_study(chosen, strict=strict, rerun=again), shard=(number, count))
        is_view = (datasets, methods, seeds) != (None, None, None) and _has_other_runs(folder, plan)
        from mqsrun.report.folder import check_study_folder

        check_study_folder(folder / NARROWED if is_view else folder)
        on_plan(plan)
        if dry_run:
            return Study(folder, describe_plan(plan, folder), ())
        from mqsrun.study.running.runner import run_plan

        tell = _loading_report_meanwhile(on_progress)
        with locked(folder):
            results = run_plan(
                plan,
                folder,
                jobs=jobs,
                scheduler=scheduler,
                debug=debug,
                is_view=is_view,
                on_progress=tell,
            )
            if is_view:
                return _write_report(
                    results, folder / NARROWED, full, predictions, plan.outline.notices, NARROWED
                )
            study = _write_reports(results, folder, full, predictions, warned=plan.outline.notices)
    if count == 1:
        return study
    summary = f"Shard {shard} has {len(plan.share):,} of the {len(plan.runs):,} runs. "
    return replace(study, summary=f"{summary}`mqsrun merge` joins the shards' folders.")


def merge_studies(
    folders: Sequence[str | Path], out: str | Path, *, full: bool = False, predictions: bool = False
) -> Study:
    """Do what `mqsrun merge` does: join the stores of one study in `out`, and write its report."""
    from mqsrun.report.folder import check_study_folder
    from mqsrun.study.results.merging import merge_stores
    from mqsrun.study.results.store import locked

    inputs, out = list(map(Path, folders)), Path(out)
    if not inputs or out.resolve() in [folder.resolve() for folder in inputs]:
        raise InputError("name the folders to merge, and another one as --out")
    check_study_folder(out)
    with locked(out):
        merge_stores(inputs, out)
        return report_study(out, full=full, predictions=predictions)


def _shard_of(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,7})/(\d{1,7})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"the shard must be I/N with I from 1 to N, such as 1/8, not {text!r}")
    return int(found[1]), int(found[2])


def _has_other_runs(folder: Path, plan: "Plan") -> bool:
    """Whether the plan's report would lack a run that the folder's has."""
    from mqsrun.study.results.store import FILE_NAME, reading

    if not (folder / FILE_NAME).exists():
        return False
    with reading(folder) as store:
        stored = {run.place for run in store.planned_runs()}
    return bool(stored - {run.as_planned.place for run in plan.runs})


def _loading_report_meanwhile(on_progress: Progress) -> Progress:
    """Import the report's libraries halfway. After the runs, the other cores would stand idle."""

    def tell(done: int, total: int) -> None:
        on_progress(done, total)
        if done > total / 2:
            import_module("mqsrun.report.write")

    return tell


def plan_study(
    config: "Config", *, strict: bool = False, rerun: Sequence[str] | None = None
) -> "Plan":
    """Load and check everything. What is not fetched is a notice, or with `strict` an error."""
    from mqsrun.study.config.variable import naming_value
    from mqsrun.study.estimators.modules import temporary_imports
    from mqsrun.study.planning.datasets import Notices, PlannedDataset, load_datasets
    from mqsrun.study.planning.levels import joined
    from mqsrun.study.planning.methods import plan_methods
    from mqsrun.study.planning.plan import make_plan

    notices = Notices(strict)
    known: dict[str, PlannedDataset] = {}

    def plan(level: "Config") -> "Plan":
        with naming_value(level.variable, level.value):
            datasets = load_datasets(level, notices, known)
            if _uses_paper(level):
                from mqsrun.replication.protocol import plan_replication

                return plan_replication(level, datasets, notices, rerun or ())
            return make_plan(level, datasets, plan_methods(level), notices, rerun or ())

    with temporary_imports():
        plans = [plan(level) for level in config.levels]
    return joined(config, plans) if config.variable else plans[0]


def _uses_paper(config: "Config") -> bool:
    """Whether the study asks for the paper's values, its split or its query sets."""
    has_query_sets = any(method.queries for method in config.methods)
    return config.compare_with_paper or config.split.draw == "published" or has_query_sets


def describe_plan(plan: "Plan", folder: Path) -> str:
    """Say what `run_plan` would do, and write nothing."""
    from mqsrun.study.results.store import FILE_NAME, reading
    from mqsrun.study.running.todo import ToDo

    outline, missing = plan.outline, len(plan.share)
    if (folder / FILE_NAME).exists():
        with reading(folder) as store:
            missing = len(ToDo(plan, store).runs)
    levels = outline.variable.levels if outline.variable else [outline]
    splittings = dict.fromkeys(
        f"{dataset.splitting}, {'per-seed' if dataset.is_redrawn else 'the same for every seed'}"
        for level in levels
        for dataset in level.datasets
    )
    varied = []
    if variable := outline.variable:
        varied = [f"Variable: {variable.name} = {', '.join(map(str, variable.values))}"]
    return "\n".join(
        [
            f"Study: {outline.name}",
            f"Data sets: {', '.join(dataset.name for dataset in outline.datasets)}",
            f"Methods: {', '.join(method.name for method in outline.methods)}",
            f"Split: {'; '.join(splittings)}",
            *varied,
            f"Seeds: {len(outline.seeds)}",
            f"Runs: {len(plan.share)}, of which {missing} are still to do in {folder}",
        ]
    )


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
    from mqsrun.study.results import load_results

    results = load_results(folder)
    if name is None:
        return _write_reports(results, folder, full, predictions, digits)
    progress.update("Writing the view")
    from mqsrun.report.view import View, folder_of

    view = View(methods, datasets, value, digits, predictions)
    folder, part = folder_of(folder, name), view.of(results, name)
    return Study(folder, view.write(results, folder, full), part.failures, part.timeouts)


def _write_reports(
    results: "Results",
    folder: Path,
    full: bool,
    predictions: bool,
    digits: int | None = None,
    warned: Sequence[str] = (),
) -> Study:
    from mqsrun.report.view import refresh_views

    shown = replace(results, digits=digits or results.digits)
    study = _write_report(shown, folder, full, predictions, warned)
    refresh_views(results, folder)
    return study


def _write_report(
    results: "Results",
    folder: Path,
    full: bool,
    predictions: bool,
    warned: Sequence[str],
    view: str | None = None,
) -> Study:
    progress.update("Writing the report")
    from mqsrun.report.write import write_report

    add = None
    if results.compare_with_paper:
        from mqsrun.replication.additions import additions

        add = additions
    summary = write_report(
        results, folder, add, full=full, predictions=predictions, view=view, warned=warned
    )
    return Study(folder, summary, results.failures, results.timeouts)

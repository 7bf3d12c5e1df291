"""A study from end to end: plan it, run what is missing, write the reports.

The libraries are imported only once the workers have started, so that all load them at one time.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mqsrun.errors import InputError, warn
from mqsrun.study.running.processes import Workers

if TYPE_CHECKING:
    from mqsrun.experiment.folder import Study
    from mqsrun.study.planning.plan import Plan

NARROWED = "narrowed"  # the folder, inside a study's, for the report of a call that runs a part


def warn_of_notices(plan: "Plan") -> None:
    for sentence in plan.outline.notices:
        warn(sentence)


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
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> "Study":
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
    with closing(Workers()) as workers:
        if is_local:
            workers.start_one()
        from mqsrun.experiment import planning
        from mqsrun.experiment.folder import Study, check_study_folder
        from mqsrun.study.config import load_config
        from mqsrun.study.results.store import FILE_NAME, locked
        from mqsrun.study.running.runner import run_plan

        chosen = load_config(config, datasets=datasets, methods=methods, seeds=seeds)
        name = f"{chosen.name}-shard-{number}-of-{count}" if shard else chosen.name
        folder = Path("results", name) if out is None else Path(out)
        if is_local and jobs != 1 and not (folder / FILE_NAME).exists():
            workers.start_one()  # only a new study is sure to need two
        again = [rerun] if isinstance(rerun, str) else rerun or ()
        plan = planning.plan_study(chosen, strict=strict, rerun=again)
        plan = replace(plan, shard=(number, count))
        is_narrowed = (datasets, methods, seeds) != (None, None, None)
        view = NARROWED if is_narrowed and planning.has_other_runs(folder, plan) else None
        target = folder / (view or "")
        check_study_folder(target)
        on_plan(plan)
        if dry_run:
            return Study(folder, planning.describe_plan(plan, folder), ())

        def tell(done: int, total: int) -> None:
            on_progress(done, total)
            if done > total / 2:  # after the runs, the other cores would stand idle
                import_module("mqsrun.experiment.reporting")

        with locked(folder):
            results = run_plan(
                plan,
                folder,
                jobs=jobs,
                scheduler=scheduler,
                debug=debug,
                workers=workers,
                is_view=bool(view),
                on_progress=tell,
            )
            from mqsrun.experiment.reporting import write_reports

            said = plan.outline.notices
            study = write_reports(
                results, target, view=view, full=full, predictions=predictions, warned=said
            )
    if count == 1:
        return study
    summary = f"Shard {shard} has {len(plan.share):,} of the {len(plan.runs):,} runs. "
    return replace(study, summary=f"{summary}`mqsrun merge` joins the shards' folders.")


def _shard_of(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,7})/(\d{1,7})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"the shard must be I/N with I from 1 to N, such as 1/8, not {text!r}")
    return int(found[1]), int(found[2])

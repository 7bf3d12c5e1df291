"""A study from end to end: plan it, run what is missing, write the reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from mqsrun.study.config import load_config
from mqsrun.study.folder import claim
from mqsrun.study.plan import Plan, make_plan
from mqsrun.study.results import Failure, load_results
from mqsrun.study.runner import run_plan


@dataclass(frozen=True)
class Study:
    """A study whose reports are in `folder`."""

    folder: Path
    summary: str = field(repr=False)  # the report's main tables, as text
    failures: tuple[Failure, ...]

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run, as in runs.csv."""
        names = {"dataset": str, "method": str}
        return pd.read_csv(self.folder / "runs.csv", converters=names)


def run_study(
    config: str | Path,
    out: str | Path | None = None,
    *,
    datasets: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    seeds: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Do what `mqsrun experiment` does; the arguments are its options.

    Parameters
    ----------
    config : str or Path
        A YAML file, or the name of a shipped config.
    out : str or Path, optional
        The study's folder; by default ``results/<name>``.
    """
    chosen = load_config(config, datasets=datasets, methods=methods, seeds=seeds)
    plan = make_plan(chosen, strict=strict)
    return carry_out(plan, folder_of(plan, out), jobs=jobs, scheduler=scheduler)


def carry_out(plan: Plan, folder: Path, **how: Any) -> Study:
    """Run and report. `how` is passed to `run_plan`."""
    with claim(folder):
        run_plan(plan, folder, **how)
        return report_study(folder)


def folder_of(plan: Plan, out: str | Path | None) -> Path:
    return Path("results", plan.outline.name) if out is None else Path(out)


def report_study(folder: Path) -> Study:
    """Write the reports of the runs that the folder has stored."""
    from mqsrun.report.write import write_report  # slow to import, so not before the runs

    results = load_results(folder)
    return Study(folder, write_report(results, folder), results.failures)

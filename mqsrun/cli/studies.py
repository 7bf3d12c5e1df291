"""The commands that run a study and write its report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import note, progress
from mqsrun.cli.options import names

if TYPE_CHECKING:
    from mqsrun.experiment import Study


@click.command()
@click.argument("config")
@click.option("--out", metavar="DIR", type=Path, help="[default: results/<name>]")
@click.option("--jobs", metavar="N", type=click.IntRange(min=1), help="[default: one a core]")
@click.option("--datasets", metavar="A,B", multiple=True, callback=names, help="Only these.")
@click.option("--methods", metavar="A,B", multiple=True, callback=names, help="Only these.")
@click.option("--seeds", metavar="N", type=int, help="In place of the config's number.")
@click.option("--strict", is_flag=True, help="Stop if a download is missing.")
@click.option("--dry-run", is_flag=True, help="Check the config and say what is left to do.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
def experiment(
    config: str,
    out: Path | None,
    jobs: int | None,
    strict: bool,
    dry_run: bool,
    scheduler: str | None,
    **chosen: Any,
) -> None:
    """Run a study and write its reports.

    CONFIG is a YAML file or the name of a shipped config. Runs that the folder already has are not
    done again.
    """
    from mqsrun.experiment import carry_out, folder_of
    from mqsrun.study import runner
    from mqsrun.study.config import load_config
    from mqsrun.study.plan import make_plan

    plan = make_plan(load_config(config, **chosen), strict=strict)
    for reading in plan.readings:
        note(reading)
    folder = folder_of(plan, out)
    if dry_run:
        click.echo(runner.dry_run(plan, folder))
        return
    with progress() as tell:
        study = carry_out(plan, folder, jobs=jobs, scheduler=scheduler, progress=tell)
    _print(study)


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
def report(folder: Path) -> None:
    """Write a study's reports again from its stored runs."""
    from mqsrun.experiment import report_study

    _print(report_study(folder))


def _print(study: "Study") -> None:
    click.echo(study.summary)
    note(f"The full report is {study.folder / 'report.html'}")
    if study.failures:
        first = study.failures[0]
        raise click.ClickException(
            f"{len(study.failures):,} of the runs failed; the first, {first.method} on "
            f"{first.dataset} with seed {first.seed}: {first.message}"
        )

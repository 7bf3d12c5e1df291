"""The commands that run a study and write its report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import hide_progress, note, progress
from mqsrun.cli.options import names

if TYPE_CHECKING:
    from mqsrun.experiment import Study

_full = click.option("--full", is_flag=True, help="Print every table, not only the main ones.")
_predictions = click.option(
    "--predictions", is_flag=True, help="Also export every prediction and every split."
)


@click.command()
@click.argument("config")
@click.option("--out", metavar="DIR", type=Path, help="[default: results/<name>]")
@click.option("--jobs", metavar="N", type=click.IntRange(min=1), help="[default: one a core]")
@click.option("--datasets", metavar="A,B", multiple=True, callback=names, help="Only these.")
@click.option("--methods", metavar="A,B", multiple=True, callback=names, help="Only these.")
@click.option("--seeds", metavar="N", type=int, help="In place of the config's number.")
@click.option("--rerun", metavar="METHOD", multiple=True, callback=names, help="Do its runs again.")
@click.option("--strict", is_flag=True, help="Stop if a download is missing.")
@click.option("--dry-run", is_flag=True, help="Check the config and say what is left to do.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option("--debug", is_flag=True, help="Run in this process, and stop at a learner's error.")
@_full
@_predictions
def experiment(
    config: str,
    out: Path | None,
    jobs: int | None,
    rerun: list[str] | None,
    strict: bool,
    dry_run: bool,
    scheduler: str | None,
    debug: bool,
    full: bool,
    predictions: bool,
    **chosen: Any,
) -> None:
    """Run a study and write its reports.

    CONFIG is a YAML file or the name of a shipped config. Runs that the folder already has are not
    done again.
    """
    from mqsrun.experiment import carry_out, describe_plan, folder_of, plan_study
    from mqsrun.study.config import load_config

    # A real run prints the notices at its end, where they stay on the screen.
    plan = plan_study(load_config(config, **chosen), strict=strict, rerun=rerun, warn=dry_run)
    for reading in plan.readings:
        note(reading)
    folder = folder_of(plan, out)
    if dry_run:
        click.echo(describe_plan(plan, folder))
        return
    if debug:
        hide_progress()
    with progress() as tell:
        how = {"jobs": jobs, "scheduler": scheduler, "debug": debug, "on_progress": tell}
        study = carry_out(plan, folder, how, full=full, predictions=predictions)
    _print(study)


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--digits", metavar="N", type=click.IntRange(1, 8), help="In the results table.")
@_full
@_predictions
def report(folder: Path, **reporting: Any) -> None:
    """Write a study's reports again from its stored runs."""
    from mqsrun.experiment import report_study

    _print(report_study(folder, **reporting))


def _print(study: "Study") -> None:
    click.echo(study.summary)
    note(f"The full report is {study.folder / 'report.html'}")
    if study.failures:
        first = study.failures[0]
        raise click.ClickException(
            f"{len(study.failures):,} of the runs failed; the first, {first.method} on "
            f"{first.dataset} with seed {first.seed}: {first.message}\n"
            f"The tracebacks are in {study.folder / 'failures.txt'}."
        )

"""The commands that run a study and write its report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import hide_progress, note, progress
from mqsrun.cli.options import names

if TYPE_CHECKING:
    from mqsrun.experiment.folder import Study
    from mqsrun.study.planning.plan import Plan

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
@click.option("--shard", metavar="I/N", help="Do share I of N, for `mqsrun merge`.")
@click.option("--rerun", metavar="METHOD", multiple=True, callback=names, help="Do its runs again.")
@click.option("--strict", is_flag=True, help="Stop if a download is missing.")
@click.option("--dry-run", is_flag=True, help="Check the config and say what is left to do.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option("--debug", is_flag=True, help="Run in this process, and stop at a learner's error.")
@_full
@_predictions
def experiment(config: str, **options: Any) -> None:
    """Run a study and write its reports.

    CONFIG is a YAML file or the name of a shipped config. Runs that the folder already has are not
    done again.
    """
    from mqsrun.experiment.running import run_study, warn_of_notices

    def on_plan(plan: "Plan") -> None:
        for reading in plan.readings:
            note(reading)
        warn_of_notices(plan)
        if options["debug"]:
            hide_progress()

    with progress() as tell:
        study = run_study(config, **options, on_plan=on_plan, on_progress=tell)
    if options["dry_run"]:
        click.echo(study.summary)
    else:
        _print(study)


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--digits", metavar="N", type=click.IntRange(1, 8), help="In the results table.")
@click.option("--name", metavar="NAME", help="Write a view into DIR/NAME.")
@click.option("--methods", metavar="A,B", multiple=True, callback=names, help="Those of the view.")
@click.option("--datasets", metavar="A,B", multiple=True, callback=names, help="Those of the view.")
@click.option("--value", metavar="V", help="The view's one value of the study's variable.")
@_full
@_predictions
def report(folder: Path, **reporting: Any) -> None:
    """Write a study's reports again from its stored runs."""
    from mqsrun.experiment.reporting import report_study

    _print(report_study(folder, **reporting))


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=Path)
@click.option("--out", metavar="DIR", type=Path, required=True, help="For the joined study.")
@_full
@_predictions
def merge(folders: tuple[Path, ...], **options: Any) -> None:
    """Join the shards or parts of one study, and write its report."""
    from mqsrun.experiment.reporting import merge_studies

    _print(merge_studies(folders, **options))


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

"""The commands that get data and say what there is."""

import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import click

from mqsrun.cli.console import note
from mqsrun.errors import InputError


@click.command()
@click.argument("config", default="paper")
@click.option("--mirror", metavar="DIR|URL", help="Use this alone. [default: $MQSRUN_MIRROR]")
@click.option("--force", is_flag=True, help="Fetch again what is already here.")
def fetch(config: str, mirror: str | None, force: bool) -> None:
    """Download and verify the data of a study.

    CONFIG is a config (by default the paper's) or the name of one data set. Files go to
    $MQSRUN_DATA, or else to your cache folder.
    """
    from mqsrun.datasets.sources.cache import data_folder
    from mqsrun.datasets.sources.fetch import fetch

    outcomes: Counter[str] = Counter()

    def tell(name: str, outcome: str) -> None:
        outcomes[outcome] += 1
        if outcome == "fetched" and sys.stderr.isatty():
            note(f"Fetched {name}")

    datasets, splits = _wanted(config)
    fetch(datasets, splits=splits, mirror=mirror, force=force, on_file=tell)
    told = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    click.echo(f"Files: {told or 'none needed'}. Downloads are in {data_folder()}")


def _wanted(name: str) -> tuple[list[str], bool]:
    """The catalogued data sets that a config needs, and whether it needs their published splits."""
    from mqsrun.datasets.sources.catalogue import lookup
    from mqsrun.study.config import load_config

    if not Path(name).is_file():
        with suppress(InputError):
            return [lookup(name).name], False
    config = load_config(name)
    names = [entry.name for entry in config.datasets if not entry.path]
    return names, config.split.draw == "published"


@click.command("list")
def list_all() -> None:
    """List the data sets, methods and configs."""
    from tabulate import tabulate

    from mqsrun.datasets.sources.catalogue import CATALOGUE
    from mqsrun.datasets.sources.pins import pinned
    from mqsrun.learners.registry import METHODS
    from mqsrun.study.config import shipped_configs

    def state(shipped: bool, here: bool) -> str:
        return "not fetched" if not here else "shipped" if shipped else "fetched"

    datasets = [
        (
            entry.name,
            entry.title,
            state(entry.is_shipped, entry.is_here()),
            state(False, all(part.is_here() for part in entry.split)) if entry.split else "none",
        )
        for entry in CATALOGUE.values()
    ]
    datasets += [
        (str(name), (pin := name.pin()).title, state(False, name.file(pin).is_here()), "none")
        for name in pinned()
    ]
    tables = [
        tabulate(datasets, ["Data set", "Title", "Data", "Published split"]),
        tabulate([(name, one.summary) for name, one in METHODS.items()], ["Method", "What it is"]),
        tabulate(shipped_configs().items(), ["Config", "What it runs"]),
    ]
    click.echo("\n\n".join(tables))

"""The commands that get data and say what there is."""

import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import click

from mqsrun.cli.console import note
from mqsrun.errors import DownloadError, InputError


@click.command()
@click.argument("config", nargs=-1)
@click.option("--mirror", metavar="DIR|URL", help="Use this alone. [default: $MQSRUN_MIRROR]")
@click.option("--force", is_flag=True, help="Fetch again what is already here.")
@click.option("--allow-missing", is_flag=True, help="Only count the files that cannot be fetched.")
def fetch(config: tuple[str, ...], mirror: str | None, force: bool, allow_missing: bool) -> None:
    """Download and verify the data of a study.

    CONFIG is a config (by default the paper's) or the name of a data set, such as mushroom, uci:53
    or openml:31. Files go to $MQSRUN_DATA, or else to your cache folder.
    """
    from mqsrun.datasets.sources.cache import NotFetched, data_folder, is_web_address
    from mqsrun.datasets.sources.catalogue import find
    from mqsrun.datasets.sources.fetch import fetch

    outcomes: Counter[str] = Counter()

    def tell(name: str, outcome: str) -> None:
        outcomes[outcome] += 1
        if outcome == "fetched" and sys.stderr.isatty():
            note(f"Fetched {name}")

    names, studies = [], []
    for name in config or ["paper"]:
        if is_web_address(name):
            raise InputError(f"{name}: declare an address in a config, with `url` and `sha256`")
        if not Path(name).is_file() and find(name):
            names.append(name)
        else:
            from mqsrun.study.config import load_config  # slow to import

            studies.append(load_config(name))
    entries = [entry for study in studies for level in study.levels for entry in level.datasets]
    splits = any(study.split.draw == "published" for study in studies)
    sources = [*names, *filter(None, (entry.download for entry in entries))]
    try:
        fetch(sources, splits=splits, mirror=mirror, force=force, on_file=tell)
    except DownloadError as error:
        if not allow_missing:
            raise
        for line in error.wrong_hashes:  # no matter of the network
            note(f"Not kept: {line}")
        outcomes["not available"] = outcomes.pop("failed")
    for entry in entries:
        with suppress(NotFetched):  # which only --allow-missing lets through
            entry.check_pin()
    told = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    click.echo(f"Files: {told or 'none needed'}. Downloads are in {data_folder()}")


@click.command("list")
def list_all() -> None:
    """List the data sets, methods and configs."""
    from tabulate import tabulate

    from mqsrun.datasets.sources.cache import KnownFile
    from mqsrun.datasets.sources.catalogue import known
    from mqsrun.learners.registry import METHODS
    from mqsrun.study.config import shipped_configs

    def state(*files: KnownFile) -> str:
        if not all(file.is_here() for file in files):
            return "not fetched"
        return "none" if not files else "shipped" if files[0].is_shipped else "fetched"

    datasets = [(one.name, one.title, state(one.file), state(*one.split)) for one in known()]
    tables = [
        tabulate(datasets, ["Data set", "Title", "Data", "Published split"]),
        tabulate([(name, one.summary) for name, one in METHODS.items()], ["Method", "What it is"]),
        tabulate(shipped_configs().items(), ["Config", "What it runs"]),
    ]
    click.echo("\n\n".join(tables))

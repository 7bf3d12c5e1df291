"""The command that finds the smallest panel of whole columns."""

import time
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import INTERRUPTED, echo_json, echo_lines, note
from mqsrun.cli.options import FILE_FORM, GENOTYPE_FORM, as_json, reads_table
from mqsrun.cli.queries import SECONDS
from mqsrun.errors import InputError, warn
from mqsrun.files import Ledger, check_model_path, csv_text
from mqsrun.phrases import counted, listed

if TYPE_CHECKING:
    from pandas import DataFrame

    from mqsrun.datasets.dataset import Dataset
    from mqsrun.datasets.options import ReadOptions
    from mqsrun.panels.search import Panel

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


def _differences(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> float | dict[str, float] | None:
    parts = [text.rpartition("=") for text in given]
    numbers = {name.strip(): click.FLOAT(number) for name, _, number in parts}
    if "" in numbers and len(given) > 1:
        raise click.BadParameter("give one number for all columns, or COL=D for each column")
    return numbers.get("", numbers or None)


either = click.option("--either", metavar="CHAR", help="With /, the cell 1/3 means 1 or 3.")
min_difference = click.option(
    "--min-difference",
    metavar="[COL=]D",
    multiple=True,
    callback=_differences,
    help="The least difference that separates two measurements. Repeatable with COL.",
)


def count_option(flag: str, least: int, help: str) -> Any:
    return click.option(flag, metavar="N", type=click.IntRange(least), help=help)


def _columns_option(flag: str, help: str) -> Any:
    return click.option(flag, metavar="A,B|@FILE", multiple=True, help=help)


def _filter_option(flag: str, help: str) -> Any:
    return click.option(flag, metavar="F", type=click.FloatRange(0, 1), help=help)


@click.command()
@click.argument("file")
@click.option(
    "--redundancy",
    metavar="K",
    type=click.IntRange(1, 100),
    default=1,
    help="Separate each pair K times, or as often as the table does.",
)
@count_option("--tolerance", 0, "Waive the pairs that the table separates at most N times.")
@_columns_option("--require", "Columns that must be in the panel.")
@_columns_option("--drop", "Columns that must not be in the panel.")
@_columns_option("--drop-samples", "Samples or classes to leave out.")
@_filter_option("--min-call-rate", "Leave out columns that have results for a smaller share.")
@_filter_option("--min-maf", "Leave out markers with a lower minor allele frequency.")
@_filter_option("--max-heterozygosity", "Leave out markers with a larger share of heterozygotes.")
@click.option("--costs", metavar="FILE", help="A table of each column's name and cost.")
@count_option("--max-size", 1, "The best panel of at most N columns.")
@either
@min_difference
@_columns_option("--check", "Judge this panel.")
@click.option("--profiles", metavar="FILE.csv", type=_OUTPUT, help="Save each sample's profile.")
@click.option("--verbatim", is_flag=True, help="Put no ' before profile cells such as +ve.")
@click.option("--key", metavar="MODEL.json", type=_OUTPUT, help="Save an identification tree.")
@click.option("--budget", metavar="S", type=SECONDS, help="Nominal seconds of work. [default: 4]")
@click.option("--time-limit", metavar="S", type=SECONDS, help="Seconds on the clock, with reading.")
@as_json
@reads_table("target", "nominal", "missing", "header", *FILE_FORM, *GENOTYPE_FORM)
def panel(
    file: str,
    reading: "ReadOptions",
    profiles: Path | None,
    verbatim: bool,
    drop: tuple[str, ...],
    drop_samples: tuple[str, ...],
    key: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the fewest whole columns that tell samples or classes apart.

    FILE is a table with its classes in the last column, unless --target names another. With
    --transpose, and in a VCF or HapMap file, each sample is a class of its own.
    """
    start = time.perf_counter()
    lists = chain(drop_samples, drop, given["require"], given["check"])
    inputs = [file, given["costs"], *(text[1:] for text in lists if text.startswith("@"))]
    _check_outputs(profiles, key, [Path(name).resolve() for name in inputs if name])
    from mqsrun.cli.panel_text import account, panel_text
    from mqsrun.datasets.load import load_dataset
    from mqsrun.panels.lists import read_names, spelt_as_in
    from mqsrun.panels.options import reading_for

    update = {"drop": (dropped := read_names(drop))}
    as_read = reading.model_copy(update=update)
    as_read = reading_for(as_read, given["either"], given["min_difference"])
    dataset = load_dataset(file, as_read, coding="states", drop_samples=read_names(drop_samples))
    note("\n".join(account(dataset)))
    if not dataset.states:
        raise InputError(f"{dataset.name}: no cell of the table has a result")
    options = spelt_as_in(dataset, dropped, {k: v for k, v in given.items() if v not in (None, ())})
    from mqsrun.panels.panel import minimum_panel  # slow to import, so a faulty table is told first

    if limit := given["time_limit"]:
        options["time_limit"] = max(limit - (time.perf_counter() - start), 1e-9)
    genotypes = None if reading.genotypes is None else dataset.genotypes  # a format outranks it
    found = minimum_panel(dataset, genotypes=genotypes, value=reading.value, **options)
    cells, facts = dataset.X[list(found.columns)].set_axis(dataset.y), {}
    if dataset.genotypes and len(failed := cells.index[cells.isna().mean(axis=1) > 0.5].unique()):
        warn(
            f"Most of the panel's markers have no result for {listed(failed, 6)}. Leave out "
            "controls and failed samples with --drop-samples"
        )
    try:
        if profiles:
            facts["profiles"] = _save_profiles(cells, found, given, profiles, verbatim)
        if key:
            _save_key(dataset, found, given["either"], key)
    finally:  # a file that cannot be saved must not cost the result
        if as_json:
            echo_json({"size": found.size, **asdict(found), **facts})
        else:
            echo_lines(panel_text(found, dataset, given))
    if found.stopped_by == "interrupt":
        click.get_current_context().exit(INTERRUPTED)


def _check_outputs(profiles: Path | None, key: Path | None, taken: list[Path]) -> None:
    for path in filter(None, (profiles, key)):
        if path.resolve() in taken:
            raise InputError(f"{path}: another option names this file too; choose another name")
        taken.append(path.resolve())
    if profiles and profiles.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"{profiles}: the profiles are written as CSV, so end the name in .csv")
    if profiles:
        Ledger.of_file(profiles).check([profiles.name])
    if key:
        check_model_path(key)


def _save_profiles(
    cells: "DataFrame", found: "Panel", given: dict[str, Any], path: Path, verbatim: bool
) -> dict[str, float]:
    """Also say what they can bear, and return that."""
    from mqsrun.cli.panel_text import bearing_text
    from mqsrun.panels.encoding import arrays_of, as_cells
    from mqsrun.panels.identify import bearing

    columns = (each.tolist() for each in as_cells(arrays_of(cells)).values())
    rows = zip(cells.index.tolist(), *columns, strict=True)
    text = csv_text([[cells.index.name, *cells.columns], *rows], verbatim=verbatim)
    Ledger.of_file(path).write({path.name: text})
    note(f"Saved the profiles to {path}")
    if not found.columns:
        return {}
    shares = bearing(cells, given["either"], found.min_differences)
    note("\n".join(bearing_text(shares, given)))
    return shares


def _save_key(dataset: "Dataset", found: "Panel", either: str | None, path: Path) -> None:
    from mqsrun.models.model import Model

    key = Model.key(dataset, found.columns, either, found.min_differences)
    key.save(path)
    size = f"{counted(key.tree.n_nodes, 'node')} and height {key.tree.height}"
    note(f"Saved a key of {size} to {path}")

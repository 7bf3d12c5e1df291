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
from mqsrun.errors import InputError
from mqsrun.files import Ledger, check_model_path, csv_text
from mqsrun.phrases import counted

if TYPE_CHECKING:
    from mqsrun.datasets.dataset import Dataset
    from mqsrun.datasets.options import ReadOptions
    from mqsrun.panels.panel import Panel

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


def differences(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> float | dict[str, float] | None:
    parts = [text.rpartition("=") for text in given]
    numbers = {name.strip(): click.FLOAT(number) for name, _, number in parts}
    if "" in numbers and len(given) > 1:
        raise click.BadParameter("give one number for all columns, or COL=D for each column")
    return numbers.get("", numbers or None)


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
@click.option(
    "--tolerance",
    metavar="N",
    type=click.IntRange(0),
    help="Waive the pairs that the table separates at most N times.",
)
@_columns_option("--require", "Columns that must be in the panel.")
@_columns_option("--drop", "Columns that must not be in the panel.")
@_columns_option("--drop-samples", "Samples or classes to leave out.")
@_filter_option("--min-call-rate", "Leave out columns that have results for a smaller share.")
@_filter_option("--min-maf", "Leave out markers with a lower minor allele frequency.")
@_filter_option("--max-heterozygosity", "Leave out markers with a larger share of heterozygotes.")
@click.option("--costs", metavar="FILE", help="A table of each column's name and cost.")
@click.option(
    "--max-size", metavar="N", type=click.IntRange(1), help="The best panel of at most N columns."
)
@click.option("--either", metavar="CHAR", help="With /, the cell 1/3 means 1 or 3.")
@click.option(
    "--min-difference",
    metavar="[COL=]D",
    multiple=True,
    callback=differences,
    help="The least difference that separates two measurements. Repeatable with COL.",
)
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
    lists = chain(drop_samples, given["drop"], given["require"], given["check"])
    inputs = [file, given["costs"], *(text[1:] for text in lists if text.startswith("@"))]
    _check_outputs([path for path in (profiles, key) if path], inputs)
    if profiles and profiles.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"{profiles}: the profiles are written as CSV, so end the name in .csv")
    if profiles:
        Ledger.of_file(profiles).check([profiles.name])
    if key:
        check_model_path(key)
    from mqsrun.panels.account import account
    from mqsrun.panels.files import dataset_panel, load_samples, read_names
    from mqsrun.panels.options import reading_for

    dropped = read_names(given.pop("drop"))
    given |= {"genotypes": reading.genotypes, "value": reading.value}
    reading = reading_for(reading, given["either"], given["min_difference"])
    dataset = load_samples(file, reading, dropped, drop_samples)
    note("\n".join(account(dataset)))
    if given["time_limit"]:
        given["time_limit"] = max(given["time_limit"] - (time.perf_counter() - start), 1e-9)
    found = dataset_panel(dataset, dropped, given)
    facts = {}
    try:
        if profiles:
            _save_profiles(dataset, found, profiles, verbatim)
            facts["profiles"] = _what_profiles_bear(dataset, found, given)
        if key:
            _save_key(dataset, found, given["either"], key)
    finally:  # a file that cannot be saved must not cost the result
        if as_json:
            echo_json({"size": found.size, **asdict(found), **facts})
        else:
            from mqsrun.cli.panel_text import panel_text

            echo_lines(panel_text(found, dataset, given))
    if found.stopped_by == "interrupt":
        click.get_current_context().exit(INTERRUPTED)


def _check_outputs(outputs: list[Path], inputs: list[str | None]) -> None:
    taken = [Path(name).resolve() for name in inputs if name]
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path}: another option names this file too; choose another name")
        taken.append(path.resolve())


def _save_profiles(dataset: "Dataset", found: "Panel", path: Path, verbatim: bool) -> None:
    from mqsrun.panels.files import profile_rows

    text = csv_text(profile_rows(dataset, found.columns), verbatim=verbatim)
    Ledger.of_file(path).write({path.name: text})
    note(f"Saved the profiles to {path}")


def _what_profiles_bear(dataset: "Dataset", found: "Panel", given: dict[str, Any]) -> dict:
    from mqsrun.cli.panel_text import bearing_text
    from mqsrun.panels.identify import bearing

    if not found.columns:
        return {}
    profiles = dataset.X[list(found.columns)].set_axis(dataset.y)
    borne = bearing(profiles, given["either"], found.min_differences)
    note("\n".join(bearing_text(borne, given)))
    return borne._asdict()


def _save_key(dataset: "Dataset", found: "Panel", either: str | None, path: Path) -> None:
    from mqsrun.models.model import Model

    key = Model.key(dataset, found.columns, either, found.min_differences)
    key.save(path)
    note(
        f"Saved a key of {counted(key.tree.n_nodes, 'node')} and height {key.tree.height} to {path}"
    )

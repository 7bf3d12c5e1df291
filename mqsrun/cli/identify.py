"""The command that names new samples by their profiles."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import note
from mqsrun.cli.options import FILE_FORM, GENOTYPE_FORM, reads_table
from mqsrun.cli.panel import count_option, either, min_difference
from mqsrun.files import csv_text
from mqsrun.phrases import counted

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions


@click.command()
@click.argument("profiles")
@click.argument("samples")
@count_option(
    "--max-mismatches", 0, "A sample with more is new. [default: 1, or a twentieth of the markers]"
)
@count_option("--min-calls", 1, "The fewest markers that must be compared. [default: half of them]")
@either
@min_difference
@click.option("--verbatim", is_flag=True, help="Put no ' before names that look like formulas.")
@reads_table("target", "drop", "missing", *FILE_FORM, *GENOTYPE_FORM)
def identify(
    profiles: str, samples: str, reading: "ReadOptions", verbatim: bool, **given: Any
) -> None:
    """Name samples by comparing them with whole profiles.

    PROFILES is the file of `panel --profiles`. SAMPLES is in any form that `panel` reads, and its
    first column names them. The options for reading apply to SAMPLES. The result is CSV.
    """
    from mqsrun.panels.identify import LEAD, VERDICTS, identify

    found = identify(profiles, samples, options=reading, **given)
    rows = found.astype(object).where(found.notna(), "").to_numpy().tolist()
    click.echo(csv_text([found.columns, *rows], verbatim=verbatim), nl=False, color=True)
    counts = Counter(found["verdict"])
    verdicts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS)
    note(f"{counted(len(found), 'sample')}: {verdicts}")
    if counts["probable"]:
        note(
            "A probable name has no clear lead or too many mismatches, and may be wrong. To "
            "confirm it, test the sample again. Most names are only probable if the panel's "
            f"redundancy is below {LEAD}."
        )

"""The command that names new samples by their profiles."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import note
from mqsrun.cli.options import FILE_FORM, GENOTYPE_FORM, reads_table
from mqsrun.cli.panel import differences
from mqsrun.phrases import counted

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions


@click.command()
@click.argument("profiles")
@click.argument("samples")
@click.option(
    "--max-mismatches",
    metavar="N",
    type=click.IntRange(0),
    help="A sample with more is new. [default: as many as the best profile can correct]",
)
@click.option(
    "--min-calls",
    metavar="N",
    type=click.IntRange(1),
    help="The fewest markers that must be compared. [default: half of them]",
)
@click.option("--either", metavar="CHAR", help="With /, the cell 1/3 means 1 or 3.")
@click.option(
    "--min-difference",
    metavar="[COL=]D",
    multiple=True,
    callback=differences,
    help="The least difference that separates two measurements. Repeatable with COL.",
)
@click.option("--verbatim", is_flag=True, help="Put no ' before names that look like formulas.")
@reads_table("target", "drop", "missing", *FILE_FORM, *GENOTYPE_FORM)
def identify(
    profiles: str, samples: str, reading: "ReadOptions", verbatim: bool, **given: Any
) -> None:
    """Name samples by comparing them with whole profiles.

    PROFILES is the file of `panel --profiles`. SAMPLES is in any form that `panel` reads, and its
    first column names them. The options for reading apply to SAMPLES. The result is CSV.
    """
    from mqsrun.files import csv_text
    from mqsrun.panels.identify import VERDICTS, identify

    found = identify(profiles, samples, options=reading, **given)
    rows = found.astype(object).where(found.notna(), "").to_numpy().tolist()
    click.echo(csv_text([found.columns, *rows], verbatim=verbatim), nl=False, color=True)
    counts = Counter(found["verdict"])
    verdicts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS)
    note(f"{counted(len(found), 'sample')}: {verdicts}")
    lead = (found["runner_up_mismatches"] - found["mismatches"])[found["verdict"] == "match"]
    if n_narrow := int((lead == 1).sum()):
        note(
            f"For {counted(n_narrow, 'matched sample')}, the runner-up is only one marker behind, "
            "so one wrong call may have given a wrong name. Profiles from `panel --redundancy 3` "
            "correct one wrong call."
        )

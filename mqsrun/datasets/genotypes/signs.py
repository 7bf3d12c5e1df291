"""Signs that a table does not have a row for each sample and a column for each marker."""

from collections.abc import Collection
from itertools import chain, combinations, filterfalse

import numpy as np
import pandas as pd

from mqsrun.datasets.genotypes import calls, no_results
from mqsrun.datasets.genotypes.reshape import are_one_locus
from mqsrun.datasets.genotypes.states import GROUP, NAME, NOTE, Survey, are_names, is_headed
from mqsrun.datasets.genotypes.table import Columns
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.phrases import listed
from mqsrun.schema.cells import Cells

_MAX_LONG_COLUMNS = 40
_FEWEST_TO_TELL, _ENOUGH_TO_TELL = 20, 200  # rows and columns, to tell markers from samples
_LESS_VARIED = 0.85  # in four real tables, markers had 0.4 to 0.8 of the diversity of samples

# Headings, as for `is_headed`, of a file that has a row for each marker.
_MARKER = "(marker|snp|locus|assay|probeset|clone|rs)(id|name)?"
_SAMPLES_CALLS = ".+(gtype|callcode)"
_ALLELE = r"allele\d"


def refuse_other_layouts(
    source: str, columns: Columns, options: ReadOptions, known: Collection[str] | None = None
) -> None:
    """For a table that would be read with a row for each sample, and a column for each marker.

    If it has `known` markers, only loci are in doubt. Those given here must have two alleles.
    """
    markers = [
        name
        for name, cells in columns.items()
        if not any(map(calls.form, cells.texts[:1])) and is_headed(name, _MARKER)
    ]
    if known is None and (
        any(are_names(columns[name]) and name != options.target for name in markers)
        or any(is_headed(name, _SAMPLES_CALLS) for name in columns)
    ):
        advice = f"each row seems to be a marker; use {option('transpose')}"
    elif known is None and (long := _long_form(columns, markers, options)):
        advice = (
            "each row seems to be one call; name the columns of the sample, the marker and the "
            f"call, as in {option(long=','.join(long))}"
        )
        if is_headed(long[2], _ALLELE):
            advice += f" with {option(alleles=sum(is_headed(one, _ALLELE) for one in columns))}"
    elif locus := _split_locus(columns, known or ()):
        cause = f"{listed(map(quoted, locus))} seem to be the alleles of one locus"
        advice = f"{cause}; use {option(alleles=len(locus))}"
    else:
        return
    raise InputError(
        f"{source}: {advice}. To read the table as it stands, use {option(genotypes=False)}"
    )


def _long_form(columns: Columns, markers: list[str], options: ReadOptions) -> list[str] | None:
    """Two columns of names have most of their combinations, beside one column of calls."""
    if len(columns) > _MAX_LONG_COLUMNS:
        return None
    survey = Survey(columns, options)
    pairs = [name for name in columns if survey.forms[name] in calls.PAIRS]
    notes = [name for name in columns if survey.is_note(name) or name in markers]
    for sample, marker in combinations(notes, 2):
        sample, marker = (marker, sample) if sample in markers else (sample, marker)
        if (marker in markers or len(pairs) == 1) and _cross(columns[sample], columns[marker]):
            alleles = (name for name in columns if is_headed(name, _ALLELE))
            others = (name for name in columns if name not in (sample, marker))
            likely = chain(pairs, alleles, survey.possible_markers(), others)
            return [sample, marker, next(likely, "CALL")]
    return None


def _cross(one: Cells, other: Cells) -> bool:
    sizes = len(one.texts), len(other.texts)
    found = len(np.unique(one.codes.astype(int) * (sizes[1] + 1) + other.codes))
    return min(sizes) > 1 and found >= 0.8 * sizes[0] * sizes[1] and 2 * found >= len(one)


def _split_locus(columns: Columns, known: Collection[str]) -> list[str]:
    """Columns of lone alleles that are named alike, as L1_a and L1_b are.

    Each `known` marker must start such a run, or else all the runs must be pairs that end alike.
    """
    runs: list[list[str]] = []
    for name, cells in columns.items():
        results = filterfalse(no_results.among_calls, cells.texts)
        is_lone = all(calls.form(text) in ("letter", "number") for text in results)
        goes_on = runs and len(name) > 1 and are_one_locus([runs[-1][-1], name])
        if is_lone and goes_on and name not in known:
            runs[-1].append(name)
        elif is_lone and not is_headed(name, NAME, GROUP, NOTE):
            runs.append([name])
    loci = [run for run in runs if run[0] in known and len(run) > 1]
    if known and len(loci) == len(known):
        return min(loci, key=len)
    pairs = runs[1:] if runs and len(runs[0]) == 1 else runs  # the samples may be numbered
    if len(pairs) < 2 or any(len(run) != 2 for run in pairs):
        return []
    endings = {b.removeprefix(a) if b.startswith(a) else b[-1:] for a, b in pairs if a[0] == b[0]}
    return pairs[0] if len(endings) <= 1 else []


def refuse_sideways(table: Table, markers: list[Cells]) -> None:
    """Alleles vary less within a marker than within a sample. The `markers` have states."""
    if min(len(table), len(markers)) < _FEWEST_TO_TELL or not are_names(table.columns[0]):
        return
    rows = slice(None, None, 1 + len(table) // _ENOUGH_TO_TELL)
    some = [cells.take(rows) for cells in markers[:: 1 + len(markers) // _ENOUGH_TO_TELL]]
    dosages = calls.dosage_range({text for cells in some for text in cells.texts})
    alleles = (
        (row, column, allele)
        for column, cells in enumerate(some)
        for row, state in enumerate(cells.tolist())
        for allele in calls.alleles(state, dosages)
    )
    found = pd.DataFrame(alleles, columns=["row", "column", "allele"])

    def diversity(within: str) -> float:
        """The chance that two alleles of one row, or of one column, differ."""
        n_alike = (found.value_counts([within, "allele"]) ** 2).sum()
        return 1 - n_alike / (found.value_counts(within) ** 2).sum()

    if diversity("row") < _LESS_VARIED * diversity("column"):
        raise InputError(
            f"{table.source}: each row seems to be a marker, as its alleles vary less than those "
            f"of a column; use {option('transpose')}. If each row is a sample, use "
            f"{option(target=table.header[0])}"
        )

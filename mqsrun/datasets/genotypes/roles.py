"""Which column names a laboratory's samples, and signs that its rows are not samples at all."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain, combinations, takewhile

import numpy as np
import pandas as pd

from mqsrun.datasets.genotypes import calls, no_results
from mqsrun.datasets.genotypes.reshape import are_one_locus
from mqsrun.datasets.genotypes.states import surveyed
from mqsrun.datasets.genotypes.survey import (
    Columns,
    are_names,
    is_headed,
    is_headed_as_class,
    is_headed_as_note,
)
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.phrases import listed
from mqsrun.schema.cells import Cells
from mqsrun.schema.number import is_number

_MAX_LONG_COLUMNS = 40
_MAX_COLUMNS_SEEN = 1000
_NEARLY_ALL, _SOME = 0.9, 0.05
_FEWEST_TO_TELL, _ENOUGH_TO_TELL = 20, 200  # rows and columns, to tell markers from samples
_LESS_VARIED = 0.85  # in four real tables, markers had 0.4 to 0.8 of the diversity of samples

# Headings, without case and punctuation.
_MARKER = "(marker|snp|locus|assay|probeset|clone|rs)(id|name)?"
_SAMPLES_CALLS = ".+(gtype|callcode)"
_MARKER_NOTE = (
    "(chr|chrom|chromosome|contig)(id)?|(chr|chrom)?(pos|position|start|stop)|strand|bp|cm|lg|maf"
    "|alleles|(ref|alt)allele|allele[ab]|callrate|total|address|description|sequence|(remark|comment|note)s?"
)


def names_column(source: str, columns: Columns, options: ReadOptions) -> str:
    """The last column, as in any table, unless it is a marker and the first is not."""
    first, *_, last = columns
    survey, is_declared = surveyed(columns, options), bool(options.genotypes or options.calls)
    # Remarks and the like may follow the classes.
    end = next((name for name in reversed([*columns]) if not is_headed_as_note(name)), last)
    markers = survey.possible_markers() if is_declared else survey.evident_markers(beside=end)
    if not markers:
        if are_names(columns[first]) and _is_like_the_rest(columns):
            raise InputError(
                f"{source}: {first!r} seems to name the rows, and the last column, {last!r}, looks "
                f"like a test. Choose the classes: {option(target=first)} or {option(target=last)}"
                f". If the markers are in rows, use {option('transpose')}"
            )
        return last
    if survey.is_note(end):
        return end
    if first not in markers or (is_declared and len(columns[first].texts) == len(columns[first])):
        return first
    if end in markers and (is_declared or survey.forms[end] in ("letters", "numbers")):
        raise InputError(
            f"{source}: the first and the last column both look like calls; say which column has "
            f"the names or classes with {option('target')}"
        )
    return last


def _is_like_the_rest(columns: Columns) -> bool:
    """Whether the first column has words, and the last one the states of the tests between them."""
    first, *middle, last = columns.values()
    if len(first) < 3 or all(map(is_number, first.texts)) or is_headed_as_class([*columns][-1]):
        return False
    states = set().union(*(cells.texts for cells in middle))
    results = [text for text in last.texts if not no_results.among_calls(text)]
    return bool(middle) and (states >= set(results) or all(map(_is_whole, {*states, *results})))


def _is_whole(text: str) -> bool:
    return calls.is_dosage(text) or no_results.among_calls(text)


def refuse_other_layouts(source: str, columns: Columns, options: ReadOptions) -> None:
    """For a table that would be read with a row for each sample, and a column for each marker."""
    markers = [
        name
        for name, cells in columns.items()
        if is_headed(name, _MARKER) and not any(map(calls.form, cells.texts[:1]))
    ]
    if any(are_names(columns[name]) and name != options.target for name in markers) or any(
        is_headed(name, _SAMPLES_CALLS) for name in columns
    ):
        advice = f"each row seems to be a marker; use {option('transpose')}"
    elif len(columns) <= _MAX_LONG_COLUMNS and (long := _long_form(columns, markers, options)):
        advice = (
            "each row seems to be one call; name the columns of the sample, the marker and the "
            f"call, as in {option(long=','.join(long))}"
        )
    else:
        return refuse_split_loci(source, columns)
    raise InputError(
        f"{source}: {advice}. To read the table as it stands, use {option(genotypes=False)}"
    )


def refuse_split_loci(source: str, columns: Columns, sizes: Collection[str] = ()) -> None:
    """`sizes` are markers that are known to have alleles of two sizes in some samples."""
    if locus := _locus_of(columns, sizes) or _first_locus(columns):
        raise InputError(
            f"{source}: {listed(map(quoted, locus))} seem to be the alleles of one locus; use "
            f"{option(alleles=len(locus))}. To read the table as it stands, use "
            f"{option(genotypes=False)}"
        )


def _locus_of(columns: Columns, markers: Collection[str]) -> Sequence[str]:
    """If each marker has lone alleles, as has a column after it that is named like it."""
    names = [*columns]

    def locus(first: str) -> list[str]:
        def belongs(name: str) -> bool:
            is_alike = name == first or (name not in markers and are_one_locus([first, name]))
            return is_alike and all(map(_is_allele, columns[name].texts))

        return list(takewhile(belongs, names[names.index(first) :]))

    return shortest if len(shortest := min(map(locus, markers), key=len, default=[])) > 1 else ()


def refuse_sideways(table: Table, markers: Columns) -> None:
    """Alleles vary less within a marker than within a sample. `markers` have states."""
    if min(len(table), len(markers)) < _FEWEST_TO_TELL or not are_names(table.columns[0]):
        return
    rows = slice(None, None, 1 + len(table) // _ENOUGH_TO_TELL)
    some = [
        cells.take(rows) for cells in [*markers.values()][:: 1 + len(markers) // _ENOUGH_TO_TELL]
    ]
    dosages = calls.dosage_range({text for cells in some for text in cells.texts})
    found = pd.DataFrame(
        [
            (row, column, allele)
            for column, cells in enumerate(some)
            for row, state in enumerate(cells.tolist())
            for allele in calls.alleles(state, dosages)
        ],
        columns=["row", "column", "allele"],
    )

    def diversity(within: str) -> float:
        """The chance that two alleles of one row, or of one column, differ."""
        return (
            1
            - (found.value_counts([within, "allele"]) ** 2).sum()
            / (found.value_counts(within) ** 2).sum()
        )

    if diversity("row") < _LESS_VARIED * diversity("column"):
        raise InputError(
            f"{table.source}: each row seems to be a marker, as its alleles vary less than those "
            f"of a column; use {option('transpose')}. If each row is a sample, use "
            f"{option(target=table.header[0])}"
        )


def _long_form(columns: Columns, markers: list[str], options: ReadOptions) -> list[str] | None:
    """Two columns of names have most of their combinations, beside one column of calls."""
    survey = surveyed(columns, options)
    pairs = [name for name in columns if survey.forms[name] in ("letters", "numbers")]
    notes = [name for name in columns if survey.is_note(name) or name in markers]
    for sample, marker in combinations(notes, 2):
        sample, marker = (marker, sample) if sample in markers else (sample, marker)
        if (marker in markers or len(pairs) == 1) and _cross(columns[sample], columns[marker]):
            others = (name for name in columns if name not in (sample, marker))
            return [sample, marker, next(chain(pairs, survey.possible_markers(), others), "CALL")]
    return None


def _cross(one: Cells, other: Cells) -> bool:
    sizes = len(one.texts), len(other.texts)
    found = len(np.unique(one.codes.astype(int) * (sizes[1] + 1) + other.codes))
    return min(sizes) > 1 and found >= 0.8 * sizes[0] * sizes[1] and 2 * found >= len(one)


def _first_locus(columns: Columns) -> tuple[str, str] | None:
    """If all columns of lone alleles are named in pairs, as L1_a, L1_b, L2_a, L2_b are."""
    names = [
        name for name in columns if not is_headed_as_class(name) and not is_headed_as_note(name)
    ]
    if len(names) < 4 or not any(map(are_one_locus, (names[-2:], names[-3:-1], names[-4:-2]))):
        return None
    names = [name for name in names if all(map(_is_allele, columns[name].texts))]
    names = names[len(names) % 2 :]  # the samples may be numbered
    pairs = list(zip(names[::2], names[1::2], strict=False))
    endings = {b.removeprefix(a) if b.startswith(a) else b[-1:] for a, b in pairs if a[0] == b[0]}
    are_pairs = len(pairs) > 1 and all(map(are_one_locus, pairs)) and not are_one_locus(names[1:3])
    return pairs[0] if are_pairs and len(endings) <= 1 else None


def _is_allele(text: str) -> bool:
    return calls.form(text) in ("letter", "number") or no_results.among_calls(text)


def rows_of_notes(names: Sequence[str], columns: Columns) -> np.ndarray:
    """Which of a transposed table's rows are notes on the markers: by their name or their cells."""
    is_note = np.array([is_headed(name, _MARKER_NOTE) for name in names])
    if {"ref", "alt"} <= set(map(str.casefold, names)):
        is_note |= [is_headed(name, "ref|alt") for name in names]
    some = [*columns.values()][:: 1 + len(columns) // _MAX_COLUMNS_SEEN]
    kinds = np.array([cells.spread(np.array([*map(_kind, cells.texts), ""])) for cells in some])
    n_results = np.count_nonzero(kinds != "", axis=0)

    def share(*wanted: str) -> np.ndarray:
        return np.isin(kinds, wanted).sum(axis=0) / np.maximum(1, n_results)

    def n_rows(*wanted: str) -> int:
        return int(np.sum((share(*wanted) > _NEARLY_ALL) & ~is_note))

    letters, numbers = ("letters", "letter"), ("zero", "small", "number", "numbers")
    if n_rows("letters") > 1 or n_rows(*letters) > max(1, n_rows(*numbers)):
        fitting = share(*letters, "numbers")
    elif n_rows("zero", "small") > 1 and share("zero").mean() > _SOME:
        fitting = share("zero", "small")
    else:
        fitting = share(*numbers) if n_rows(*numbers) > 1 else np.ones(len(names))
    return is_note | ((fitting < 1 - _NEARLY_ALL) & (n_results > 0))


@lru_cache(maxsize=4096)
def _kind(text: str) -> str:
    """Its form as a call, with dosages apart. Empty for no result."""
    if calls.is_dosage(text) and (number := calls.dosage(text)) <= calls.MAX_PLOIDY:
        return "small" if number else "zero"
    if no_results.among_calls(text):
        return ""
    return calls.form(text) or ("letter" if len(text) == 1 else "other")

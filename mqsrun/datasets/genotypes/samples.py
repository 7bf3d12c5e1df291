"""From a table of text to one of samples and markers: its names, its notes and its calls."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from mqsrun.datasets.genotypes import calls, no_results, states
from mqsrun.datasets.genotypes.signs import refuse_other_layouts, refuse_sideways
from mqsrun.datasets.genotypes.states import GROUP, NAME, NOTE, Survey, are_names, is_headed
from mqsrun.datasets.genotypes.table import (
    Columns,
    MarkerTable,
    as_markers,
    fixed_of,
    named_columns,
    tally,
)
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError, unknown, warn
from mqsrun.phrases import counted, grouped, listed
from mqsrun.schema.cells import NULL, Cells
from mqsrun.schema.kind import NA_AMONG_NUMBERS
from mqsrun.schema.number import is_number

_MAX_COLUMNS_SEEN = 1000
_SOME = 0.05
_KINDS = {calls.Letters: "letters", calls.Numbers: "alleles", calls.Dosages: "dosages"}

# Headings, as for `is_headed`, of notes in a file that has a row for each marker.
_MARKER_NOTE = (
    "(chr|chrom|chromosome|contig)(id)?|(chr|chrom)?(pos|position|start|stop)|strand|bp|cm|lg|maf"
    "|alleles|(ref|alt)allele|allele[ab]|callrate|total|address|description|sequence|(remark|comment|note)s?"
)


def as_samples(
    table: Table, options: ReadOptions, aside: Collection[str], drop_samples: Collection[str]
) -> Table:
    """With a target, and with calls if it has them. Only the cells that are kept decide that."""
    may_recognise = options.genotypes is not False and not fixed_of(table)
    kept = {table.named(name) for name in (*options.nominal, options.target) if name}
    if table.transposed and options.header:
        table = replace(table, targets=table.header[:1], named_rows=True)
    markers = (name for name in table.header[1:] if table.transposed and name not in kept)
    if totals := [name for name in markers if is_headed(name, states.TOTAL)]:
        note = f"left out {listed(totals)}, which is no marker; to keep it, use"
        table = replace(table, ignored=table.ignored.union(totals))
        table = table.noting(f"{note} {option(nominal=totals)}")
    if table.named_rows and options.target and table.find(options.target):
        table = replace(table, ignored=table.ignored | {table.header[0]})
    left_out = {*map(table.named, (*options.drop, *aside)), *(table.ignored - kept)}
    if may_recognise and not table.targets and len(columns := named_columns(table, left_out)) > 1:
        refuse_other_layouts(table.source, columns, options)
        if not options.target:
            table = replace(table, targets=(_names_column(table.source, columns, options),))
    target = table.find(options.target or (table.targets or [*named_columns(table, left_out)])[-1])
    left_out.add(table.header[target])
    if drop_samples:
        names = table.text(target)
        if strays := sorted(set(drop_samples).difference(names)):
            raise InputError(f"{option('drop_samples')}: {unknown('sample', strays[0], names)}")
        table = table.take(np.flatnonzero(~np.isin(names, list(drop_samples))))
    read = _with_calls(_without_notes(table, options, left_out), options, left_out)
    is_guess = may_recognise and not (options.target or table.named_rows or options.alleles)
    if is_guess and read.genotypes and target == 0:
        refuse_sideways(read, [*named_columns(read, left_out | read.ignored).values()])
    return read


def _with_calls(table: Table, options: ReadOptions, beside: Collection[str]) -> Table:
    """Each call as its state and any other cell of a marker as null, if the cells are calls."""
    columns = named_columns(table, beside)
    found = states.read_calls(table.source, columns, options, fixed_of(table)) if columns else None
    if not found:
        return table
    if not table.genotypes:
        kinds = sorted({_KINDS[type(each)] for each in found.notations.values()})
        table = table.noting(
            f"read the cells as calls, of {listed(kinds)}; to compare them as they are written, "
            f"use {option(genotypes=False)}"
        )
    notes = {n: states.present(columns[n], options) for n in columns if n not in found.states}
    kept = set(map(table.named, options.nominal))
    if left_out := [name for name in notes if name not in kept]:
        table = table.noting(
            f"left out {counted(len(left_out), 'column')} with no calls: {listed(left_out, 8)}; "
            f"to keep one, use {option('nominal')}"
        )
    return as_markers(
        table,
        columns=list((named_columns(table) | notes | found.states).values()),
        declared=dict.fromkeys(columns, "written"),
        ignored=table.ignored.union(left_out),
        no_results=found.no_results,
    )


def with_new_calls(table: Table, options: ReadOptions, beside: Collection[str] = ()) -> Table:
    """For rows to predict: only if they are known to be calls. What failed its filter is null."""
    if not table.genotypes:
        return table
    null = Cells((), np.full(len(table), NULL, np.int8))
    failed = dict.fromkeys(table.ignored if fixed_of(table) else (), null)
    table = _with_calls(table, options, {*beside, *table.targets, *table.ignored})
    return replace(table, columns=list((named_columns(table) | failed).values()))


def about_states(
    table: Table, attributes: list[int], X: Mapping[str, Any], are_states: bool
) -> dict[str, Any]:
    """The fields of a `Dataset` that a panel reports."""
    found, lost, about = Counter[str](), Counter[str](), dict[str, Any]()
    for alike in grouped((id(v.dtype), v) for v in X.values() if are_states).values():
        names = alike[0].categories.tolist()
        texts = tuple(n if isinstance(n, str) else repr(n).removesuffix(".0") for n in names)
        found.update(tally(Cells(texts, values.codes) for values in alike))
    del found[""]
    if isinstance(table, MarkerTable):
        lost, about = Counter(table.no_results), {"genotypes": True, "positions": table.positions}
    elif are_states:
        written = tally(table.columns[column] for column in attributes)
        markers = sorted(table.hints.markers(NA_AMONG_NUMBERS))
        lost = Counter({text: written[text] for text in markers}) - found
    return about | {"states": dict(found.most_common()), "no_results": dict(lost.most_common())}


def _names_column(source: str, columns: Columns, options: ReadOptions) -> str:
    """The last column, as in any table, unless it is a marker and the first is not."""
    first, *_, last = columns
    survey, is_declared = Survey(columns, options), bool(options.genotypes or options.calls)
    # Remarks and the like may follow the classes.
    end = next((name for name in reversed([*columns]) if not is_headed(name, NOTE)), last)
    markers = survey.possible_markers() if is_declared else survey.evident_markers(beside=end)
    if not markers:
        if are_names(columns[first]) and _ends_in_a_test(columns):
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
    if end in markers and (is_declared or survey.forms[end] in calls.PAIRS):
        raise InputError(
            f"{source}: the first and the last column both look like calls; say which column has "
            f"the names or classes with {option('target')}"
        )
    return last


def _ends_in_a_test(columns: Columns) -> bool:
    """Whether the first column has words, and the last one the states of the tests between them."""
    first, *middle, last = columns.values()
    if len(first) < 3 or all(map(is_number, first.texts)) or is_headed([*columns][-1], NAME, GROUP):
        return False
    usual = set().union(*(cells.texts for cells in middle))
    results = {text for text in {*usual, *last.texts} if not no_results.among_calls(text)}
    return bool(middle) and (results <= usual or all(map(calls.is_dosage, results)))


def new_samples(table: Table, options: ReadOptions) -> Table:
    """As `as_samples` would keep them. No account is given of new rows, so a warning tells."""
    kept = _without_notes(table, options, table.header[:1])
    for note in kept.notes[len(table.notes) :]:
        warn(f"{table.source}: {note}")
    return kept


def _without_notes(table: Table, options: ReadOptions, beside: Collection[str]) -> Table:
    """Those columns of a transposed file that are no samples: by their name or by their cells."""
    if not options.transpose or options.genotypes is False or fixed_of(table):
        return table
    names, columns = table.text(0), [*named_columns(table, beside).values()]
    if not columns:
        return table
    is_note = np.array([is_headed(name, _MARKER_NOTE) for name in names])
    if {"ref", "alt"} <= set(map(str.casefold, names)):
        is_note |= [is_headed(name, "ref|alt") for name in names]
    some = columns[:: 1 + len(columns) // _MAX_COLUMNS_SEEN]
    kinds = np.array([cells.spread(np.array([*map(_kind, cells.texts), ""])) for cells in some])
    n_results = np.count_nonzero(kinds != "", axis=0)

    def share(*wanted: str) -> np.ndarray:
        return np.isin(kinds, wanted).sum(axis=0) / np.maximum(1, n_results)

    def n_rows(*wanted: str) -> int:
        return int(np.sum((share(*wanted) > states.NEARLY_ALL) & ~is_note))

    letters, numbers = ("letters", "letter"), ("zero", "small", "number", "numbers")
    if n_rows("letters") > 1 or n_rows(*letters) > max(1, n_rows(*numbers)):
        fitting = share(*letters, "numbers")
    elif n_rows("zero", "small") > 1 and share("zero").mean() > _SOME:
        fitting = share("zero", "small")
    else:
        fitting = share(*numbers) if n_rows(*numbers) > 1 else np.ones(len(names))
    is_note |= (fitting < 1 - states.NEARLY_ALL) & (n_results > 0)
    if not (notes := [names[row] for row in np.flatnonzero(is_note)]):
        return table
    return table.take(np.flatnonzero(~is_note)).noting(
        f"left out {counted(len(notes), 'column')} of notes: {listed(notes, 8)}; "
        f"to read them as samples, use {option(genotypes=False)}"
    )


@lru_cache(maxsize=4096)
def _kind(text: str) -> str:
    """Its form as a call, with dosages apart. Empty for no result."""
    if calls.is_dosage(text) and (number := calls.dosage(text)) <= calls.MAX_PLOIDY:
        return "small" if number else "zero"
    if no_results.among_calls(text):
        return ""
    return calls.form(text) or ("letter" if len(text) == 1 else "other")

"""From a table of text to one of samples and markers, with each call as its state."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mqsrun.datasets.genotypes import calls, roles
from mqsrun.datasets.genotypes.states import is_absent, read_calls
from mqsrun.datasets.genotypes.survey import is_headed_as_total
from mqsrun.datasets.genotypes.table import MarkerTable, as_markers, fixed_of, tally
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import AS_WRITTEN, Table
from mqsrun.errors import InputError, unknown
from mqsrun.phrases import counted, grouped, listed
from mqsrun.schema.cells import NULL, Cells
from mqsrun.schema.kind import MISSING_AMONG_NUMBERS

_NOTATIONS = {calls.Letters: "letters", calls.Dosages: "dosages"}


def as_samples(
    table: Table, options: ReadOptions, aside: Collection[str], drop_samples: Collection[str]
) -> Table:
    """With a target, and with calls if it has them. Only the cells that are kept decide that."""
    may_recognise = options.genotypes is not False and not fixed_of(table)
    if table.transposed and options.header:
        table = replace(table, targets=table.header[:1], named_rows=True)
    if table.transposed:
        table = _without_totals(table, options)
    if table.named_rows and options.target and table.find(options.target):
        table = replace(table, ignored=table.ignored | {table.header[0]})
    left_out = {table.header[table.find(name)] for name in (*options.drop, *aside)}
    left_out |= table.ignored - {table.header[table.find(name)] for name in options.nominal}
    if may_recognise and not table.targets and len(columns := _columns(table, left_out)) > 1:
        roles.refuse_other_layouts(table.source, columns, options)
        if not options.target:
            table = replace(table, targets=(roles.names_column(table.source, columns, options),))
    target = table.find(options.target or (table.targets or [*_columns(table, left_out)])[-1])
    left_out.add(table.header[target])
    if drop_samples:
        names = table.text(target)
        if strays := sorted(set(drop_samples).difference(names)):
            raise InputError(f"{option('drop_samples')}: {unknown('sample', strays[0], names)}")
        table = table.take(np.flatnonzero(~np.isin(names, list(drop_samples))))
    table = without_notes(table, options, left_out)
    read = with_calls(table, options, left_out)
    is_guess = may_recognise and not (options.target or table.named_rows or options.alleles)
    if is_guess and read.genotypes and target == 0:
        roles.refuse_sideways(read, _columns(read, {*left_out, *read.ignored}))
    return read


def _without_totals(table: Table, options: ReadOptions) -> Table:
    named = {table.find(name) for name in (*options.nominal, options.target) if name}
    totals = [
        n for j, n in enumerate(table.header) if j and j not in named and is_headed_as_total(n)
    ]
    if not totals:
        return table
    return replace(table, ignored=table.ignored.union(totals)).noting(
        f"left out {listed(totals)}, which is no marker; to keep it, use {option(nominal=totals)}"
    )


def _columns(table: Table, left_out: Collection[str]) -> dict[str, Cells]:
    named = zip(table.header, table.columns, strict=True)
    return {name: cells for name, cells in named if name not in left_out}


def without_notes(table: Table, options: ReadOptions, beside: Collection[str]) -> Table:
    """Those columns of a transposed file that are no samples."""
    if not options.transpose or options.genotypes is False or fixed_of(table):
        return table
    names, columns = np.array(table.text(0), dtype=object), _columns(table, beside)
    if not columns or not (is_note := roles.rows_of_notes(names.tolist(), columns)).any():
        return table
    return table.take(np.flatnonzero(~is_note)).noting(
        f"left out {counted(int(is_note.sum()), 'column')} of notes: {listed(names[is_note], 8)}; "
        f"to read them as samples, use {option(genotypes=False)}"
    )


def with_calls(table: Table, options: ReadOptions, beside: Collection[str]) -> Table:
    """Each call as its state and any other cell of a marker as null, if the cells are calls."""
    columns = _columns(table, beside)
    if not columns or not (found := read_calls(table.source, columns, options, fixed_of(table))):
        return table
    if not table.genotypes:
        kinds = sorted({_NOTATIONS.get(type(each), "alleles") for each in found.notations.values()})
        table = table.noting(
            f"read the cells as calls, of {listed(kinds)}; to compare them as they are written, "
            f"use {option(genotypes=False)}"
        )
    notes = {
        name: cells.map(lambda text: None if is_absent(text, options) else text)
        for name, cells in columns.items()
        if name not in found.states
    }
    kept = {table.header[table.find(name)] for name in options.nominal}
    if left_out := [name for name in notes if name not in kept]:
        table = table.noting(
            f"left out {counted(len(left_out), 'column')} with no calls: {listed(left_out, 8)}; "
            f"to keep one, use {option('nominal')}"
        )
    read = _columns(table, ()) | notes | found.states
    return as_markers(
        table,
        columns=list(read.values()),
        declared=dict.fromkeys(columns, AS_WRITTEN),
        ignored=table.ignored.union(left_out),
        no_results=found.no_results,
    )


def with_new_calls(table: Table, options: ReadOptions, beside: Collection[str] = ()) -> Table:
    """For rows to predict: only if they are known to be calls. What failed its filter is null."""
    if not table.genotypes:
        return table
    failed = table.ignored if fixed_of(table) else ()
    table = with_calls(table, options, {*beside, *table.targets, *table.ignored})
    null = Cells((), np.full(len(table), NULL, np.int8))
    columns = _columns(table, ()) | dict.fromkeys(failed, null)
    return replace(table, columns=list(columns.values()))


def about_states(
    table: Table, attributes: list[int], X: Mapping[str, Any], are_states: bool
) -> dict[str, Any]:
    """The fields of a `Dataset` that a panel reports."""
    states: Counter[str] = Counter()
    for alike in grouped((id(v.dtype), v) for v in X.values() if are_states).values():
        names = alike[0].categories.tolist()
        texts = tuple(n if isinstance(n, str) else repr(n).removesuffix(".0") for n in names)
        states.update(tally(Cells(texts, values.codes) for values in alike))
    del states[""]
    about: dict[str, Any] = {"states": dict(states.most_common())}
    no_results: Counter[str] = Counter()
    if isinstance(table, MarkerTable):
        about |= {"genotypes": True, "positions": table.positions}
        no_results.update(table.no_results)
    elif are_states:
        written = tally(table.columns[column] for column in attributes)
        markers = sorted(table.hints.markers(MISSING_AMONG_NUMBERS))
        no_results = Counter({text: written[text] for text in markers}) - states
    return about | {"no_results": dict(no_results.most_common())}

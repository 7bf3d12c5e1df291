"""Reading a file of profiles and a file of samples."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.genotypes import calls, roles
from mqsrun.datasets.genotypes.markers import with_new_calls, without_notes
from mqsrun.datasets.genotypes.no_results import among_calls
from mqsrun.datasets.genotypes.reshape import without_ending
from mqsrun.datasets.genotypes.survey import Columns, are_names
from mqsrun.datasets.genotypes.table import fixed_of
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.panels.markers import as_cells
from mqsrun.panels.options import reading_for
from mqsrun.panels.reference import Reference
from mqsrun.phrases import counted, listed
from mqsrun.schema.cells import Cells
from mqsrun.trees.tree import Tree

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_GUARD = re.compile(r"^'(?=\s*[-=+@])")  # what `files.csv_text` puts before a formula
_FIRST_ALLELE = re.compile(r"(?i)([\W_]|allele)[1a]$|\da$")


class Typed(NamedTuple):
    """The names of some rows, and for each marker their states."""

    names: list[str]
    states: dict[str, Cells]

    def take(self, rows: np.ndarray) -> "Typed":
        states = {name: cells.take(rows) for name, cells in self.states.items()}
        return Typed([self.names[row] for row in rows], states)


def read_tables(profiles: Source, samples: Source, options: ReadOptions) -> tuple[Typed, Typed]:
    """The profiles, and the samples with those of their markers that can be compared."""
    known = _table(profiles, "profiles", ReadOptions(bases=True))
    columns = dict(zip(known.header[1:], known.columns[1:], strict=True))
    if not (columns := {name: columns[name] for name in columns if name not in known.ignored}):
        raise InputError(f"{known.source}: there must be a column of names, and then the markers")
    reference = Reference(known.source, columns, options)
    new = _table(samples, "samples", reference.reading)
    new = without_notes(new, options, new.header[:1])
    shared = _find_markers(new, columns, options, "the profiles'", new.ignored)
    if lacking := [name for name in columns if name not in shared]:
        warn(f"{new.source}: it lacks {counted(len(lacking), 'marker')}: {listed(lacking, 6)}")
    reference.refuse_plain_text()
    names = new.text(_name_column(new, known.header[0], shared.values(), options))
    return Typed(known.text(0), reference.states), Typed(names, reference.read(new, shared))


def _find_markers(
    table: Table, known: Columns, options: ReadOptions, whose: str, ignored: Collection[str] = ()
) -> dict[str, int]:
    """The column of each known marker that the table has, if each cell is a whole call."""
    absent = {*ignored, *(table.header[table.find(name)] for name in options.drop)}
    columns = {n: c for n, c in zip(table.header, table.columns, strict=True) if n not in absent}
    found = {}
    for name in known:
        locus = without_ending(name) if _FIRST_ALLELE.search(name) else name  # as once saved
        heading = name if table.has(name) or locus in known else locus
        if table.has(heading) and table.header[table.find(heading)] in columns:
            found[name] = table.find(heading)
    if options.genotypes is not False and not (options.alleles or options.long or fixed_of(table)):
        if not found:
            roles.refuse_other_layouts(table.source, columns, options)
        mixed = (n for n in found if any(len(set(calls.numbers(t))) > 1 for t in known[n].texts))
        roles.refuse_split_loci(table.source, columns, [table.header[found[n]] for n in mixed])
    if known and not found:
        raise InputError(
            f"{table.source}: it has none of {whose} markers, {listed(known, 4)}. It has "
            f"{listed(table.header, 4)}. A marker needs the same name in both files. If the "
            f"markers are in rows, use {option('transpose')}; if each row is one call, use "
            f"{option('long')}; if each allele has a column, use {option('alleles')}"
        )
    return found


def for_key(
    key: Tree, either: str | None, options: ReadOptions
) -> tuple[ReadOptions, Callable[[Table], Table]]:
    """How to read specimens for a key, and a function that spells their cells as the key does."""
    asked = (key.schema[index] for index in key.columns_used)
    known = {each.name: Cells.of(each.values) for each in asked if each.kind != "numeric"}
    reference = Reference("the key", known, reading_for(options, either, None))

    def respelled(written: Table) -> Table:
        table = _as_saved(written, options)
        found = _find_markers(table, known, reference.reading, "the key's")
        shared = {name: found[name] if name in found else table.find(name) for name in known}
        header, columns = list(table.header), list(table.columns)
        states = reference.read(table, shared)
        for name, column in shared.items():
            own = dict(zip(reference.states[name].tolist(), known[name].tolist(), strict=True))
            read = states[name].tolist() if name in states else [""] * len(table)
            header[column] = name
            columns[column] = Cells.of(  # an old key may tell two spellings of a state apart
                text if text in known[name].texts else own.get(state, state) if state else None
                for text, state in zip(columns[column].tolist(), read, strict=True)
            )
        return replace(table, header=tuple(header), columns=columns)

    return reference.reading, respelled


def _table(source: Source, role: str, options: ReadOptions) -> Table:
    if isinstance(source, str | os.PathLike):
        return _as_saved(read_table(os.fspath(source), options), options)
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"{role} must be a path or a DataFrame, not {type(source).__name__}")
    is_numbered = isinstance(source.index, pd.RangeIndex) and source.index.name is None
    frame = source if is_numbered else source.reset_index(allow_duplicates=True)
    if frame.empty:
        raise InputError(f"{role}: the table is empty")
    header, columns = tuple(str(name).strip() for name in frame), as_cells(frame)
    return _as_saved(Table(role, header, columns, np.arange(1, len(frame) + 1), "row"), options)


def _as_saved(table: Table, options: ReadOptions) -> Table:
    """With the calls of a format of genotypes, or without the apostrophes that guard our CSV."""
    if fixed_of(table):
        return with_new_calls(table, options)
    unguarded = cache(lambda text: _GUARD.sub("", text))
    columns = [cells.map(unguarded) for cells in table.columns]
    return replace(table, header=tuple(map(unguarded, table.header)), columns=columns)


def _name_column(new: Table, heading: str, markers: Collection[int], options: ReadOptions) -> int:
    if options.target:
        return new.find(options.target)
    first = new.columns[0]  # it may be a marker that is not in the panel
    has_calls = all(calls.form(text) or among_calls(text) for text in first.texts)
    if new.has(heading) and (0 in markers or (has_calls and not are_names(first))):
        return new.find(heading)
    if 0 not in markers:
        return 0
    raise InputError(
        f"{new.source}: its first column must name the samples, but {new.header[0]!r} is a marker; "
        f"name their column with {option('target')}"
    )

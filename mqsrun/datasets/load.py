"""From a file, or a data set's name, to typed columns."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from mqsrun.datasets import checks
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing import columns
from mqsrun.datasets.parsing.cells import Cells, quoted, warn
from mqsrun.datasets.sources.catalogue import Entry, lookup
from mqsrun.datasets.sources.catalogued import read_entry
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed


def load_dataset(
    source: str | Path,
    options: ReadOptions | None = None,
    *,
    coding: Literal["natural", "paper"] = "natural",
) -> Dataset:
    """Read a table with a column of classes.

    Parameters
    ----------
    source : str or Path
        A CSV, TSV, ARFF or xlsx file. A str that names no file names a catalogued data set.
    options : ReadOptions, optional
        The target (by default the last column), column types, missing markers and so on.
    coding : {"natural", "paper"}
        "paper" makes every column nominal, with its values sorted as text and `?` among them.
    """
    if coding not in ("natural", "paper"):
        raise InputError(f"coding must be 'natural' or 'paper', not {coding!r}")
    entry, cells, options = open_table(source, options)
    if not entry and options.header:
        checks.check_header(cells)
    target, attributes = _roles(cells, options)
    cells, labels = _with_classes(cells, target, options)
    y = pd.Series(labels, name=cells.header[target]).astype(str)
    types = columns.declared_types(cells, options)
    X = {
        cells.header[column]: columns.as_in_paper(cells, column, options.missing)
        if coding == "paper"
        else columns.convert(cells, column, types.get(column), options.missing)
        for column in attributes
    }
    name = entry.name if entry else Path(source).stem
    missing = () if coding == "paper" else options.missing
    table = pd.DataFrame(X, copy=False)
    levels = cells.levels if coding == "natural" else {}
    dataset = Dataset(
        name,
        table,
        y,
        entry is not None,
        missing,
        cells.unusual_decimal(),
        frozenset(cells.header[c] for c in attributes if types.get(c) == "nominal").intersection(
            levels
        ),
        tuple(labels.categories) if y.name in levels else (),
    )
    if not entry:
        chosen = (*options.nominal, *options.numeric, *options.ordered)
        checks.warn_of_doubts(cells.source, dataset, {cells.header[cells.find(n)] for n in chosen})
    return dataset


def open_table(
    source: str | Path, options: ReadOptions | None
) -> tuple[Entry | None, Cells, ReadOptions]:
    """A file or a catalogued set as text; for the latter, its entry and completed options."""
    options = options or ReadOptions()
    if entry := _entry(source):
        return entry, *read_entry(entry, options)
    return None, read_cells(source, options), options


def _entry(source: str | Path) -> Entry | None:
    """The catalogued data set that `source` names; None if it names a file."""
    if isinstance(source, Path) or Path(source).suffix or Path(source).name != source:
        return None
    # A folder does not count: a study's results may well be in one named after its data set.
    if Path(source).is_file():
        return None
    try:
        return lookup(source)
    except InputError as error:
        raise InputError(f"no such file, and an {error}") from error


def _roles(cells: Cells, options: ReadOptions) -> tuple[int, list[int]]:
    """The target's column and the attributes'."""
    dropped = {cells.find(name) for name in options.drop}
    kept = [column for column in range(len(cells.header)) if column not in dropped]
    if len(cells.header) == 1:
        raise InputError(
            f"{cells.source}: found only one column, {quoted(cells.header[0])}; a table needs "
            "an attribute and a class (if it has them, set `separator`)"
        )
    if options.target is not None and cells.find(options.target) in dropped:
        raise InputError(f"{cells.source}: the target {options.target!r} is also dropped")
    if len(kept) < 2:
        raise InputError(f"{cells.source}: `drop` must leave an attribute and a class")
    named = options.target or next(iter(cells.targets), None)
    target = kept[-1] if named is None else cells.find(named)
    return target, [c for c in kept if c != target and cells.header[c] not in cells.ignored]


def _with_classes(cells: Cells, target: int, options: ReadOptions) -> tuple[Cells, pd.Categorical]:
    """The rows that have a class, and their classes."""
    name, labels = cells.header[target], columns.classes(cells, target, options.missing)
    if len(present := labels.dropna().unique()) < 2:
        found = f"a single class, {quoted(present[0])}" if len(present) else None
        raise InputError(
            f"{cells.source}: the target {name!r} has {found or 'no values'}; "
            "there must be two classes or more"
        )
    if (unlabelled := labels.isna()).any():
        lines = list(map(str, cells.lines[unlabelled].tolist()))
        warn(
            f"{cells.source}: left out {counted(len(lines), 'row')} with no class in {name!r}: "
            f"{cells.line_word}{'s' * (len(lines) > 1)} {listed(lines)}"
        )
        cells, labels = cells.take(np.flatnonzero(~unlabelled)), labels[~unlabelled]
    return cells, labels
